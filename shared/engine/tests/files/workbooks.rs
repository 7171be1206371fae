//! Checks how Excel workbooks are read, mostly from XML that is written out here.

use std::io::{Cursor, Write};

use fleet_model::FileType;
use zip::write::SimpleFileOptions;

use crate::support::{File, file};

const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
/// The workbook's number formats. A cell picks one by its `s` attribute, which counts them from 1.
const FORMATS: [&str; 6] =
    ["dd\\.mm\\.yyyy", "yyyy-mm-dd hh:mm", "h:mm", "hh:mm:ss.000", "#,##0.00\\ &quot;days&quot;", "00000"];

/// Excel numbers a workbook's own formats from here on.
const FIRST_CUSTOM_FORMAT_ID: usize = 164;

/// A ZIP archive of parts, each of which is given as its name and its text.
pub fn zip_archive(parts: &[(&str, String)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// A part that lists links, each of which is given as its kind and its target.
fn relationships(links: &[(&str, &str)]) -> String {
    let mut elements = Vec::new();
    for (kind, target) in links {
        elements.push(format!(r#"<Relationship Id="{kind}" Type="{RELATION}/{kind}" Target="{target}"/>"#));
    }
    format!("<Relationships>{}</Relationships>", elements.concat())
}

fn style_sheet() -> String {
    let mut formats = Vec::new();
    let mut styles = Vec::new();
    for (index, code) in FORMATS.into_iter().enumerate() {
        let id = FIRST_CUSTOM_FORMAT_ID + index;
        formats.push(format!(r#"<numFmt numFmtId="{id}" formatCode="{code}"/>"#));
        styles.push(format!(r#"<xf numFmtId="{id}"/>"#));
    }
    format!(
        r#"<styleSheet><numFmts>{}</numFmts><cellXfs><xf numFmtId="0"/>{}</cellXfs></styleSheet>"#,
        formats.concat(),
        styles.concat()
    )
}

/// A workbook with one sheet, "Stock", from the XML of its properties, its shared strings and that sheet.
pub fn workbook(properties: &str, strings: &str, sheet: &str) -> File {
    let sheets = r#"<sheets><sheet name="Stock" sheetId="1" r:id="worksheet"/></sheets>"#;
    let parts = [
        ("_rels/.rels", relationships(&[("officeDocument", "xl/workbook.xml")])),
        (
            "xl/_rels/workbook.xml.rels",
            relationships(&[
                ("worksheet", "one.xml"),
                ("styles", "styles.xml"),
                ("sharedStrings", "/xl/text.xml"),
            ]),
        ),
        (
            "xl/workbook.xml",
            format!(r#"<workbook xmlns="{MAIN}" xmlns:r="{RELATION}">{properties}{sheets}</workbook>"#),
        ),
        ("xl/styles.xml", style_sheet()),
        ("xl/text.xml", format!("<sst>{strings}</sst>")),
        ("xl/one.xml", format!(r#"<worksheet xmlns="{MAIN}">{sheet}</worksheet>"#)),
    ];
    let mut file = file(FileType::Excel, zip_archive(&parts));
    file.parsing.sheet_name = Some("Stock".into());
    file
}

fn text_cell(value: &str) -> String {
    format!(r#"<c t="inlineStr"><is><t>{value}</t></is></c>"#)
}

fn text_cell_at(reference: &str, value: &str) -> String {
    text_cell(value).replace("<c ", &format!(r#"<c r="{reference}" "#))
}

/// A sheet with one column, which is named `v`. Its cells have no references.
fn sheet(cells: &[&str]) -> String {
    format!("<sheetData><row>{}</row><row>{}</row></sheetData>", text_cell("v"), cells.join("</row><row>"))
}

#[test]
fn a_cell_is_read_as_excel_shows_it() {
    let strings =
        r#"<si><r><t>bold,</t></r><r><t xml:space="preserve"> plain</t></r><rPh><t>reading</t></rPh></si>"#;
    let escaped = text_cell("a_x000D_b_x005F_x0041_");
    let cases = [
        ("<c><v>0.30000000000000004</v></c>", "0.3"),
        ("<c><v>1.5E-3</v></c>", "0.0015"),
        ("<c><f>A9*2</f><v>14</v></c>", "14"),
        (r#"<c t="b"><v>1</v></c>"#, "true"),
        (r#"<c t="str"><f>A9</f><v>NA</v></c>"#, "'NA'"),
        (r#"<c s="1"><v>46082</v></c>"#, "'2026-03-01'"),
        (r#"<c s="2"><v>46082.999999999</v></c>"#, "'2026-03-02T00:00:00Z'"),
        (r#"<c s="3"><v>0.354166666666667</v></c>"#, "'08:30:00'"),
        (r#"<c s="4"><v>0.50000289351851852</v></c>"#, "'12:00:00.250'"),
        (r#"<c s="5"><v>46082</v></c>"#, "46082"),
        (r#"<c s="6"><v>501</v></c>"#, "'00501'"),
        (r#"<c t="d"><v>2026-03-01T10:00:00</v></c>"#, "'2026-03-01T10:00:00Z'"),
        (escaped.as_str(), "'a\rb_x0041_'"),
        (r#"<c t="s"><v>0</v></c>"#, "'bold, plain'"),
    ];
    for (cell, shown) in cases {
        assert_eq!(workbook("", strings, &sheet(&[cell])).read().records, [format!("v={shown}")], "{cell}");
    }
}

#[test]
fn dates_may_count_from_1904() {
    workbook(r#"<workbookPr date1904="1"/>"#, "", &sheet(&[r#"<c s="1"><v>44620</v></c>"#]))
        .assert_reads_as(&["v='2026-03-01'"]);
}

#[test]
fn an_error_or_a_formula_without_a_result_is_a_bad_value() {
    let file =
        workbook("", "", &sheet(&["<c><v>1</v></c>", r#"<c t="e"><v>#DIV/0!</v></c>"#, "<c><f>A2</f></c>"]));
    assert_eq!(file.read().errors(), ["3 v type", "4 v type"]);
}

#[test]
fn a_table_may_start_anywhere_and_its_oddities_are_reported() {
    let rows = format!(
        r#"<dimension ref="A1:XFD1048576"/><sheetData><row r="2">{}</row><row r="4">{}{}{}</row>
        <row r="5" hidden="1">{}{}</row><row r="7">{}{}</row><row r="1048576"><c r="XFD1048576" s="1"/></row></sheetData>
        <mergeCells><mergeCell ref="C5:D5"/></mergeCells>"#,
        text_cell_at("C2", "Stock in May"),
        text_cell_at("C4", "a"),
        text_cell_at("D4", "b"),
        text_cell_at("E4", "c"),
        text_cell_at("C5", "x"),
        text_cell_at("E5", "z"),
        text_cell_at("C7", "Total"),
        text_cell_at("D7", "y"),
    );
    let file = workbook("", "", &rows);
    file.assert_reads_as(&["a='x' b=null c='z'", "a='Total' b='y' c=null"]);
    let issues = file.issue_kinds();
    for kind in ["title_rows", "hidden_rows", "merged_cells", "totals_row"] {
        assert!(issues.contains(&kind.into()), "{kind} is not in {issues:?}");
    }
}

#[test]
fn what_is_no_usable_workbook_is_told_why() {
    let mut other = workbook("", "", &sheet(&[]));
    other.parsing.sheet_name = Some("Data".into());
    other.assert_refused(&["\"Data\"", "\"Stock\""]);

    let mut truncated = workbook("", "", &sheet(&[]));
    truncated.bytes.truncate(200);
    truncated.assert_refused(&["workbook"]);

    // Both an encrypted workbook and an old `.xls` file start with this signature.
    let mut compound_file = workbook("", "", &sheet(&[]));
    compound_file.bytes = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1 and so on".to_vec();
    compound_file.assert_refused(&["password", ".xls"]);

    // The cell refers to a shared string that the workbook does not have.
    workbook("", "", &sheet(&[r#"<c t="s"><v>3</v></c>"#])).assert_refused(&[]);
}

#[test]
fn a_cover_sheet_is_not_taken_for_the_data() {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().set_name("About").unwrap().write_column(0, 0, ["Stock", "Exported in May"]).unwrap();
    book.add_worksheet().set_name("Rows").unwrap().write_row(0, 0, ["a", "b"]).unwrap();
    let path = tempfile::NamedTempFile::new().unwrap();
    book.save(&path).unwrap();

    let parsing =
        fleet_formats::sniff(&path.path().to_path_buf(), "stock.xlsx", None, Default::default(), None)
            .unwrap();
    assert_eq!(parsing.sheet_name.as_deref(), Some("Rows"));
}

#[test]
fn the_fast_path_and_the_parser_read_a_cell_alike() {
    let cells = [
        r#"<c s="1"><v>46082</v></c>"#,
        r#"<c t="s"><v>0</v></c>"#,
        &text_cell(" a_x0041_ "),
        r#"<c t="str"><v>x</v></c>"#,
    ];
    let sheet = sheet(&cells);
    let strings = "<si><t>b_x0042_</t></si>";

    let by_fast_path = workbook("", strings, &sheet).read();
    let by_parser = workbook("", &with_spaced_tags(strings), &with_spaced_tags(&sheet)).read();

    assert_eq!(by_fast_path.records, by_parser.records);
}

/// A tag with a space before its end does not take the fast path.
fn with_spaced_tags(xml: &str) -> String {
    xml.replace("<v>", "<v >").replace("<t>", "<t >")
}
