//! Infers from a whole column whether it holds numbers, and with which decimal mark.
//!
//! The column is read twice over, with a decimal point and with a decimal comma, until a value rules one
//! of the two readings out.

use fleet_formats::Kind;
use fleet_model::contract::{Column, DataType, Negative};
use fleet_model::limits::DECIMAL_DIGITS;

use super::adornments::Adornments;
use super::range::{LengthRange, ValueRange};
use super::verdict::{Doubt, Verdict};
use crate::value::number::{Adorned, Grouping, Number, NumberStyle, SignMark};

const MAX_SCALE: i32 = fleet_model::limits::DECIMAL_PLACES as i32;

/// The column as it reads with one decimal mark.
#[derive(Clone, PartialEq)]
struct MarkReading {
    mark: u8,
    is_possible: bool,
    thousands_separator: Option<char>,
    /// Some text cell had the mark. A native number always has a point, so it proves nothing.
    text_has_mark: bool,
    /// Some value had a decimal mark or an exponent.
    has_fraction: bool,
    /// Every value that is written as a whole number fits the integer type.
    whole_numbers_fit: bool,
    all_fit_float: bool,
    /// The most digits that a value has before the mark.
    whole_digits: i32,
    /// The most decimal places that a value has, without trailing zeros.
    scale: i32,
}

impl MarkReading {
    fn new(mark: u8) -> Self {
        Self {
            mark,
            is_possible: true,
            thousands_separator: None,
            text_has_mark: false,
            has_fraction: false,
            whole_numbers_fit: true,
            all_fit_float: true,
            whole_digits: 0,
            scale: 0,
        }
    }

    #[inline(always)]
    fn parse(&self, text: &str) -> Option<Number> {
        let grouping = match self.thousands_separator {
            Some(separator) => Grouping::By(separator),
            None => Grouping::Any,
        };
        let number = Number::parse(text, NumberStyle { mark: self.mark, grouping })?;

        // Values such as `007` and `4E12` may be codes, whose spelling a number would lose.
        if number.is_padded || number.is_bare_exponent || number.overflows {
            return None;
        }
        Some(number)
    }

    /// Takes what this reading made of a cell. A cell that it could not parse rules the reading out.
    #[inline(always)]
    fn add(&mut self, parsed: Option<Number>, kind: Kind, text: &str, range: &mut ValueRange<f64>) {
        if !self.is_possible {
            return;
        }
        let Some(number) = parsed else {
            self.is_possible = false;
            return;
        };

        let has_fraction = number.has_mark || number.has_exponent;
        self.thousands_separator = self.thousands_separator.or(number.group);
        self.text_has_mark |= number.has_mark && kind != Kind::Number;
        self.has_fraction |= has_fraction;

        // The exact checks are slow, and a number of few digits passes both.
        if !number.is_surely_float() {
            self.whole_numbers_fit &= has_fraction || number.integer().is_some();
            self.all_fit_float = self.all_fit_float && number.float().is_some();
        }

        self.whole_digits = self.whole_digits.max(number.whole_digits());
        if number.scale > self.scale {
            self.scale = self.scale.max(number.trimmed().scale);
        }
        range.add(number.approximate(), text);
    }

    /// Picks a type that leaves room for later files: more whole digits, and a few more places.
    fn data_type(&self, adornments: &Adornments) -> Option<DataType> {
        if !self.whole_numbers_fit {
            return None;
        }
        if !self.has_fraction && !adornments.have_unit() {
            return Some(DataType::Integer);
        }
        if self.scale <= 2 && self.whole_digits <= 11 && !adornments.is_percent() {
            return Some(self.decimal(18, 4));
        }

        let free_digits = self.free_digits();
        if self.scale <= 6 && self.scale <= free_digits {
            return Some(self.decimal(DECIMAL_DIGITS, 10));
        }
        // So many places come from a calculation, and its next result may have more.
        if self.all_fit_float {
            return Some(DataType::Float);
        }
        if self.scale > free_digits.min(MAX_SCALE) {
            return None;
        }
        let spare_digits = free_digits - self.scale;
        Some(self.decimal(DECIMAL_DIGITS, self.scale + spare_digits / 3))
    }

    /// How many digits the widest decimal has left for places after the column's whole digits.
    fn free_digits(&self) -> i32 {
        i32::from(DECIMAL_DIGITS) - self.whole_digits
    }

    fn decimal(&self, precision: u8, wanted_scale: i32) -> DataType {
        let scale = wanted_scale.min(self.free_digits()).min(MAX_SCALE);
        DataType::Decimal { precision, scale: scale as u8 }
    }

    /// The type and options that read the column in this way, if a type can hold every value.
    fn column(&self, adornments: &Adornments) -> Option<Column> {
        let mut column = Column::new("", "", self.data_type(adornments)?);
        adornments.set_on(&mut column);
        if self.mark == b',' && self.text_has_mark {
            column.decimal_separator = Some(',');
        }
        column.thousands_separator = self.thousands_separator;
        Some(column)
    }
}

/// The least and the greatest number under each reading.
#[derive(Default)]
pub struct NumberRanges {
    point: ValueRange<f64>,
    comma: ValueRange<f64>,
}

impl NumberRanges {
    pub fn include(&mut self, other: &Self) {
        self.point.include(&other.point);
        self.comma.include(&other.comma);
    }
}

