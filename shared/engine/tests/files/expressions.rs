//! Derived columns, the filter and checks, as they act on the rows of a file.

use fleet_engine::contract_faults;
use fleet_model::ReasonCode::{RowValidationFailed, SchemaValidationFailed};
use fleet_model::contract::{self, Contract};
use serde_json::{Value, json};

use crate::support::csv;

/// A contract for a CSV file with the columns Item, Qty, Price and State, and with these further fields.
fn sales(fields: Value) -> Contract {
    let mut document = json!({"entity": "sales", "columns": [
        {"source_name": "Item", "target_name": "item", "type": "string", "required": true},
        {"source_name": "Qty", "target_name": "qty", "type": "integer"},
        {"source_name": "Price", "target_name": "price", "type": "decimal", "precision": 9, "scale": 2, "load": false},
        {"source_name": "State", "target_name": "state", "type": "string", "load": false},
    ]});
    document.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let (contract, faults) = contract::read(document.to_string().as_bytes());
    assert_eq!([faults, contract_faults(&contract)].concat(), []);
    contract
}

fn money(name: &str, expression: &str) -> Value {
    json!({"target_name": name, "type": "decimal", "precision": 9, "scale": 2, "expression": expression})
}

fn text(name: &str, expression: &str) -> Value {
    json!({"target_name": name, "type": "string", "expression": expression})
}

const HEADER: &str = "Item,Qty,Price,State\n";

#[test]
fn a_derived_column_uses_those_before_it_and_only_loaded_columns_are_published() {
    let mut net = money("net", "qty * price");
    net["load"] = json!(false);
    let contract = sales(
        json!({"derived": [net, money("gross", "net * 1.2"), text("rest", "split_part(item, '/', 2)")]}),
    );

    let output = csv(format!("{HEADER}Tea/green,2,2.50,ok\nPie,,4,ok\n")).validate(&contract);

    assert_eq!(
        output.records,
        ["item='Tea/green' qty=2 gross=6.00 rest='green'", "item='Pie' qty=null gross=null rest=null"]
    );
}

#[test]
fn an_error_of_an_expression_names_every_cell_that_it_read_and_follows_no_other() {
    let mut each = money("each", "price / qty");
    each["max"] = json!(100);
    let checks = json!([{"name": "cheap", "expression": "each < 50", "message": "Ask us about dear items."}]);
    let contract = sales(json!({"derived": [each], "checks": checks}));

    let output = csv(format!("{HEADER}a,0,1,\nb,3,1,\nc,x,1,\nd,1,60,\ne,1,101,\nf,1\n")).validate(&contract);

    assert_eq!(
        output.errors(),
        [
            "2 Price expression",
            "3 Price expression",
            "4 Qty type",
            "5 Price check",
            "6 Price max",
            "6 Price check",
            "7 - row"
        ]
    );
    assert_eq!(output.rejected[3]["errors"][0]["columns"], json!(["Price", "Qty"]));
    assert_eq!(output.rejected[3]["errors"][0]["expression"], "cheap");
    let messages = output.messages();
    for expected in [
        r#"row 2, columns "Price" ("1"), "Qty" ("0"): each divides by zero (expected a value of type decimal(9,2) from price / qty)"#,
        r#"row 5, columns "Price" ("60"), "Qty" ("1"): the check cheap fails: Ask us about dear items (expected each < 50)"#,
    ] {
        assert!(messages.contains(expected), "{messages}");
    }
}

#[test]
fn no_message_shows_a_value_that_a_sensitive_column_has_a_part_in() {
    let mut contract = sales(json!({
        "derived": [money("total", "qty * price")],
        "checks": [{"name": "small", "expression": "total < 1000"}],
        "file_checks": [{"name": "none", "expression": "sum(total) = 0", "severity": "warning"}],
    }));
    contract.columns[2].sensitive = true;
    fleet_engine::spread_sensitivity(&mut contract);

    let output = csv(format!("{HEADER}a,1,7777,\nb,1,555,\n")).validate(&contract);

    assert!(contract.derived[0].column.sensitive);
    let said = output.messages() + &output.warnings();
    assert!(
        said.contains("small") && said.contains("none") && !said.contains("7777") && !said.contains("555"),
        "{said}"
    );
}

#[test]
fn a_sensitive_derived_column_hides_the_cells_that_it_is_made_from() {
    let mut total = money("total", "qty * price");
    total["sensitive"] = json!(true);
    let mut contract = sales(json!({"derived": [total, money("half", "price / 2")]}));

    fleet_engine::spread_sensitivity(&mut contract);

    let marks: Vec<bool> = contract.valued().map(|column| column.sensitive).collect();
    assert_eq!(marks, [false, true, true, false, true, true]);
}

