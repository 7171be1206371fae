//! Infers a column's type from all of its values. A type is dropped once values rule it out.
//!
//! What a value shows depends on the values before it, but after a file's first rows the evidence seldom changes.
//! So a worker reads its part with the evidence that it saw last, and the part is read again only if that was stale.
//! For this to give one result, adding a value a second time must change nothing.

use fleet_formats::{Issue, Kind, Place};
use fleet_model::contract::{Column, DataType};
use fleet_model::names::quoted;

use super::dates::{DateInference, DateRanges};
use super::numbers::{NumberInference, NumberRanges};
use super::range::TextRange;
use super::verdict::{Doubt, Verdict};
use crate::MASK;
use crate::value::{formula_text, trimmed};

/// One misfit rules a type out. It is still tried until it has more than this many distinct ones, so that the operator
/// can be told about a near miss.
const MAX_NEAR_MISS_MISFITS: usize = 3;
/// A type that fits fewer distinct values than this is not reported as a near miss.
const MIN_NEAR_MISS_FITS: usize = 8;
/// A type that fits this many is worth the count of the values that it does not fit, which a first file gets.
const MIN_NEAREST_TYPE_FITS: usize = 2;

/// The `kind` of the issue about a column that nearly has a type.
pub const MIXED_TYPES: &str = "mixed_types";

/// What the rest of the file says about reading a column.
pub struct FileContext {
    pub well_formed_rows: u64,
    pub marks_text: bool,
    pub is_grid: bool,
    /// Some column holds numbers that can only be read with a decimal comma.
    pub has_decimal_commas: bool,
}

/// What inference concluded about a column.
#[derive(Default)]
pub struct Inferred {
    /// The type and its reading options. The type is text unless the values settle another.
    pub column: Column,
    pub range: Option<TextRange>,
    /// The types among which the operator may choose, where the values do not settle one.
    pub choices: Vec<Column>,
    /// For a column that stays text, the type that several of its values fit.
    pub nearest_type: Option<Column>,
    pub issue: Option<Issue>,
}

impl Inferred {
    /// A type that the file itself gives the column comes before whatever its values look like.
    pub fn overruled_by(self, own_type: Option<DataType>, has_values: bool) -> Self {
        let Some(own_type) = own_type else { return self };
        // Only the values show whether times are finer than a microsecond, and so must be kept as text.
        if own_type.kind().is_temporal() && has_values {
            return self;
        }
        let range = self.range.filter(|_| own_type.kind().is_numeric());
        Self { column: Column::new("", "", own_type), range, ..Self::default() }
    }

    /// The date formats of the choices, followed by those of the inferred type.
    pub fn date_formats(&self) -> Vec<String> {
        let mut formats = Vec::new();
        for choice in &self.choices {
            formats.extend_from_slice(&choice.formats);
        }
        formats.extend_from_slice(&self.column.formats);
        formats
    }
}

#[derive(Clone, PartialEq)]
struct Misfit {
    place: Place,
    quoted_value: String,
}

/// Counts distinct values, up to `MAX`.
#[derive(Clone, PartialEq)]
struct FirstValues<const MAX: usize> {
    count: usize,
    hashes: [u64; MAX],
}

impl<const MAX: usize> Default for FirstValues<MAX> {
    fn default() -> Self {
        Self { count: 0, hashes: [0; MAX] }
    }
}

impl<const MAX: usize> FirstValues<MAX> {
    #[inline]
    fn add(&mut self, hash: u64) {
        if self.count < MAX && !self.hashes[..self.count].contains(&hash) {
            self.hashes[self.count] = hash;
            self.count += 1;
        }
    }
}

/// Counts the first few distinct values that fit one type, and those that do not.
#[derive(Clone, Default, PartialEq)]
struct FitTally {
    fits: FirstValues<MIN_NEAR_MISS_FITS>,
    misfits: FirstValues<{ MAX_NEAR_MISS_MISFITS + 1 }>,
    first_misfit: Option<Misfit>,
}

impl FitTally {
    #[inline]
    fn is_still_tried(&self) -> bool {
        self.misfits.count <= MAX_NEAR_MISS_MISFITS
    }

    #[inline]
    fn count(&mut self, fits: bool, text: &str, hash: u64, place: impl Fn() -> Place) {
        if fits {
            self.fits.add(hash);
            return;
        }
        self.misfits.add(hash);
        if self.first_misfit.is_none() {
            self.first_misfit = Some(Misfit { place: place(), quoted_value: quoted(text) });
        }
    }

    fn all_fit(&self) -> bool {
        self.misfits.count == 0 && self.fits.count > 0
    }

