//! Reports a bad row's errors: as its line in `rejected-rows.jsonl`, and in the summary of all errors.

use std::cmp::Reverse;
use std::collections::HashMap;

use fleet_formats::json::write_string;
use fleet_formats::{Kind, Place, Row};
use fleet_model::names::{printable, quoted, shortened};
use fleet_model::report::{ErrorGroup, Findings};

use crate::MASK;
use crate::value::Violation;

const MAX_GROUPS: usize = 50;
const MAX_EXAMPLES_PER_GROUP: usize = 3;
const MAX_COLUMN_NAME_CHARS: usize = 200;
const MAX_EXPECTED_CHARS: usize = 200;
const MAX_BROKEN_CELL_CHARS: usize = 80;

/// A filled cell, as the file has it.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

/// One thing that is wrong with a row. `'c` is the life of the contract, and `'a` that of the row.
pub struct RowError<'c, 'a> {
    /// The column's source name, or `None` for a fault of the whole row.
    pub column: Option<&'c str>,
    pub cell: Option<Cell<'a>>,
    pub is_sensitive: bool,
    pub violation: Box<Violation>,
}

impl RowError<'_, '_> {
    /// The sentence for the person who must fix the file.
    fn message(&self, place: Place) -> String {
        let problem = &self.violation.problem;
        let expected = shortened(&self.violation.expected, MAX_EXPECTED_CHARS);
        let Some(column) = self.column else {
            return format!("{place}: {problem} (expected {expected})");
        };
        format!("{place}, column {}: {} {problem} (expected {expected})", quoted(column), self.shown_value())
    }

    fn shown_value(&self) -> String {
        let Some(cell) = self.cell else { return "the value".to_owned() };
        if self.is_sensitive {
            return MASK.to_owned();
        }
        // A broken cell's text describes what is in the cell, so it is not quoted like a value.
        if cell.kind == Kind::Broken {
            return printable(&shortened(cell.text, MAX_BROKEN_CELL_CHARS));
        }
        quoted(cell.text)
    }
}

/// Appends the row's line of `rejected-rows.jsonl` to `out`. Nothing is masked, because the sender needs
/// every value back in order to mend the row.
pub fn write_rejected_row(row: Row, names: &[String], errors: &[RowError], out: &mut Vec<u8>) {
    out.extend_from_slice(b"{\"row\":");
    write_number(row.place.row, out);
    if let Some(record) = row.place.record {
        out.extend_from_slice(b",\"record\":");
        write_number(record, out);
    }

    out.extend_from_slice(b",\"values\":{");
    for (index, (column, _, text)) in row.cells().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write_string(&names[column], out);
        out.push(b':');
        write_string(text, out);
    }

    out.extend_from_slice(b"},\"errors\":[");
    for (index, error) in errors.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write_error(error, out);
    }
    out.extend_from_slice(b"]}\n");
}

fn write_error(error: &RowError, out: &mut Vec<u8>) {
    out.extend_from_slice(b"{\"column\":");
    write_string_or_null(error.column, out);
    out.extend_from_slice(b",\"value\":");
    write_string_or_null(error.cell.map(|cell| cell.text), out);
    out.extend_from_slice(b",\"rule\":");
    write_string(error.violation.rule, out);
    out.extend_from_slice(b",\"problem\":");
    write_string(&error.violation.problem, out);
    out.extend_from_slice(b",\"expected\":");
    write_string(&error.violation.expected, out);
    out.push(b'}');
}

fn write_number(number: u64, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

fn write_string_or_null(text: Option<&str>, out: &mut Vec<u8>) {
    match text {
        Some(text) => write_string(text, out),
        None => out.extend_from_slice(b"null"),
    }
}

#[derive(PartialEq, Eq, Hash)]
struct GroupKey<'c> {
    column: Option<&'c str>,
    rule: &'static str,
}

/// Counts errors by column and rule, in a size that does not grow with the number of bad rows.
#[derive(Default)]
pub struct ErrorSummary<'c> {
    /// The groups are in the order in which they first occurred.
    groups: Vec<ErrorGroup>,
    position_by_key: HashMap<GroupKey<'c>, usize>,
}

impl<'c> ErrorSummary<'c> {
    pub fn add(&mut self, error: &RowError<'c, '_>, place: Place) {
        let key = GroupKey { column: error.column, rule: error.violation.rule };
        let position = *self.position_by_key.entry(key).or_insert(self.groups.len());
        let is_new_group = position == self.groups.len();
        if is_new_group {
            self.groups.push(ErrorGroup {
                column: error.column.map(|name| shortened(name, MAX_COLUMN_NAME_CHARS)),
                rule: error.violation.rule.into(),
                count: 0,
                examples: Vec::new(),
            });
        }

        let group = &mut self.groups[position];
        group.count += 1;
        if group.examples.len() < MAX_EXAMPLES_PER_GROUP {
            group.examples.push(error.message(place));
        }
    }

    /// Lists the most frequent groups in `findings`, and counts the errors of the others.
    pub fn write_into(self, findings: &mut Findings) {
        let mut groups = self.groups;
        groups.sort_by_key(|group| Reverse(group.count));
        findings.errors_not_listed = groups.iter().skip(MAX_GROUPS).map(|group| group.count).sum();
        groups.truncate(MAX_GROUPS);
        findings.errors = groups;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_names_the_column_and_shows_the_value_unless_it_is_sensitive() {
        let text = Some(Cell { kind: Kind::Text, text: "x" });
        let broken = Some(Cell { kind: Kind::Broken, text: "#REF!" });
        let cases = [
            (None, None, false, "row 7: is bad (expected better)"),
            (Some("a"), None, true, r#"row 7, column "a": the value is bad (expected better)"#),
            (Some("a"), text, false, r#"row 7, column "a": "x" is bad (expected better)"#),
            (Some("a"), text, true, r#"row 7, column "a": *** is bad (expected better)"#),
            (Some("a"), broken, false, r#"row 7, column "a": #REF! is bad (expected better)"#),
        ];
        for (column, cell, is_sensitive, expected) in cases {
            let violation = Violation { rule: "type", problem: "is bad".into(), expected: "better".into() };
            let error = RowError { column, cell, is_sensitive, violation: Box::new(violation) };
            assert_eq!(error.message(Place { row: 7, record: None }), expected);
        }
    }
}
