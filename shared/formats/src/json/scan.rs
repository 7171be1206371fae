//! JSON's grammar, over a piece of text that may end too soon. Numbers keep their exact digits.

use std::borrow::Cow;

use fleet_model::limits;

pub use super::strings::{first_special, has_lone_surrogate, strip_space, unescape};
use crate::error::Error;
use crate::label::Label;

/// Why a scan did not reach the end of what it was to read.
pub enum Stop {
    /// The text ends before the value does.
    NeedsMoreText,
    /// The grammar expects this at the scanner's position, and something else is there.
    Expected(&'static str),
    /// The value nests more levels than it was allowed.
    TooDeep,
    /// The code that takes the scanned values failed. The box keeps a `Scan` small.
    ConsumerFailed(Box<Error>),
}

pub type Scan<T> = Result<T, Stop>;

/// An object's member, as its decoded key and the text of its value.
pub type Member<'a> = (Cow<'a, str>, &'a str);

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::ConsumerFailed(Box::new(error))
    }
}

/// A cursor that reads JSON's tokens from a piece of text.
pub struct Scanner<'a> {
    text: &'a str,
    /// How many bytes of the text have been read.
    pub at: usize,
    /// Whether nothing follows `text`. Otherwise a number at its end may have more digits to come.
    is_complete: bool,
}

/// A string as it is written, without its quotes.
#[derive(Clone, Copy)]
pub struct RawString<'a> {
    pub text: &'a str,
    /// Whether `text` holds an escape, and so must go through [`unescape`].
    pub escaped: bool,
}

/// Returns `text` without its white space, if it is exactly one JSON value.
#[inline]
pub fn compact(text: &str) -> Option<String> {
    let is_complete = true;
    let mut scanner = Scanner::new(text, is_complete);
    let value = scanner.value(limits::NESTING).ok()?;
    let has_more = scanner.peek().is_ok();
    if has_more {
        return None;
    }

    let mut compacted = String::with_capacity(value.len());
    strip_space(value, &mut compacted);
    Some(compacted)
}

