//! Opens the ZIP archive that most workbooks are, and reads its parts within the limits on their size.

use std::collections::HashMap;
use std::io::{self, BufReader, Read, Seek};

use fleet_model::names::quoted;
use fleet_model::{FileType, Parsing, limits};
use zip::ZipArchive;
use zip::result::ZipError;

use super::errors::{check_count, damaged};

use crate::error::{Error, ErrorKind, Position, Result};
use crate::foreign;
use crate::shared_file::SharedFile;
use crate::text::TextWindow;
use crate::xml::element::Element;
use crate::xml::events::{Event, Events};

/// The limit for the parts whose content is held in memory, such as the lists of sheets and of styles.
const MAX_SMALL_PART_BYTES: u64 = 64 << 20;

type Archive = ZipArchive<BufReader<SharedFile>>;

pub struct Package {
    archive: Archive,
    /// Each part's index in the archive, by its normalized name.
    parts: HashMap<String, usize>,
    /// What all the parts say that they inflate to.
    pub inflated_bytes: u64,
}

impl Package {
    pub fn open(mut file: SharedFile) -> Result<Self> {
        check_signature(&mut file)?;
        let file_bytes = file.size()?;
        let mut archive = ZipArchive::new(BufReader::new(file)).map_err(from_zip_error)?;
        check_count(archive.len(), limits::WORKBOOK_LIST_ITEMS, "parts")?;
        let inflated_bytes = check_inflated_size(&mut archive, file_bytes)?;

        let mut parts = HashMap::new();
        for (index, name) in archive.file_names().enumerate() {
            if let Ok(name) = name {
                parts.entry(normalized_part_name(&name)).or_insert(index);
            }
        }
        Ok(Self { archive, parts, inflated_bytes })
    }

    pub fn has_part(&self, part: &str) -> bool {
        self.parts.contains_key(&normalized_part_name(part))
    }

    /// Returns the size that a part inflates to, or 0 if there is no such part.
    pub fn part_bytes(&mut self, part: &str) -> u64 {
        let index = self.parts.get(&normalized_part_name(part));
        index.and_then(|&index| self.archive.by_index_raw(index).ok()).map_or(0, |entry| entry.size())
    }

    /// Starts to read a part as XML, unless it inflates to more than `max_bytes`.
    pub fn events(&mut self, part: &str, max_bytes: u64) -> Result<Events<'_>> {
        let text = TextWindow::open(Box::new(self.open_part(part, max_bytes)?), &Parsing::of(FileType::Xml))?;
        Ok(Events::new(text))
    }

    /// Inflates every part, and so makes sure that none is larger than it says.
    pub fn check_declared_sizes(&mut self) -> Result<()> {
        for index in 0..self.archive.len() {
            let entry = self.archive.by_index(index).map_err(from_zip_error)?;
            io::copy(&mut SizeGuard { bytes_left: entry.size(), inner: entry }, &mut io::sink())?;
        }
        Ok(())
    }

    /// Starts to read a part's bytes, unless it inflates to more than `max_bytes`.
    pub fn open_part(&mut self, part: &str, max_bytes: u64) -> Result<impl Read + Send + use<'_>> {
        let Some(&index) = self.parts.get(&normalized_part_name(part)) else {
            return Err(damaged(format!("it lacks the part {}", quoted(part))));
        };
        let entry = self.archive.by_index(index).map_err(from_zip_error)?;
        let declared_bytes = entry.size();
        if declared_bytes > max_bytes {
            let message = format!(
                "The workbook's part {} inflates to more than {}, which is the limit.",
                quoted(part),
                limits::describe(max_bytes)
            );
            return Err(Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message));
        }

        Ok(SizeGuard { inner: entry, bytes_left: declared_bytes })
    }

    /// Calls `each` with every element of a small part, and with its depth, which is 0 for the root.
    pub fn for_each_element(
        &mut self,
        part: &str,
        mut each: impl FnMut(&Element, usize) -> Result<()>,
    ) -> Result<()> {
        let mut events = self.events(part, MAX_SMALL_PART_BYTES)?;
        loop {
            let depth = events.depth();
            match events.next()? {
                Event::Start(element) => each(&element, depth)?,
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }
}

/// Returns the form in which part names are compared. Writers disagree on their case and their slashes.
pub fn normalized_part_name(part: &str) -> String {
    part.replace('\\', "/").trim_start_matches('/').to_ascii_lowercase()
}

/// Whether the value of an attribute or a cell is one of XML's two spellings of true.
pub fn is_true(value: &str) -> bool {
    matches!(value, "1" | "true")
}

/// Whether the element has the attribute `name`, and it is true.
pub fn has_flag(element: &Element, name: &str) -> Result<bool> {
    Ok(element.attribute(name)?.is_some_and(|value| is_true(&value)))
}

/// Refuses a file that is not a ZIP archive, and leaves the file at its start.
fn check_signature(file: &mut SharedFile) -> Result<()> {
    let mut signature = Vec::new();
    Read::by_ref(file).take(foreign::SIGNATURE_BYTES).read_to_end(&mut signature)?;
    file.rewind()?;

    foreign::refuse(&signature, FileType::Excel)?;

    if !signature.starts_with(b"PK") {
        let message = "The file cannot be read as excel, since it is not a workbook (`file_type`: if it is text, \
                       declare that).";
        return Err(Error::unreadable(ErrorKind::Mismatch, Position::WholeFile, message));
    }
    Ok(())
}

/// Refuses an archive whose parts, by the sizes that they declare, inflate to too much for its own size.
fn check_inflated_size(archive: &mut Archive, file_bytes: u64) -> Result<u64> {
    let mut inflated_bytes = 0_u64;
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(from_zip_error)?;
        inflated_bytes = inflated_bytes.saturating_add(entry.size());
    }

    let max_bytes = limits::TEXT_EXPANSION.allowed_for(file_bytes).min(limits::WORKBOOK_BYTES);
    if inflated_bytes > max_bytes {
        let limit = limits::describe(max_bytes);
        let message = format!(
            "The workbook inflates to more than {limit}, which is the limit for a file of this size."
        );
        return Err(Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message));
    }
    Ok(inflated_bytes)
}

fn from_zip_error(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => Error::Io(error),
        other => damaged(other),
    }
}

/// Stops a part that inflates beyond the size that it declares, since the limits were checked on that size.
struct SizeGuard<R> {
    inner: R,
    bytes_left: u64,
}

impl<R: Read> Read for SizeGuard<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        if count as u64 > self.bytes_left {
            return Err(io::Error::other("a part inflates beyond its declared size"));
        }
        self.bytes_left -= count as u64;
        Ok(count)
    }
}
