//! Cuts a stream into runs of whole lines.

use std::io::Read;

use fleet_formats::{Error, ErrorKind, Position, Result, read_fully};
use fleet_model::limits;

/// Whole lines, in a buffer that is used again for the next ones.
#[derive(Default)]
pub struct Lines {
    /// It is never made shorter, so that it need not be filled with zeros again.
    buffer: Vec<u8>,
    length: usize,
}

/// What is still to be read of some lines.
pub struct LineText<'a> {
    pub text: &'a str,
    /// Whether a line that is not UTF-8 follows `text`.
    pub has_invalid_end: bool,
}

impl Lines {
    pub fn text(&self) -> LineText<'_> {
        let bytes = &self.buffer[..self.length];
        if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
            return LineText { text, has_invalid_end: false };
        }
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        LineText { text: &valid[..valid.rfind('\n').unwrap_or(0)], has_invalid_end: true }
    }
}

impl LineText<'_> {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && !self.has_invalid_end
    }
}

pub struct LineCutter<'a> {
    stream: Box<dyn Read + Send + 'a>,
    part_bytes: usize,
    unfinished_line: Vec<u8>,
}

impl<'a> LineCutter<'a> {
    pub fn new(stream: Box<dyn Read + Send + 'a>, part_bytes: usize) -> Self {
        Self { stream, part_bytes: part_bytes.max(1), unfinished_line: Vec::new() }
    }

    /// Replaces `lines` with the next ones, or returns false if there are no more.
    pub fn next_lines(&mut self, lines: &mut Lines) -> Result<bool> {
        let mut filled = self.unfinished_line.len();
        lines.buffer.resize(lines.buffer.len().max(filled), 0);
        lines.buffer[..filled].copy_from_slice(&self.unfinished_line);

        lines.length = loop {
            if filled > limits::RECORD_BYTES {
                let message =
                    format!("a line is longer than {}", limits::describe(limits::RECORD_BYTES as u64));
                return Err(Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message));
            }
            let start = filled;
            lines.buffer.resize(lines.buffer.len().max(start + self.part_bytes), 0);
            filled += read_fully(&mut self.stream, &mut lines.buffer[start..start + self.part_bytes])?;

            // The last line of the stream needs no line break.
            if filled == start {
                break filled;
            }
            if let Some(last_break) = memchr::memrchr(b'\n', &lines.buffer[start..filled]) {
                break start + last_break + 1;
            }
        };
        lines.buffer[lines.length..filled].clone_into(&mut self.unfinished_line);
        Ok(lines.length > 0)
    }
}
