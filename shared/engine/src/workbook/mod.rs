//! The workbooks that Fleet writes for customers. Their text is always written as text, never as a formula.

mod cells;
mod errors;
mod rejected_rows;
mod summary;
mod template;

pub use errors::{errors, is_errors_workbook};
pub use template::template;
