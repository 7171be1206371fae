//! Notes where a JSON document has objects, arrays and plain values, in a pass of its own over the file.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::walk::{Visit, Visitor, Walk};
use crate::error::Result;
use crate::record_path::{MAX_PATHS, is_within};
use crate::text::{Cursor, TextWindow};

const MAX_PATH_BYTES: usize = 1024;

#[derive(Default)]
pub struct Outline {
    paths: BTreeMap<String, Counts>,
    has_list_of_scalars: bool,
}

/// How many values of each sort lie at one path. A field of an array's element has no count of its scalars.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub objects: u64,
    pub arrays: u64,
    pub scalars: u64,
    /// How many scalars the objects here have under the keys 0, 1, 2 and so on. Those have no paths of their own.
    pub numbered_scalars: u64,
}

impl Counts {
    pub fn total(self) -> u64 {
        self.objects + self.arrays + self.scalars
    }
}

impl Outline {
    pub fn read(text: TextWindow) -> Result<Self> {
        let mut outline = Self::default();
        Walk::run_to_end(text, &mut outline)?;
        Ok(outline)
    }

    pub fn at(&self, path: &str) -> Counts {
        self.paths.get(path).copied().unwrap_or_default()
    }

    /// Returns the counts of the elements of the arrays at `path`.
    pub fn elements_of(&self, path: &str) -> Counts {
        self.at(&format!("{path}/*"))
    }

    pub fn paths_where(&self, is_wanted: impl Fn(&str, Counts) -> bool) -> Vec<&str> {
        let paths = self.paths.iter().filter(|(path, counts)| is_wanted(path, **counts));
        paths.map(|(path, _)| path.as_str()).collect()
    }

    /// Returns the key and the whole path of each member of the object at `path`.
    pub fn members_of<'o>(&'o self, path: &'o str) -> impl Iterator<Item = (&'o str, &'o str)> {
        let first = format!("{path}/");
        let later = self.paths.range::<str, _>((Bound::Included(first.as_str()), Bound::Unbounded));
        let within = later.map(|(inner, _)| inner.as_str()).take_while(move |inner| is_within(inner, path));
        within.map(move |inner| (&inner[path.len() + 1..], inner)).filter(|(key, _)| !key.contains('/'))
    }

    /// Whether the objects at `path` are the elements of an array, and may be records.
    pub fn is_record_list(&self, path: &str) -> bool {
        // In `[{paging}, [records]]`, the lone object is not a record.
        let is_heading = self.at(path).objects == 1 && self.elements_of(path).objects > 0;
        is_array_element(path) && self.at(path).objects > 0 && !is_heading
    }

    /// Counts the scalar at `path` in its object, if its key is the next number there.
    fn count_if_numbered(&mut self, path: &str) -> bool {
        let Some((parent, key)) = path.rsplit_once('/') else { return false };
        let counts = self.paths.get_mut(parent).filter(|counts| key.parse() == Ok(counts.numbered_scalars));
        counts.map(|counts| counts.numbered_scalars += 1).is_some()
    }

    /// For a document with no list of objects, whether it has arrays and none of them holds a scalar.
    pub fn has_only_empty_lists(&self) -> bool {
        !self.has_list_of_scalars && self.paths.values().any(|counts| counts.arrays > 0)
    }
}

impl Visitor for Outline {
    fn visit(&mut self, path: &str, first_byte: u8, _text: &mut Cursor, _depth_left: usize) -> Result<Visit> {
        let is_element = is_array_element(path);
        if !matches!(first_byte, b'{' | b'[') {
            self.has_list_of_scalars |= is_element;
            if !is_element && (path.contains("/*/") || self.count_if_numbered(path)) {
                return Ok(Visit::Continue);
            }
        }

        // Lists are what is looked for, so a crowd of objects that are keyed by id must leave room for them.
        let max_paths = if is_element { 2 * MAX_PATHS } else { MAX_PATHS };
        if !self.paths.contains_key(path) {
            if self.paths.len() >= max_paths || path.len() > MAX_PATH_BYTES {
                return Ok(Visit::Continue);
            }
            self.paths.insert(path.to_owned(), Counts::default());
        }

        if let Some(counts) = self.paths.get_mut(path) {
            match first_byte {
                b'{' => counts.objects += 1,
                b'[' => counts.arrays += 1,
                _ => counts.scalars += 1,
            }
        }
        Ok(Visit::Continue)
    }
}

pub fn is_array_element(path: &str) -> bool {
    path.ends_with("/*")
}
