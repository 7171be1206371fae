//! How a place in a grid is named, which differs between delimited text and a worksheet.

use crate::error::Position;

/// What a grid's rows come from. The methods take columns that are counted from 0.
#[derive(Clone, Copy, PartialEq)]
pub enum GridKind {
    Delimited,
    Worksheet,
}

impl GridKind {
    /// Returns what a message calls the column.
    pub fn column_label(self, column: usize) -> String {
        match self {
            Self::Delimited => format!("field {}", column + 1),
            Self::Worksheet => format!("column {}", column_letters(column)),
        }
    }

    pub fn row_position(self, row: u64) -> Position {
        match self {
            Self::Delimited => Position::Line(row),
            Self::Worksheet => Position::Row(row),
        }
    }

    pub fn cell_position(self, row: u64, column: usize) -> Position {
        match self {
            Self::Delimited => Position::Field { line: row, field: column + 1 },
            Self::Worksheet => Position::Cell { row, column: column + 1 },
        }
    }
}

/// Returns a column's letters in a worksheet.
pub fn column_letters(column: usize) -> String {
    let last_letter = char::from(b'A' + (column % 26) as u8);
    if column < 26 {
        return last_letter.to_string();
    }
    format!("{}{last_letter}", column_letters(column / 26 - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_lettered_as_in_excel() {
        for (column, letters) in [(0, "A"), (25, "Z"), (26, "AA"), (701, "ZZ"), (16_383, "XFD")] {
            assert_eq!(column_letters(column), letters);
        }
    }
}
