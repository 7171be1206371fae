//! Decides from a JSON document's outline where its table is, and in which form.
//!
//! An array of objects is the usual form, and wins wherever there is one that is not a part of another form.

use std::collections::HashSet;

use fleet_model::Parsing;
use fleet_model::parsing::RecordForm;

use super::outline::{Outline, is_array_element};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::record_path::{self, is_within};

/// The record path of a document that is itself the one record. The walk calls it by the empty path.
pub const WHOLE_DOCUMENT: &str = "/";

/// The keys under which a document lists its columns, in lower case.
const NAME_LISTS: [&str; 9] =
    ["columns", "cols", "fields", "header", "headers", "column_names", "columnnames", "names", "meta"];
/// The keys under which a document has its table, in lower case.
const TABLE_KEYS: [&str; 8] = ["data", "rows", "values", "records", "items", "results", "result", "table"];
const MIN_ROWS_OF_NO_FIELD: usize = 10;
/// Fewer objects than this, under keys without digits, are the parts of one record.
const MIN_RECORDS_UNDER_WORDS: usize = 4;

/// A table in another form than an array of objects.
struct OtherTable {
    path: String,
    form: RecordForm,
    names_path: Option<String>,
}

/// Returns `declared`, with the path and the form of the records.
pub fn find_records(outline: &Outline, declared: &Parsing) -> Result<Parsing> {
    let at = |path: &str| {
        let path = if path.is_empty() { WHOLE_DOCUMENT } else { path };
        Parsing {
            record_path: Some(path.to_owned()),
            record_form: None,
            names_path: None,
            ..declared.clone()
        }
    };
    let given = declared.record_path.as_deref();
    let is_one_object = outline.at("").objects == 1;
    if given == Some(WHOLE_DOCUMENT) && is_one_object {
        return Ok(at(""));
    }

    let others = other_tables(outline);
    let mut all = outline.paths_where(|_, counts| counts.objects > 0);
    let mut lists = outline.paths_where(|path, _| outline.is_record_list(path));
    lists.retain(|list| !others.iter().any(|table| table.holds(list)));
    if lists.is_empty() || given.is_some() {
        let may_be_meant = others.iter().filter(|table| given.is_some() || !table.may_be_a_field(outline));
        lists.extend(may_be_meant.map(|table| table.path.as_str()));
    }
    // The object that holds a keyed table is no record, though a sender may name it for the table.
    all.retain(|path| !others.iter().any(|table| table.path.strip_suffix("/*") == Some(path)));

    match record_path::choose(given, &all, &lists)? {
        Some(path) => Ok(match others.iter().find(|table| table.path == path) {
            Some(table) => {
                Parsing { record_form: Some(table.form), names_path: table.names_path.clone(), ..at(path) }
            }
            None => at(path),
        }),
        // An envelope around an empty list must not pass for one record.
        None if is_one_object && !outline.has_only_empty_lists() => Ok(at("")),
        None => {
            let message = "The file holds no records. Expected an array of objects, such as [{\"id\": 1}, {\"id\": 2}] \
                           (`record_path` /, or `--record-path /`, reads the whole file as one record).";
            Err(Error::unreadable(ErrorKind::NotFound, Position::WholeFile, message))
        }
    }
}

impl OtherTable {
    /// Whether the table is short, and lies under a name of its own beside plain values, as a record's field would.
    fn may_be_a_field(&self, outline: &Outline) -> bool {
        let container = self.path.strip_suffix("/*").unwrap_or(&self.path);
        let Some((parent, key)) = container.rsplit_once('/') else { return false };
        let rows = match self.form {
            RecordForm::Keyed => outline.members_of(container).count(),
            RecordForm::Columns => {
                let first_list = outline.members_of(container).next();
                first_list.and_then(|(_, list)| length_of_column(outline, list)).unwrap_or(0)
            }
            RecordForm::Arrays | RecordForm::ArraysWithHeader => outline.at(&self.path).arrays as usize,
        };
        let is_named_as_table =
            self.names_path.is_some() || TABLE_KEYS.contains(&key.to_ascii_lowercase().as_str());
        let has_plain_values = outline.members_of(parent).any(|(_, member)| outline.at(member).scalars > 0);
        rows < MIN_ROWS_OF_NO_FIELD && !is_named_as_table && has_plain_values
    }

