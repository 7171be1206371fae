//! Reads the records of JSON and JSON Lines files.

mod discover;
pub(crate) mod scan;
mod walk;

use fleet_model::limits;
use fleet_model::names::quoted;

use super::fields::{Fields, ROOT};
use super::record_path::{self, Outside};
use super::rows::Rows;
use super::text::Text;
use super::{Source, Table};
use crate::error::{Result, unreadable};
use crate::{Kind, Place};
use scan::{Scan, Scanner, Stop};

pub fn read_lines(source: Source, rows: Rows) -> Result<Table> {
    let mut text = Text::open(source.input.stream()?, source.parsing)?;
    let mut records = Records { rows, fields: Fields::new(source.contract, []) };
    if walk::peek(&mut text)? == Some(b'[') {
        return unreadable(
            "The file starts with an array. Put one object on each line, or declare the file as json.",
        );
    }
    while walk::peek(&mut text)?.is_some() {
        let place = Place { row: text.line(), record: None };
        records.read(&mut text, place, limits::NESTING)?;
    }
    let columns = records.fields.columns(&records.rows);
    records.rows.finish(source.parsing.clone(), columns, text.issues())
}

pub fn read_document(source: Source, rows: Rows) -> Result<Table> {
    let path = match record_path::pinned(source) {
        Some(path) => path.to_owned(),
        None => discover::record_path(source)?,
    };
    let mut text = Text::open(source.input.stream()?, source.parsing)?;
    let records = Records { rows, fields: Fields::new(source.contract, []) };
    let mut document = Document {
        records,
        path: path.strip_suffix('/').filter(|p| p.is_empty()).unwrap_or(&path),
        outside: Outside::default(),
        nearest: Nearest::default(),
    };
    walk::walk(&mut text, &mut document)?;
    let Document { records, outside, nearest, .. } = document;
    let missing_records = (records.rows.count() == 0 && !nearest.is_list).then(|| {
        format!("it has nothing at {}, where even a file with no records has an empty list", quoted(&path))
    });
    let mut issues = text.issues();
    issues.extend(outside.issue(&path));
    let parsing = fleet_model::Parsing { record_path: Some(path), ..source.parsing.clone() };
    let columns = records.fields.columns(&records.rows);
    Ok(Table { missing_records, ..records.rows.finish(parsing, columns, issues)? })
}

/// `text` without its white space, if it is one JSON value.
pub fn compact(text: &str) -> Option<String> {
    let mut scanner = Scanner::new(text, true);
    let value = scanner.value(limits::NESTING).ok()?;
    let mut compact = String::with_capacity(value.len());
    scan::strip_space(value, &mut compact);
    scanner.peek().is_err().then_some(compact)
}

struct Document<'a> {
    records: Records,
    path: &'a str,
    outside: Outside,
    nearest: Nearest,
}

/// How far a document follows the path to its records.
#[derive(Default)]
struct Nearest {
    path_length: usize,
    /// Whether a value there is a list in which the records would be.
    is_list: bool,
}

impl walk::Visitor for Document<'_> {
    fn value(&mut self, path: &str, first: u8, text: &mut Text, room: usize) -> Result<bool> {
        if path == self.path {
            let place = Place { row: text.line(), record: Some(self.records.rows.count() + 1) };
            self.records.read(text, place, room)?;
            return Ok(true);
        }
        if record_path::is_within(self.path, path) && path.len() >= self.nearest.path_length {
            let is_list = first == b'[' && self.path[path.len()..].starts_with("/*");
            let was_list = self.nearest.is_list && path.len() == self.nearest.path_length;
            self.nearest = Nearest { path_length: path.len(), is_list: is_list || was_list };
        }
        if !matches!(first, b'{' | b'[') {
            self.outside.add(path);
        }
        Ok(false)
    }
}

struct Records {
    rows: Rows,
    fields: Fields,
}

impl Records {
    fn read(&mut self, text: &mut Text, place: Place, room: usize) -> Result<()> {
        let fault = walk::scan(text, |scanner| {
            self.rows.discard_open_row();
            if scanner.peek()? == b'{' {
                return self.object(scanner, ROOT, room).map(|()| None);
            }
            scanner.value(room).map(|_| Some("it is not an object".to_owned()))
        })?;
        self.rows.end_row(place, fault)
    }

    fn object(&mut self, scanner: &mut Scanner, parent: usize, room: usize) -> Scan<()> {
        let room = room.checked_sub(1).ok_or(Stop::TooDeep)?;
        let mut previous = None;
        loop {
            let field = match self.fields.expected(parent, previous) {
                Some((guess, node)) if node.lead_follows == previous && scanner.take_label(&node.lead) => {
                    guess
                }
                _ => match self.next_member(scanner, parent, previous)? {
                    Some(field) => field,
                    None => return Ok(()),
                },
            };
            self.member(scanner, field, room)?;
            previous = Some(field);
        }
    }

    /// Reads up to the next value, or past the object's end.
    #[inline(never)]
    fn next_member(
        &mut self,
        scanner: &mut Scanner,
        parent: usize,
        previous: Option<usize>,
    ) -> Scan<Option<usize>> {
        let start = scanner.at;
        let has_more = match previous {
            Some(_) => scanner.another(b'}')?,
            None => scanner.take(b'{')? && !scanner.take(b'}')?,
        };
        if !has_more {
            return Ok(None);
        }
        let field = self.fields.child(parent, previous, &scanner.key()?, &mut self.rows)?;
        scanner.peek()?;
        self.fields.learn_lead(field, previous, scanner.since(start));
        Ok(Some(field))
    }

    #[inline(always)]
    fn member(&mut self, scanner: &mut Scanner, field: usize, room: usize) -> Scan<()> {
        let node = self.fields.node(field);
        let (column, rows) = (node.column, &mut self.rows);
        match scanner.peek()? {
            b'"' => {
                let raw = scanner.string()?;
                if !raw.escaped {
                    rows.push(column, Kind::Text, raw.text);
                } else if scan::unescape(raw.text, rows.text()) {
                    rows.close_cell(column, Kind::Text);
                } else {
                    rows.text().push_str("… (half of a surrogate pair)");
                    rows.close_cell(column, Kind::Broken);
                }
            }
            b'{' if !node.whole => self.object(scanner, field, room)?,
            b'{' | b'[' => {
                scan::strip_space(scanner.value(room)?, rows.text());
                rows.close_cell(column, Kind::Json);
            }
            b't' | b'f' => rows.push(column, Kind::Boolean, scanner.scalar()?),
            b'n' => drop(scanner.scalar()?),
            _ => rows.push(column, Kind::Number, scanner.scalar()?),
        }
        Ok(())
    }
}
