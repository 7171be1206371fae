//! Finds the array of objects that holds a JSON document's records.

use std::collections::BTreeMap;

use super::walk::{Visitor, walk};
use crate::error::{Result, unreadable};
use crate::read::record_path::{self, MOST_PATHS};
use crate::read::{Source, text::Text};

#[derive(Default)]
struct Seen {
    objects: u64,
    arrays: u64,
}

#[derive(Default)]
struct Census {
    paths: BTreeMap<String, Seen>,
    has_scalar_list: bool,
}

impl Visitor for Census {
    fn value(&mut self, path: &str, first: u8, _: &mut Text, _: usize) -> Result<bool> {
        if !matches!(first, b'{' | b'[') {
            self.has_scalar_list |= path.ends_with("/*");
            return Ok(false);
        }
        // Lists are what is looked for, so a crowd of objects keyed by id must not push them out.
        let room = if path.ends_with("/*") { 2 * MOST_PATHS } else { MOST_PATHS };
        if self.paths.len() < room && path.len() <= 1024 && !self.paths.contains_key(path) {
            self.paths.insert(path.to_owned(), Seen::default());
        }
        if let Some(seen) = self.paths.get_mut(path) {
            *(if first == b'{' { &mut seen.objects } else { &mut seen.arrays }) += 1;
        }
        Ok(false)
    }
}

pub fn record_path(source: Source) -> Result<String> {
    let mut census = Census::default();
    walk(&mut Text::open(source.input.stream()?, source.parsing)?, &mut census)?;
    let objects = |path: &str| census.paths.get(path).map_or(0, |seen| seen.objects);
    // In `[{paging}, [records]]`, the lone object is not a record.
    let is_heading = |path: &str| objects(path) == 1 && objects(&format!("{path}/*")) > 0;
    let all: Vec<&str> = census.paths.keys().map(String::as_str).filter(|path| objects(path) > 0).collect();
    let lists: Vec<&str> =
        all.iter().copied().filter(|path| path.ends_with("/*") && !is_heading(path)).collect();
    let given = source.parsing.record_path.as_deref();
    if given == Some("/") && objects("") == 1 {
        return Ok("/".into());
    }
    if let Some(path) = record_path::choose(given, &all, &lists)? {
        return Ok(if path.is_empty() { "/" } else { path }.into());
    }
    // An envelope around an empty list must not pass for one record.
    let only_empty_lists = !census.has_scalar_list && census.paths.values().any(|seen| seen.arrays > 0);
    if objects("") == 1 && !only_empty_lists {
        return Ok("/".into());
    }
    unreadable("The file holds no records. Expected an array of objects, such as [{\"id\": 1}, {\"id\": 2}].")
}
