//! A workbook's table of shared strings, to which cells refer by index. It may be too large for memory.

use std::io;

use super::errors::damaged;
use super::plain;
use super::spill::SpillBuffer;
use super::strings::{decode_escapes, read_rich_text};
use crate::error::Result;
use crate::xml::events::{Event, Events};

/// How much of the strings' text is held in memory. Their bounds get a third as much again.
const MAX_TEXT_MEMORY_BYTES: usize = 24 << 20;
const BOUNDS_BYTES: usize = size_of::<u64>();

pub struct SharedStrings {
    text: SpillBuffer,
    /// For each string, one `u64` that has its start in `text` as the upper half, and its end as the lower.
    bounds: SpillBuffer,
}

impl SharedStrings {
    pub fn new() -> Self {
        Self::with_memory(MAX_TEXT_MEMORY_BYTES)
    }

    fn with_memory(text_bytes: usize) -> Self {
        Self { text: SpillBuffer::new(text_bytes), bounds: SpillBuffer::new(text_bytes / 3) }
    }

    /// Adds every string of the workbook's part for shared strings.
    pub fn load(&mut self, mut events: Events) -> Result<()> {
        let mut buffer = String::new();
        loop {
            events.bypass_parser(|text| self.take_plain_strings(text, &mut buffer))?;
            match events.next()? {
                Event::Start(element) if element.name() == "si" => {
                    buffer.clear();
                    events.start_record();
                    read_rich_text(&mut events, &mut buffer)?;
                    events.end_record();
                    self.push(&buffer)?;
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    /// Takes the strings ahead that are written in the usual way. This is the fast path, and returns the text
    /// that it leaves.
    fn take_plain_strings<'t>(&mut self, mut text: &'t str, buffer: &mut String) -> Result<&'t str> {
        while let Some((value, rest)) = plain::shared_string(text) {
            value.clone_into(buffer);
            decode_escapes(buffer, 0);
            self.push(buffer)?;
            text = rest;
        }
        Ok(text)
    }

    fn push(&mut self, text: &str) -> io::Result<()> {
        let start = self.text.total_bytes() as u64;
        self.text.append(text.as_bytes())?;
        let end = self.text.total_bytes() as u64;

        let bounds = (start << 32) | end;
        self.bounds.append(&bounds.to_le_bytes())
    }

    /// Returns the string at `index`, which is given as a cell stores it.
    pub fn get(&mut self, index: &str) -> Result<&str> {
        let count = self.bounds.total_bytes() / BOUNDS_BYTES;
        let at = match index.trim().parse::<usize>() {
            Ok(index) if index < count => index * BOUNDS_BYTES,
            _ => return Err(damaged("a cell refers to a text that it does not hold")),
        };

        let stored_bounds = self.bounds.get(at, at + BOUNDS_BYTES)?;
        let bounds = u64::from_le_bytes(stored_bounds.try_into().map_err(damaged)?);
        let start = (bounds >> 32) as usize;
        let end = bounds as u32 as usize;
        std::str::from_utf8(self.text.get(start, end)?).map_err(damaged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_read_the_same_from_memory_and_from_disk() {
        let texts: Vec<String> = (0..3000).map(|n| format!("é{n}").repeat(n % 7 * (n % 400))).collect();
        let mut strings = SharedStrings::with_memory(1000);
        for text in &texts {
            strings.push(text).unwrap();
        }

        let forwards = 0..texts.len();
        let backwards = (0..texts.len()).rev().step_by(7);
        for index in forwards.chain(backwards) {
            assert_eq!(strings.get(&index.to_string()).unwrap(), texts[index]);
        }
        assert!(strings.get("3000").is_err());
    }
}
