//! Flattens XML records into rows, with a column for each nested element and attribute.

use std::collections::HashSet;

use fleet_model::Parsing;
use fleet_model::names::quoted;
use fleet_model::parsing::{NamedFields, XSI_TYPE};
use serde_json::Value;

use super::discover::RecordShape;
use super::element::Element;
use super::events::{Event, Events};
use super::{plain, to_json};
use crate::chunk::Kind;
use crate::error::Result;
use crate::fields::{FieldTree, ROOT};
use crate::issue::{Issue, RowTally};
use crate::row_sink::RowSink;
use crate::source::SourceFile;
use crate::table::Table;

/// An element that has started and not yet ended.
struct OpenElement {
    field: usize,
    /// The field of the last attribute or element within it.
    last_child: Option<usize>,
    has_child_elements: bool,
    /// Where its own text starts in `RecordReader::text`.
    text_start: usize,
}

/// The elements of one name in the current record, which go into one cell as a JSON array.
struct RepeatedElements {
    column: usize,
    values: Vec<Value>,
}

pub struct RecordReader {
    pub rows: RowSink,
    fields: FieldTree,
    marked_attributes: HashSet<String>,
    named_fields: Option<NamedFields>,
    keeps_type: bool,
    /// The open elements, from the record inwards.
    open: Vec<OpenElement>,
    /// The text so far of each open element, in the same order.
    text: String,
    repeated: Vec<RepeatedElements>,
    /// For each field, the number of the last record that had it as an element.
    last_seen_in: Vec<u64>,
    mixed_content_rows: RowTally,
    /// Why the current record is malformed, if it is.
    fault: Option<String>,
}

impl RecordReader {
    pub fn new(source: SourceFile, shape: &RecordShape) -> Self {
        Self {
            rows: RowSink::new(source.contract).with_record_numbers(),
            fields: FieldTree::new(source, &shape.repeated_elements),
            named_fields: shape.named_fields.clone(),
            keeps_type: source.parsing.xsi_type,
            marked_attributes: shape.marked_attributes.iter().cloned().collect(),
            open: Vec::new(),
            text: String::new(),
            repeated: Vec::new(),
            last_seen_in: Vec::new(),
            mixed_content_rows: RowTally::default(),
            fault: None,
        }
    }

    /// Starts a record with its start tag. `read_content` must follow.
    pub fn start(&mut self, element: &Element) -> Result<()> {
        self.open_element(element, ROOT)
    }

    /// Reads the rest of the record that was started, whose element is called `record_name`, and ends its row.
    pub fn read_content(&mut self, events: &mut Events, record_name: &str) -> Result<()> {
        let record = self.rows.row_count() + 1;
        let line = events.line();

        events.start_record();
        loop {
            events.bypass_parser(|text| self.take_leaves(text, record))?;
            let Some(parent) = self.open.last_mut() else { break };
            match events.next()? {
                Event::Start(element) if is_named_field(self.named_fields.as_ref(), element.name()) => {
                    parent.has_child_elements = true;
                    let parent = parent.field;
                    let attributes = to_json::attributes(&element, self.keeps_type)?;
                    let content = to_json::read_content(events, attributes, self.keeps_type)?;
                    self.add_named_field(parent, content)?;
                }
                Event::Start(element) => {
                    let field =
                        self.fields.child(parent.field, parent.last_child, element.name(), &mut self.rows)?;
                    parent.last_child = Some(field);
                    parent.has_child_elements = true;

                    if self.fields.get(field).is_kept_as_json {
                        let attributes = to_json::attributes(&element, self.keeps_type)?;
                        let value = to_json::read_content(events, attributes, self.keeps_type)?;
                        self.add_repeated(field, value);
                    } else {
                        self.check_not_repeated(field, record);
                        self.open_element(&element, field)?;
                    }
                }
                Event::Text(text) => self.text.push_str(&text),
                Event::End => self.close_element(record_name, line)?,
                Event::Other | Event::Eof => {}
            }
        }
        events.end_record();

        for repeated in self.repeated.drain(..) {
            self.rows.push(repeated.column, Kind::Json, &Value::Array(repeated.values).to_string());
        }
        self.rows.end_row(line, self.fault.take())
    }

    pub fn finish(self, parsing: Parsing, mut issues: Vec<Issue>) -> Result<Table> {
        let what = "Text around child elements was joined into one value";
        self.mixed_content_rows.report("mixed_content", what, &mut issues);

        let columns = self.fields.columns(&self.rows);
        self.rows.finish(parsing, columns, issues)
    }

    /// Pushes the attributes of the element that is `field`, and makes it the innermost open element.
    fn open_element(&mut self, element: &Element, field: usize) -> Result<()> {
        let mut last_child = None;
        if self.keeps_type
            && let Some(own_type) = element.own_type()?
        {
            let child = self.fields.child(field, None, XSI_TYPE, &mut self.rows)?;
            self.rows.push(self.fields.get(child).column, Kind::Text, &own_type);
            last_child = Some(child);
        }
        element.for_each_data_attribute(|name, value| {
            let child = if self.is_marked_attribute(field, name) {
                self.fields.child(field, last_child, &format!("@{name}"), &mut self.rows)?
            } else {
                self.fields.child(field, last_child, name, &mut self.rows)?
            };
            self.rows.push(self.fields.get(child).column, Kind::Text, value);
            last_child = Some(child);
            Ok(())
        })?;

        let text_start = self.text.len();
        self.open.push(OpenElement { field, last_child, has_child_elements: false, text_start });
        Ok(())
    }

