//! Adds up columns exactly, from their numbers as they were sent, and compares the sums with a total row.

use bigdecimal::num_bigint::{BigInt, Sign};
use bigdecimal::{BigDecimal, Zero};
use fleet_formats::{Kind, RowChunk, TotalCell};
use fleet_model::contract::Column;
use fleet_model::structure::Binding;

use crate::value::Converter;
use crate::value::number::Number;

/// A spreadsheet adds in binary and keeps 15 digits, so its total may be off by 10 to the minus this much of all that
/// it added.
const TOLERANCE_PLACES: i64 = 13;
/// A number with a greater exponent than this is beyond any column.
const MAX_SCALE: i32 = 400;

/// The numeric columns whose numbers are looked at, besides being converted.
pub struct Adder {
    binding: Binding,
    converters: Vec<Converter>,
}

/// What is known of the numbers in one of those columns.
#[derive(Clone, Default)]
pub struct Sum {
    pub total: BigDecimal,
    magnitude: BigDecimal,
    /// How many cells hold something that is no number.
    pub unreadable: u64,
    /// How many numbers the column's `round` changes.
    pub rounded: u64,
}

impl Adder {
    pub fn new<'c>(columns: impl Iterator<Item = &'c Column> + Clone) -> Self {
        let marks_text = false;
        Self {
            binding: Binding::new(columns.clone().map(|column| column.source_name.as_str())),
            converters: columns.map(|column| Converter::compile(column, marks_text).0).collect(),
        }
    }

    /// Returns the sums of no rows, one for each column.
    pub fn zero(&self) -> Vec<Sum> {
        vec![Sum::default(); self.converters.len()]
    }

    /// Returns the sums of the chunk's well-formed rows.
    pub fn sums_of(&self, chunk: &RowChunk) -> Vec<Sum> {
        let mut sums = self.zero();
        if sums.is_empty() {
            return sums;
        }
        for (file_column, name) in chunk.names().iter().enumerate() {
            if let Some(index) = self.binding.find(name) {
                for (_, kind, text) in chunk.column(file_column) {
                    sums[index].add_cell(&self.converters[index], kind, text);
                }
            }
        }
        sums
    }

    /// Returns what a total row states for each column, or `None` where it has no number.
    pub fn stated_in(&self, cells: &[TotalCell]) -> Vec<Option<BigDecimal>> {
        let mut stated: Vec<Option<BigDecimal>> = vec![None; self.converters.len()];
        for cell in cells {
            if let Some(index) = self.binding.find(&cell.column)
                && let Some(number) = self.converters[index].number_as_sent(cell.kind, &cell.text)
                && let Some(exact) = as_exact(number)
            {
                *stated[index].get_or_insert_default() += exact;
            }
        }
        stated
    }
}

impl Sum {
    fn add_cell(&mut self, converter: &Converter, kind: Kind, text: &str) {
        let Some(number) = converter.number_as_sent(kind, text) else {
            self.unreadable += u64::from(converter.convert(kind, text).is_err());
            return;
        };
        self.rounded += u64::from(converter.rounds(number));
        match as_exact(number) {
            Some(exact) => {
                self.magnitude += exact.abs();
                self.total += exact;
            }
            None => self.unreadable += 1,
        }
    }

    pub fn agrees_with(&self, stated: &BigDecimal) -> bool {
        let tolerance = &self.magnitude * BigDecimal::new(1.into(), TOLERANCE_PLACES);
        (&self.total - stated).abs() <= tolerance
    }

    /// Whether every number was zero, so that agreeing with a total of zero shows nothing.
    pub fn is_of_zeros(&self) -> bool {
        self.magnitude.is_zero()
    }
}

/// Adds each of `more` to the sum in its place.
pub fn merge(sums: &mut [Sum], more: Vec<Sum>) {
    for (sum, more) in sums.iter_mut().zip(more) {
        sum.total += more.total;
        sum.magnitude += more.magnitude;
        sum.unreadable += more.unreadable;
        sum.rounded += more.rounded;
    }
}

fn as_exact(number: Number) -> Option<BigDecimal> {
    let sign = if number.negative { Sign::Minus } else { Sign::Plus };
    let digits = BigInt::from_biguint(sign, number.digits.into());
    (number.scale.abs() <= MAX_SCALE).then(|| BigDecimal::new(digits, number.scale.into()))
}
