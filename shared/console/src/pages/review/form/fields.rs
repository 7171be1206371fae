//! Says which fields each part of a contract has, what they are called, and where the part lies in the JSON.
//!
//! Those of the contract and of its columns come from the options that `fleet_model::contract` declares.

use fleet_model::contract::Control::{Choice, Count, Expression, Flag, List, Text};
use fleet_model::contract::{
    Column, Contract, ContractOption, Control, Derived, Part, Severity, variant_names, variant_names_or_none,
};
use fleet_model::parsing::{MAX_HEADER_ROWS, RecordForm, SuspectRows};
use serde_json::{Map, Value};

use crate::pages::parts::items;

#[derive(Clone, Copy)]
pub struct Field {
    /// The option's name in the contract's JSON.
    pub option: &'static str,
    pub label: &'static str,
    pub control: Control,
    pub is_detail: bool,
    /// The part cannot be read without the option, so an empty field gives it an empty value.
    pub is_needed: bool,
}

impl Field {
    pub fn is_flag(&self) -> bool {
        matches!(self.control, Control::Flag | Control::OppositeFlag)
    }

    /// The name under which the form sends it.
    pub fn name_in(&self, part: Part) -> String {
        format!("{}{}", prefix_of(part), self.option)
    }
}

const fn optional(option: &'static str, label: &'static str, control: Control) -> Field {
    Field { option, label, control, is_detail: false, is_needed: false }
}

const fn needed(option: &'static str, label: &'static str, control: Control) -> Field {
    Field { is_needed: true, ..optional(option, label, control) }
}

/// It is no option of a column, and says whether the contract's `primary_key` lists the column.
pub const KEY: Field = optional("key", "Key", Flag);

/// The sheet, and whether there is a header, are chosen on the sheet itself.
const SOURCE: &[Field] = &[
    optional("delimiter", "Delimiter", Text),
    optional("encoding", "Encoding", Text),
    optional("header_row", "Header row", Count(u64::MAX)),
    optional("header_rows", "Rows of the header", Count(MAX_HEADER_ROWS as u64)),
    optional("left_margin", "Empty columns at the left", Count(u64::MAX)),
    optional("record_path", "Records are at", Text),
    optional("record_form", "Form of the records", Choice(variant_names_or_none::<RecordForm>)),
    optional("names_path", "Names are at", Text),
    optional("explode", "A row for each item of", Text),
    optional("suspect_rows", "Rows that seem shifted", Choice(variant_names_or_none::<SuspectRows>)),
    optional("skip_notes", "Skip notes below the table", Flag),
    optional("skip_repeated_header", "Skip a repeated header", Flag),
    optional("zero_masks", "Keep zeros that Excel shows", Flag),
    optional("xsi_type", "Make a column of xsi:type", Flag),
];
const TOTAL_ROW: &[Field] = &[
    needed("column", "Column of its label", Text),
    needed("pattern", "Pattern of its label", Text),
    needed("sums", "Columns that it sums", List),
];
const SKIP_RULE: &[Field] = &[needed("column", "Column", Text), needed("pattern", "Pattern", Text)];
const UNPIVOT: &[Field] = &[
    needed("columns", "Pattern of the columns' names", Text),
    needed("names_to", "Their names go to", Text),
    needed("values_to", "Their values go to", Text),
];
const NAMED_FIELDS: &[Field] = &[
    needed("element", "Element", Text),
    needed("name", "Its name is in", Text),
    optional("value", "Its value is in", Text),
];
const EXPRESSION: Field = needed("expression", "Expression", Expression);
const CHECK: &[Field] = &[
    needed("name", "Name", Text),
    optional("severity", "If it fails", Choice(variant_names::<Severity>)),
    optional("message", "Message to the sender", Text),
    EXPRESSION,
];

/// The fields that say how a value is spelled come before those that hold such a value.
pub fn fields_of(part: Part) -> Vec<Field> {
    match part {
        Part::Contract => declared(Contract::OPTIONS),
        Part::Source => SOURCE.to_vec(),
        Part::TotalRow => TOTAL_ROW.to_vec(),
        Part::SkipRule(_) => SKIP_RULE.to_vec(),
        Part::Unpivot => UNPIVOT.to_vec(),
        Part::NamedFields => NAMED_FIELDS.to_vec(),
        Part::Column(_) => declared(Column::OPTIONS),
        Part::Derived(_) => {
            let options = Derived::option_names();
            let mut fields = declared(Column::OPTIONS);
            fields.retain(|field| field.option == "target_name" || options.contains(&field.option));
            fields.push(EXPRESSION);
            fields
        }
        Part::Check(_) | Part::FileCheck(_) => CHECK.to_vec(),
        Part::ModelColumn(_) => Vec::new(),
    }
}

