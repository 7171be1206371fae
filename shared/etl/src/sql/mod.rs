//! Writes the load plan as SQL.
//!
//! Every name is quoted and every literal is escaped by `dialect`, and no cell's value is ever part of a
//! load's statement. What differs by load strategy is in `crate::strategy`, which builds on `entity_tables`, `groups`
//! and `moved`.

mod athena;
pub(crate) mod audit;
pub(crate) mod columns;
pub(crate) mod compared;
pub(crate) mod copy;
mod curated;
pub(crate) mod dialect;
pub(crate) mod entity_tables;
pub(crate) mod exports;
mod grants;
pub(crate) mod groups;
mod guard;
pub(crate) mod ledger;
mod limits;
pub(crate) mod load_log;
mod loadable;
pub(crate) mod moved;
pub(crate) mod serving;
pub(crate) mod staging;
mod tables;
pub(crate) mod transactions;

pub use athena::{AthenaView, AthenaViews, entity_views, model_views};
pub use columns::ORDER;
pub use dialect::{
    Dialect, FLOAT_DIGITS, SQLITE_COLUMNS_PREFIX, SQLITE_VIEW_PREFIX, postgres_name, quote,
    shorten_postgres_names,
};
pub use exports::export_fields;
pub use loadable::{load_obstacle, postgres_obstacle};
pub use serving::{ServedView, served_views};
pub use tables::{Sql, database_name};

#[cfg(test)]
mod tests;
