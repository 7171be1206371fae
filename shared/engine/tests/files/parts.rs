//! Checks that nothing depends on how a file is divided into parts, or on how many workers take them.

use fleet_engine::profile::{Profile, profile, profile_unless_head_fits};
use fleet_engine::validate::{Outcome, Validation, validate};
use fleet_formats::{Error, Parallelism, SourceFile};
use fleet_model::contract::Contract;
use fleet_model::report::Findings;
use fleet_model::{FileType, limits};
use proptest::prelude::*;
use serde_json::json;

use crate::properties::config;
use crate::support::{File, contract, csv, file};

const IN_ONE_PART: Parallelism = Parallelism { workers: 1, part_bytes: usize::MAX };

/// Each column's usual values, and those that it has now and then.
const COLUMNS: [(&str, &[&str], &[&str]); 4] = [
    ("code", &["a", "é表", "🚚", "b ", "c", "d", "e", "f"], &["Total", "", "too long for it"]),
    (
        "amount",
        &["1", "2.50", "-3", "17", "0.25", "4", "5", "6", "7"],
        &["1,250", "1 000", "x", "1.005", " "],
    ),
    ("day", &["2026-01-02", "2025-12-31", "2024-02-29"], &["03/04/2026", "13/04/2026", "04/13/2026", "soon"]),
    ("note", &["", "one\ntwo", "a,b", "\"", "\r\n", "},{\"", "\n{"], &["\r", ",\n", "\"\n\"", "\0", "||"]),
];

fn contract_for(random: &mut fastrand::Rng) -> Contract {
    contract(json!({
        "entity": "things",
        "primary_key": ["id"],
        "duplicates": random.choice(["reject", "keep_first", "keep_last"]),
        "max_rejected_ratio": random.choice([0.0, 1.0, 1.0]),
        "columns": [
            {"source_name": "id", "target_name": "id", "type": "integer", "required": true},
            {"source_name": "code", "target_name": "code", "type": "string", "max_length": 5, "unique": random.u8(..4) == 0},
            {"source_name": "amount", "target_name": "amount", "type": "decimal", "precision": 9, "scale": 2, "sensitive": true},
            {"source_name": "day", "target_name": "day", "type": "date"},
            {"source_name": "note", "target_name": "note", "type": "string"},
        ],
    }))
}

/// A row as the name and the text of each cell. Some rows repeat an id.
fn random_row(number: usize, random: &mut fastrand::Rng) -> Vec<(&'static str, String)> {
    let id = if random.u8(..20) == 0 { random.usize(..=number) } else { number };
    let mut cells = vec![("id", id.to_string())];
    for (name, usual, rare) in COLUMNS {
        let values = if random.u8(..40) == 0 { rare } else { usual };
        cells.push((name, values[random.usize(..values.len())].to_owned()));
    }
    cells
}

fn random_csv(rows: usize, random: &mut fastrand::Rng) -> File {
    let delimiter = random.choice([",", ";", "||", "¦"]).unwrap();
    let line_ends = random.choice([&["\n"][..], &["\r\n"], &["\r"], &["\n", "\r\n", "\r"]]).unwrap();
    let mut text = format!("Report\n\n{}\n", ["id", "code", "amount", "day", "note"].join(delimiter));
    for number in 0..rows {
        let mut fields = Vec::new();
        for (_, value) in random_row(number, random) {
            let needs_quotes = value.contains(['"', '\r', '\n']) || value.contains(delimiter);
            let is_quoted = needs_quotes || random.u8(..8) == 0;
            fields.push(if is_quoted { format!("\"{}\"", value.replace('"', "\"\"")) } else { value });
        }
        match random.u8(..80) {
            0 => fields.clear(),
            1 => fields.truncate(3),
            2 => fields.push("surplus".into()),
            3 => fields[1] = "5\" d".into(),
            4 => fields[1] = " \"q\" ".into(),
            5 => fields[1] = "\"q\"x".into(),
            _ => {}
        }
        text += &fields.join(delimiter);
        text += line_ends[random.usize(..line_ends.len())];
    }
    csv(text).delimiter(delimiter)
}

fn random_objects(rows: usize, random: &mut fastrand::Rng) -> Vec<String> {
    let is_pretty = random.bool();
    let has_drifted = random.u8(..5) == 0;
    let mut objects = Vec::new();
    for number in 0..rows {
        let mut cells = random_row(number, random);
        if random.u8(..10) == 0 {
            random.shuffle(&mut cells);
        }
        let mut object = json!({});
        for (name, value) in cells.into_iter().filter(|(_, value)| !value.is_empty()) {
            object[name] = value.parse().unwrap_or(json!(value));
        }
        match random.u8(..80) {
            0 if number > 0 => object = json!(7),
            1 => object["CODE"] = json!("z"),
            2 => object["note"] = json!([{"id": 1}, {"id": 2}, {"id": 3}]),
            3 if has_drifted => object["extra"] = json!({"nested": number}),
            _ => {}
        }
        objects.push(if is_pretty { format!("{object:#}") } else { object.to_string() });
    }
    objects
}

