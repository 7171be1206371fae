use std::io::{Cursor, Write};

use fleet_model::FileType;
use zip::write::SimpleFileOptions;

use crate::support::{File, file};

const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
/// A cell's `s` is 1 for the first of these.
const FORMATS: [&str; 6] =
    ["dd\\.mm\\.yyyy", "yyyy-mm-dd hh:mm", "h:mm", "hh:mm:ss.000", "#,##0.00\\ &quot;days&quot;", "00000"];

pub fn workbook(properties: &str, strings: &str, sheet: &str) -> File {
    let related = |kinds: &[(&str, &str)]| {
        let each = kinds.iter().map(|(kind, to)| {
            format!(r#"<Relationship Id="{kind}" Type="{RELATION}/{kind}" Target="{to}"/>"#)
        });
        format!("<Relationships>{}</Relationships>", each.collect::<String>())
    };
    let formats: String = (164..)
        .zip(FORMATS)
        .map(|(id, code)| format!(r#"<numFmt numFmtId="{id}" formatCode="{code}"/>"#))
        .collect();
    let styles: String = (164..164 + FORMATS.len()).map(|id| format!(r#"<xf numFmtId="{id}"/>"#)).collect();
    let sheets = r#"<sheets><sheet name="Stock" sheetId="1" r:id="worksheet"/></sheets>"#;
    let parts = [
        ("_rels/.rels", related(&[("officeDocument", "xl/workbook.xml")])),
        (
            "xl/_rels/workbook.xml.rels",
            related(&[("worksheet", "one.xml"), ("styles", "styles.xml"), ("sharedStrings", "/xl/text.xml")]),
        ),
        (
            "xl/workbook.xml",
            format!(r#"<workbook xmlns="{MAIN}" xmlns:r="{RELATION}">{properties}{sheets}</workbook>"#),
        ),
        (
            "xl/styles.xml",
            format!(
                r#"<styleSheet><numFmts>{formats}</numFmts><cellXfs><xf numFmtId="0"/>{styles}</cellXfs></styleSheet>"#
            ),
        ),
        ("xl/text.xml", format!("<sst>{strings}</sst>")),
        ("xl/one.xml", format!(r#"<worksheet xmlns="{MAIN}">{sheet}</worksheet>"#)),
    ];
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    let mut file = file(FileType::Excel, archive.finish().unwrap().into_inner());
    file.parsing.sheet_name = Some("Stock".into());
    file
}

fn text(value: &str) -> String {
    format!(r#"<c t="inlineStr"><is><t>{value}</t></is></c>"#)
}

/// One column, named `v`, with no cell references.
fn sheet(cells: &[&str]) -> String {
    format!("<sheetData><row>{}</row><row>{}</row></sheetData>", text("v"), cells.join("</row><row>"))
}

#[test]
fn a_cell_is_read_as_excel_shows_it() {
    for (cell, shown) in [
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
        (&text("a_x000D_b_x005F_x0041_"), "'a\rb_x0041_'"),
        (r#"<c t="s"><v>0</v></c>"#, "'bold, plain'"),
    ] {
        let strings = r#"<si><r><t>bold,</t></r><r><t xml:space="preserve"> plain</t></r><rPh><t>reading</t></rPh></si>"#;
        assert_eq!(workbook("", strings, &sheet(&[cell])).read().records, [format!("v={shown}")], "{cell}");
    }
}

#[test]
fn dates_may_count_from_1904() {
    workbook(r#"<workbookPr date1904="1"/>"#, "", &sheet(&[r#"<c s="1"><v>44620</v></c>"#]))
        .gives(&["v='2026-03-01'"]);
}

#[test]
fn an_error_or_a_formula_without_a_result_is_a_bad_value() {
    let file =
        workbook("", "", &sheet(&["<c><v>1</v></c>", r#"<c t="e"><v>#DIV/0!</v></c>"#, "<c><f>A2</f></c>"]));
    assert_eq!(file.read().errors(), ["3 v type", "4 v type"]);
}

#[test]
fn a_table_may_start_anywhere_and_its_oddities_are_reported() {
    let at = |place: &str, value: &str| text(value).replace("<c ", &format!(r#"<c r="{place}" "#));
    let rows = format!(
        r#"<dimension ref="A1:XFD1048576"/><sheetData><row r="2">{}</row><row r="4">{}{}{}</row>
        <row r="5" hidden="1">{}{}</row><row r="7">{}{}</row><row r="1048576"><c r="XFD1048576" s="1"/></row></sheetData>
        <mergeCells><mergeCell ref="C5:D5"/></mergeCells>"#,
        at("C2", "Stock in May"),
        at("C4", "a"),
        at("D4", "b"),
        at("E4", "c"),
        at("C5", "x"),
        at("E5", "z"),
        at("C7", "Total"),
        at("D7", "y"),
    );
    let file = workbook("", "", &rows);
    file.gives(&["a='x' b=null c='z'", "a='Total' b='y' c=null"]);
    let issues = file.issues();
    for kind in ["title_rows", "hidden_rows", "merged_cells", "totals_row"] {
        assert!(issues.contains(&kind.into()), "{kind} is not in {issues:?}");
    }
}

#[test]
fn what_is_no_usable_workbook_is_told_why() {
    let mut other = workbook("", "", &sheet(&[]));
    other.parsing.sheet_name = Some("Data".into());
    other.is_refused(&["\"Data\"", "\"Stock\""]);
    let whole = workbook("", "", &sheet(&[]));
    File { bytes: whole.bytes[..200].into(), parsing: whole.parsing.clone() }.is_refused(&["workbook"]);
    File { bytes: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1 and so on".into(), ..whole }
        .is_refused(&["password", ".xls"]);
    workbook("", "", &sheet(&[r#"<c t="s"><v>3</v></c>"#])).is_refused(&[]);
}

#[test]
fn a_cover_sheet_is_not_taken_for_the_data() {
    let (mut book, path) = (rust_xlsxwriter::Workbook::new(), tempfile::NamedTempFile::new().unwrap());
    book.add_worksheet().set_name("About").unwrap().write_column(0, 0, ["Stock", "Exported in May"]).unwrap();
    book.add_worksheet().set_name("Rows").unwrap().write_row(0, 0, ["a", "b"]).unwrap();
    book.save(&path).unwrap();
    let parsing = fleet_tabular::read::sniff(&path.path().to_path_buf(), "stock.xlsx", None, None).unwrap();
    assert_eq!(parsing.sheet_name.as_deref(), Some("Rows"));
}

#[test]
fn the_short_cut_and_the_parser_read_a_cell_alike() {
    let cells = [
        r#"<c s="1"><v>46082</v></c>"#,
        r#"<c t="s"><v>0</v></c>"#,
        &text(" a_x0041_ "),
        r#"<c t="str"><v>x</v></c>"#,
    ];
    let (sheet, strings) = (sheet(&cells), "<si><t>b_x0042_</t></si>");
    // A space before its end keeps a tag from the short cut.
    let spaced = |xml: &str| xml.replace("<v>", "<v >").replace("<t>", "<t >");
    assert_eq!(
        workbook("", strings, &sheet).read().records,
        workbook("", &spaced(strings), &spaced(&sheet)).read().records
    );
}
