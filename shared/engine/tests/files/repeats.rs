//! Holds the search for repeats, which uses a filter and the disk, to a slow and obvious one.

use std::collections::HashMap;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::properties::config;
use crate::support::{contract, csv, tolerant};

/// A row's id, its two unique values, and whether it has a bad cell of its own.
type Row = (u8, Option<u8>, Option<u8>, bool);

/// Returns the lines of the accepted rows, and each error as `line column problem`.
fn obviously(rows: &[Row], duplicates: &str) -> (Vec<usize>, Vec<String>) {
    let lines = || (2..).zip(rows.iter().copied());
    let mut kept_line_by_id = HashMap::new();
    for (line, (id, ..)) in lines().filter(|(_, (.., is_bad))| !is_bad) {
        if duplicates == "keep_last" || !kept_line_by_id.contains_key(&id) {
            kept_line_by_id.insert(id, line);
        }
    }

    let mut first_line_by_value = HashMap::new();
    let mut accepted = Vec::new();
    let mut errors = Vec::new();
    for (line, (id, a, b, is_bad)) in lines() {
        if is_bad {
            errors.push(format!("{line} line is not a number"));
            continue;
        }
        if kept_line_by_id[&id] != line {
            if duplicates == "reject" {
                errors.push(format!("{line} id repeats the key of row {}", kept_line_by_id[&id]));
            }
            continue;
        }

        let errors_before = errors.len();
        for (column, value) in [("a", a), ("b", b)] {
            let first_line = *first_line_by_value.entry((column, value)).or_insert(line);
            if value.is_some() && first_line != line {
                errors.push(format!("{line} {column} is also in row {first_line}"));
            }
        }
        if errors.len() == errors_before {
            accepted.push(line);
        }
    }
    (accepted, errors)
}

fn describe_errors(rejected: &[Value]) -> Vec<String> {
    let mut errors = Vec::new();
    for row in rejected {
        for error in row["errors"].as_array().unwrap() {
            let column = error["column"].as_str().unwrap();
            assert_eq!(error["value"], row["values"][column]);
            errors.push(format!("{} {column} {}", row["row"], error["problem"].as_str().unwrap()));
        }
    }
    errors
}

proptest! {
    #![proptest_config(config(150))]

    #[test]
    fn repeats_are_found_as_a_plain_search_finds_them(
        rows in prop::collection::vec(
            (0..60_u8, prop::option::of(0..90_u8), prop::option::of(0..90_u8), prop::bool::weighted(0.1)),
            1..60,
        ),
        duplicates in prop::sample::select(vec!["reject", "keep_first", "keep_last"]),
    ) {
        let mut text = String::from("id,a,b,line\n");
        for (line, (id, a, b, is_bad)) in (2..).zip(&rows) {
            let [a, b] = [a, b].map(|value| value.map_or(String::new(), |value| format!("{value}.0")));
            text += &format!(" {id},{a},{b},{line}{}\n", if *is_bad { "x" } else { "" });
        }
        let column = |name: &str| {
            json!({"source_name": name, "target_name": name, "type": "integer", "unique": name.len() == 1})
        };
        let columns = ["id", "a", "b", "line"].map(column);
        let contract =
            contract(json!({"entity": "things", "primary_key": ["id"], "duplicates": duplicates, "columns": columns}));
        let file = csv(text);
        let output = file.validate(&contract);

        let (accepted, errors) = obviously(&rows, duplicates);
        let lines: Vec<usize> = output.values.iter().map(|record| record["line"].as_u64().unwrap() as usize).collect();
        prop_assert_eq!(&lines, &accepted);
        prop_assert_eq!(describe_errors(&output.rejected), errors);
        prop_assert!(output.rejected.iter().all(|row| row["values"]["id"].as_str().unwrap().starts_with(' ')));

        let findings = output.findings;
        prop_assert_eq!(findings.rejected_rows, output.rejected.len() as u64);
        prop_assert_eq!(findings.accepted_rows + findings.rejected_rows + findings.duplicates_dropped, rows.len() as u64);

        // The preview shows accepted records alone, whether or not the bad rows refuse the file.
        for contract in [tolerant(&contract), contract] {
            let checked = file.check(&contract, None, &mut Vec::new(), &mut Vec::new());
            let preview = String::from_utf8(checked.preview(&contract).unwrap()).unwrap();
            let expected: Vec<String> = output.values.iter().take(20).map(Value::to_string).collect();
            prop_assert_eq!(Vec::from_iter(preview.lines()), expected);
        }
    }
}
