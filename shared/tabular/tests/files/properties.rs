use fleet_model::FileType;
use fleet_model::contract::Contract;
use fleet_tabular::Error;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, Value, json};

use crate::support::{File, contract, csv, file};

const NAMES: [&str; 5] = ["id", "text", "amount", "day", "flag"];

/// Rows of `NAMES`. Text has no space at its ends, since XML does not keep it.
fn tables() -> impl Strategy<Value = Vec<Value>> {
    let text = "[a-zé\"<&,;'=\\\\🚚]([a-z0-9 \n\t\"<>&,;_表]{0,12}[a-z\"])?";
    let amount = "-?[1-9][0-9]{0,8}\\.[0-9]{0,4}[1-9]".prop_map(|digits| digits.parse::<Value>().unwrap());
    let day =
        (1950..2100, 1..=12, 1..=28).prop_map(|(year, month, day)| format!("{year}-{month:02}-{day:02}"));
    let optional =
        (prop::option::of(text), prop::option::of(amount), prop::option::of(day), any::<Option<bool>>());
    let row = (-999_999_999_999i64..999_999_999_999, optional).prop_map(|(id, (text, amount, day, flag))| {
        json!({"id": id, "text": text, "amount": amount, "day": day, "flag": flag})
    });
    // Beyond the preview, rows take validation's short cut.
    prop::collection::vec(row, 2..36)
}

fn table_contract() -> Contract {
    let column = |(name, kind)| match kind {
        "decimal" => {
            json!({"source_name": name, "target_name": name, "type": kind, "precision": 18, "scale": 5})
        }
        _ => json!({"source_name": name, "target_name": name, "type": kind}),
    };
    let columns: Vec<Value> =
        NAMES.into_iter().zip(["integer", "string", "decimal", "date", "boolean"]).map(column).collect();
    contract(json!({"entity": "things", "load_strategy": "append", "columns": columns}))
}

fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| if value.is_null() { String::new() } else { value.to_string() }, str::to_owned)
}

fn as_csv(rows: impl IntoIterator<Item = Vec<String>>) -> File {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().for_each(|row| writer.write_record(row).unwrap());
    csv(writer.into_inner().unwrap())
}

fn as_workbook(rows: &[Value]) -> File {
    let (mut book, date) =
        (rust_xlsxwriter::Workbook::new(), rust_xlsxwriter::Format::new().set_num_format("d/m/yy"));
    let sheet = book.add_worksheet().write_row(0, 0, NAMES).unwrap();
    for (row, record) in (1..).zip(rows) {
        for (column, name) in (0..).zip(NAMES) {
            let written = match &record[name] {
                Value::Null => continue,
                Value::Bool(flag) => sheet.write(row, column, *flag),
                Value::Number(number) => sheet.write(row, column, number.as_f64().unwrap()),
                day if name == "day" => {
                    let day = rust_xlsxwriter::ExcelDateTime::parse_from_str(&plain(day)).unwrap();
                    sheet.write_with_format(row, column, &day, &date)
                }
                text => sheet.write_string(row, column, plain(text)),
            };
            written.unwrap();
        }
    }
    let mut file = file(FileType::Excel, book.save_to_buffer().unwrap());
    file.parsing.sheet_name = Some("Sheet1".into());
    file
}

fn in_every_format(rows: &[Value]) -> [File; 5] {
    let cells = |row: &Value| NAMES.map(|name| plain(&row[name])).to_vec();
    let element = |row: &Value| {
        let field = |name| format!("<{name}>{}</{name}>", quick_xml::escape::escape(plain(&row[name])));
        format!("<row>{}</row>\n", NAMES.map(field).concat())
    };
    [
        as_csv([NAMES.map(String::from).to_vec()].into_iter().chain(rows.iter().map(cells))),
        as_workbook(rows),
        file(FileType::Json, serde_json::to_string_pretty(&json!({"rows": rows})).unwrap()),
        file(FileType::Jsonl, rows.iter().map(|row| format!("{row}\n")).collect::<String>()),
        file(FileType::Xml, format!("<rows>{}</rows>", rows.iter().map(element).collect::<String>())),
    ]
}

