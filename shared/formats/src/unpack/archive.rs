//! Finds the one data file in a ZIP archive, and tells such an archive from a workbook, which is one too.

use std::io::{BufReader, Read, Seek, SeekFrom};

use fleet_model::names::{is_clutter, listed, plain_extension, quoted};
use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};

use super::inflating::{Inflating, check_size, damaged};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::shared_file::SharedFile;

/// An Excel or OpenDocument file has at least one of these.
const WORKBOOK_PARTS: [&str; 4] =
    ["[Content_Types].xml", "_rels/.rels", "xl/workbook.xml", "META-INF/manifest.xml"];

const MAX_NAMED_FILES: usize = 5;

/// The data file of an archive.
pub struct Member {
    pub name: String,
    start: u64,
    compressed_bytes: u64,
    is_deflated: bool,
    checksum: u32,
}

/// An archive that cannot be opened is taken for what its `name` says, so that its sender gets the right advice.
pub fn is_workbook(file: SharedFile, name: &str) -> bool {
    let Ok(archive) = ZipArchive::new(BufReader::new(file)) else {
        return plain_extension(name) != "zip";
    };
    let is_workbook_part = |name: &str| WORKBOOK_PARTS.iter().any(|part| part.eq_ignore_ascii_case(name));
    archive.file_names().flatten().any(|name| is_workbook_part(&name.replace('\\', "/")))
}

impl Member {
    pub fn find(file: SharedFile) -> Result<Self> {
        let mut archive = ZipArchive::new(BufReader::new(file)).map_err(from_zip_error)?;
        let mut data_files = Vec::new();
        for (index, name) in archive.file_names().enumerate() {
            let name = name.map_err(from_zip_error)?.replace('\\', "/");
            if !is_clutter(name.trim_start_matches("./")) {
                data_files.push((index, name));
            }
        }
        if data_files.len() > 1 {
            let names = listed(data_files.iter().map(|(_, name)| quoted(name)), MAX_NAMED_FILES, ", ");
            let problem = format!("holds several data files: {names}. Send each by itself");
            return Err(refusal(ErrorKind::Ambiguous, &problem));
        }
        let (index, name) =
            data_files.pop().ok_or_else(|| refusal(ErrorKind::NotFound, "holds no data file"))?;

        let entry = archive.by_index_raw(index).map_err(from_zip_error)?;
        if entry.encrypted() {
            return Err(refusal(ErrorKind::Unsupported, "is protected by a password. Send it without one"));
        }
        let is_deflated = entry.compression() == CompressionMethod::DEFLATE;
        if !is_deflated && entry.compression() != CompressionMethod::STORE {
            let problem = "is compressed by another method than Deflate. Use that, or gzip";
            return Err(refusal(ErrorKind::Unsupported, problem));
        }
        // The size that is listed may be wrong, so it is checked again while the file is inflated.
        check_size(entry.size(), entry.compressed_size())?;
        let start = entry.data_start().ok_or_else(|| damaged("its file has no start"))?;
        Ok(Self {
            name,
            start,
            compressed_bytes: entry.compressed_size(),
            is_deflated,
            checksum: entry.crc32(),
        })
    }

    /// The archive's own reader borrows the archive, and so could not be handed on as a stream.
    pub fn inflate(self, mut archive: SharedFile) -> Result<Inflating<'static>> {
        archive.seek(SeekFrom::Start(self.start))?;
        Ok(Inflating::zip_member(
            Box::new(archive.take(self.compressed_bytes)),
            self.is_deflated,
            self.checksum,
        ))
    }
}

fn refusal(kind: ErrorKind, problem: &str) -> Error {
    Error::unreadable(kind, Position::WholeFile, format!("The ZIP archive {problem}."))
}

/// The archive is a local file, so an error that the system did not raise comes from its content.
fn from_zip_error(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) if error.raw_os_error().is_some() => Error::Io(error),
        other => damaged(other),
    }
}
