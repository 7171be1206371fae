//! Describes an entity's curated table: its shape, and how each further contract changes that shape.

mod effect;
mod load_rule;
mod shape;
mod widening;

pub use effect::{Affected, Effect};
pub use load_rule::LoadRule;
pub use shape::{CuratedColumn, Shape};
pub use widening::widened;
