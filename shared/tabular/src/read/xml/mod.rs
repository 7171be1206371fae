//! Reads the records of an XML document.

mod discover;
pub mod events;

use std::collections::HashSet;

use fleet_model::names::quoted;
use serde_json::{Map, Value};

use super::fields::{Fields, ROOT};
use super::record_path::{self, Outside};
use super::rows::Rows;
use super::text::Text;
use super::{Source, Table};
use crate::error::Result;
use crate::issue::Tally;
use crate::{Kind, Place};
use discover::Shape;
use events::{Element, Event, Events, local, plain_leaf};

pub fn read(source: Source, rows: Rows) -> Result<Table> {
    let shape = match (record_path::pinned(source), source.contract) {
        (Some(path), Some(contract)) => {
            let names = contract.columns.iter().map(|column| column.source_name.clone());
            Shape {
                path: path.to_owned(),
                repeated: Vec::new(),
                marked: names.filter(|name| name.contains('@')).collect(),
            }
        }
        _ => discover::shape(source)?,
    };
    let text = Text::open(source.input.stream()?, source.parsing)?;
    let mut issues = text.issues();
    let mut records = Records {
        rows,
        fields: Fields::new(source.contract, shape.repeated),
        marked: shape.marked.into_iter().collect(),
        open: Vec::new(),
        text: String::new(),
        lists: Vec::new(),
        last_seen: Vec::new(),
        mixed: Tally::default(),
        fault: None,
    };
    let Surroundings { outside, container } = records.read_all(&mut Events::new(text), &shape.path)?;
    let missing_records = match records.rows.count() {
        0 => missing_records(container, &shape.path),
        _ => None,
    };
    issues.extend(outside.issue(&shape.path));
    issues
        .extend(records.mixed.issue("mixed_content", "Text around child elements was joined into one value"));
    let parsing = fleet_model::Parsing { record_path: Some(shape.path), ..source.parsing.clone() };
    let columns = records.fields.columns(&records.rows);
    Ok(Table { missing_records, ..records.rows.finish(parsing, columns, issues)? })
}

/// What a document holds besides its records.
struct Surroundings {
    outside: Outside,
    container: Container,
}

/// The element that the records would be in.
#[derive(Clone, Copy, PartialEq)]
enum Container {
    Absent,
    Empty,
    HoldsOtherContent,
}

/// XML has no empty list, so other content in the records' place may be a heading or an error message.
fn missing_records(container: Container, record_path: &str) -> Option<String> {
    let parent = match parent_of(record_path) {
        "" => quoted(record_path),
        parent => quoted(parent),
    };
    match container {
        Container::Absent => Some(format!("it has no element {parent}, where the records belong")),
        Container::HoldsOtherContent => Some(format!(
            "{parent} holds no records, but something else, which may be an error message; an export with \
             no records leaves that element empty"
        )),
        Container::Empty => None,
    }
}

fn parent_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

/// .NET puts a data set's schema beside its rows, where it would pass for a second table.
fn is_inline_schema(element: &Element) -> bool {
    matches!(element.qualified_name(), "xs:schema" | "xsd:schema")
}

/// The attributes that carry data, by their local names.
fn data_attributes(element: &Element, mut each: impl FnMut(&str, &str) -> Result<()>) -> Result<()> {
    if !element.has_attributes() {
        return Ok(());
    }
    element.attributes(|name, value| {
        let is_markup = name == "xmlns"
            || name.starts_with("xmlns:")
            || name.starts_with("xsi:")
            || name.ends_with(":nil");
        if is_markup { Ok(()) } else { each(local(name), &value) }
    })
}

/// An element that has started and not yet ended.
struct Open {
    field: usize,
    last_child: Option<usize>,
    has_children: bool,
    /// Where its own text starts in `Records::text`.
    text_from: usize,
}

struct Records {
    rows: Rows,
    fields: Fields,
    marked: HashSet<String>,
    open: Vec<Open>,
    text: String,
    /// The current record's repeated elements, by column.
    lists: Vec<(usize, Vec<Value>)>,
    /// For each field, the last record that had it as an element.
    last_seen: Vec<u64>,
    mixed: Tally,
    fault: Option<String>,
}

impl Records {
    fn read_all(&mut self, events: &mut Events, record_path: &str) -> Result<Surroundings> {
        let (mut path, mut outside) = (String::new(), Outside::default());
        let container_path = parent_of(record_path);
        let mut container = Container::Absent;
        loop {
            let depth = events.depth();
            match events.next()? {
                Event::Start(element) => {
                    path.push('/');
                    path.push_str(element.name());
                    if path == record_path {
                        self.start(&element, ROOT)?;
                        self.read_record(events, path.rsplit('/').next().unwrap_or(""))?;
                    } else if is_inline_schema(&element) && depth > 0 {
                        outside.add(&path);
                        events.skip()?;
                    } else {
                        if path == container_path && container == Container::Absent {
                            container = Container::Empty;
                        } else if container != Container::Absent && parent_of(&path) == container_path {
                            container = Container::HoldsOtherContent;
                        }
                        data_attributes(&element, |name, _| {
                            outside.add(&format!("{path}/@{name}"));
                            Ok(())
                        })?;
                        continue;
                    }
                }
                Event::End => {}
                Event::Text(text) if !text.trim_ascii().is_empty() => {
                    if path == container_path {
                        container = Container::HoldsOtherContent;
                    }
                    outside.add(&path);
                    continue;
                }
                Event::Text(_) | Event::Other => continue,
                Event::Eof => return Ok(Surroundings { outside, container }),
            }
            path.truncate(path.rfind('/').unwrap_or(0));
        }
    }