    /// Whether the list of objects at `path` is a part of this table.
    fn holds(&self, path: &str) -> bool {
        let container = self.path.strip_suffix("/*").unwrap_or(&self.path);
        is_within(path, container) || self.names_path.as_deref() == Some(path)
    }
}

/// Returns the tables that lie in no array and in no other of them.
fn other_tables(outline: &Outline) -> Vec<OtherTable> {
    let mut tables: Vec<OtherTable> = Vec::new();
    for path in outline.paths_where(|path, counts| counts.scalars == 0 && !path.contains("/*")) {
        if tables.iter().any(|table| table.holds(path)) {
            continue;
        }
        let members = format!("{path}/*");
        if has_rows_of_arrays(outline, path) {
            let names_path = names_of_arrays(outline, &members);
            tables.push(OtherTable { path: members, form: RecordForm::Arrays, names_path });
        } else if has_lists_by_column(outline, path) {
            tables.push(OtherTable { path: members, form: RecordForm::Columns, names_path: None });
        } else if has_keyed_records(outline, path) {
            tables.push(OtherTable { path: members, form: RecordForm::Keyed, names_path: None });
        }
    }
    tables
}

/// Whether `path` is an array of arrays that hold plain values.
fn has_rows_of_arrays(outline: &Outline, path: &str) -> bool {
    let rows = outline.elements_of(path);
    let cells = outline.elements_of(&format!("{path}/*"));
    rows.arrays > 0 && rows.arrays == rows.total() && cells.scalars * 2 > cells.total()
}

/// Finds a list of columns that is as long as the rows at `rows_path` are.
fn names_of_arrays(outline: &Outline, rows_path: &str) -> Option<String> {
    let width = outline.elements_of(rows_path).total().div_ceil(outline.at(rows_path).arrays);
    let lists = outline.paths_where(|path, counts| {
        let list = path.strip_suffix("/*").filter(|list| !list.contains("/*"));
        let key = list.and_then(|list| list.rsplit('/').next()).unwrap_or("").to_ascii_lowercase();
        is_array_element(path) && counts.arrays == 0 && NAME_LISTS.contains(&key.as_str())
    });
    let nearest = lists.into_iter().min_by_key(|path| outline.at(path).total().abs_diff(width))?;
    Some(nearest.to_owned())
}

/// Whether `path` is an object whose members are all lists of plain values, of one length.
fn has_lists_by_column(outline: &Outline, path: &str) -> bool {
    let lengths: Option<Vec<usize>> =
        outline.members_of(path).map(|(_, member)| length_of_column(outline, member)).collect();
    let are_alike =
        |lengths: Vec<usize>| lengths.len() > 1 && lengths.iter().all(|&length| length == lengths[0]);
    outline.at(path).objects == 1 && lengths.is_some_and(are_alike)
}

/// A column's values are an array, or an object under the keys 0, 1, 2 and so on, as pandas writes them.
fn length_of_column(outline: &Outline, path: &str) -> Option<usize> {
    let elements = outline.elements_of(path);
    if outline.at(path).arrays == 1 {
        return Some(elements.scalars as usize)
            .filter(|&length| length > 0 && elements.total() == elements.scalars);
    }
    let length = outline.at(path).numbered_scalars as usize;
    Some(length).filter(|&length| length > 0 && outline.members_of(path).next().is_none())
}

/// Whether `path` is an object whose members are all objects with much the same fields, under keys that are data.
fn has_keyed_records(outline: &Outline, path: &str) -> bool {
    let mut records = 0;
    let mut all_keys_have_digits = true;
    let mut field_names = HashSet::new();
    let mut fields = 0;
    for (key, member) in outline.members_of(path) {
        if outline.at(member).objects != 1 || key == "*" {
            return false;
        }
        records += 1;
        all_keys_have_digits &= key.contains(|c: char| c.is_ascii_digit());
        for (name, _) in outline.members_of(member) {
            field_names.insert(name);
            fields += 1;
        }
    }
    // Each name occurs in more than half of the records, on average.
    let are_alike = fields * 2 > field_names.len() * records;
    are_alike && records >= if all_keys_have_digits { 2 } else { MIN_RECORDS_UNDER_WORDS }
}
