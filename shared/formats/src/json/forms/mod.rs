//! Reads a JSON table that is not an array of objects, by writing each of its records as an object.
//!
//! In each form the record path ends with `/*`, which stands for the members of the table's array or object.

mod arrays;
mod columns;
mod members;

use fleet_model::Parsing;
use fleet_model::names::quoted;
use fleet_model::parsing::RecordForm;

use super::records::RecordReader;
use super::scan::Scanner;
use super::write_string;
use crate::error::Result;
use crate::issue::Issue;
use crate::pass::{Flow, Outlet};
use crate::row_sink::RowSink;
use crate::source::SourceFile;
use crate::table::Table;
use crate::text::{Part, TextWindow};
use members::{Member, for_each_member};

/// The column that takes the keys of records that are keyed by id.
const KEY_COLUMN: &str = "_key";

/// `source.parsing` has the record path, and `form` is its form.
pub fn read(source: SourceFile, form: RecordForm, outlet: &mut Outlet) -> Result<Table> {
    let mut parsing = source.parsing.clone();
    let path = source.parsing.record_path.as_deref().unwrap_or("");
    let rows = RowSink::new(source.contract).with_record_numbers();
    let mut writer =
        RecordWriter { records: RecordReader::new(source.contract, rows), outlet, object: Vec::new() };
    let mut issues = open(source)?.issues();

    let mut seen = match form {
        RecordForm::Arrays | RecordForm::ArraysWithHeader => arrays::read(source, &mut parsing, &mut writer)?,
        RecordForm::Columns => columns::read(source, path, &mut writer)?,
        RecordForm::Keyed => for_each_member(open(source)?, path, |member| write_keyed(member, &mut writer))?,
    };
    writer.outlet.send(&mut writer.records.rows)?;

    if let Some(names_path) = &parsing.names_path {
        seen.outside.remove_within(names_path);
    }
    seen.outside.report(path, &mut issues);
    issues.extend(describe_form(&parsing));
    let missing_records = (!seen.has_container).then(|| format!("it has nothing at {}", quoted(path)));
    Ok(Table { missing_records, ..writer.records.finish(parsing, issues)? })
}

fn open<'a>(source: SourceFile<'a>) -> Result<TextWindow<'a>> {
    TextWindow::open(source.input.stream()?, source.parsing)
}

fn describe_form(parsing: &Parsing) -> Option<Issue> {
    let is_header_skipped = parsing.record_form == Some(RecordForm::ArraysWithHeader);
    is_header_skipped.then(|| Issue::new("header_array", "The first array is read as the columns' names."))
}

fn write_keyed(member: Member, writer: &mut RecordWriter) -> Result<Flow> {
    let Ok(Some(fields)) = Scanner::new(member.json, true).members(fleet_model::limits::NESTING) else {
        return writer.end_malformed(member.line, "it is not an object".to_owned());
    };
    let mut key = Vec::new();
    write_string(&member.key, &mut key);
    writer.add(KEY_COLUMN, &key);
    for (name, json) in fields {
        writer.add(&name, json.as_bytes());
    }
    writer.end(member.line)
}

/// Collects the fields of one record, and then has them flattened like those of any JSON object.
struct RecordWriter<'w, 'o> {
    records: RecordReader,
    outlet: &'w mut Outlet<'o>,
    object: Vec<u8>,
}

impl RecordWriter<'_, '_> {
    fn add(&mut self, name: &str, json: &[u8]) {
        self.object.push(if self.object.is_empty() { b'{' } else { b',' });
        write_string(name, &mut self.object);
        self.object.push(b':');
        self.object.extend_from_slice(json);
    }

    /// Ends the record, which starts on `line`.
    fn end(&mut self, line: u64) -> Result<Flow> {
        self.end_with(line, None)
    }

    fn end_malformed(&mut self, line: u64, fault: String) -> Result<Flow> {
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
