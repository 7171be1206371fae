//! Checks that whatever validation accepts converts to Parquet, and reads back with the same value.

use fleet_engine::parquet::{Stored, scan};
use fleet_formats::Parallelism;
use fleet_model::FileType;
use fleet_model::contract::{Contract, DataType};
use proptest::prelude::*;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::properties::config;
use crate::support::{File, contract, csv, file, merged, one_column_contract, to_parquet};

/// Cells at the edges of each type: empty and JSON values, numbers, dates, times, and awkward text.
fn cells() -> impl Strategy<Value = Vec<String>> {
    let cell = prop_oneof![
        r#"|N/A| |null|true|FALSE|""|" "|\[""\]|"\\u(d800|dc00|00e9|0000)"|\["\\ud83d(\\ude9a)?"\]|\{"a": 1e400\}"#,
        r"[-+]?[0-9]{1,20}(\.[0-9]{1,8})?([eE][-+]?[0-9]{1,3})?|-0|-0\.0",
        r"(0001-01-01|2026-03-29|9999-12-31)([T ](00|02|23):30(:59(\.[0-9]{1,7})?)?(Z|[-+]1[0-4]:00)?)?",
        r"(00|23|24):59(:59(\.[0-9]{1,7})?)?",
        "[a \t\n\"\\\\\u{0}\u{7f}\u{2028}\u{feff}éß🚚]{1,6}",
    ];
    prop::collection::vec(cell, 1..40)
}

/// A column named `v`, of any type and with any of the options that change a value.
fn columns() -> impl Strategy<Value = Value> {
    let kinds = prop::sample::select(vec![
        json!({"type": "string"}),
        json!({"type": "json"}),
        json!({"type": "integer"}),
        json!({"type": "decimal", "precision": 38, "scale": 8}),
        json!({"type": "decimal", "precision": 4, "scale": 2}),
        json!({"type": "float"}),
        json!({"type": "boolean"}),
        json!({"type": "date"}),
        json!({"type": "time"}),
        json!({"type": "timestamp"}),
        json!({"type": "timestamp", "time_zone": "Europe/Oslo"}),
    ]);
    let options = prop::sample::select(vec![
        json!({}),
        json!({"default": ""}),
        json!({"value_map": {"N/A": ""}}),
        json!({"null_values": ["N/A"], "trim": true}),
        json!({"case": "upper"}),
    ]);
    (kinds, options, any::<bool>()).prop_map(|(kind, options, required)| {
        let column = json!({"source_name": "v", "target_name": "v", "required": required});
        merged(merged(column, kind), options)
    })
}

fn as_csv(cells: &[String]) -> File {
    let mut lines = vec!["id,v\n".to_owned()];
    for cell in cells {
        lines.push(format!("1,\"{}\"\n", cell.replace('"', "\"\"")));
    }
    csv(lines.concat())
}

/// A cell that is valid JSON goes in as it is, and any other goes in as a string.
fn as_json_lines(cells: &[String]) -> File {
    let mut lines = Vec::new();
    for cell in cells {
        let is_json = serde_json::from_str::<&RawValue>(cell).is_ok();
        if is_json {
            lines.push(format!("{{\"id\": 1, \"v\": {cell}}}\n"));
        } else {
            lines.push(format!("{}\n", json!({"id": 1, "v": cell})));
        }
    }
    file(FileType::Jsonl, lines.concat())
}

/// What Parquet must hold for a value that the records spell in this way.
fn expected_in_parquet(json: &str, data_type: DataType) -> String {
    let text: String = serde_json::from_str(json).unwrap_or_default();
    let stored = match data_type {
        _ if json == "null" => Stored::Null,
        DataType::Json => Stored::Text(json),
        DataType::String => Stored::Text(&text),
        DataType::Integer => Stored::Integer(json.parse().unwrap()),
        DataType::Float => Stored::Float(json.parse().unwrap()),
        DataType::Boolean => Stored::Boolean(json.parse().unwrap()),
        DataType::Decimal { scale, .. } => {
            let (whole, fraction) = json.split_once('.').unwrap_or((json, ""));
            let units = format!("{whole}{fraction:0<width$}", width = scale.into()).parse().unwrap();
            Stored::Decimal { units, scale }
        }
        DataType::Date | DataType::Time | DataType::Timestamp => return text,
    };
    described(stored)
}

fn described(value: Stored) -> String {
    let mut moment = Vec::new();
    value.write_moment(&mut moment);
    if moment.is_empty() { format!("{value:?}") } else { String::from_utf8(moment).unwrap() }
}

fn assert_reads_back(file: &File, contract: &Contract) {
    let mut records = Vec::new();
    // The contract has no key, so the records are complete even if the file has drifted.
    file.outcome(contract, None, &mut records, &mut std::io::sink());

    let fields = contract.fields();
    let mut parquet = tempfile::tempfile().unwrap();
    to_parquet(&records, &fields, &mut parquet, Parallelism::default()).unwrap();

    let mut stored = Vec::new();
    let keep = |row: &[Stored]| {
        stored.push(described(row[1]));
        Ok(())
    };
    scan(parquet, keep).unwrap();

    let mut accepted = Vec::new();
    for line in str::from_utf8(&records).unwrap().lines() {
        let json = line.strip_prefix(r#"{"id":1,"v":"#).unwrap().strip_suffix('}').unwrap();
        accepted.push(expected_in_parquet(json, fields[1].data_type));
    }
    assert_eq!(stored, accepted);
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn what_is_accepted_reads_back_equal(column in columns(), cells in cells()) {
        let id = json!({"source_name": "id", "target_name": "id", "type": "integer"});
        let contract = contract(json!({"entity": "things", "columns": [id, column]}));
        assert_reads_back(&as_csv(&cells), &contract);
        assert_reads_back(&as_json_lines(&cells), &contract);
    }
}

#[test]
fn half_a_surrogate_pair_in_json_is_a_bad_cell() {
    let contract = one_column_contract(json!({"type": "json"}));
    let lines = [r#"{"v": ["\ud83d\ude9a", "\\ud800"]}"#, r#"{"v": ["\ud83d"]}"#].join("\n");
    assert_eq!(file(FileType::Jsonl, lines).validate(&contract).errors(), ["2 v type"]);
}
