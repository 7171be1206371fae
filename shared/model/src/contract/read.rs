//! Reads a contract that a person wrote, without stopping at the first fault.

use serde_json::{Map, Value, json};

use super::column::Column;
use super::document::Contract;
use super::expressions::Derived;
use super::fault::Fault;
use super::fields::{parse, read_fields, read_list, take_list};
use super::options::ContractOption;
use super::part::Part;
use super::source;
use crate::Parsing;

/// Returns all of the contract that can be read, and a fault for each field that cannot.
pub fn read(bytes: &[u8]) -> (Contract, Vec<Fault>) {
    match parse(bytes) {
        Ok(fields) => read_contract_fields(fields),
        Err(fault) => (Contract::default(), vec![fault]),
    }
}

/// Does as [`read`] for the contract of a file that is read by `known`, from which it completes `source`.
pub fn read_for(bytes: &[u8], known: &Parsing) -> (Contract, Vec<Fault>) {
    let mut fields = match parse(bytes) {
        Ok(fields) => fields,
        Err(fault) => return (Contract::default(), vec![fault]),
    };
    let given = fields.shift_remove("source").unwrap_or_default();
    let (mut contract, mut faults) = read_contract_fields(fields);
    match source::complete(given, known, &contract) {
        Ok(source) => contract.source = Some(source),
        Err(error) => {
            contract.source = Some(known.clone());
            faults.push(Fault::new(format!("`source`: {error}")).in_part(Part::Source));
        }
    }
    (contract, faults)
}

/// Whether a contract leaves some of its `source` to what is found in the file.
pub fn has_partial_source(bytes: &[u8]) -> bool {
    parse(bytes).is_ok_and(|fields| fields.get("source").is_none_or(source::is_partial))
}

fn read_contract_fields(mut fields: Map<String, Value>) -> (Contract, Vec<Fault>) {
    let columns = take_list(&mut fields, "columns");
    let derived = take_list(&mut fields, "derived");

    let (mut contract, mut faults) =
        read_fields::<Contract>(fields, &names_of(Contract::OPTIONS), &contract_placeholders());
    let column_options = names_of(Column::OPTIONS);
    contract.columns =
        read_list(columns, "column", Part::Column, "source_name", &mut faults, |number, fields| {
            read_fields(fields, &column_options, &column_placeholders(number))
        });
    contract.derived =
        read_list(derived, "derived column", Part::Derived, "target_name", &mut faults, |_, fields| {
            Derived::from_fields(fields)
        });
    (contract, faults)
}

fn names_of(options: &[ContractOption]) -> Vec<&'static str> {
    options.iter().map(|option| option.name).collect()
}

/// Stand-in values for the fields without which serde cannot read a contract.
fn contract_placeholders() -> Value {
    json!({"entity": "", "columns": []})
}

/// Stand-in values for the fields without which serde cannot read a column. `number` counts from 1.
fn column_placeholders(number: usize) -> Value {
    json!({"source_name": format!("column {number}"), "type": "string"})
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json_schema;

    fn field_names(object: &Value) -> Value {
        let names: Vec<&String> = object.as_object().unwrap().keys().collect();
        json!(names)
    }

    #[test]
    fn exactly_the_required_fields_have_placeholders() {
        assert_eq!(field_names(&contract_placeholders()), json_schema::<Contract>()["required"]);
        assert_eq!(field_names(&column_placeholders(1)), json_schema::<Column>()["required"]);
    }

    #[test]
    fn a_fault_names_its_column_by_name_or_else_by_number() {
        let json = json!({"columns": [{"source_name": "A"}, {"type": "date", "colour": "red"}, 7]});
        let (contract, faults) = read(json.to_string().as_bytes());

        let expected = [
            "`entity` is missing",
            "column \"A\": `type` is missing",
            "column 2: `source_name` is missing",
            "column 2: unknown field \"colour\"",
            "column 3: expected an object",
        ];
        assert_eq!(Fault::texts(&faults), expected);
        assert_eq!(contract.columns.len(), 2);
    }
}
