//! The two files that validation writes, one for records and one for rejected rows.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, Write};

use fleet_formats::{Error, ErrorKind, Input, Position, Result};
use fleet_model::limits;

use super::preview::FirstLines;

const READ_BUFFER_BYTES: usize = 256 << 10;

/// A file of lines that can be written again, as it must be if some rows prove to be repeats.
pub trait RowFile: Write + Send {
    /// Empties the file, and returns what it held.
    fn start_over(&mut self) -> io::Result<Box<dyn Read + Send>>;
}

impl RowFile for Vec<u8> {
    fn start_over(&mut self) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(Cursor::new(std::mem::take(self))))
    }
}

/// A sink stands in for a file whose lines nobody wants.
impl RowFile for io::Sink {
    fn start_over(&mut self) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(io::empty()))
    }
}

/// A temporary file without a name.
pub struct ScratchFile(File);

impl ScratchFile {
    pub fn new() -> io::Result<Self> {
        Ok(Self(tempfile::tempfile()?))
    }
}

impl Write for ScratchFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl RowFile for ScratchFile {
    fn start_over(&mut self) -> io::Result<Box<dyn Read + Send>> {
        let Self(mut file) = std::mem::replace(self, Self::new()?);
        file.rewind()?;
        Ok(Box::new(file))
    }
}

impl Input for ScratchFile {
    fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        let mut file = &self.0;
        file.rewind()?;
        Ok(Box::new(file))
    }
}

pub struct Outputs<'a> {
    pub records: Output<'a>,
    pub rejected: Output<'a>,
}

impl<'a> Outputs<'a> {
    pub fn new(records: &'a mut dyn RowFile, rejected: &'a mut dyn RowFile) -> Self {
        Self { records: Output::new(records), rejected: Output::new(rejected) }
    }
}

/// Writes to a file, remembers its first lines, and refuses the upload once the file is over its limit.
pub struct Output<'a> {
    file: &'a mut dyn RowFile,
    bytes: u64,
    pub first_lines: FirstLines,
}

impl<'a> Output<'a> {
    fn new(file: &'a mut dyn RowFile) -> Self {
        Self { file, bytes: 0, first_lines: FirstLines::default() }
    }

    /// Takes whole lines.
    pub fn write(&mut self, lines: &[u8]) -> Result<()> {
        self.bytes += lines.len() as u64;
        if self.bytes > limits::OUTPUT_BYTES {
            let limit = limits::describe(limits::OUTPUT_BYTES);
            let message = format!(
                "The rows come to more than {limit} as JSON Lines, which is the limit. {}",
                limits::ADVICE
            );
            return Err(Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message));
        }
        self.first_lines.add(lines);
        Ok(self.file.write_all(lines)?)
    }

    /// Empties the output, and returns the lines that it held.
    pub fn start_over(&mut self) -> io::Result<impl BufRead + Send + use<>> {
        self.bytes = 0;
        self.first_lines = FirstLines::default();
        Ok(BufReader::with_capacity(READ_BUFFER_BYTES, self.file.start_over()?))
    }
}
