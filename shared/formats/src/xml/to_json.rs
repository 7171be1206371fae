//! Turns an XML element into JSON, for the elements that repeat within a record and so cannot be flattened.

use fleet_model::parsing::XSI_TYPE;
use serde_json::{Map, Value};

use super::element::Element;
use super::events::{Event, Events};
use crate::error::Result;

pub const TEXT_MEMBER: &str = "#text";

/// Returns the element's data attributes as the members of an object.
pub fn attributes(element: &Element, keeps_type: bool) -> Result<Map<String, Value>> {
    let mut members = Map::new();
    if keeps_type && let Some(own_type) = element.own_type()? {
        members.insert(XSI_TYPE.to_owned(), own_type.into());
    }
    element.for_each_data_attribute(|name, value| {
        add_member(&mut members, name.to_owned(), value.into());
        Ok(())
    })?;
    Ok(members)
}

/// Reads the rest of the element that just started, whose attributes are `members`.
///
/// An element with no attributes or children becomes its text, or null if it has none. Any other becomes an
/// object, with its text as the member `#text`.
pub fn read_content(events: &mut Events, mut members: Map<String, Value>, keeps_type: bool) -> Result<Value> {
    let mut text = String::new();
    loop {
        match events.next()? {
            Event::Start(child) => {
                let name = child.name().to_owned();
                let child_attributes = attributes(&child, keeps_type)?;
                let value = read_content(events, child_attributes, keeps_type)?;
                add_member(&mut members, name, value);
            }
            Event::Text(piece) => text.push_str(&piece),
            Event::Other => {}
            Event::End | Event::Eof => break,
        }
    }

    let text = text.trim_ascii();
    if members.is_empty() {
        return Ok(if text.is_empty() { Value::Null } else { Value::from(text) });
    }
    if !text.is_empty() {
        members.insert(TEXT_MEMBER.to_owned(), Value::from(text));
    }
    Ok(Value::Object(members))
}

/// A name that comes again turns its member into an array. No member is an array otherwise.
fn add_member(members: &mut Map<String, Value>, name: String, value: Value) {
    match members.get_mut(&name) {
        Some(Value::Array(list)) => list.push(value),
        Some(first) => *first = Value::Array(vec![first.take(), value]),
        None => {
            members.insert(name, value);
        }
    }
}
