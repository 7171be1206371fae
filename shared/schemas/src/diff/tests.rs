//! Table tests of the diff.

use fleet_model::contract::Contract;
use fleet_model::entity::Shape;
use serde_json::{Value, json};

use super::Class::*;
use super::{Class, Diff, compare};
use crate::proposal::{Previous, Rename};
use crate::samples::{column, contract};

const SAFE: bool = false;
const BREAKING: bool = true;

fn id() -> Value {
    column("Id", "id", "integer")
}

fn day() -> Value {
    column("Day", "day", "date")
}

fn with(mut column: Value, name: &str, value: Value) -> Value {
    column[name] = value;
    column
}

fn with_columns(columns: Value) -> Contract {
    contract(columns, json!({}))
}

fn with_fields(fields: Value) -> Contract {
    contract(json!([id(), day()]), fields)
}

fn previous() -> Previous {
    Previous { version: "1.0.0".parse().unwrap(), contract: with_fields(json!({})), sketches: Vec::new() }
}

fn classes(diff: &Diff) -> Vec<(Class, bool)> {
    diff.changes.iter().map(|change| (change.class, change.breaking)).collect()
}

#[test]
fn each_change_of_a_column_has_its_class_and_breaks_only_if_the_types_are_incompatible() {
    let note = || column("Note", "note", "string");
    let cases = [
        (json!([id(), day()]), vec![]),
        (json!([column(" ID", "id", "integer"), day()]), vec![]),
        (json!([id(), day(), note()]), vec![(OptionalColumnAdded, SAFE)]),
        (json!([id(), day(), with(note(), "required", json!(true))]), vec![(RequiredColumnAdded, SAFE)]),
        (json!([id()]), vec![(ColumnRemoved, SAFE)]),
        (json!([id(), column("Date", "day", "date")]), vec![(ColumnRenamed, SAFE)]),
        (
            json!([id(), column("Day", "date", "date")]),
            vec![(OptionalColumnAdded, SAFE), (ColumnRemoved, SAFE)],
        ),
        (json!([day(), id()]), vec![(FileFormatChanged, SAFE)]),
        (json!([id(), column("Day", "day", "timestamp")]), vec![(TypeOrFormatChanged, SAFE)]),
        (json!([id(), column("Day", "day", "boolean")]), vec![(TypeOrFormatChanged, BREAKING)]),
        (json!([id(), with(day(), "formats", json!(["dd.MM.yyyy"]))]), vec![(TypeOrFormatChanged, SAFE)]),
        (json!([with(id(), "min", json!(1)), day()]), vec![(RulesChanged, SAFE)]),
        (json!([with(id(), "sensitive", json!(true)), day()]), vec![(RulesChanged, SAFE)]),
    ];
    for (columns, expected) in cases {
        let diff = compare(Some(&previous()), &with_columns(columns.clone()), None, &[]);
        assert_eq!(classes(&diff), expected, "{columns}");
    }
}

#[test]
fn each_change_of_the_whole_file_has_its_class_and_breaks_only_if_it_changes_the_load_rule() {
    let cases = [
        (json!({"primary_key": ["id"]}), vec![(PrimaryKeyChanged, BREAKING)]),
        (json!({"load_strategy": "replace"}), vec![(LoadStrategyChanged, BREAKING)]),
        (
            json!({"load_strategy": "merge", "primary_key": ["id"], "event_time_column": "day"}),
            vec![
                (PrimaryKeyChanged, BREAKING),
                (LoadStrategyChanged, BREAKING),
                (LoadStrategyChanged, BREAKING),
            ],
        ),
        (json!({"max_rejected_rows": 5, "min_rows": 0}), vec![(RulesChanged, SAFE)]),
        (json!({"source": {"file_type": "csv", "delimiter": ";"}}), vec![(FileFormatChanged, SAFE)]),
        (
            json!({"entity": "sales", "load_strategy": "replace"}),
            vec![(EntityChanged, SAFE), (LoadStrategyChanged, SAFE)],
        ),
    ];
    for (fields, expected) in cases {
        let diff = compare(Some(&previous()), &with_fields(fields.clone()), None, &[]);
        assert_eq!(classes(&diff), expected, "{fields}");
    }
}

#[test]
fn a_change_says_what_was_and_what_is_and_what_that_does_to_the_table() {
    let cases = [
        (with_fields(json!({"min_rows": 0})), "min_rows: unset → 0", "none"),
        (
            with_columns(json!([id(), column("Day", "day", "timestamp")])),
            r#""Day": type: "date" → "timestamp""#,
            "day widens from date to timestamp",
        ),
        (with_columns(json!([id()])), r#""Day""#, "day stays, and is null in new rows"),
    ];
    for (contract, description, effect) in cases {
        let diff = compare(Some(&previous()), &contract, None, &[]);
        assert_eq!(diff.changes[0].description, description);
        assert_eq!(diff.changes[0].effect, effect);
    }
}

#[test]
fn a_first_version_is_one_safe_change() {
    let diff = compare(None, &with_fields(json!({"primary_key": ["id"]})), None, &[]);
    assert_eq!(classes(&diff), [(NewDataset, SAFE)]);
    assert_eq!(diff.previous_version, None);
}

#[test]
fn a_clash_with_another_version_of_the_entity_is_reported_though_the_contracts_agree() {
    let other = with_columns(json!([id(), column("Day", "day", "boolean")]));
    let mut shape = Shape::default();
    shape.absorb(&other.fields(), &other.table_rule());
    let diff = compare(Some(&previous()), &previous().contract, Some(shape), &[]);
    assert_eq!(classes(&diff), [(TypeOrFormatChanged, BREAKING)]);
}

#[test]
fn a_new_column_that_may_be_a_renamed_one_is_not_approved_as_routine() {
    let added = with_columns(json!([id(), day(), column("Date", "date", "date")]));
    let suggestion = Rename {
        from: "Day".into(),
        to: "Date".into(),
        target_name: "day".into(),
        evidence: vec!["it has the same position".into()],
    };
    assert!(compare(Some(&previous()), &added, None, &[]).only_adds_optional_columns());
    assert!(!compare(Some(&previous()), &added, None, &[suggestion]).only_adds_optional_columns());
    assert!(!compare(Some(&previous()), &previous().contract, None, &[]).only_adds_optional_columns());
}
