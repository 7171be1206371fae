//! Writes normalized records as Parquet, in the types of their fields, and reads such files back.

mod builder;
mod columns;
mod convert;
mod error;
mod lines;
mod pages;
mod rearrange;
mod records;
mod retype;
mod scan;
mod shared_writer;
mod system_columns;
mod table;
mod writer;

pub use convert::{Output, Records, from_records};
pub use rearrange::{Constant, rearrange};
pub use records::EmptyString;
pub use scan::{Stored, count_rows, count_rows_and_columns, scan};
pub use system_columns::{BATCH_ID, ROW};
pub use table::TableWriter;
