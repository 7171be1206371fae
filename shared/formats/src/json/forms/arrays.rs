//! Reads a JSON table whose records are arrays, with their names in a list of their own, in the first, or nowhere.

use fleet_model::names::quoted;
use fleet_model::parsing::RecordForm;
use fleet_model::{Parsing, limits};
use serde_json::Value;

use super::members::{Member, Seen, for_each_member};
use super::writer::RecordWriter;
use crate::chunk::Kind;
use crate::error::{Error, ErrorKind, Position, Result};
use crate::grid::{Class, distinct_names};
use crate::json::scan::Scanner;
use crate::pass::Flow;
use crate::reader_limits::too_many_columns;
use crate::source::SourceFile;

/// The keys under which an object that describes a column has its name, from the most to the least likely.
const NAME_KEYS: [&str; 6] = ["name", "id", "label", "title", "text", "field"];

/// Without a contract, a first array of names is taken for the header, and `parsing` is changed to say so.
pub fn read(source: SourceFile, parsing: &mut Parsing, writer: &mut RecordWriter) -> Result<Seen> {
    let mut names = match &source.parsing.names_path {
        Some(path) => Some(listed_names(source, path)?),
        None => None,
    };
    let path = source.parsing.record_path.as_deref().unwrap_or("");
    if source.contract.is_none() && names.is_none() && starts_with_header(source, path)? {
        parsing.record_form = Some(RecordForm::ArraysWithHeader);
    }
    for_each_member(source.open_text()?, path, |member| {
        let Ok(Some(values)) = Scanner::new(member.json, true).elements(limits::NESTING) else {
            return writer.end_malformed(member.line, "it is not an array".to_owned());
        };
        if let Some(names) = &names {
            return write_record(&member, &values, names, writer);
        }

        if values.len() > limits::COLUMNS {
            return Err(too_many_columns());
        }
        let given: Vec<String> = values.iter().map(|json| name_in(json).unwrap_or_default()).collect();
        if parsing.record_form == Some(RecordForm::ArraysWithHeader) {
            names = Some(complete_names(given));
            return Ok(Flow::Continue);
        }
        write_record(
            &member,
            &values,
            names.insert(complete_names(vec![String::new(); values.len()])),
            writer,
        )
    })
}

fn write_record(
    member: &Member,
    values: &[&str],
    names: &[String],
    writer: &mut RecordWriter,
) -> Result<Flow> {
    for (name, json) in names.iter().zip(values) {
        writer.add(name, json.as_bytes());
    }
    if values.len() != names.len() {
        let fault = format!("it has {} values, but the table has {} columns", values.len(), names.len());
        return writer.end_malformed(member.line, fault);
    }
    writer.end(member.line)
}

/// The first array is a header if it has only strings, and either all are words or the next array has other values.
fn starts_with_header(source: SourceFile, path: &str) -> Result<bool> {
    let mut arrays: Vec<Vec<Value>> = Vec::new();
    for_each_member(source.open_text()?, path, |member| {
        arrays.push(serde_json::from_str(member.json).unwrap_or_default());
        Ok(if arrays.len() < 2 { Flow::Continue } else { Flow::Enough })
    })?;
    let Some(first) = arrays.first() else { return Ok(false) };
    let Some(names) = first.iter().map(Value::as_str).collect::<Option<Vec<&str>>>() else {
        return Ok(false);
    };

    let are_words = names.iter().all(|name| name.is_empty() || Class::of(Kind::Text, name) == Class::Word);
    let next_has_numbers = arrays.get(1).is_some_and(|next| next.iter().any(Value::is_number));
    Ok(!names.is_empty() && (are_words || next_has_numbers))
}

fn listed_names(source: SourceFile, path: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for_each_member(source.open_text()?, path, |member| {
        if names.len() == limits::COLUMNS {
            return Err(too_many_columns());
        }
        names.push(name_in(member.json).unwrap_or_default());
        Ok(Flow::Continue)
    })?;
    if names.is_empty() {
        let message = format!("The file has no list of its columns at {}.", quoted(path));
        return Err(Error::unreadable(ErrorKind::NotFound, Position::WholeFile, message));
    }
    Ok(complete_names(names))
}

/// Returns the name that a string or a number is, or that an object has.
fn name_in(json: &str) -> Option<String> {
    match serde_json::from_str(json).ok()? {
        Value::String(name) => Some(name),
        Value::Number(number) => Some(number.to_string()),
        Value::Object(column) => {
            NAME_KEYS.iter().find_map(|key| Some(column.get(*key)?.as_str()?.to_owned()))
        }
        _ => None,
    }
}

/// Names the unnamed columns after their positions, and tells repeats apart, as in a grid.
fn complete_names(mut names: Vec<String>) -> Vec<String> {
    for (position, name) in (1..).zip(&mut names).filter(|(_, name)| name.trim().is_empty()) {
        *name = format!("column_{position}");
    }
    distinct_names(names).0
}
