//! Infers from a whole column whether it holds dates or times, and whether the day or the month comes first.
//!
//! The column is read twice over, with the day first and with the month first, until a value rules one of
//! the two readings out.

use fleet_formats::Kind;
use fleet_model::contract::{Column, DataType};
use jiff::civil::{Date, DateTime, Time};

use super::date_formats::{DATE_FORMATS, DateFormat, DateOrder};
use super::range::ValueRange;
use super::verdict::{Doubt, Verdict};
use crate::value::pattern::{Moment, parse_iso};
use crate::value::temporal::to_utc;

/// A date has its first digit at the latest after a weekday and a month.
const MAX_BYTES_BEFORE_DIGIT: usize = "Wednesday, September ".len();

/// A cell that was read as a date or a time.
#[derive(Clone, Copy)]
struct Parsed {
    /// The position in `DATE_FORMATS` of the format that read the cell. A native date needs no format.
    format_index: Option<usize>,
    moment: Moment,
}

/// A parsed cell with its value in UTC, by which the column's range is kept.
#[derive(Clone, Copy)]
struct Resolved {
    parsed: Parsed,
    utc: DateTime,
}

impl Parsed {
    #[inline]
    fn suits_either_order(self) -> bool {
        match self.format_index {
            Some(index) => DATE_FORMATS[index].order == DateOrder::Either,
            None => true,
        }
    }

    /// Returns `None` if the cell's offset takes it outside the years that can be stored.
    #[inline(always)]
    fn resolve(self) -> Option<Resolved> {
        let date = self.moment.date.unwrap_or(Date::ZERO);
        let time = self.moment.time.unwrap_or(Time::midnight());
        let utc = to_utc(date.to_datetime(time), self.moment.offset, None).ok()?;
        Some(Resolved { parsed: self, utc })
    }
}

/// The column as it reads with the day first, or with the month first.
#[derive(Clone, PartialEq)]
struct OrderReading {
    order: DateOrder,
    is_possible: bool,
    /// Bit `n` is set once `DATE_FORMATS[n]` has read a value.
    used_formats: u128,
}

impl OrderReading {
    fn new(order: DateOrder) -> Self {
        Self { order, is_possible: true, used_formats: 0 }
    }

    /// Returns `None` if no format of this order reads the cell, or if the order is already ruled out.
    #[inline(always)]
    fn parse(&self, kind: Kind, text: &str) -> Option<Parsed> {
        if !self.is_possible {
            return None;
        }
        // The readers spell a native date or time in ISO 8601.
        if kind != Kind::Text {
            let moment = parse_iso(text)?;
            return Some(Parsed { format_index: None, moment });
        }

        let formats = &*DATE_FORMATS;
        // A value nearly always has the format of an earlier one, so those formats are tried first.
        let mut untried = self.used_formats;
        while untried != 0 {
            let index = untried.trailing_zeros() as usize;
            if let Some(moment) = formats[index].parse(text) {
                return Some(Parsed { format_index: Some(index), moment });
            }
            untried ^= 1 << index;
        }
        for (index, format) in formats.iter().enumerate() {
            let applies = format.order == DateOrder::Either || format.order == self.order;
            if applies && let Some(moment) = format.parse(text) {
                return Some(Parsed { format_index: Some(index), moment });
            }
        }
        None
    }

    /// Takes what this reading made of a cell. A cell that it could not read rules the reading out.
    #[inline(always)]
    fn add(&mut self, resolved: Option<Resolved>, text: &str, range: &mut ValueRange<DateTime>) {
        let Some(Resolved { parsed, utc }) = resolved else {
            self.is_possible = false;
            return;
        };
        if let Some(index) = parsed.format_index {
            self.used_formats |= 1 << index;
        }
        range.add(utc, text);
    }

