//! Completes the `source` that a person wrote, from how the version's file was found to be read.

use serde_json::{Value, json};

use super::document::Contract;
use crate::parsing::{Parsing, XSI_TYPE};
use crate::structure::Binding;

/// A `source` that is absent, or has no file type, only amends what was found.
pub(super) fn is_partial(given: &Value) -> bool {
    given.is_null() || given.as_object().is_some_and(|rules| !rules.contains_key("file_type"))
}

/// Returns the rules of `contract`, for which `given` was written. It is null if the contract has no `source`.
pub(super) fn complete(given: Value, known: &Parsing, contract: &Contract) -> serde_json::Result<Parsing> {
    if !is_partial(&given) {
        return Ok(with_declared_rules(serde_json::from_value(given)?, known));
    }

    let mut known = known.clone();
    // The columns that were found to add up may be those that are now unpivoted.
    if let Some(total) = &mut known.total_row
        && let Some(values_to) = given["unpivot"]["values_to"].as_str()
        && !total.sums.iter().any(|name| name == values_to)
        && total.sums.iter().any(|name| Binding::of(contract).find(name).is_none())
    {
        total.sums.push(values_to.to_owned());
    }
    contract.drop_rules_for_other_columns(&mut known);
    if given.is_null() {
        drop_stricter_rules(contract, &mut known);
    }
    if given.get("header_row").is_some() {
        known.header_rows = None;
    }
    if given.get("record_path").is_some_and(|path| path.as_str() != known.record_path.as_deref()) {
        known.record_form = None;
        known.names_path = None;
    }
    let mut rules = json!(known);
    if let (Value::Object(rules), Value::Object(given)) = (&mut rules, given) {
        rules.extend(given);
        // A null takes a guess back.
        rules.retain(|_, value| !value.is_null());
    }
    serde_json::from_value(rules)
}

/// Fills in only what a manifest declares, so that a contract with a whole `source` reads as it was written to.
fn with_declared_rules(given: Parsing, known: &Parsing) -> Parsing {
    if given.file_type != known.file_type {
        return given;
    }
    let known = known.clone();
    Parsing {
        sheet_name: given.sheet_name.or(known.sheet_name),
        delimiter: given.delimiter.or(known.delimiter),
        encoding: given.encoding.or(known.encoding),
        has_header: given.has_header.or(known.has_header),
        record_path: given.record_path.or(known.record_path),
        left_margin: given.left_margin.or(known.left_margin),
        ..given
    }
}

/// A contract that says nothing of its source was written for the cells as they are stored, so it takes no rule
/// that would refuse a row which its columns accept.
fn drop_stricter_rules(contract: &Contract, known: &mut Parsing) {
    known.suspect_rows = None;
    known.zero_masks = false;
    known.xsi_type &= contract.columns.iter().any(|column| column.source_name.ends_with(XSI_TYPE));
}

impl Contract {
    /// Takes out of `source` what it says of columns that this contract lacks, or does not read as numbers.
    pub fn drop_rules_for_other_columns(&self, source: &mut Parsing) {
        let binding = Binding::of(self);
        let is_numeric = |name: &str| binding.find(name).is_some_and(|at| self.columns[at].kind.is_numeric());

        source.skip_rows.retain(|rule| binding.find(&rule.column).is_some());
        source.unpivot.take_if(|unpivot| binding.find(&unpivot.names_to).is_none());
        source.total_row.take_if(|total| binding.find(&total.column).is_none());
        if let Some(total) = &mut source.total_row {
            total.sums.retain(|name| is_numeric(name));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::{Column, DataType};

    #[test]
    fn a_partial_source_amends_the_guesses_and_a_whole_one_takes_none() {
        let total_row = json!({"column": "Item", "pattern": "Total", "sums": ["Qty"]});
        let known = json!({
            "file_type": "csv", "delimiter": ";", "header_row": 2, "header_rows": 2,
            "total_row": {"column": "Item", "pattern": "Total", "sums": ["Qty", "Item", "Gone"]},
        });
        let cases = [
            (Value::Null, json!({"header_row": 2, "header_rows": 2, "total_row": total_row})),
            (json!({"header_row": 5}), json!({"header_row": 5, "total_row": total_row})),
            (json!({"total_row": null}), json!({"header_row": 2, "header_rows": 2})),
            (json!({"file_type": "csv"}), json!({})),
        ];

        let known: Parsing = serde_json::from_value(known).unwrap();
        let columns =
            vec![Column::new("Item", "item", DataType::String), Column::new("Qty", "qty", DataType::Integer)];
        let contract = Contract { columns, ..Contract::default() };
        for (given, mut expected) in cases {
            expected["file_type"] = json!("csv");
            expected["delimiter"] = json!(";");
            assert_eq!(json!(complete(given.clone(), &known, &contract).unwrap()), expected, "{given}");
        }
    }
}
