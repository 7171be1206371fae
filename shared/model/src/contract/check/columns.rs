//! Checks a contract's columns as a list: their number, their names, and each one's options.

use std::collections::HashSet;

use super::column_options;
use super::warehouse_names::name_fault;
use crate::contract::{Column, Contract, Fault, Part};
use crate::limits;
use crate::names::{comparable, quoted};

pub(super) fn faults(contract: &Contract) -> Vec<Fault> {
    let mut faults = size_faults(contract);

    let mut source_names = HashSet::new();
    let mut target_names = HashSet::new();
    for (index, column) in contract.columns.iter().enumerate() {
        let mut column_faults = column_options::faults(column);

        let is_new_source_name = source_names.insert(compared_source_name(contract, column));
        if !is_new_source_name {
            column_faults.push(Fault::new("an earlier column has this source_name"));
        }
        if !column.ignore {
            column_faults.extend(target_name_faults(&column.target_name, &target_names));
            target_names.insert(column.target_name.as_str());
        }

        for fault in column_faults {
            let lead_in = format!("column {}: ", quoted(&column.source_name));
            faults.push(fault.in_part(Part::Column(index)).led_in_by(&lead_in));
        }
    }

    for (index, derived) in contract.derived.iter().enumerate() {
        let mut column_faults = column_options::faults(&derived.column);
        column_faults.extend(target_name_faults(derived.name(), &target_names));
        target_names.insert(derived.name());
        for fault in column_faults {
            let lead_in = format!("derived column {}: ", quoted(derived.name()));
            faults.push(fault.in_part(Part::Derived(index)).led_in_by(&lead_in));
        }
    }
    faults
}

fn size_faults(contract: &Contract) -> Vec<Fault> {
    let mut faults = Vec::new();
    if contract.published().next().is_none() {
        faults.push(Fault::new("there is no column to publish"));
    }

    let count = contract.columns.len() + contract.derived.len();
    if count > limits::COLUMNS {
        faults.push(Fault::new(format!("there are {count} columns, and the limit is {}", limits::COLUMNS)));
    }

    let name_bytes: usize = contract.published().map(|column| column.target_name.len()).sum();
    if name_bytes > limits::ALL_NAMES_BYTES {
        faults
            .push(Fault::new(format!("the target names together exceed {} bytes", limits::ALL_NAMES_BYTES)));
    }
    faults
}

/// The form in which no two source names may be equal. Only a grid's names are compared loosely, since JSON and
/// XML may really have two fields that differ only in case.
fn compared_source_name(contract: &Contract, column: &Column) -> String {
    match &contract.source {
        Some(source) if source.file_type.is_grid() => comparable(&column.source_name),
        _ => column.source_name.clone(),
    }
}

fn target_name_faults(name: &str, earlier_names: &HashSet<&str>) -> Vec<Fault> {
    if name.is_empty() {
        return vec![Fault::at("target_name", "`target_name` is missing")];
    }

    let mut faults = Vec::new();
    if let Some(fault) = name_fault(name) {
        faults.push(Fault::at("target_name", format!("target_name {fault}")));
    }
    if earlier_names.contains(name) {
        faults.push(Fault::at(
            "target_name",
            format!("an earlier column has the target_name {}", quoted(name)),
        ));
    }
    faults
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::DataType;
    use crate::{FileType, Parsing};

    #[test]
    fn source_names_that_differ_only_in_case_clash_only_in_a_grid() {
        let cases = [
            (FileType::Csv, vec!["column \"ID\": an earlier column has this source_name"]),
            (FileType::Json, vec![]),
        ];
        for (file_type, expected) in cases {
            let contract = Contract {
                source: Some(Parsing::of(file_type)),
                columns: vec![
                    Column::new("id", "a", DataType::String),
                    Column::new("ID", "b", DataType::String),
                ],
                ..Contract::default()
            };
            assert_eq!(Fault::texts(&faults(&contract)), expected);
        }
    }
}
