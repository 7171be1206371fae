//! Decides from an XML document's outline which element is its record, and how that is flattened.
//!
//! Unless a contract pins these, the outline takes a pass of its own over the file.

use std::collections::HashSet;

use fleet_model::contract::Contract;
use fleet_model::names::comparable;
use fleet_model::parsing::NamedFields;

use super::events::Events;
use super::outline::{Outline, PathSummary};
use super::record_names as names;
use crate::error::{Error, ErrorKind, Position, Result};
use crate::record_path::{self, is_within};
use crate::source::SourceFile;

/// How a document's records are found and flattened.
#[derive(Default)]
pub struct RecordShape {
    pub path: String,
    /// The column names of the elements that repeat within a record, and so are kept as a JSON array.
    pub repeated_elements: Vec<String>,
    /// The column names of the attributes that share their name with a child element, and so keep their `@`.
    pub marked_attributes: Vec<String>,
    pub named_fields: Option<NamedFields>,
}

pub fn record_shape(source: SourceFile) -> Result<RecordShape> {
    let named_fields = source.parsing.named_fields.clone();
    if let Some(contract) = source.contract
        && let Some(path) = record_path::pinned(source)
    {
        return Ok(RecordShape { named_fields, ..pinned_shape(path, contract) });
    }

    let text = source.open_text()?;
    let mut events = Events::new(text);
    let outline = Outline::read(&mut events).map_err(|error| events.locate(error))?;
    let shape = shape_at(&outline, choose_record_path(&outline, source.parsing.record_path.as_deref())?);
    Ok(if source.contract.is_some() { RecordShape { named_fields, ..shape } } else { shape })
}

/// The repeated elements need no listing here, because they are the contract's JSON columns.
fn pinned_shape(path: &str, contract: &Contract) -> RecordShape {
    let mut shape = RecordShape { path: path.to_owned(), ..RecordShape::default() };
    for column in &contract.columns {
        if column.source_name.contains('@') {
            shape.marked_attributes.push(column.source_name.clone());
        }
    }
    shape
}

fn choose_record_path<'o>(outline: &'o Outline, given: Option<&str>) -> Result<&'o str> {
    let mut all = Vec::new();
    let mut lists = Vec::new();
    // The elements that occur once, but are named as the members of a list are.
    let mut lone_members = Vec::new();
    for element in outline.elements() {
        if !is_wrapper(outline, element) {
            all.push(element.path.as_str());
        }
        if element.is_structured() && !names::describes_feed(element.parent_name(), element.name()) {
            if element.repeats {
                lists.push(element.path.as_str());
            } else if is_named_as_member(element) && !is_wrapper(outline, element) {
                lone_members.push(element);
            }
        }
    }

    match record_path::choose(given, &all, &lists)? {
        Some(path) if given.is_some() => Ok(path),
        Some(path) => match lone_members.iter().rfind(|member| is_within(path, &member.path)) {
            Some(member) if has_named_fields(outline, member) => Ok(&member.path),
            Some(member) => Err(record_path::open_choice(&[&member.path, path])),
            None => Ok(path),
        },
        None => path_of_only_record(outline, &lone_members),
    }
}

/// Whether the element holds nothing but one sort of repeated element, so that its path can only mean those.
fn is_wrapper(outline: &Outline, element: &PathSummary) -> bool {
    let holds_list = |child: &PathSummary| {
        child.is_structured()
            && (child.repeats || is_named_as_member(child))
            && as_named_field(child).is_none()
    };
    !element.repeats && outline.only_child(element).is_some_and(holds_list)
}

fn is_named_as_member(element: &PathSummary) -> bool {
    let is_root = element.depth() == 1;
    !is_root
        && (names::is_record_name(element.name()) || names::is_list_of(element.parent_name(), element.name()))
}

/// With nothing repeated, the one record is the element that the wrappers around it lead to.
fn path_of_only_record<'o>(outline: &'o Outline, lone_members: &[&'o PathSummary]) -> Result<&'o str> {
    let mut record = outline.document();
    while let Some(child) = outline.only_child(record) {
        let is_field = !child.is_structured() || (child.has_text && record.depth() > 1);
        if is_field {
            break;
        }
        record = child;
    }
    if record.children.is_empty() && record.depth() <= 1 {
        let message = "The file holds no records. Expected a repeated element with children or attributes.";
        return Err(Error::unreadable(ErrorKind::NotFound, Position::WholeFile, message));
    }

    let inner: Vec<&PathSummary> =
        lone_members.iter().copied().filter(|member| is_within(&member.path, &record.path)).collect();
    match inner.as_slice() {
        [] => Ok(&record.path),
        _ if is_named_as_member(record) => Ok(&record.path),
        [first, rest @ ..]
            if names::is_never_a_detail(first.parent_name(), first.name())
                && rest.iter().all(|it| is_within(&it.path, &first.path)) =>
        {
            Ok(&first.path)
        }
        _ => {
            let paths: Vec<&str> =
                [record].iter().chain(&inner).map(|element| element.path.as_str()).collect();
            Err(record_path::open_choice(&paths))
        }
    }
}

fn has_named_fields(outline: &Outline, record: &PathSummary) -> bool {
    outline.children_of(record).any(|child| child.repeats && as_named_field(child).is_some())
}

/// Returns the rule for an element that gives a field's name and its value, if this is one.
fn as_named_field(element: &PathSummary) -> Option<NamedFields> {
    if !names::is_field_name(element.name()) {
        return None;
    }
    let members: Vec<&String> = element.attributes.iter().chain(element.children.keys()).collect();
    let name = members.iter().find(|member| names::holds_name(member))?;
    let value = members.iter().find(|member| names::holds_value(member));
    if element.has_text == value.is_some() || members.len() > 3 {
        return None;
    }
    Some(NamedFields {
        element: element.name().to_owned(),
        name: name.to_string(),
        value: value.map(|value| value.to_string()),
    })
}

fn shape_at(outline: &Outline, record_path: &str) -> RecordShape {
    let mut shape = RecordShape { path: record_path.to_owned(), ..RecordShape::default() };
    let mut seeming_groups = HashSet::new();
    for element in outline.elements() {
        if element.path != record_path && !is_within(&element.path, record_path) {
            continue;
        }
        // The name is empty for the record itself.
        let name = element.path[record_path.len()..].trim_start_matches('/').replace('/', ".");

        let prefix = if name.is_empty() { String::new() } else { format!("{name}.") };
        for attribute in &element.attributes {
            if element.children.contains_key(attribute) {
                shape.marked_attributes.push(format!("{prefix}@{attribute}"));
            }
        }
        for member in element.attributes.iter().chain(element.children.keys()) {
            let starts = member.match_indices('.').map(|(dot, _)| &member[..dot]);
            seeming_groups.extend(starts.map(|start| comparable(&format!("{prefix}{start}"))));
        }
        if element.repeats && !name.is_empty() {
            shape.named_fields = shape.named_fields.or_else(|| as_named_field(element));
            shape.repeated_elements.push(name);
        }
    }
    // A contract cannot keep `link` as JSON beside a name such as `link.rel`, which reads as a column within it.
    shape.repeated_elements.retain(|name| !seeming_groups.contains(&comparable(name)));
    shape
}
