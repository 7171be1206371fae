//! Notes every path of an XML document, and what the elements there hold.

use std::collections::BTreeMap;

use fleet_model::limits;
use fleet_model::names::shortened;

use super::element::Element;
use super::events::{Event, Events};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::record_path::MAX_PATHS;

/// Each path repeats the names of the elements around it, so a few long names could fill the memory.
const MAX_TOTAL_PATH_BYTES: usize = 16 << 20;
const MAX_ATTRIBUTE_NAME_CHARACTERS: usize = 1024;

/// The index in an `Outline` of the document itself, which is the parent of the root element.
const DOCUMENT: usize = 0;

/// What is known of all the elements at one path.
#[derive(Default)]
pub struct PathSummary {
    pub path: String,
    /// The index in the outline of each child's path, by the child's name.
    pub children: BTreeMap<String, usize>,
    pub attributes: Vec<String>,
    pub has_text: bool,
    /// Whether some parent holds more than one such element.
    pub repeats: bool,
    /// The serial number of the parent in which such an element last appeared, or 0 before the first.
    last_parent_serial: u64,
}

impl PathSummary {
    pub fn is_structured(&self) -> bool {
        !self.children.is_empty() || !self.attributes.is_empty()
    }

    /// The document's depth is 0, and the root element's is 1.
    pub fn depth(&self) -> usize {
        self.path.matches('/').count()
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or("")
    }

    pub fn parent_name(&self) -> &str {
        self.path.rsplit('/').nth(1).unwrap_or("")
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
pub struct Outline {
    paths: Vec<PathSummary>,
    total_path_bytes: usize,
}

impl Outline {
    pub fn read(events: &mut Events) -> Result<Self> {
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

    pub fn document(&self) -> &PathSummary {
        &self.paths[DOCUMENT]
    }

    pub fn elements(&self) -> &[PathSummary] {
        &self.paths[DOCUMENT + 1..]
    }

    pub fn children_of<'o>(&'o self, parent: &'o PathSummary) -> impl Iterator<Item = &'o PathSummary> {
        parent.children.values().map(|&index| &self.paths[index])
    }

    pub fn only_child<'o>(&'o self, parent: &'o PathSummary) -> Option<&'o PathSummary> {
        self.children_of(parent).next().filter(|_| parent.children.len() == 1)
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
