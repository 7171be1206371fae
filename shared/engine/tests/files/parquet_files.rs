//! Checks a Parquet file that is large enough for its pages to wait on disk while it is written.

use fleet_engine::parquet::{EmptyString, Stored, from_records, scan};
use fleet_model::contract::{DataType, Field};
use parquet::file::reader::{FileReader, SerializedFileReader};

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
    let written =
        from_records(&records.as_bytes(), &fields, EmptyString::IsNull, "batch", &mut file).unwrap();
    assert_eq!(written, ROWS as u64);

    let mut row = 0;
    let check_row = |stored: &[Stored]| {
        for (column, value) in stored[..COLUMNS].iter().enumerate() {
            assert_eq!(*value, Stored::Text(cell(&noise, row, column).into()), "row {row}");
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
