//! The XML format, and the XML parser that the Excel format uses as well.

mod discover;
mod document;
pub mod element;
pub mod events;
mod feed;
mod outline;
pub mod plain;
mod record_names;
mod records;
mod to_json;

use fleet_model::{FileType, Parsing};

use crate::error::Result;
use crate::format::{Confidence, Format};
use crate::pass::Pass;
use crate::sample::{Sample, declared_encoding};
use crate::source::SourceFile;
use crate::table::Table;

pub struct Xml;

impl Format for Xml {
    fn recognize(&self, sample: &Sample) -> Confidence {
        if sample.extension == "xml" || sample.first_character() == Some('<') {
            return Confidence::Possible;
        }
        Confidence::NoSign
    }

    fn sniff(&self, sample: &Sample, usual: Option<&Parsing>) -> Result<Parsing> {
        let mut parsing = Parsing::of(FileType::Xml);
        // XML states its own encoding, so one is declared only where earlier files declared one.
        if declared_encoding(usual).is_some() {
            parsing.encoding = sample.encoding_unless_utf8(usual)?;
        }
        Ok(parsing)
    }

    fn read(&self, source: SourceFile, pass: &Pass) -> Result<Table> {
        let shape = discover::record_shape(source)?;
        pass.stream(|outlet| document::read(source, shape, outlet))
    }
}
