//! Tries values against a column outside validation: a file's against several readings, or one that is being typed.

use fleet_formats::{Kind, Result, SourceFile};
use fleet_model::contract::{Column, Contract, DataType};
use fleet_model::structure::Binding;

use crate::bound_cells::for_each_bound_cell;
use crate::value::{Converter, Value, Violation};

/// Counts the values that each candidate would refuse.
///
/// `candidates` has one list for each column of interest, and the candidates in a list share their
/// `source_name`. The result has one count in the place of each candidate.
pub fn count_misfits(source: SourceFile, candidates: &[Vec<Column>]) -> Result<Vec<Vec<u64>>> {
    let marks_text = source.parsing.file_type.marks_text();
    let mut names = Vec::new();
    let mut converters = Vec::new();
    let mut counts = Vec::new();
    for readings in candidates {
        names.push(readings.first().map_or("", |column| column.source_name.as_str()));
        converters.push(compile_all(readings, marks_text));
        counts.push(vec![0_u64; readings.len()]);
    }

    let binding = Binding::new(names.into_iter());
    for_each_bound_cell(source, &binding, |position, kind, text| {
        // Every candidate refuses a broken cell, so it says nothing about which is best.
        if kind == Kind::Broken {
            return;
        }
        for (converter, count) in converters[position].iter().zip(&mut counts[position]) {
            if converter.convert(kind, text).is_err() {
                *count += 1;
            }
        }
    })?;
    Ok(counts)
}

/// Says what is wrong with `text` as a cell of the contract's `column`, in words that follow the value. Rules that
/// compare cells or rows need the whole file, and are not tried.
pub fn problem_of_cell(contract: &Contract, column: &Column, text: &str) -> Option<String> {
    let marks_text = contract.source.as_ref().is_some_and(|source| source.file_type.marks_text());
    let (converter, _faults) = Converter::compile(column, marks_text);
    let converted = if text.is_empty() { Ok(Value::Null) } else { converter.convert(Kind::Text, text) };
    let is_needed = contract.requires(column) && matches!(converter.default(), Value::Null);
    let violation = match converted {
        Ok(Value::Null) if is_needed => Violation::required(),
        Ok(value) => converter.check(&value).err()?,
        Err(violation) => violation,
    };
    Some(format!("{} (expected {})", violation.problem, violation.expected))
}

/// Reads a value that a person has copied from the warehouse, and spells it as a record does. The error says what is
/// wrong with it, in words that follow the value.
pub fn standard_spelling(data_type: DataType, text: &str) -> std::result::Result<String, String> {
    if data_type == DataType::String && !text.contains('\0') {
        return Ok(text.to_owned());
    }
    let marks_text = false;
    let (converter, _faults) = Converter::compile(&Column::new("", "", data_type), marks_text);
    match converter.convert(Kind::Text, text) {
        Ok(value) => value.to_text().ok_or_else(|| "is empty".into()),
        Err(violation) => Err(format!("{} (expected {})", violation.problem, violation.expected)),
    }
}

fn compile_all(columns: &[Column], marks_text: bool) -> Vec<Converter> {
    let mut converters = Vec::new();
    for column in columns {
        let (converter, _faults) = Converter::compile(column, marks_text);
        converters.push(converter);
    }
    converters
}