#[derive(Clone, PartialEq)]
pub struct NumberInference {
    point: MarkReading,
    comma: MarkReading,
    pub adornments: Adornments,
    /// The lengths are counted in bytes.
    lengths: LengthRange,
}

impl Default for NumberInference {
    fn default() -> Self {
        Self {
            point: MarkReading::new(b'.'),
            comma: MarkReading::new(b','),
            adornments: Adornments::default(),
            lengths: LengthRange::default(),
        }
    }
}

impl NumberInference {
    /// Returns false, and changes nothing, if the cell is no number in any reading that is still possible.
    #[inline]
    pub fn add(&mut self, kind: Kind, text: &str, ranges: &mut NumberRanges) -> bool {
        let is_native = kind == Kind::Number;
        let by_point = if is_native {
            Number::parse(text, NumberStyle::PLAIN).filter(|number| !number.overflows)
        } else {
            self.point.parse(text)
        };

        // The second parse is skipped where it would give the same number, or where nothing would use it.
        let has_no_separator = by_point.is_some_and(|number| !number.has_mark && number.group.is_none());
        let skips_second_parse = is_native || has_no_separator || !self.comma.is_possible;
        let by_comma = if skips_second_parse { by_point } else { self.comma.parse(text) };

        let fits_point = self.point.is_possible && by_point.is_some();
        let fits_comma = self.comma.is_possible && by_comma.is_some();
        if !fits_point && !fits_comma {
            return kind == Kind::Text && self.add_adorned(text, ranges);
        }
        let is_zero = by_point.or(by_comma).is_some_and(|number| number.digits == 0);
        if !self.adornments.add_plain(!is_native && !is_zero) {
            return false;
        }

        self.point.add(by_point, kind, text, &mut ranges.point);
        self.comma.add(by_comma, kind, text, &mut ranges.comma);
        self.lengths.add(text.len());
        true
    }

    #[inline(never)]
    fn add_adorned(&mut self, text: &str, ranges: &mut NumberRanges) -> bool {
        let Some(adorned) = Adorned::split(text) else { return false };
        let is_negative = !matches!(adorned.sign, SignMark::None | SignMark::Debit);
        let read_by = |reading: &MarkReading| {
            let number = reading.parse(adorned.bare).filter(|_| reading.is_possible)?;
            Some(adorned.value(number, is_negative))
        };
        let by_point = read_by(&self.point);
        let by_comma = read_by(&self.comma);
        if (by_point.is_none() && by_comma.is_none()) || !self.adornments.add(&adorned) {
            return false;
        }

        self.point.add(by_point, Kind::Text, text, &mut ranges.point);
        self.comma.add(by_comma, Kind::Text, text, &mut ranges.comma);
        self.lengths.add(text.len());
        true
    }

    pub fn proves_decimal_commas(&self) -> bool {
        self.comma.is_possible && self.comma.text_has_mark && !self.point.is_possible
    }

    pub fn settle(&self, ranges: &NumberRanges, file_has_decimal_commas: bool) -> Verdict {
        if self.is_mark_in_doubt(file_has_decimal_commas) {
            let choices = [&self.point, &self.comma]
                .into_iter()
                .filter_map(|reading| reading.column(&self.adornments))
                .collect();
            return Verdict::Unsettled { doubt: Doubt::DecimalMark, choices };
        }

        let (reading, range) =
            if self.point.is_possible { (&self.point, &ranges.point) } else { (&self.comma, &ranges.comma) };
        let Some(column) = reading.column(&self.adornments) else { return Verdict::Text };

        if self.adornments.have_ledger_marks() {
            let by_debit = Column { negative: Some(Negative::Debit), ..column.clone() };
            return Verdict::Unsettled { doubt: Doubt::LedgerSign, choices: vec![column, by_debit] };
        }
        if self.adornments.may_be_references() && !reading.has_fraction {
            return Verdict::Text;
        }
        if self.may_be_codes(reading, file_has_decimal_commas) {
            return Verdict::Unsettled { doubt: Doubt::GroupedCode, choices: vec![column] };
        }
        Verdict::Typed { column: Box::new(column), range: range.texts() }
    }

    /// `6,718` is always in doubt. `6.718` is taken to have a decimal point, unless another column of the
    /// file has decimal commas. A currency may settle the first, and always puts the second in doubt.
    fn is_mark_in_doubt(&self, file_has_decimal_commas: bool) -> bool {
        let both_are_possible = self.point.is_possible && self.comma.is_possible;
        let point_may_group =
            self.point.text_has_mark && (file_has_decimal_commas || self.adornments.has_currency());
        let comma_may_be_mark =
            self.comma.text_has_mark && (file_has_decimal_commas || !self.adornments.groups_with_comma());
        both_are_possible && (comma_may_be_mark || point_may_group)
    }

    /// Long whole numbers of one length, such as `123 456` or `12.345.678`, may be phone or account numbers.
    fn may_be_codes(&self, reading: &MarkReading, file_has_decimal_commas: bool) -> bool {
        if reading.has_fraction || self.adornments.have_unit() || !self.lengths.is_uniform() {
            return false;
        }
        match reading.thousands_separator {
            Some(' ') => reading.whole_digits >= 6,
            Some('.') => reading.whole_digits >= 8 && !file_has_decimal_commas,
            _ => false,
        }
    }
}
