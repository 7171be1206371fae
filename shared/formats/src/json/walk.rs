//! Walks a JSON document of any size, one token at a time, and shows each value's path to a visitor.

use fleet_model::limits;

use super::stream::{peek, scan};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::reader_limits::{nested_too_deep, record_too_long};
use crate::record_path::push_key;
use crate::text_window::TextWindow;

/// What a visitor did with a value.
#[derive(PartialEq)]
pub enum Visit {
    /// The visitor read the whole value from the text, so the walk goes on after it.
    Consumed,
    /// The visitor left the text alone, so the walk goes into or over the value.
    Continue,
}

pub trait Visitor {
    /// The walk calls this before each value, which may nest `depth_left` levels.
    /// The path of the document itself is empty.
    fn visit(
        &mut self,
        path: &str,
        first_byte: u8,
        text: &mut TextWindow,
        depth_left: usize,
    ) -> Result<Visit>;
}

pub fn walk(text: &mut TextWindow, visitor: &mut impl Visitor) -> Result<()> {
    if peek(text)?.is_none() {
        return Err(Error::unreadable(ErrorKind::NotFound, Position::WholeFile, "The file is empty."));
    }
    walk_value(text, &mut String::new(), limits::NESTING, visitor)?;

    let Some(next) = peek(text)? else {
        return Ok(());
    };
    let advice = if next == b'{' { " With one object on each line, declare the file as jsonl." } else { "" };
    let message = format!("The JSON goes on at line {}, after its value has ended.{advice}", text.line());
    Err(Error::unreadable(ErrorKind::Syntax, text.position(), message))
}

fn walk_value(
    text: &mut TextWindow,
    path: &mut String,
    depth_left: usize,
    visitor: &mut impl Visitor,
) -> Result<()> {
    // At the end of the file there is no first byte, and the scanner below reports the missing value.
    let first_byte = peek(text)?.unwrap_or(0);
    if visitor.visit(path, first_byte, text, depth_left)? == Visit::Consumed {
        return Ok(());
    }

    let closing_byte = match first_byte {
        b'{' => b'}',
        b'[' => b']',
        _ => return skip_scalar(text),
    };
    if depth_left == 0 {
        return Err(nested_too_deep(text.line()).narrowed_to(text.position()));
    }
    text.advance(1);

    let own_path_length = path.len();
    let mut has_more = !scan(text, |scanner| scanner.take(closing_byte))?;
    while has_more {
        if first_byte == b'{' {
            read_key_into_path(text, path)?;
        } else {
            path.push_str("/*");
        }
        if path.len() > limits::RECORD_BYTES {
            return Err(record_too_long(text.line()));
        }

        walk_value(text, path, depth_left - 1, visitor)?;
        path.truncate(own_path_length);
        has_more = scan(text, |scanner| scanner.take_separator(closing_byte))?;
    }
    Ok(())
}

#[inline]
fn skip_scalar(text: &mut TextWindow) -> Result<()> {
    let depth_left = 0;
    scan(text, |scanner| {
        scanner.value(depth_left)?;
        Ok(())
    })
}

#[inline]
fn read_key_into_path(text: &mut TextWindow, path: &mut String) -> Result<()> {
    scan(text, |scanner| {
        let key = scanner.key()?;
        push_key(path, &key);
        Ok(())
    })
}
