//! Where a file's bytes come from.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::PathBuf;

use fleet_model::edits::Edit;

/// A file that can be read more than once, giving the same bytes each time.
pub trait Input: Sync {
    /// Opens the file at its first byte.
    fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>>;

    /// Returns the bytes as a file on disk. A workbook needs one, since it cannot be read from front to back.
    fn file(&self) -> io::Result<File> {
        spool(self.stream()?)
    }

    /// The sender's edits. They go with the bytes, so that no pass over the rows can miss them.
    fn edits(&self) -> &[Edit] {
        &[]
    }
}

/// A file together with its sender's edits.
pub struct Edited<I> {
    pub original: I,
    pub edits: Vec<Edit>,
}

impl<I: Input> Input for Edited<I> {
    fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        self.original.stream()
    }

    fn file(&self) -> io::Result<File> {
        self.original.file()
    }

    fn edits(&self) -> &[Edit] {
        &self.edits
    }
}

/// Copies a stream to disk. Like all of Fleet's scratch files, the copy has no name, so it cannot
/// outlive the process.
pub fn spool(mut stream: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut stream, &mut file)?;
    file.rewind()?;
    Ok(file)
}

/// Reads until `buffer` is full or the stream ends, and returns how many bytes it read.
///
/// Unlike `read_to_end`, it does not spend time on zeroing the buffer first.
pub fn read_fully(stream: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match stream.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

impl<I: Input + ?Sized> Input for &I {
    fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        (**self).stream()
    }

    fn file(&self) -> io::Result<File> {
        (**self).file()
    }

    fn edits(&self) -> &[Edit] {
        (**self).edits()
    }
}

impl Input for PathBuf {
    fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(Box::new(self.file()?))
    }

    fn file(&self) -> io::Result<File> {
        File::open(self)
    }
}

impl Input for &[u8] {
    fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(Box::new(Cursor::new(*self)))
    }
}
