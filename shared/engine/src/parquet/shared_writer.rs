//! A Parquet file that several workers encode at once.
//!
//! A column must be encoded in the order of its rows, so the columns are divided into *lanes*, each behind a gate.
//! One part is encoded in a later lane while the next follows it through the earlier ones.
//!
//! Invariants:
//! - A row group is measured and ended only by a part that holds every lane, so the file does not depend on the
//!   number of workers.
//! - That part locks the file before it lets the lanes go, so row groups are written in order.

use std::io::Write;
use std::sync::{Mutex, MutexGuard};

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::SchemaRef;
use fleet_formats::parallel::{Gate, Turn};
use fleet_formats::{Error, Result};
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
};
use parquet::file::writer::SerializedFileWriter;

use super::error::io_error;
use super::writer::{group_bytes, new_writer};

const MAX_LANES: usize = 16;
/// A row group of a narrow table ends once it has this many rows, however small it is.
const FULL_GROUP_ROWS: usize = 1 << 20;

type File<'a> = SerializedFileWriter<&'a mut (dyn Write + Send)>;
type Lane = Vec<ArrowColumnWriter>;

pub struct SharedWriter<'a> {
    schema: SchemaRef,
    columns_per_lane: usize,
    groups: Gate<Groups>,
    lanes: Vec<Gate<Lane>>,
    file: Mutex<File<'a>>,
}

/// Decides when a row group ends.
struct Groups {
    factory: ArrowRowGroupWriterFactory,
    index: usize,
    rows: usize,
    /// The group cannot be full before this many more bytes of values have gone into it.
    room_bytes: usize,
}

/// One part's turns at the gates of a writer.
pub struct Turns<'w> {
    groups: Turn<'w, Groups>,
    lanes: Vec<Turn<'w, Lane>>,
}

/// A row group that has ended, with the file that it goes to.
struct FullGroup<'w, 'a> {
    columns: Vec<ArrowColumnChunk>,
    file: MutexGuard<'w, File<'a>>,
}

impl<'a> SharedWriter<'a> {
    pub fn new(out: &'a mut (dyn Write + Send), schema: SchemaRef) -> Result<Self> {
        let (file, factory) = new_writer(out, schema.clone())?.into_serialized_writer().map_err(io_error)?;
        let columns_per_lane = schema.fields().len().div_ceil(MAX_LANES);
        let groups = Groups { factory, index: 0, rows: 0, room_bytes: group_bytes(&schema) };
        let lanes = groups.new_lanes(columns_per_lane)?.into_iter().map(Gate::new).collect();
        Ok(Self { schema, columns_per_lane, groups: Gate::new(groups), lanes, file: Mutex::new(file) })
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub fn turns(&self, part: u64) -> Turns<'_> {
        Turns {
            groups: self.groups.turn(part),
            lanes: self.lanes.iter().map(|lane| lane.turn(part)).collect(),
        }
    }

    /// Encodes some of a part's rows. If they are its last, each of its turns ends as soon as it can.
    pub fn write(&self, rows: &RecordBatch, turns: &mut Turns, is_last: bool) -> Result<()> {
        let groups = turns.groups.wait()?;
        let may_be_full = groups.room_bytes == 0 || groups.rows >= FULL_GROUP_ROWS;
        let full_group = if may_be_full { self.end_group_if_full(groups, &mut turns.lanes)? } else { None };
        groups.room_bytes = groups.room_bytes.saturating_sub(rows.columns().iter().map(plain_bytes).sum());
        groups.rows += rows.num_rows();
        if is_last {
            turns.groups.end()?;
        }

        let mut columns = self.schema.fields().iter().zip(rows.columns());
        for lane in &mut turns.lanes {
            let mut leaves = Vec::with_capacity(self.columns_per_lane);
            for (field, column) in columns.by_ref().take(self.columns_per_lane) {
                leaves.extend(compute_leaves(field, column).map_err(io_error)?);
            }
            for (writer, leaf) in lane.wait()?.iter_mut().zip(&leaves) {
                writer.write(leaf).map_err(io_error)?;
            }
            if is_last {
                lane.end()?;
            }
        }

        match full_group {
            Some(FullGroup { columns, mut file }) => write_group(columns, &mut file),
            None => Ok(()),
        }
    }

    /// This waits for all the parts before, so it is done only when the group may be full.
    fn end_group_if_full(
        &self,
        groups: &mut Groups,
        lanes: &mut [Turn<Lane>],
    ) -> Result<Option<FullGroup<'_, 'a>>> {
        let mut encoded_bytes = 0;
        for lane in lanes.iter_mut() {
            encoded_bytes +=
                lane.wait()?.iter().map(ArrowColumnWriter::get_estimated_total_bytes).sum::<usize>();
        }
        let max_bytes = group_bytes(&self.schema);
        if encoded_bytes < max_bytes - max_bytes / 8 && groups.rows < FULL_GROUP_ROWS {
            groups.room_bytes = max_bytes - encoded_bytes;
            return Ok(None);
        }

        groups.index += 1;
        groups.rows = 0;
        groups.room_bytes = max_bytes;
        // The old columns are closed first, since a wide table has no memory for two sets of encoders.
        let mut columns = Vec::new();
        for lane in lanes.iter_mut() {
            columns.extend(close_lane(std::mem::take(lane.wait()?))?);
        }
        for (lane, new_lane) in lanes.iter_mut().zip(groups.new_lanes(self.columns_per_lane)?) {
            *lane.wait()? = new_lane;
        }
        Ok(Some(FullGroup { columns, file: self.file.lock().map_err(|_| half_written())? }))
    }

    /// Writes the last row group and the footer. The file cannot be read without them.
    pub fn close(self) -> Result<()> {
        let mut file = self.file.into_inner().map_err(|_| half_written())?;
        if self.groups.into_inner().rows > 0 {
            let all_columns = self.lanes.into_iter().flat_map(Gate::into_inner).collect();
            write_group(close_lane(all_columns)?, &mut file)?;
        }
        file.close().map_err(io_error)?;
        Ok(())
    }
}

impl Groups {
    fn new_lanes(&self, columns_per_lane: usize) -> Result<Vec<Lane>> {
        let mut columns = self.factory.create_column_writers(self.index).map_err(io_error)?.into_iter();
        let mut lanes = Vec::new();
        while columns.len() > 0 {
            lanes.push(columns.by_ref().take(columns_per_lane).collect());
        }
        Ok(lanes)
    }
}

fn close_lane(lane: Lane) -> Result<Vec<ArrowColumnChunk>> {
    lane.into_iter().map(|column| column.close().map_err(io_error)).collect()
}

fn write_group(columns: Vec<ArrowColumnChunk>, file: &mut File) -> Result<()> {
    let mut group = file.next_row_group().map_err(io_error)?;
    for column in columns {
        column.append_to_row_group(&mut group).map_err(io_error)?;
    }
    group.close().map_err(io_error)?;
    Ok(())
}

/// About the most that a column's values can take once they are encoded.
fn plain_bytes(column: &ArrayRef) -> usize {
    let Some(texts) = column.as_string_opt::<i32>() else {
        return column.len() * column.data_type().primitive_width().unwrap_or(1);
    };
    let offsets = texts.value_offsets();
    4 * column.len() + (offsets[column.len()] - offsets[0]) as usize
}

fn half_written() -> Error {
    Error::Fault("a row group of the Parquet file was left half written".into())
}
