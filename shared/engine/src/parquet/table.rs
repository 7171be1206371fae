//! Writes the rows of a warehouse table as Parquet.

use std::io::Write;

use fleet_formats::{Error, ErrorKind, Kind, Position, Result};
use fleet_model::contract::Field;
use parquet::arrow::ArrowWriter;

use super::columns::Columns;
use super::error::io_error;
use super::writer::new_writer;
use crate::value::{Converter, Value};

/// Writes rows of text in the standard spellings, with the fields as their only columns.
pub struct TableWriter<W: Write + Send> {
    converters: Vec<Converter>,
    columns: Columns,
    writer: ArrowWriter<W>,
}

impl<W: Write + Send> TableWriter<W> {
    pub fn new(fields: &[Field], out: W) -> Result<Self> {
        let converters = fields.iter().map(|field| Converter::for_stored(field.data_type)).collect();
        let columns = Columns::new(fields);
        let writer = new_writer(out, columns.schema())?;
        Ok(Self { converters, columns, writer })
    }

    /// Adds a row, which has one cell for each field. `None` is null.
    pub fn push(&mut self, cells: &[Option<String>]) -> Result<()> {
        for (index, (converter, cell)) in self.converters.iter().zip(cells).enumerate() {
            let value = match cell {
                Some(text) => convert_cell(converter, text)?,
                None => Value::Null,
            };
            self.columns.push(index, &value)?;
        }
        self.columns.end_row();

        if self.columns.is_full() {
            self.write_buffered_rows()?;
        }
        Ok(())
    }

    /// Writes the last rows and the footer. The file cannot be read without them.
    pub fn close(mut self) -> Result<()> {
        self.write_buffered_rows()?;
        self.writer.close().map_err(io_error)?;
        Ok(())
    }

    fn write_buffered_rows(&mut self) -> Result<()> {
        let rows = self.columns.take()?;
        self.writer.write(&rows).map_err(io_error)
    }
}

fn convert_cell<'a>(converter: &Converter, text: &'a str) -> Result<Value<'a>> {
    // Every cell is passed as a native number, because that kind takes the standard spelling of each type as
    // it stands. As text, the JSON in a `json` column would be read as a string.
    converter.convert_stored_into(Kind::Number, text, |value| value).map_err(|violation| {
        let message = format!("a stored value {}", violation.problem);
        Error::unreadable(ErrorKind::Mismatch, Position::WholeFile, message)
    })
}

#[cfg(test)]
mod tests {
    use std::io;

    use fleet_model::contract::DataType;

    use super::*;
    use crate::parquet::writer::MAX_GROUP_BYTES_IN_MEMORY;

    #[test]
    fn a_wide_row_group_grows_on_disk_and_not_in_memory() {
        let mut fields = Vec::new();
        for number in 0..1500 {
            fields.push(Field { name: format!("c{number}"), data_type: DataType::String, required: true });
        }
        let mut random = fastrand::Rng::with_seed(1);
        let text: String = (0..5000).map(|_| random.alphanumeric()).collect();
        let row = vec![Some(text); fields.len()];

        let mut table = TableWriter::new(&fields, io::sink()).unwrap();
        for _ in 0..5 {
            table.push(&row).unwrap();
        }

        assert!(table.writer.in_progress_size() > MAX_GROUP_BYTES_IN_MEMORY);
        assert!(table.writer.memory_size() < MAX_GROUP_BYTES_IN_MEMORY);
    }
}
