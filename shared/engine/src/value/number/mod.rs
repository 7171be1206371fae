//! Reads numbers digit for digit. No number passes through a float unless its column is a float.

mod adorned;
mod exact;
mod float;
mod parse;
mod round;
mod style;

pub use adorned::{Adorned, SignMark};
pub use exact::Number;
pub use style::{Grouping, NumberStyle, canonical_separator};
