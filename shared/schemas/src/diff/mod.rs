//! Lists the changes between two contracts, each with its class and its effect on the curated table.

mod change_list;
mod changes;
mod compare;
mod expressions;
#[cfg(test)]
mod tests;

pub use changes::{Change, Class, Diff};
pub use compare::{changes_between, compare};
