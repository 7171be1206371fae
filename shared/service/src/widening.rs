//! Finds the wider types under which none of an upload's bad rows would be bad.

use fleet_engine::problem_of_cell;
use fleet_model::contract::{Column, Contract, DataType, Type};
use fleet_model::entity::widened;
use fleet_model::limits::DECIMAL_DIGITS;
use fleet_store::Result;
use fleet_store::records::{SchemaStatus, Upload};
use serde_json::Value;

use crate::fleet::Fleet;
use crate::masking::Masking;
use crate::{downloads, versions};

/// The types are chosen by this many bad rows. A trial of the amendment then reads them all.
const ROWS_LOOKED_AT: usize = 1000;
/// A decimal that grows gets this many digits in all if that is enough, so that it need not soon grow again.
const USUAL_PRECISION: u8 = 18;
const MAX_SCALE_TRIED: u8 = 12;
const TIMES_OF_DAY: [&str; 2] = [" HH:mm", " HH:mm:ss"];

/// A column of the contract, and the one that should take its place.
pub struct Widening {
    pub present: Column,
    pub wider: Column,
}

/// Returns nothing unless every bad cell is cured. Only types that the table takes without a breaking change are
/// offered, and none for a contract whose types are its model's.
pub fn cures(fleet: &Fleet, run: &Upload) -> Result<Vec<Widening>> {
    let Some(batch) = run.batch().filter(|_| run.has_rejected_rows()) else { return Ok(Vec::new()) };
    let version = versions::find(fleet, &batch.schema)?;
    let Some(version) = version.filter(|version| version.status == SchemaStatus::Approved) else {
        return Ok(Vec::new());
    };
    let contract = versions::contract(fleet, &version)?;
    if contract.model.is_some() {
        return Ok(Vec::new());
    }
    let rows = downloads::rejected_rows(fleet, run, &Masking::default(), ROWS_LOOKED_AT)?;
    Ok(cures_of_rows(&contract, &rows).unwrap_or_default())
}

/// `rows` are lines of `rejected-rows.jsonl`.
fn cures_of_rows(contract: &Contract, rows: &[Value]) -> Option<Vec<Widening>> {
    let mut bad_cells = Vec::new();
    for error in rows.iter().filter_map(|row| row["errors"].as_array()).flatten() {
        bad_cells.push((error["column"].as_str()?, error["value"].as_str()?));
    }

    let mut cures = Vec::new();
    for present in &contract.columns {
        let own_cells = bad_cells.iter().filter(|(name, _)| *name == present.source_name);
        let values: Vec<&str> = own_cells.map(|(_, value)| *value).collect();
        if values.is_empty() {
            continue;
        }
        let fits = |column: &Column, value: &str| problem_of_cell(contract, column, value).is_none();
        // A value that fits already was refused by a rule that compares cells or rows.
        if values.iter().any(|value| fits(present, value)) {
            return None;
        }
        let wider =
            wider_columns(present).into_iter().find(|wider| values.iter().all(|value| fits(wider, value)))?;
        cures.push(Widening { present: present.clone(), wider });
    }
    Some(cures)
}

/// The narrowest comes first.
fn wider_columns(present: &Column) -> Vec<Column> {
    if present.kind == Type::Date {
        let with_times =
            present.formats.iter().flat_map(|format| TIMES_OF_DAY.map(|time| format!("{format}{time}")));
        let formats = present.formats.iter().cloned().chain(with_times).collect();
        return vec![Column { kind: Type::Timestamp, formats, ..present.clone() }];
    }

    let mut columns = Vec::new();
    for precision in [USUAL_PRECISION, DECIMAL_DIGITS] {
        for scale in present.scale.unwrap_or(0)..=MAX_SCALE_TRIED {
            if let Some(data_type) = widened(present.data_type(), DataType::Decimal { precision, scale }) {
                let mut column = present.clone();
                column.set_type(data_type);
                columns.push(column);
            }
        }
    }
    columns
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_narrowest_type_that_cures_every_cell_is_offered() {
        let money = json!({"type": "decimal", "precision": 6, "scale": 2, "decimal_separator": ","});
        let cases = [
            (json!({"type": "integer"}), vec!["1.5", "2.25"], Some("decimal(21,2)")),
            (money.clone(), vec!["0,125"], Some("decimal(18,3)")),
            (money.clone(), vec!["1234567,5"], Some("decimal(18,2)")),
            (money.clone(), vec!["0,125", "free"], None),
            (money, vec!["1,5"], None),
            (json!({"type": "integer", "max": 9}), vec!["10"], None),
            (json!({"type": "date", "formats": ["dd.MM.yyyy"]}), vec!["01.02.2026 10:30"], Some("timestamp")),
            (json!({"type": "date"}), vec!["2026-02-30"], None),
            (json!({"type": "string", "max_length": 1}), vec!["ab"], None),
        ];
        for (mut column, values, expected) in cases {
            column["source_name"] = json!("V");
            let contract =
                Contract { columns: vec![serde_json::from_value(column).unwrap()], ..Contract::default() };
            let rows: Vec<Value> =
                values.iter().map(|value| json!({"errors": [{"column": "V", "value": value}]})).collect();

            let found = cures_of_rows(&contract, &rows).map(|cures| cures[0].wider.data_type().to_string());
            assert_eq!(found.as_deref(), expected, "{values:?}");
        }
    }
}
