//! Finds out whether a file bears out a contract's order of day and month, and its decimal marks.

use fleet_model::contract::{Column, Contract, DataType};
use fleet_model::structure::Binding;
use fleet_model::{Parsing, limits};

use crate::error::Result;
use crate::read::{Source, read};
use crate::value::Converter;
use crate::{Input, Kind};

/// What a file shows of the way in which a column is read. Of several files, the greatest counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Support {
    /// No value would mean something else if it were read the other way.
    Unneeded,
    /// Some values would, and none rules the other way out.
    Assumed,
    /// A value can be read only the contract's way.
    Proven,
}

/// A column as the contract reads it, and as it would be read the other way.
struct Readings {
    own: Converter,
    other: Converter,
}

/// The support for each of the contract's columns.
pub fn support(input: &dyn Input, parsing: &Parsing, contract: &Contract) -> Result<Vec<Support>> {
    let compile = |column: &Column| Converter::compile(column, parsing.file_type.is_json()).0;
    let has_commas = contract.columns.iter().any(has_comma_in_numbers);
    let mut readings = Vec::new();
    for column in &contract.columns {
        let pair = if column.ignore {
            None
        } else if column.kind.is_temporal() {
            Some((column.clone(), with_day_and_month_swapped(column)))
        } else if column.kind.is_numeric() && has_commas {
            // Where no number has a comma, a point is taken for the decimal mark, as in a profile.
            Some((as_wide_decimal(column), with_other_mark(column)))
        } else {
            None
        };
        readings.push(pair.map(|(own, other)| Readings { own: compile(&own), other: compile(&other) }));
    }
    let binding = Binding::of(contract);
    let mut bound = Vec::new();
    let mut found = vec![Support::Unneeded; readings.len()];
    read(Source { input, parsing, contract: Some(contract) }, |batch| {
        bound.extend(batch.names()[bound.len()..].iter().map(|name| binding.find(name)));
        for row in batch.rows().filter(|row| row.fault.is_none()) {
            for (column, kind, text) in row.cells() {
                if let Some(index) = bound[column]
                    && let Some(readings) = &readings[index]
                    && found[index] != Support::Proven
                {
                    found[index] = found[index].max(readings.support(kind, text));
                }
            }
        }
        Ok(())
    })?;
    Ok(found)
}

impl Readings {
    fn support(&self, kind: Kind, text: &str) -> Support {
        match (self.own.convert(kind, text), self.other.convert(kind, text)) {
            (Ok(_), Err(_)) => Support::Proven,
            (Ok(own), Ok(other)) if own != other => Support::Assumed,
            _ => Support::Unneeded,
        }
    }
}

fn with_day_and_month_swapped(column: &Column) -> Column {
    Column { formats: column.formats.iter().map(|format| swapped(format)).collect(), ..column.clone() }
}

/// The format as it is, if nobody writes it the other way: with a month's name, the year first, or `dd.MM.`.
fn swapped(format: &str) -> String {
    let is_certain = format.contains("MMM") || format.starts_with("yyyy") || format.contains("d.M");
    if is_certain || !format.contains('d') {
        return format.to_owned();
    }
    let mut is_quoted = false;
    let swap = |letter| {
        is_quoted ^= letter == '\'';
        match letter {
            'd' if !is_quoted => 'M',
            'M' if !is_quoted => 'd',
            other => other,
        }
    };
    format.chars().map(swap).collect()
}

fn has_decimal_comma(column: &Column) -> bool {
    column.decimal_separator.map_or(column.thousands_separator == Some('.'), |mark| mark == ',')
}

fn has_comma_in_numbers(column: &Column) -> bool {
    has_decimal_comma(column) || column.thousands_separator == Some(',')
}

/// So that neither reading is ruled out by the column's own range, or for having a fraction.
fn as_wide_decimal(column: &Column) -> Column {
    let wide = Column::new("", "", DataType::Decimal { precision: limits::DECIMAL_DIGITS, scale: 18 });
    Column { kind: wide.kind, precision: wide.precision, scale: wide.scale, ..column.clone() }
}

fn with_other_mark(column: &Column) -> Column {
    let [mark, group] = if has_decimal_comma(column) { ['.', ','] } else { [',', '.'] };
    let space = column.thousands_separator.filter(|own| !matches!(own, '.' | ','));
    Column {
        decimal_separator: Some(mark),
        thousands_separator: space.or(Some(group)),
        ..as_wide_decimal(column)
    }
}