fn random_xml(rows: usize, random: &mut fastrand::Rng) -> File {
    let mut text = String::from("<rows>");
    for number in 0..rows {
        text += "<row>";
        for (name, value) in random_row(number, random) {
            text += &format!("<{name}>{}</{name}>", quick_xml::escape::escape(value.replace('\0', "")));
        }
        text += "</row>\r\n";
    }
    file(FileType::Xml, text + "</rows>")
}

fn random_files(random: &mut fastrand::Rng) -> [File; 4] {
    let rows = random.usize(2..120);
    let lines = random_objects(rows, random).join(random.choice(["\n", "\r\n", " "]).unwrap());
    let list = random_objects(rows, random).join(random.choice([",", ",\r\n", " , "]).unwrap());
    let mut files = [
        random_csv(rows, random),
        file(FileType::Jsonl, lines),
        file(FileType::Json, format!("{{\"page\": 1, \"rows\": [{list}], \"count\": {rows}}}\n")),
        random_xml(rows, random),
    ];

    for File { bytes, .. } in &mut files {
        let at = random.usize(bytes.len() / 2..bytes.len());
        match random.u8(..12) {
            0 => bytes.truncate(at),
            1 | 2 => bytes.insert(at, *random.choice(b"\"\"\\,:{}]\r\n\xff").unwrap()),
            3 => bytes.splice(at..at, *b"NaN").for_each(drop),
            _ => {}
        }
    }
    files
}

/// Whatever the engine says of the file, with and without the contract.
fn all_results(file: &File, contract: &Contract, parallelism: Parallelism) -> Vec<String> {
    let input = &file.bytes.as_slice();
    let parsing = &file.parsing.normalized();
    let mut results =
        vec![format!("{:?}", profile(SourceFile { input, parsing, contract: None }, parallelism))];

    let mut records = Vec::new();
    let mut rejected = Vec::new();
    let validation =
        Validation { input, file_name: "parts", parsing, contract, declared_rows: None, parallelism };
    let validated = match validate(validation, &mut records, &mut rejected) {
        Ok(validated) => validated,
        Err(error) => {
            assert!(matches!(error, Error::Unreadable(_)), "{error}");
            results.push(format!("{error:?}"));
            return results;
        }
    };
    results.push(format!("{:?}", validated.profile));
    match validated.outcome {
        Outcome::Drifted(refusal) => results.push(format!("{refusal:?}")),
        Outcome::Checked(checked) => {
            results.push(format!("{:?} {:?}", checked.findings, checked.refusal));
            for bytes in [checked.preview(contract).unwrap(), records, rejected] {
                results.push(String::from_utf8(bytes).unwrap());
            }
        }
    }
    results
}

/// All that a validation writes and finds.
#[derive(Debug, PartialEq)]
struct Written {
    records: String,
    rejected: String,
    findings: Findings,
}

fn written_with(file: &File, contract: &Contract, parallelism: Parallelism) -> Written {
    let validation = Validation {
        file_name: "report 2026-03.csv",
        input: &file.bytes.as_slice(),
        parsing: &file.parsing.normalized(),
        contract,
        declared_rows: None,
        parallelism,
    };
    let mut records: Vec<u8> = Vec::new();
    let mut rejected: Vec<u8> = Vec::new();
    let checked = match validate(validation, &mut records, &mut rejected).unwrap().outcome {
        Outcome::Checked(checked) => *checked,
        Outcome::Drifted(refusal) => panic!("{refusal:?} with {parallelism:?}"),
    };
    assert_eq!(checked.refusal, None, "with {parallelism:?}");
    Written {
        records: String::from_utf8(records).unwrap(),
        rejected: String::from_utf8(rejected).unwrap(),
        findings: checked.findings,
    }
}

/// Asserts that the file is accepted, and that parts of a few bytes change nothing.
pub fn assert_same_in_small_parts(file: &File, contract: &Contract, random: &mut fastrand::Rng) {
    let parallelism = Parallelism { workers: random.usize(1..=4), part_bytes: random.usize(1..40) };
    let expected = written_with(file, contract, IN_ONE_PART);
    assert_eq!(written_with(file, contract, parallelism), expected, "with {parallelism:?}");
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn every_result_is_the_same_for_any_workers_and_any_size_of_part(seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let contract = contract_for(&mut random);
        for file in random_files(&mut random) {
            let expected = all_results(&file, &contract, IN_ONE_PART);
            for part_bytes in [random.usize(1..8), random.usize(8..100), random.usize(100..600)] {
                let parallelism = Parallelism { workers: random.usize(1..=4), part_bytes };
                let results = all_results(&file, &contract, parallelism);
                prop_assert_eq!(&results, &expected, "{} with {:?}", file.parsing, parallelism);
            }
        }
    }
}

