//! What the start tag of a worksheet's cell says: where the cell is, and how its value is stored.

use super::errors::damaged;
use crate::error::{Position, Result};
use crate::reader_limits::MAX_NUMBERED_COLUMNS;
use crate::xml::element::Element;

/// The attributes of a `<c>` element, as they are written.
#[derive(Default)]
pub struct CellAttributes<'a> {
    /// The attribute `r`, such as `B7`.
    pub reference: Option<&'a str>,
    /// The attribute `s`, which is the number of the cell's style.
    pub style: Option<&'a str>,
    /// The attribute `t`, which says how the value is stored.
    pub storage: Option<&'a str>,
}

/// How a cell's value is stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Number,
    /// The value is an index into the workbook's shared strings.
    SharedString,
    Text,
    Boolean,
    Error,
    IsoDate,
}

pub struct Cell {
    pub row: u64,
    /// The column is counted from 0.
    pub column: usize,
    pub storage: Storage,
    pub style: usize,
}

impl Cell {
    /// `next_column` is the column after the row's last cell. A cell without a reference lies there.
    #[inline]
    pub fn new(attributes: CellAttributes, row: u64, next_column: usize) -> Result<Self> {
        let column = attributes.reference.and_then(column_of).unwrap_or(next_column);
        if column < next_column || column >= MAX_NUMBERED_COLUMNS {
            let position = Position::Cell { row, column: column + 1 };
            return Err(damaged("a cell is out of order, or outside the sheet").narrowed_to(position));
        }

        let storage = match attributes.storage {
            Some("s") => Storage::SharedString,
            Some("str" | "inlineStr") => Storage::Text,
            Some("b") => Storage::Boolean,
            Some("e") => Storage::Error,
            Some("d") => Storage::IsoDate,
            _ => Storage::Number,
        };
        let style = attributes.style.and_then(|style| style.parse().ok()).unwrap_or(0);
        Ok(Self { row, column, storage, style })
    }

    /// Like `new`, for a `<c>` element that went through the parser.
    pub fn from_element(element: &Element, row: u64, next_column: usize) -> Result<Self> {
        let mut reference: Option<String> = None;
        let mut style: Option<String> = None;
        let mut storage: Option<String> = None;
        element.for_each_attribute(|name, value| {
            match name {
                "r" => reference = Some(value.into_owned()),
                "s" => style = Some(value.into_owned()),
                "t" => storage = Some(value.into_owned()),
                _ => {}
            }
            Ok(())
        })?;

        let attributes = CellAttributes {
            reference: reference.as_deref(),
            style: style.as_deref(),
            storage: storage.as_deref(),
        };
        Self::new(attributes, row, next_column)
    }

    pub fn position(&self) -> Position {
        Position::Cell { row: self.row, column: self.column + 1 }
    }
}

/// Returns the column of a reference such as `B7`, counted from 0.
fn column_of(reference: &str) -> Option<usize> {
    // Excel's last column has three letters, so four are enough to show that a cell is outside the sheet.
    let letters = reference.bytes().take_while(u8::is_ascii_alphabetic).take(4);
    let mut number: usize = 0;
    for letter in letters {
        number = number * 26 + usize::from(letter.to_ascii_uppercase() - b'A') + 1;
    }
    number.checked_sub(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_references_letters_give_its_column() {
        let cases =
            [("A1", Some(0)), ("z9", Some(25)), ("AA10", Some(26)), ("XFD1", Some(16_383)), ("7", None)];
        for (reference, expected) in cases {
            assert_eq!(column_of(reference), expected, "{reference}");
        }
    }
}
