//! Checks how delimited text is read: its line ends, encodings, quotes, headers and limits.

use crate::support::csv;

const TWO_RECORDS: &[&str] = &["id=1 town='Köln'", "id=2 town='Åre'"];

fn utf16_with_bom(text: &str, unit_to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit_to_bytes).collect()
}

#[test]
fn any_line_end_and_any_delimiter() {
    // Each delimiter is given as the file writes it, and as the manifest declares it.
    let delimiters = [(",", ","), (";", ";"), ("\t", "\t"), ("\t", "\\t"), ("¦", "¦"), ("||", "||")];
    for line_end in ["\n", "\r\n", "\r"] {
        for (written, declared) in delimiters {
            let text = "id,town\n1,Köln\n2,Åre".replace('\n', line_end).replace(',', written);
            csv(&text).delimiter(declared).assert_reads_as(TWO_RECORDS);
            csv(text + line_end).delimiter(declared).assert_reads_as(TWO_RECORDS);
        }
    }
}

#[test]
fn encodings_under_their_usual_names() {
    let text = "id,town\n1,Köln\n2,Åre\n";
    csv(format!("\u{feff}{text}")).encoding("utf8").assert_reads_as(TWO_RECORDS);
    csv(utf16_with_bom(text, u16::to_le_bytes)).encoding("UTF-16").assert_reads_as(TWO_RECORDS);
    csv(utf16_with_bom(text, u16::to_be_bytes)).encoding("UTF-16").assert_reads_as(TWO_RECORDS);
    for name in ["cp1252", "Windows-1252", "latin1", "ISO-8859-1"] {
        csv(encoding_rs::WINDOWS_1252.encode(text).0).encoding(name).assert_reads_as(TWO_RECORDS);
    }
    csv(encoding_rs::SHIFT_JIS.encode("id,town\n1,表参道\n").0)
        .encoding("Shift_JIS")
        .assert_reads_as(&["id=1 town='表参道'"]);
}

#[test]
fn a_wrong_declaration_is_told_what_the_file_has() {
    let text = "id;town\n1;Köln\n2;Zürich\n3;Göteborg\n";
    csv(text).assert_refused(&["\";\""]);
    csv(encoding_rs::WINDOWS_1252.encode(text).0).delimiter(";").assert_refused(&["line 2", "windows-1252"]);
    csv(text).delimiter(";").encoding("windows-1252").assert_refused(&["UTF-8"]);
}

#[test]
fn quoted_text_is_kept_as_sent() {
    csv("a,b\r\n\"x,\r\ny\",\"5\"\" nail\"\r\n\"C:\\\", padded \r\n")
        .assert_reads_as(&["a='x,\r\ny' b='5\" nail'", "a='C:\\' b=' padded '"]);
    csv("a,b\nx,5\" nail\n").assert_reads_as(&["a='x' b='5\" nail'"]);
}

#[test]
fn an_open_quote_never_swallows_rows() {
    csv("a,b\n1,\"x\n2,y\n").assert_refused(&["Row 2", "field 2"]);
    csv("a,b\n1,\"x\n2,y\n3,\"z\"\n").assert_refused(&["Row 2", "field 2"]);
}

#[test]
fn what_surrounds_the_table_is_skipped_and_reported() {
    let cases = [
        ("sep=,\nid,town\n1,Köln\n2,Åre\n", "sep_line"),
        ("Depots in May\nid,town\n1,Köln\n2,Åre\n", "title_rows"),
        ("id,town\n1,Köln\n\n,\n2,Åre\n\n", "blank_rows"),
        (",id,town,\n,1,Köln,\n,2,Åre,\n", "empty_columns"),
    ];
    for (text, issue) in cases {
        let file = csv(text);
        file.assert_reads_as(TWO_RECORDS);
        assert_eq!(file.issue_kinds(), [issue]);
    }
}

#[test]
fn repeated_blank_and_absent_names_stay_separate_columns() {
    csv(" Sum ,,Sum\nx,y,z\n").assert_reads_as(&["sum='x' column_2='y' sum_2='z'"]);
    let bare = csv("1,x\n2,y\n").without_header();
    bare.assert_reads_as(&["column_1=1 column_2='x'", "column_1=2 column_2='y'"]);
}

#[test]
fn a_ragged_row_is_bad_under_the_number_of_its_line() {
    let output = csv("a,b,c\n1,\"x\ny\",3\n4,5\n\n6,7,8,9\n1,z,3\n").read();
    assert_eq!(output.errors(), ["4 - row", "6 - row"]);
    assert_eq!(output.records.len(), 2);
}

#[test]
fn lines_are_counted_across_mixed_ends_and_quotes_in_a_long_file() {
    let rows = ["1,2\n", "1,2\r\n", "1,2\r", "\"a\r\nb\nc\",2\n", "1, \"b\"\n", "\n", "1,\"\r\"\r"];
    let text = format!("a,b\n{}1,2,3\n", rows.concat().repeat(10_000));
    assert_eq!(csv(text).read().errors(), ["100002 - row"]);
}

#[test]
fn limits_are_named() {
    csv(format!("a,b\n1,{}", "x".repeat(5 << 20))).assert_refused(&["4 MiB"]);
    let wide: Vec<String> = (0..1501).map(|number| format!("c{number}")).collect();
    csv(format!("{0}\n{0}\n", wide.join(","))).assert_refused(&["1500"]);
    csv("").assert_refused(&["empty"]);
}
