//! Checks that the rules by which a contract finds and reshapes its table suit its file type and its columns.

use crate::contract::{Column, Contract, Fault, Part};
use crate::names::quoted;
use crate::parsing::{MAX_HEADER_ROWS, Parsing, RecordForm, TotalRow, Unpivot};
use crate::structure::Binding;

pub(super) fn faults(source: &Parsing, contract: &Contract) -> Vec<Fault> {
    let binding = Binding::of(contract);
    let column_named = |name: &str| binding.find(name).map(|index| &contract.columns[index]);
    let mut faults = Vec::new();

    if source.header_row == Some(0) {
        faults.push(Fault::at("header_row", "`header_row` is counted from 1").in_part(Part::Source));
    }
    if source.header_rows.is_some_and(|rows| !(1..=MAX_HEADER_ROWS).contains(&rows)) {
        faults.push(
            Fault::at("header_rows", format!("`header_rows` must be from 1 to {MAX_HEADER_ROWS}"))
                .in_part(Part::Source),
        );
    }
    if source.explode.is_some() && source.file_type.is_grid() {
        faults.push(
            Fault::at("explode", "`explode` applies only to JSON, JSON Lines and XML").in_part(Part::Source),
        );
    }
    if source.total_row.is_some() && !source.file_type.is_grid() {
        faults.push(Fault::new("`total_row` applies only to CSV and Excel").in_part(Part::TotalRow));
    }
    if source.names_path.is_some() && source.record_form != Some(RecordForm::Arrays) {
        faults.push(
            Fault::at("names_path", "`names_path` needs the `record_form` `arrays`").in_part(Part::Source),
        );
    }

    for NamedColumn { rule, part, option, name } in named_columns(source) {
        if column_named(name).is_none() {
            faults.push(
                Fault::at(
                    option,
                    format!("`{rule}` names {}, which is no column's source_name", quoted(name)),
                )
                .in_part(part),
            );
        }
    }
    for name in source.total_row.iter().flat_map(|total| &total.sums) {
        if column_named(name).is_some_and(|column| !column.kind.is_numeric()) {
            faults.push(
                Fault::at("sums", format!("`total_row` sums {}, which does not hold numbers", quoted(name)))
                    .in_part(Part::TotalRow),
            );
        }
    }
    if let Some(unpivot) = &source.unpivot {
        let names = column_named(&unpivot.names_to);
        let values = column_named(&unpivot.values_to);
        if let Some(problem) = unpivot_fault(names, values) {
            faults.push(Fault::at("values_to", problem).in_part(Part::Unpivot));
        }
    }
    faults
}

/// A column's name, as one of a rule's options gives it.
struct NamedColumn<'a> {
    rule: &'static str,
    part: Part,
    option: &'static str,
    name: &'a str,
}

fn named_columns(source: &Parsing) -> Vec<NamedColumn<'_>> {
    let mut named = Vec::new();
    let mut add = |rule, part, option, name| named.push(NamedColumn { rule, part, option, name });
    if let Some(TotalRow { column, sums, .. }) = &source.total_row {
        add("total_row", Part::TotalRow, "column", column);
        for name in sums {
            add("total_row", Part::TotalRow, "sums", name);
        }
    }
    for (index, rule) in source.skip_rows.iter().enumerate() {
        add("skip_rows", Part::SkipRule(index), "column", &rule.column);
    }
    if let Some(Unpivot { names_to, values_to, .. }) = &source.unpivot {
        add("unpivot", Part::Unpivot, "names_to", names_to);
        add("unpivot", Part::Unpivot, "values_to", values_to);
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
            let found = Fault::texts(&faults(&serde_json::from_value(source).unwrap(), &contract));
            assert_eq!(found.len(), usize::from(expected.is_some()), "{found:?}");
            assert!(expected.is_none_or(|words| found[0].contains(words)), "{found:?}");
        }
    }
}
