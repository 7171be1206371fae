//! Finds the array of objects that holds a JSON document's records, in a pass of its own over the file.

use std::collections::BTreeMap;

use super::walk::{Visit, Visitor, Walk};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::record_path::{self, MAX_PATHS};
use crate::source::SourceFile;
use crate::text::{Cursor, TextWindow};

const MAX_PATH_BYTES: usize = 1024;

/// The record path of a document that is itself the one record. The walk calls it by the empty path.
const WHOLE_DOCUMENT: &str = "/";

pub fn find_record_path(source: SourceFile) -> Result<String> {
    let outline = Outline::read(TextWindow::open(source.input.stream()?, source.parsing)?)?;

    let given = source.parsing.record_path.as_deref();
    let is_one_object = outline.objects_at("") == 1;
    if given == Some(WHOLE_DOCUMENT) && is_one_object {
        return Ok(WHOLE_DOCUMENT.to_owned());
    }

    let all = outline.object_paths();
    let lists: Vec<&str> = all.iter().copied().filter(|path| outline.is_record_list(path)).collect();
    match record_path::choose(given, &all, &lists)? {
        Some("") => Ok(WHOLE_DOCUMENT.to_owned()),
        Some(path) => Ok(path.to_owned()),
        // An envelope around an empty list must not pass for one record.
        None if is_one_object && !outline.has_only_empty_lists() => Ok(WHOLE_DOCUMENT.to_owned()),
        None => {
            let message = "The file holds no records. Expected an array of objects, such as [{\"id\": 1}, {\"id\": 2}].";
            Err(Error::unreadable(ErrorKind::NotFound, Position::WholeFile, message))
        }
    }
}

/// Where a document has objects and arrays.
#[derive(Default)]
struct Outline {
    paths: BTreeMap<String, Counts>,
    has_list_of_scalars: bool,
}

#[derive(Default)]
struct Counts {
    objects: u64,
    arrays: u64,
}

impl Outline {
    fn read(mut text: TextWindow) -> Result<Self> {
        let mut outline = Self::default();
        let mut walk = Walk::default();
        loop {
            let mut cursor = text.cursor();
            walk.run(&mut cursor, &mut outline)?;
            if cursor.is_last() {
                return Ok(outline);
            }
            let bytes_read = cursor.index();
            text.advance(bytes_read);
            text.fill()?;
        }
    }

    fn objects_at(&self, path: &str) -> u64 {
        self.paths.get(path).map_or(0, |counts| counts.objects)
    }

    fn object_paths(&self) -> Vec<&str> {
        self.paths.keys().map(String::as_str).filter(|path| self.objects_at(path) > 0).collect()
    }

    /// Whether the objects at `path` are the elements of an array, and may be records.
    fn is_record_list(&self, path: &str) -> bool {
        // In `[{paging}, [records]]`, the lone object is not a record.
        let is_heading = self.objects_at(path) == 1 && self.objects_at(&format!("{path}/*")) > 0;
        is_array_element(path) && !is_heading
    }

    /// For a document with no list of objects, whether it has arrays and none of them holds a scalar.
    fn has_only_empty_lists(&self) -> bool {
        !self.has_list_of_scalars && self.paths.values().any(|counts| counts.arrays > 0)
    }
}

impl Visitor for Outline {
    fn visit(&mut self, path: &str, first_byte: u8, _text: &mut Cursor, _depth_left: usize) -> Result<Visit> {
        if !matches!(first_byte, b'{' | b'[') {
            self.has_list_of_scalars |= is_array_element(path);
            return Ok(Visit::Continue);
        }

        // Lists are what is looked for, so a crowd of objects that are keyed by id must leave room for them.
        let max_paths = if is_array_element(path) { 2 * MAX_PATHS } else { MAX_PATHS };
        if self.paths.len() < max_paths && path.len() <= MAX_PATH_BYTES && !self.paths.contains_key(path) {
            self.paths.insert(path.to_owned(), Counts::default());
        }

        if let Some(counts) = self.paths.get_mut(path) {
            if first_byte == b'{' {
                counts.objects += 1;
            } else {
                counts.arrays += 1;
            }
        }
        Ok(Visit::Continue)
    }
}

fn is_array_element(path: &str) -> bool {
    path.ends_with("/*")
}
