//! Templates: named contracts for an export that many tenants send.

mod apply;
mod assumptions;
mod library;
mod matching;

pub use apply::{Application, TemplateOutcome, apply};
pub use library::{contract, remove, save};
pub use matching::propose_matching_template;
