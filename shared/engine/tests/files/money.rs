//! Checks how amounts, shares and times are read as reports spell them, and when a proposal takes such a reading.

use serde_json::{Value, json};

use crate::support::{Output, assert_has_phrases, csv, merged, one_column_contract, one_column_file};

/// What [`assert_readings`] expects of a value that makes a bad row.
const BAD: &str = "a bad row";

fn amount(settings: Value) -> Value {
    merged(json!({"type": "decimal", "precision": 12, "scale": 2}), settings)
}

fn read_with(settings: &Value, values: &[&str]) -> Output {
    one_column_file(values).validate(&one_column_contract(settings.clone()))
}

/// Each case is a value as it is sent, and as a column with these settings reads it.
#[track_caller]
fn assert_readings(settings: &Value, cases: &[(&str, &str)]) {
    for &(sent, expected) in cases {
        let output = read_with(settings, &[sent]);
        let found = output.records.first().map_or(BAD, |record| &record["v=".len()..]);
        assert_eq!(found, expected, "{sent} with {settings}");
    }
}

/// Asserts that the proposal leaves each value as the text that was sent.
#[track_caller]
fn assert_stays_text(values: &[&str]) {
    let expected: Vec<String> = values.iter().map(|value| format!("v='{value}'")).collect();
    assert_eq!(one_column_file(values).read().records, expected);
}

#[test]
fn a_currency_may_stand_on_either_side_or_be_absent_but_another_is_a_bad_value() {
    assert_readings(
        &amount(json!({"currency": "$", "thousands_separator": ","})),
        &[
            ("$1,240.50", "1240.50"),
            ("-$3.10", "-3.10"),
            ("$-3.10", "-3.10"),
            ("3.10$", "3.10"),
            ("7", "7"),
            ("€3.10", BAD),
            ("USD 3.10", BAD),
        ],
    );
    assert_readings(
        &amount(json!({"currency": "EUR", "thousands_separator": ".", "decimal_separator": ","})),
        &[("EUR 1.240,50", "1240.50"), ("3,10 EUR", "3.10"), ("-3,10 EUR", "-3.10"), ("3,10 CHF", BAD)],
    );
}

#[test]
fn a_column_reads_a_minus_and_its_own_mark_for_negatives_but_no_other() {
    let sent = ["7.25", "-7.25", "(7.25)", "7.25-", "7.25 CR", "7.25 DR"];
    let cases = [
        ("parentheses", ["7.25", "-7.25", "-7.25", BAD, BAD, BAD]),
        ("trailing_minus", ["7.25", "-7.25", BAD, "-7.25", BAD, BAD]),
        ("credit", ["7.25", "-7.25", BAD, BAD, "-7.25", "7.25"]),
        ("debit", ["7.25", "-7.25", BAD, BAD, "7.25", "-7.25"]),
    ];
    for (negative, expected) in cases {
        let readings: Vec<(&str, &str)> = sent.into_iter().zip(expected).collect();
        assert_readings(&amount(json!({"negative": negative})), &readings);
    }
}

#[test]
fn parentheses_come_in_pairs_on_either_side_of_the_currency_and_hold_no_minus() {
    assert_readings(
        &amount(json!({"negative": "parentheses", "currency": "$"})),
        &[("($7.25)", "-7.25"), ("$(7.25)", "-7.25"), ("(7.25", BAD), ("(-7.25)", BAD)],
    );
}

#[test]
fn a_percentage_is_read_as_a_fraction_and_needs_its_sign() {
    assert_readings(
        &amount(json!({"percent": true, "scale": 4})),
        &[("12.5%", "0.125"), ("-3 %", "-0.03"), ("100%", "1.00"), ("0.4", BAD)],
    );
}

#[test]
fn a_bad_amount_is_told_which_option_would_read_it() {
    let cases =
        [("$7.25", "`currency`"), ("(7.25)", "`negative`"), ("7.25-", "`negative`"), ("7%", "`percent`")];
    for (sent, option) in cases {
        assert_has_phrases(&read_with(&amount(json!({})), &[sent]).messages(), &[option]);
    }
}

