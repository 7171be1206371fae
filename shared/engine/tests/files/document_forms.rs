//! Checks the other forms in which JSON and XML hold a table, and the files that only pass for a format.

use fleet_formats::{Error, Parallelism};
use fleet_model::FileType::{self, Csv, Excel, Json, Jsonl, Xml};
use serde_json::json;

use crate::support::{File, assert_has_phrases, file, one_column_contract, to_parquet};

const TWO_RECORDS: &[&str] = &["id=1 town='Ulm'", "id=2 town='Hof'"];
const ONE_RECORD: &[&str] = &["id=1 town='Ulm'"];

const ORDER_AS_JSON: &str = r#"{"id": 1, "line": [{"sku": "A"}, {"sku": "B"}]}"#;
const ORDER_AS_XML: &str =
    "<orders><order><id>1</id><line><sku>A</sku></line><line><sku>B</sku></line></order></orders>";
const PETS: &str = r#"<pets xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
    <pet xsi:type="Cat"><name>Tom</name></pet><pet xsi:type="Dog"><name>Rex</name></pet></pets>"#;

fn file_with_path(file_type: FileType, text: &str, record_path: &str) -> File {
    let mut document = file(file_type, text);
    document.parsing.record_path = Some(record_path.into());
    document
}

#[test]
fn arrays_take_their_names_from_the_first_or_from_a_list_before_or_after_them() {
    let texts = [
        r#"[["id", "town"], [1, "Ulm"], [2, "Hof"]]"#,
        r#"{"columns": ["id", "town"], "data": [[1, "Ulm"], [2, "Hof"]]}"#,
        r#"{"rows": [[1, "Ulm"], [2, "Hof"]], "fields": ["id", "town"]}"#,
        r#"{"columns": ["id", "town"], "index": [0, 1], "data": [[1, "Ulm"], [2, "Hof"]]}"#,
        r#"{"cols": [{"name": "id", "type": "int"}, {"name": "town", "type": "text"}],
            "rows": [[1, "Ulm"], [2, "Hof"]]}"#,
    ];
    for text in texts {
        assert_eq!(file(Json, text).read().records, TWO_RECORDS, "{text}");
    }
}

