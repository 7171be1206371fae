//! Checks how JSON, JSON Lines and XML are read: where their records are, and how nested values flatten.

use fleet_model::FileType::{Json, Jsonl, Xml};

use crate::support::file;

const TWO_RECORDS: &[&str] = &["id=1 town='Ulm'", "id=2 town='Åre'"];

#[test]
fn json_records_are_found_at_any_depth() {
    let records = r#"[{"id": 1, "town": "Ulm"}, {"town": "\u00c5re", "id": 2}]"#;
    file(Json, records).assert_reads_as(TWO_RECORDS);
    let wrapped =
        file(Json, format!("\u{feff}{{\"page\": 1, \"tags\": [\"x\"], \"body\": {{\"items\": {records}}}}}"));
    wrapped.assert_reads_as(TWO_RECORDS);
    assert!(wrapped.profile().issues.iter().any(|issue| issue.message.contains("page")));
}

#[test]
fn two_tables_need_a_record_path() {
    let mut two = file(
        Json,
        r#"{"a": [{"x": 1}, {"x": 2}], "b": [{"id": 1, "town": "Ulm"}, {"id": 2, "town": "Åre"}]}"#,
    );
    two.assert_refused(&["record_path", "/b/*"]);
    two.parsing.record_path = Some("/b/*".into());
    two.assert_reads_as(TWO_RECORDS);
}

#[test]
fn nested_names_join_and_arrays_stay_whole() {
    file(
        Jsonl,
        "{\"a\": {\"b\": 1}, \"c\": [1, {\"d\": 0.10}]}\r\n\r\n{\"late\": \"\\ud83d\\ude9a\", \"a\": null}",
    )
    .assert_reads_as(&[r#"a_b=1 c=[1,{"d":0.10}] late=null"#, "a_b=null c=null late='🚚'"]);
}

#[test]
fn json_numbers_and_quoted_digits_keep_their_form() {
    file(Jsonl, r#"{"big": 123456789012345678901, "fine": 0.12345678901234567891, "zip": "12345"}"#)
        .assert_reads_as(&["big='123456789012345678901' fine=0.12345678901234567891 zip='12345'"]);
}

#[test]
fn a_repeated_field_is_a_bad_row() {
    assert_eq!(file(Jsonl, "{\"a\": 1}\n{\"a\": 2, \"a\": 3}\n").read().errors(), ["2 - row"]);
}

#[test]
fn broken_syntax_is_refused_at_its_line() {
    // "ine" matches both "Line" and "line".
    file(Json, "[\n{\"a\": 1},\n{\"a\": 2,}\n]").assert_refused(&["ine 3", "comma"]);
    file(Jsonl, "{\"a\": NaN}").assert_refused(&["NaN", "null"]);
    file(Json, "[\n{\"a\": 1},\n{\"a\": 2}").assert_refused(&["ine 3"]);
    file(Json, "[{\"a\": 1}]\n[{\"a\": 2}]").assert_refused(&["ine 2"]);
    file(Xml, "<r>\n<a x='1'/>\n<a x='2'>\n</r>").assert_refused(&["ine 4", "</a>"]);
    file(Xml, "<r>\n<a x='1'/>\n<a x='2'/>\n").assert_refused(&[]);
}

#[test]
fn xml_records_have_attributes_first() {
    let text = r#"<?xml version="1.0"?><n:list xmlns:n="urn:x"><!-- May --><n:item n:id="1">
        <Price unit="EUR"> 2.50 </Price><Who><Name><![CDATA[A&B]]> &amp; &#x43;</Name></Who></n:item>
        <n:item n:id="2"><Price unit="CHF">3.00</Price><Who><Name/></Who></n:item></n:list>"#;
    file(Xml, text).assert_reads_as(&[
        "id=1 price=2.50 price_unit='EUR' who_name='A&B & C'",
        "id=2 price=3.00 price_unit='CHF' who_name=null",
    ]);
}

#[test]
fn xml_states_its_own_encoding() {
    let text =
        "<?xml version='1.0' encoding='ISO-8859-1'?><r><a id='1' town='Ulm'/><a id='2' town='Åre'/></r>";
    file(Xml, encoding_rs::WINDOWS_1252.encode(text).0).assert_reads_as(TWO_RECORDS);
}

#[test]
fn an_element_repeated_within_a_record_loses_nothing() {
    file(Xml, "<r><a><id>1</id><tag>x</tag></a><a><id>2</id><tag>y</tag><tag>z</tag></a></r>")
        .assert_reads_as(&[r#"id=1 tag=["x"]"#, r#"id=2 tag=["y","z"]"#]);
}

#[test]
fn limits_are_named() {
    file(Json, "[".repeat(100_000)).assert_refused(&["64"]);
    file(Jsonl, "{\"a\":".repeat(100_000)).assert_refused(&["64"]);
    file(Xml, "<a>".repeat(100_000)).assert_refused(&["64"]);
    file(Xml, "<!DOCTYPE r [<!ENTITY e 'x'>]><r><a b='&e;'/><a b='2'/></r>").assert_refused(&["entit"]);
}

#[test]
fn the_fast_path_and_the_parser_read_an_element_alike() {
    let text = "<r><a>\n <x> 1 </x>\n <y/>before <z>2</z> <w>3</w> after</a><a><x>4</x><y>a&amp;b</y><g><z>5</z></g></a></r>";
    // A tag with a space before its end does not take the fast path.
    let spaced = text.replace('>', " >").replace("/ >", " />");
    assert_eq!(file(Xml, text).read().records, file(Xml, spaced).read().records);
}
