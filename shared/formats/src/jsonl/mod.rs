//! The JSON Lines format: one JSON object for each record, with nothing around them.

use fleet_model::{FileType, Parsing, limits};

use crate::error::{Error, ErrorKind, Result};
use crate::format::{Confidence, Format};
use crate::issue::Issue;
use crate::json::compact;
use crate::json::records::{RecordReader, RecordState};
use crate::json::stream::peek;
use crate::pass::{PartReader, Pass};
use crate::row_sink::RowSink;
use crate::sample::Sample;
use crate::source::SourceFile;
use crate::table::Table;
use crate::text::Cursor;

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

    fn read(&self, source: SourceFile, pass: &Pass) -> Result<Table> {
        let text = source.open_text()?;
        let issues = text.issues();
        let records = RecordReader::new(source, RowSink::new(source.contract));
        pass.cut(text, LineReader { parsing: source.parsing, records }, likely_cut, issues)
    }
}

struct LineReader<'a> {
    parsing: &'a Parsing,
    records: RecordReader,
}

impl PartReader for LineReader<'_> {
    type State = RecordState;

    fn state(&self) -> Option<RecordState> {
        if self.records.rows.row_count() > 0 { Some(self.records.state()) } else { None }
    }

    fn fork(&self) -> Self {
        Self { parsing: self.parsing, records: self.records.fork() }
    }

    fn read(&mut self, text: &mut Cursor) -> Result<()> {
        if self.records.rows.row_count() == 0 && peek(text) == Some(b'[') {
            let message =
                "The file starts with an array. Put one object on each line, or send the file as json.";
            return Err(Error::unreadable(ErrorKind::Mismatch, text.position(), message));
        }
        while peek(text).is_some() {
            if !self.records.read(text, limits::NESTING)? {
                break;
            }
        }
        Ok(())
    }

    fn rows(&mut self) -> &mut RowSink {
        &mut self.records.rows
    }

    fn finish(self, issues: Vec<Issue>) -> Result<Table> {
        self.records.finish(self.parsing.clone(), issues)
    }
}

/// An object may span lines, but those within it are then indented.
fn likely_cut(text: &str) -> Option<usize> {
    memchr::memmem::rfind(text.as_bytes(), b"\n{").map(|line_break| line_break + 1)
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
