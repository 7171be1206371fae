//! Checks that small files which stand for much work are refused, each with its own cause.

use fleet_formats::{Parallelism, SourceFile, read};
use fleet_model::{FileType, limits};

use crate::support::{File, csv, file};
use crate::workbooks::{workbook, zip_archive};

/// A workbook that only lists sheets, each in the part that `part_of` names.
fn listing_sheets(count: usize, name: &str, part_of: impl Fn(usize) -> String) -> File {
    let mut sheets = Vec::new();
    let mut links = Vec::new();
    for number in 0..count {
        let part = part_of(number);
        sheets.push(format!(r#"<sheet name="{name}" id="{number}"/>"#));
        links.push(format!(r#"<Relationship Id="{number}" Type="x/worksheet" Target="{part}"/>"#));
    }
    let parts = [
        ("xl/workbook.xml", format!("<list>{}</list>", sheets.concat())),
        ("xl/_rels/workbook.xml.rels", format!("<list>{}</list>", links.concat())),
    ];
    file(FileType::Excel, zip_archive(&parts))
}

fn own_part(sheet_number: usize) -> String {
    format!("{sheet_number}.xml")
}

#[test]
fn each_list_in_a_workbook_is_bounded() {
    listing_sheets(limits::SHEETS + 1, "S", own_part).assert_refused(&["more than 4096 sheets"]);
    listing_sheets(limits::WORKBOOK_LIST_ITEMS + 1, "S", own_part).assert_refused(&["links"]);
    listing_sheets(1, &"S".repeat(600), own_part).assert_refused(&["longer than 512 bytes"]);
    listing_sheets(1, "S", |_| "p".repeat(600)).assert_refused(&["longer than 512 bytes"]);
    listing_sheets(2, "S", |_| "same.xml".into()).assert_refused(&["two sheets", "same.xml"]);
}

#[test]
fn one_shared_string_cannot_stand_for_gigabytes() {
    let strings = format!("<si><t>v</t></si><si><t>{}</t></si>", "x".repeat(1 << 20));
    let rows = r#"<row><c t="s"><v>1</v></c></row>"#.repeat(5000);
    let sheet = format!(r#"<sheetData><row><c t="s"><v>0</v></c></row>{rows}</sheetData>"#);
    let File { bytes, parsing } = workbook("", &strings, &sheet);
    let source = SourceFile { input: &bytes.as_slice(), parsing: &parsing, contract: None };
    let refusal = read(source, Parallelism::default(), |_| Ok(())).unwrap_err().to_string();
    assert!(refusal.contains("limit for a file of this size"), "{refusal}");
}

#[test]
fn empty_records_cannot_stand_for_millions_of_wide_rows() {
    let fields: Vec<String> = (0..limits::COLUMNS).map(|number| format!(r#""c{number}":1"#)).collect();
    let lines = format!("{{{}}}\n{}", fields.join(","), "{}\n".repeat(100_000));
    file(FileType::Jsonl, lines).assert_refused(&["1500 columns", "nearly empty"]);
}

#[test]
fn a_long_xml_name_is_refused_as_that() {
    let name = "n".repeat(3000);
    file(FileType::Xml, format!("<a>\n<b><{name}/></b></a>"))
        .assert_refused(&["element's name at line 2", "2048"]);
}

#[test]
fn repeats_of_a_name_are_numbered_past_those_that_are_taken() {
    let profile = csv("a,a,a_3,A,a\n1,2,3,4,5\n").profile();
    let names: Vec<&str> = profile.columns.iter().map(|column| column.name.as_str()).collect();
    assert_eq!(names, ["a", "a_2", "a_3", "A_4", "a_5"]);
}