    /// Pushes the text of the innermost open element, which has just ended.
    fn close_element(&mut self, record_name: &str, line: u64) -> Result<()> {
        let Some(element) = self.open.pop() else {
            return Ok(());
        };
        let text = self.text[element.text_start..].trim_ascii();
        if !text.is_empty() {
            // The record's own text goes into a column that is named after the record's element.
            let field = match element.field {
                ROOT => self.fields.child(ROOT, element.last_child, record_name, &mut self.rows)?,
                field => field,
            };
            self.rows.push(self.fields.get(field).column, Kind::Text, text);
            if element.has_child_elements {
                self.mixed_content_rows.add(line);
            }
        }
        self.text.truncate(element.text_start);
        Ok(())
    }

    /// Takes the elements ahead that hold only plain text, which is what most of a record is. This is the fast
    /// path, and returns the text that it leaves.
    #[inline]
    fn take_leaves<'t>(&mut self, mut text: &'t str, record: u64) -> Result<&'t str> {
        // This path drops the white space between elements, which counts once the parent has text of its own.
        let parent_without_text =
            self.open.pop_if(|parent| self.text[parent.text_start..].trim_ascii().is_empty());
        let Some(mut parent) = parent_without_text else {
            return Ok(text);
        };

        while let Some(leaf) = plain::leaf(text.trim_ascii_start()) {
            if is_named_field(self.named_fields.as_ref(), leaf.name) {
                break;
            }
            let field = self.fields.child(parent.field, parent.last_child, leaf.name, &mut self.rows)?;
            if self.fields.get(field).is_kept_as_json {
                break;
            }
            parent.last_child = Some(field);
            parent.has_child_elements = true;

            self.check_not_repeated(field, record);
            self.rows.push(self.fields.get(field).column, Kind::Text, leaf.value.trim_ascii());
            text = leaf.rest;
        }
        self.open.push(parent);
        Ok(text)
    }

    /// Makes the record a bad row if it has had this element before. The two would otherwise be blended into
    /// one, field by field.
    #[inline]
    fn check_not_repeated(&mut self, field: usize, record: u64) {
        if self.last_seen_in.len() <= field {
            self.last_seen_in.resize(field + 1, 0);
        }
        let is_repeated = self.last_seen_in[field] == record;
        self.last_seen_in[field] = record;

        if is_repeated && self.fault.is_none() {
            self.fault = Some(format!("it has more than one {}", quoted(self.column_name(field))));
        }
    }

    /// Pushes the value of an element that names its own field. Whatever else it holds goes into columns below that.
    fn add_named_field(&mut self, parent: usize, content: Value) -> Result<()> {
        let Some(rule) = &self.named_fields else { return Ok(()) };
        let mut members = if let Value::Object(members) = content { members } else { Default::default() };
        let Some(Value::String(name)) = members.shift_remove(&rule.name) else {
            self.fault.get_or_insert(format!(
                "one of its {} has no {}",
                quoted(&rule.element),
                quoted(&rule.name)
            ));
            return Ok(());
        };

        let field = self.fields.child(parent, None, &name, &mut self.rows)?;
        for (key, value) in members {
            let is_value = key == rule.value.as_deref().unwrap_or(to_json::TEXT_MEMBER);
            let field =
                if is_value { field } else { self.fields.child(field, None, &key, &mut self.rows)? };
            match value {
                Value::Null => {}
                Value::String(text) => self.rows.push(self.fields.get(field).column, Kind::Text, &text),
                nested => self.rows.push(self.fields.get(field).column, Kind::Json, &nested.to_string()),
            }
        }
        Ok(())
    }

    fn add_repeated(&mut self, field: usize, value: Value) {
        let column = self.fields.get(field).column;
        match self.repeated.iter_mut().find(|repeated| repeated.column == column) {
            Some(repeated) => repeated.values.push(value),
            None => self.repeated.push(RepeatedElements { column, values: vec![value] }),
        }
    }

    /// Whether this attribute of the element `field` keeps its `@` in its column's name.
    fn is_marked_attribute(&self, field: usize, attribute: &str) -> bool {
        if self.marked_attributes.is_empty() {
            return false;
        }
        let marked_name = match field {
            ROOT => format!("@{attribute}"),
            _ => format!("{}.@{attribute}", self.column_name(field)),
        };
        self.marked_attributes.contains(&marked_name)
    }

    fn column_name(&self, field: usize) -> &str {
        &self.rows.names()[self.fields.get(field).column]
    }
}

#[inline]
fn is_named_field(rule: Option<&NamedFields>, element: &str) -> bool {
    rule.is_some_and(|rule| rule.element == element)
}
