//! What a reader is given: a file, and how to read it.

use fleet_model::Parsing;
use fleet_model::contract::Contract;

use crate::input::Input;

/// A file and how to read it.
#[derive(Clone, Copy)]
pub struct SourceFile<'a> {
    pub input: &'a dyn Input,
    pub parsing: &'a Parsing,
    /// The contract pins what would otherwise be worked out from the file: where the records are, which
    /// nested values are kept as JSON, and which empty columns count.
    pub contract: Option<&'a Contract>,
}

impl SourceFile<'_> {
    /// A CSV file or a worksheet has a header unless it is declared to have none.
    pub(crate) fn has_header(&self) -> bool {
        self.parsing.has_header != Some(false)
    }
}
