//! Gives the readers what a sender's file holds, whether or not it is compressed.
//!
//! A compressed file is inflated anew each time that it is read, and never held in memory.

mod archive;
mod inflating;

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::sync::OnceLock;

use fleet_model::Compression;

use crate::encoding::{GZIP_SIGNATURE, ZIP_SIGNATURE, ZSTD_SIGNATURE};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::input::{Input, spool};
use crate::shared_file::SharedFile;
use archive::Member;
use inflating::Inflating;

const CHECK_BUFFER_BYTES: usize = 256 << 10;

const EMPTY_ZIP_SIGNATURE: &[u8] = b"PK\x05\x06";

/// What parallel compressors put before their first frame.
const SKIPPABLE_ZSTD_SIGNATURE: &[u8] = b"\x50\x2a\x4d\x18";

/// The content of the file that was `sent`. Whatever must be on disk is fetched once, however often it is opened.
pub struct Unpacked<I> {
    sent: I,
    compression: Option<Compression>,
    sent_on_disk: OnceLock<File>,
    inflated_on_disk: OnceLock<File>,
}

impl<I: Input> Unpacked<I> {
    pub fn new(sent: I, compression: Option<Compression>) -> Self {
        Self { sent, compression, sent_on_disk: OnceLock::new(), inflated_on_disk: OnceLock::new() }
    }

    /// Tells the compression of the file called `name` from its bytes.
    pub fn detect(sent: I, name: &str) -> Result<Self> {
        let mut file = Self::new(sent, None);
        file.compression = file.compression_by_signature()?;
        if file.compression == Some(Compression::Zip) && archive::is_workbook(file.open_archive()?, name) {
            file.compression = None;
        }
        Ok(file)
    }

    pub fn sent(&self) -> &I {
        &self.sent
    }

    pub fn compression(&self) -> Option<Compression> {
        self.compression
    }

    /// The name that the content had before it was compressed into a file called `name`.
    pub fn inner_name(&self, name: &str) -> Result<String> {
        match (self.compression, name.rsplit_once('.')) {
            (Some(Compression::Zip), _) => Ok(Member::find(self.open_archive()?)?.name),
            (Some(Compression::Gzip | Compression::Zstd), Some((inner, _))) => Ok(inner.into()),
            _ => Ok(name.into()),
        }
    }

    /// Inflates a compressed file once without parsing it, so that one that is damaged or too large is refused soon.
    pub fn check_whole(&self) -> Result<()> {
        if self.compression.is_some() {
            io::copy(&mut BufReader::with_capacity(CHECK_BUFFER_BYTES, self.stream()?), &mut io::sink())?;
        }
        Ok(())
    }

    fn compression_by_signature(&self) -> io::Result<Option<Compression>> {
        let signatures = [
            (GZIP_SIGNATURE, Compression::Gzip),
            (ZSTD_SIGNATURE, Compression::Zstd),
            (SKIPPABLE_ZSTD_SIGNATURE, Compression::Zstd),
            (ZIP_SIGNATURE, Compression::Zip),
            (EMPTY_ZIP_SIGNATURE, Compression::Zip),
        ];
        let mut head = Vec::new();
        self.sent.stream()?.take(ZIP_SIGNATURE.len() as u64).read_to_end(&mut head)?;
        let found = signatures.into_iter().find(|(signature, _)| head.starts_with(signature));
        Ok(found.map(|(_, compression)| compression))
    }

    fn open_archive(&self) -> io::Result<SharedFile> {
        Ok(SharedFile::new(open_once(&self.sent_on_disk, || self.sent.file())?))
    }

    fn inflate(&self, compression: Compression) -> Result<Inflating<'_>> {
        if self.compression_by_signature()? != Some(compression) {
            let message = format!("The file is said to be compressed with {compression}, but it is not.");
            return Err(Error::unreadable(ErrorKind::Mismatch, Position::WholeFile, message));
        }
        match compression {
            Compression::Gzip => Ok(Inflating::gzip(self.sent.stream()?)),
            Compression::Zstd => Ok(Inflating::zstd(self.sent.stream()?)?),
            Compression::Zip => {
                let archive = self.open_archive()?;
                Member::find(archive.clone())?.inflate(archive)
            }
        }
    }
}

impl<I: Input> Input for Unpacked<I> {
    fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        match self.compression {
            Some(compression) => Ok(Box::new(self.inflate(compression)?)),
            None => self.sent.stream(),
        }
    }

    fn file(&self) -> io::Result<File> {
        match self.compression {
            Some(_) => open_once(&self.inflated_on_disk, || spool(self.stream()?)),
            None => open_once(&self.sent_on_disk, || self.sent.file()),
        }
    }
}

/// The handles share one position, so only one reader at a time may go by it.
fn open_once(kept: &OnceLock<File>, open: impl FnOnce() -> io::Result<File>) -> io::Result<File> {
    let file = match kept.get() {
        Some(file) => file,
        None => {
            let opened = open()?;
            kept.get_or_init(|| opened)
        }
    };
    let mut handle = file.try_clone()?;
    handle.rewind()?;
    Ok(handle)
}
