//! Well-formed XML as a stream of starts, texts and ends, in bounded memory.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};

use fleet_model::limits;
use fleet_model::names::quoted;
use quick_xml::escape::EscapeError;
use quick_xml::events::{BytesStart, Event as Raw};
use quick_xml::{Reader, XmlVersion};

use crate::error::{Error, Result, unreadable};
use crate::read::rows::{NAME_BYTES, too_deep, too_long};
use crate::read::text::Text;

/// Feeds the parser, which would otherwise buffer a token of any length.
struct Metered<'a> {
    text: Text<'a>,
    limit: u64,
    refusal: Option<Error>,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl Metered<'_> {
    #[cold]
    fn refill(&mut self) -> io::Result<()> {
        let filled = if self.text.position() > self.limit {
            Err(too_long(self.text.line()))
        } else {
            self.text.fill()
        };
        self.refusal = filled.err();
        if self.refusal.is_some() { Err(io::ErrorKind::InvalidData.into()) } else { Ok(()) }
    }
}

impl BufRead for Metered<'_> {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.text.rest_bytes().is_empty() && !self.text.ended() {
            self.refill()?;
        }
        Ok(self.text.rest_bytes())
    }

    #[inline]
    fn consume(&mut self, count: usize) {
        self.text.advance(count);
    }
}

pub struct Element<'a>(BytesStart<'a>);

impl Element<'_> {
    /// Without its namespace prefix.
    #[inline]
    pub fn name(&self) -> &str {
        self.0.local_name().into_inner()
    }

    pub fn qualified_name(&self) -> &str {
        self.0.name().into_inner()
    }

    #[inline]
    pub fn has_attributes(&self) -> bool {
        !self.0.attributes_raw().trim_ascii().is_empty()
    }

    /// Gives each attribute's qualified name and decoded value.
    pub fn attributes(&self, mut each: impl FnMut(&str, Cow<str>) -> Result<()>) -> Result<()> {
        let malformed = |error: &dyn std::fmt::Display| {
            Error::Unreadable(format!("The XML has a malformed attribute in <{}>: {error}.", self.name()))
        };
        // A repeated attribute becomes a second value for its column, which makes a bad row.
        for attribute in self.0.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| malformed(&error))?;
            let value = attribute.normalized_value(XmlVersion::Explicit1_0).map_err(|error| match error {
                quick_xml::Error::Escape(EscapeError::UnrecognizedEntity(_, name)) => {
                    undefined_entity(&format!("An attribute of <{}>", self.name()), &name)
                }
                quick_xml::Error::Escape(error) => malformed(&format_args!("{error} (write & as &amp;)")),
                error => malformed(&cause(&error)),
            })?;
            each(attribute.key.into_inner(), value)?;
        }
        Ok(())
    }

    /// The attribute called `name` in any namespace.
    pub fn attribute(&self, name: &str) -> Result<Option<String>> {
        let mut found = None;
        self.attributes(|key, value| {
            if local(key) == name {
                found = Some(value.into_owned());
            }
            Ok(())
        })?;
        Ok(found)
    }
}

/// The parser's own message names only the class of fault.
fn cause(error: &quick_xml::Error) -> String {
    let detail = std::error::Error::source(error).map_or(error.to_string(), ToString::to_string);
    fleet_model::names::shortened(&detail, 300)
}

fn undefined_entity(place: &str, name: &str) -> Error {
    Error::Unreadable(format!(
        "{place} refers to the entity {}. DTD entities are not allowed: write the text itself.",
        quoted(name)
    ))
}

/// The text up to the next tag, if it means just what it says, and the rest from that tag on.
#[inline(always)]
pub fn plain_text(text: &str) -> Option<(&str, &str)> {
    let end = text.bytes().position(|byte| matches!(byte, b'<' | b'&' | b'\r'))?;
    (text.as_bytes()[end] == b'<').then(|| text.split_at(end))
}

