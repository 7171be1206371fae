//! The JSON format, and the pieces of JSON's grammar that JSON Lines and the engine use as well.

mod cut;
mod discover;
mod document;
mod forms;
mod outline;
pub(crate) mod records;
pub mod scan;
pub(crate) mod stream;
mod strings;
mod walk;
mod write;

use fleet_model::{FileType, Parsing};

pub use scan::compact;
pub use write::write_string;

use crate::error::Result;
use crate::format::{Confidence, Format};
use crate::pass::Pass;
use crate::record_path;
use crate::sample::Sample;
use crate::source::SourceFile;
use crate::table::Table;
use document::DocumentReader;
use outline::Outline;

pub(crate) struct Json;

impl Format for Json {
    fn recognize(&self, sample: &Sample) -> Confidence {
        if sample.extension == "json" || matches!(sample.first_character(), Some('{' | '[')) {
            return Confidence::Possible;
        }
        Confidence::NoSign
    }

    fn sniff(&self, sample: &Sample, usual: Option<&Parsing>) -> Result<Parsing> {
        let encoding = sample.encoding_unless_utf8(usual)?;
        Ok(Parsing { encoding, ..Parsing::of(FileType::Json) })
    }

    fn read(&self, source: SourceFile, pass: &Pass) -> Result<Table> {
        let parsing = match record_path::pinned(source) {
            Some(path) => Parsing { record_path: Some(path.to_owned()), ..source.parsing.clone() },
            None => discover::find_records(&Outline::read(source.open_text()?)?, source.parsing)?,
        };
        let source = SourceFile { parsing: &parsing, ..source };
        if let Some(form) = parsing.record_form {
            return pass.stream(|outlet| forms::read(source, form, outlet));
        }

        let text = source.open_text()?;
        let issues = text.issues();
        let path = parsing.record_path.as_deref().unwrap_or(discover::WHOLE_DOCUMENT);
        pass.cut(text, DocumentReader::new(source, path), cut::likely_cut, issues)
    }
}
