//! Finds out which of two contracts for the same columns spells dates, numbers and booleans as a file does.
//!
//! Only spelling counts. A column that one contract keeps as text, or holds to looser rules, proves nothing for it.

use std::cmp::Ordering;
use std::mem::discriminant;

use fleet_formats::{Result, SourceFile};
use fleet_model::contract::{Column, Contract};
use fleet_model::structure::Binding;

use crate::ambiguity::as_wide_decimal;
use crate::bound_cells::for_each_bound_cell;
use crate::drift::can_drift_by_type;
use crate::value::Converter;

/// What a file's values say of its own contract and a rival.
#[derive(Debug, PartialEq)]
pub enum Preference {
    /// They fit its own contract better, or both contracts read them alike.
    Own,
    Rival,
    /// They fit both as well, but some in the column with this source name would mean something else.
    Ambiguous(String),
}

/// One column, as each of the contracts spells it.
pub struct Difference {
    own: Column,
    rival: Column,
}

/// Lists the typed columns that `rival` spells in another way than `own`.
pub fn differences(own: &Contract, rival: &Contract) -> Vec<Difference> {
    let binding = Binding::of(rival);
    let mut differences = Vec::new();
    for column in own.columns.iter().filter(|column| can_drift_by_type(column)) {
        let counterpart = binding.find(&column.source_name).map(|index| &rival.columns[index]);
        if let Some(counterpart) = counterpart.filter(|counterpart| can_drift_by_type(counterpart)) {
            let difference =
                Difference { own: spelled_as(column, column), rival: spelled_as(column, counterpart) };
            if difference.own != difference.rival {
                differences.push(difference);
            }
        }
    }
    differences
}

/// The size of a number is no part of its spelling.
fn spelled_as(column: &Column, other: &Column) -> Column {
    let spelled = Column {
        kind: other.kind,
        formats: other.formats.clone(),
        decimal_separator: other.decimal_separator,
        thousands_separator: other.thousands_separator,
        currency: other.currency.clone(),
        negative: other.negative,
        percent: other.percent,
        true_values: other.true_values.clone(),
        false_values: other.false_values.clone(),
        ..column.clone()
    };
    if spelled.kind.is_numeric() { as_wide_decimal(&spelled) } else { spelled }
}

/// Reads all of the file, by its own contract.
pub fn prefer(source: SourceFile, differences: &[Difference]) -> Result<Preference> {
    let compile = |column: &Column| Converter::compile(column, source.parsing.file_type.marks_text()).0;
    let converters: Vec<_> =
        differences.iter().map(|column| (compile(&column.own), compile(&column.rival))).collect();
    let binding = Binding::new(differences.iter().map(|column| column.own.source_name.as_str()));

    let mut only_own = 0_u64;
    let mut only_rival = 0_u64;
    let mut ambiguous_column = None;
    for_each_bound_cell(source, &binding, |position, kind, text| {
        let (own, rival) = &converters[position];
        match (own.convert(kind, text), rival.convert(kind, text)) {
            (Ok(_), Err(_)) => only_own += 1,
            (Err(_), Ok(_)) => only_rival += 1,
            (Ok(own), Ok(rival)) if own != rival && discriminant(&own) == discriminant(&rival) => {
                ambiguous_column.get_or_insert(position);
            }
            _ => {}
        }
    })?;
    Ok(match (only_own.cmp(&only_rival), ambiguous_column) {
        (Ordering::Less, _) => Preference::Rival,
        (Ordering::Equal, Some(position)) => {
            Preference::Ambiguous(differences[position].own.source_name.clone())
        }
        _ => Preference::Own,
    })
}
