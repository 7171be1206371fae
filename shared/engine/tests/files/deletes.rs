//! Rows that delete their key, and the period that a file's rows cover.

use std::io;

use fleet_model::contract::Contract;
use serde_json::{Value, json};

use crate::support::{column, contract, csv, faults_of, merged, tolerant};

const HEADER: &str = "Id,Name,Pay,Seen,Op\n";

fn staff(fields: Value) -> Value {
    let columns = [
        column("Id", "integer"),
        merged(column("Name", "string"), json!({"required": true, "unique": true, "max_length": 5})),
        merged(column("Pay", "integer"), json!({"min": 1})),
        column("Seen", "date"),
        merged(column("Op", "string"), json!({"load": false})),
    ];
    let rule = json!({"load_strategy": "merge", "primary_key": ["id"], "delete_when": "upper(op) = 'D'"});
    merged(merged(json!({"entity": "staff", "columns": columns}), rule), fields)
}

/// What becomes of the rows: their records, and then the column and the rule of each error.
fn outcome(fields: Value, rows: &str) -> Vec<String> {
    let output = csv(format!("{HEADER}{rows}\n")).validate(&tolerant(&contract(staff(fields))));
    let errors = output
        .findings
        .errors
        .iter()
        .map(|group| format!("{} {}", group.subject().unwrap_or("row"), group.rule));
    output.records.iter().cloned().chain(errors).collect()
}

#[test]
fn a_delete_needs_only_its_key_and_its_event_time() {
    let blank_delete = "id=1 name=null pay=null seen=null _fleet_deleted=true";
    let by_time = json!({"event_time_column": "seen"});
    let checked = json!({"checks": [{"name": "paid", "expression": "pay IS NOT NULL"}]});
    let cases = [
        (json!({}), "1,Ann,5,,U", "id=1 name='Ann' pay=5 seen=null _fleet_deleted=false"),
        (json!({}), "1,Ann,5,,", "id=1 name='Ann' pay=5 seen=null _fleet_deleted=false"),
        (json!({}), "1,,,,U", "Name required"),
        (json!({}), "1,,,,d", blank_delete),
        (json!({}), "1,Ann,5,,D", "id=1 name='Ann' pay=5 seen=null _fleet_deleted=true"),
        (json!({}), "1,Annabel,0,never,D", blank_delete),
        (checked, "1,,,,D", blank_delete),
        (json!({}), ",,,,D", "Id required"),
        (json!({}), "x,Ann,,,D", "Id type"),
        (by_time.clone(), "1,,,,D", "Seen required"),
        (by_time.clone(), "1,Ann,,never,D", "Seen type"),
        (by_time, "1,,,2026-03-01,D", "id=1 name=null pay=null seen='2026-03-01' _fleet_deleted=true"),
        (json!({"delete_when": "pay < 3"}), "1,Ann,0,,", "Pay min"),
        (json!({"delete_when": "name IS NULL"}), "1,,,,", blank_delete),
        (json!({"delete_when": "10 / (pay - 5) > 0"}), "1,Ann,5,,", "delete_when expression"),
    ];
    for (fields, row, expected) in cases {
        assert_eq!(outcome(fields, row), [expected], "{row}");
    }
}

#[test]
fn a_filter_leaves_a_delete_out_only_if_it_is_false() {
    let filtered = || json!({"where": "pay > 3"});
    assert_eq!(outcome(filtered(), "1,,,,D"), ["id=1 name=null pay=null seen=null _fleet_deleted=true"]);
    assert_eq!(outcome(filtered(), "1,,2,,D"), [""; 0]);
    assert_eq!(outcome(filtered(), "1,Ann,much,,D"), ["Pay type"]);
}

#[test]
fn a_delete_whose_derived_key_has_no_value_is_a_bad_row() {
    let derived = json!([{"target_name": "code", "type": "integer", "expression": "id * pay"}]);
    let keyed = || json!({"derived": derived, "primary_key": ["code"]});
    assert_eq!(outcome(keyed(), "2,Ann,much,,D"), ["Pay type"]);
    assert_eq!(outcome(keyed(), "2,Ann,,,D"), ["code required"]);
}

#[test]
fn a_delete_frees_its_unique_values_and_warns_of_nothing() {
    let warning =
        json!({"checks": [{"name": "paid", "expression": "pay IS NOT NULL", "severity": "warning"}]});
    let output = csv(format!("{HEADER}1,Ann,,,D\n2,Ann,5,,U\n")).validate(&contract(staff(warning)));
    assert_eq!((output.records.len(), output.warnings()), (2, String::new()));
}

#[test]
fn a_condition_for_deletes_is_typed_at_approval() {
    let faults = faults_of(&staff(json!({"delete_when": "pay + 1"})));
    assert!(faults.len() == 1 && faults[0].starts_with("`delete_when`"), "{faults:?}");
}

#[test]
fn the_period_of_an_appended_file_is_that_of_its_good_rows_in_the_first_date_column() {
    let file = csv(
        "At,Born,Day,N\n2026-01-01T10:00:00Z,1990-01-01,2026-03-04,1\n,,2026-03-02,2\n,,,3\n,,2027-01-01,x\n",
    );
    let born = merged(column("Born", "date"), json!({"sensitive": true}));
    let columns = [column("At", "timestamp"), born, column("Day", "date"), column("N", "integer")];
    let period = |strategy: &str| {
        let contract: Contract =
            contract(json!({"entity": "sales", "columns": columns, "load_strategy": strategy}));
        let checked = file.check(&tolerant(&contract), None, &mut io::sink(), &mut io::sink());
        checked.period.map(|period| period.to_string())
    };
    assert_eq!(period("append").as_deref(), Some("2026-03-02 to 2026-03-04"));
    assert_eq!(period("replace"), None);
}