    fn start(&mut self, element: &Element, field: usize) -> Result<()> {
        let mut last_child = None;
        data_attributes(element, |name, value| {
            let marked = self.is_marked(field, name).then(|| format!("@{name}"));
            let child =
                self.fields.child(field, last_child, marked.as_deref().unwrap_or(name), &mut self.rows)?;
            self.rows.push(self.fields.node(child).column, Kind::Text, value);
            last_child = Some(child);
            Ok(())
        })?;
        self.open.push(Open { field, last_child, has_children: false, text_from: self.text.len() });
        Ok(())
    }

    fn is_marked(&self, field: usize, attribute: &str) -> bool {
        !self.marked.is_empty()
            && self.marked.contains(&match field {
                ROOT => format!("@{attribute}"),
                _ => format!("{}.@{attribute}", self.rows.names()[self.fields.node(field).column]),
            })
    }

    fn read_record(&mut self, events: &mut Events, name: &str) -> Result<()> {
        let record = self.rows.count() + 1;
        let place = Place { row: events.line(), record: Some(record) };
        events.in_record = true;
        loop {
            events.short_cut(|text| self.take_leaves(text, record))?;
            let Some(parent) = self.open.last_mut() else { break };
            match events.next()? {
                Event::Start(element) => {
                    let field =
                        self.fields.child(parent.field, parent.last_child, element.name(), &mut self.rows)?;
                    (parent.last_child, parent.has_children) = (Some(field), true);
                    if self.fields.node(field).whole {
                        let attributes = attributes_as_json(&element)?;
                        self.add_to_list(field, as_json(events, attributes)?);
                    } else {
                        self.note_seen(field, record);
                        self.start(&element, field)?;
                    }
                }
                Event::Text(text) => self.text.push_str(&text),
                Event::End => self.end(name, place)?,
                Event::Other | Event::Eof => {}
            }
        }
        events.in_record = false;
        for (column, list) in self.lists.drain(..) {
            self.rows.push(column, Kind::Json, &Value::Array(list).to_string());
        }
        self.rows.end_row(place, self.fault.take())
    }

    /// Reads the elements ahead that hold only plain text, which is what most of a record is.
    #[inline]
    fn take_leaves<'t>(&mut self, mut text: &'t str, record: u64) -> Result<&'t str> {
        // White space between elements counts only once the parent has text of its own.
        let Some(mut parent) =
            self.open.pop_if(|parent| self.text[parent.text_from..].trim_ascii().is_empty())
        else {
            return Ok(text);
        };
        while let Some((name, value, rest)) = plain_leaf(text.trim_ascii_start()) {
            let field = self.fields.child(parent.field, parent.last_child, name, &mut self.rows)?;
            if self.fields.node(field).whole {
                break;
            }
            (parent.last_child, parent.has_children, text) = (Some(field), true, rest);
            self.note_seen(field, record);
            self.rows.push(self.fields.node(field).column, Kind::Text, value.trim_ascii());
        }
        self.open.push(parent);
        Ok(text)
    }

    /// Two elements of one name would otherwise be blended into one, field by field.
    #[inline]
    fn note_seen(&mut self, field: usize, record: u64) {
        if self.last_seen.len() <= field {
            self.last_seen.resize(field + 1, 0);
        }
        if std::mem::replace(&mut self.last_seen[field], record) == record && self.fault.is_none() {
            let name = fleet_model::names::quoted(&self.rows.names()[self.fields.node(field).column]);
            self.fault = Some(format!("it has more than one {name}"));
        }
    }

    fn end(&mut self, record_name: &str, place: Place) -> Result<()> {
        let Some(open) = self.open.pop() else { return Ok(()) };
        let text = self.text[open.text_from..].trim_ascii();
        if !text.is_empty() {
            let field = match open.field {
                ROOT => self.fields.child(ROOT, open.last_child, record_name, &mut self.rows)?,
                field => field,
            };
            self.rows.push(self.fields.node(field).column, Kind::Text, text);
            if open.has_children {
                self.mixed.add(place.row);
            }
        }
        self.text.truncate(open.text_from);
        Ok(())
    }

    fn add_to_list(&mut self, field: usize, value: Value) {
        let column = self.fields.node(field).column;
        match self.lists.iter_mut().find(|(known, _)| *known == column) {
            Some((_, list)) => list.push(value),
            None => self.lists.push((column, vec![value])),
        }
    }
}

fn attributes_as_json(element: &Element) -> Result<Map<String, Value>> {
    let mut members = Map::new();
    data_attributes(element, |name, value| {
        add_member(&mut members, name.to_owned(), value.into());
        Ok(())
    })?;
    Ok(members)
}

/// A name that comes again turns its member into an array. No member is an array otherwise.
fn add_member(members: &mut Map<String, Value>, name: String, value: Value) {
    match members.get_mut(&name) {
        Some(Value::Array(list)) => list.push(value),
        Some(first) => *first = Value::Array(vec![first.take(), value]),
        None => drop(members.insert(name, value)),
    }
}

/// The rest of the element that just started: its text alone, or an object with the text as `#text`.
fn as_json(events: &mut Events, mut members: Map<String, Value>) -> Result<Value> {
    let mut text = String::new();
    loop {
        match events.next()? {
            Event::Start(element) => {
                let (name, attributes) = (element.name().to_owned(), attributes_as_json(&element)?);
                add_member(&mut members, name, as_json(events, attributes)?);
            }
            Event::Text(piece) => text.push_str(&piece),
            Event::Other => {}
            Event::End | Event::Eof => break,
        }
    }
    let text = Some(text.trim_ascii()).filter(|text| !text.is_empty());
    if members.is_empty() {
        return Ok(text.into());
    }
    members.extend(text.map(|text| ("#text".to_owned(), text.into())));
    Ok(Value::Object(members))
}
