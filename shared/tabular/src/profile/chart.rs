//! How a column's values are spread, from rows taken at even steps through the file.

use std::collections::BTreeMap;

use fleet_model::contract::Column;
use fleet_model::names::shortened;
use jiff::civil::{DateTime, Time};
use serde::Serialize;

use crate::value::{Converter, Value};
use crate::{Kind, Row};

const BARS: usize = 10;
const MOST_ROWS: usize = 1000;
const MOST_CELLS: usize = 30_000;

#[derive(Debug, Clone, Serialize)]
pub struct Bar {
    pub label: String,
    /// Among the rows that were taken.
    pub count: u32,
}

#[derive(Default)]
pub struct Sample {
    rows: Vec<Vec<(usize, Kind, String)>>,
    seen: u64,
    /// Only rows whose number has none of these bits are taken.
    mask: u64,
}

impl Sample {
    #[inline]
    pub fn offer(&mut self, row: Row, columns: usize) {
        if self.seen & self.mask == 0 {
            self.rows
                .push(row.cells().map(|(column, kind, text)| (column, kind, shortened(text, 60))).collect());
            if self.rows.len() > MOST_ROWS.min(MOST_CELLS / columns.max(1)) {
                self.rows = std::mem::take(&mut self.rows).into_iter().step_by(2).collect();
                self.mask = self.mask << 1 | 1;
            }
        }
        self.seen += 1;
    }

    pub fn into_columns(self) -> BTreeMap<usize, Vec<(Kind, String)>> {
        let mut columns = BTreeMap::<usize, Vec<_>>::new();
        self.rows
            .into_iter()
            .flatten()
            .for_each(|(column, kind, text)| columns.entry(column).or_default().push((kind, text)));
        columns
    }
}

fn magnitude(value: Value) -> Option<f64> {
    let seconds = |at: DateTime| at.duration_since(DateTime::ZERO).as_secs_f64();
    Some(match value {
        Value::Integer(number) => number as f64,
        Value::Decimal(number) => number.units as f64,
        Value::Float(number) => number,
        Value::Date(date) => seconds(date.to_datetime(Time::MIN)),
        Value::Time(time) => time.duration_since(Time::MIN).as_secs_f64(),
        Value::Timestamp(at) => seconds(at),
        _ => return None,
    })
}

/// Equal ranges for numbers and times, and the most frequent values for anything else.
pub fn chart(cells: &[(Kind, String)], column: &Column) -> Vec<Bar> {
    let converter = Converter::compile(column, false).0;
    let measured = |(kind, text): &(Kind, String)| magnitude(converter.convert(*kind, text).ok()?);
    let mut points: Vec<(f64, &str)> =
        cells.iter().filter_map(|cell| Some((measured(cell)?, cell.1.as_str()))).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let Some(((least, _), (greatest, _))) = points.first().zip(points.last()) else {
        let mut counts = BTreeMap::<&str, u32>::new();
        cells.iter().for_each(|(_, text)| *counts.entry(text).or_default() += 1);
        let mut bars: Vec<Bar> =
            counts.into_iter().map(|(label, count)| Bar { label: label.into(), count }).collect();
        bars.sort_by_key(|bar| std::cmp::Reverse(bar.count));
        bars.truncate(BARS);
        return bars;
    };
    let bin = |value: f64| (((value - least) / (greatest - least) * BARS as f64) as usize).min(BARS - 1);
    let bar = |index: usize| {
        let own: Vec<&str> =
            points.iter().filter(|(value, _)| bin(*value) == index).map(|(_, text)| *text).collect();
        let label = match own.first().zip(own.last()) {
            Some((first, last)) if first != last => format!("{first} to {last}"),
            _ => own.first().copied().unwrap_or_default().into(),
        };
        Bar { label, count: own.len() as u32 }
    };
    (0..if least == greatest { 1 } else { BARS }).map(bar).collect()
}
