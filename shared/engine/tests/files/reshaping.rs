//! Checks how a contract reshapes a file's rows: `skip_rows`, `fill_down`, `unpivot` and `explode`.

use fleet_formats::{Error, ErrorKind};
use fleet_model::FileType::{self, Json, Jsonl, Xml};
use fleet_model::contract::Contract;
use serde_json::{Value, json};

use crate::support::{
    File, assert_has_phrases, column, contract_with_source, csv, csv_contract, file, merged,
};

/// The rule that makes a row of each column that is named like `2026-01`.
pub fn unpivot_of_months() -> Value {
    json!({"columns": r"\d{4}-\d\d", "names_to": "Month", "values_to": "Qty"})
}

/// A contract that makes a row of each `line` of an order.
pub fn orders_contract(file_type: FileType) -> Contract {
    let mut source = json!({"file_type": file_type, "explode": "line"});
    match file_type {
        Json => source["record_path"] = json!("/*"),
        Xml => source["record_path"] = json!("/orders/order"),
        _ => {}
    }
    let columns = [column("id", "integer"), column("line.sku", "string"), column("line.qty", "integer")];
    contract_with_source(source, &columns)
}

fn months_contract(more_rules: Value) -> Contract {
    let columns = [column("Part", "string"), column("Month", "string"), column("Qty", "integer")];
    csv_contract(merged(json!({"unpivot": unpivot_of_months()}), more_rules), &columns)
}

fn tags_contract(source: Value) -> Contract {
    let columns = [column("id", "integer"), column("tag", "string")];
    contract_with_source(merged(source, json!({"explode": "tag"})), &columns)
}

