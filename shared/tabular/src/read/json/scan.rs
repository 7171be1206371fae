//! JSON's grammar, over a piece of text that may end too soon. Numbers keep their exact digits.

use std::borrow::Cow;

use crate::error::Error;
use crate::label::Label;

pub enum Stop {
    /// The text ends before the value does.
    More,
    /// What was expected at the scanner's position.
    Expected(&'static str),
    TooDeep,
    Refused(Box<Error>),
}

pub type Scan<T> = Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(Box::new(error))
    }
}

pub struct Scanner<'a> {
    text: &'a str,
    pub at: usize,
    /// Whether nothing follows `text`.
    last: bool,
}

/// A string as it is written, without its quotes.
#[derive(Clone, Copy)]
pub struct Raw<'a> {
    pub text: &'a str,
    pub escaped: bool,
}

/// The first quote, backslash or control character in `bytes`, looking at eight bytes at a time.
#[inline(always)]
pub fn first_special(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let below = |word: u64, bound: u64| word.wrapping_sub(ONES * bound) & !word;
    let within = |word: &[u8; 8]| {
        let word = u64::from_le_bytes(*word);
        let found = (below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1))
            & (ONES * 0x80);
        (found != 0).then(|| found.trailing_zeros() as usize / 8)
    };
    let mut at = 0;
    while let Some(word) = bytes[at..].first_chunk() {
        if let Some(offset) = within(word) {
            return Some(at + offset);
        }
        at += 8;
    }
    match bytes.last_chunk() {
        Some(last) => within(last).map(|offset| bytes.len() - 8 + offset),
        None => bytes.iter().position(|&byte| byte < 0x20 || byte == b'"' || byte == b'\\'),
    }
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, last: bool) -> Self {
        Self { text, at: 0, last }
    }

    #[inline]
    fn byte(&self) -> Scan<u8> {
        self.text.as_bytes().get(self.at).copied().ok_or(Stop::More)
    }

    /// The next byte that is not white space.
    #[inline]
    pub fn peek(&mut self) -> Scan<u8> {
        loop {
            match self.byte()? {
                b' ' | b'\t' | b'\r' | b'\n' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline]
    pub fn take(&mut self, byte: u8) -> Scan<bool> {
        let found = self.peek()? == byte;
        self.at += usize::from(found);
        Ok(found)
    }

    pub fn since(&self, start: usize) -> &'a [u8] {
        &self.text.as_bytes()[start..self.at]
    }

    #[inline(always)]
    pub fn take_label(&mut self, label: &Label) -> bool {
        label.starts(&self.text.as_bytes()[self.at..]).map(|length| self.at += length).is_some()
    }

    /// After a member or an element: whether another follows before `close`.
    #[inline]
    pub fn another(&mut self, close: u8) -> Scan<bool> {
        match self.peek()? {
            byte if byte == b',' || byte == close => {
                self.at += 1;
                Ok(byte == b',')
            }
            _ => Err(Stop::Expected(if close == b'}' { "`,` or `}`" } else { "`,` or `]`" })),
        }
    }

    /// A member's key and its colon.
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
            return Ok(raw.text.into());
        }
        let mut key = String::new();
        if unescape(raw.text, &mut key) {
            Ok(key.into())
        } else {
            Err(Stop::Expected("a key that is valid Unicode"))
        }
    }

    /// The string whose opening quote is next.
    #[inline(always)]
    pub fn string(&mut self) -> Scan<Raw<'a>> {
        self.at += 1;
        let (start, mut escaped) = (self.at, false);
        loop {
            self.at += first_special(&self.text.as_bytes()[self.at..]).ok_or(Stop::More)?;
            match self.byte()? {
                b'"' => break,
                b'\\' => self.escape()?,
                _ => return Err(Stop::Expected("a closing quote (write a line break or tab as \\n or \\t)")),
            }
            escaped = true;
        }
        self.at += 1;
        Ok(Raw { text: &self.text[start..self.at - 1], escaped })
    }

    #[inline(never)]
    fn escape(&mut self) -> Scan<()> {
        self.at += 1;
        let digits = match self.byte()? {
            b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => 0,
            b'u' => 4,
            _ => return Err(Stop::Expected("an escape such as \\n (write a backslash as \\\\)")),
        };
        self.at += 1;
        for _ in 0..digits {
            if !self.byte()?.is_ascii_hexdigit() {
                return Err(Stop::Expected("four hexadecimal digits after \\u"));
            }
            self.at += 1;
        }
        Ok(())
    }

    #[inline(always)]
    fn take_any<const N: usize>(&mut self, bytes: &[u8; N]) -> bool {
        let found = self.byte().is_ok_and(|byte| bytes.map(|known| known == byte) != [false; N]);
        self.at += usize::from(found);
        found
    }

    #[inline(always)]
    fn digits(&mut self) -> Scan<usize> {
        let count = self.text.as_bytes()[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        match count {
            _ if self.at == self.text.len() && !self.last => Err(Stop::More),
            0 => Err(Stop::Expected("a digit")),
            _ => Ok(count),
        }
    }

    /// The number, `true`, `false` or `null` that is next.
    #[inline(always)]
    pub fn scalar(&mut self) -> Scan<&'a str> {
        let (start, rest) = (self.at, &self.text.as_bytes()[self.at..]);
        let word = match rest {
            [b'-' | b'0'..=b'9', ..] => return self.number().map(|()| &self.text[start..self.at]),
            [b't', b'r', b'u', b'e', ..] => "true",
            [b'f', b'a', b'l', b's', b'e', ..] => "false",
            [b'n', b'u', b'l', b'l', ..] => "null",
            _ if ["true", "false", "null"].iter().any(|word| word.as_bytes().starts_with(rest)) => {
                return Err(Stop::More);
            }
            _ => return Err(Stop::Expected("a value")),
        };
        self.at += word.len();
        Ok(word)
    }

    #[inline]
    fn number(&mut self) -> Scan<()> {
        self.take_any(b"-");
        let starts_with_zero = self.byte()? == b'0';
        if self.digits()? > 1 && starts_with_zero {
            return Err(Stop::Expected("a number without leading zeros (put a code in quotes)"));
        }
        if self.take_any(b".") {
            self.digits()?;
        }
        if self.take_any(b"eE") {
            self.take_any(b"+-");
            self.digits()?;
        }
        Ok(())
    }

    /// Checks the next value, which may nest `room` more levels, and returns its text.
    pub fn value(&mut self, room: usize) -> Scan<&'a str> {
        let first = self.peek()?;
        let start = self.at;
        match first {
            b'"' => drop(self.string()?),
            b'{' | b'[' => {
                let close = if first == b'{' { b'}' } else { b']' };
                let room = room.checked_sub(1).ok_or(Stop::TooDeep)?;
                self.at += 1;
                let mut more = !self.take(close)?;
                while more {
                    if first == b'{' {
                        self.key()?;
                    }
                    self.value(room)?;
                    more = self.another(close)?;
                }
            }
            _ => drop(self.scalar()?),
        }
        Ok(&self.text[start..self.at])
    }
}

