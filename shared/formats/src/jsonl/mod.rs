//! The JSON Lines format: one JSON object for each record, with nothing around them.

use fleet_model::{FileType, Parsing, limits};

use crate::chunk::Place;
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Confidence, Format};
use crate::json::compact;
use crate::json::records::RecordReader;
use crate::json::stream::peek;
use crate::row_sink::RowSink;
use crate::sample::Sample;
use crate::source::SourceFile;
use crate::table::Table;
use crate::text_window::TextWindow;

pub struct JsonLines;

impl Format for JsonLines {
    fn recognize(&self, sample: &Sample) -> Confidence {
        let has_extension = matches!(sample.extension.as_str(), "jsonl" | "ndjson");
        let is_array = sample.first_character() == Some('[');
        if (has_extension && !is_array) || has_an_object_per_line(&sample.preview) {
            return Confidence::Likely;
        }
        Confidence::NoSign
    }

    fn sniff(&self, sample: &Sample, usual: Option<&Parsing>) -> Result<Parsing> {
        let encoding = sample.encoding_unless_utf8(usual)?;
        Ok(Parsing { encoding, ..Parsing::of(FileType::Jsonl) })
    }

    fn read(&self, source: SourceFile, rows: RowSink) -> Result<Table> {
        let mut text = TextWindow::open(source.input.stream()?, source.parsing)?;
        if peek(&mut text)? == Some(b'[') {
            let message =
                "The file starts with an array. Put one object on each line, or declare the file as json.";
            return Err(Error::unreadable(ErrorKind::Mismatch, text.position(), message));
        }

        let mut records = RecordReader::new(source.contract, rows);
        while peek(&mut text)?.is_some() {
            let place = Place { row: text.line(), record: None };
            records.read(&mut text, place, limits::NESTING)?;
        }
        records.finish(source.parsing.clone(), text.issues())
    }
}

/// Whether the first line is a complete object and more follows, which no single JSON document allows.
fn has_an_object_per_line(text: &str) -> bool {
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let Some(first_line) = lines.next() else {
        return false;
    };
    let is_object = first_line.trim_start().starts_with('{') && compact(first_line).is_some();
    is_object && lines.next().is_some()
}
