//! One upload or batch, for an operator.

mod actions;
mod page;

pub use actions::act;
pub use page::page;
