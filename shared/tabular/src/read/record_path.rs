//! Decides which part of a JSON or XML document holds the records.
//!
//! A path addresses one record: `/results/*` in JSON, where `*` is an array's element, and
//! `/catalog/book` in XML.

use std::collections::BTreeSet;

use fleet_model::names::{listed, quoted};

use super::Source;
use crate::Issue;
use crate::error::{Result, unreadable};

/// Keys that are data, such as ids, make a new path each. Past this many, more are not remembered.
pub const MOST_PATHS: usize = 20_000;

/// Adds one key to a path, escaped as in a JSON Pointer.
pub fn push(path: &mut String, key: &str) {
    path.push('/');
    match key {
        "*" => path.push_str("~2"),
        _ if key.contains(['~', '/']) => path.push_str(&key.replace('~', "~0").replace('/', "~1")),
        _ => path.push_str(key),
    }
}

pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'))
}

fn keys(path: &str) -> Vec<&str> {
    let is_key = |part: &&str| !matches!(*part, "" | "$" | "*") && part.parse::<u32>().is_err();
    let parts = path.split(['/', '.', '[', ']']).filter(is_key);
    parts.map(|part| part.rsplit(':').next().unwrap_or(part)).collect()
}

/// Whether a sender's spelling, such as `$.data.items[*]` or `items`, can mean `path`.
fn can_mean(given: &str, path: &str) -> bool {
    let (given, path) = (keys(given), keys(path));
    given == path || !given.is_empty() && path.ends_with(&given)
}

/// The contract's path, unless the manifest overrides it with another.
pub fn pinned<'a>(source: Source<'a>) -> Option<&'a str> {
    let approved =
        source.contract?.source.as_ref().filter(|rules| rules.file_type == source.parsing.file_type)?;
    let path = approved.record_path.as_deref()?;
    source.parsing.record_path.as_deref().is_none_or(|given| can_mean(given, path)).then_some(path)
}

/// Picks from `all` the places where a record could be, of which `lists` hold several.
pub fn choose<'a>(given: Option<&str>, all: &[&'a str], lists: &[&'a str]) -> Result<Option<&'a str>> {
    let outermost = |paths: &[&'a str]| -> Vec<&'a str> {
        let known: BTreeSet<&str> = paths.iter().copied().collect();
        let is_nested = |path: &str| path.match_indices('/').any(|(at, _)| known.contains(&path[..at]));
        paths.iter().copied().filter(|path| !is_nested(path)).collect()
    };
    let show = |paths: &[&str]| listed(paths.iter().map(|path| quoted(path)), 6, ", ");
    let Some(given) = given else {
        return match outermost(lists)[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            ref several => unreadable(format!(
                "The file holds more than one table: {}. Send one table in each file, or name the one to read \
                 in the manifest's data_file.record_path (--record-path).",
                show(several)
            )),
        };
    };
    let holds_list = |path: &&'a str| path.rsplit_once('/').is_some_and(|(outer, _)| can_mean(given, outer));
    let meant: [Vec<&str>; 5] = [
        lists.iter().copied().filter(|path| *path == given).collect(),
        lists.iter().copied().filter(|path| keys(path) == keys(given)).collect(),
        lists.iter().copied().filter(|path| can_mean(given, path)).collect(),
        all.iter().copied().filter(|path| *path == given).collect(),
        all.iter().copied().filter(|path| can_mean(given, path)).collect(),
    ];
    // A sender may name the element around the records, rather than the record.
    let around: Vec<&str> = lists.iter().copied().filter(holds_list).collect();
    let found = meant[..3].iter().chain([&around]).chain(&meant[3..]).find(|paths| !paths.is_empty());
    match found.map(Vec::as_slice) {
        Some([only]) => Ok(Some(only)),
        Some(several) => {
            unreadable(format!("The record_path {} could mean any of {}.", quoted(given), show(several)))
        }
        None => {
            let advice = if lists.is_empty() {
                String::new()
            } else {
                format!(" The file has {}.", show(&outermost(lists)))
            };
            unreadable(format!("There are no records at the record_path {}.{advice}", quoted(given)))
        }
    }
}

/// The parts of a document that are not records, and so are not loaded.
#[derive(Default)]
pub struct Outside(BTreeSet<String>);

impl Outside {
    const MOST: usize = 30;

    pub fn add(&mut self, path: &str) {
        if self.0.len() <= Self::MOST && !self.0.contains(path) {
            self.0.insert(fleet_model::names::shortened(path, 200));
        }
    }

    pub fn issue(self, records: &str) -> Option<Issue> {
        let more = if self.0.len() > Self::MOST { ", and more" } else { "" };
        let paths = self.0.iter().take(Self::MOST).map(|path| quoted(path)).collect::<Vec<_>>().join(", ");
        let message = format!(
            "The records are at {}. Not loaded, since it lies outside them: {paths}{more}.",
            quoted(records)
        );
        (!self.0.is_empty()).then(|| Issue::new("outside_records", message))
    }
}
