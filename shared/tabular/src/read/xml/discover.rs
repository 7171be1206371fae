//! Finds the repeated element that is an XML document's record, and what repeats within it.

use std::collections::HashMap;

use fleet_model::limits;

use super::events::{Event, Events};
use super::{data_attributes, is_inline_schema};
use crate::error::{Error, Result, unreadable};
use crate::read::record_path::{self, MOST_PATHS, is_within};
use crate::read::{Source, text::Text};

/// A path repeats those around it, so a few long names could fill the memory.
const ALL_PATHS_BYTES: usize = 16 << 20;

#[derive(Default)]
struct Seen {
    path: String,
    children: HashMap<String, usize>,
    attributes: Vec<String>,
    has_text: bool,
    repeats: bool,
    /// The element that it last appeared in, counted in document order.
    last_parent: u64,
}

impl Seen {
    fn is_structured(&self) -> bool {
        !self.children.is_empty() || !self.attributes.is_empty()
    }
}

/// How records are found and flattened. Names are those of columns.
#[derive(Default)]
pub struct Shape {
    pub path: String,
    /// Elements that repeat within a record, and so stay whole as an array.
    pub repeated: Vec<String>,
    /// Attributes that share their name with a child element, and so keep their `@`.
    pub marked: Vec<String>,
}

pub fn shape(source: Source) -> Result<Shape> {
    let all = census(source)?;
    let paths = |keep: fn(&Seen) -> bool| {
        all[1..].iter().filter(|seen| keep(seen)).map(|seen| seen.path.as_str()).collect::<Vec<_>>()
    };
    let lists = paths(|seen| seen.repeats && seen.is_structured());
    let path = match record_path::choose(source.parsing.record_path.as_deref(), &paths(|_| true), &lists)? {
        Some(path) => path,
        None => only_record(&all)?,
    };
    let mut shape = Shape { path: path.to_owned(), ..Shape::default() };
    for seen in all.iter().filter(|seen| seen.path == path || is_within(&seen.path, path)) {
        let name = seen.path[path.len()..].trim_start_matches('/').replace('/', ".");
        let prefix = if name.is_empty() { String::new() } else { format!("{name}.") };
        let clashing = seen.attributes.iter().filter(|attribute| seen.children.contains_key(*attribute));
        shape.marked.extend(clashing.map(|attribute| format!("{prefix}@{attribute}")));
        shape.repeated.extend((seen.repeats && !name.is_empty()).then_some(name));
    }
    Ok(shape)
}

/// With nothing repeated, the record is what the wrappers around it lead to.
fn only_record(all: &[Seen]) -> Result<&str> {
    let mut record = &all[0];
    while let [&only] = record.children.values().collect::<Vec<_>>()[..] {
        if !all[only].is_structured() || all[only].has_text && record.path.matches('/').count() > 1 {
            break;
        }
        record = &all[only];
    }
    if record.children.is_empty() && record.path.matches('/').count() <= 1 {
        return unreadable(
            "The file holds no records. Expected a repeated element with children or attributes.",
        );
    }
    Ok(&record.path)
}

fn too_many_paths() -> Error {
    Error::Unreadable(format!(
        "The file has more than {MOST_PATHS} kinds of element, or their paths come to more than {}, which is the \
         limit. Is a value, such as an id, part of their names?",
        limits::describe(ALL_PATHS_BYTES as u64)
    ))
}

/// Every path in the document. The first entry stands for the document itself.
fn census(source: Source) -> Result<Vec<Seen>> {
    let mut events = Events::new(Text::open(source.input.stream()?, source.parsing)?);
    let mut all = vec![Seen::default()];
    let (mut open, mut serial) = (vec![(0, 1)], 1);
    let mut path_bytes = 0;
    loop {
        let (parent, parent_serial) = open[open.len() - 1];
        match events.next()? {
            Event::Start(element) if is_inline_schema(&element) && open.len() > 1 => events.skip()?,
            Event::Start(element) => {
                let index = match all[parent].children.get(element.name()) {
                    Some(&index) => index,
                    None => {
                        let index = all.len();
                        let path = format!("{}/{}", all[parent].path, element.name());
                        path_bytes += path.len();
                        if index > MOST_PATHS || path_bytes > ALL_PATHS_BYTES {
                            return Err(too_many_paths());
                        }
                        all.push(Seen { path, ..Seen::default() });
                        all[parent].children.insert(element.name().to_owned(), index);
                        index
                    }
                };
                let seen = &mut all[index];
                seen.repeats |= std::mem::replace(&mut seen.last_parent, parent_serial) == parent_serial;
                data_attributes(&element, |name, _| {
                    if seen.attributes.len() <= limits::COLUMNS
                        && !seen.attributes.iter().any(|known| known == name)
                    {
                        seen.attributes.push(fleet_model::names::shortened(name, 1024));
                    }
                    Ok(())
                })?;
                serial += 1;
                open.push((index, serial));
            }
            Event::Text(text) => all[parent].has_text |= !text.trim_ascii().is_empty(),
            Event::End => drop(open.pop()),
            Event::Other => {}
            Event::Eof => return Ok(all),
        }
    }
}
