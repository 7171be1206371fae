//! Writes an object of unknown size to a scratch file, which gets its key on commit.

use std::io::{self, BufWriter, Seek, Write};

use fleet_store::{Body, Mode, Object, ObjectWriter, Result};
use tempfile::NamedTempFile;

use super::tree::{FileTree, object_of};

const BUFFER_BYTES: usize = 64 << 10;

pub struct Writer {
    tree: FileTree,
    key: String,
    file: BufWriter<NamedTempFile>,
}

impl Writer {
    pub fn new(tree: FileTree, key: &str, scratch_file: NamedTempFile) -> Self {
        Self { tree, key: key.into(), file: BufWriter::with_capacity(BUFFER_BYTES, scratch_file) }
    }
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl ObjectWriter for Writer {
    fn commit(self: Box<Self>) -> Result<Object> {
        let file = self.file.into_inner().map_err(|error| error.into_error())?;
        // The object is described first, because another writer may replace it as soon as it has its key.
        let object = object_of(&self.key, &file.as_file().metadata()?);
        self.tree.sync_contents(&file)?;
        self.tree.place(file, &self.key, Mode::Overwrite)?;
        Ok(object)
    }

    fn take_back(self: Box<Self>) -> Result<Body> {
        let mut file = self.file.into_inner().map_err(|error| error.into_error())?.into_file();
        file.rewind()?;
        Ok(Body::File(file))
    }
}
