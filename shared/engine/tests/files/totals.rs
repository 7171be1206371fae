//! Checks which rows of a report are proposed as its totals, and how later files are held to them.

use fleet_model::ReasonCode::SchemaValidationFailed;
use fleet_model::contract::Contract;
use serde_json::json;

use crate::reports::{PART_RECORDS, PARTS, parts_above};
use crate::support::{File, assert_has_phrases, column, csv, csv_contract, merged};

fn contract_with_total() -> Contract {
    parts_above("Total,16,10.50\n").proposal()
}

/// Asserts that the file is refused for its total, and returns the message.
#[track_caller]
fn fault_of_total(file: &File, contract: &Contract) -> String {
    let refusal = file.refusal(contract, None).expect("the file is accepted");
    assert_eq!(refusal.code, SchemaValidationFailed, "{}", refusal.message);
    refusal.message
}

#[test]
fn a_total_that_adds_up_is_left_out_with_or_without_a_label() {
    for total in ["Total,16,10.50\n", ",16,10.50\n"] {
        let report = parts_above(total);
        let contract = report.proposal();
        assert_eq!(report.refusal(&contract, None), None, "{total}");

        let output = report.validate(&contract);
        assert_eq!(output.records, PART_RECORDS, "{total}");
        assert_eq!(output.findings.skipped_rows, 1, "{total}");
        assert_eq!(contract.source.unwrap().total_row.unwrap().sums, ["Qty", "Cost"], "{total}");
    }
}

