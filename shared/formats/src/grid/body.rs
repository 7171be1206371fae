//! What a run of records looks like: which columns it fills, and with what class of value.
//!
//! A header, a preamble and a note are each told by how they differ from this.

use std::collections::{BTreeMap, HashSet};

use super::class::{Class, as_year};
use super::head::{HeldCell, HeldRow};

const MAX_SAMPLE_ROWS: usize = 30;
/// A column is of one class if this many tenths of its values are.
const AGREEING_TENTHS: usize = 7;

#[derive(Default)]
pub struct Body {
    /// How many rows it was made from.
    pub rows: usize,
    /// The columns that more than a third of the rows fill.
    columns: BTreeMap<usize, BodyColumn>,
    /// How many values the median row has.
    usual_values: usize,
}

pub struct BodyColumn {
    /// The class is `Word` unless the values agree on another. Such a column is called *typed*.
    pub class: Class,
    pub is_always_filled: bool,
    pub most_words: usize,
    holds_years: bool,
    has_digits: bool,
    all_have_digits: bool,
    all_have_fractions: bool,
}

/// How a row's cells in the typed columns compare with the values there.
pub struct Contrast {
    /// How many cells differ as a name would.
    pub names: usize,
    /// How many different texts those cells have.
    pub distinct_names: usize,
    /// How many cells are of their column's class.
    pub values: usize,
}

impl BodyColumn {
    fn of(cells: &[&HeldCell], rows: usize) -> Self {
        let values: Vec<&HeldCell> =
            cells.iter().copied().filter(|cell| cell.class != Class::Placeholder).collect();
        let mostly = |is_so: &dyn Fn(&HeldCell) -> bool| {
            let count = values.iter().filter(|cell| is_so(cell)).count();
            count > 0 && count * 10 >= values.len() * AGREEING_TENTHS
        };
        let typed = [Class::Figure, Class::Date, Class::Boolean];
        Self {
            class: typed
                .into_iter()
                .find(|&class| mostly(&|cell| cell.class == class))
                .unwrap_or(Class::Word),
            is_always_filled: cells.len() == rows,
            most_words: values.iter().map(|cell| cell.word_count()).max().unwrap_or(0),
            holds_years: mostly(&|cell| as_year(&cell.text).is_some()),
            has_digits: values.iter().any(|cell| has_digit(&cell.text)),
            all_have_digits: !values.is_empty() && values.iter().all(|cell| has_digit(&cell.text)),
            all_have_fractions: values.len() > 2 && values.iter().all(|cell| has_fraction(&cell.text)),
        }
    }

    pub fn is_typed(&self) -> bool {
        self.class != Class::Word
    }
}

