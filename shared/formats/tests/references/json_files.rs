//! Holds the readers of JSON and JSON Lines to `serde_json`.
//!
//! On damaged files, the comparison allows for what Fleet does differently on purpose:
//!
//! - Half of a surrogate pair in a value spoils one cell and not the file. In a key, both readers refuse it.
//! - JSON Lines is read as a series of values, wherever the lines end, and may not start with an array.
//! - A document with sound syntax may still be refused for having no table, or more than one.

use std::collections::{BTreeMap, BTreeSet};

use fleet_formats::{Error, ErrorKind, Kind, Place};
use fleet_model::{FileType, Parsing};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json_text::{self, JsonFile};
use crate::support::{Case, Output, assert_same_rows, cases, lines_at};

/// The bytes that damage puts into a file. Some of them are not valid UTF-8.
const DAMAGE: &[u8] = b"\"\"\\\\,,::{}[] \t\r\n019-+.eEudtn/'\x01\x0c\xc3\xff";

/// A row whose cells are found by their columns' names.
#[derive(Debug, PartialEq)]
struct NamedRow {
    place: Place,
    cells: BTreeMap<String, (Kind, String)>,
}

/// What Fleet should make of the records that `serde_json` parsed.
#[derive(Default)]
struct Flattened {
    rows: Vec<NamedRow>,
    /// The name of every field, in order of first appearance.
    names: Vec<String>,
    /// The fields that have held other fields.
    groups: BTreeSet<String>,
    /// The fields that have had a cell.
    filled: BTreeSet<String>,
}

impl Flattened {
    fn add_record(&mut self, record: &Value, place: Place) {
        let mut row = NamedRow { place, cells: BTreeMap::new() };
        for (key, value) in record.as_object().unwrap() {
            self.add_field(key.clone(), value, &mut row);
        }
        self.rows.push(row);
    }

    fn add_field(&mut self, name: String, value: &Value, row: &mut NamedRow) {
        if !self.names.contains(&name) {
            self.names.push(name.clone());
        }
        let cell = match value {
            Value::Null => return,
            Value::String(text) if text.is_empty() => return,
            Value::String(text) => (Kind::Text, text.clone()),
            Value::Bool(_) => (Kind::Boolean, value.to_string()),
            Value::Number(_) => (Kind::Number, value.to_string()),
            Value::Array(_) => (Kind::Json, value.to_string()),
            Value::Object(fields) => {
                for (key, inner) in fields {
                    self.groups.insert(name.clone());
                    self.add_field(format!("{name}.{key}"), inner, row);
                }
                return;
            }
        };
        self.filled.insert(name.clone());
        row.cells.insert(name, cell);
    }

    /// A field that only ever held other fields is no column.
    fn columns(&self) -> Vec<String> {
        let mut columns = self.names.clone();
        columns.retain(|name| self.filled.contains(name) || !self.groups.contains(name));
        columns
    }
}

/// Returns Fleet's rows, with their numbers and arrays spelled as `serde_json` spells them. That keeps every
/// digit and the order of keys, and changes only escapes and the way in which an exponent is marked.
fn named_rows(output: &Output) -> Vec<NamedRow> {
    let columns: BTreeMap<usize, String> = output.table.columns.iter().cloned().collect();
    let mut rows = Vec::new();
    for record in &output.records {
        assert!(!record.has_fault, "{record:?}");
        let mut cells = BTreeMap::new();
        for cell in &record.cells {
            let name = &output.names[cell.column];
            assert_eq!(columns.get(&cell.column), Some(name), "the table and the chunks differ in a name");

            let text = match cell.kind {
                Kind::Number | Kind::Json => respelled(&cell.text),
                _ => cell.text.clone(),
            };
            let earlier = cells.insert(name.clone(), (cell.kind, text));
            assert_eq!(earlier, None, "{} has two cells for {name:?}", record.place);
        }
        rows.push(NamedRow { place: record.place, cells });
    }
    rows
}

fn respelled(json: &str) -> String {
    let has_white_space = json.trim() != json || json.contains(['\t', '\r', '\n']);
    assert!(!has_white_space, "a cell keeps the white space of its file: {json:?}");
    match serde_json::from_str::<Value>(json) {
        Ok(value) => value.to_string(),
        Err(error) => panic!("the cell {json:?} is not JSON: {error}"),
    }
}

fn assert_same_table(output: &Output, expected: &Flattened) {
    assert_same_rows(&named_rows(output), &expected.rows);
    let columns: Vec<String> = output.table.columns.iter().map(|(_, name)| name.clone()).collect();
    assert_eq!(columns, expected.columns());
}

#[test]
fn a_json_document_has_the_records_that_serde_json_finds() {
    for mut case in cases(150) {
        let record_count = case.row_count();
        let JsonFile { text, pointer, starts } = json_text::document(&mut case, record_count);
        let record_path = format!("{pointer}/*");
        let mut parsing = Parsing::of(FileType::Json);
        if case.one_in(2) {
            parsing.record_path = Some(record_path.clone());
        }
        let output = case.read(text.as_bytes(), &parsing).unwrap();

        let document: Value = serde_json::from_str(&text).unwrap();
        let records = document.pointer(pointer).unwrap().as_array().unwrap();
        let lines = lines_at(&text, &starts);
        let mut expected = Flattened::default();
        for (index, record) in records.iter().enumerate() {
            expected.add_record(record, Place { row: lines[index], record: Some(index as u64 + 1) });
        }

        assert_same_table(&output, &expected);
        assert_eq!(output.table.parsing.record_path, Some(record_path));
    }
}

