//! Checks what a profile infers from a file: types, formats, keys and personal data.

use serde_json::json;

use crate::support::{csv, one_column_file};

/// Asserts that a column of the `sent` values gives the `expected` ones under its own proposal.
#[track_caller]
fn assert_reads(sent: &[&str], expected: &[&str]) {
    let records: Vec<String> = expected.iter().map(|value| format!("v={value}")).collect();
    assert_eq!(one_column_file(sent).read().records, records, "{sent:?}");
}

#[test]
fn whatever_a_type_would_change_stays_text() {
    let cases: [&[&str]; 7] = [
        &["12", "007"],
        &["+4420", "4421"],
        &["1", "12345678901234567890"],
        &["4E12", "17"],
        &["NA", "null", "N/A"],
        &["2026-02-30", "2026-02-01"],
        &["13/01/2026", "01/13/2026"],
    ];
    for values in cases {
        let as_text: Vec<String> = values.iter().map(|value| format!("v='{value}'")).collect();
        assert_eq!(one_column_file(values).read().records, as_text, "{values:?}");
    }
}

#[test]
fn numbers_keep_their_digits() {
    assert_reads(&["0", "1"], &["0", "1"]);
    assert_reads(&["-9223372036854775808"], &["-9223372036854775808"]);
    assert_reads(&[".097", "12345678901234.123456789"], &["0.097", "12345678901234.123456789"]);
    assert_reads(&["1.234,5", "999,25", "12345,5"], &["1234.5", "999.25", "12345.5"]);
    assert_reads(&["1,234,567", "12"], &["1234567", "12"]);
}

#[test]
fn the_whole_column_settles_the_order_of_a_date() {
    assert_reads(&["1/2/2026", "25/2/2026"], &["'2026-02-01'", "'2026-02-25'"]);
    assert_reads(&["1/2/2026", "2/25/2026"], &["'2026-01-02'", "'2026-02-25'"]);
    assert_reads(&["01.02.2026"], &["'2026-02-01'"]);
    assert_reads(&["2026/2/1 7:05"], &["'2026-02-01T07:05:00Z'"]);
    assert_reads(&["2026-02-01T00:30:00+01:00"], &["'2026-01-31T23:30:00Z'"]);
}

#[test]
fn each_spelling_of_a_timestamp_among_other_formats_is_proposed() {
    let sent = ["2026-02-01T07:05:00Z", "2026-02-01 07:05:00", "2026-02-01T7:05", "01.02.2026 07:05"];
    assert_reads(&sent, &["'2026-02-01T07:05:00Z'"; 4]);
}

#[test]
fn what_cannot_be_settled_stays_text_and_offers_the_choices() {
    for values in [["01/02/2026", "03/04/2026"], ["6,718", "1,250"]] {
        let profile = one_column_file(&values).profile();
        assert_eq!(profile.columns[0].data_type.to_string(), "string");
        assert_eq!(profile.issues[0].choices.len(), 2, "{values:?}");
    }
}

#[test]
fn the_last_of_many_rows_still_counts() {
    let mut values: Vec<String> = (1..40_000).map(|number| number.to_string()).collect();
    values.push("2.75".into());
    let values: Vec<&str> = values.iter().map(String::as_str).collect();
    let output = one_column_file(&values).read();
    assert_eq!(output.records.last().unwrap(), "v=2.75");
}

#[test]
fn the_profile_counts_and_finds_keys() {
    let profile = json!(csv("id,size,town\n1,10,Ulm\n2,,Ulm\n3,9,Aarau\n4,19,\n").profile());
    let size = &profile["columns"][1];
    assert_eq!(size["type"], "integer");
    assert_eq!(size["nulls"], 1);
    assert_eq!(size["distinct"], 3);
    assert_eq!(size["min"], "9");
    assert_eq!(size["max"], "19");
    assert_eq!(profile["columns"][2]["max_length"], 5);
    assert_eq!(profile["key_candidates"], json!(["id"]));
    assert_eq!(csv("id,size\nA,10\nTotal,11\n").issue_kinds(), ["totals_row", "unproven_total"]);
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
    assert!(shown.contains("nails"), "{shown}");
    assert!(!shown.contains("example"), "{shown}");
    assert!(!shown.contains("4111"), "{shown}");
}

#[test]
fn a_column_with_one_late_repeat_is_no_key() {
    let mut lines = vec!["rising,falling,repeating\n".to_owned()];
    for rising in 1..=5000_u32 {
        let falling = 9000 - rising;
        let repeating = falling.max(4001);
        lines.push(format!("{rising},{falling},{repeating}\n"));
    }
    let profile = csv(lines.concat()).profile();
    assert_eq!(profile.key_candidates, ["rising", "falling"]);
}
