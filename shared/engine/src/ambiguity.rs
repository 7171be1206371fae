//! Finds out whether a file confirms its contract's order of day and month, and its decimal marks.
//!
//! Each value is converted twice: as the contract says, and the opposite way. A value that only the
//! contract's way can read proves the contract right.

use fleet_formats::{Input, Kind, Result, SourceFile};
use fleet_model::contract::{Column, Contract, DataType};
use fleet_model::structure::Binding;
use fleet_model::{Parsing, limits};

use crate::bound_cells::for_each_bound_cell;
use crate::value::Converter;

/// How well a file supports the way in which the contract reads a column. The variants are ordered, and
/// of several values or files the greatest counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    /// No value would mean something else if it were read the opposite way.
    Unneeded,
    /// Some values would mean something else, and none rules the opposite way out.
    Assumed,
    /// A value can be read only the contract's way.
    Proven,
}

/// The support for each of the contract's columns, in the contract's order.
pub fn support(input: &dyn Input, parsing: &Parsing, contract: &Contract) -> Result<Vec<Support>> {
    let readings = readings_by_column(contract, parsing);
    let mut found = vec![Support::Unneeded; readings.len()];

    let source = SourceFile { input, parsing, contract: Some(contract) };
    for_each_bound_cell(source, &Binding::of(contract), |position, kind, text| {
        if let Some(readings) = &readings[position]
            && found[position] != Support::Proven
        {
            found[position] = found[position].max(readings.support(kind, text));
        }
    })?;
    Ok(found)
}

/// A column as the contract reads it, and as it would be read the opposite way.
struct Readings {
    own: Converter,
    opposite: Converter,
}

impl Readings {
    fn compile(own: &Column, opposite: &Column, marks_text: bool) -> Self {
        let (own, _faults) = Converter::compile(own, marks_text);
        let (opposite, _faults) = Converter::compile(opposite, marks_text);
        Self { own, opposite }
    }

    fn support(&self, kind: Kind, text: &str) -> Support {
        match (self.own.convert(kind, text), self.opposite.convert(kind, text)) {
            (Ok(_), Err(_)) => Support::Proven,
            (Ok(own), Ok(opposite)) if own != opposite => Support::Assumed,
            _ => Support::Unneeded,
        }
    }
}

/// Gives `None` for each column that has no opposite reading.
fn readings_by_column(contract: &Contract, parsing: &Parsing) -> Vec<Option<Readings>> {
    let marks_text = parsing.file_type.marks_text();
    // If no column has a comma in its numbers, a point is taken for the decimal mark, as in a profile.
    let marks_are_in_doubt = contract.columns.iter().any(has_comma_in_numbers);

    let mut by_column = Vec::new();
    for column in &contract.columns {
        let readings = if column.ignore {
            None
        } else if column.kind.is_temporal() {
            Some(Readings::compile(column, &with_day_and_month_swapped(column), marks_text))
        } else if column.kind.is_numeric() && marks_are_in_doubt {
            Some(Readings::compile(&as_wide_decimal(column), &with_opposite_mark(column), marks_text))
        } else {
            None
        };
        by_column.push(readings);
    }
    by_column
}

fn with_day_and_month_swapped(column: &Column) -> Column {
    let formats = column.formats.iter().map(|format| swap_day_and_month(format)).collect();
    Column { formats, ..column.clone() }
}

/// Returns a format unchanged if nobody writes it the opposite way: one with a month's name, one with the
/// year first, or `dd.MM.`.
fn swap_day_and_month(format: &str) -> String {
    let is_unambiguous = format.contains("MMM") || format.starts_with("yyyy") || format.contains("d.M");
    if is_unambiguous || !format.contains('d') {
        return format.to_owned();
    }

    let mut swapped = String::new();
    let mut is_in_quotes = false;
    for letter in format.chars() {
        if letter == '\'' {
            is_in_quotes = !is_in_quotes;
        }
        swapped.push(match letter {
            'd' if !is_in_quotes => 'M',
            'M' if !is_in_quotes => 'd',
            other => other,
        });
    }
    swapped
}

pub(crate) fn has_decimal_comma(column: &Column) -> bool {
    match column.decimal_separator {
        Some(mark) => mark == ',',
        None => column.thousands_separator == Some('.'),
    }
}

fn has_comma_in_numbers(column: &Column) -> bool {
    has_decimal_comma(column) || column.thousands_separator == Some(',')
}

/// Widens the column's type, so that neither reading is ruled out by its size or by having a fraction.
pub(crate) fn as_wide_decimal(column: &Column) -> Column {
    let wide = Column::new("", "", DataType::Decimal { precision: limits::DECIMAL_DIGITS, scale: 18 });
    Column { kind: wide.kind, precision: wide.precision, scale: wide.scale, ..column.clone() }
}

/// Exchanges the roles of the point and the comma. Thousands that are grouped by another sign stay so.
fn with_opposite_mark(column: &Column) -> Column {
    let own_mark = if has_decimal_comma(column) { ',' } else { '.' };
    let opposite_mark = if own_mark == ',' { '.' } else { ',' };
    let thousands_separator = match column.thousands_separator {
        None | Some('.' | ',') => own_mark,
        Some(other) => other,
    };
    Column {
        decimal_separator: Some(opposite_mark),
        thousands_separator: Some(thousands_separator),
        ..as_wide_decimal(column)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_format_that_is_also_written_the_opposite_way_is_swapped() {
        let cases = [
            ("dd/MM/yyyy", "MM/dd/yyyy"),
            ("MM.dd.yyyy HH:mm", "dd.MM.yyyy HH:mm"),
            ("d/M 'de' yyyy", "M/d 'de' yyyy"),
            ("dd.MM.yyyy", "dd.MM.yyyy"),
            ("yyyy-MM-dd", "yyyy-MM-dd"),
            ("d MMM yyyy", "d MMM yyyy"),
            ("MM/yyyy", "MM/yyyy"),
        ];
        for (format, expected) in cases {
            assert_eq!(swap_day_and_month(format), expected);
        }
    }
}
