//! Dresses random tables as random reports, and checks that each comes back, however the file is divided.

mod saving;
mod table;

use fastrand::Rng;
use serde_json::{Value, json};

use self::saving::{as_csv, as_workbook};
use self::table::{Cell, Header, Row, Table, text};
use crate::parts::assert_same_in_small_parts;
use crate::seeded::{for_each_seed, one_in, pick};

const REPORTS: u64 = 300;

const TITLES: [&str; 3] = ["Depot report", "Prepared for the board, in confidence", "March 2026"];
const LABELLED_VALUES: [(&str, &str); 3] = [("Depot", "Hof"), ("Printed", "2026-04-02"), ("Ledger", "4100")];
const NOTES: [&str; 3] =
    ["Source: the depot's ledger", "All figures may still be revised", "* Without the goods in transit"];

fn random_preamble(width: usize, random: &mut Rng) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    for title in &TITLES[..random.usize(..4)] {
        rows.push(vec![text(title)]);
    }
    if one_in(random, 2) {
        rows.push(Vec::new());
    }
    // Above two columns, only its colon tells a label and its value from a record.
    let colon = if width == 2 || one_in(random, 2) { ":" } else { "" };
    for (label, value) in &LABELLED_VALUES[..random.usize(..4)] {
        rows.push(vec![Cell::Text(format!("{label}{colon}")), text(value)]);
    }
    for _ in 0..random.usize(..3) {
        rows.push(Vec::new());
    }
    rows
}

fn dressed(table: &Table, header: &Header, random: &mut Rng) -> Vec<Row> {
    let mut rows = random_preamble(table.sorts.len(), random);

    let records_on_page = if one_in(random, 3) { random.usize(3..40) } else { usize::MAX };
    for (index, record) in table.records.iter().enumerate() {
        if index > 0 && one_in(random, 30) {
            rows.push(Vec::new());
        }
        if index.is_multiple_of(records_on_page) {
            rows.extend_from_slice(&header.rows);
        }
        rows.push(record.clone());
    }

    if one_in(random, 2) {
        if one_in(random, 3) {
            rows.push(Vec::new());
        }
        rows.push(table.total_row(pick(random, &["Total", "TOTAL:", "Grand total"])));
    }
    if one_in(random, 2) {
        rows.push(Vec::new());
        for note in &NOTES[random.usize(..3)..] {
            rows.push(vec![text(note)]);
        }
    }

    let margin = vec![Cell::Empty; pick(random, &[0, 0, 1, 2])];
    rows.into_iter().map(|row| [margin.clone(), row].concat()).collect()
}

/// A record's values in order, in the form that [`Cell::value`] gives.
fn values_of(record: &Value) -> Vec<Value> {
    let mut values = Vec::new();
    for value in record.as_object().unwrap().values() {
        values.push(match value.as_f64() {
            Some(number) => json!(number),
            None => value.clone(),
        });
    }
    values
}

#[test]
fn a_table_that_is_dressed_as_a_report_comes_back_whole() {
    for_each_seed(REPORTS, |random| {
        let table = Table::random(random);
        let header = Header::random(table.sorts.len(), random);
        let rows = dressed(&table, &header, random);
        let report = if one_in(random, 3) { as_workbook(&rows) } else { as_csv(&rows, random) };

        let contract = report.proposal();
        let names: Vec<&str> = contract.columns.iter().map(|column| column.source_name.as_str()).collect();
        assert_eq!(names, header.names);

        let output = report.validate(&contract);
        assert_eq!(output.errors(), Vec::<String>::new());
        assert_eq!(output.values.len(), table.records.len());
        for (found, record) in output.values.iter().zip(&table.records) {
            let expected: Vec<Value> = record.iter().map(Cell::value).collect();
            assert_eq!(values_of(found), expected);
        }
        assert_same_in_small_parts(&report, &contract, random);
    });
}
