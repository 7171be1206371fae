//! Walks a JSON document of any size, one token at a time, and shows each value's path to a visitor.
//!
//! The walk stops where a piece of text ends, and goes on with the next piece.

use fleet_model::limits;

use super::stream::{peek, scan};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::reader_limits::{nested_too_deep, record_too_long};
use crate::record_path::push_key;
use crate::text::{Cursor, TextWindow};

/// What a visitor did with a value.
pub enum Visit {
    /// The visitor read the whole value from the text, so the walk goes on after it.
    Consumed,
    /// The visitor left the text alone, so the walk goes into or over the value.
    Continue,
    /// The visitor wants the whole value, and is shown it again once there is more text.
    NeedsMoreText,
}

pub trait Visitor {
    /// The walk calls this before each value, which may nest `depth_left` levels.
    /// The path of the document itself is empty.
    fn visit(&mut self, path: &str, first_byte: u8, text: &mut Cursor, depth_left: usize) -> Result<Visit>;

    /// Whether the rest of the document is of no interest. Such a visitor answers that it needs more text.
    fn has_enough(&self) -> bool {
        false
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Walk {
    next: Step,
    path: String,
    /// The objects and arrays that the walk is in, from the outermost on.
    open: Vec<Container>,
}

/// What the walk reads next.
#[derive(Clone, Copy, Default, PartialEq)]
enum Step {
    #[default]
    Document,
    Value,
    /// A value that the visitor has left alone, and that holds no others.
    Scalar,
    /// The first member of the container that was just opened, or its end.
    FirstMember(Container),
    Member(Container),
    /// A comma, the end of the innermost container, or the end of the file.
    AfterValue,
}

#[derive(Clone, Copy, PartialEq)]
struct Container {
    closing_byte: u8,
    path_length: usize,
}

impl Walk {
    /// Walks a whole document on this thread.
    pub fn run_to_end(mut text: TextWindow, visitor: &mut impl Visitor) -> Result<()> {
        let mut walk = Self::default();
        loop {
            let mut cursor = text.cursor();
            walk.run(&mut cursor, visitor)?;
            if cursor.is_last() || visitor.has_enough() {
                return Ok(());
            }
            let bytes_read = cursor.index();
            text.advance(bytes_read);
            text.fill()?;
        }
    }

    /// Walks as far as `text` allows.
    pub fn run(&mut self, text: &mut Cursor, visitor: &mut impl Visitor) -> Result<()> {
        while let Some(next) = self.step(text, visitor)? {
            self.next = next;
        }
        Ok(())
    }

    /// Returns the step that follows, or `None` if the text does not hold all of this one.
    #[inline]
    fn step(&mut self, text: &mut Cursor, visitor: &mut impl Visitor) -> Result<Option<Step>> {
        match self.next {
            Step::Document => start_document(text),
            Step::Value => self.start_value(text, visitor),
            Step::Scalar => {
                let depth_left = 0;
                let scalar = scan(text, |scanner| scanner.value(depth_left))?;
                Ok(scalar.map(|_| Step::AfterValue))
            }
            Step::FirstMember(container) => {
                let is_empty = scan(text, |scanner| scanner.take(container.closing_byte))?;
                Ok(is_empty.map(|is_empty| self.go_on_in(container, !is_empty)))
            }
            Step::Member(container) => self.start_member(text, container),
            Step::AfterValue => {
                let Some(&container) = self.open.last() else {
                    return check_end_of_document(text).map(|()| None);
                };
                let has_more = scan(text, |scanner| scanner.take_separator(container.closing_byte))?;
                Ok(has_more.map(|has_more| self.go_on_in(container, has_more)))
            }
        }
    }

    fn start_value(&mut self, text: &mut Cursor, visitor: &mut impl Visitor) -> Result<Option<Step>> {
        let first_byte = match peek(text) {
            Some(byte) => byte,
            // At the end of the file there is no first byte, and the scanner reports the missing value.
            None if text.is_last() => 0,
            None => return Ok(None),
        };
        let depth_left = limits::NESTING - self.open.len();
        match visitor.visit(&self.path, first_byte, text, depth_left)? {
            Visit::Consumed => return Ok(Some(Step::AfterValue)),
            Visit::NeedsMoreText => return Ok(None),
            Visit::Continue => {}
        }

        let closing_byte = match first_byte {
            b'{' => b'}',
            b'[' => b']',
            _ => return Ok(Some(Step::Scalar)),
        };
        if depth_left == 0 {
            return Err(nested_too_deep(text.line()).narrowed_to(text.position()));
        }
        text.advance(1);

        let container = Container { closing_byte, path_length: self.path.len() };
        self.open.push(container);
        Ok(Some(Step::FirstMember(container)))
    }

    fn go_on_in(&mut self, container: Container, has_more: bool) -> Step {
        self.path.truncate(container.path_length);
        if has_more {
            return Step::Member(container);
        }
        self.open.pop();
        Step::AfterValue
    }

    fn start_member(&mut self, text: &mut Cursor, container: Container) -> Result<Option<Step>> {
        if container.closing_byte == b']' {
            self.path.push_str("/*");
        } else {
            let Some(key) = scan(text, |scanner| scanner.key())? else { return Ok(None) };
            push_key(&mut self.path, &key);
        }
        if self.path.len() > limits::RECORD_BYTES {
            return Err(record_too_long(text.line()));
        }
        Ok(Some(Step::Value))
    }
}

fn start_document(text: &mut Cursor) -> Result<Option<Step>> {
    match peek(text) {
        Some(_) => Ok(Some(Step::Value)),
        None if text.is_last() => {
            Err(Error::unreadable(ErrorKind::NotFound, Position::WholeFile, "The file is empty."))
        }
        None => Ok(None),
    }
}

fn check_end_of_document(text: &mut Cursor) -> Result<()> {
    let Some(next) = peek(text) else {
        return Ok(());
    };
    let advice = if next == b'{' { " With one object on each line, it must be sent as jsonl." } else { "" };
    let message = format!("The JSON goes on at line {}, after its value has ended.{advice}", text.line());
    Err(Error::unreadable(ErrorKind::Syntax, text.position(), message))
}
