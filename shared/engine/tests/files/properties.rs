//! Checks, on generated files, the properties that must hold for every file.

use fleet_formats::{Error, ErrorKind};
use fleet_model::FileType;
use fleet_model::contract::Contract;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::{Value, json};

use crate::support::{File, contract, csv, file};
use crate::workbooks::workbook;

const NAMES: [&str; 5] = ["id", "text", "amount", "day", "flag"];

/// Tables whose rows have the fields in `NAMES`. Text has no space at its ends, since XML does not keep it.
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
    // Some tables are longer than the rows that a grid holds back to find its header.
    prop::collection::vec(row, 2..36)
}

fn table_contract() -> Contract {
    let columns = json!([
        {"source_name": "id", "target_name": "id", "type": "integer"},
        {"source_name": "text", "target_name": "text", "type": "string"},
        {"source_name": "amount", "target_name": "amount", "type": "decimal", "precision": 18, "scale": 5},
        {"source_name": "day", "target_name": "day", "type": "date"},
        {"source_name": "flag", "target_name": "flag", "type": "boolean"},
    ]);
    contract(json!({"entity": "things", "load_strategy": "append", "columns": columns}))
}

fn cell_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn as_csv(rows: &[Value]) -> File {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(NAMES).unwrap();
    for row in rows {
        writer.write_record(NAMES.map(|name| cell_text(&row[name]))).unwrap();
    }
    csv(writer.into_inner().unwrap())
}

fn as_workbook(rows: &[Value]) -> File {
    let mut book = Workbook::new();
    let date_format = Format::new().set_num_format("d/m/yy");
    let sheet = book.add_worksheet().write_row(0, 0, NAMES).unwrap();
    for (row, record) in (1..).zip(rows) {
        for (column, name) in (0..).zip(NAMES) {
            let written = match &record[name] {
                Value::Null => continue,
                Value::Bool(flag) => sheet.write(row, column, *flag),
                Value::Number(number) => sheet.write(row, column, number.as_f64().unwrap()),
                day if name == "day" => {
                    let day = ExcelDateTime::parse_from_str(&cell_text(day)).unwrap();
                    sheet.write_with_format(row, column, &day, &date_format)
                }
                text => sheet.write_string(row, column, cell_text(text)),
            };
            written.unwrap();
        }
    }
    let mut file = file(FileType::Excel, book.save_to_buffer().unwrap());
    file.parsing.sheet_name = Some("Sheet1".into());
    file
}

fn as_json_lines(rows: &[Value]) -> File {
    let lines: Vec<String> = rows.iter().map(|row| format!("{row}\n")).collect();
    file(FileType::Jsonl, lines.concat())
}

fn as_xml(rows: &[Value]) -> File {
    let mut elements = Vec::new();
    for row in rows {
        let mut fields = Vec::new();
        for name in NAMES {
            let text = quick_xml::escape::escape(cell_text(&row[name]));
            fields.push(format!("<{name}>{text}</{name}>"));
        }
        elements.push(format!("<row>{}</row>\n", fields.concat()));
    }
    file(FileType::Xml, format!("<rows>{}</rows>", elements.concat()))
}

fn in_every_format(rows: &[Value]) -> [File; 5] {
    let json = file(FileType::Json, serde_json::to_string_pretty(&json!({"rows": rows})).unwrap());
    [as_csv(rows), as_workbook(rows), json, as_json_lines(rows), as_xml(rows)]
}

