//! Turns cells into records: it profiles a file, holds its rows to a contract, and writes Parquet and workbooks.

pub mod ambiguity;
mod bound_cells;
pub mod converted_rows;
pub mod drift;
mod expression;
mod faults;
mod fit;
mod mask;
pub mod parquet;
mod plan;
pub mod profile;
pub mod proposal;
pub mod record_groups;
mod record_labels;
mod repeats;
pub mod rows_left;
pub mod same_records;
pub mod sent_rows;
mod snake_case;
pub mod spellings;
mod sums;
pub mod typed_numbers;
pub mod validate;
mod value;
pub mod workbook;

pub use faults::{contract_faults, expression_faults, model_faults};
pub use fit::{count_misfits, problem_of_cell, standard_spelling};
pub use mask::MASK;
pub use plan::{names_in_expressions, spread_sensitivity};
pub use record_labels::MAX_RECORD_NESTING;
