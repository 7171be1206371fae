//! Walks a JSON document, and hands over each member of the array or object that holds its table.

use crate::error::Result;
use crate::json::stream::scan;
use crate::json::walk::{Visit, Visitor, Walk};
use crate::pass::Flow;
use crate::record_path::{OutsidePaths, key_of_segment};
use crate::text::{Cursor, TextWindow};

pub struct Member<'t> {
    /// The key is `*` for an array's element.
    pub key: String,
    pub json: &'t str,
    pub line: u64,
}

/// What a walk saw besides the members.
#[derive(Default)]
pub struct Seen {
    pub outside: OutsidePaths,
    pub has_container: bool,
}

impl Seen {
    /// Notes a value that is not a part of the table in `container`.
    pub fn note(&mut self, path: &str, first_byte: u8, container: &str) {
        if !matches!(first_byte, b'{' | b'[') {
            self.outside.add(path);
        } else if path == container {
            self.has_container = true;
        }
    }
}

/// Returns the path of the array or object whose members lie at `members_path`.
pub fn container_of(members_path: &str) -> &str {
    members_path.strip_suffix("/*").unwrap_or(members_path)
}

/// Calls `each` with every member at `members_path`, until it has had enough.
pub fn for_each_member(
    text: TextWindow,
    members_path: &str,
    each: impl FnMut(Member) -> Result<Flow>,
) -> Result<Seen> {
    let container = container_of(members_path);
    let mut visitor = MemberVisitor { container, each, seen: Seen::default(), flow: Flow::Continue };
    Walk::run_to_end(text, &mut visitor)?;
    Ok(visitor.seen)
}

struct MemberVisitor<'p, F> {
    container: &'p str,
    each: F,
    seen: Seen,
    flow: Flow,
}

impl<F: FnMut(Member) -> Result<Flow>> Visitor for MemberVisitor<'_, F> {
    fn visit(&mut self, path: &str, first_byte: u8, text: &mut Cursor, depth_left: usize) -> Result<Visit> {
        if self.has_enough() {
            return Ok(Visit::NeedsMoreText);
        }
        let Some((_, segment)) = path.rsplit_once('/').filter(|(parent, _)| *parent == self.container) else {
            self.seen.note(path, first_byte, self.container);
            return Ok(Visit::Continue);
        };

        let line = text.line();
        let Some(json) = scan(text, |scanner| scanner.value(depth_left))? else {
            return Ok(Visit::NeedsMoreText);
        };
        self.flow = (self.each)(Member { key: key_of_segment(segment), json, line })?;
        Ok(Visit::Consumed)
    }

    fn has_enough(&self) -> bool {
        self.flow == Flow::Enough
    }
}
