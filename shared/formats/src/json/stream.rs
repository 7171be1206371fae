//! Runs the JSON scanner over a piece of a file, and explains to the sender why it stopped.

use super::scan::{Scan, Scanner, Stop};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::reader_limits::{nested_too_deep, record_too_long};
use crate::text::{Ahead, Cursor};

/// A hint looks at this many bytes from the place of the error.
const HINT_BYTES: usize = 3;

/// Runs `step` on the text ahead, and advances past what it read.
///
/// If `step` runs out of text before the file ends, the result is `None` and the cursor stays. The caller then
/// undoes what `step` did, and runs it again once there is more text.
#[inline]
pub fn scan<'t, T>(
    text: &mut Cursor<'t>,
    step: impl FnOnce(&mut Scanner<'t>) -> Scan<T>,
) -> Result<Option<T>> {
    let ahead = text.ahead();
    let mut scanner = Scanner::new(ahead.text, ahead.is_end_of_file);
    match step(&mut scanner) {
        Ok(value) => {
            text.advance(scanner.at);
            Ok(Some(value))
        }
        Err(stop) => check_more_text_can_help(text, ahead, scanner.at, stop).map(|()| None),
    }
}

/// Skips white space, and returns the byte that follows it unless the piece of text ends.
#[inline]
pub fn peek(text: &mut Cursor) -> Option<u8> {
    let spaces =
        text.rest_bytes().iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n')).count();
    text.advance(spaces);
    text.rest_bytes().first().copied()
}

/// Returns the error for a scanner that stopped `scanned_bytes` into the text ahead, unless it is too early to say.
#[cold]
fn check_more_text_can_help(text: &mut Cursor, ahead: Ahead, scanned_bytes: usize, stop: Stop) -> Result<()> {
    let needs_more_text = match stop {
        Stop::NeedsMoreText => true,
        Stop::Expected(_) => ahead.text.len() < scanned_bytes + HINT_BYTES,
        Stop::TooDeep | Stop::ConsumerFailed(_) => false,
    };
    if !needs_more_text || ahead.is_end_of_file {
        return Err(explain(text, ahead.text, scanned_bytes, stop));
    }
    if ahead.is_at_limit {
        return Err(record_too_long(text.line()));
    }
    Ok(())
}

fn explain(text: &mut Cursor, ahead: &str, scanned_bytes: usize, stop: Stop) -> Error {
    let before = ahead.get(..scanned_bytes).unwrap_or("");
    let after = ahead.get(scanned_bytes..).unwrap_or("");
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
