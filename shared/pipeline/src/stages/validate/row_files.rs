//! Gives validation its two files of rows, as objects that become visible only when they are committed.

use std::io::{self, Read, Write};

use fleet_engine::validate::RowFile;
use fleet_store::{Checksum, Object, ObjectWriter, Objects, Pin, PinningWriter, Result};

/// The accepted records, which are hashed as they are written.
pub struct RecordsFile<'a> {
    objects: &'a dyn Objects,
    key: String,
    writer: PinningWriter,
}

impl<'a> RecordsFile<'a> {
    pub fn create(objects: &'a dyn Objects, key: String) -> Result<Self> {
        Ok(Self { objects, writer: PinningWriter::create(objects, &key)?, key })
    }

    pub fn commit(self) -> Result<(Pin, Checksum)> {
        self.writer.commit()
    }
}

impl Write for RecordsFile<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl RowFile for RecordsFile<'_> {
    fn start_over(&mut self) -> io::Result<Box<dyn Read + Send>> {
        let written = std::mem::replace(&mut self.writer, PinningWriter::create(self.objects, &self.key)?);
        Ok(Box::new(written.take_back()?))
    }
}

pub struct RejectedFile<'a> {
    objects: &'a dyn Objects,
    key: String,
    writer: Box<dyn ObjectWriter>,
}

impl<'a> RejectedFile<'a> {
    pub fn create(objects: &'a dyn Objects, key: String) -> Result<Self> {
        Ok(Self { objects, writer: objects.create(&key)?, key })
    }

    pub fn commit(self) -> Result<Object> {
        self.writer.commit()
    }
}

impl Write for RejectedFile<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl RowFile for RejectedFile<'_> {
    fn start_over(&mut self) -> io::Result<Box<dyn Read + Send>> {
        let written = std::mem::replace(&mut self.writer, self.objects.create(&self.key)?);
        Ok(Box::new(written.take_back()?))
    }
}