impl Body {
    /// Looks at the first of `rows` that have several values.
    pub fn of(rows: &[HeldRow]) -> Self {
        let mut cells_by_column: BTreeMap<usize, Vec<&HeldCell>> = BTreeMap::new();
        let mut value_counts = Vec::new();
        let sample: Vec<&HeldRow> =
            rows.iter().filter(|row| row.has_several_values()).take(MAX_SAMPLE_ROWS).collect();
        for row in sample.iter().filter(|row| !may_repeat_header(row, &sample)) {
            value_counts.push(row.value_count());
            for cell in row.values() {
                cells_by_column.entry(cell.column).or_default().push(cell);
            }
        }
        value_counts.sort_unstable();

        let rows = value_counts.len();
        let mut columns = BTreeMap::new();
        for (column, cells) in cells_by_column {
            if cells.len() * 3 > rows {
                columns.insert(column, BodyColumn::of(&cells, rows));
            }
        }
        Self { rows, columns, usual_values: value_counts.get(rows / 2).copied().unwrap_or(0) }
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn column(&self, column: usize) -> Option<&BodyColumn> {
        self.columns.get(&column)
    }

    /// Returns the leftmost column, which often holds the rows' labels and has no name.
    pub fn first_column(&self) -> Option<usize> {
        self.columns.keys().next().copied()
    }

    pub fn typed_columns(&self) -> usize {
        self.columns.values().filter(|column| column.is_typed()).count()
    }

    pub fn has_dates(&self) -> bool {
        self.columns.values().any(|column| column.class == Class::Date)
    }

    /// Returns the body's columns in which `row` has no value.
    pub fn columns_without(&self, row: &HeldRow) -> Vec<usize> {
        self.columns.keys().copied().filter(|&column| row.value_in(column).is_none()).collect()
    }

    pub fn contrast(&self, row: &HeldRow) -> Contrast {
        let has_year_headings = has_year_headings(row);
        let mut names = Vec::new();
        let mut values = 0;
        for cell in row.values() {
            let Some(column) = self.column(cell.column).filter(|column| column.is_typed()) else { continue };
            let is_year_heading = has_year_headings && cell.class == Class::Figure && !column.holds_years;
            if cell.class == column.class && !is_year_heading {
                values += 1;
            } else if matches!(cell.class, Class::Word | Class::Date) || is_year_heading {
                names.push(cell.text.as_str());
            }
        }
        Contrast { names: names.len(), distinct_names: HashSet::<&str>::from_iter(names).len(), values }
    }

    /// Whether `row` stands over at least half of the typed columns as their names would.
    pub fn is_named_by(&self, row: &HeldRow) -> bool {
        let Contrast { names, values, .. } = self.contrast(row);
        names > 2 * values && names * 2 >= self.typed_columns()
    }

    /// Whether `row` could be one of the records: it is about as full as they are, and of their kinds.
    pub fn fits(&self, row: &HeldRow) -> bool {
        let within = row.values().filter(|cell| self.columns.contains_key(&cell.column)).count();
        self.rows > 0
            && within * 4 >= self.usual_values * 3
            && self.contrast(row).names == 0
            && !self.has_dates_over_words(row)
    }

    /// Whether `row` has a date in a column that has not one digit, as neither a record nor a header would.
    pub fn has_dates_over_words(&self, row: &HeldRow) -> bool {
        let has_only_words = |cell: &HeldCell| {
            self.column(cell.column).is_some_and(|column| !column.has_digits && column.most_words > 0)
        };
        row.values().any(|cell| cell.class == Class::Date && has_only_words(cell))
    }

    /// Whether `row` has values of their columns' classes, and no names.
    pub fn may_be_record(&self, row: &HeldRow) -> bool {
        let contrast = self.contrast(row);
        contrast.values > 0 && contrast.names == 0
    }

    /// Whether `row` fits, and nothing in it hints at a header that is made of numbers or dates. With no other
    /// record to go by, it needs both a date and an amount.
    pub fn is_surely_record(&self, row: &HeldRow) -> bool {
        if self.rows == 0 {
            let has_amount = row.values().any(|cell| cell.class == Class::Figure && has_fraction(&cell.text));
            return has_amount && row.values().any(|cell| cell.class == Class::Date);
        }
        let is_unlike_its_column = |cell: &HeldCell| {
            let Some(column) = self.column(cell.column) else { return false };
            let is_lone_year = as_year(&cell.text).is_some() && !column.holds_years;
            let is_plain_word = cell.class == Class::Word && !has_digit(&cell.text) && column.all_have_digits;
            let is_lone_whole_number = column.all_have_fractions && !has_fraction(&cell.text);
            is_plain_word || (cell.class == Class::Figure && (is_lone_year || is_lone_whole_number))
        };
        let values = self.contrast(row).values;
        let unlike = row.values().filter(|cell| is_unlike_its_column(cell)).count();
        self.may_be_record(row) && (self.fits(row) || values > 1) && unlike * 2 < values && !rises_evenly(row)
    }
}

/// Whether `row` has only words, comes more than once, and lies among rows that have more than words.
fn may_repeat_header(row: &HeldRow, sample: &[&HeldRow]) -> bool {
    let is_copy = |other: &&&HeldRow| {
        other.cells.iter().map(|cell| &cell.text).eq(row.cells.iter().map(|cell| &cell.text))
    };
    row.is_all_words()
        && sample.iter().filter(is_copy).count() > 1
        && !sample.iter().all(|other| other.is_all_words())
}

/// Whether the row's figures are all years, and either several or in a row that is set apart.
fn has_year_headings(row: &HeldRow) -> bool {
    let figures = row.values().filter(|cell| cell.class == Class::Figure);
    let years: Option<HashSet<u16>> = figures.map(|cell| as_year(&cell.text)).collect();
    years.is_some_and(|years| years.len() > 1 || row.follows_blank)
}

/// Whether the row's figures are three or more whole numbers that rise in equal steps, as numbers or sizes do.
fn rises_evenly(row: &HeldRow) -> bool {
    let figures = row.values().filter(|cell| cell.class == Class::Figure);
    let Some(numbers) = figures.map(|cell| cell.text.trim().parse().ok()).collect::<Option<Vec<i32>>>()
    else {
        return false;
    };
    let steps: HashSet<i64> =
        numbers.windows(2).map(|pair| i64::from(pair[1]) - i64::from(pair[0])).collect();
    numbers.len() >= 3 && steps.len() == 1 && steps.iter().all(|&step| step > 0)
}

pub fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

fn has_fraction(text: &str) -> bool {
    text.contains(['.', ','])
}
