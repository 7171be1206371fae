//! Finds the repeated element that is an XML document's record, and what repeats within it.
//!
//! Unless a contract pins these, finding them takes a pass of its own over the file.

use std::collections::HashMap;

use fleet_model::contract::Contract;
use fleet_model::limits;
use fleet_model::names::shortened;

use super::element::Element;
use super::events::{Event, Events};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::record_path::{self, MAX_PATHS, is_within};
use crate::source::SourceFile;
use crate::text::TextWindow;

/// Each path repeats the names of the elements around it, so a few long names could fill the memory.
const MAX_TOTAL_PATH_BYTES: usize = 16 << 20;
const MAX_ATTRIBUTE_NAME_CHARACTERS: usize = 1024;

/// The index in an `Outline` of the document itself, which is the parent of the root element.
const DOCUMENT: usize = 0;

/// How a document's records are found and flattened.
#[derive(Default)]
pub struct RecordShape {
    pub path: String,
    /// The column names of the elements that repeat within a record, and so are kept as a JSON array.
    pub repeated_elements: Vec<String>,
    /// The column names of the attributes that share their name with a child element, and so keep their `@`.
    pub marked_attributes: Vec<String>,
}

pub fn record_shape(source: SourceFile) -> Result<RecordShape> {
    if let Some(contract) = source.contract
        && let Some(path) = record_path::pinned(source)
    {
        return Ok(pinned_shape(path, contract));
    }

    let mut events = Events::new(TextWindow::open(source.input.stream()?, source.parsing)?);
    let outline = Outline::read(&mut events).map_err(|error| events.locate(error))?;
    let path = outline.choose_record_path(source.parsing.record_path.as_deref())?;
    Ok(outline.shape_at(path))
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

/// What is known of all the elements at one path.
#[derive(Default)]
struct PathSummary {
    path: String,
    /// The index in the outline of each child's path, by the child's name.
    children: HashMap<String, usize>,
    attributes: Vec<String>,
    has_text: bool,
    /// Whether some parent holds more than one such element.
    repeats: bool,
    /// The serial number of the parent in which such an element last appeared, or 0 before the first.
    last_parent_serial: u64,
}

impl PathSummary {
    fn is_structured(&self) -> bool {
        !self.children.is_empty() || !self.attributes.is_empty()
    }

    /// The document's depth is 0, and the root element's is 1.
    fn depth(&self) -> usize {
        self.path.matches('/').count()
    }

    fn only_child(&self) -> Option<usize> {
        if self.children.len() == 1 { self.children.values().next().copied() } else { None }
    }

    fn note_element(&mut self, element: &Element, parent_serial: u64) -> Result<()> {
        self.repeats |= self.last_parent_serial == parent_serial;
        self.last_parent_serial = parent_serial;

        element.for_each_data_attribute(|name, _| {
            if self.attributes.len() <= limits::COLUMNS && !self.attributes.iter().any(|known| known == name)
            {
                self.attributes.push(shortened(name, MAX_ATTRIBUTE_NAME_CHARACTERS));
            }
            Ok(())
        })
    }
}

#[derive(Clone, Copy)]
struct OpenElement {
    /// The index of the element's path in the outline.
    index: usize,
    /// The element's number in document order, which tells it from the others at its path.
    serial: u64,
}

/// Every path in a document, in order of first appearance.
struct Outline {
    paths: Vec<PathSummary>,
    total_path_bytes: usize,
}

impl Outline {
    fn read(events: &mut Events) -> Result<Self> {
        let mut outline = Self { paths: vec![PathSummary::default()], total_path_bytes: 0 };
        let mut serial = 1;
        let mut open = vec![OpenElement { index: DOCUMENT, serial }];
        loop {
            let parent = open[open.len() - 1];
            match events.next()? {
                Event::Start(element) if element.is_inline_schema() && parent.index != DOCUMENT => {
                    events.skip_element()?;
                }
                Event::Start(element) => {
                    let index = outline.child(parent.index, element.name())?;
                    outline.paths[index].note_element(&element, parent.serial)?;
                    serial += 1;
                    open.push(OpenElement { index, serial });
                }
                Event::Text(text) => outline.paths[parent.index].has_text |= !text.trim_ascii().is_empty(),
                Event::End => {
                    open.pop();
                }
                Event::Other => {}
                Event::Eof => return Ok(outline),
            }
        }
    }

    /// Returns the index of the path of `parent`'s children called `name`, and adds that path if it is new.
    fn child(&mut self, parent: usize, name: &str) -> Result<usize> {
        if let Some(&index) = self.paths[parent].children.get(name) {
            return Ok(index);
        }

        let index = self.paths.len();
        let path = format!("{}/{name}", self.paths[parent].path);
        self.total_path_bytes += path.len();
        if index > MAX_PATHS || self.total_path_bytes > MAX_TOTAL_PATH_BYTES {
            return Err(too_many_paths());
        }
        self.paths.push(PathSummary { path, ..PathSummary::default() });
        self.paths[parent].children.insert(name.to_owned(), index);
        Ok(index)
    }

    fn choose_record_path(&self, given: Option<&str>) -> Result<&str> {
        let mut all = Vec::new();
        let mut lists = Vec::new();
        for summary in &self.paths[DOCUMENT + 1..] {
            all.push(summary.path.as_str());
            if summary.repeats && summary.is_structured() {
                lists.push(summary.path.as_str());
            }
        }
        match record_path::choose(given, &all, &lists)? {
            Some(path) => Ok(path),
            None => self.path_of_only_record(),
        }
    }

    /// With nothing repeated, the one record is the element that the wrappers around it lead to.
    fn path_of_only_record(&self) -> Result<&str> {
        let mut record = &self.paths[DOCUMENT];
        while let Some(index) = record.only_child() {
            let child = &self.paths[index];
            let is_field = !child.is_structured() || (child.has_text && record.depth() > 1);
            if is_field {
                break;
            }
            record = child;
        }

        if record.children.is_empty() && record.depth() <= 1 {
            let message =
                "The file holds no records. Expected a repeated element with children or attributes.";
            return Err(Error::unreadable(ErrorKind::NotFound, Position::WholeFile, message));
        }
        Ok(&record.path)
    }

    fn shape_at(&self, record_path: &str) -> RecordShape {
        let mut shape = RecordShape { path: record_path.to_owned(), ..RecordShape::default() };
        for summary in &self.paths {
            if summary.path != record_path && !is_within(&summary.path, record_path) {
                continue;
            }
            // The name is empty for the record itself.
            let name = summary.path[record_path.len()..].trim_start_matches('/').replace('/', ".");

            let prefix = if name.is_empty() { String::new() } else { format!("{name}.") };
            for attribute in &summary.attributes {
                if summary.children.contains_key(attribute) {
                    shape.marked_attributes.push(format!("{prefix}@{attribute}"));
                }
            }
            if summary.repeats && !name.is_empty() {
                shape.repeated_elements.push(name);
            }
        }
        shape
    }
}

fn too_many_paths() -> Error {
    let message = format!(
        "The file has more than {MAX_PATHS} kinds of element, or their paths come to more than {}, which is the \
         limit. Is a value, such as an id, part of their names?",
        limits::describe(MAX_TOTAL_PATH_BYTES as u64)
    );
    Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message)
}