    fn near_miss(&self, type_name: &str, masked: bool) -> Option<Issue> {
        if !self.is_still_tried() || self.fits.count < MIN_NEAR_MISS_FITS {
            return None;
        }
        let Misfit { place, quoted_value } = self.first_misfit.as_ref()?;
        let value = if masked { MASK } else { quoted_value.as_str() };
        let message =
            format!("Nearly all values are {type_name}, but {place} has {value}, so the column stays text.");
        Some(Issue::new(MIXED_TYPES, message))
    }
}

/// All that decides a column's type, and how its next value is read.
#[derive(Clone, Default, PartialEq)]
struct Evidence {
    as_boolean: FitTally,
    as_number: FitTally,
    as_date: FitTally,
    numbers: NumberInference,
    dates: DateInference,
    has_json: bool,
    /// Some value is wrapped as `="007"`.
    has_formula_text: bool,
    /// Some value is a number or a boolean by the file's own syntax.
    has_native_scalar: bool,
}

#[derive(Default)]
pub struct Inference {
    evidence: Evidence,
    number_ranges: NumberRanges,
    date_ranges: DateRanges,
}

/// A worker's inference for the part that it is reading.
#[derive(Default)]
pub struct PartInference {
    /// The evidence of the whole file so far, as the worker last saw it.
    assumed: Evidence,
    inference: Inference,
}

impl PartInference {
    #[inline]
    pub fn add(&mut self, kind: Kind, text: &str, hash: u64, place: impl Fn() -> Place) {
        self.inference.add(kind, text, hash, place);
    }
}

impl Inference {
    /// `hash` tells the value from other values.
    #[inline]
    pub fn add(&mut self, kind: Kind, text: &str, hash: u64, place: impl Fn() -> Place) {
        let evidence = &mut self.evidence;
        evidence.has_json |= kind == Kind::Json;
        evidence.has_formula_text |= formula_text(text).is_some();
        let is_any_type_tried = evidence.as_number.is_still_tried()
            || evidence.as_date.is_still_tried()
            || evidence.as_boolean.is_still_tried();
        if !is_any_type_tried {
            return;
        }
        let text = trimmed(text);
        if text.is_empty() {
            return;
        }

        evidence.has_native_scalar |= matches!(kind, Kind::Number | Kind::Boolean);
        if evidence.as_boolean.is_still_tried() {
            let fits = text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false");
            evidence.as_boolean.count(fits, text, hash, &place);
        }
        if evidence.as_number.is_still_tried() {
            let fits = evidence.numbers.add(kind, text, &mut self.number_ranges);
            evidence.as_number.count(fits, text, hash, &place);
        }
        if evidence.as_date.is_still_tried() {
            let fits = evidence.dates.add(kind, text, &mut self.date_ranges);
            evidence.as_date.count(fits, text, hash, &place);
        }
    }

    /// Adds the next part, and readies `part` for its worker's next one. If the worker assumed stale evidence,
    /// `add_again` must add the part's values itself.
    pub fn merge(&mut self, part: &mut PartInference, add_again: impl FnOnce(&mut Self)) {
        if self.evidence == part.assumed {
            self.number_ranges.include(&part.inference.number_ranges);
            self.date_ranges.include(&part.inference.date_ranges);
            if part.inference.evidence == part.assumed {
                return;
            }
            self.evidence = part.inference.evidence.clone();
        } else {
            add_again(self);
            part.inference = Self { evidence: self.evidence.clone(), ..Self::default() };
        }
        part.assumed = self.evidence.clone();
    }

    pub fn proves_decimal_commas(&self) -> bool {
        self.evidence.as_number.all_fit() && self.evidence.numbers.proves_decimal_commas()
    }

    /// Concludes from all the values that were added. The issue of a `masked` column quotes no value.
    pub fn settle(&self, file: &FileContext, masked: bool) -> Inferred {
        match self.verdict(file) {
            Verdict::Typed { column, range } => Inferred { column: *column, range, ..Inferred::default() },
            Verdict::Unsettled { doubt, choices } => {
                let message = format!("{}, so the column stays text.", doubt.description());
                let mut issue = Issue::new(doubt.issue_kind(), message);
                issue.choices = choices.iter().map(type_and_options).collect();
                Inferred { choices, issue: Some(issue), ..Inferred::default() }
            }
            Verdict::Text if self.evidence.has_formula_text && file.is_grid => {
                Inferred { column: Column { formula_text: true, ..Column::default() }, ..Inferred::default() }
            }
            Verdict::Text => Inferred {
                issue: self.near_miss(masked),
                nearest_type: self.nearest_type(file),
                ..Inferred::default()
            },
        }
    }