    fn formats(&self) -> Vec<&'static DateFormat> {
        let mut formats = Vec::new();
        for (index, format) in DATE_FORMATS.iter().enumerate() {
            if self.used_formats & (1 << index) != 0 {
                formats.push(format);
            }
        }
        formats
    }

    /// The options that read the column in this way.
    fn column(&self, data_type: DataType) -> Column {
        let mut column = Column::new("", "", data_type);
        let formats = self.formats();
        if formats.iter().any(|format| !format.is_iso) {
            column.formats = formats.iter().map(|format| format.spelling.clone()).collect();
        }
        column
    }
}

/// The earliest and the latest value under each reading.
#[derive(Default)]
pub struct DateRanges {
    day_first: ValueRange<DateTime>,
    month_first: ValueRange<DateTime>,
}

impl DateRanges {
    pub fn include(&mut self, other: &Self) {
        self.day_first.include(&other.day_first);
        self.month_first.include(&other.month_first);
    }
}

#[derive(Clone, PartialEq)]
pub struct DateInference {
    day_first: OrderReading,
    month_first: OrderReading,
    /// Some value has a date, with or without a time.
    has_dates: bool,
    has_timestamps: bool,
    has_bare_times: bool,
}

impl Default for DateInference {
    fn default() -> Self {
        Self {
            day_first: OrderReading::new(DateOrder::DayFirst),
            month_first: OrderReading::new(DateOrder::MonthFirst),
            has_dates: false,
            has_timestamps: false,
            has_bare_times: false,
        }
    }
}

impl DateInference {
    /// Returns false, and changes nothing, if the cell is no date or time in any reading that is still
    /// possible.
    #[inline]
    pub fn add(&mut self, kind: Kind, text: &str, ranges: &mut DateRanges) -> bool {
        if !text.bytes().take(MAX_BYTES_BEFORE_DIGIT + 1).any(|byte| byte.is_ascii_digit()) {
            return false;
        }

        let by_day = self.day_first.parse(kind, text);
        let is_same_by_month = self.month_first.is_possible && by_day.is_some_and(Parsed::suits_either_order);
        let by_month = if is_same_by_month { by_day } else { self.month_first.parse(kind, text) };

        let by_day = by_day.and_then(Parsed::resolve);
        let by_month = by_month.and_then(Parsed::resolve);
        let Some(resolved) = by_day.or(by_month) else { return false };

        let moment = resolved.parsed.moment;
        self.has_dates |= moment.date.is_some();
        self.has_timestamps |= moment.date.is_some() && moment.time.is_some();
        self.has_bare_times |= moment.date.is_none();
        self.day_first.add(by_day, text, &mut ranges.day_first);
        self.month_first.add(by_month, text, &mut ranges.month_first);
        true
    }

    pub fn settle(&self, ranges: &DateRanges) -> Verdict {
        if self.has_dates && self.has_bare_times {
            return Verdict::Text;
        }

        let data_type = self.data_type();
        if self.is_order_in_doubt() {
            let choices = vec![self.day_first.column(data_type), self.month_first.column(data_type)];
            return Verdict::Unsettled { doubt: Doubt::DateOrder, choices };
        }
        let (reading, range) = if self.day_first.is_possible {
            (&self.day_first, &ranges.day_first)
        } else {
            (&self.month_first, &ranges.month_first)
        };
        if reading.formats().iter().any(|format| format.has_short_year()) {
            return Verdict::Unsettled { doubt: Doubt::ShortYear, choices: vec![reading.column(data_type)] };
        }
        Verdict::Typed { column: Box::new(reading.column(data_type)), range: range.texts() }
    }

    fn is_order_in_doubt(&self) -> bool {
        let both_are_possible = self.day_first.is_possible && self.month_first.is_possible;
        let order_matters = self.day_first.formats().iter().any(|format| format.order == DateOrder::DayFirst);
        both_are_possible && order_matters
    }

    fn data_type(&self) -> DataType {
        if self.has_timestamps {
            DataType::Timestamp
        } else if self.has_dates {
            DataType::Date
        } else {
            DataType::Time
        }
    }
}
