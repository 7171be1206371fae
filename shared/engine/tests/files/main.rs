//! Takes small files of each kind that customers send from their bytes to their records.

mod ambiguity;
mod contracts;
mod costly_files;
mod csv_files;
mod deletes;
mod document_forms;
mod dressed_reports;
mod edits;
mod expressions;
mod inference;
mod missing_rows;
mod money;
mod parquet_files;
mod parts;
mod properties;
mod read_back;
mod repeats;
mod reports;
mod reshaped_parts;
mod reshaping;
mod seeded;
mod support;
mod totals;
mod trees;
mod workbooks;
