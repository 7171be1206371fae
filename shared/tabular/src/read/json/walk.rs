//! Walks a JSON document of any size, one token at a time, and shows each value's path to a visitor.

use fleet_model::limits;

use super::scan::{Scan, Scanner, Stop};
use crate::error::{Result, unreadable};
use crate::read::record_path;
use crate::read::rows::too_deep;
use crate::read::text::Text;

/// Runs `step` on the text ahead, again with more text for as long as it asks for more.
#[inline]
pub fn scan<T>(text: &mut Text, mut step: impl FnMut(&mut Scanner) -> Scan<T>) -> Result<T> {
    loop {
        let mut scanner = Scanner::new(text.rest(), text.ended());
        let (result, at) = (step(&mut scanner), scanner.at);
        match result {
            Ok(value) => {
                text.advance(at);
                return Ok(value);
            }
            Err(Stop::More) if !text.ended() => text.fill()?,
            Err(stop) => return explain(text, at, stop),
        }
    }
}

#[cold]
fn explain<T>(text: &mut Text, at: usize, stop: Stop) -> Result<T> {
    let before = text.rest().get(..at).unwrap_or("");
    let column = before.rfind(['\r', '\n']).map(|end| before[end + 1..].chars().count() + 1);
    let hint = hint(before, text.rest().get(at..).unwrap_or(""));
    let (start, position) = (text.line(), text.position() + at as u64);
    text.advance(at);
    let line = text.line();
    let place = match column {
        _ if line == 1 => format!("line 1, byte {}", position + 1),
        Some(column) => format!("line {line}, column {column}, in the record that starts on line {start}"),
        None => format!("line {line}"),
    };
    match stop {
        Stop::More => unreadable(format!(
            "The JSON ends within the value that starts on line {start}. Is it cut short?"
        )),
        Stop::Expected(what) => {
            unreadable(format!("The JSON is not valid at {place}: expected {what}.{hint}"))
        }
        Stop::TooDeep => Err(too_deep(line)),
        Stop::Refused(error) => Err(*error),
    }
}

/// For what other languages allow, and JSON does not.
fn hint(before: &str, after: &str) -> &'static str {
    match after.as_bytes() {
        [b'N', b'a', b'N', ..] | [b'I', b'n', b'f', ..] => " JSON has no NaN or Infinity: write null.",
        [b'/', b'/' | b'*', ..] | [b'#', ..] => " JSON has no comments.",
        [b'\'', ..] => " JSON's quotes are double ones.",
        [b'}' | b']', ..] if before.trim_end().ends_with(',') || before.is_empty() => {
            " Is there a comma too many before it?"
        }
        _ => "",
    }
}

/// Skips white space, and returns the byte that follows it unless the file ends.
pub fn peek(text: &mut Text) -> Result<Option<u8>> {
    loop {
        let spaces = text.rest_bytes().iter().take_while(|byte| b" \t\r\n".contains(byte)).count();
        text.advance(spaces);
        match text.rest_bytes().first() {
            None if !text.ended() => text.fill()?,
            next => return Ok(next.copied()),
        }
    }
}

pub trait Visitor {
    /// Called before each value with its first byte. Returns true if it took the value from `text`.
    fn value(&mut self, path: &str, first: u8, text: &mut Text, room: usize) -> Result<bool>;
}

pub fn walk(text: &mut Text, visitor: &mut impl Visitor) -> Result<()> {
    if peek(text)?.is_none() {
        return unreadable("The file is empty.");
    }
    visit(text, &mut String::new(), limits::NESTING, visitor)?;
    match peek(text)? {
        None => Ok(()),
        Some(next) => {
            let advice =
                if next == b'{' { " With one object on each line, declare the file as jsonl." } else { "" };
            unreadable(format!(
                "The JSON goes on at line {}, after its value has ended.{advice}",
                text.line()
            ))
        }
    }
}

fn visit(text: &mut Text, path: &mut String, room: usize, visitor: &mut impl Visitor) -> Result<()> {
    let first = peek(text)?.unwrap_or(0);
    if visitor.value(path, first, text, room)? {
        return Ok(());
    }
    let close = match first {
        b'{' => b'}',
        b'[' => b']',
        _ => return scan(text, |scanner| scanner.value(0).map(drop)),
    };
    let room = room.checked_sub(1).ok_or_else(|| too_deep(text.line()))?;
    text.advance(1);
    let (outer, mut more) = (path.len(), !scan(text, |scanner| scanner.take(close))?);
    while more {
        if first == b'{' {
            scan(text, |scanner| scanner.key().map(|key| record_path::push(path, &key)))?;
        } else {
            path.push_str("/*");
        }
        if path.len() > limits::RECORD_BYTES {
            return Err(crate::read::rows::too_long(text.line()));
        }
        visit(text, path, room, visitor)?;
        path.truncate(outer);
        more = scan(text, |scanner| scanner.another(close))?;
    }
    Ok(())
}
