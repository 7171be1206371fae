//! Every refusal of a reader says what kind of problem the file has, and where.

use std::io::{Cursor, Write};

use fleet_formats::ErrorKind::{
    Ambiguous, Damaged, Encoding, Mismatch, NotFound, OverLimit, Syntax, Unsupported,
};
use fleet_formats::Position::{Byte, Cell, Field, Line, Row, WholeFile};
use fleet_formats::{Error, ErrorKind, Parallelism, Position, SourceFile, read};
use fleet_model::{FileType, Parsing};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const SHEET_NAME: &str = "Data";

#[track_caller]
fn assert_refused(file_type: FileType, bytes: &[u8], kind: ErrorKind, position: Position) {
    let mut parsing = Parsing::of(file_type);
    if file_type == FileType::Excel {
        parsing.sheet_name = Some(SHEET_NAME.to_owned());
    }
    let source = SourceFile { input: &bytes, parsing: &parsing, contract: None };

    let result = read(source, Parallelism::default(), |_| Ok(()));
    let Err(Error::Unreadable(problem)) = &result else {
        panic!("expected {kind:?} at {position:?}, but got {result:?}");
    };
    assert_eq!(problem.kind, kind, "{problem}");
    assert_eq!(problem.position, position, "{problem}");
}

fn bytes(text: &str) -> Vec<u8> {
    text.as_bytes().to_vec()
}

/// Returns a workbook with one sheet, whose `<sheetData>` holds `rows`.
fn workbook(sheet_name: &str, rows: &str) -> Vec<u8> {
    let links = r#"<Relationships><Relationship Id="1" Type="worksheet" Target="one.xml"/></Relationships>"#;
    let parts = [
        ("xl/workbook.xml", format!(r#"<workbook><sheet name="{sheet_name}" id="1"/></workbook>"#)),
        ("xl/_rels/workbook.xml.rels", links.to_owned()),
        ("xl/one.xml", format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ];
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_csv_error_has_its_kind_and_position() {
    let long_name = "n".repeat(3000);
    let cases = [
        (bytes("a,b\n1,2\n3,\"4\n"), Syntax, Field { line: 3, field: 2 }),
        (bytes("a,\"b\"c\n1,2\n"), Syntax, Field { line: 1, field: 2 }),
        (b"a,b\n1,\xff\n".to_vec(), Encoding, Byte { line: 2, offset: 6 }),
        (bytes("a;b\n1;2\n"), Mismatch, WholeFile),
        (bytes("sep=;\na;b\n"), Mismatch, Line(1)),
        (bytes("%PDF-1.7"), Mismatch, WholeFile),
        (bytes(&format!("a,{long_name}\n1,2\n")), OverLimit, Field { line: 1, field: 2 }),
    ];
    for (file, kind, position) in cases {
        assert_refused(FileType::Csv, &file, kind, position);
    }
}

#[test]
fn a_json_error_has_its_kind_and_position() {
    let cases = [
        (bytes("[\n{\"a\": NaN}]"), Syntax, Byte { line: 2, offset: 8 }),
        (bytes("{}\n{}"), Syntax, Byte { line: 2, offset: 3 }),
        (bytes(&"[".repeat(100)), OverLimit, Byte { line: 1, offset: 64 }),
        (bytes(r#"{"a": [{"x": 1}], "b": [{"y": 2}]}"#), Ambiguous, WholeFile),
        (bytes("[1, 2]"), NotFound, WholeFile),
        (bytes(""), NotFound, WholeFile),
    ];
    for (file, kind, position) in cases {
        assert_refused(FileType::Json, &file, kind, position);
    }
}

#[test]
fn a_json_lines_error_has_its_kind_and_position() {
    let cases = [
        (bytes("{\"a\": 1}\n{\"a\" 2}\n"), Syntax, Byte { line: 2, offset: 14 }),
        (bytes("{\"a\": 1}\n{\"a\":\n"), Syntax, Line(2)),
        (bytes("\n[{\"a\": 1}]"), Mismatch, Byte { line: 2, offset: 1 }),
    ];
    for (file, kind, position) in cases {
        assert_refused(FileType::Jsonl, &file, kind, position);
    }
}

#[test]
fn an_xml_error_has_its_kind_and_position() {
    let cases = [
        (bytes("<r>\n<a>1</b>\n</r>"), Syntax, Line(2)),
        (bytes("<r>\n\n<a id=1/></r>"), Syntax, Line(3)),
        (bytes("<r>\n<a>&name;</a></r>"), Unsupported, Line(2)),
        (bytes(&"<a>".repeat(100)), OverLimit, Line(1)),
        (bytes("<?xml version='1.0' encoding='none-such'?><r/>"), Encoding, WholeFile),
        (bytes("<r><a x='1'/><a x='2'/><b y='1'/><b y='2'/></r>"), Ambiguous, WholeFile),
        (bytes("<!-- nothing -->"), NotFound, WholeFile),
    ];
    for (file, kind, position) in cases {
        assert_refused(FileType::Xml, &file, kind, position);
    }
}

#[test]
fn an_excel_error_has_its_kind_and_position() {
    let unknown_string = r#"<row r="4"><c r="C4" t="s"><v>9</v></c></row>"#;
    let out_of_order = r#"<row r="2"><c r="C2"/><c r="B2"/></row>"#;
    let cases = [
        (workbook(SHEET_NAME, unknown_string), Damaged, Cell { row: 4, column: 3 }),
        (workbook(SHEET_NAME, out_of_order), Damaged, Cell { row: 2, column: 2 }),
        (workbook(SHEET_NAME, r#"<row r="7"><c></row>"#), Damaged, Row(7)),
        (workbook(SHEET_NAME, "</row>"), Damaged, WholeFile),
        (workbook("Other", ""), NotFound, WholeFile),
        (bytes("PK\x03\x04 and no more"), Damaged, WholeFile),
        (b"\xd0\xcf\x11\xe0".to_vec(), Damaged, WholeFile),
        (bytes("a,b\n1,2\n"), Mismatch, WholeFile),
    ];
    for (file, kind, position) in cases {
        assert_refused(FileType::Excel, &file, kind, position);
    }
}

#[test]
fn a_parquet_error_has_its_kind_and_position() {
    let cases: [(&[u8], ErrorKind); 5] = [
        (b"", Damaged),
        (b"a,b\n1,2\n3,4\n", Damaged),
        (b"PAR1 no footer\x04\0\0\0PAR1", Damaged),
        (b"PAR1\xff\xff\xff\x7fPAR1", OverLimit),
        (b"PARE\0\0\0\0PARE", Unsupported),
    ];
    for (file, kind) in cases {
        assert_refused(FileType::Parquet, file, kind, WholeFile);
    }
}
