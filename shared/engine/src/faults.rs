//! Finds all that is wrong with a contract or a model, before any file is read.

use fleet_formats::TextPattern;
use fleet_model::contract::Contract;
use fleet_model::models::Model;
use fleet_model::names::quoted;

use crate::plan::Formulas;
use crate::value::Converter;

/// Lists every fault of a contract: in its form, and in the formats, patterns, values and expressions that it gives.
pub fn contract_faults(contract: &Contract) -> Vec<String> {
    let mut faults = contract.form_faults();
    if let Some(source) = &contract.source {
        let total = source.total_row.iter().map(|total| ("total_row", &total.pattern));
        let skipped = source.skip_rows.iter().map(|rule| ("skip_rows", &rule.pattern));
        let unpivoted = source.unpivot.iter().map(|unpivot| ("unpivot", &unpivot.columns));
        for (option, pattern) in total.chain(skipped).chain(unpivoted) {
            if let Err(problem) = TextPattern::compile(pattern) {
                faults.push(format!("`{option}`: the pattern {} {problem}", quoted(pattern)));
            }
        }
    }

    // The kind of file makes no difference to a column's faults.
    let marks_text = false;
    let read = contract.columns.iter().map(|column| ("column", column));
    let derived = contract.derived.iter().map(|derived| ("derived column", &derived.column));
    for (kind, column) in read.chain(derived) {
        let (_, column_faults) = Converter::compile(column, marks_text);
        for fault in column_faults {
            faults.push(format!("{kind} {}: {fault}", quoted(&column.source_name)));
        }
    }
    faults.extend(expression_faults(contract));
    faults
}

/// Lists the first fault of each of the contract's expressions.
pub fn expression_faults(contract: &Contract) -> Vec<String> {
    Formulas::compile(contract).err().unwrap_or_default()
}

/// Lists every fault that a model has by itself, without regard to those that it references.
pub fn model_faults(model: &Model) -> Vec<String> {
    [model.own_faults(), contract_faults(&model.as_contract())].concat()
}
