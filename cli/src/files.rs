//! Reads and writes files on the user's own disk. Errors name the file.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fleet_formats::{Input, Unpacked};
use fleet_model::contract::Contract;
use indicatif::ProgressBar;

use crate::terminal;

/// A data file, whose content is inflated if it is compressed.
pub struct LocalFile {
    pub name: String,
    pub content: Unpacked<Bytes>,
}

/// A file as it lies on disk, which shows a progress bar while it is read and until it is dropped.
pub struct Bytes {
    path: PathBuf,
    bar: ProgressBar,
}

impl LocalFile {
    pub fn open(path: &Path) -> Result<Self> {
        let metadata =
            File::open(path).and_then(|file| file.metadata()).with_context(|| path.display().to_string())?;
        ensure!(metadata.is_file(), "{} is not a regular file.", path.display());
        let name = name_of(path);
        let bar = terminal::progress("{bar:24} {bytes}/{total_bytes}");
        bar.set_length(metadata.len());
        let content = Unpacked::detect(Bytes { path: path.into(), bar }, &name)
            .with_context(|| path.display().to_string())?;
        Ok(Self { name, content })
    }

    pub fn bytes(&self) -> &Bytes {
        self.content.sent()
    }
}

impl Bytes {
    /// Moves the bar while `part` is read, which is the part of this file that starts at `offset`.
    pub fn with_progress(&self, offset: u64, part: impl Read) -> impl Read {
        self.bar.set_position(offset);
        self.bar.wrap_read(part)
    }
}

impl Input for Bytes {
    fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(Box::new(self.with_progress(0, self.file()?)))
    }

    fn file(&self) -> io::Result<File> {
        File::open(&self.path)
    }
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| path.display().to_string())
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::write(path, bytes).with_context(|| path.display().to_string())
}

/// Reads the contract that a `--contract` option names, if it was given.
pub fn read_contract(path: Option<&Path>) -> Result<Option<Contract>> {
    let Some(path) = path else { return Ok(None) };
    Ok(Some(fleet_service::versions::read_contract(&read(path)?)?))
}

/// Writes to standard output if there is no path.
pub fn write_or_print(path: Option<&Path>, bytes: &[u8]) -> Result<()> {
    match path {
        Some(path) => write(path, bytes),
        None => Ok(std::io::Write::write_all(&mut std::io::stdout(), bytes)?),
    }
}
