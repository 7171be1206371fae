//! Reports a bad row's errors: as its line in `rejected-rows.jsonl`, and in the summary of all errors.

use std::cmp::Reverse;
use std::collections::HashMap;

use fleet_formats::json::write_string;
use fleet_formats::{Kind, Place};
use fleet_model::contract::Column;
use fleet_model::names::{comparable, printable, quoted, shortened};
use fleet_model::report::{ErrorGroup, Findings};

use crate::MASK;
use crate::plan::{RowError, RowPlan};

const MAX_GROUPS: usize = 50;
const MAX_EXAMPLES_PER_GROUP: usize = 3;
const MAX_COLUMN_NAME_CHARS: usize = 200;
const MAX_EXPECTED_CHARS: usize = 200;
const MAX_BROKEN_CELL_CHARS: usize = 80;

/// A row with all that is wrong with it.
pub struct BadRow<'a> {
    pub plan: &'a RowPlan<'a>,
    /// How many rows come before it.
    pub ordinal: u64,
    pub place: Place,
    pub errors: &'a [RowError<'a>],
    /// The name of the file's column that `unpivot` made this row from.
    pub unpivoted_from: Option<&'a str>,
}

impl BadRow<'_> {
    fn column_of(&self, error: &RowError) -> Option<&Column> {
        Some(self.plan.columns[error.column?].column)
    }

    /// Returns the name that the error's column has in the sender's file.
    fn senders_name<'n>(&'n self, column: &'n Column) -> &'n str {
        let is_unpivoted = self.plan.unpivot().is_some_and(|unpivot| {
            [&unpivot.names_to, &unpivot.values_to]
                .iter()
                .any(|name| comparable(name) == comparable(&column.source_name))
        });
        self.unpivoted_from.filter(|_| is_unpivoted).unwrap_or(&column.source_name)
    }

    /// Appends the row's line of `rejected-rows.jsonl` to `out`. Nothing is masked, because the sender needs
    /// every value back in order to mend the row.
    pub fn write<'c>(
        &self,
        cells: impl Iterator<Item = (usize, Kind, &'c str)>,
        names: &[String],
        out: &mut Vec<u8>,
    ) {
        out.extend_from_slice(b"{\"row\":");
        write_number(self.place.row, out);
        if let Some(record) = self.place.record {
            out.extend_from_slice(b",\"record\":");
            write_number(record, out);
        }

        out.extend_from_slice(b",\"values\":{");
        for (index, (column, _, text)) in cells.enumerate() {
            if index > 0 {
                out.push(b',');
            }
            write_string(&names[column], out);
            out.push(b':');
            write_string(text, out);
        }

        out.extend_from_slice(b"},\"errors\":[");
        for (index, error) in self.errors.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            write_error(error, self.column_of(error), out);
        }
        out.extend_from_slice(b"]}\n");
    }
}

/// The sentence for the person who must fix the file. `column` comes with the name that it has there.
fn message(error: &RowError, column: Option<(&Column, &str)>, place: Place) -> String {
    let problem = &error.violation.problem;
    let expected = shortened(&error.violation.expected, MAX_EXPECTED_CHARS);
    let Some((column, name)) = column else {
        return format!("{place}: {problem} (expected {expected})");
    };
    let name = quoted(name);
    format!("{place}, column {name}: {} {problem} (expected {expected})", shown_value(error, column))
}

fn shown_value(error: &RowError, column: &Column) -> String {
    let Some(cell) = error.cell else { return "the value".to_owned() };
    if column.sensitive {
        return MASK.to_owned();
    }
    // A broken cell's text describes what is in the cell, so it is not quoted like a value.
    if cell.kind == Kind::Broken {
        return printable(&shortened(cell.text, MAX_BROKEN_CELL_CHARS));
    }
    quoted(cell.text)
}

fn write_error(error: &RowError, column: Option<&Column>, out: &mut Vec<u8>) {
    out.extend_from_slice(b"{\"column\":");
    write_string_or_null(column.map(|column| column.source_name.as_str()), out);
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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct GroupKey {
    /// The position among the published columns.
    column: Option<usize>,
    rule: &'static str,
}

struct Group {
    key: GroupKey,
    /// The ordinal of the first row that has such an error.
    first_ordinal: u64,
    errors: ErrorGroup,
}

/// Counts errors by column and rule, in a size that does not grow with the number of bad rows.
#[derive(Default)]
pub struct ErrorSummary {
    /// The groups are in the order in which they were first added.
    groups: Vec<Group>,
    position_by_key: HashMap<GroupKey, usize>,
}

impl ErrorSummary {
    pub fn add(&mut self, row: &BadRow) {
        for error in row.errors {
            let column = row.column_of(error);
            let key = GroupKey { column: error.column, rule: error.violation.rule };
            let position = *self.position_by_key.entry(key).or_insert(self.groups.len());
            if position == self.groups.len() {
                let errors = ErrorGroup {
                    column: column.map(|column| shortened(&column.source_name, MAX_COLUMN_NAME_CHARS)),
                    rule: key.rule.into(),
                    count: 0,
                    examples: Vec::new(),
                };
                self.groups.push(Group { key, first_ordinal: row.ordinal, errors });
            }

            let group = &mut self.groups[position].errors;
            group.count += 1;
            if group.examples.len() < MAX_EXAMPLES_PER_GROUP {
                let named = column.map(|column| (column, row.senders_name(column)));
                group.examples.push(message(error, named, row.place));
            }
        }
    }

    /// Adds the errors of rows that come after all those so far.
    pub fn append(&mut self, later: Self) {
        for group in later.groups {
            let position = *self.position_by_key.entry(group.key).or_insert(self.groups.len());
            let Some(Group { errors, .. }) = self.groups.get_mut(position) else {
                self.groups.push(group);
                continue;
            };
            errors.count += group.errors.count;
            errors.examples.extend(group.errors.examples);
            errors.examples.truncate(MAX_EXAMPLES_PER_GROUP);
        }
    }

    /// Lists the most frequent groups in `findings`, and counts the errors of the others.
    pub fn write_into(mut self, findings: &mut Findings) {
        self.groups.sort_by_key(|group| (Reverse(group.errors.count), group.first_ordinal));
        let mut groups: Vec<ErrorGroup> = self.groups.into_iter().map(|group| group.errors).collect();
        findings.errors_not_listed = groups.iter().skip(MAX_GROUPS).map(|group| group.count).sum();
        groups.truncate(MAX_GROUPS);
        findings.errors = groups;
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::contract::DataType;

    use super::*;
    use crate::plan::Cell;
    use crate::value::Violation;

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
        for (name, cell, sensitive, expected) in cases {
            let column = name.map(|name| Column { sensitive, ..Column::new(name, name, DataType::String) });
            let error = RowError { cell, ..RowError::of_row(0, Violation::new("type", "is bad", "better")) };
            assert_eq!(message(&error, column.as_ref().zip(name), Place { row: 7, record: None }), expected);
        }
    }
}
