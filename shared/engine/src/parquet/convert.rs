//! Converts a file of normalized records to Parquet, on every core.
//!
//! A worker takes a run of whole lines, reads it into Arrow columns, and encodes those. Rows keep their order, and
//! the files are the same for any number of workers.

use std::io::Write;

use fleet_formats::parallel::{Gate, work_on_parts};
use fleet_formats::{Input, Parallelism, Result};
use fleet_model::contract::Field;

use super::lines::{LineCutter, Lines};
use super::records::{EmptyString, RecordReader};
use super::retype::retype;
use super::shared_writer::SharedWriter;
use super::system_columns::SystemColumns;

/// A record is about twice as long as its row was, so parts that are twice as long hold as many.
const PART_FACTOR: usize = 2;

/// A file of JSON Lines whose keys are the fields' names.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub input: &'a dyn Input,
    pub fields: &'a [Field],
    pub empty_string: EmptyString,
    pub batch_id: &'a str,
}

/// One of the files that a conversion writes.
pub struct Output<'a> {
    /// The records' fields, in the types that this file gives them. A time may be text, and a decimal may have a
    /// greater precision.
    pub fields: &'a [Field],
    pub file: &'a mut (dyn Write + Send),
}

/// Writes the records to each output in one pass, and returns the number of rows. A value that does not fit its
/// field is an error, since no source is trusted to have checked.
pub fn from_records(records: Records, outputs: Vec<Output>, parallelism: Parallelism) -> Result<u64> {
    let mut writers = Vec::new();
    for output in outputs {
        writers.push(SharedWriter::new(output.file, SystemColumns::schema(output.fields))?);
    }
    let parallelism = parallelism.for_columns(records.fields.len());
    let row_count = Gate::new(0);
    let mut cutter = LineCutter::new(records.input.stream()?, PART_FACTOR * parallelism.part_bytes);

    work_on_parts(
        parallelism.workers,
        || Worker::new(records),
        |worker| cutter.next_lines(&mut worker.lines),
        |worker, part| worker.convert(part, &row_count, &writers),
    )?;

    for writer in writers {
        writer.close()?;
    }
    Ok(row_count.into_inner())
}

struct Worker<'a> {
    lines: Lines,
    reader: RecordReader<'a>,
    system_columns: SystemColumns<'a>,
}

impl<'a> Worker<'a> {
    fn new(records: Records<'a>) -> Self {
        Self {
            lines: Lines::default(),
            reader: RecordReader::new(records.fields, records.empty_string),
            system_columns: SystemColumns::new(records.fields, records.batch_id),
        }
    }

    fn convert(&mut self, part: u64, row_count: &Gate<u64>, writers: &[SharedWriter]) -> Result<()> {
        let mut counting = row_count.turn(part);
        let mut turns: Vec<_> = writers.iter().map(|writer| writer.turns(part)).collect();

        // A part is one batch of rows, unless its records leave out most of their fields.
        let mut unread = self.lines.text();
        loop {
            let read = self.reader.read(&mut unread);
            let row_count = counting.wait()?;
            let rows_before = *row_count;
            let rows = read.map_err(|bad_record| bad_record.into_error(rows_before))?;
            *row_count += rows.num_rows() as u64;

            let is_last = unread.is_empty();
            if is_last {
                counting.end()?;
            }
            let rows = self.system_columns.add_to(&rows, rows_before)?;
            for (writer, turns) in writers.iter().zip(&mut turns) {
                writer.write(&retype(&rows, writer.schema())?, turns, is_last)?;
            }
            if is_last {
                return Ok(());
            }
        }
    }
}