#[test]
fn arrays_without_names_keep_their_first_record() {
    file(Json, r#"[[1, "Ulm"], [2, "Hof"]]"#)
        .assert_reads_as(&["column_1=1 column_2='Ulm'", "column_1=2 column_2='Hof'"]);
}

#[test]
fn the_names_of_arrays_are_read_anew_from_each_file() {
    let first = file(Json, r#"{"columns": ["id", "town"], "data": [[1, "Ulm"], [2, "Hof"]]}"#);
    let reordered = file(Json, r#"{"columns": ["town", "id"], "data": [["Ulm", 1], ["Hof", 2]]}"#);
    assert_eq!(reordered.validate(&first.proposal()).records, TWO_RECORDS);
}

#[test]
fn an_array_that_is_too_short_or_too_long_is_a_bad_row() {
    let output =
        file(Json, "[[\"id\", \"town\"],\n[1, \"Ulm\"],\n[3],\n[4, \"Kiel\", true],\n[2, \"Hof\"]]").read();
    assert_eq!(output.records, TWO_RECORDS);
    assert_eq!(output.errors(), ["3 - row", "4 - row"]);
    assert_has_phrases(
        &output.messages(),
        &["record 3 (line 4): it has 3 values, but the table has 2 columns"],
    );
}

#[test]
fn lists_by_column_are_read_side_by_side() {
    let texts = [
        r#"{"id": [1, 2], "town": ["Ulm", "Hof"]}"#,
        r#"{"status": "ok", "table": {"id": [1, 2], "town": ["Ulm", "Hof"]}}"#,
        // This is what pandas writes unless it is told otherwise.
        r#"{"id": {"0": 1, "1": 2}, "town": {"0": "Ulm", "1": "Hof"}}"#,
    ];
    for text in texts {
        assert_eq!(file(Json, text).read().records, TWO_RECORDS, "{text}");
    }
}

#[test]
fn a_long_table_from_pandas_is_read_like_a_short_one() {
    let mut table = json!({"id": {}, "town": {}});
    for index in 0..12_000_u32 {
        table["id"][index.to_string()] = json!(index);
        table["town"][index.to_string()] = json!("Ulm");
    }
    let profile = file(Json, table.to_string()).profile();
    assert_eq!(profile.columns.len(), 2);
    assert_eq!(profile.rows, 12_000);
}

#[test]
fn lists_by_column_must_be_of_one_length() {
    let contract = file(Json, r#"{"id": [1, 2], "town": ["Ulm", "Hof"]}"#).proposal();
    let uneven = file(Json, r#"{"id": [1, 2], "town": ["Ulm"]}"#);
    let Err(Error::Unreadable(problem)) = uneven.profile_with(Some(&contract)) else {
        panic!("the file is not refused");
    };
    assert_has_phrases(&problem.message, &[r#""town" has 1"#, r#""id" has 2"#]);
}

#[test]
fn objects_that_are_keyed_by_id_are_records_and_keep_their_keys() {
    let users = r#"{"u17": {"town": "Ulm"}, "u42": {"town": "Hof"}}"#;
    let in_envelope = format!(r#"{{"count": 2, "data": {users}}}"#);
    for text in [users.to_owned(), format!(r#"{{"users": {users}}}"#), in_envelope] {
        file(Json, text).assert_reads_as(&["key='u17' town='Ulm'", "key='u42' town='Hof'"]);
    }

    // By itself, this file would not show that its key is data.
    let later = file(Json, r#"{"ada": {"town": "Kiel"}}"#);
    assert_eq!(later.validate(&file(Json, users).proposal()).records, ["key='ada' town='Kiel'"]);
}

#[test]
fn a_few_keyed_objects_beside_plain_values_are_fields_of_one_record() {
    file(Json, r#"{"id": 7, "doors": {"d1": {"open": 8}, "d2": {"open": 9}}}"#)
        .assert_reads_as(&["id=7 doors_d1_open=8 doors_d2_open=9"]);
}

#[test]
fn a_few_like_objects_under_words_are_the_parts_of_one_record() {
    file(Json, r#"{"billing": {"town": "Ulm", "floor": 1}, "shipping": {"town": "Hof", "floor": 2}}"#)
        .assert_reads_as(&["billing_town='Ulm' billing_floor=1 shipping_town='Hof' shipping_floor=2"]);
}

#[test]
fn xml_fields_may_come_as_a_name_and_a_value() {
    let forms = [
        r#"<field name="NAME">VALUE</field>"#,
        r#"<property key="NAME" value="VALUE"/>"#,
        "<attribute><name>NAME</name><value>VALUE</value></attribute>",
    ];
    for form in forms {
        let field = |name: &str, value: &str| form.replace("NAME", name).replace("VALUE", value);
        let row = |id: &str, town: &str| format!("<row>{}{}</row>", field("id", id), field("town", town));
        let text = format!("<rows>{}{}</rows>", row("1", "Ulm"), row("2", "Hof"));
        assert_eq!(file(Xml, text).read().records, TWO_RECORDS, "{form}");
    }
}

#[test]
fn an_xsi_type_is_a_column_unless_the_contract_lacks_the_rule() {
    let pets = file(Xml, PETS);
    pets.assert_reads_as(&["xsi_type='Cat' name='Tom'", "xsi_type='Dog' name='Rex'"]);

    let mut contract = pets.proposal();
    contract.source.as_mut().unwrap().xsi_type = false;
    contract.columns.retain(|column| column.source_name == "name");
    assert_eq!(pets.validate(&contract).records, ["name='Tom'", "name='Rex'"]);
}

#[test]
fn a_feed_whose_link_appears_twice_is_one_table() {
    let rss = r#"<rss xmlns:atom="http://www.w3.org/2005/Atom"><channel>
        <title>News</title><link>/news</link><atom:link href="/feed" rel="self"/>
        <item><title>Rain</title><link>/1</link></item><item><title>Sun</title><link>/2</link></item>
        </channel></rss>"#;
    let atom = r#"<feed><link href="/news"/><link href="/feed" rel="self"/>
        <entry><title>Rain</title><link>/1</link></entry><entry><title>Sun</title><link>/2</link></entry></feed>"#;
    for text in [rss, atom] {
        file(Xml, text).assert_reads_as(&["title='Rain' link='/1'", "title='Sun' link='/2'"]);
    }
}

#[test]
fn a_single_record_is_found_where_the_document_leaves_no_choice() {
    let cases = [
        (Json, r#"{"id": 1, "town": "Ulm"}"#),
        (Xml, "<depot><id>1</id><town>Ulm</town></depot>"),
        (Xml, "<depots><depot><id>1</id><town>Ulm</town></depot></depots>"),
        (Xml, r#"<export><body><depot id="1" town="Ulm"/></body></export>"#),
        (Xml, "<export><made>today</made><row><id>1</id><town>Ulm</town></row></export>"),
        (Xml, r#"<rows><row><field name="id">1</field><field name="town">Ulm</field></row></rows>"#),
        (Xml, r#"<feed><link href="/a"/><link href="/b"/><entry><id>1</id><town>Ulm</town></entry></feed>"#),
    ];
    for (file_type, text) in cases {
        assert_eq!(file(file_type, text).read().records, ONE_RECORD, "{text}");
    }
}

#[test]
fn a_single_record_that_leaves_the_choice_open_is_refused_with_the_whole_paths() {
    let export =
        "<export><made>today</made><depots><depot><id>1</id><town>Ulm</town></depot></depots></export>";
    let cases = [
        (ORDER_AS_XML, r#""/orders/order", "/orders/order/line""#),
        (export, r#""/export", "/export/depots/depot""#),
    ];
    for (text, paths) in cases {
        file(Xml, text).assert_refused(&[paths, "--record-path"]);
    }
}

#[test]
fn a_declared_record_path_is_obeyed_exactly() {
    let order: &[&str] = &[r#"id=1 line=[{"sku":"A"},{"sku":"B"}]"#];
    let lines: &[&str] = &["sku='A'", "sku='B'"];
    let cases = [
        (Json, ORDER_AS_JSON, "/", order),
        (Json, ORDER_AS_JSON, "/line/*", lines),
        (Xml, ORDER_AS_XML, "/orders/order", order),
        (Xml, ORDER_AS_XML, "/orders/order/line", lines),
    ];
    for (file_type, text, record_path, expected) in cases {
        assert_eq!(file_with_path(file_type, text, record_path).read().records, expected, "{record_path}");
    }
    file_with_path(Xml, ORDER_AS_XML, "/orders/invoice").assert_refused(&["no records", "/orders/invoice"]);
}

#[test]
fn a_web_page_an_xml_workbook_and_parquet_are_named_whatever_they_are_declared_as() {
    let page =
        "<!DOCTYPE html>\n<html><body><table><tr><td>id</td></tr><tr><td>1</td></tr></table></body></html>";
    let fragment = "<table><tr><th>id</th></tr><tr><td>1</td></tr></table>";
    let workbook = r#"<?xml version="1.0"?>
        <Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet/></Workbook>"#;
    let fields = one_column_contract(json!({"type": "integer"})).fields();
    let mut parquet: Vec<u8> = Vec::new();
    to_parquet(b"{\"v\":1}\n", &fields, &mut parquet, Parallelism::default()).unwrap();

    let cases = [
        (page.as_bytes(), "HTML"),
        (fragment.as_bytes(), "HTML"),
        (workbook.as_bytes(), "SpreadsheetML"),
        (parquet.as_slice(), "Parquet"),
    ];
    for (bytes, name) in cases {
        for declared in [Csv, Excel, Json, Jsonl, Xml] {
            file(declared, bytes).assert_refused(&[name]);
        }
    }
}

#[test]
fn xml_whose_root_is_called_table_is_no_web_page() {
    file(Xml, "<table><row><id>1</id><town>Ulm</town></row><row><id>2</id><town>Hof</town></row></table>")
        .assert_reads_as(TWO_RECORDS);
}