/// Three orders in each format, with two lines, one line and none. The second order's line has this `quantity`.
fn orders(quantity: &str) -> [File; 3] {
    let objects = [
        r#"{"id": 1, "line": [{"sku": "A", "qty": 2}, {"sku": "B", "qty": 3}]}"#.to_owned(),
        format!(r#"{{"id": 2, "line": [{{"sku": "C", "qty": {quantity}}}]}}"#),
        r#"{"id": 3, "line": []}"#.to_owned(),
    ];
    let elements = format!(
        "<orders>
        <order><id>1</id><line><sku>A</sku><qty>2</qty></line><line><sku>B</sku><qty>3</qty></line></order>
        <order><id>2</id><line><sku>C</sku><qty>{quantity}</qty></line></order>
        <order><id>3</id></order>
        </orders>"
    );
    [file(Json, format!("[{}]", objects.join(","))), file(Jsonl, objects.join("\n")), file(Xml, elements)]
}

#[test]
fn a_row_is_skipped_if_its_whole_cell_matches_a_rule() {
    let skip_rows = json!([{"column": "Part", "pattern": "Subtotal"}, {"column": "Part", "pattern": ""}]);
    let columns = [column("Part", "string"), column("Qty", "integer")];
    let contract = csv_contract(json!({"skip_rows": skip_rows}), &columns);

    let output = csv("Part,Qty\nBolt,4\nSubtotal,4\nSubtotal clamp,2\n,9\nNut,x\n").validate(&contract);

    assert_eq!(output.records, ["part='Bolt' qty=4", "part='Subtotal clamp' qty=2"]);
    assert_eq!(output.errors(), ["6 Qty type"]);
    assert_eq!(output.findings.skipped_rows, 2);
    assert_has_phrases(&output.warnings(), &["(`skip_rows`): rows 3, 5."]);
}

#[test]
fn an_empty_cell_takes_the_value_above_it_only_in_a_column_that_fills_down() {
    let depot = merged(column("Depot", "string"), json!({"fill_down": true, "required": true}));
    let contract = csv_contract(json!({}), &[depot, column("Part", "string")]);

    let output = csv("Depot,Part\n,Pin\nHof,Bolt\n,\n ,Nut\nUlm,\n,Cog\n").validate(&contract);

    let expected = [
        "depot='Hof' part='Bolt'",
        "depot='Hof' part='Nut'",
        "depot='Ulm' part=null",
        "depot='Ulm' part='Cog'",
    ];
    assert_eq!(output.records, expected);
    // The first record has nothing above it but the header.
    assert_eq!(output.errors(), ["2 Depot required"]);
}

#[test]
fn a_skipped_row_fills_nothing_down() {
    let depot = merged(column("Depot", "string"), json!({"fill_down": true}));
    let rules = json!({"skip_rows": [{"column": "Depot", "pattern": "Sum"}]});
    let contract = csv_contract(rules, &[depot, column("Part", "string")]);

    let output = csv("Depot,Part\nHof,Bolt\nSum,1 part\n,Nut\n").validate(&contract);

    assert_eq!(output.records, ["depot='Hof' part='Bolt'", "depot='Hof' part='Nut'"]);
}

#[test]
fn an_unpivoted_cell_makes_a_row_and_its_error_names_the_senders_column() {
    let output = csv("Part,2026-01,2026-02\nBolt,4,\nNut,5,many\n").validate(&months_contract(json!({})));
    let expected = [
        "part='Bolt' month='2026-01' qty=4",
        "part='Bolt' month='2026-02' qty=null",
        "part='Nut' month='2026-01' qty=5",
    ];
    assert_eq!(output.records, expected);
    assert_has_phrases(&output.messages(), &[r#"row 3, column "2026-02": "many""#]);
}

#[test]
fn a_new_column_is_drift_only_if_it_is_not_unpivoted() {
    let cases: [(&str, &[&str]); 2] = [
        ("Part,2026-02,2026-03,2026-04\nBolt,1,2,3\n", &[]),
        ("Part,2026-01,Remark\nBolt,1,late\n", &[r#"column "Remark" is new"#]),
    ];
    for (text, expected) in cases {
        assert_eq!(csv(text).drift_from(&months_contract(json!({}))), expected, "{text:?}");
    }
}

#[test]
fn a_malformed_row_is_rejected_once_and_not_for_each_unpivoted_column() {
    let output =
        csv("Part,2026-01,2026-02\nBolt,4,5\nNut,5,6,7\nCog,1,2\n").validate(&months_contract(json!({})));
    assert_eq!(output.errors(), ["3 - row"]);
    assert_eq!(output.findings.accepted_rows, 4);
}

#[test]
fn the_total_of_unpivoted_columns_is_checked() {
    let contract =
        months_contract(json!({"total_row": {"column": "Part", "pattern": "Total", "sums": ["Qty"]}}));
    for (totals, is_refused) in [("9,8", false), ("9,9", true)] {
        let report = csv(format!("Part,2026-01,2026-02\nBolt,4,2\nNut,5,6\nTotal,{totals}\n"));
        assert_eq!(report.refusal(&contract, None).is_some(), is_refused, "{totals}");
    }
}

#[test]
fn each_item_of_an_exploded_list_makes_a_row_and_an_empty_list_makes_one() {
    let expected = [
        "id=1 line_sku='A' line_qty=2",
        "id=1 line_sku='B' line_qty=3",
        "id=2 line_sku='C' line_qty=4",
        "id=3 line_sku=null line_qty=null",
    ];
    for sent in orders("4") {
        let output = sent.validate(&orders_contract(sent.parsing.file_type));
        assert_eq!(output.records, expected, "{}", sent.parsing);
    }
}

#[test]
fn an_error_in_an_item_names_the_senders_record() {
    let places = ["record 2 (line 1)", "row 2", "record 2 (line 3)"];
    for (sent, place) in orders("4.5").into_iter().zip(places) {
        let output = sent.validate(&orders_contract(sent.parsing.file_type));
        assert_eq!(output.rejected.len(), 1, "{}", sent.parsing);
        assert_has_phrases(&output.messages(), &[&format!(r#"{place}, column "line.qty": "4.5""#)]);
    }
}

#[test]
fn a_new_field_in_an_item_is_drift() {
    let sent = file(Jsonl, r#"{"id": 1, "line": [{"sku": "A", "qty": 2, "tax": 1}]}"#);
    assert_eq!(sent.drift_from(&orders_contract(Jsonl)), [r#"column "line.tax" is new"#]);
}

#[test]
fn plain_values_are_exploded_into_the_column_of_their_list() {
    let cases: [(&str, &[&str]); 5] = [
        (r#"{"id": 1, "tag": ["red", null, "big"]}"#, &["id=1 tag='red'", "id=1 tag=null", "id=1 tag='big'"]),
        (r#"{"id": 1, "tag": "old"}"#, &["id=1 tag='old'"]),
        (r#"{"id": 1, "tag": []}"#, &["id=1 tag=null"]),
        (r#"{"id": 1, "tag": null}"#, &["id=1 tag=null"]),
        (r#"{"id": 1}"#, &["id=1 tag=null"]),
    ];
    let contract = tags_contract(json!({"file_type": "jsonl"}));
    for (line, expected) in cases {
        assert_eq!(file(Jsonl, line).validate(&contract).records, expected, "{line}");
    }
}

#[test]
fn a_lone_object_in_place_of_an_exploded_list_is_its_one_item() {
    let lines = [
        r#"{"id": 1, "line": [{"sku": "A"}, {"sku": "B"}]}"#,
        r#"{"id": 2, "line": {"sku": "C"}}"#,
        r#"{"id": 3, "line.sku": "D"}"#,
    ];
    let mut sent = file(Jsonl, lines.join("\n"));
    sent.parsing.explode = Some("line".into());
    sent.assert_reads_as(&[
        "id=1 line_sku='A'",
        "id=1 line_sku='B'",
        "id=2 line_sku='C'",
        "id=3 line_sku='D'",
    ]);
}

#[test]
fn an_exploded_element_may_hold_only_text() {
    let sent = file(
        Xml,
        "<items><item><id>1</id><tag>red</tag><tag>big</tag></item><item><id>2</id><tag>old</tag></item></items>",
    );
    let contract = tags_contract(json!({"file_type": "xml", "record_path": "/items/item"}));
    assert_eq!(sent.validate(&contract).records, ["id=1 tag='red'", "id=1 tag='big'", "id=2 tag='old'"]);
}

#[test]
fn a_list_that_no_record_has_is_warned_of() {
    let output = file(Jsonl, r#"{"id": 1}"#).validate(&tags_contract(json!({"file_type": "jsonl"})));
    assert_has_phrases(&output.warnings(), &[r#"No record has "tag""#]);
}

#[test]
fn the_rows_that_are_made_of_one_record_have_a_limit() {
    let large = json!({"id": 2, "note": "x".repeat(1 << 20), "tag": vec!["a"; 40]});
    let sent = file(Jsonl, format!("{}\n{large}\n", json!({"id": 1, "tag": ["a"]})));
    let columns = [column("id", "integer"), column("note", "string"), column("tag", "string")];
    let contract = contract_with_source(json!({"file_type": "jsonl", "explode": "tag"}), &columns);

    let Err(Error::Unreadable(problem)) = sent.profile_with(Some(&contract)) else {
        panic!("the file is not refused");
    };
    assert_eq!(problem.kind, ErrorKind::OverLimit, "{}", problem.message);
    assert_has_phrases(&problem.message, &["row 2", "32 MiB", "limit for one record"]);
}

#[test]
fn row_count_counts_the_senders_rows_with_or_without_the_skipped_ones() {
    let contract = months_contract(json!({"skip_rows": [{"column": "Part", "pattern": "Subtotal"}]}));
    let report = csv("Part,2026-01,2026-02,2026-03\nBolt,1,2,3\nNut,4,5,6\nSubtotal,5,7,9\n");
    for (declared_rows, is_accepted) in [(1, false), (2, true), (3, true), (6, false)] {
        assert_eq!(report.refusal(&contract, Some(declared_rows)).is_none(), is_accepted, "{declared_rows}");
    }
}

#[test]
fn row_count_counts_records_and_not_their_exploded_items() {
    for sent in orders("4") {
        let contract = orders_contract(sent.parsing.file_type);
        assert_eq!(sent.refusal(&contract, Some(3)), None, "{}", sent.parsing);

        let refusal = sent.refusal(&contract, Some(4)).unwrap();
        assert_has_phrases(&refusal.message, &["4 rows (`row_count`)", "has 3 data rows"]);
    }
}
