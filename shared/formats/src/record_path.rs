//! Decides which part of a JSON or XML document holds the records.
//!
//! A path addresses one record: `/results/*` in JSON, where `*` is an array's element, and
//! `/catalog/book` in XML.

use std::collections::BTreeSet;

use fleet_model::names::{listed, printable, quoted, shortened};

use crate::error::{Error, ErrorKind, Position, Result};
use crate::issue::Issue;
use crate::source::SourceFile;

/// How many of a document's paths are remembered. Keys that are data, such as ids, make a new path each.
pub const MAX_PATHS: usize = 20_000;

const MAX_SHOWN_PATH_CHARS: usize = 1000;

/// How many paths an issue names as lying outside the records.
const MAX_LISTED_OUTSIDE_PATHS: usize = 30;

/// Adds one key to a path, escaped as in a JSON Pointer. The key `*` is escaped too, as `~2`.
pub fn push_key(path: &mut String, key: &str) {
    path.push('/');
    if key == "*" {
        path.push_str("~2");
    } else if key.contains(['~', '/']) {
        path.push_str(&key.replace('~', "~0").replace('/', "~1"));
    } else {
        path.push_str(key);
    }
}

/// Returns the key that [`push_key`] wrote as `segment`.
pub fn key_of_segment(segment: &str) -> String {
    if segment == "~2" { "*".to_owned() } else { segment.replace("~1", "/").replace("~0", "~") }
}

/// Whether `path` lies below `outer`, at any depth.
pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'))
}

/// Returns the keys in a path of any common spelling, without wildcards, indexes or namespace prefixes.
fn keys_of(path: &str) -> Vec<&str> {
    let mut keys = Vec::new();
    for part in path.split(['/', '.', '[', ']']) {
        let is_index = part.parse::<u32>().is_ok();
        if is_index || matches!(part, "" | "$" | "*") {
            continue;
        }
        keys.push(part.rsplit(':').next().unwrap_or(part));
    }
    keys
}

/// Whether a sender's spelling, such as `$.data.items[*]` or `items`, can mean `path`.
fn can_mean(given: &str, path: &str) -> bool {
    let given_keys = keys_of(given);
    let path_keys = keys_of(path);
    given_keys == path_keys || (!given_keys.is_empty() && path_keys.ends_with(&given_keys))
}

/// Whether a sender's spelling can mean the element around `path`.
fn can_mean_parent(given: &str, path: &str) -> bool {
    path.rsplit_once('/').is_some_and(|(parent, _)| can_mean(given, parent))
}

/// Returns the contract's record path, unless the manifest overrides it with another.
pub fn pinned<'a>(source: SourceFile<'a>) -> Option<&'a str> {
    let approved = source.contract?.source.as_ref()?;
    if approved.file_type != source.parsing.file_type {
        return None;
    }
    let path = approved.record_path.as_deref()?;
    match source.parsing.record_path.as_deref() {
        Some(given) if !can_mean(given, path) && !can_mean_parent(given, path) => None,
        _ => Some(path),
    }
}

/// Picks the record path, by the sender's spelling of it if one is `given`.
///
/// `all` are the paths at which a record could be, and `lists` are those of them that hold several. It
/// returns `None` if no path is given and the document has no list.
pub fn choose<'a>(given: Option<&str>, all: &[&'a str], lists: &[&'a str]) -> Result<Option<&'a str>> {
    match given {
        Some(given) => find_given(given, all, lists).map(Some),
        None => find_only_list(lists),
    }
}

fn find_only_list<'a>(lists: &[&'a str]) -> Result<Option<&'a str>> {
    let tables = outermost(lists);
    if tables.len() > 1 {
        let message = format!(
            "The file holds more than one table: {}. Send one table in each file \
             (`data_file.record_path`, or `--record-path`, names the one to read).",
            describe(&tables)
        );
        return Err(Error::unreadable(ErrorKind::Ambiguous, Position::WholeFile, message));
    }
    Ok(tables.first().copied())
}

/// Returns the error for a document whose one record leaves open which of `paths` the records are at.
pub fn open_choice(paths: &[&str]) -> Error {
    let message = format!(
        "The file does not show which element is the record, since it has only one of some: {}. Send more than \
         one record (`data_file.record_path`, or `--record-path`, names the one to read).",
        describe(paths)
    );
    Error::unreadable(ErrorKind::Ambiguous, Position::WholeFile, message)
}

