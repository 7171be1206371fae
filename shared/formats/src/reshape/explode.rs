//! Takes apart a cell that holds a JSON array, as the readers of JSON and XML give a list.
//!
//! The cell's text was checked when it was read, so the scanner has no cause to stop.

use std::borrow::Cow;

use fleet_model::limits;

use crate::chunk::Kind;
use crate::json::scan::{Scan, Scanner, unescape};

/// One item of a list.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Json(&'a str),
    /// A cell that holds a plain value in place of a list.
    Cell(Kind, &'a str),
    /// The one row that an empty list gives.
    Absent,
}

pub struct Field<'a> {
    /// The list's name, and then the keys that lead to the field, joined with `.`.
    pub name: String,
    pub value: Option<(Kind, Cow<'a, str>)>,
}

/// Returns at least one item.
pub fn items(kind: Kind, text: &str) -> Vec<Item<'_>> {
    if kind != Kind::Json {
        return vec![Item::Cell(kind, text)];
    }
    match array_elements(text) {
        Ok(Some(elements)) if elements.is_empty() => vec![Item::Absent],
        Ok(Some(elements)) => elements.into_iter().map(Item::Json).collect(),
        _ => vec![Item::Json(text)],
    }
}

fn array_elements(json: &str) -> Scan<Option<Vec<&str>>> {
    Scanner::new(json, true).elements(limits::NESTING)
}

/// Flattens an item of the list `name`, except for the objects that `is_kept_as_json` picks by their names.
pub fn fields<'a>(name: &str, item: Item<'a>, is_kept_as_json: &dyn Fn(&str) -> bool) -> Vec<Field<'a>> {
    let json = match item {
        Item::Absent => return Vec::new(),
        Item::Cell(kind, text) => {
            return vec![Field { name: name.to_owned(), value: Some((kind, text.into())) }];
        }
        Item::Json(json) => json,
    };
    match Scanner::new(json, true).members(limits::NESTING) {
        Ok(Some(members)) if !is_kept_as_json(name) => {
            let mut flat = Vec::new();
            for (key, value) in members {
                flat.extend(fields(&format!("{name}.{key}"), Item::Json(value), is_kept_as_json));
            }
            flat
        }
        _ => vec![Field { name: name.to_owned(), value: as_cell(json) }],
    }
}

fn as_cell(json: &str) -> Option<(Kind, Cow<'_, str>)> {
    match json.as_bytes().first()? {
        b'n' => None,
        b't' | b'f' => Some((Kind::Boolean, json.into())),
        b'{' | b'[' => Some((Kind::Json, json.into())),
        b'"' => {
            let mut text = String::new();
            if unescape(&json[1..json.len() - 1], &mut text) {
                return Some((Kind::Text, text.into()));
            }
            Some((Kind::Broken, "a text with half of a surrogate pair".into()))
        }
        _ => Some((Kind::Number, json.into())),
    }
}
