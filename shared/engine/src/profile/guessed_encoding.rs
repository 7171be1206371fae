//! Finds a value by which a person can tell whether a guessed code page is the right one.

use std::collections::BTreeMap;

use fleet_formats::{Issue, Place, RowChunk};
use fleet_model::Parsing;
use fleet_model::names::quoted;
use fleet_model::parsing::Guess;

use super::report::ColumnProfile;

pub struct GuessedEncoding {
    name: String,
    /// Each column's first value that is not plain ASCII, by the column's number.
    examples: BTreeMap<usize, (Place, String)>,
}

impl GuessedEncoding {
    /// Returns `None` unless a code page was guessed. The bytes themselves prove a form of Unicode.
    pub fn of(parsing: &Parsing) -> Option<Self> {
        let name = parsing.encoding.clone().filter(|name| !name.starts_with("UTF-"))?;
        parsing.guessed.contains(&Guess::Encoding).then(|| Self { name, examples: BTreeMap::new() })
    }

    pub fn add(&mut self, chunk: &RowChunk) {
        for column in 0..chunk.names().len() {
            if !self.examples.contains_key(&column)
                && let Some((row, _, text)) = chunk.column(column).find(|(_, _, text)| !text.is_ascii())
            {
                self.examples.insert(column, (chunk.row(row).place, quoted(text)));
            }
        }
    }

    /// `read_as` is how the file was read in the end, which its contract may have decided.
    pub fn issue(&self, read_as: &Parsing, columns: &[ColumnProfile]) -> Option<Issue> {
        if read_as.encoding.as_ref() != Some(&self.name) {
            return None;
        }
        let issue = |example: &str| {
            let message = format!(
                "The encoding is guessed to be {}{example}. If that is wrong, name the encoding (`--encoding`), or \
                 save the file as UTF-8.",
                self.name
            );
            Issue::new("guessed_encoding", message)
        };

        for column in columns.iter().filter(|column| !column.masked) {
            if let Some((place, value)) = self.examples.get(&column.number) {
                return Some(issue(&format!(", in which {place} has {value}")).about(&column.name));
            }
        }
        match columns.iter().find(|column| !column.name.is_ascii()) {
            Some(column) => Some(issue(&format!(", in which the header has {}", quoted(&column.name)))),
            None if self.examples.is_empty() => None,
            None => Some(issue("")),
        }
    }
}
