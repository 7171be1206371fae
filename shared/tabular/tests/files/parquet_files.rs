use fleet_model::contract::{DataType, Field};
use fleet_tabular::parquet::{EmptyString, Stored, from_records, scan};
use parquet::file::reader::{FileReader, SerializedFileReader};

#[test]
fn pages_that_waited_on_disk_read_back_from_every_row_group() {
    let (columns, rows, length) = (100, 300, 1000);
    let mut random = fastrand::Rng::with_seed(1);
    let noise: String = (0..1 << 20).map(|_| random.alphanumeric()).collect();
    let value = |row: usize, column: usize| &noise[row * length + column * 1009..][..length];
    let field = |column| Field { name: format!("c{column}"), data_type: DataType::String, required: false };
    let fields: Vec<Field> = (0..columns).map(field).collect();
    let mut records = String::new();
    for row in 0..rows {
        let members: Vec<String> = (0..columns).map(|c| format!("\"c{c}\":\"{}\"", value(row, c))).collect();
        records += &format!("{{{}}}\n", members.join(","));
    }
    let mut file = tempfile::tempfile().unwrap();
    assert_eq!(
        from_records(&records.as_bytes(), &fields, EmptyString::IsNull, "batch", &mut file).unwrap(),
        rows as u64
    );

    let mut row = 0;
    let check = |stored: &[Stored]| {
        assert!((0..columns).all(|c| stored[c] == Stored::Text(value(row, c).into())), "row {row}");
        row += 1;
        assert_eq!(stored[columns + 1], Stored::Integer(row as i64));
        Ok(())
    };
    scan(file.try_clone().unwrap(), check).unwrap();
    assert_eq!(row, rows);
    assert_eq!(SerializedFileReader::new(file).unwrap().num_row_groups(), 2);
}
