//! Describes an entity's curated table: its shape, and how each further contract changes that shape.

mod effect;
mod load_rule;
mod row_changes;
mod shape;
mod widening;

pub use effect::{Affected, Effect};
pub use load_rule::{LoadOptions, LoadRule, TableRule};
pub use row_changes::RowChanges;
pub use shape::{CuratedColumn, HISTORY_SUFFIX, Shape};
pub use widening::widened;