#[test]
fn a_long_file_has_the_same_profile_however_it_is_divided() {
    let mut text = String::from("rising,scattered,late_comma,late_text,late_day_first\n");
    for row in 0..30_000 {
        let is_late = row == 27_000;
        let comma = if is_late { "\"1,250.5\"".to_owned() } else { format!("{}.5", row % 4000) };
        let word = if is_late { "n/a".to_owned() } else { (row % 9000).to_string() };
        let day = if is_late { 13 } else { row % 12 + 1 };
        text += &format!("{row},{},{comma},{word},{day}/1/{}\n", row * 7919 % 30_011, 1000 + row % 999);
    }
    let file = csv(text);
    let source = SourceFile { input: &file.bytes.as_slice(), parsing: &file.parsing, contract: None };

    let expected = profile(source, IN_ONE_PART).unwrap();
    assert_eq!(expected.key_candidates, ["rising", "scattered"]);
    assert!(!expected.columns[1].distinct_is_exact);
    for (workers, part_bytes) in [(2, 700), (5, 20_000)] {
        let divided = profile(source, Parallelism { workers, part_bytes }).unwrap();
        assert_eq!(format!("{divided:?}"), format!("{expected:?}"));
    }
}

#[test]
fn the_first_error_wins_over_bytes_further_on_that_do_not_decode() {
    let rows = "1,abcdefgh\n".repeat(20_000);
    let cases = [("2,\"a\nb\"x\n", "Row 20002, field 2"), ("2,a\n", "not valid UTF-8 at line 20003")];
    for (row, expected) in cases {
        let file = csv([format!("id,text\n{rows}{row}").as_bytes(), b"3,\xff\n", rows.as_bytes()].concat());
        let source = SourceFile { input: &file.bytes.as_slice(), parsing: &file.parsing, contract: None };
        for part_bytes in [500, 100_000, usize::MAX] {
            let error = profile(source, Parallelism { workers: 3, part_bytes }).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}

#[test]
fn the_limit_on_a_record_does_not_depend_on_where_the_parts_end() {
    for (extra_bytes, is_refused) in [(0, false), (100, true)] {
        let value = "x".repeat(limits::RECORD_BYTES - 10 + extra_bytes);
        let files = [
            csv(format!("v\na\n{value}\nb\n")),
            csv(format!("v\na\n\"{value}\"\nb\n")),
            file(FileType::Jsonl, format!("{{\"v\":1}}\n{{\"v\":2}}\n{{\"v\":\"{value}\"}}\n{{}}")),
        ];
        for File { bytes, parsing } in files {
            let source = SourceFile { input: &bytes.as_slice(), parsing: &parsing, contract: None };
            let rows_or_error = |parallelism| {
                fleet_formats::read(source, parallelism, |_| Ok(()))
                    .map(|table| table.rows)
                    .map_err(|error| error.to_string())
            };
            let expected = rows_or_error(IN_ONE_PART);
            assert_eq!(
                expected.as_ref().is_err_and(|error| error.contains("4 MiB")),
                is_refused,
                "{expected:?}"
            );
            assert_eq!(rows_or_error(Parallelism { workers: 2, part_bytes: 1_500_000 }), expected);
        }
    }
}

#[test]
fn a_long_file_is_profiled_beyond_its_head_only_if_that_does_not_fit() {
    let profile_of = |file: &File, contract: &Contract| -> Option<Profile> {
        let source =
            SourceFile { input: &file.bytes.as_slice(), parsing: &file.parsing, contract: Some(contract) };
        profile_unless_head_fits(source, contract, Parallelism { workers: 2, part_bytes: 1000 }).unwrap()
    };
    let files: [fn(&str, usize) -> File; 4] = [
        |name, rows| csv(format!("{name}\n{}", "1\n".repeat(rows))),
        |name, rows| file(FileType::Jsonl, format!("{{\"{name}\":1}}\n").repeat(rows)),
        |name, rows| file(FileType::Json, format!("[{}]", vec![format!("{{\"{name}\":1}}"); rows].join(","))),
        |name, rows| {
            file(FileType::Xml, format!("<a>{}</a>", format!("<b><{name}>1</{name}></b>").repeat(rows)))
        },
    ];
    for make in files {
        let contract = make("v", 3).proposal();
        assert_eq!(profile_of(&make("v", 900), &contract).map(|profile| profile.rows), Some(900));
        assert_eq!(profile_of(&make("v", 3000), &contract).map(|profile| profile.rows), None);
        assert_eq!(profile_of(&make("other", 3000), &contract).map(|profile| profile.rows), Some(3000));
    }
}