fn find_given<'a>(given: &str, all: &[&'a str], lists: &[&'a str]) -> Result<&'a str> {
    // The readings of the given path, from the most to the least likely. The first that fits any path decides.
    let readings = [
        paths_where(lists, |path| path == given),
        paths_where(all, |path| path == given),
        paths_where(lists, |path| keys_of(path) == keys_of(given)),
        paths_where(lists, |path| can_mean(given, path)),
        // A sender may name the element around the records, rather than the record.
        paths_where(lists, |path| can_mean_parent(given, path)),
        paths_where(all, |path| can_mean(given, path)),
        paths_where(all, |path| can_mean_parent(given, path)),
    ];
    for paths in readings {
        if paths.len() == 1 {
            return Ok(paths[0]);
        }
        if paths.len() > 1 {
            let message =
                format!("The record_path {} could mean any of {}.", quoted(given), describe(&paths));
            return Err(Error::unreadable(ErrorKind::Ambiguous, Position::WholeFile, message));
        }
    }

    let advice = if lists.is_empty() {
        String::new()
    } else {
        format!(" The file has {}.", describe(&outermost(lists)))
    };
    let message = format!("There are no records at the record_path {}.{advice}", quoted(given));
    Err(Error::unreadable(ErrorKind::NotFound, Position::WholeFile, message))
}

fn paths_where<'a>(paths: &[&'a str], is_wanted: impl Fn(&str) -> bool) -> Vec<&'a str> {
    paths.iter().copied().filter(|path| is_wanted(path)).collect()
}

/// Returns the paths that lie within none of the others.
fn outermost<'a>(paths: &[&'a str]) -> Vec<&'a str> {
    let known: BTreeSet<&str> = paths.iter().copied().collect();
    let mut found = Vec::new();
    for &path in paths {
        let is_nested = path.match_indices('/').any(|(slash, _)| known.contains(&path[..slash]));
        if !is_nested {
            found.push(path);
        }
    }
    found
}

/// The paths are given whole, since a sender must be able to copy one.
fn describe(paths: &[&str]) -> String {
    let shown = |path: &&str| format!("\"{}\"", printable(&shortened(path, MAX_SHOWN_PATH_CHARS)));
    listed(paths.iter().map(shown), 6, ", ")
}

/// The paths of a document's values that lie outside its records, and so are not loaded.
#[derive(Clone, Default, PartialEq)]
pub struct OutsidePaths {
    paths: BTreeSet<String>,
}

impl OutsidePaths {
    pub fn add(&mut self, path: &str) {
        // One path more than is listed is kept, which shows that the list is incomplete.
        if self.paths.len() <= MAX_LISTED_OUTSIDE_PATHS && !self.paths.contains(path) {
            self.paths.insert(shortened(path, 200));
        }
    }

    /// Forgets `outer` and the paths below it, which proved to be a part of the table.
    pub fn remove_within(&mut self, outer: &str) {
        self.paths.retain(|path| path != outer && !is_within(path, outer));
    }

    /// Adds an issue that names the paths, unless there are none.
    pub fn report(&self, record_path: &str, issues: &mut Vec<Issue>) {
        if self.paths.is_empty() {
            return;
        }
        let shown: Vec<String> =
            self.paths.iter().take(MAX_LISTED_OUTSIDE_PATHS).map(|path| quoted(path)).collect();
        let more = if self.paths.len() > MAX_LISTED_OUTSIDE_PATHS { ", and more" } else { "" };
        let message = format!(
            "The records are at {}. Not loaded, since it lies outside them: {}{more}.",
            quoted(record_path),
            shown.join(", ")
        );
        issues.push(Issue::new("outside_records", message));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_escaped_so_that_it_cannot_pass_for_a_path() {
        for (key, expected) in [("a", "/a"), ("*", "/~2"), ("a/b~c", "/a~1b~0c")] {
            let mut path = String::new();
            push_key(&mut path, key);
            assert_eq!(path, expected);
        }
    }

    #[test]
    fn a_given_path_is_matched_in_any_common_spelling() {
        let lists = ["/data/items/*", "/old/items/*", "/catalog/book"];
        let all = ["/data/items/*", "/old/items/*", "/catalog/book", "/meta"];
        let cases = [
            ("/data/items/*", Some("/data/items/*")),
            ("$.data.items[*]", Some("/data/items/*")),
            ("old.items[0]", Some("/old/items/*")),
            ("ns:book", Some("/catalog/book")),
            ("catalog", Some("/catalog/book")),
            ("meta", Some("/meta")),
            ("items", None),
            ("absent", None),
        ];
        for (given, expected) in cases {
            assert_eq!(find_given(given, &all, &lists).ok(), expected, "{given}");
        }
    }

    #[test]
    fn a_list_within_a_list_is_not_a_second_table() {
        assert_eq!(find_only_list(&[]).unwrap(), None);
        assert_eq!(find_only_list(&["/a/*", "/a/*/b/*"]).unwrap(), Some("/a/*"));
        assert!(find_only_list(&["/a/*", "/b/*"]).is_err());
    }
}
