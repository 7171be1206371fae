//! A bad row's errors: its line in `rejected-rows.jsonl`, and its share of the report.

use std::collections::HashMap;

use fleet_model::names::{quoted, shortened};
use fleet_model::report::{ErrorGroup, Findings};

use crate::value::{Breach, write_string};
use crate::{Kind, MASK, Place, Row};

const GROUPS: usize = 50;
const EXAMPLES: usize = 3;

pub struct RowError<'a> {
    /// The source name. None for a fault of the whole row.
    pub column: Option<&'a str>,
    pub cell: Option<(Kind, &'a str)>,
    pub sensitive: bool,
    pub breach: Box<Breach>,
}

impl RowError<'_> {
    /// The sentence for the person who must fix the file.
    pub fn message(&self, place: Place) -> String {
        let column = self.column.map_or(String::new(), |name| format!(", column {}", quoted(name)));
        let subject = match self.cell {
            _ if self.column.is_none() => String::new(),
            None => "the value ".into(),
            Some(_) if self.sensitive => format!("{MASK} "),
            Some((Kind::Broken, text)) => format!("{} ", fleet_model::names::printable(&shortened(text, 80))),
            Some((_, text)) => format!("{} ", quoted(text)),
        };
        format!(
            "{place}{column}: {subject}{} (expected {})",
            self.breach.problem,
            shortened(&self.breach.expected, 200)
        )
    }
}

/// The sender needs every value back in order to mend the row, so nothing is masked here.
pub fn write_rejected(row: Row, names: &[String], errors: &[RowError], out: &mut Vec<u8>) {
    let mut number = |name: &str, value: u64| {
        out.extend_from_slice(name.as_bytes());
        out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
    };
    number("{\"row\":", row.place.row);
    row.place.record.into_iter().for_each(|record| number(",\"record\":", record));
    out.extend_from_slice(b",\"values\":{");
    for (index, (column, _, text)) in row.cells().enumerate() {
        out.extend_from_slice(if index == 0 { b"" } else { b"," });
        write_string(&names[column], out);
        out.push(b':');
        write_string(text, out);
    }
    out.extend_from_slice(b"},\"errors\":[");
    for (index, error) in errors.iter().enumerate() {
        let fields = [
            (if index == 0 { "{\"column\":" } else { ",{\"column\":" }, error.column),
            (",\"value\":", error.cell.map(|(_, text)| text)),
            (",\"rule\":", Some(error.breach.rule)),
            (",\"problem\":", Some(&error.breach.problem)),
            (",\"expected\":", Some(&error.breach.expected)),
        ];
        for (name, value) in fields {
            out.extend_from_slice(name.as_bytes());
            match value {
                Some(text) => write_string(text, out),
                None => out.extend_from_slice(b"null"),
            }
        }
        out.push(b'}');
    }
    out.extend_from_slice(b"]}\n");
}

#[derive(Default)]
pub struct Summary<'a> {
    groups: Vec<ErrorGroup>,
    index: HashMap<(Option<&'a str>, &'static str), usize>,
}

impl<'a> Summary<'a> {
    /// `column` is `error.column`, borrowed from the contract so that it outlives the row.
    pub fn add(&mut self, column: Option<&'a str>, error: &RowError, place: Place) {
        let index = *self.index.entry((column, error.breach.rule)).or_insert_with(|| {
            let column = column.map(|name| shortened(name, 200));
            self.groups.push(ErrorGroup {
                column,
                rule: error.breach.rule.into(),
                count: 0,
                examples: Vec::new(),
            });
            self.groups.len() - 1
        });
        let group = &mut self.groups[index];
        group.count += 1;
        if group.examples.len() < EXAMPLES {
            group.examples.push(error.message(place));
        }
    }

    pub fn write_into(mut self, findings: &mut Findings) {
        self.groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        findings.errors_not_listed = self.groups.iter().skip(GROUPS).map(|group| group.count).sum();
        self.groups.truncate(GROUPS);
        findings.errors = self.groups;
    }
}