#[test]
fn rounding_follows_its_rule_and_a_warning_counts_the_values_that_it_changed() {
    let cases = [
        ("half_up", ["v=1.01", "v=1.02", "v=-1.01", "v=1.01", "v=2.50"]),
        ("half_even", ["v=1.00", "v=1.02", "v=-1.00", "v=1.01", "v=2.50"]),
    ];
    for (round, expected) in cases {
        let output =
            read_with(&amount(json!({"round": round})), &["1.005", "1.015", "-1.005", "1.0051", "2.50"]);
        assert_eq!(output.records, expected, "{round}");
        assert_eq!(output.findings.warnings, [r#"Rounded 4 value(s) in column "v"."#], "{round}");
    }
}

#[test]
fn nothing_is_rounded_unless_the_contract_says_so() {
    assert_eq!(read_with(&amount(json!({})), &["1.005"]).errors(), ["2 v scale"]);

    let fine = one_column_file(&["0.1234567", "2.5"]);
    assert!(fine.proposal().columns[0].round.is_none());
    fine.assert_reads_as(&["v=0.1234567", "v=2.5"]);
}

#[test]
fn a_proposal_reads_the_amounts_that_the_whole_column_bears_out() {
    let cases = [
        (["$1,240.50", "($75.25)", "$3.00"], ["v=1240.50", "v=-75.25", "v=3.00"]),
        (["1.240,50 €", "312,40-", "3,10 €"], ["v=1240.50", "v=-312.40", "v=3.10"]),
        (["12.5%", "7%", "-0.25%"], ["v=0.125", "v=0.07", "v=-0.0025"]),
    ];
    for (values, records) in cases {
        one_column_file(&values).assert_reads_as(&records);
    }
}

#[test]
fn two_currencies_or_a_missing_percent_sign_leave_the_column_as_text() {
    let cases = [
        (["$5.10", "$6.20", "€7.30"], r#"row 4 has "€7.30""#),
        (["12.5%", "7.5", "3%"], r#"row 3 has "7.5""#),
    ];
    for (values, obstacle) in cases {
        assert_stays_text(&values);
        assert_has_phrases(&one_column_file(&values).issue("mixed_types").message, &[obstacle, "1 of 3"]);
    }
}

#[test]
fn numbers_that_are_all_in_parentheses_may_be_references() {
    assert_stays_text(&["(1)", "(2)"]);
}

#[test]
fn whether_a_credit_or_a_debit_is_negative_is_left_to_the_operator() {
    let values = ["7.25 CR", "3.10 DR"];
    assert_stays_text(&values);

    let choices = one_column_file(&values).issue("ledger_sign").choices;
    assert_eq!(choices.len(), 2);
    assert_eq!(read_with(&choices[0], &values).records, ["v=-7.25", "v=3.10"]);
    assert_eq!(read_with(&choices[1], &values).records, ["v=7.25", "v=-3.10"]);
}

#[test]
fn an_issue_counts_the_values_in_the_way_and_offers_options_that_do_as_it_says() {
    // Each case gives the usual values' form, the two in the way, their promised fate, and how many rows are bad.
    let cases = [
        ("N", ["pending", "pending"], "would be empty", 0),
        ("$N.50", ["about $3", "$4 or so"], "would make bad rows", 2),
    ];
    for (usual, obstacles, fate, bad_rows) in cases {
        let numbers: Vec<String> =
            (1..=18).map(|number: u8| usual.replace('N', &number.to_string())).collect();
        let mut values: Vec<&str> = numbers.iter().map(String::as_str).collect();
        values.extend(obstacles);
        assert_stays_text(&values);

        let issue = one_column_file(&values).issue("mixed_types");
        assert_has_phrases(
            &issue.message,
            &["row 20", obstacles[0], "2 of 20 value(s) stand in the way", fate],
        );

        let output = read_with(&issue.choices[0], &values);
        assert!(output.values[0]["v"].is_number(), "{usual}");
        assert_eq!(output.findings.rejected_rows, bad_rows, "{usual}");
    }
}

#[test]
fn a_proposal_reads_the_names_of_months() {
    let cases = [
        ["4 Mar 2026", "17 November 2025"],
        ["Mar 4, 2026", "November 17, 2025"],
        ["04-MAR-2026", "17-Nov-2025"],
    ];
    for values in cases {
        one_column_file(&values).assert_reads_as(&["v='2026-03-04'", "v='2025-11-17'"]);
    }
}

#[test]
fn the_name_of_a_zone_is_read_only_if_it_has_one_meaning() {
    one_column_file(&["2026-01-15 09:30:00 PST", "2026-07-15 09:30:00 CEST"])
        .assert_reads_as(&["v='2026-01-15T17:30:00Z'", "v='2026-07-15T07:30:00Z'"]);
    assert_stays_text(&["2026-01-15 09:30:00 CST", "2026-07-15 09:30:00 IST"]);
}

#[test]
fn a_year_of_two_digits_is_only_offered_as_a_choice() {
    let cases = [
        (["04-Mar-26", "17-Nov-25"], ["v='2026-03-04'", "v='2025-11-17'"]),
        (["25/03/26", "17/11/25"], ["v='2026-03-25'", "v='2025-11-17'"]),
    ];
    for (values, records) in cases {
        assert_stays_text(&values);
        let choices = one_column_file(&values).issue("short_year").choices;
        assert_eq!(choices.len(), 1, "{values:?}");
        assert_eq!(read_with(&choices[0], &values).records, records);
    }
}

#[test]
fn a_time_may_be_counted_from_an_epoch_or_as_excel_counts() {
    let cases = [
        ("timestamp", "epoch_seconds", "1772616600", "'2026-03-04T09:30:00Z'"),
        ("timestamp", "epoch_seconds", "0", "'1970-01-01T00:00:00Z'"),
        ("timestamp", "epoch_seconds", "soon", BAD),
        ("timestamp", "epoch_millis", "1772616600250", "'2026-03-04T09:30:00.250Z'"),
        ("timestamp", "excel_serial", "46085.75", "'2026-03-04T18:00:00Z'"),
        ("date", "excel_serial", "46085", "'2026-03-04'"),
    ];
    for (data_type, format, sent, expected) in cases {
        assert_readings(&json!({"type": data_type, "formats": [format]}), &[(sent, expected)]);
    }
}

#[test]
fn numbers_stay_numbers_but_are_offered_as_times_if_their_name_hints_at_it() {
    let cases = [
        ("created_at", "1772616600", vec![json!({"type": "timestamp", "formats": ["epoch_seconds"]})]),
        ("created_at", "1772616600250", vec![json!({"type": "timestamp", "formats": ["epoch_millis"]})]),
        ("due_date", "46085", vec![json!({"type": "date", "formats": ["excel_serial"]})]),
        ("account", "1772616600", Vec::new()),
    ];
    for (name, number, expected) in cases {
        let sent = csv(format!("{name}\n{number}\n"));
        assert_eq!(sent.read().records, [format!("{name}={number}")]);

        let choices: Vec<Value> = sent.profile().issues.into_iter().flat_map(|issue| issue.choices).collect();
        assert_eq!(choices, expected, "{name}: {number}");
    }
}

#[test]
fn ambiguous_time_settles_the_hour_that_repeats_and_no_other() {
    let cases = [
        (json!({}), BAD),
        (json!({"ambiguous_time": "earlier"}), "'2026-10-25T00:30:00Z'"),
        (json!({"ambiguous_time": "later"}), "'2026-10-25T01:30:00Z'"),
    ];
    for (choice, in_repeated_hour) in cases {
        assert_readings(
            &merged(json!({"type": "timestamp", "time_zone": "Europe/Berlin"}), choice),
            &[
                ("2026-10-25 02:30:00", in_repeated_hour),
                ("2026-10-25 04:00:00", "'2026-10-25T03:00:00Z'"),
                // The clocks skipped this hour.
                ("2026-03-29 02:30:00", BAD),
            ],
        );
    }
}

#[test]
fn a_time_in_the_repeated_hour_is_told_which_option_would_read_it() {
    let output =
        read_with(&json!({"type": "timestamp", "time_zone": "Europe/Berlin"}), &["2026-10-25 02:30:00"]);
    assert_has_phrases(&output.messages(), &["ambiguous_time"]);
}

#[test]
fn text_in_a_formula_is_unwrapped_only_under_formula_text() {
    one_column_file(&[r#"="007""#, r#"="0420""#]).assert_reads_as(&["v='007'", "v='0420'"]);
    assert_readings(
        &json!({"type": "string", "formula_text": true}),
        &[(r#"="007""#, "'007'"), ("008", "'008'"), ("=A1", "'=A1'")],
    );
    assert_readings(&json!({"type": "string"}), &[(r#"="007""#, r#"'="007"'"#)]);
}
