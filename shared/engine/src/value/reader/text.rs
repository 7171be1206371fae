//! Reads the cells of `string` and `json` columns, which the warehouse stores as text.

use std::borrow::Cow;

use fleet_formats::Kind;
use fleet_formats::json::scan::{first_special, has_lone_surrogate};
use fleet_formats::json::{compact, write_string};
use fleet_model::limits;

use crate::value::typed::Value;
use crate::value::violation::{Converted, Violation, violation};

/// Reads text that must itself be JSON, such as a CSV field in a `json` column.
pub fn parse_json(text: &str) -> Converted<'_> {
    let Some(json) = compact(text) else {
        return violation("type", "is not JSON", "a JSON value");
    };
    if json == "null" {
        return Ok(Value::Null);
    }
    checked_json(json.into())
}

/// Gives the JSON for a cell of a known kind. A kind that JSON lacks, such as a date, becomes a string.
pub fn read_as_json(kind: Kind, text: &str) -> Converted<'_> {
    if matches!(kind, Kind::Json | Kind::Number | Kind::Boolean) {
        return checked_json(text.into());
    }
    let mut string = Vec::new();
    write_string(text, &mut string);
    checked_json(String::from_utf8_lossy(&string).into_owned().into())
}

fn checked_json(json: Cow<'_, str>) -> Converted<'_> {
    if has_lone_surrogate(&json) {
        return violation(
            "type",
            "holds half of a surrogate pair",
            "JSON whose strings are whole characters",
        );
    }
    check_storable(&json)?;
    Ok(Value::Json(json))
}

/// Checks that the warehouse would store all of `text`.
#[inline(always)]
pub fn check_storable(text: &str) -> Result<(), Box<Violation>> {
    let bytes = text.as_bytes();
    if bytes.len() > limits::TEXT_BYTES {
        return too_long(bytes.len());
    }

    // The fast search for any special character spares most text the search for a NUL.
    if let Some(index) = first_special(bytes)
        && memchr::memchr(0, &bytes[index..]).is_some()
    {
        let problem = "holds a NUL character, at which the warehouse would cut it";
        return violation("type", problem, "text without one");
    }
    Ok(())
}

#[cold]
fn too_long(bytes: usize) -> Result<(), Box<Violation>> {
    let expected = format!("at most {}, the warehouse's limit", limits::TEXT_BYTES);
    violation("max_length", format!("is {bytes} bytes long"), expected)
}

/// Returns `text` without white space at its ends. Nearly every value has none, so that case is tried first.
#[inline(always)]
pub fn trimmed(text: &str) -> &str {
    let bytes = text.as_bytes();
    if bytes.first().is_some_and(u8::is_ascii_graphic) && bytes.last().is_some_and(u8::is_ascii_graphic) {
        return text;
    }
    text.trim()
}
