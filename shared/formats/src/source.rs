//! What a reader is given: a file, and how to read it.

use fleet_model::Parsing;
use fleet_model::contract::Contract;

use crate::error::Result;
use crate::foreign;
use crate::input::Input;
use crate::text::TextWindow;

/// A file and how to read it.
#[derive(Clone, Copy)]
pub struct SourceFile<'a> {
    pub input: &'a dyn Input,
    pub parsing: &'a Parsing,
    /// The contract pins what would otherwise be worked out from the file: where the records are, which
    /// nested values are kept as JSON, and which empty columns count.
    pub contract: Option<&'a Contract>,
}

impl<'a> SourceFile<'a> {
    /// Starts to decode the file, unless it is of a format that only passes for the declared one.
    pub(crate) fn open_text(&self) -> Result<TextWindow<'a>> {
        let text = TextWindow::open(self.input.stream()?, self.parsing)?;
        foreign::refuse_text(text.rest(), self.parsing.file_type, self.contract)?;
        Ok(text)
    }

    /// A CSV file or a worksheet has a header unless it is declared to have none.
    pub(crate) fn has_header(&self) -> bool {
        self.parsing.has_header != Some(false)
    }
}