/// The name and text of `<name>text</name>` or `<name/>`, and the rest.
#[inline]
pub fn plain_leaf(text: &str) -> Option<(&str, &str, &str)> {
    let tag = text.strip_prefix('<')?;
    let length =
        tag.bytes().position(|byte| !(byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')))?;
    let (name, rest) = Some(tag.split_at(length)).filter(|_| length > 0)?;
    if let Some(rest) = rest.strip_prefix("/>") {
        return Some((name, "", rest));
    }
    let (value, rest) = plain_text(rest.strip_prefix('>')?)?;
    Some((name, value, rest.strip_prefix("</")?.strip_prefix(name)?.strip_prefix('>')?))
}

pub fn local(name: &str) -> &str {
    name.rsplit_once(':').map_or(name, |(_, local)| local)
}

pub enum Event<'a> {
    Start(Element<'a>),
    /// A piece of text. References and CDATA arrive as pieces of their own.
    Text(Cow<'a, str>),
    End,
    /// A comment, a declaration or an instruction.
    Other,
    Eof,
}

pub struct Events<'a> {
    reader: Reader<Metered<'a>>,
    buffer: Vec<u8>,
    depth: usize,
    roots: usize,
    end_is_due: bool,
    /// The parser stands just after a tag, and has taken nothing of what follows.
    is_after_tag: bool,
    /// While set, the record limit covers all tokens together, not each alone.
    pub in_record: bool,
}

impl<'a> Events<'a> {
    pub fn new(text: Text<'a>) -> Self {
        let reader = Reader::from_reader(Metered { text, limit: 0, refusal: None });
        Self {
            reader,
            buffer: Vec::new(),
            depth: 0,
            roots: 0,
            end_is_due: false,
            is_after_tag: false,
            in_record: false,
        }
    }

    pub fn line(&mut self) -> u64 {
        self.reader.get_mut().text.line()
    }

    pub fn depth(&self) -> usize {
        self.depth
    }

    #[inline]
    pub fn next(&mut self) -> Result<Event<'_>> {
        if self.end_is_due {
            self.end_is_due = false;
            self.depth -= 1;
            return Ok(Event::End);
        }
        if !self.in_record {
            let source = self.reader.get_mut();
            source.limit = source.text.position() + limits::RECORD_BYTES as u64;
        }
        self.buffer.clear();
        let event = self.reader.read_event_into(&mut self.buffer);
        let source = self.reader.get_mut();
        let mut malformed = |what: &dyn std::fmt::Display| {
            let line = source.text.line();
            source.refusal.take().unwrap_or_else(|| {
                Error::Unreadable(format!("The XML is not well-formed at line {line}: {what}."))
            })
        };
        self.end_is_due = matches!(event, Ok(Raw::Empty(_)));
        self.is_after_tag = matches!(event, Ok(Raw::Start(_) | Raw::End(_) | Raw::Empty(_)));
        let text = match event.map_err(|error| malformed(&cause(&error)))? {
            Raw::Start(start) | Raw::Empty(start) => {
                self.roots += usize::from(self.depth == 0);
                self.depth += 1;
                return match (self.roots, self.depth) {
                    (2.., _) => Err(malformed(&"there is a second root element")),
                    (_, depth) if depth > limits::NESTING => Err(too_deep(source.text.line())),
                    _ if start.name().as_ref().len() > NAME_BYTES => unreadable(format!(
                        "An element's name at line {} is longer than {NAME_BYTES} bytes, which is the limit.",
                        source.text.line()
                    )),
                    _ => Ok(Event::Start(Element(start))),
                };
            }
            Raw::End(_) => {
                self.depth -= 1;
                return Ok(Event::End);
            }
            Raw::Text(text) => text.xml10_content(),
            Raw::CData(text) => text.xml10_content(),
            Raw::GeneralRef(name) => {
                match name.resolve_char_ref().map_err(|error| malformed(&cause(&error)))? {
                    Some(c) => c.to_string().into(),
                    None => match quick_xml::escape::resolve_xml_entity(&name) {
                        Some(text) => text.into(),
                        None => return Err(undefined_entity(&format!("Line {}", source.text.line()), &name)),
                    },
                }
            }
            Raw::Eof if self.depth > 0 => return Err(malformed(&"it ends before its elements are closed")),
            Raw::Eof if self.roots == 0 => return unreadable("The file holds no XML element."),
            Raw::Eof => return Ok(Event::Eof),
            Raw::Comment(_) | Raw::Decl(_) | Raw::PI(_) | Raw::DocType(_) => return Ok(Event::Other),
        };
        if self.depth == 0 && !text.trim().is_empty() {
            return Err(malformed(&"there is text outside the root element"));
        }
        Ok(Event::Text(text))
    }

    /// Lets `take` read past whole elements, three levels deep at most, that it knows to be well-formed. It is
    /// given the text ahead, which may stop anywhere, and returns what it leaves. The parser never sees the rest.
    #[inline]
    pub fn short_cut(&mut self, take: impl FnOnce(&str) -> Result<&str>) -> Result<()> {
        if self.is_after_tag && !self.end_is_due && (1..limits::NESTING - 3).contains(&self.depth) {
            let text = &mut self.reader.get_mut().text;
            let taken = text.rest().len() - take(text.rest())?.len();
            text.advance(taken);
        }
        Ok(())
    }

    /// Reads to the end of the element that just started, and adds all text within it to `out`.
    #[inline]
    pub fn read_text(&mut self, out: &mut String) -> Result<()> {
        let depth = self.depth;
        while self.depth >= depth {
            if let Event::Text(text) = self.next()? {
                out.push_str(&text);
            }
        }
        Ok(())
    }

    /// Reads to the end of the element that just started.
    pub fn skip(&mut self) -> Result<()> {
        let depth = self.depth;
        while self.depth >= depth {
            self.next()?;
        }
        Ok(())
    }
}
