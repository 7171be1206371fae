//! Random tables, and headers for them.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::seeded::{one_in, pick};

const FIRST_NAME: &str = "Item";
/// The rows that a header may have, from the top down. Each has its names, and how many columns one of them spans.
const HEADER_LEVELS: [(&[&str], usize); 3] = [
    (&["North", "South"], 4),
    (&["Retail", "Trade", "Online"], 2),
    (&["Opening", "Net change", "Closing", "Plan", "Actual", "Forecast"], 1),
];
const TEXTS: [&str; 8] =
    ["Bolt", "Hex nut", "Öl", "Clamp, large", "The \"Major\"", "Tape; grey", "Two\nlines", "Saw|blade"];

#[derive(Clone, Copy)]
pub enum Sort {
    Text,
    Integer,
    Money,
    Percent,
    Date,
}

#[derive(Clone)]
pub enum Cell {
    Empty,
    Text(String),
    Integer(i64),
    Money { cents: i64 },
    Percent { tenths: usize },
    Date { year: usize, month: usize, day: usize },
}

pub type Row = Vec<Cell>;

pub struct Table {
    pub sorts: Vec<Sort>,
    pub records: Vec<Row>,
}

pub struct Header {
    pub rows: Vec<Row>,
    /// The name that each column has once the rows are joined.
    pub names: Vec<String>,
}

pub fn text(text: &str) -> Cell {
    Cell::Text(text.to_owned())
}

impl Cell {
    fn random(sort: Sort, may_be_negative: bool, random: &mut Rng) -> Self {
        match sort {
            Sort::Text => text(pick(random, &TEXTS)),
            Sort::Integer => Self::Integer(random.usize(1..5000) as i64),
            Sort::Money => {
                let limit = pick(random, &[1000, 100_000, 500_000_000]);
                let cents = random.usize(1..limit) as i64;
                let is_negative = may_be_negative && one_in(random, 4);
                Self::Money { cents: if is_negative { -cents } else { cents } }
            }
            Sort::Percent => Self::Percent { tenths: random.usize(..1500) },
            Sort::Date => Self::Date {
                year: random.usize(2019..2027),
                month: random.usize(1..13),
                day: random.usize(1..29),
            },
        }
    }

    /// What a record should hold. A number is a float, so that 2.5 equals 2.50.
    pub fn value(&self) -> Value {
        match self {
            Self::Empty => Value::Null,
            Self::Text(text) => json!(text),
            Self::Integer(number) => json!(*number as f64),
            Self::Money { cents } => json!(*cents as f64 / 100.0),
            Self::Percent { tenths } => json!(*tenths as f64 / 1000.0),
            Self::Date { year, month, day } => json!(format!("{year}-{month:02}-{day:02}")),
        }
    }

    /// What the cell adds to its column's total, in that column's smallest unit.
    fn summand(&self) -> i64 {
        match self {
            Self::Integer(number) => *number,
            Self::Money { cents } => *cents,
            _ => 0,
        }
    }
}

impl Table {
    /// The first column can hold a total's label, and the second has something to add up.
    pub fn random(random: &mut Rng) -> Self {
        let width = random.usize(2..8);
        let mut sorts = vec![
            pick(random, &[Sort::Text, Sort::Text, Sort::Date]),
            pick(random, &[Sort::Integer, Sort::Money]),
        ];
        while sorts.len() < width {
            sorts.push(pick(random, &[Sort::Text, Sort::Integer, Sort::Money, Sort::Percent, Sort::Date]));
        }

        let most_records = pick(random, &[6, 20, 150]);
        let mut records = Vec::new();
        for index in 0..random.usize(3..most_records + 1) {
            let mut record = Vec::new();
            for (position, &sort) in sorts.iter().enumerate() {
                let is_empty = index >= 3 && position >= 2 && one_in(random, 12);
                // If every amount were in parentheses, they might as well be references.
                let may_be_negative = index > 0;
                record.push(if is_empty { Cell::Empty } else { Cell::random(sort, may_be_negative, random) });
            }
            records.push(record);
        }
        Self { sorts, records }
    }

    pub fn total_row(&self, label: &str) -> Row {
        let mut row = vec![text(label)];
        for (position, sort) in self.sorts.iter().enumerate().skip(1) {
            let sum: i64 = self.records.iter().map(|record| record[position].summand()).sum();
            row.push(match sort {
                Sort::Integer => Cell::Integer(sum),
                Sort::Money => Cell::Money { cents: sum },
                _ => Cell::Empty,
            });
        }
        row
    }
}

impl Header {
    /// Each row has at least two names, since a lone one may as well be a title.
    pub fn random(width: usize, random: &mut Rng) -> Self {
        let most_rows = match width {
            2 => 1,
            3 | 4 => 2,
            _ => 3,
        };
        let height = random.usize(1..most_rows + 1);

        let mut rows: Vec<Row> = Vec::new();
        let mut parts: Vec<Vec<&str>> = vec![Vec::new(); width];
        parts[0].push(FIRST_NAME);
        for &(names, span) in &HEADER_LEVELS[HEADER_LEVELS.len() - height..] {
            let mut row = vec![if rows.is_empty() { text(FIRST_NAME) } else { Cell::Empty }];
            for (offset, parts_of_name) in parts[1..].iter_mut().enumerate() {
                let name = names[offset / span];
                row.push(if offset.is_multiple_of(span) { text(name) } else { Cell::Empty });
                parts_of_name.push(name);
            }
            rows.push(row);
        }
        Self { rows, names: parts.iter().map(|parts_of_name| parts_of_name.join(" ")).collect() }
    }
}
