//! Turns a contract into form fields, and a sent form back into a contract.
//!
//! The contract is handled as JSON, since an edit may make it unsound, and must still be shown again. A field that is
//! not sent, or is sent as it was shown, changes nothing.

mod apply;
mod faults;
mod fields;
mod inputs;
mod names;
mod notes;
mod text;

pub use apply::{apply, fit_options_to_type};
pub use faults::{faults_of_fields, in_page_words, place_of};
pub use fields::{Field, label_of, list_pointer, options_mut, pointer_of};
pub use inputs::Inputs;
pub use names::rename;
pub use notes::{SET_ASIDE, without_notes};
