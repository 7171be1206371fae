//! Small files of each kind that customers send, from their bytes to their records.

mod contracts;
mod csv_files;
mod inference;
mod parquet_files;
mod properties;
mod support;
mod trees;
mod workbooks;
