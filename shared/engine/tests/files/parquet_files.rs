//! Checks Parquet files that are large enough to have several parts and row groups.

use std::io;
use std::os::unix::fs::FileExt;

use fleet_engine::parquet::{Stored, scan};
use fleet_formats::Parallelism;
use fleet_model::contract::{DataType, Field};
use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::support::to_parquet;

const COLUMNS: usize = 100;
const ROWS: usize = 300;
const VALUE_BYTES: usize = 1000;

/// Each cell is a different slice of random text, so that the file hardly compresses.
fn cell(noise: &str, row: usize, column: usize) -> &str {
    let start = row * VALUE_BYTES + column * 1009;
    &noise[start..start + VALUE_BYTES]
}

fn records(noise: &str) -> String {
    let mut lines = Vec::new();
    for row in 0..ROWS {
        let mut members = Vec::new();
        for column in 0..COLUMNS {
            members.push(format!("\"c{column}\":\"{}\"", cell(noise, row, column)));
        }
        lines.push(format!("{{{}}}\n", members.join(",")));
    }
    lines.concat()
}

fn with_workers(workers: usize) -> Parallelism {
    Parallelism { workers, ..Parallelism::default() }
}

#[test]
fn pages_that_waited_on_disk_read_back_from_every_row_group() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise: String = (0..1 << 20).map(|_| random.alphanumeric()).collect();
    let records = records(&noise);
    let mut fields = Vec::new();
    for column in 0..COLUMNS {
        fields.push(Field { name: format!("c{column}"), data_type: DataType::String, required: false });
    }

    let mut file = tempfile::tempfile().unwrap();
    let written = to_parquet(records.as_bytes(), &fields, &mut file, with_workers(4)).unwrap();
    assert_eq!(written, ROWS as u64);

    let mut by_one_worker = Vec::new();
    to_parquet(records.as_bytes(), &fields, &mut by_one_worker, with_workers(1)).unwrap();
    let mut by_four_workers = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut by_four_workers, 0).unwrap();
    assert!(by_one_worker == by_four_workers);

    let mut row = 0;
    let check_row = |stored: &[Stored]| {
        for (column, value) in stored[..COLUMNS].iter().enumerate() {
            assert_eq!(*value, Stored::Text(cell(&noise, row, column)), "row {row}");
        }
        // The batch's id and the row's number, counted from 1, follow the contract's columns.
        row += 1;
        assert_eq!(stored[COLUMNS + 1], Stored::Integer(row as i64));
        Ok(())
    };
    scan(file.try_clone().unwrap(), check_row).unwrap();
    assert_eq!(row, ROWS);
    assert_eq!(SerializedFileReader::new(file).unwrap().num_row_groups(), 2);
}

fn integer_fields(count: usize) -> Vec<Field> {
    let field = |number| Field { name: format!("c{number}"), data_type: DataType::Integer, required: false };
    (0..count).map(field).collect()
}

#[test]
fn records_that_leave_out_most_fields_keep_their_order() {
    let records: String = (1..=3000).map(|number| format!("{{\"c0\":{number}}}\n")).collect();
    let mut file = tempfile::tempfile().unwrap();
    // Each part then has more cells than a worker holds at once.
    let parallelism = Parallelism { workers: 3, part_bytes: 6000 };
    to_parquet(records.as_bytes(), &integer_fields(300), &mut file, parallelism).unwrap();

    let mut row = 0;
    let check_row = |stored: &[Stored]| {
        row += 1;
        assert_eq!((&stored[0], &stored[301]), (&Stored::Integer(row), &Stored::Integer(row)));
        Ok(())
    };
    scan(file, check_row).unwrap();
    assert_eq!(row, 3000);
}

#[test]
fn the_first_bad_record_is_named_in_whatever_part_it_lies() {
    let cases: [(&[u8], &str); 3] = [
        (b"{\"c0\":\"x\"}", "record 41: column \"c0\" is not a number (expected a whole number like 1234)"),
        (b"{\"c0\":\"\xff\"}", "record 41: it is not valid UTF-8"),
        (b"{\"c0\" 1}", "record 41: expected `:`"),
    ];
    let good = b"{\"c0\":1}\n".repeat(40);
    for (bad, expected) in cases {
        let records = [&good, bad, b"\n", &good, b"]\n"].concat();
        for part_bytes in [1, 7, 100, 10_000] {
            let parallelism = Parallelism { workers: 4, part_bytes };
            let error = to_parquet(&records, &integer_fields(1), &mut io::sink(), parallelism).unwrap_err();
            assert_eq!(error.to_string(), expected, "in parts of {part_bytes} bytes");
        }
    }
}