/// Decodes a scanned string. False if it holds half of a surrogate pair, which is no character.
pub fn unescape(raw: &str, out: &mut String) -> bool {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut rest = raw;
    while let Some(at) = memchr::memchr(b'\\', rest.as_bytes()) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        let (c, length) = match rest.as_bytes()[1] {
            b'b' => ('\u{8}', 2),
            b'f' => ('\u{c}', 2),
            b'n' => ('\n', 2),
            b'r' => ('\r', 2),
            b't' => ('\t', 2),
            b'u' => match char::decode_utf16([unit(rest), unit(&rest[6..])].into_iter().flatten()).next() {
                Some(Ok(c)) => (c, 6 * c.len_utf16()),
                _ => return false,
            },
            other => (char::from(other), 2),
        };
        out.push(c);
        rest = &rest[length..];
    }
    out.push_str(rest);
    true
}

/// Whether a string in scanned JSON holds half of a surrogate pair.
pub fn has_lone_surrogate(json: &str) -> bool {
    json.contains("\\u") && !unescape(json, &mut String::new())
}

/// Copies scanned JSON without the white space between its tokens.
pub fn strip_space(json: &str, out: &mut String) {
    let (mut in_string, mut escaped, mut from) = (false, false, 0);
    for (at, byte) in json.bytes().enumerate() {
        if !in_string && byte.is_ascii_whitespace() {
            out.push_str(&json[from..at]);
            from = at + 1;
        }
        in_string ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
    }
    out.push_str(&json[from..]);
}