impl<'a> Scanner<'a> {
    /// Starts at the beginning of `text`, which `is_complete` if nothing follows it.
    #[inline]
    pub fn new(text: &'a str, is_complete: bool) -> Self {
        Self { text, at: 0, is_complete }
    }

    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline]
    fn byte(&self) -> Scan<u8> {
        self.text.as_bytes().get(self.at).copied().ok_or(Stop::NeedsMoreText)
    }

    /// Skips white space, and returns the next byte without taking it.
    #[inline]
    pub fn peek(&mut self) -> Scan<u8> {
        loop {
            match self.byte()? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    /// Skips white space, and takes `byte` if it is next. Returns whether it was.
    #[inline]
    pub fn take(&mut self, byte: u8) -> Scan<bool> {
        let is_found = self.peek()? == byte;
        self.at += usize::from(is_found);
        Ok(is_found)
    }

    /// Returns what has been read since `at` was `start`.
    #[inline]
    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.text.as_bytes()[start..self.at]
    }

    /// Takes `label` if exactly its bytes are next. Returns whether they were.
    #[inline(always)]
    pub fn take_label(&mut self, label: &Label) -> bool {
        let Some(length) = label.starts(self.rest()) else {
            return false;
        };
        self.at += length;
        true
    }

    /// Takes the comma or the `closing_byte` after a member or an element. Returns whether another follows.
    #[inline]
    pub fn take_separator(&mut self, closing_byte: u8) -> Scan<bool> {
        let byte = self.peek()?;
        if byte != b',' && byte != closing_byte {
            let expected = if closing_byte == b'}' { "`,` or `}`" } else { "`,` or `]`" };
            return Err(Stop::Expected(expected));
        }
        self.at += 1;
        Ok(byte == b',')
    }

    /// Takes a member's key and its colon, and returns the decoded key.
    #[inline]
    pub fn key(&mut self) -> Scan<Cow<'a, str>> {
        if self.peek()? != b'"' {
            return Err(Stop::Expected("a key in double quotes"));
        }
        let raw = self.string()?;
        if !self.take(b':')? {
            return Err(Stop::Expected("`:`"));
        }
        if !raw.escaped {
            return Ok(Cow::Borrowed(raw.text));
        }

        let mut key = String::new();
        if !unescape(raw.text, &mut key) {
            return Err(Stop::Expected("a key that is valid Unicode"));
        }
        Ok(Cow::Owned(key))
    }

    /// Takes the string whose opening quote is next.
    #[inline(always)]
    pub fn string(&mut self) -> Scan<RawString<'a>> {
        self.at += 1;
        let start = self.at;
        let mut escaped = false;
        loop {
            self.at += first_special(self.rest()).ok_or(Stop::NeedsMoreText)?;
            match self.byte()? {
                b'"' => break,
                b'\\' => self.take_escape()?,
                _ => return Err(Stop::Expected("a closing quote (write a line break or tab as \\n or \\t)")),
            }
            escaped = true;
        }

        let text = &self.text[start..self.at];
        self.at += 1;
        Ok(RawString { text, escaped })
    }

    #[inline(never)]
    fn take_escape(&mut self) -> Scan<()> {
        self.at += 1;
        let hex_digits = match self.byte()? {
            b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => 0,
            b'u' => 4,
            _ => return Err(Stop::Expected("an escape such as \\n (write a backslash as \\\\)")),
        };
        self.at += 1;

        for _ in 0..hex_digits {
            if !self.byte()?.is_ascii_hexdigit() {
                return Err(Stop::Expected("four hexadecimal digits after \\u"));
            }
            self.at += 1;
        }
        Ok(())
    }

    /// Takes the number, `true`, `false` or `null` that is next, and returns its text.
    #[inline(always)]
    pub fn scalar(&mut self) -> Scan<&'a str> {
        let rest = self.rest();
        let word = match rest {
            [b'-' | b'0'..=b'9', ..] => {
                let start = self.at;
                self.take_number()?;
                return Ok(&self.text[start..self.at]);
            }
            [b't', b'r', b'u', b'e', ..] => "true",
            [b'f', b'a', b'l', b's', b'e', ..] => "false",
            [b'n', b'u', b'l', b'l', ..] => "null",
            _ if is_start_of_keyword(rest) => return Err(Stop::NeedsMoreText),
            _ => return Err(Stop::Expected("a value")),
        };
        self.at += word.len();
        Ok(word)
    }

    #[inline]
    fn take_number(&mut self) -> Scan<()> {
        self.take_if(|byte| byte == b'-');
        let starts_with_zero = self.byte()? == b'0';
        let whole_digits = self.take_digits()?;
        if starts_with_zero && whole_digits > 1 {
            return Err(Stop::Expected("a number without leading zeros (put a code in quotes)"));
        }

        if self.take_if(|byte| byte == b'.') {
            self.take_digits()?;
        }
        if self.take_if(|byte| matches!(byte, b'e' | b'E')) {
            self.take_if(|byte| matches!(byte, b'+' | b'-'));
            self.take_digits()?;
        }
        Ok(())
    }

    /// Takes the very next byte, if there is one and it is wanted. Returns whether it did.
    #[inline(always)]
    fn take_if(&mut self, is_wanted: impl FnOnce(u8) -> bool) -> bool {
        let is_found = self.byte().is_ok_and(is_wanted);
        self.at += usize::from(is_found);
        is_found
    }

    /// Takes one or more digits, and returns how many there were.
    #[inline(always)]
    fn take_digits(&mut self) -> Scan<usize> {
        let count = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if self.at == self.text.len() && !self.is_complete {
            return Err(Stop::NeedsMoreText);
        }
        if count == 0 {
            return Err(Stop::Expected("a digit"));
        }
        Ok(count)
    }

    /// Takes the next value of any type, which may nest `depth_left` levels, and returns its text.
    pub fn value(&mut self, depth_left: usize) -> Scan<&'a str> {
        let first_byte = self.peek()?;
        let start = self.at;
        match first_byte {
            b'"' => {
                self.string()?;
            }
            b'{' => self.take_object_or_array(b'}', depth_left)?,
            b'[' => self.take_object_or_array(b']', depth_left)?,
            _ => {
                self.scalar()?;
            }
        }
        Ok(&self.text[start..self.at])
    }

    /// Takes the next value if it is an array, and returns the text of each element.
    pub fn elements(&mut self, depth_left: usize) -> Scan<Option<Vec<&'a str>>> {
        if !self.take(b'[')? {
            return Ok(None);
        }
        let mut elements = Vec::new();
        let mut has_more = !self.take(b']')?;
        while has_more {
            elements.push(self.value(depth_left)?);
            has_more = self.take_separator(b']')?;
        }
        Ok(Some(elements))
    }

    /// Takes the next value if it is an object, and returns the key and the text of each member.
    pub fn members(&mut self, depth_left: usize) -> Scan<Option<Vec<Member<'a>>>> {
        if !self.take(b'{')? {
            return Ok(None);
        }
        let mut members = Vec::new();
        let mut has_more = !self.take(b'}')?;
        while has_more {
            members.push((self.key()?, self.value(depth_left)?));
            has_more = self.take_separator(b'}')?;
        }
        Ok(Some(members))
    }

    #[inline]
    fn take_object_or_array(&mut self, closing_byte: u8, depth_left: usize) -> Scan<()> {
        let depth_left = depth_left.checked_sub(1).ok_or(Stop::TooDeep)?;
        self.at += 1;

        let mut has_more = !self.take(closing_byte)?;
        while has_more {
            if closing_byte == b'}' {
                self.key()?;
            }
            self.value(depth_left)?;
            has_more = self.take_separator(closing_byte)?;
        }
        Ok(())
    }
}

/// Whether more text could make `true`, `false` or `null` of `text`.
fn is_start_of_keyword(text: &[u8]) -> bool {
    ["true", "false", "null"].iter().any(|keyword| keyword.as_bytes().starts_with(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_exactly_one_valid_value_is_compacted() {
        let cases = [
            (r#" { "a b" : [ 1.50, -0E+2, null ] } "#, Some(r#"{"a b":[1.50,-0E+2,null]}"#)),
            (r#"[ "\" x", "\\" , true ]"#, Some(r#"["\" x","\\",true]"#)),
            ("1 2", None),
            ("007", None),
            ("1.", None),
            ("[1,]", None),
            ("tru", None),
            ("", None),
        ];
        for (text, expected) in cases {
            assert_eq!(compact(text).as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn a_value_that_is_cut_anywhere_asks_for_more() {
        let text = r#"{"a": [-1.5e+3, "x\u00e9\n", false, null]}"#;
        let is_complete = false;
        for end in 0..text.len() {
            let result = Scanner::new(&text[..end], is_complete).value(limits::NESTING);
            assert!(matches!(result, Err(Stop::NeedsMoreText)), "{}", &text[..end]);
        }
    }
}
