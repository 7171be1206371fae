//! Takes small files of each kind that customers send from their bytes to their records.

mod ambiguity;
mod contracts;
mod costly_files;
mod csv_files;
mod inference;
mod missing_rows;
mod parquet_files;
mod parts;
mod properties;
mod read_back;
mod repeats;
mod support;
mod trees;
mod workbooks;
