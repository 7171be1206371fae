//! Reads the records at one path of an XML document, and notes what else the document holds.

use fleet_model::Parsing;
use fleet_model::names::quoted;

use super::discover::RecordShape;
use super::element::Element;
use super::events::{Event, Events};
use super::records::RecordReader;
use crate::error::Result;
use crate::pass::{Flow, Outlet};
use crate::record_path::OutsidePaths;
use crate::source::SourceFile;
use crate::table::Table;

pub fn read(source: SourceFile, shape: RecordShape, outlet: &mut Outlet) -> Result<Table> {
    let text = source.open_text()?;
    let mut issues = text.issues();
    let mut events = Events::new(text);
    let mut records = RecordReader::new(source, &shape);

    let surroundings =
        read_records(&mut events, &mut records, &shape.path, outlet).map_err(|error| events.locate(error))?;
    outlet.send(&mut records.rows)?;

    let missing_records =
        if records.rows.row_count() == 0 { surroundings.explain_missing_records() } else { None };
    surroundings.outside.report(&shape.path, &mut issues);

    let parsing = Parsing {
        record_path: Some(shape.path.clone()),
        named_fields: shape.named_fields.clone(),
        ..source.parsing.clone()
    };
    let table = records.finish(parsing, issues)?;
    Ok(Table { missing_records, ..table })
}

/// Reads as many records as `outlet` wants.
fn read_records<'a>(
    events: &mut Events,
    records: &mut RecordReader,
    record_path: &'a str,
    outlet: &mut Outlet,
) -> Result<Surroundings<'a>> {
    let record_name = record_path.rsplit('/').next().unwrap_or("");
    let mut surroundings = Surroundings::new(record_path);
    let mut path = String::new();
    loop {
        let is_within_root = events.depth() > 0;
        match events.next()? {
            Event::Start(element) => {
                path.push('/');
                path.push_str(element.name());
                if path == record_path {
                    records.start(&element)?;
                    records.read_content(events, record_name)?;
                    if outlet.after_row(&mut records.rows)? == Flow::Enough {
                        return Ok(surroundings);
                    }
                    pop_name(&mut path);
                } else if element.is_inline_schema() && is_within_root {
                    surroundings.outside.add(&path);
                    events.skip_element()?;
                    pop_name(&mut path);
                } else {
                    surroundings.note_element(&path, &element)?;
                }
            }
            Event::End => pop_name(&mut path),
            Event::Text(text) if !text.trim_ascii().is_empty() => surroundings.note_text(&path),
            Event::Text(_) | Event::Other => {}
            Event::Eof => return Ok(surroundings),
        }
    }
}

fn parent_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

fn pop_name(path: &mut String) {
    let parent_length = parent_of(path).len();
    path.truncate(parent_length);
}

/// What a document holds besides its records.
struct Surroundings<'a> {
    record_path: &'a str,
    /// The path of the element that the records are in, or would be in.
    container_path: &'a str,
    container: Container,
    outside: OutsidePaths,
}

/// What has been seen of the element that the records would be in, the records themselves aside.
#[derive(Clone, Copy, PartialEq)]
enum Container {
    Absent,
    Empty,
    HoldsOtherContent,
}

impl<'a> Surroundings<'a> {
    fn new(record_path: &'a str) -> Self {
        Self {
            record_path,
            container_path: parent_of(record_path),
            container: Container::Absent,
            outside: OutsidePaths::default(),
        }
    }

    fn note_element(&mut self, path: &str, element: &Element) -> Result<()> {
        if self.container == Container::Absent {
            if path == self.container_path {
                self.container = Container::Empty;
            }
        } else if parent_of(path) == self.container_path {
            self.container = Container::HoldsOtherContent;
        }

        element.for_each_data_attribute(|name, _| {
            self.outside.add(&format!("{path}/@{name}"));
            Ok(())
        })
    }

    fn note_text(&mut self, path: &str) {
        if path == self.container_path {
            self.container = Container::HoldsOtherContent;
        }
        self.outside.add(path);
    }

    /// Says why a document with no records is not simply an empty export, if it is not. XML has no empty list,
    /// so other content in the records' place may be a heading or an error message.
    fn explain_missing_records(&self) -> Option<String> {
        let expected_path =
            if self.container_path.is_empty() { self.record_path } else { self.container_path };
        let parent = quoted(expected_path);
        match self.container {
            Container::Absent => Some(format!("it has no element {parent}, where the records belong")),
            Container::HoldsOtherContent => Some(format!(
                "{parent} holds no records, but something else, which may be an error message; an export with \
                 no records leaves that element empty"
            )),
            Container::Empty => None,
        }
    }
}
