use serde_json::json;

use crate::support::{column, csv};

#[track_caller]
fn reads(sent: &[&str], read: &[&str]) {
    let read: Vec<String> = read.iter().map(|value| format!("v={value}")).collect();
    assert_eq!(column(sent).read().records, read, "{sent:?}");
}

#[test]
fn whatever_a_type_would_change_stays_text() {
    for values in [
        &["12", "007"][..],
        &["+4420", "4421"],
        &["1", "12345678901234567890"],
        &["4E12", "17"],
        &["NA", "null", "N/A"],
        &["2026-02-30", "2026-02-01"],
        &["13/01/2026", "01/13/2026"],
    ] {
        let quoted: Vec<String> = values.iter().map(|value| format!("'{value}'")).collect();
        reads(values, &quoted.iter().map(String::as_str).collect::<Vec<_>>());
    }
}

#[test]
fn numbers_keep_their_digits() {
    reads(&["0", "1"], &["0", "1"]);
    reads(&["-9223372036854775808"], &["-9223372036854775808"]);
    reads(&[".097", "12345678901234.123456789"], &["0.097", "12345678901234.123456789"]);
    reads(&["1.234,5", "999,25", "12345,5"], &["1234.5", "999.25", "12345.5"]);
    reads(&["1,234,567", "12"], &["1234567", "12"]);
}

#[test]
fn the_whole_column_settles_the_order_of_a_date() {
    reads(&["1/2/2026", "25/2/2026"], &["'2026-02-01'", "'2026-02-25'"]);
    reads(&["1/2/2026", "2/25/2026"], &["'2026-01-02'", "'2026-02-25'"]);
    reads(&["01.02.2026"], &["'2026-02-01'"]);
    reads(&["2026/2/1 7:05"], &["'2026-02-01T07:05:00Z'"]);
    reads(&["2026-02-01T00:30:00+01:00"], &["'2026-01-31T23:30:00Z'"]);
}

#[test]
fn each_spelling_of_a_timestamp_among_other_formats_is_proposed() {
    let sent = ["2026-02-01T07:05:00Z", "2026-02-01 07:05:00", "2026-02-01T7:05", "01.02.2026 07:05"];
    reads(&sent, &["'2026-02-01T07:05:00Z'"; 4]);
}

#[test]
fn what_cannot_be_settled_stays_text_and_offers_the_choices() {
    for values in [["01/02/2026", "03/04/2026"], ["6,718", "1,250"]] {
        let profile = column(&values).profile();
        assert_eq!(profile.columns[0].data_type.to_string(), "string");
        assert_eq!(profile.issues[0].choices.len(), 2, "{values:?}");
    }
}

#[test]
fn the_last_of_many_rows_still_counts() {
    let mut values: Vec<String> = (1..40_000).map(|number| number.to_string()).collect();
    values.push("2.75".into());
    let output = column(&values.iter().map(String::as_str).collect::<Vec<_>>()).read();
    assert_eq!(output.records.last().unwrap(), "v=2.75");
}

#[test]
fn the_profile_counts_and_finds_keys() {
    let profile = json!(csv("id,size,town\n1,10,Ulm\n2,,Ulm\n3,9,Aarau\nTotal,19,\n").profile());
    let size = &profile["columns"][1];
    assert_eq!(
        json!([size["type"], size["nulls"], size["distinct"], size["min"], size["max"]]),
        json!(["integer", 1, 3, "9", "19"])
    );
    assert_eq!(profile["columns"][2]["max_length"], 5);
    assert_eq!(profile["key_candidates"], json!(["id"]));
    assert_eq!(csv("id,size\n1,10\nTotal,10\n").issues(), ["totals_row"]);
}

#[test]
fn personal_columns_are_masked_and_proposed_as_sensitive() {
    let file = csv(
        "a,b,c,d,e,f\nada@example.com,+44 20 7946 0018,4111 1111 1111 1111,DE89370400440532013000,078-05-1120,nails\n\
         bo@example.org,+44 20 7946 0019,5555 5555 5555 4444,GB82WEST12345698765432,219-09-9999,screws\n",
    );
    let sensitive: Vec<bool> = file.proposal().columns.iter().map(|column| column.sensitive).collect();
    assert_eq!(sensitive, [true, true, true, true, true, false]);
    let profile = file.profile();
    let shown = json!([profile, profile.preview, profile.issues]).to_string();
    assert!(shown.contains("nails") && !shown.contains("example") && !shown.contains("4111"), "{shown}");
}

#[test]
fn a_column_with_one_late_repeat_is_no_key() {
    let row = |number: u32| format!("{number},{},{}\n", 9000 - number, (9000 - number).max(4001));
    let rows: String = (1..=5000).map(row).collect();
    let profile = crate::support::csv(format!("rising,falling,repeating\n{rows}")).profile();
    assert_eq!(profile.key_candidates, ["rising", "falling"]);
}
