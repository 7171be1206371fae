//! Reads a JSON table that has one list of values for each column.
//!
//! A record's values lie far apart, so the lists are first copied to disk, one value to a line, and then read side by
//! side.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};

use fleet_model::limits;
use fleet_model::names::quoted;

use super::members::{Seen, container_of};
use super::writer::RecordWriter;
use crate::error::{Error, ErrorKind, Position, Result};
use crate::json::scan::strip_space;
use crate::json::stream::scan;
use crate::json::walk::{Visit, Visitor, Walk};
use crate::pass::Flow;
use crate::reader_limits::{MAX_NAME_BYTES, record_too_long, too_many_columns};
use crate::record_path::key_of_segment;
use crate::shared_file::SharedFile;
use crate::source::SourceFile;
use crate::text::Cursor;

struct List {
    name: String,
    line: u64,
    /// Where its first value is in the copy.
    start: u64,
    length: u64,
}

pub fn read(source: SourceFile, path: &str, writer: &mut RecordWriter) -> Result<Seen> {
    let mut copier = Copier {
        container: container_of(path),
        lists: Vec::new(),
        copy: BufWriter::new(tempfile::tempfile()?),
        copied_bytes: 0,
        seen: Seen::default(),
    };
    Walk::run_to_end(source.open_text()?, &mut copier)?;
    let Copier { lists, copy, seen, .. } = copier;
    let Some(first) = lists.first() else { return Ok(seen) };
    if let Some(other) = lists.iter().find(|list| list.length != first.length) {
        return Err(unequal_lengths(first, other));
    }

    let mut copy = SharedFile::new(copy.into_inner().map_err(|error| error.into_error())?);
    let mut readers = Vec::new();
    for list in &lists {
        copy.seek(SeekFrom::Start(list.start))?;
        readers.push(BufReader::new(copy.clone()));
    }

    let mut value = Vec::new();
    for _ in 0..first.length {
        let mut record_bytes = 0;
        for (list, reader) in lists.iter().zip(&mut readers) {
            value.clear();
            record_bytes += reader.read_until(b'\n', &mut value)?;
            if record_bytes > limits::RECORD_BYTES {
                return Err(record_too_long(first.line));
            }
            writer.add(&list.name, value.trim_ascii_end());
        }
        if writer.end(first.line)? == Flow::Enough {
            break;
        }
    }
    Ok(seen)
}

struct Copier<'p> {
    container: &'p str,
    lists: Vec<List>,
    copy: BufWriter<File>,
    copied_bytes: u64,
    seen: Seen,
}

impl Copier<'_> {
    fn start_list(&mut self, segment: &str, first_byte: u8, line: u64) -> Result<()> {
        let name = key_of_segment(segment);
        if !matches!(first_byte, b'[' | b'{') {
            return Err(mismatch(format!("The column {} is not a list of values.", quoted(&name)), line));
        }
        if self.lists.len() == limits::COLUMNS || name.len() > MAX_NAME_BYTES {
            return Err(too_many_columns());
        }
        self.lists.push(List { name, line, start: self.copied_bytes, length: 0 });
        Ok(())
    }

    /// `index` is the value's key, which is `*` in an array.
    fn copy_value(&mut self, index: &str, json: &str, line: u64) -> Result<()> {
        let Some(list) = self.lists.last_mut() else { return Ok(()) };
        if index != "*" && index.parse() != Ok(list.length) {
            let message = format!("The keys of the column {} do not count up from 0.", quoted(&list.name));
            return Err(mismatch(message, line));
        }
        list.length += 1;

        let mut compacted = String::new();
        strip_space(json, &mut compacted);
        writeln!(self.copy, "{compacted}")?;
        self.copied_bytes += compacted.len() as u64 + 1;
        Ok(())
    }
}

impl Visitor for Copier<'_> {
    fn visit(&mut self, path: &str, first_byte: u8, text: &mut Cursor, depth_left: usize) -> Result<Visit> {
        let Some(inner) = path.strip_prefix(self.container).and_then(|rest| rest.strip_prefix('/')) else {
            self.seen.note(path, first_byte, self.container);
            return Ok(Visit::Continue);
        };
        let line = text.line();
        let Some((_, index)) = inner.split_once('/') else {
            self.start_list(inner, first_byte, line)?;
            return Ok(Visit::Continue);
        };
        let Some(json) = scan(text, |scanner| scanner.value(depth_left))? else {
            return Ok(Visit::NeedsMoreText);
        };
        self.copy_value(index, json, line)?;
        Ok(Visit::Consumed)
    }
}

fn unequal_lengths(first: &List, other: &List) -> Error {
    let message = format!(
        "The column {} has {} values, but {} has {}. Write null for a value that is missing.",
        quoted(&other.name),
        other.length,
        quoted(&first.name),
        first.length
    );
    mismatch(message, other.line)
}

fn mismatch(message: String, line: u64) -> Error {
    Error::unreadable(ErrorKind::Mismatch, Position::Line(line), message)
}
