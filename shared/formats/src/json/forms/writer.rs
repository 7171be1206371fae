//! Collects the fields of one record, and then has them flattened like those of any JSON object.

use crate::error::Result;
use crate::json::records::RecordReader;
use crate::json::write::write_string;
use crate::pass::{Flow, Outlet};
use crate::row_sink::RowSink;
use crate::source::SourceFile;
use crate::text::Part;

pub struct RecordWriter<'w, 'o> {
    pub records: RecordReader,
    pub outlet: &'w mut Outlet<'o>,
    object: Vec<u8>,
}

impl<'w, 'o> RecordWriter<'w, 'o> {
    pub fn new(source: SourceFile, outlet: &'w mut Outlet<'o>) -> Self {
        let rows = RowSink::new(source.contract).with_record_numbers();
        Self { records: RecordReader::new(source, rows), outlet, object: Vec::new() }
    }

    pub fn add(&mut self, name: &str, json: &[u8]) {
        self.object.push(if self.object.is_empty() { b'{' } else { b',' });
        write_string(name, &mut self.object);
        self.object.push(b':');
        self.object.extend_from_slice(json);
    }

    /// Ends the record, which starts on `line`.
    pub fn end(&mut self, line: u64) -> Result<Flow> {
        self.end_with(line, None)
    }

    pub fn end_malformed(&mut self, line: u64, fault: String) -> Result<Flow> {
        self.end_with(line, Some(fault))
    }

    fn end_with(&mut self, line: u64, fault: Option<String>) -> Result<Flow> {
        self.object.extend_from_slice(if self.object.is_empty() { b"{}" } else { b"}" });
        let part = Part::on_line(String::from_utf8_lossy(&self.object).into_owned(), line);
        self.object.clear();
        self.records.read_own_text(&part, fault)?;
        self.outlet.after_row(&mut self.records.rows)
    }
}
