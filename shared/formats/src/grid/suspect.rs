//! Finds the signs that a CSV record has a delimiter in the wrong place, though it has a field for each column.

use crate::chunk::Row;

/// Returns the sign, for a record with `fields` fields in a table whose rows have `usual_fields`.
#[cold]
pub fn sign(row: Row, fields: usize, usual_fields: usize) -> Option<String> {
    if fields > usual_fields {
        return Some(format!(
            "it has {fields} fields and not {usual_fields}, so a delimiter within a value may have shifted the rest"
        ));
    }
    let opening = row.cells().position(|(_, _, text)| opens_quote(text))?;
    let (column, ..) = row.cells().nth(opening)?;
    let is_closed_later = row.cells().skip(opening + 1).any(|(_, _, text)| closes_quote(text));
    is_closed_later.then(|| format!("a quoted value starts in the middle of field {}", column + 1))
}

fn has_odd_quote(text: &str) -> bool {
    text.matches('"').count() % 2 == 1
}

/// In `5" disk` the quote is a unit, and has a space after it.
fn opens_quote(text: &str) -> bool {
    let after_quote = text.rsplit('"').next().unwrap_or("");
    has_odd_quote(text) && after_quote.starts_with(char::is_alphanumeric)
}

/// In `6"` the quote is a unit, and has a digit before it.
fn closes_quote(text: &str) -> bool {
    let before_quote = text.strip_suffix('"');
    has_odd_quote(text) && before_quote.is_some_and(|before| !before.ends_with(|c: char| c.is_ascii_digit()))
}
