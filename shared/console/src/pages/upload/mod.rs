//! One upload or batch, for an operator.

mod actions;
mod offers;
mod page;

pub use page::{act, page};
