//! Files in which rows could go missing without a word.

use fleet_model::FileType;
use fleet_model::contract::{Contract, LoadStrategy};

use crate::support::{File, csv, file};

fn drifts(file_type: FileType, usual: &str, strategy: LoadStrategy, sent: &str) -> bool {
    let contract = Contract { load_strategy: strategy, ..file(file_type, usual).proposal() };
    !file(file_type, sent).profile_with(Some(&contract)).unwrap().drift(&contract).is_empty()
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
        assert_eq!(drifts(FileType::Json, usual, LoadStrategy::Append, sent), is_drift, "{sent}");
    }
    let bare_list = r#"[{"id": 1}, {"id": 2}]"#;
    assert!(drifts(FileType::Json, bare_list, LoadStrategy::Append, r#"{"message": "try later"}"#));
    assert!(!drifts(FileType::Json, bare_list, LoadStrategy::Append, "[]"));
}

#[test]
fn xml_empties_a_table_only_with_an_empty_element() {
    let usual = "<stock><item><id>1</id></item><item><id>2</id></item></stock>";
    let cases = [
        ("<stock count='0'>\n</stock>", [false, false]),
        ("<stock><fault>try later</fault></stock>", [false, true]),
        ("<stock>try later</stock>", [false, true]),
        ("<fault>try later</fault>", [true, true]),
    ];
    for (sent, expected) in cases {
        let found =
            [LoadStrategy::Append, LoadStrategy::Replace].map(|it| drifts(FileType::Xml, usual, it, sent));
        assert_eq!(found, expected, "{sent}");
    }
}

fn headerless(text: &str) -> File {
    let mut file = csv(text);
    file.parsing.has_header = Some(false);
    file
}

#[test]
fn short_first_lines_with_no_header_are_bad_rows() {
    for (short, whole) in [("70\n71\n", "72,Köln\n73,Åre\n"), ("Graz\nLinz\n", "Köln,72\nÅre,73\n")] {
        let sent = headerless(&format!("{short}{whole}"));
        for contract in [headerless(whole).proposal(), sent.proposal()] {
            let output = sent.under(&contract);
            assert_eq!(
                (output.errors(), output.records.len()),
                (vec!["1 - row".into(), "2 - row".into()], 2)
            );
        }
    }
}

#[test]
fn words_above_a_column_of_figures_are_still_a_title() {
    headerless("Depots in May\n72,Köln\n73,Åre\n")
        .gives(&["column_1=72 column_2='Köln'", "column_1=73 column_2='Åre'"]);
}