fn declared(options: &[ContractOption]) -> Vec<Field> {
    let mut fields = Vec::new();
    for option in options {
        if let Some(form) = option.form_field {
            fields
                .push(Field { is_detail: form.is_detail, ..optional(option.name, form.label, form.control) });
        }
    }
    fields
}

/// What the page calls an option of the contract, of a column or of `source`.
pub fn label_of(option: &str) -> Option<&'static str> {
    let without_field = match option {
        "primary_key" => "Key",
        "source_name" => "Name in the file",
        "sheet_name" => "Sheet",
        "has_header" => "Header",
        "columns" => "Columns",
        "derived" => "Derived column",
        "checks" => "Check of each row",
        "file_checks" => "Check of the file",
        "total_row" => "Total row",
        "skip_rows" => "Rows to skip",
        "unpivot" => "Columns turned into rows",
        "named_fields" => "Fields as name and value",
        _ => {
            let parts = [
                Part::Column(0),
                Part::Contract,
                Part::Source,
                Part::Check(0),
                Part::TotalRow,
                Part::Unpivot,
            ];
            let field = parts.into_iter().flat_map(fields_of).find(|field| field.option == option);
            return field.map(|field| field.label);
        }
    };
    Some(without_field)
}

/// Every part that the contract has.
pub fn parts_of(contract: &Value) -> Vec<Part> {
    let mut parts = vec![Part::Contract, Part::Source, Part::TotalRow, Part::Unpivot, Part::NamedFields];
    parts.retain(|part| contract.pointer(&pointer_of(*part)).is_some());
    for part_at in [Part::SkipRule, Part::Column, Part::Derived, Part::Check, Part::FileCheck] {
        let list = contract.pointer(list_pointer(part_at(0)).unwrap_or_default());
        parts.extend((0..list.map_or(0, |list| items(list).len())).map(part_at));
    }
    parts
}

/// The JSON pointer of the list that the part is an item of, if it is one.
pub fn list_pointer(part: Part) -> Option<&'static str> {
    match part {
        Part::SkipRule(_) => Some("/source/skip_rows"),
        Part::Column(_) => Some("/columns"),
        Part::Derived(_) => Some("/derived"),
        Part::Check(_) => Some("/checks"),
        Part::FileCheck(_) => Some("/file_checks"),
        _ => None,
    }
}

/// A model's column has a pointer that leads nowhere, since the contract does not hold it.
pub fn pointer_of(part: Part) -> String {
    match part {
        Part::Contract => String::new(),
        Part::Source => "/source".into(),
        Part::TotalRow => "/source/total_row".into(),
        Part::Unpivot => "/source/unpivot".into(),
        Part::NamedFields => "/source/named_fields".into(),
        Part::ModelColumn(index) => format!("/model/{index}"),
        Part::SkipRule(index)
        | Part::Column(index)
        | Part::Derived(index)
        | Part::Check(index)
        | Part::FileCheck(index) => format!("{}/{index}", list_pointer(part).unwrap_or_default()),
    }
}

/// The part's JSON, or null if the contract lacks it.
pub fn options_of(contract: &Value, part: Part) -> &Value {
    contract.pointer(&pointer_of(part)).unwrap_or(&Value::Null)
}

pub fn options_mut(contract: &mut Value, part: Part) -> Option<&mut Map<String, Value>> {
    contract.pointer_mut(&pointer_of(part))?.as_object_mut()
}

/// That of a column is short, since a form may have 50,000 of their fields.
fn prefix_of(part: Part) -> String {
    match part {
        Part::Contract => String::new(),
        Part::Column(index) => format!("c{index}."),
        _ => format!("{}.", pointer_of(part)[1..].replace('/', ".")),
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::{Parsing, json_schema};

    use super::*;

    #[test]
    fn the_page_can_set_every_option_that_a_person_chooses() {
        let set_by_fleet = [
            "$schema",
            "internal_contract_id",
            "company_id",
            "tenant_id",
            "dataset",
            "schema_version",
            "schema_hash",
            "revision",
            "model_revision",
            "format",
            "source",
            "file_type",
        ];
        for schema in [json_schema::<Contract>(), json_schema::<Column>(), json_schema::<Parsing>()] {
            for option in schema["properties"].as_object().unwrap().keys() {
                assert!(label_of(option).is_some() || set_by_fleet.contains(&option.as_str()), "{option}");
            }
        }
    }
}
