//! Runs the JSON scanner over a file of any size, and explains to the sender why it stopped.

use super::scan::{Scan, Scanner, Stop};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::reader_limits::nested_too_deep;
use crate::text_window::TextWindow;

/// Runs `step` on the text ahead, and advances past what it read.
///
/// Whenever `step` runs out of text, it is run again from the same start with more. So it must undo, or be
/// able to repeat, whatever it did before it stopped.
#[inline]
pub fn scan<T>(text: &mut TextWindow, mut step: impl FnMut(&mut Scanner) -> Scan<T>) -> Result<T> {
    loop {
        let mut scanner = Scanner::new(text.rest(), text.has_ended());
        let result = step(&mut scanner);
        let scanned_bytes = scanner.at;
        match result {
            Ok(value) => {
                text.advance(scanned_bytes);
                return Ok(value);
            }
            Err(Stop::NeedsMoreText) if !text.has_ended() => text.fill()?,
            Err(stop) => return Err(explain(text, scanned_bytes, stop)),
        }
    }
}

/// Skips white space, and returns the byte that follows it unless the file ends.
pub fn peek(text: &mut TextWindow) -> Result<Option<u8>> {
    loop {
        let spaces = text.rest_bytes().iter().take_while(|byte| b" \t\r\n".contains(byte)).count();
        text.advance(spaces);

        if let Some(&next) = text.rest_bytes().first() {
            return Ok(Some(next));
        }
        if text.has_ended() {
            return Ok(None);
        }
        text.fill()?;
    }
}

/// Returns the error for a scanner that stopped `scanned_bytes` into the text ahead.
#[cold]
fn explain(text: &mut TextWindow, scanned_bytes: usize, stop: Stop) -> Error {
    let before = text.rest().get(..scanned_bytes).unwrap_or("");
    let after = text.rest().get(scanned_bytes..).unwrap_or("");
    let hint = hint(before, after);
    // The column is known only if its line starts within the scanned text.
    let column = before.rfind(['\r', '\n']).map(|line_end| before[line_end + 1..].chars().count() + 1);

    let start_line = text.line();
    text.advance(scanned_bytes);
    let line = text.line();
    let position = text.position();

    match stop {
        Stop::NeedsMoreText => {
            let message =
                format!("The JSON ends within the value that starts on line {start_line}. Is it cut short?");
            Error::unreadable(ErrorKind::Syntax, Position::Line(start_line), message)
        }
        Stop::Expected(what) => {
            let place = match column {
                _ if line == 1 => format!("line 1, byte {}", text.offset() + 1),
                Some(column) => {
                    format!("line {line}, column {column}, in the record that starts on line {start_line}")
                }
                None => format!("line {line}"),
            };
            let message = format!("The JSON is not valid at {place}: expected {what}.{hint}");
            Error::unreadable(ErrorKind::Syntax, position, message)
        }
        Stop::TooDeep => nested_too_deep(line).narrowed_to(position),
        Stop::ConsumerFailed(error) => (*error).narrowed_to(position),
    }
}

/// Returns advice for a sender who wrote what other languages allow and JSON does not, or else nothing.
fn hint(before: &str, after: &str) -> &'static str {
    if after.starts_with("NaN") || after.starts_with("Inf") {
        return " JSON has no NaN or Infinity: write null.";
    }
    if after.starts_with("//") || after.starts_with("/*") || after.starts_with('#') {
        return " JSON has no comments.";
    }
    if after.starts_with('\'') {
        return " JSON's quotes are double ones.";
    }
    // The walk takes a comma in a step of its own, so an empty `before` may also follow one.
    let may_follow_comma = before.is_empty() || before.trim_end().ends_with(',');
    if after.starts_with(['}', ']']) && may_follow_comma {
        return " Is there a comma too many before it?";
    }
    ""
}
