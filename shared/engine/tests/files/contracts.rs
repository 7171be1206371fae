//! Checks how a contract's options, rules and keys decide what becomes of a file's rows.

use std::io::{self, Read, Write};

use fleet_engine::validate::RowFile;
use fleet_model::FileType;
use fleet_model::ReasonCode::{RowValidationFailed, SchemaValidationFailed};
use fleet_model::contract::Contract;
use serde_json::{Value, json};

use crate::support::{contract, csv, faults_of, file, merged, one_column_contract, one_column_file};

/// A contract with the integer key `k`, the text column `v`, and these further settings.
fn keyed_contract(settings: Value) -> Contract {
    let columns = json!([
        {"source_name": "k", "target_name": "k", "type": "integer"},
        {"source_name": "v", "target_name": "v", "type": "string"},
    ]);
    let base =
        json!({"entity": "things", "load_strategy": "merge", "primary_key": ["k"], "columns": columns});
    contract(merged(base, settings))
}

fn decimal(settings: Value) -> Value {
    merged(json!({"type": "decimal", "precision": 6, "scale": 2}), settings)
}

#[test]
fn each_option_reads_a_value_and_each_rule_refuses_one() {
    let too_long = "é".repeat(32_768);
    // Each case gives the settings, a good value, how it is read, a bad value, and the rule that it breaks.
    let cases = [
        (json!({"type": "integer"}), "-12", "-12", "1.5", "type"),
        (
            json!({"type": "integer"}),
            "9223372036854775807",
            "9223372036854775807",
            "9223372036854775808",
            "precision",
        ),
        (decimal(json!({})), "9999.99", "9999.99", "1.005", "scale"),
        (decimal(json!({})), "1.5", "1.5", "10000", "precision"),
        (
            decimal(json!({"decimal_separator": ",", "thousands_separator": "."})),
            "1.234,5",
            "1234.5",
            "12.34",
            "type",
        ),
        (json!({"type": "float"}), "1.5e3", "1500.0", "NaN", "type"),
        (
            json!({"type": "boolean", "true_values": ["ja"], "false_values": ["nein"]}),
            "nein",
            "false",
            "yes",
            "type",
        ),
        (
            json!({"type": "date", "formats": ["dd.MM.yyyy", "d MMM yyyy"]}),
            "3 Feb 2026",
            "'2026-02-03'",
            "29.02.2026",
            "type",
        ),
        (json!({"type": "time"}), "07:05:09", "'07:05:09'", "24:01:00", "type"),
        (
            json!({"type": "timestamp", "time_zone": "Europe/Oslo"}),
            "2026-07-01 12:00:00",
            "'2026-07-01T10:00:00Z'",
            "2026-03-29 02:30:00",
            "time_zone",
        ),
        (json!({"type": "json"}), "[1, 2.50]", "[1,2.50]", "[1,", "type"),
        (json!({"type": "string"}), "NA", "'NA'", &too_long, "max_length"),
        (json!({"type": "integer", "null_values": ["-"], "required": true}), "1", "1", "-", "required"),
        (json!({"type": "integer", "null_values": ["-"], "default": 7, "min": 1}), "-", "7", "0", "min"),
        (json!({"type": "date", "max": "2026-12-31"}), "2026-12-31", "'2026-12-31'", "2027-01-01", "max"),
        (json!({"type": "string", "max_length": 2}), "åø", "'åø'", "abc", "max_length"),
        (json!({"type": "string", "trim": true, "min_length": 2}), " ab ", "'ab'", " a ", "min_length"),
        (json!({"type": "string", "case": "upper", "pattern": "[A-Z]{2}"}), "no", "'NO'", "nor", "pattern"),
        (
            json!({"type": "string", "value_map": {"m": "male"}, "allowed_values": ["male"]}),
            "m",
            "'male'",
            "x",
            "allowed_values",
        ),
        (json!({"type": "integer", "unique": true}), "1", "1", "1", "unique"),
    ];
    for (settings, good, read, bad, rule) in cases {
        let output = one_column_file(&[good, bad]).validate(&one_column_contract(settings.clone()));
        assert_eq!(output.records, [format!("v={read}")], "{settings}");
        assert_eq!(output.errors(), [format!("3 v {rule}")], "{settings}");
    }
}

#[test]
fn keys_compare_after_conversion() {
    let file = csv("k,v\n1,a\n2,b\n1.0,c\n1,d\n");
    assert_eq!(file.validate(&keyed_contract(json!({}))).errors(), ["4 k primary_key", "5 k primary_key"]);

    let cases = [("keep_first", ["k=1 v='a'", "k=2 v='b'"]), ("keep_last", ["k=2 v='b'", "k=1 v='d'"])];
    for (duplicates, kept) in cases {
        let output = file.validate(&keyed_contract(json!({"duplicates": duplicates})));
        assert_eq!(output.records, kept);
        assert_eq!(output.findings.duplicates_dropped, 2);
    }

    let keyed_by_text = keyed_contract(json!({"primary_key": ["v"]}));
    assert_eq!(csv("k,v\n1,a\n2,a \n").validate(&keyed_by_text).errors(), ["3 v primary_key"]);
}