#[test]
fn the_filter_drops_a_row_whatever_is_in_its_other_cells_but_never_because_of_a_bad_one() {
    let contract =
        sales(json!({"derived": [money("each", "price / qty")], "where": "state <> 'void' AND item <> '-'"}));
    let by_quantity = sales(json!({"where": "qty > 0"}));

    let output = csv(format!("{HEADER}a,1,1,ok\n,x,y,void\nb,0,1,void\nc,1,1,\n,1,1,ok\nd,void\n"))
        .validate(&contract);
    let unreadable = csv(format!("{HEADER}a,x,1,ok\n")).validate(&by_quantity);

    assert_eq!(output.errors(), ["6 Item required", "7 - row"]);
    let findings = output.findings;
    assert_eq!((findings.total_rows, findings.accepted_rows, findings.filtered_rows), (6, 1, 3));
    assert_eq!(unreadable.errors(), ["2 Qty type"]);
}

#[test]
fn filtered_rows_count_neither_as_data_nor_toward_the_share_of_bad_rows() {
    let contract = sales(json!({"where": "state = 'ok'", "max_rejected_ratio": 0.4}));
    let refusal = |rows: &str| csv(format!("{HEADER}{rows}")).refusal(&contract, None).unwrap();

    assert!(refusal("a,1,1,void\n").message.contains("0 rows that the dataset's filter keeps"));
    assert_eq!(refusal("a,1,1,void\nb,1,1,void\nc,1,1,ok\nd,x,1,ok\n").code, RowValidationFailed);
}

#[test]
fn repeats_of_a_derived_key_join_the_bad_rows_in_the_files_order_among_filtered_ones() {
    let contract = sales(
        json!({"derived": [text("id", "upper(item)")], "primary_key": ["id"], "where": "state IS NULL"}),
    );

    let output = csv(format!("{HEADER}a,1,1,\na,1,1,void\nb,1,1,void\nA,2,1,\nc,x,1,\nb,3,1,\nd,y,1,\n"))
        .validate(&contract);

    assert_eq!(output.records, ["item='a' qty=1 id='A'", "item='b' qty=3 id='B'"]);
    assert_eq!(output.errors(), ["5 Item primary_key", "6 Qty type", "8 Qty type"]);
}

#[test]
fn a_warning_counts_the_accepted_rows_that_fail_and_a_null_fails_nothing() {
    let contract =
        sales(json!({"checks": [{"name": "few", "expression": "qty < 5", "severity": "warning"}]}));

    let output = csv(format!("{HEADER}a,5,1,\nb,,1,\nc,6,x,\nd,7,1,\ne,8,1,\nf,9,1,\n")).validate(&contract);

    assert_eq!(output.findings.accepted_rows, 5);
    assert_eq!(
        output.warnings(),
        "In row 2, row 5, row 6 and 1 more, the check few fails (expected qty < 5)."
    );
}

#[test]
fn a_file_check_sees_the_kept_rows_of_every_part_and_the_values_above_the_table() {
    let expression = "sum(qty * price) = parse_number(preamble('Sum'), '1,234.5') AND count(*) = 40000 AND max(item) = 'z'";
    let contract =
        sales(json!({"where": "state = 'ok'", "file_checks": [{"name": "whole", "expression": expression}]}));
    let rows = "a,1,0.10,ok\nz,2,0.10,ok\nzz,9,9,void\n".repeat(20_000);
    let refusal = |sum: &str| csv(format!("Sum:,\"{sum}\"\n\n{HEADER}{rows}")).refusal(&contract, None);

    assert_eq!(refusal("6,000.00"), None);
    let refusal = refusal("6,000.01").unwrap();
    assert_eq!(refusal.code, SchemaValidationFailed);
    assert!(
        refusal.message.contains("sum(qty * price) is 6000.00 and count(*) is 40000"),
        "{}",
        refusal.message
    );
}

#[test]
fn a_label_that_is_absent_or_ambiguous_refuses_the_file_unless_the_contract_has_a_stand_in() {
    let strict = sales(json!({"derived": [text("store", "preamble('Store')"), text("file", "file_name()")]}));
    let lenient = sales(json!({"derived": [text("store", "preamble('Store', 'main')")]}));
    let file = |preamble: &str| csv(format!("{preamble}\n\n{HEADER}a,1,1,ok\n"));

    assert_eq!(
        file("Store: 007").validate(&strict).records,
        ["item='a' qty=1 store='007' file='report 2026-03.csv'"]
    );
    assert!(file("Shop: 7").refusal(&strict, None).unwrap().message.contains("needs \"Store\""));
    assert_eq!(file("Shop: 7").validate(&lenient).records, ["item='a' qty=1 store='main'"]);
    assert!(file("Store: 1\nStore: 2").refusal(&lenient, None).unwrap().message.contains("more than once"));
}
