//! The first rows of a grid, which are held back until it is known where the table starts.

use crate::chunk::Kind;

/// A CSV field with bad quoting, which makes its whole row a bad one.
pub struct MalformedField {
    /// The field's column, counted from 0.
    pub column: usize,
    pub problem: String,
}

pub struct HeadCell {
    pub column: usize,
    pub kind: Kind,
    pub text: String,
}

pub struct HeadRow {
    pub number: u64,
    /// How many fields a CSV record has, empty ones included. A worksheet's rows have no such count.
    pub fields: Option<usize>,
    /// The cells that are not empty. There is at least one, since blank rows are not held.
    pub cells: Vec<HeadCell>,
    pub malformed: Option<MalformedField>,
}

impl HeadRow {
    pub fn has_several_values(&self) -> bool {
        self.cells.len() > 1
    }

    /// Like `has_several_values`, but in a CSV record the empty fields count as well.
    pub fn has_several_fields(&self) -> bool {
        self.fields.unwrap_or(self.cells.len()) > 1
    }

    /// Returns the text in the leftmost column, which may be empty.
    pub fn first_field(&self) -> &str {
        match self.cells.first() {
            Some(cell) if cell.column == 0 => &cell.text,
            _ => "",
        }
    }
}

#[cfg(test)]
impl HeadRow {
    /// Makes a row of each line of comma-separated text.
    pub fn from_lines(text: &str) -> Vec<Self> {
        let mut rows = Vec::new();
        for (index, line) in text.lines().enumerate() {
            let mut cells = Vec::new();
            for (column, field) in line.split(',').enumerate() {
                if !field.is_empty() {
                    cells.push(HeadCell { column, kind: Kind::Text, text: field.to_owned() });
                }
            }
            let fields = Some(line.split(',').count());
            rows.push(Self { number: index as u64 + 1, fields, cells, malformed: None });
        }
        rows
    }
}