#[test]
fn the_rules_of_a_file_decide_the_verdict() {
    let file = csv("k,v\n1,a\n2,b\n3,c\nx,d\n");
    let cases = [
        (json!({}), None, Some(RowValidationFailed)),
        (json!({"max_rejected_rows": 1}), Some(4), None),
        (json!({"max_rejected_rows": 1}), Some(5), Some(SchemaValidationFailed)),
        (json!({"max_rejected_ratio": 0.25}), None, None),
        (json!({"max_rejected_ratio": 0.2}), None, Some(RowValidationFailed)),
        (json!({"max_rejected_rows": 1, "min_rows": 5}), None, Some(SchemaValidationFailed)),
    ];
    for (settings, declared_rows, code) in cases {
        let contract = keyed_contract(settings);
        let refusal = file.check(&contract, declared_rows, &mut io::sink(), &mut io::sink()).refusal;
        assert_eq!(refusal.map(|refusal| refusal.code), code);
    }
}

#[test]
fn every_bad_row_is_listed_and_the_report_stays_small() {
    // Without the one good value, the column would have drifted.
    let values = [&["x"; 5000][..], &["1"]].concat();
    let output = one_column_file(&values).validate(&one_column_contract(json!({"type": "integer"})));
    assert_eq!(output.rejected.len(), 5000);
    assert_eq!(output.findings.errors[0].count, 5000);
    assert_eq!(output.rejected[4999]["errors"][0]["value"], "x");
    assert!(json!(output.findings).to_string().len() < 1000);
}

/// An output that keeps only the size of each write.
#[derive(Default)]
struct WriteSizes(Vec<usize>);

impl Write for WriteSizes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.push(bytes.len());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl RowFile for WriteSizes {
    fn start_over(&mut self) -> io::Result<Box<dyn Read + Send>> {
        Err(io::Error::other("no row is a repeat"))
    }
}

#[test]
fn rows_that_grow_a_great_deal_are_written_in_small_pieces() {
    let fields: Vec<String> = (0..1500).map(|number| format!(r#""c{number}":"x""#)).collect();
    let sparse = file(FileType::Jsonl, format!("{{{}}}\n{}", fields.join(","), "{}\n".repeat(800)));
    for required in [false, true] {
        let mut columns = Vec::new();
        for number in 0..1500 {
            let name = format!("c{number}");
            columns.push(
                json!({"source_name": name, "target_name": name, "type": "string", "required": required}),
            );
        }
        let wide = contract(json!({"entity": "things", "load_strategy": "append", "columns": columns}));

        let mut records = WriteSizes::default();
        let mut rejected = WriteSizes::default();
        sparse.check(&wide, None, &mut records, &mut rejected);

        let WriteSizes(sizes) = if required { rejected } else { records };
        let total_bytes: usize = sizes.iter().sum();
        assert!(total_bytes > 12 << 20, "{sizes:?}");
        assert!(sizes.iter().all(|size| *size < 5 << 20), "{sizes:?}");
    }
}

#[test]
fn drift_names_every_difference_and_values_alone_are_none() {
    let contract = csv("k,v\n1,a\n").proposal();

    let respelled = csv(" K ,V\nx,1\n").encoding("utf8");
    assert_eq!(respelled.drift_from(&contract), Vec::<String>::new());

    let reordered = csv("v,k\na,1\n");
    assert!(reordered.drift_from(&contract).join("; ").contains("order"));

    let several = csv("k;w\n1;a\n").delimiter(";").drift_from(&contract).join("; ");
    for word in ["delimiter", "\"v\"", "\"w\""] {
        assert!(several.contains(word), "{word} is not in: {several}");
    }

    let nine_bad_values = csv(format!("k,v\n{}", "x,a\n".repeat(9)));
    assert_eq!(nine_bad_values.drift_from(&contract), Vec::<String>::new());
    let ten_bad_values = csv(format!("k,v\n{}", "x,a\n".repeat(10)));
    assert!(ten_bad_values.drift_from(&contract).join("; ").contains("\"k\""));

    let contract = file(FileType::Jsonl, r#"{"a": 1, "b": 2}"#).proposal();
    let sparse = file(FileType::Jsonl, r#"{"b": 2}"#);
    assert_eq!(sparse.drift_from(&contract), Vec::<String>::new());
}

#[test]
fn an_unsound_contract_is_told_every_fault() {
    let json = json!({"entity": "Bad Name", "load_strategy": "merge", "colour": 1, "columns": [
        {"source_name": "a", "target_name": "a", "type": "integer", "min": 5, "max": 1, "requird": true},
        {"source_name": "b", "target_name": "a", "type": "string", "pattern": "("},
        {"source_name": "c", "target_name": "c", "type": "timestamp", "time_zone": "Mars/Base", "formats": ["QQ"]},
    ]});
    let faults = faults_of(&json).join("\n");
    for word in ["Bad Name", "primary_key", "colour", "requird", "max", "pattern", "Mars/Base", "QQ"] {
        assert!(faults.contains(word), "{word} is not in:\n{faults}");
    }
}

#[test]
fn a_weekday_must_be_that_of_its_date() {
    let contract = one_column_contract(json!({"type": "date", "formats": ["EEE d MMM yyyy"]}));
    let days =
        ["Tue 5 May 2026", "TUES 5 May 2026", "Tuesday 5 May 2026", "Wed 5 May 2026", "Due 5 May 2026"];
    assert_eq!(one_column_file(&days).validate(&contract).errors(), ["5 v type", "6 v type"]);
}
