//! Reads numbers digit for digit. No number passes through a float unless its column is a float.

mod exact;
mod float;
mod parse;
mod style;

pub use exact::Number;
pub use style::{Grouping, NumberStyle, canonical_separator};
