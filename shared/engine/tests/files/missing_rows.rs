//! Checks files in which rows could go missing without anyone being told.

use fleet_model::FileType;
use fleet_model::contract::{Contract, LoadStrategy};

use crate::support::{File, csv, file};

/// Whether `sent` drifts under `replace`, where the contract was proposed from `usual`. Under `append` it
/// must never drift, and must get a warning instead.
fn drifts(file_type: FileType, usual: &str, sent: &str) -> bool {
    let appending = file(file_type, usual).proposal();
    let replacing = Contract { load_strategy: LoadStrategy::Replace, ..appending.clone() };
    let sent = file(file_type, sent);
    let is_drift = !sent.drift_from(&replacing).is_empty();

    assert_eq!(sent.drift_from(&appending), Vec::<String>::new());
    let warnings = sent.validate(&appending).findings.warnings;
    let is_warned = warnings.iter().any(|warning| warning.contains("taken as empty"));
    assert_eq!(is_warned, is_drift, "{warnings:?}");
    is_drift
}

#[test]
fn json_without_its_list_has_drifted_and_an_empty_list_has_not() {
    let usual = r#"{"data": {"items": [{"id": 1}, {"id": 2}]}}"#;
    let cases = [
        (r#"{"data": {"items": []}, "page": 1}"#, false),
        (r#"{"message": "try later"}"#, true),
        (r#"{"data": null, "errors": []}"#, true),
        (r#"{"data": {"items": null}}"#, true),
        (r#"{"data": {"items": {"code": 503}}}"#, true),
        (r#"{"data": []}"#, true),
        ("[]", true),
    ];
    for (sent, is_drift) in cases {
        assert_eq!(drifts(FileType::Json, usual, sent), is_drift, "{sent}");
    }
    let bare_list = r#"[{"id": 1}, {"id": 2}]"#;
    assert!(drifts(FileType::Json, bare_list, r#"{"message": "try later"}"#));
    assert!(!drifts(FileType::Json, bare_list, "[]"));
}

#[test]
fn xml_empties_a_table_only_with_an_empty_element() {
    let usual = "<stock><item><id>1</id></item><item><id>2</id></item></stock>";
    let cases = [
        ("<stock count='0'>\n</stock>", false),
        ("<stock><fault>try later</fault></stock>", true),
        ("<stock>try later</stock>", true),
        ("<fault>try later</fault>", true),
    ];
    for (sent, is_drift) in cases {
        assert_eq!(drifts(FileType::Xml, usual, sent), is_drift, "{sent}");
    }
}

fn headerless(text: &str) -> File {
    csv(text).without_header()
}

#[test]
fn short_first_lines_with_no_header_are_bad_rows() {
    let cases = [
        ("70\n71\n", "72,Köln\n73,Åre\n"),
        ("Graz\nLinz\n", "Köln,72\nÅre,73\n"),
        ("VAN-70\nBUS-71\n", "B-72,Köln\nB-73,Åre\n"),
    ];
    for (short, complete) in cases {
        let sent = headerless(&format!("{short}{complete}"));
        for contract in [headerless(complete).proposal(), sent.proposal()] {
            let output = sent.validate(&contract);
            assert_eq!(output.errors(), ["1 - row", "2 - row"]);
            assert_eq!(output.records.len(), 2);
        }
    }
}

#[test]
fn words_above_a_column_of_figures_are_still_a_title() {
    headerless("Depots in May\n72,Köln\n73,Åre\n")
        .assert_reads_as(&["column_1=72 column_2='Köln'", "column_1=73 column_2='Åre'"]);
}
