//! A row that is held back until it is known what it is: at the head of a grid, or at what may be its end.

use fleet_model::names::comparable;

use super::class::Class;
use crate::chunk::{Kind, Row};

/// A CSV field with bad quoting, which makes its whole row a bad one.
pub struct MalformedField {
    /// The field's column, counted from 0.
    pub column: usize,
    pub problem: String,
}

/// How a CSV record was written. A worksheet's row has the default.
#[derive(Default)]
pub struct RowForm {
    /// How many fields the record has, empty ones included.
    pub fields: Option<usize>,
    pub malformed: Option<MalformedField>,
    /// Whether a field that is not quoted ends with a quote.
    pub has_loose_quote: bool,
}

pub struct HeldCell {
    pub column: usize,
    pub kind: Kind,
    pub class: Class,
    pub text: String,
}

pub struct HeldRow {
    pub number: u64,
    pub follows_blank: bool,
    pub form: RowForm,
    /// The cells that are not empty. There is at least one, since blank rows are not held.
    pub cells: Vec<HeldCell>,
}

impl HeldCell {
    fn new(column: usize, kind: Kind, text: &str) -> Self {
        Self { column, kind, class: Class::of(kind, text), text: text.to_owned() }
    }

    pub fn word_count(&self) -> usize {
        self.text.split_whitespace().count()
    }
}

impl HeldRow {
    pub fn new(row: Row, number: u64, follows_blank: bool, form: RowForm) -> Self {
        let cells = row.cells().map(|(column, kind, text)| HeldCell::new(column, kind, text)).collect();
        Self { number, follows_blank, form, cells }
    }

    pub fn bytes(&self) -> usize {
        self.cells.iter().map(|cell| cell.text.len()).sum()
    }

    /// Returns the cells that hold more than white space.
    pub fn values(&self) -> impl Iterator<Item = &HeldCell> + Clone {
        self.cells.iter().filter(|cell| !cell.text.trim().is_empty())
    }

    pub fn value_count(&self) -> usize {
        self.values().count()
    }

    pub fn value_in(&self, column: usize) -> Option<&HeldCell> {
        let index = self.cells.binary_search_by_key(&column, |cell| cell.column).ok()?;
        Some(&self.cells[index]).filter(|cell| !cell.text.trim().is_empty())
    }

    pub fn has_several_values(&self) -> bool {
        self.values().nth(1).is_some()
    }

    /// Like `has_several_values`, but in a CSV record the empty fields count as well.
    pub fn has_several_fields(&self) -> bool {
        self.form.fields.unwrap_or(self.cells.len()) > 1
    }

    /// Returns the text in the leftmost column, which may be empty.
    pub fn first_field(&self) -> &str {
        self.value_in(0).map_or("", |cell| &cell.text)
    }

    /// Returns the row's first value, wherever it lies.
    pub fn first_value(&self) -> &str {
        self.values().next().map_or("", |cell| cell.text.trim())
    }

    pub fn is_all_words(&self) -> bool {
        self.values().all(|cell| cell.class == Class::Word)
    }

    pub fn has_same_text_as(&self, other: &Self) -> bool {
        let text_of = |cell: &HeldCell| (cell.column, comparable(&cell.text));
        self.values().map(text_of).eq(other.values().map(text_of))
    }
}

#[cfg(test)]
impl HeldRow {
    /// Makes a row of each line of comma-separated text that is not blank.
    pub fn from_lines(text: &str) -> Vec<Self> {
        let mut rows: Vec<Self> = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            let mut cells = Vec::new();
            for (column, field) in line.split(',').enumerate() {
                if !field.is_empty() {
                    cells.push(HeldCell::new(column, Kind::Text, field));
                }
            }
            if !cells.is_empty() {
                let follows_blank = rows.last().map_or(0, |row| row.number) + 1 < number;
                let form = RowForm { fields: Some(line.split(',').count()), ..RowForm::default() };
                rows.push(Self { number, follows_blank, form, cells });
            }
        }
        rows
    }
}