    fn nearest_type(&self, file: &FileContext) -> Option<Column> {
        let Evidence { as_number, as_date, numbers, dates, .. } = &self.evidence;
        let is_near = |tally: &FitTally| tally.fits.count >= MIN_NEAREST_TYPE_FITS && !tally.all_fit();
        let are_quoted_numbers = file.marks_text && !self.evidence.has_native_scalar;

        let verdict = if numbers.adornments.has_second_currency || (is_near(as_number) && !are_quoted_numbers)
        {
            numbers.settle(&self.number_ranges, file.has_decimal_commas)
        } else if is_near(as_date) {
            dates.settle(&self.date_ranges)
        } else {
            return None;
        };
        match verdict {
            Verdict::Typed { column, .. } => Some(*column),
            // Options that would have to guess are not offered.
            Verdict::Unsettled { .. } | Verdict::Text => None,
        }
    }

    fn verdict(&self, file: &FileContext) -> Verdict {
        // In JSON, a sender who meant a number or a boolean could have written one without quotes.
        let is_quoted_on_purpose = file.marks_text
            && !self.evidence.has_native_scalar
            && !self.evidence.numbers.adornments.have_unit();

        if self.evidence.has_json {
            return Verdict::of_type(DataType::Json);
        }
        if self.evidence.as_boolean.all_fit() && !is_quoted_on_purpose {
            return Verdict::of_type(DataType::Boolean);
        }
        if self.evidence.as_number.all_fit() {
            return match self.evidence.numbers.settle(&self.number_ranges, file.has_decimal_commas) {
                Verdict::Typed { column, .. } if is_quoted_on_purpose => {
                    Verdict::Unsettled { doubt: Doubt::QuotedNumbers, choices: vec![*column] }
                }
                verdict => verdict,
            };
        }
        if self.evidence.as_date.all_fit() {
            return self.evidence.dates.settle(&self.date_ranges);
        }
        Verdict::Text
    }

    fn near_miss(&self, masked: bool) -> Option<Issue> {
        if let Some(issue) = self.evidence.as_number.near_miss("numbers", masked) {
            return Some(issue);
        }
        self.evidence.as_date.near_miss("dates or times", masked)
    }
}

/// A column's type and reading options as JSON, which the operator can copy into the contract's column.
pub fn type_and_options(column: &Column) -> serde_json::Value {
    let mut json = serde_json::to_value(column).unwrap_or_default();
    if let Some(fields) = json.as_object_mut() {
        fields.retain(|name, _| !matches!(name.as_str(), "source_name" | "target_name" | "required"));
    }
    json
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::distinct::hash_of;

    const CSV: FileContext =
        FileContext { well_formed_rows: 0, marks_text: false, is_grid: true, has_decimal_commas: false };
    const CSV_WITH_DECIMAL_COMMAS: FileContext = FileContext { has_decimal_commas: true, ..CSV };
    const JSON: FileContext = FileContext { marks_text: true, is_grid: false, ..CSV };

    fn infer(values: &[&str], file: &FileContext) -> Inferred {
        let mut inference = Inference::default();
        for value in values {
            inference.add(Kind::Text, value, hash_of(Kind::Text, value), Place::default);
        }
        inference.settle(file, false)
    }

    #[test]
    fn a_column_gets_the_type_that_fits_every_value() {
        let cases: [(&[&str], DataType); 10] = [
            (&["true", "FALSE"], DataType::Boolean),
            (&["1", " 20 "], DataType::Integer),
            (&["1.5", "20"], DataType::Decimal { precision: 18, scale: 4 }),
            (&["0.12345"], DataType::Decimal { precision: 38, scale: 10 }),
            (&["0.1234567"], DataType::Float),
            (&["2026-02-01"], DataType::Date),
            (&["2026-02-01", "2026-02-01 07:05:00"], DataType::Timestamp),
            (&["07:05:00"], DataType::Time),
            (&["2026-02-01", "07:05:00"], DataType::String),
            (&["1", "x"], DataType::String),
        ];
        for (values, expected) in cases {
            assert_eq!(infer(values, &CSV).column.data_type(), expected, "{values:?}");
        }
    }

    #[test]
    fn a_column_in_doubt_stays_text_and_says_why() {
        let cases: [(&[&str], FileContext, &str); 6] = [
            (&["6,718", "1,250"], CSV, "decimal_mark"),
            (&["6.718", "1.250"], CSV_WITH_DECIMAL_COMMAS, "decimal_mark"),
            (&["123 456", "654 321"], CSV, "grouped_code"),
            (&["1", "2"], JSON, "quoted_numbers"),
            (&["01/02/2026"], CSV, "date_order"),
            (&["1", "2", "3", "4", "5", "6", "7", "8", "x"], CSV, "mixed_types"),
        ];
        for (values, file, issue_kind) in cases {
            let inferred = infer(values, &file);
            assert_eq!(inferred.column.data_type(), DataType::String, "{values:?}");
            assert_eq!(inferred.issue.unwrap().kind, issue_kind, "{values:?}");
        }
    }
}
