//! Reads a JSON table that is not an array of objects, by writing each of its records as an object.
//!
//! In each form the record path ends with `/*`, which stands for the members of the table's array or object.

mod arrays;
mod columns;
mod members;
mod writer;

use fleet_model::names::quoted;
use fleet_model::parsing::RecordForm;
use fleet_model::{Parsing, limits};

use super::scan::Scanner;
use super::write::write_string;
use crate::error::Result;
use crate::issue::Issue;
use crate::pass::{Flow, Outlet};
use crate::source::SourceFile;
use crate::table::Table;
use members::{Member, for_each_member};
use writer::RecordWriter;

/// The column that takes the keys of records that are keyed by id.
const KEY_COLUMN: &str = "_key";

/// `source.parsing` has the record path, and `form` is its form.
pub fn read(source: SourceFile, form: RecordForm, outlet: &mut Outlet) -> Result<Table> {
    let mut parsing = source.parsing.clone();
    let path = source.parsing.record_path.as_deref().unwrap_or("");
    let mut writer = RecordWriter::new(source, outlet);
    let mut issues = source.open_text()?.issues();

    let mut seen = match form {
        RecordForm::Arrays | RecordForm::ArraysWithHeader => arrays::read(source, &mut parsing, &mut writer)?,
        RecordForm::Columns => columns::read(source, path, &mut writer)?,
        RecordForm::Keyed => {
            for_each_member(source.open_text()?, path, |member| write_keyed(member, &mut writer))?
        }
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

fn describe_form(parsing: &Parsing) -> Option<Issue> {
    let is_header_skipped = parsing.record_form == Some(RecordForm::ArraysWithHeader);
    is_header_skipped.then(|| Issue::new("header_array", "The first array is read as the columns' names."))
}

fn write_keyed(member: Member, writer: &mut RecordWriter) -> Result<Flow> {
    let Ok(Some(fields)) = Scanner::new(member.json, true).members(limits::NESTING) else {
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
