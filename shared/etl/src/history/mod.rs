//! The table `curated.ENTITY__history`, which has each state of each key.
//!
//! A *span* is one row of one batch, from that batch's place in the order up to the place of the batch that ends it. A
//! *state* is a run of spans that have equal values and no gap between them.
//!
//! # Invariants
//!
//! - The table holds what `timeline` makes of all live rows, and changes in the same transaction as the curated table.
//! - The states of a key do not overlap. A row with a null in its key has none.
//! - `_order` and `_order_to` are the places that `_valid_from` and `_valid_to` are the times of.

mod follow;
mod table;
pub(crate) mod timeline;
mod touched;
mod work_tables;

pub(crate) use follow::follow;
pub(crate) use table::{create_indexes, create_table, fill};
pub(crate) use timeline::{VALID_FROM, VALID_TO, time_fields};
