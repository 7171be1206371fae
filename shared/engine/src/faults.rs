//! Finds all that is wrong with a contract or a model, before any file is read.

use fleet_formats::TextPattern;
use fleet_model::Parsing;
use fleet_model::contract::{Column, Contract, Fault, Part};
use fleet_model::models::Model;
use fleet_model::names::quoted;

use crate::plan::Formulas;
use crate::value::Converter;

/// Lists every fault of a contract: in its form, and in the formats, patterns, values and expressions that it gives.
pub fn contract_faults(contract: &Contract) -> Vec<Fault> {
    let mut faults = contract.form_faults();
    if let Some(source) = &contract.source {
        faults.extend(pattern_faults(source));
    }
    for (index, column) in contract.columns.iter().enumerate() {
        faults.extend(column_faults(column, "column", Part::Column(index)));
    }
    for (index, derived) in contract.derived.iter().enumerate() {
        faults.extend(column_faults(&derived.column, "derived column", Part::Derived(index)));
    }
    faults.extend(expression_faults(contract));
    faults
}

fn pattern_faults(source: &Parsing) -> Vec<Fault> {
    let mut faults = Vec::new();
    let mut check = |rule: &str, part: Part, option: &str, pattern: &str| {
        if let Err(problem) = TextPattern::compile(pattern) {
            let fault = Fault::at(option, format!("the pattern {} {problem}", quoted(pattern)));
            faults.push(fault.in_part(part).led_in_by(&format!("`{rule}`: ")));
        }
    };
    if let Some(total) = &source.total_row {
        check("total_row", Part::TotalRow, "pattern", &total.pattern);
    }
    for (index, rule) in source.skip_rows.iter().enumerate() {
        check("skip_rows", Part::SkipRule(index), "pattern", &rule.pattern);
    }
    if let Some(unpivot) = &source.unpivot {
        check("unpivot", Part::Unpivot, "columns", &unpivot.columns);
    }
    faults
}

fn column_faults(column: &Column, kind: &str, part: Part) -> Vec<Fault> {
    // The kind of file makes no difference to a column's faults.
    let marks_text = false;
    let (_, faults) = Converter::compile(column, marks_text);
    let lead_in = format!("{kind} {}: ", quoted(&column.source_name));
    faults.into_iter().map(|fault| fault.in_part(part).led_in_by(&lead_in)).collect()
}

/// Lists the first fault of each of the contract's expressions.
pub fn expression_faults(contract: &Contract) -> Vec<Fault> {
    Formulas::compile(contract).err().unwrap_or_default()
}

/// Lists every fault that a model has by itself, without regard to those that it references.
pub fn model_faults(model: &Model) -> Vec<String> {
    [model.own_faults(), Fault::texts(&contract_faults(&model.as_contract()))].concat()
}