/// A column of values that tempt inference, mostly of one sort.
fn tempting() -> impl Strategy<Value = Vec<String>> {
    let sorts = [
        "[-+]?[0-9]{1,21}",
        "-?[0-9]{0,4}[.,][0-9]{1,4}",
        "[1-9][0-9]{0,2}([., ][0-9]{3}){0,2}([.,][0-9]{1,2})?",
        "[0-9](\\.[0-9]{1,18})?[eE]-?[0-9]{1,3}",
        "[0-2]?[1-9][-/.][0-1]?[1-9][-/.]20[0-9]{2}",
        "20[0-9]{2}[-/]0?[1-9][-/][0-2]?[1-9]([ T][01][0-9]:[0-5][0-9](:[0-5][0-9](\\.[0-9]{1,8})?)?(Z|\\+02:00)?)?",
        "[012]?[0-9]:[0-5][0-9]( ?[AP]M)?",
        "true|FALSE|0|NA| ",
    ];
    (prop::sample::select(sorts.to_vec()), prop::sample::select(sorts.to_vec()))
        .prop_flat_map(|(main, other)| prop::collection::vec(prop_oneof![12 => main, 1 => other], 1..7))
}

fn numbered(values: &[String]) -> [File; 2] {
    let rows = [("n", "v")].into_iter().chain(values.iter().map(|value| ("x", value.as_str())));
    let line = |value: &String| {
        let native = value.parse::<Value>().unwrap_or_else(|_| json!(value));
        format!("{}\n", Value::Object(Map::from_iter([("n".into(), json!("x")), ("v".into(), native)])))
    };
    [
        as_csv(rows.map(|(n, v)| vec![n.into(), v.into()])),
        file(FileType::Jsonl, values.iter().map(line).collect::<String>()),
    ]
}

pub fn config(cases: u32) -> Config {
    Config {
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        cases: cases * Config::default().cases / 256,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn a_table_reads_back_the_same_from_every_format(rows in tables()) {
        for file in in_every_format(&rows) {
            prop_assert_eq!(&file.under(&table_contract()).values, &rows, "{}", file.parsing);
            prop_assert_eq!(file.read().findings.accepted_rows, rows.len() as u64, "{}", file.parsing);
        }
    }

    #[test]
    fn mangled_bytes_give_a_refusal_or_rows(rows in tables(), seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let cells = r#"<sheetData><row r="1"><c r="A1" t="s"><v>0</v></c></row><row r="2"><c r="A2" s="2"><v>4.5E4</v></c></row></sheetData>"#;
        let mut files = Vec::from(in_every_format(&rows).map(|file| File { bytes: mangled(file.bytes, &mut random), ..file }));
        let sheet = mangled(cells.into(), &mut random);
        files.push(crate::workbooks::workbook("", "<si><t>v</t></si>", &String::from_utf8_lossy(&sheet)));
        for file in files {
            match file.profile_with(None) {
                Ok(profile) => prop_assert_eq!(file.read().findings.total_rows, profile.rows),
                // That is how a reader's panic is reported.
                Err(Error::Unreadable(message)) => prop_assert!(!message.contains("stopped the reader")),
                Err(error) => prop_assert!(false, "{}: {error}", file.parsing),
            }
        }
    }
}

fn mangled(mut bytes: Vec<u8>, random: &mut fastrand::Rng) -> Vec<u8> {
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len());
        match random.u8(..8) {
            0 => bytes.truncate(at + 1),
            1 => bytes[at] = random.u8(..),
            2 | 3 if bytes.len() > 1 => drop(bytes.remove(at)),
            _ => bytes.insert(at, *random.choice(b"\"\\,:{}[]<>/&\r\n09-E. ").unwrap()),
        }
    }
    bytes
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn a_proposal_accepts_its_own_file_and_loses_no_digit(values in tempting()) {
        for file in numbered(&values) {
            let output = file.read();
            prop_assert_eq!(output.errors(), Vec::<String>::new());
            for (sent, record) in values.iter().zip(&output.values).filter(|(_, record)| record["v"].is_number()) {
                let digits = |text: &str| text.split(['e', 'E']).next().unwrap().replace(|c: char| !c.is_ascii_digit(), "").trim_matches('0').to_owned();
                prop_assert_eq!(digits(sent), digits(&record["v"].to_string()));
            }
        }
    }

    #[test]
    fn inference_does_not_depend_on_the_order_of_rows(
        (values, shuffled) in tempting().prop_flat_map(|values| (Just(values.clone()), Just(values).prop_shuffle()))
    ) {
        for (one, other) in numbered(&values).iter().zip(numbered(&shuffled)) {
            prop_assert_eq!(one.proposal(), other.proposal());
        }
    }
}
