//! Well-formed XML as a stream of starts, texts and ends, in bounded memory.
//!
//! - Every `Start` is followed by its `End`, also for `<a/>`, or else by an error.
//! - `Eof` comes only after exactly one root element has ended.
//! - No more text is fetched once a token, or a whole record, has passed the limit for a record. Either may
//!   therefore exceed the limit by up to one chunk.

use std::borrow::Cow;

use fleet_model::limits;
use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, Event as Token};

use super::element::{Element, describe_parser_error, undefined_entity};
use super::feed::Feed;
use crate::error::{Error, ErrorKind, Position, Result};
use crate::reader_limits::{MAX_NAME_BYTES, nested_too_deep};
use crate::text::TextWindow;

/// The deepest nesting that a caller of `Events::bypass_parser` may read by itself.
const MAX_BYPASSED_DEPTH: usize = 3;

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
    parser: Reader<Feed<'a>>,
    buffer: Vec<u8>,
    depth: usize,
    root_count: usize,
    /// The last token was `<a/>`, whose `End` has not been returned yet.
    is_end_due: bool,
    /// The parser stands just after a tag, and has taken nothing of what follows.
    is_after_tag: bool,
    is_in_record: bool,
}

impl<'a> Events<'a> {
    pub fn new(text: TextWindow<'a>) -> Self {
        Self {
            parser: Reader::from_reader(Feed::new(text)),
            buffer: Vec::new(),
            depth: 0,
            root_count: 0,
            is_end_due: false,
            is_after_tag: false,
            is_in_record: false,
        }
    }

    /// Returns the line that the parser has reached.
    pub fn line(&mut self) -> u64 {
        self.parser.get_mut().text.line()
    }

    /// Returns how many elements are open.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Until `end_record`, the size limit applies to the whole record from its start tag on, and not to each token.
    pub fn start_record(&mut self) {
        self.is_in_record = true;
    }

    pub fn end_record(&mut self) {
        self.is_in_record = false;
    }

    /// Gives the parser's line to an error that arose within an element and has no position of its own.
    pub fn locate(&mut self, error: Error) -> Error {
        if self.depth == 0 {
            return error;
        }
        error.narrowed_to(Position::Line(self.line()))
    }

    #[inline]
    pub fn next(&mut self) -> Result<Event<'_>> {
        if self.is_end_due {
            self.is_end_due = false;
            self.depth -= 1;
            return Ok(Event::End);
        }
        if !self.is_in_record {
            self.parser.get_mut().renew_allowance();
        }

        self.buffer.clear();
        let parsed = self.parser.read_event_into(&mut self.buffer);
        let feed = self.parser.get_mut();
        self.is_end_due = matches!(parsed, Ok(Token::Empty(_)));
        self.is_after_tag = matches!(parsed, Ok(Token::Start(_) | Token::End(_) | Token::Empty(_)));
        let token = match parsed {
            Ok(token) => token,
            Err(error) => return Err(malformed(feed, &describe_parser_error(&error))),
        };

        let text = match token {
            Token::Start(tag) | Token::Empty(tag) => {
                self.root_count += usize::from(self.depth == 0);
                self.depth += 1;
                let element = Element::new(tag);
                check_start(feed, &element, self.root_count, self.depth)?;
                return Ok(Event::Start(element));
            }
            Token::End(_) => {
                self.depth -= 1;
                return Ok(Event::End);
            }
            Token::Eof => {
                check_end_of_file(feed, self.root_count, self.depth)?;
                return Ok(Event::Eof);
            }
            Token::Comment(_) | Token::Decl(_) | Token::PI(_) | Token::DocType(_) => return Ok(Event::Other),
            Token::Text(text) => text.xml10_content(),
            Token::CData(text) => text.xml10_content(),
            Token::GeneralRef(reference) => resolve_reference(feed, &reference)?,
        };
        if self.depth == 0 && !text.trim().is_empty() {
            return Err(malformed(feed, "there is text outside the root element"));
        }
        Ok(Event::Text(text))
    }

    /// Lets `take` read some of the text ahead by itself, where that is safe. The parser never sees that text.
    ///
    /// `take` is given text that may stop anywhere, and returns the part that it leaves. It may take only whole
    /// elements that it knows to be well-formed, and at most `MAX_BYPASSED_DEPTH` deep.
    #[inline]
    pub fn bypass_parser(&mut self, take: impl FnOnce(&str) -> Result<&str>) -> Result<()> {
        let is_depth_allowed = (1..limits::NESTING - MAX_BYPASSED_DEPTH).contains(&self.depth);
        if !self.is_after_tag || self.is_end_due || !is_depth_allowed {
            return Ok(());
        }
        let text = &mut self.parser.get_mut().text;
        let left = take(text.rest())?;
        let taken_bytes = text.rest().len() - left.len();
        text.advance(taken_bytes);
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

    /// Reads to the end of the innermost open element.
    pub fn skip_element(&mut self) -> Result<()> {
        let depth = self.depth;
        while self.depth >= depth {
            self.next()?;
        }
        Ok(())
    }
}

/// Checks an element that has just started. `root_count` and `depth` include it.
#[inline]
fn check_start(feed: &mut Feed, element: &Element, root_count: usize, depth: usize) -> Result<()> {
    if root_count > 1 {
        return Err(malformed(feed, "there is a second root element"));
    }
    if depth > limits::NESTING {
        return Err(nested_too_deep(feed.text.line()));
    }
    if element.qualified_name().len() > MAX_NAME_BYTES {
        return Err(name_too_long(feed.text.line()));
    }
    Ok(())
}

fn check_end_of_file(feed: &mut Feed, root_count: usize, depth: usize) -> Result<()> {
    if depth > 0 {
        return Err(malformed(feed, "it ends before its elements are closed"));
    }
    if root_count == 0 {
        return Err(Error::unreadable(
            ErrorKind::NotFound,
            Position::WholeFile,
            "The file holds no XML element.",
        ));
    }
    Ok(())
}

/// Returns the text that a reference such as `&#233;` or `&amp;` stands for.
fn resolve_reference(feed: &mut Feed, reference: &BytesRef) -> Result<Cow<'static, str>> {
    match reference.resolve_char_ref() {
        Ok(Some(character)) => return Ok(Cow::Owned(character.to_string())),
        Ok(None) => {}
        Err(error) => return Err(malformed(feed, &describe_parser_error(&error))),
    }
    if let Some(text) = resolve_xml_entity(reference) {
        return Ok(Cow::Borrowed(text));
    }
    let line = feed.text.line();
    Err(undefined_entity(&format!("Line {line}"), reference).narrowed_to(Position::Line(line)))
}

/// Returns the error for bad XML, unless it was the feed that stopped the parser.
#[cold]
fn malformed(feed: &mut Feed, problem: &str) -> Error {
    if let Some(failure) = feed.take_failure() {
        return failure;
    }
    let line = feed.text.line();
    let message = format!("The XML is not well-formed at line {line}: {problem}.");
    Error::unreadable(ErrorKind::Syntax, Position::Line(line), message)
}

#[cold]
fn name_too_long(line: u64) -> Error {
    let message = format!(
        "An element's name at line {line} is longer than {MAX_NAME_BYTES} bytes, which is the limit."
    );
    Error::unreadable(ErrorKind::OverLimit, Position::Line(line), message)
}
