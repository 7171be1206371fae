//! Works out how a file that was sent under version `auto` is read.

use fleet_formats::{Input, Result, Unpacked, other_sheets_with_rows, sniff};
use fleet_model::Parsing;
use fleet_model::manifest::DataFile;

/// A data file of which the manifest need say nothing but its name.
pub struct AutoFile<'a> {
    pub content: Unpacked<&'a dyn Input>,
    inner_name: String,
    declared: &'a DataFile,
}

impl<'a> AutoFile<'a> {
    pub fn open(sent: &'a dyn Input, declared: &'a DataFile) -> Result<Self> {
        let content = match declared.compression {
            Some(compression) => Unpacked::new(sent, Some(compression)),
            None => Unpacked::detect(sent, &declared.file_name)?,
        };
        Ok(Self { inner_name: content.inner_name(&declared.file_name)?, content, declared })
    }

    /// What the sender stated holds. The `usual` rules settle whatever the bytes leave open.
    pub fn parsing_like(&self, usual: Option<&Parsing>) -> Result<Parsing> {
        sniff(&self.content, &self.inner_name, self.declared.file_type, self.declared.stated(), usual)
    }

    /// The sheet that `parsing` reads, and the other visible ones that have rows. Another file has none.
    pub fn sheets_with_rows(&self, parsing: &Parsing) -> Result<Vec<String>> {
        let Some(own) = parsing.sheet_name.clone() else { return Ok(Vec::new()) };
        Ok([vec![own], other_sheets_with_rows(&self.content, parsing)?].concat())
    }

    /// What a manifest would say of the file, if it is read by `parsing`.
    pub fn described_by(&self, parsing: Parsing) -> DataFile {
        DataFile { compression: self.content.compression(), ..self.declared.clone() }.read_by(parsing)
    }
}
