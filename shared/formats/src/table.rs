//! What a reader returns, once it has passed on all the rows.

use fleet_model::Parsing;

use crate::issue::Issue;

/// What is known of a file once all of it has been read.
#[derive(Debug)]
pub struct Table {
    /// The declared rules, with the record path and margin that were used.
    pub parsing: Parsing,
    /// The columns in order, each as the number that its cells carry and its name.
    pub columns: Vec<(usize, String)>,
    pub rows: u64,
    pub issues: Vec<Issue>,
    /// Set if a JSON or XML document has no records and does not look like an empty export either, so that
    /// it may be an error response. The text says what is wrong where the records should be.
    pub missing_records: Option<String>,
    /// This is false if only the head of the file was read. All the other fields then describe that head.
    pub is_whole: bool,
}