/// A column of values that look like numbers, dates, times or booleans, and are mostly of one sort.
fn lookalike_values() -> impl Strategy<Value = Vec<String>> {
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

fn values_in_two_orders() -> impl Strategy<Value = (Vec<String>, Vec<String>)> {
    lookalike_values().prop_flat_map(|values| (Just(values.clone()), Just(values).prop_shuffle()))
}

/// A CSV file and a JSON Lines file with `values` in their column `v`. A second column keeps a row with a
/// blank value from being skipped.
fn files_with_column(values: &[String]) -> [File; 2] {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(["n", "v"]).unwrap();
    let mut records = Vec::new();
    for value in values {
        writer.write_record(["x", value.as_str()]).unwrap();
        let native = value.parse::<Value>().unwrap_or_else(|_| json!(value));
        let mut record = json!({"n": "x"});
        record["v"] = native;
        records.push(record);
    }
    [csv(writer.into_inner().unwrap()), as_json_lines(&records)]
}

/// The digits of a number without its exponent, and without the zeros at either end.
fn significant_digits(number: &str) -> String {
    let mantissa = number.split(['e', 'E']).next().unwrap();
    let digits = mantissa.replace(|c: char| !c.is_ascii_digit(), "");
    digits.trim_matches('0').to_owned()
}

/// Runs the same cases every time. `PROPTEST_CASES`, whose default is 256, scales their number.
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
            prop_assert_eq!(&file.validate(&table_contract()).values, &rows, "{}", file.parsing);
            prop_assert_eq!(file.read().findings.accepted_rows, rows.len() as u64, "{}", file.parsing);
        }
    }

    #[test]
    fn mangled_bytes_give_a_refusal_or_rows(rows in tables(), seed: u64) {
        for file in mangled_files(&rows, seed) {
            match file.profile_with(None) {
                Ok(profile) => prop_assert_eq!(file.read().findings.total_rows, profile.rows),
                Err(Error::Unreadable(unreadable)) => {
                    let has_panicked = matches!(unreadable.kind, ErrorKind::ReaderPanic);
                    prop_assert!(!has_panicked, "{}", file.parsing);
                }
                Err(error) => prop_assert!(false, "{}: {error}", file.parsing),
            }
        }
    }
}

/// The table in every format with its bytes damaged, and a workbook whose archive is sound but whose sheet
/// is damaged.
fn mangled_files(rows: &[Value], seed: u64) -> Vec<File> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut files = Vec::new();
    for file in in_every_format(rows) {
        files.push(File { bytes: mangled(file.bytes, &mut random), parsing: file.parsing });
    }

    let cells = r#"<sheetData><row r="1"><c r="A1" t="s"><v>0</v></c></row><row r="2"><c r="A2" s="2"><v>4.5E4</v></c></row></sheetData>"#;
    let sheet = mangled(cells.into(), &mut random);
    files.push(workbook("", "<si><t>v</t></si>", &String::from_utf8_lossy(&sheet)));
    files
}

/// Cuts the bytes short, or changes, removes or inserts one, up to three times.
fn mangled(mut bytes: Vec<u8>, random: &mut fastrand::Rng) -> Vec<u8> {
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len());
        match random.u8(..8) {
            0 => bytes.truncate(at + 1),
            1 => bytes[at] = random.u8(..),
            2 | 3 if bytes.len() > 1 => {
                bytes.remove(at);
            }
            _ => bytes.insert(at, *random.choice(b"\"\\,:{}[]<>/&\r\n09-E. ").unwrap()),
        }
    }
    bytes
}

proptest! {
    #![proptest_config(config(400))]

    #[test]
    fn a_proposal_accepts_its_own_file_and_loses_no_digit(values in lookalike_values()) {
        for file in files_with_column(&values) {
            let output = file.read();
            prop_assert_eq!(output.errors(), Vec::<String>::new());
            for (sent, record) in values.iter().zip(&output.values) {
                if record["v"].is_number() {
                    prop_assert_eq!(significant_digits(sent), significant_digits(&record["v"].to_string()));
                }
            }
        }
    }

    #[test]
    fn inference_does_not_depend_on_the_order_of_rows((values, shuffled) in values_in_two_orders()) {
        for (one, other) in files_with_column(&values).iter().zip(files_with_column(&shuffled)) {
            prop_assert_eq!(one.proposal(), other.proposal());
        }
    }
}
