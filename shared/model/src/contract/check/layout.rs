//! Checks that the rules by which a contract finds and reshapes its table suit its file type and its columns.

use crate::contract::{Column, Contract};
use crate::names::quoted;
use crate::parsing::{MAX_HEADER_ROWS, Parsing, RecordForm, TotalRow, Unpivot};
use crate::structure::Binding;

pub(super) fn faults(source: &Parsing, contract: &Contract) -> Vec<String> {
    let binding = Binding::of(contract);
    let column_named = |name: &str| binding.find(name).map(|index| &contract.columns[index]);
    let mut faults = Vec::new();

    if source.header_row == Some(0) {
        faults.push("`header_row` is counted from 1".into());
    }
    if source.header_rows.is_some_and(|rows| !(1..=MAX_HEADER_ROWS).contains(&rows)) {
        faults.push(format!("`header_rows` must be from 1 to {MAX_HEADER_ROWS}"));
    }
    if source.explode.is_some() && source.file_type.is_grid() {
        faults.push("`explode` applies only to JSON, JSON Lines and XML".into());
    }
    if source.total_row.is_some() && !source.file_type.is_grid() {
        faults.push("`total_row` applies only to CSV and Excel".into());
    }
    if source.names_path.is_some() && source.record_form != Some(RecordForm::Arrays) {
        faults.push("`names_path` needs the `record_form` `arrays`".into());
    }

    for (option, name) in named_columns(source) {
        if column_named(name).is_none() {
            faults.push(format!("`{option}` names {}, which is no column's source_name", quoted(name)));
        }
    }
    for name in source.total_row.iter().flat_map(|total| &total.sums) {
        if column_named(name).is_some_and(|column| !column.kind.is_numeric()) {
            faults.push(format!("`total_row` sums {}, which does not hold numbers", quoted(name)));
        }
    }
    if let Some(unpivot) = &source.unpivot {
        let names = column_named(&unpivot.names_to);
        let values = column_named(&unpivot.values_to);
        faults.extend(unpivot_fault(names, values));
    }
    faults
}

/// Each column that a rule names, with the rule's own name.
fn named_columns(source: &Parsing) -> Vec<(&'static str, &str)> {
    let mut named = Vec::new();
    if let Some(TotalRow { column, sums, .. }) = &source.total_row {
        named.push(("total_row", column.as_str()));
        named.extend(sums.iter().map(|name| ("total_row", name.as_str())));
    }
    for rule in &source.skip_rows {
        named.push(("skip_rows", rule.column.as_str()));
    }
    if let Some(Unpivot { names_to, values_to, .. }) = &source.unpivot {
        named.push(("unpivot", names_to.as_str()));
        named.push(("unpivot", values_to.as_str()));
    }
    named
}

fn unpivot_fault(names: Option<&Column>, values: Option<&Column>) -> Option<String> {
    let (names, values) = names.zip(values)?;
    if names.source_name == values.source_name {
        return Some("`unpivot` needs two different columns for `names_to` and `values_to`".into());
    }
    if names.fill_down || values.fill_down {
        return Some("`fill_down` does not apply to the columns that `unpivot` makes".into());
    }
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::contract::DataType;

    #[test]
    fn a_rule_must_suit_the_file_type_and_name_the_contracts_columns() {
        let cases = [
            (json!({"total_row": {"column": "item", "pattern": "Total", "sums": ["Qty"]}}), None),
            (
                json!({"total_row": {"column": "Qty", "pattern": "", "sums": ["Item"]}}),
                Some("not hold numbers"),
            ),
            (json!({"skip_rows": [{"column": "Store", "pattern": "x"}]}), Some(r#"names "Store""#)),
            (
                json!({"unpivot": {"columns": ".", "names_to": "Qty", "values_to": "qty"}}),
                Some("two different"),
            ),
            (json!({"explode": "lines"}), Some("only to JSON")),
            (json!({"header_row": 0}), Some("from 1")),
            (json!({"header_rows": 4}), Some("from 1 to 3")),
        ];
        let columns =
            vec![Column::new("Item", "item", DataType::String), Column::new("Qty", "qty", DataType::Integer)];
        let contract = Contract { columns, ..Contract::default() };
        for (mut source, expected) in cases {
            source["file_type"] = json!("csv");
            let found = faults(&serde_json::from_value(source).unwrap(), &contract);
            assert_eq!(found.len(), usize::from(expected.is_some()), "{found:?}");
            assert!(expected.is_none_or(|words| found[0].contains(words)), "{found:?}");
        }
    }
}