#[test]
fn a_total_that_is_wrong_or_missing_refuses_the_file() {
    let cases = [
        (
            parts_above("Total,16,11.50\n"),
            r#"row 5 does not add up: "Cost" has 11.50, but its rows come to 10.50"#,
        ),
        (parts_above("Total,16,\n"), r#""Cost" has no number"#),
        (
            csv("Part,Qty,Cost\nBolt,4,1.25\nCog,2,8.50\nTotal,16,10.50\n"),
            r#""Qty" has 16, but its rows come to 6"#,
        ),
        (csv(PARTS), "does not end with its total"),
    ];
    let contract = contract_with_total();
    for (report, phrase) in cases {
        assert_has_phrases(&fault_of_total(&report, &contract), &[phrase]);
    }
}

#[test]
fn a_total_without_a_label_is_checked_too() {
    let contract = parts_above(",16,10.50\n").proposal();
    let fault = fault_of_total(&parts_above(",15,10.50\n"), &contract);
    assert_has_phrases(&fault, &[r#""Qty" has 15, but its rows come to 16"#]);
}

#[test]
fn a_total_is_not_proposed_unless_the_first_file_adds_up() {
    let report = parts_above("Total,17,11.50\n");
    assert_eq!(report.proposal().source.unwrap().total_row, None);
    assert_has_phrases(&report.issue("totals_row").message, &["row 5", "`total_row`"]);
}

#[test]
fn subtotals_are_left_out_and_do_not_count_towards_the_total() {
    let report = csv(
        "Part,Qty,Cost\nBolt,4,1.25\nNut,10,0.75\nSubtotal,14,2.00\nCog,2,8.50\nSubtotal,2,8.50\nTotal,16,10.50\n",
    );
    let contract = report.proposal();
    assert_eq!(report.refusal(&contract, None), None);

    let output = report.validate(&contract);
    assert_eq!(output.records, PART_RECORDS);
    assert_eq!(output.findings.skipped_rows, 3);
}

#[test]
fn of_several_closing_totals_the_first_is_checked_and_the_others_are_left_out() {
    let ending = "Total: all parts (net),16,10.50\nTotal: steel,14,2.00\nTotal: brass,2,8.50\n";
    let contract = parts_above(ending).proposal();
    assert_eq!(parts_above(ending).refusal(&contract, None), None);

    let output = parts_above(ending).validate(&contract);
    assert_eq!(output.records, PART_RECORDS);
    assert_eq!(output.findings.skipped_rows, 3);

    let wrong = parts_above(&ending.replace("16", "17"));
    assert_has_phrases(&fault_of_total(&wrong, &contract), &[r#"row 5 does not add up: "Qty" has 17"#]);
}

#[test]
fn last_records_that_are_named_like_totals_stay_records() {
    for ending in ["Total Tools,5,1.00\nTotal Parts,3,2.00\n", "Total,16,10.50\nTotal Tools,3,2.00\n"] {
        assert_eq!(parts_above(ending).read().records.len(), 5, "{ending}");
    }
}

#[test]
fn a_record_that_adds_nothing_is_not_skipped_with_the_subtotals() {
    let report = parts_above("Total Tools,0,0.00\nSubtotal,16,10.50\nTotal,16,10.50\n");
    report.assert_reads_as(&[PART_RECORDS, &["part='Total Tools' qty=0 cost=0.00"]].concat());
}

#[test]
fn totals_by_group_are_left_out_if_together_they_are_the_sum() {
    let ending = "Total: steel,14,2.00\nTotal: brass,2,8.50\n";
    parts_above(ending).assert_reads_as(PART_RECORDS);

    let later = parts_above(&format!("Total Tools,3,2.00\n{ending}"));
    assert_eq!(later.validate(&parts_above(ending).proposal()).records.len(), 4);
}

#[test]
fn the_profile_names_the_columns_of_a_total_that_go_unchecked() {
    let report = csv("Part,Qty,Cost\nBolt,4,1.25\nNut,10,0.75\nCog,2,8.50\nPin,1,1.00\nTotal,17,99.00\n");
    assert_eq!(report.proposal().source.unwrap().total_row.unwrap().sums, ["Qty"]);
    assert_has_phrases(&report.issue("unchecked_total").message, &[r#""Cost""#, "not be checked"]);
}

#[test]
fn a_total_may_have_more_averages_than_sums_and_its_label_in_the_third_column() {
    let header = "Area,Code,Depot,In,Out,Lost,Rate,Speed,Load,Age\n";
    let rows = "N,a,Hof,4,10,1,0.5,20,3,7\nN,b,Ulm,6,30,2,0.7,40,5,9\n";
    let proposed_total =
        |last: &str| csv(format!("{header}{rows}{last}")).proposal().source.unwrap().total_row;

    assert_eq!(proposed_total("N,z,Area total,10,40,3,0.6,30,4,8\n").unwrap().sums, ["In", "Out", "Lost"]);
    assert_eq!(proposed_total("N,z,Total Depot,10,40,2,0.6,30,4,8\n"), None);
}

#[test]
fn the_total_of_a_rounded_column_is_held_to_the_numbers_as_they_were_sent() {
    let total_row = json!({"column": "Part", "pattern": "Total", "sums": ["Cost"]});
    let cost = merged(column("Cost", "decimal"), json!({"precision": 12, "scale": 2, "round": "half_up"}));
    let contract = csv_contract(json!({"total_row": total_row}), &[column("Part", "string"), cost]);
    let rows = "Part,Cost\nBolt,1.005\nNut,1.005\nCog,1.005\n";

    assert_eq!(csv(format!("{rows}Total,3.015\n")).refusal(&contract, None), None);
    assert_has_phrases(&fault_of_total(&csv(format!("{rows}Total,3.03\n")), &contract), &["come to 3.015"]);
}

#[test]
fn a_wrong_total_of_a_sensitive_column_shows_no_number() {
    let mut contract = contract_with_total();
    contract.columns[2].sensitive = true;

    let fault = fault_of_total(&parts_above("Total,16,11.50\n"), &contract);
    assert_has_phrases(&fault, &[r#""Cost" is not the sum of its rows"#]);
    assert!(!fault.contains("11.5") && !fault.contains("10.5"), "{fault}");
}

#[test]
fn a_total_is_not_blamed_for_a_value_that_is_no_number() {
    let report = csv("Part,Qty,Cost\nBolt,4,1.25\nNut,10,free\nCog,2,8.50\nTotal,16,10.50\n");
    let contract = Contract { max_rejected_rows: Some(1), ..contract_with_total() };
    assert_eq!(report.refusal(&contract, None), None);

    let output = report.validate(&contract);
    assert_eq!(output.errors(), ["3 Cost type"]);
    assert_has_phrases(&output.warnings(), &[r#"The total of "Cost" could not be checked"#]);
}

#[test]
fn a_customer_called_total_is_a_record() {
    let cases = [
        ("Aral,40\nTotal,25\nEsso,30\n", "customer='Total' litres=25"),
        ("Aral,40\nEsso,30\nTotal,25\n", "customer='Total' litres=25"),
        ("Aral,40\nEsso,30\nTotal Energies,25\n", "customer='Total Energies' litres=25"),
    ];
    for (rows, record) in cases {
        let records = csv(format!("Customer,Litres\n{rows}")).read().records;
        assert_eq!(records.len(), 3, "{rows:?}");
        assert!(records.iter().any(|found| found == record), "{records:?}");
    }
}

#[test]
fn only_the_last_row_with_the_label_is_the_total() {
    let report = csv("Part,Qty,Cost\nTotal,4,1.25\nNut,10,0.75\nTotal,14,2.00\n");
    let contract = contract_with_total();
    assert_eq!(report.refusal(&contract, None), None);
    assert_eq!(report.validate(&contract).records, ["part='Total' qty=4 cost=1.25", PART_RECORDS[1]]);
}