#[test]
fn a_json_lines_file_has_the_records_that_serde_json_finds() {
    for mut case in cases(150) {
        let record_count = case.row_count();
        let JsonFile { text, starts, .. } = json_text::lines(&mut case, record_count);
        let output = case.read(text.as_bytes(), &Parsing::of(FileType::Jsonl)).unwrap();

        let lines = lines_at(&text, &starts);
        let mut expected = Flattened::default();
        for (index, line) in text.split(['\r', '\n']).filter(|line| !line.is_empty()).enumerate() {
            let record: Value = serde_json::from_str(line).unwrap();
            expected.add_record(&record, Place { row: lines[index], record: None });
        }

        assert_same_table(&output, &expected);
    }
}

/// Cuts the text short, or changes, removes or inserts a byte, once or twice.
fn damaged(case: &mut Case, text: String) -> Vec<u8> {
    let mut bytes = text.into_bytes();
    for _ in 0..case.random.usize(1..=2) {
        let at = case.random.usize(..bytes.len());
        match case.random.u8(..10) {
            0 => bytes.truncate(at + 1),
            1..=3 => bytes[at] = case.pick(DAMAGE),
            4..=6 if bytes.len() > 1 => {
                bytes.remove(at);
            }
            _ => bytes.insert(at, case.pick(DAMAGE)),
        }
    }
    bytes
}

fn is_json_lines_with_array_first(bytes: &[u8], file_type: FileType) -> bool {
    file_type == FileType::Jsonl && bytes.trim_ascii_start().starts_with(b"[")
}

/// A `RawValue` has its syntax checked but its strings left undecoded, so it may hold half of a surrogate pair.
fn serde_json_accepts(bytes: &[u8], file_type: FileType) -> bool {
    let Ok(text) = std::str::from_utf8(bytes) else {
        return false;
    };
    if file_type == FileType::Json {
        return serde_json::from_str::<&RawValue>(text).is_ok_and(has_valid_keys);
    }

    let mut values = serde_json::Deserializer::from_str(text);
    while values.end().is_err() {
        if !<&RawValue>::deserialize(&mut values).is_ok_and(has_valid_keys) {
            return false;
        }
    }
    true
}

fn has_valid_keys(value: &RawValue) -> bool {
    let text = value.get();
    if text.starts_with('{') {
        let fields = serde_json::from_str::<BTreeMap<String, &RawValue>>(text);
        return fields.is_ok_and(|fields| fields.into_values().all(has_valid_keys));
    }
    if text.starts_with('[') {
        let elements = serde_json::from_str::<Vec<&RawValue>>(text);
        return elements.is_ok_and(|elements| elements.into_iter().all(has_valid_keys));
    }
    true
}

fn fleet_accepts(case: &mut Case, bytes: &[u8], file_type: FileType) -> bool {
    let problem = match case.read(bytes, &Parsing::of(file_type)) {
        Ok(_) => return true,
        Err(Error::Unreadable(problem)) => problem,
        Err(error) => panic!("the reader failed without blaming the file: {error}"),
    };
    match problem.kind {
        ErrorKind::Syntax | ErrorKind::Encoding => false,
        ErrorKind::Mismatch if is_json_lines_with_array_first(bytes, file_type) => false,
        // An empty file has no table either, but it is not JSON.
        ErrorKind::NotFound | ErrorKind::Ambiguous if file_type == FileType::Json => {
            !bytes.trim_ascii().is_empty()
        }
        other => panic!("the file is refused as {other:?}: {problem}"),
    }
}

fn assert_same_verdicts(file_type: FileType, generate: fn(&mut Case, usize) -> JsonFile) {
    let mut accepted = 0;
    let mut refused = 0;
    for mut case in cases(1000) {
        let record_count = case.random.usize(1..=5);
        let file = generate(&mut case, record_count);
        let bytes = damaged(&mut case, file.text);

        let expected =
            serde_json_accepts(&bytes, file_type) && !is_json_lines_with_array_first(&bytes, file_type);
        let found = fleet_accepts(&mut case, &bytes, file_type);
        assert_eq!(found, expected, "Fleet (left) and serde_json (right) differ on {}", bytes.escape_ascii());
        if expected {
            accepted += 1;
        } else {
            refused += 1;
        }
    }
    assert!(accepted >= 50 && refused >= 50, "the damage left {accepted} files sound and broke {refused}");
}

#[test]
fn a_damaged_json_document_has_sound_syntax_exactly_when_serde_json_says_so() {
    assert_same_verdicts(FileType::Json, json_text::document);
}

#[test]
fn a_damaged_json_lines_file_has_sound_syntax_exactly_when_serde_json_says_so() {
    assert_same_verdicts(FileType::Jsonl, json_text::lines);
}
