use fleet_model::FileType;
use fleet_model::contract::Contract;
use fleet_tabular::contract_faults;
use fleet_tabular::validate::{judge, validate};
use serde_json::{Value, json};

use crate::support::{column, contract, csv, file};

fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn one_column(settings: Value) -> Contract {
    let column = with(json!({"source_name": "v", "target_name": "v"}), settings);
    contract(json!({"entity": "things", "load_strategy": "append", "columns": [column]}))
}

fn keyed(settings: Value) -> Contract {
    let columns = json!([
        {"source_name": "k", "target_name": "k", "type": "integer"},
        {"source_name": "v", "target_name": "v", "type": "string"},
    ]);
    contract(with(
        json!({"entity": "things", "load_strategy": "merge", "primary_key": ["k"], "columns": columns}),
        settings,
    ))
}

#[test]
fn each_option_reads_a_value_and_each_rule_refuses_one() {
    let decimal = |more| with(json!({"type": "decimal", "precision": 6, "scale": 2}), more);
    let too_long = "é".repeat(32_768);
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
        let output = column(&[good, bad]).under(&one_column(settings.clone()));
        assert_eq!(
            (output.errors(), output.records),
            (vec![format!("3 v {rule}")], vec![format!("v={read}")]),
            "{settings}"
        );
    }
}

#[test]
fn keys_compare_after_conversion() {
    let file = csv("k,v\n1,a\n2,b\n1.0,c\n1,d\n");
    assert_eq!(file.under(&keyed(json!({}))).errors(), ["4 k primary_key", "5 k primary_key"]);
    for (duplicates, kept) in
        [("keep_first", ["k=1 v='a'", "k=2 v='b'"]), ("keep_last", ["k=2 v='b'", "k=1 v='d'"])]
    {
        let output = file.under(&keyed(json!({"duplicates": duplicates})));
        assert_eq!((output.records, output.findings.duplicates_dropped), (kept.map(String::from).into(), 2));
    }
    assert_eq!(
        csv("k,v\n1,a\n2,a \n").under(&keyed(json!({"primary_key": ["v"]}))).errors(),
        ["3 v primary_key"]
    );
}

#[test]
fn the_rules_of_a_file_decide_the_verdict() {
    let file = csv("k,v\n1,a\n2,b\n3,c\nx,d\n");
    for (settings, declared, code) in [
        (json!({}), None, "RowValidationFailed"),
        (json!({"max_rejected_rows": 1}), Some(4), ""),
        (json!({"max_rejected_rows": 1}), Some(5), "SchemaValidationFailed"),
        (json!({"max_rejected_ratio": 0.25}), None, ""),
        (json!({"max_rejected_ratio": 0.2}), None, "RowValidationFailed"),
        (json!({"max_rejected_rows": 1, "min_rows": 5}), None, "SchemaValidationFailed"),
    ] {
        let contract = keyed(settings);
        let refusal = judge(&file.under(&contract).findings, &contract, declared);
        assert_eq!(refusal.map_or(String::new(), |refusal| refusal.code.to_string()), code);
    }
}

#[test]
fn every_bad_row_is_listed_and_the_report_stays_small() {
    let output = column(&["x"; 5000]).under(&one_column(json!({"type": "integer"})));
    assert_eq!((output.rejected.len(), output.findings.errors[0].count), (5000, 5000));
    assert_eq!(output.rejected[4999]["errors"][0]["value"], "x");
    assert!(json!(output.findings).to_string().len() < 1000);
}

#[derive(Default)]
struct Writes(Vec<usize>);

impl std::io::Write for Writes {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.push(bytes.len());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn rows_that_grow_a_great_deal_are_written_in_small_pieces() {
    let sparse = file(FileType::Jsonl, "{\"c0\":\"x\"}\n".repeat(200));
    for required in [false, true] {
        let column = |number| {
            let name = format!("c{number}");
            json!({"source_name": name, "target_name": name, "type": "string", "required": required})
        };
        let columns: Vec<Value> = (0..1500).map(column).collect();
        let wide = contract(json!({"entity": "things", "load_strategy": "append", "columns": columns}));
        let open = || Ok((Writes::default(), Writes::default()));
        let done = validate(&&sparse.bytes[..], &sparse.parsing.normalized(), &wide, open).unwrap();
        let Writes(sizes) = if required { done.rejected } else { done.records };
        assert!(
            sizes.iter().sum::<usize>() > 3 << 20 && sizes.iter().all(|size| *size < 1 << 20),
            "{sizes:?}"
        );
    }
}

#[test]
fn drift_names_every_difference_and_values_alone_are_none() {
    let contract = csv("k,v\n1,a\n").proposal();
    let drift =
        |file: crate::support::File| file.profile_with(Some(&contract)).unwrap().drift(&contract).join("; ");
    assert_eq!(drift(csv(" K ,V\nx,1\n").encoding("utf8")), "");
    assert!(drift(csv("v,k\na,1\n")).contains("order"));
    let several = drift(csv("k;w\n1;a\n").delimiter(";"));
    assert!(["delimiter", "\"v\"", "\"w\""].iter().all(|word| several.contains(word)), "{several}");
    assert_eq!(drift(csv(format!("k,v\n{}", "x,a\n".repeat(9)))), "");
    assert!(drift(csv(format!("k,v\n{}", "x,a\n".repeat(10)))).contains("\"k\""));

    let contract = file(FileType::Jsonl, r#"{"a": 1, "b": 2}"#).proposal();
    let sparse = file(FileType::Jsonl, r#"{"b": 2}"#).profile_with(Some(&contract)).unwrap();
    assert_eq!(sparse.drift(&contract), Vec::<String>::new());
}

#[test]
fn an_unsound_contract_is_told_every_fault() {
    let json = json!({"entity": "Bad Name", "load_strategy": "merge", "colour": 1, "columns": [
        {"source_name": "a", "target_name": "a", "type": "integer", "min": 5, "max": 1, "requird": true},
        {"source_name": "b", "target_name": "a", "type": "string", "pattern": "("},
        {"source_name": "c", "target_name": "c", "type": "timestamp", "time_zone": "Mars/Base", "formats": ["QQ"]},
    ]});
    let (contract, faults) = fleet_model::contract::read(json.to_string().as_bytes());
    let faults = [faults, contract_faults(&contract)].concat().join("\n");
    for word in ["Bad Name", "primary_key", "colour", "requird", "max", "pattern", "Mars/Base", "QQ"] {
        assert!(faults.contains(word), "{word} is not in:\n{faults}");
    }
}

#[test]
fn a_weekday_must_be_that_of_its_date() {
    let day = serde_json::json!({"source_name": "v", "target_name": "v", "type": "date", "formats": ["EEE d MMM yyyy"]});
    let contract = crate::support::contract(serde_json::json!({"entity": "things", "columns": [day]}));
    let days =
        ["Tue 5 May 2026", "TUES 5 May 2026", "Tuesday 5 May 2026", "Wed 5 May 2026", "Due 5 May 2026"];
    assert_eq!(crate::support::column(&days).under(&contract).errors(), ["5 v type", "6 v type"]);
}
