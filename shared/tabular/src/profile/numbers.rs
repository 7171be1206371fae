//! Settles over a whole column whether it holds numbers, and with which decimal mark.

use fleet_model::contract::{Column, DataType};
use fleet_model::limits::DECIMAL_DIGITS;

use super::infer::Verdict;
use super::range::Range;
use crate::value::number::{Grouping, Number, Style};

/// The column as it reads with one decimal mark.
struct Reading {
    mark: u8,
    possible: bool,
    group: Option<char>,
    /// Some text had the mark. Native numbers always have a point, and prove nothing.
    text_has_mark: bool,
    has_fraction: bool,
    all_fit_integer: bool,
    all_fit_float: bool,
    whole_digits: i32,
    scale: i32,
    range: Range<f64>,
}

impl Reading {
    fn new(mark: u8) -> Self {
        Self {
            mark,
            possible: true,
            group: None,
            text_has_mark: false,
            has_fraction: false,
            all_fit_integer: true,
            all_fit_float: true,
            whole_digits: 0,
            scale: 0,
            range: Range::default(),
        }
    }

    #[inline]
    fn parse(&self, text: &str) -> Option<Number> {
        let grouping = self.group.map_or(Grouping::Any, Grouping::By);
        let number = Number::parse(text, Style { mark: self.mark, grouping })?;
        (!number.is_padded && !number.is_bare_exponent).then_some(number)
    }

    #[inline]
    fn add(&mut self, number: Number, text: &str) {
        self.group = self.group.or(number.group);
        self.has_fraction |= number.has_mark || number.has_exponent;
        self.possible &= !number.overflows;
        if !number.is_surely_float() {
            self.all_fit_integer &= number.has_mark || number.has_exponent || number.integer().is_some();
            self.all_fit_float = self.all_fit_float && number.float().is_some();
        }
        self.whole_digits = self.whole_digits.max(number.whole_digits());
        if number.scale > self.scale {
            self.scale = self.scale.max(number.trimmed().scale);
        }
        self.range.add(number.approximate(), text);
    }

    /// Leaves room for tomorrow's file: more whole digits, and a few more places.
    fn data_type(&self) -> Option<DataType> {
        let room = i32::from(DECIMAL_DIGITS) - self.whole_digits;
        let decimal =
            |precision, scale: i32| DataType::Decimal { precision, scale: scale.min(room).min(37) as u8 };
        match self.scale {
            _ if !self.all_fit_integer => None,
            _ if !self.has_fraction => Some(DataType::Integer),
            ..=2 if self.whole_digits <= 11 => Some(decimal(18, 4)),
            ..=6 if self.scale <= room => Some(decimal(DECIMAL_DIGITS, 10)),
            // So many places come from a calculation, and the next one may have more.
            _ if self.all_fit_float => Some(DataType::Float),
            scale => (scale <= room.min(37)).then(|| decimal(DECIMAL_DIGITS, scale + (room - scale) / 3)),
        }
    }

    fn column(&self) -> Option<Column> {
        let mut column = Column::new("", "", self.data_type()?);
        column.decimal_separator = (self.mark == b',' && self.text_has_mark).then_some(',');
        column.thousands_separator = self.group;
        Some(column)
    }
}

pub struct Numbers {
    point: Reading,
    comma: Reading,
    lengths: Option<(usize, usize)>,
}

impl Default for Numbers {
    fn default() -> Self {
        Self { point: Reading::new(b'.'), comma: Reading::new(b','), lengths: None }
    }
}

impl Numbers {
    /// Returns false, and changes nothing, if `text` is no number in any way that is still possible.
    #[inline]
    pub fn add(&mut self, text: &str, native: bool) -> bool {
        let (point, comma) = if native {
            let number = Number::parse(text, Style::PLAIN);
            (number, number)
        } else {
            let point = self.point.parse(text);
            let is_plain = point.is_some_and(|number| !number.has_mark && number.group.is_none());
            (point, if is_plain || !self.comma.possible { point } else { self.comma.parse(text) })
        };
        if !(self.point.possible && point.is_some() || self.comma.possible && comma.is_some()) {
            return false;
        }
        for (reading, number) in [(&mut self.point, point), (&mut self.comma, comma)] {
            match number {
                Some(number) if reading.possible => {
                    reading.text_has_mark |= number.has_mark && !native;
                    reading.add(number, text);
                }
                _ => reading.possible = false,
            }
        }
        let (least, most) = self.lengths.unwrap_or((text.len(), text.len()));
        self.lengths = Some((least.min(text.len()), most.max(text.len())));
        true
    }

    pub fn proves_decimal_commas(&self) -> bool {
        self.comma.possible && self.comma.text_has_mark && !self.point.possible
    }

    pub fn settle(&self, file_has_decimal_commas: bool) -> Verdict {
        let reading = match (self.point.possible, self.comma.possible) {
            (true, true)
                if self.comma.text_has_mark || self.point.text_has_mark && file_has_decimal_commas =>
            {
                let choices = [&self.point, &self.comma].into_iter().filter_map(Reading::column).collect();
                return Verdict::Unsettled(
                    "decimal_mark",
                    "The separator may be a decimal mark or group thousands",
                    choices,
                );
            }
            (true, _) => &self.point,
            (false, true) => &self.comma,
            (false, false) => return Verdict::No,
        };
        let Some(column) = reading.column() else { return Verdict::No };
        let same_length = self.lengths.is_some_and(|(least, most)| least == most);
        let may_be_code = match reading.group {
            Some(' ') => same_length && reading.whole_digits >= 6,
            Some('.') => !file_has_decimal_commas && (same_length && reading.whole_digits >= 8),
            _ => false,
        };
        if may_be_code && !reading.has_fraction {
            return Verdict::Unsettled(
                "grouped_code",
                "The values may be grouped numbers or codes",
                vec![column],
            );
        }
        Verdict::Typed(Box::new(column), reading.range.texts())
    }
}
