//! Charts how a column's values are spread, from rows taken at even steps through the file.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fleet_formats::{Kind, Row};
use fleet_model::contract::Column;
use fleet_model::names::shortened;
use jiff::civil::{DateTime, Time};
use serde::Serialize;

use crate::value::{Converter, Value};

const MAX_BARS: usize = 10;
const MAX_SAMPLED_ROWS: usize = 1000;
const MAX_SAMPLED_CELLS: usize = 30_000;
const MAX_CELL_CHARS: usize = 60;

#[derive(Debug, Clone, Serialize)]
pub struct Bar {
    pub label: String,
    /// The count is among the sampled rows, not among all rows of the file.
    pub count: u32,
}

pub struct SampledCell {
    column: usize,
    kind: Kind,
    text: String,
}

/// Keeps every row at first, and doubles its step whenever it holds too many.
#[derive(Default)]
pub struct RowSample {
    rows: Vec<Vec<SampledCell>>,
    /// The most cells that a row had when it was taken.
    width: usize,
    offered: u64,
    /// Only rows whose number has none of these low bits set are taken.
    step_mask: u64,
}

impl RowSample {
    #[inline]
    pub fn offer(&mut self, row: Row) {
        if self.offered & self.step_mask == 0 {
            self.take(row);
        }
        self.offered += 1;
    }

    fn take(&mut self, row: Row) {
        let cells = row.cells().map(|(column, kind, text)| SampledCell {
            column,
            kind,
            text: shortened(text, MAX_CELL_CHARS),
        });
        self.rows.push(cells.collect());
        self.width = self.width.max(row.cells().count());

        let max_rows = MAX_SAMPLED_ROWS.min(MAX_SAMPLED_CELLS / self.width.max(1));
        if self.rows.len() > max_rows {
            let rows = std::mem::take(&mut self.rows);
            self.rows = rows.into_iter().step_by(2).collect();
            self.step_mask = (self.step_mask << 1) | 1;
        }
    }

    /// The sampled cells, by their column's number.
    pub fn into_columns(self) -> BTreeMap<usize, Vec<SampledCell>> {
        let mut columns: BTreeMap<usize, Vec<SampledCell>> = BTreeMap::new();
        for cell in self.rows.into_iter().flatten() {
            columns.entry(cell.column).or_default().push(cell);
        }
        columns
    }
}

/// A cell with its position on the chart's axis.
struct Point<'a> {
    position: f64,
    text: &'a str,
}

/// Gives equal ranges for numbers, dates and times, and the most frequent values for anything else.
pub fn chart(cells: &[SampledCell], column: &Column) -> Vec<Bar> {
    let points = sorted_points(cells, column);
    if points.is_empty() { most_frequent_values(cells) } else { histogram(&points) }
}

fn sorted_points<'a>(cells: &'a [SampledCell], column: &Column) -> Vec<Point<'a>> {
    // JSON differs from the other formats only in a `json` column, whose values have no position.
    let marks_text = false;
    let (converter, _faults) = Converter::compile(column, marks_text);

    let mut points = Vec::new();
    // A long sample is cut short, and a JSON one would then be JSON no more.
    for cell in cells.iter().filter(|cell| cell.kind != Kind::Json) {
        if let Ok(value) = converter.convert(cell.kind, &cell.text)
            && let Some(position) = position_on_axis(value)
        {
            points.push(Point { position, text: &cell.text });
        }
    }
    points.sort_by(|a, b| a.position.total_cmp(&b.position));
    points
}

/// The unit does not matter, since only values of one column are compared.
fn position_on_axis(value: Value) -> Option<f64> {
    match value {
        Value::Integer(number) => Some(number as f64),
        Value::Decimal(number) => Some(number.units as f64),
        Value::Float(number) => Some(number),
        Value::Date(date) => Some(seconds_since_year_zero(date.to_datetime(Time::MIN))),
        Value::Time(time) => Some(time.duration_since(Time::MIN).as_secs_f64()),
        Value::Timestamp(at) => Some(seconds_since_year_zero(at)),
        _ => None,
    }
}

fn seconds_since_year_zero(at: DateTime) -> f64 {
    at.duration_since(DateTime::ZERO).as_secs_f64()
}

/// Divides the span of `points`, which are sorted and not empty, into ranges of equal width.
fn histogram(points: &[Point]) -> Vec<Bar> {
    let min = points[0].position;
    let max = points[points.len() - 1].position;
    if min == max {
        let texts: Vec<&str> = points.iter().map(|point| point.text).collect();
        return vec![range_bar(&texts)];
    }

    let mut bins: Vec<Vec<&str>> = vec![Vec::new(); MAX_BARS];
    for point in points {
        let share_of_span = (point.position - min) / (max - min);
        let index = (share_of_span * MAX_BARS as f64) as usize;
        bins[index.min(MAX_BARS - 1)].push(point.text);
    }
    bins.iter().map(|texts| range_bar(texts)).collect()
}

fn range_bar(sorted_texts: &[&str]) -> Bar {
    let label = match sorted_texts {
        [] => String::new(),
        [first, .., last] if first != last => format!("{first} to {last}"),
        [first, ..] => (*first).to_owned(),
    };
    Bar { label, count: sorted_texts.len() as u32 }
}

fn most_frequent_values(cells: &[SampledCell]) -> Vec<Bar> {
    let mut counts: BTreeMap<&str, u32> = BTreeMap::new();
    for cell in cells {
        *counts.entry(cell.text.as_str()).or_default() += 1;
    }

    let mut bars = Vec::new();
    for (text, count) in counts {
        bars.push(Bar { label: text.to_owned(), count });
    }
    bars.sort_by_key(|bar| Reverse(bar.count));
    bars.truncate(MAX_BARS);
    bars
}

#[cfg(test)]
mod tests {
    use fleet_model::contract::DataType;

    use super::*;

    #[test]
    fn numbers_are_charted_by_range_and_text_by_frequency() {
        let cases: [(DataType, &[&str], &str); 3] = [
            (DataType::String, &["b", "c", "a", "c"], "c:2 a:1 b:1"),
            (DataType::Integer, &["7", "7"], "7:2"),
            (DataType::Integer, &["100", "0", "55", "5"], "0 to 5:2 :0 :0 :0 :0 55:1 :0 :0 :0 100:1"),
        ];
        for (data_type, texts, expected) in cases {
            let mut cells = Vec::new();
            for &text in texts {
                cells.push(SampledCell { column: 0, kind: Kind::Text, text: text.to_owned() });
            }

            let bars = chart(&cells, &Column::new("", "", data_type));

            let described: Vec<String> =
                bars.iter().map(|bar| format!("{}:{}", bar.label, bar.count)).collect();
            assert_eq!(described.join(" "), expected);
        }
    }
}
