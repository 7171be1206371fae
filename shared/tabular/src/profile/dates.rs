//! Settles over a whole column whether it holds dates or times, and whether day or month comes first.

use std::sync::LazyLock;

use fleet_model::contract::{Column, DataType};
use jiff::civil::{Date, DateTime, Time};

use super::infer::Verdict;
use super::range::Range;
use crate::value::pattern::{
    ISO_DATE, ISO_TIME, Moment, Pattern, TWELVE_HOUR_TIME, parse_iso, parse_padded_iso,
};
use crate::value::temporal::to_utc;

#[derive(Clone, Copy, PartialEq)]
enum First {
    /// The format reads the same whichever order the column has.
    Either,
    Day,
    Month,
}

struct Candidate {
    format: String,
    pattern: Pattern,
    first: First,
    /// A column without `formats` reads it.
    is_iso: bool,
    /// What stands between the date and the time of an ISO timestamp.
    joint: Option<u8>,
}

impl Candidate {
    #[inline]
    fn parse(&self, text: &str) -> Option<Moment> {
        let has_joint = self.joint.is_some() && text.as_bytes().get(ISO_DATE.len()) == self.joint.as_ref();
        has_joint.then(|| parse_padded_iso(text.as_bytes())).flatten().or_else(|| self.pattern.parse(text))
    }
}

/// Fewer than 64, so that a set of them is one word.
static CANDIDATES: LazyLock<Vec<Candidate>> = LazyLock::new(|| {
    let dates = [
        (ISO_DATE, First::Either),
        ("yyyy/MM/dd", First::Either),
        ("yyyy.MM.dd", First::Either),
        ("dd.MM.yyyy", First::Either),
        ("dd/MM/yyyy", First::Day),
        ("dd-MM-yyyy", First::Day),
        ("MM/dd/yyyy", First::Month),
        ("MM-dd-yyyy", First::Month),
    ];
    let mut formats =
        vec![(ISO_TIME.to_owned(), First::Either, true), (TWELVE_HOUR_TIME.to_owned(), First::Either, false)];
    for (date, first) in dates {
        let times = [
            String::new(),
            format!("'T'{ISO_TIME}[XXX]"),
            format!(" {ISO_TIME}[XXX]"),
            format!("[,] {TWELVE_HOUR_TIME}"),
            format!(", {ISO_TIME}"),
        ];
        let with_time = times
            .iter()
            .enumerate()
            .map(|(index, time)| (format!("{date}{time}"), first, date == ISO_DATE && index < 3));
        formats.extend(with_time);
    }
    let compile = |(format, first, is_iso): (String, _, _)| {
        let after_date = format.strip_prefix(ISO_DATE).filter(|_| is_iso);
        let joint = after_date.and_then(|rest| rest.bytes().find(|&byte| byte != b'\''));
        Some(Candidate { pattern: Pattern::compile(&format).ok()?, format, first, is_iso, joint })
    };
    formats.into_iter().filter_map(compile).collect()
});

/// The column as it reads with the day first, or with the month first.
#[derive(Default)]
struct Reading {
    ruled_out: bool,
    used: u64,
    /// Tried first, since the next value nearly always has the same format.
    last: usize,
    range: Range<DateTime>,
}

impl Reading {
    #[inline]
    fn parse(&self, text: &str, first: First) -> Option<(usize, Moment)> {
        let all = &*CANDIDATES;
        let fits = |index: usize| Some((index, all[index].parse(text)?));
        let applies = |index: &usize| [First::Either, first].contains(&all[*index].first);
        fits(self.last).or_else(|| (0..all.len()).filter(applies).find_map(fits))
    }

    fn formats(&self) -> impl Iterator<Item = &'static Candidate> {
        CANDIDATES
            .iter()
            .enumerate()
            .filter(|(index, _)| self.used >> index & 1 == 1)
            .map(|(_, candidate)| candidate)
    }
}

#[derive(Default)]
pub struct Dates {
    day_first: Reading,
    month_first: Reading,
    has_dates: bool,
    has_timestamps: bool,
    has_bare_times: bool,
}

impl Dates {
    /// Returns false, and changes nothing, if `text` is no date or time in any way that is still possible.
    #[inline]
    pub fn add(&mut self, text: &str, native: bool) -> bool {
        if !text.starts_with(|c: char| c.is_ascii_digit()) {
            return false;
        }
        let (by_day, by_month) = if native {
            let read = parse_iso(text).map(|moment| (None, moment));
            (read, read)
        } else {
            let read = |reading: &Reading, first| {
                reading.parse(text, first).map(|(index, moment)| (Some(index), moment))
            };
            match if self.day_first.ruled_out { None } else { read(&self.day_first, First::Day) } {
                same @ Some((Some(index), _)) if CANDIDATES[index].first == First::Either => (same, same),
                by_day if self.month_first.ruled_out => (by_day, None),
                by_day => (by_day, read(&self.month_first, First::Month)),
            }
        };
        let in_utc = |(index, moment): (Option<usize>, Moment)| {
            let local =
                moment.date.unwrap_or(Date::ZERO).to_datetime(moment.time.unwrap_or(Time::midnight()));
            Some((index, moment, to_utc(local, moment.offset, None).ok()?))
        };
        let by_day = by_day.filter(|_| !self.day_first.ruled_out).and_then(in_utc);
        let by_month = by_month.filter(|_| !self.month_first.ruled_out).and_then(in_utc);
        let Some((_, moment, _)) = by_day.or(by_month) else { return false };
        self.has_dates |= moment.date.is_some();
        self.has_timestamps |= moment.date.is_some() && moment.time.is_some();
        self.has_bare_times |= moment.date.is_none();
        for (reading, read) in [(&mut self.day_first, by_day), (&mut self.month_first, by_month)] {
            reading.ruled_out = read.is_none();
            if let Some((index, _, at)) = read {
                reading.last = index.unwrap_or(reading.last);
                reading.used |= index.map_or(0, |index| 1 << index);
                reading.range.add(at, text);
            }
        }
        true
    }

    fn column(&self, reading: &Reading) -> Column {
        let data_type = match () {
            _ if self.has_timestamps => DataType::Timestamp,
            _ if self.has_dates => DataType::Date,
            _ => DataType::Time,
        };
        let mut column = Column::new("", "", data_type);
        if !reading.formats().all(|candidate| candidate.is_iso) {
            column.formats = reading.formats().map(|candidate| candidate.format.clone()).collect();
        }
        column
    }

    pub fn settle(&self) -> Verdict {
        if self.has_dates && self.has_bare_times {
            return Verdict::No;
        }
        let reading = if self.day_first.ruled_out { &self.month_first } else { &self.day_first };
        if reading.formats().any(|candidate| candidate.first == First::Day) && !self.month_first.ruled_out {
            let choices = vec![self.column(&self.day_first), self.column(&self.month_first)];
            return Verdict::Unsettled(
                "date_order",
                "No value shows whether the day or the month comes first",
                choices,
            );
        }
        Verdict::Typed(Box::new(self.column(reading)), reading.range.texts())
    }
}
