//! A workbook's text: its rich strings, its escapes, and its shared strings, which spill to disk.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;

use super::package::damaged;
use crate::error::Result;
use crate::read::xml::events::{Event, Events};

const BLOCK_BYTES: usize = 4096;

/// Reads the `<si>` or `<is>` that just started. Phonetic hints are not part of the text.
pub fn read_rich_text(events: &mut Events, out: &mut String) -> Result<()> {
    let (depth, start) = (events.depth(), out.len());
    while events.depth() >= depth {
        if let Event::Start(element) = events.next()? {
            match element.name() {
                "t" => events.read_text(out)?,
                "rPh" => events.skip()?,
                _ => {}
            }
        }
    }
    decode_escapes(out, start);
    Ok(())
}

/// Decodes each `_xHHHH_` from `start` on. It is how a workbook stores what XML cannot.
pub fn decode_escapes(text: &mut String, start: usize) {
    if !text.as_bytes()[start..].windows(2).any(|pair| pair == b"_x") {
        return;
    }
    let unit = |text: &str| {
        let digits = text.strip_prefix("_x")?.get(..5)?.strip_suffix('_')?;
        u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
    };
    let encoded = text.split_off(start);
    let mut rest = encoded.as_str();
    while let Some(first) = rest.chars().next() {
        let units = unit(rest).map(|high| [Some(high), unit(&rest[7..])].into_iter().flatten());
        let (c, length) = match units.and_then(|units| char::decode_utf16(units).next()) {
            Some(Ok(c)) => (c, 7 * c.len_utf16()),
            _ => (first, first.len_utf8()),
        };
        text.push(c);
        rest = &rest[length..];
    }
}

/// Bytes that are appended, then read at random. Excel numbers strings by first use, so one
/// cached block that only moves forward serves those, and a string that is used again is read by itself.
struct Spill {
    memory: Vec<u8>,
    room: usize,
    file: Option<BufWriter<File>>,
    length: usize,
    block: Vec<u8>,
    block_start: usize,
    earlier: Vec<u8>,
}

impl Spill {
    fn new(room: usize) -> Self {
        Self {
            memory: Vec::new(),
            room,
            file: None,
            length: 0,
            block: Vec::new(),
            block_start: 0,
            earlier: Vec::new(),
        }
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.length += bytes.len();
        match &mut self.file {
            None if self.length <= self.room => self.memory.write_all(bytes),
            None => self.file.insert(BufWriter::new(tempfile::tempfile()?)).write_all(bytes),
            Some(file) => file.write_all(bytes),
        }
    }

    /// `start..end` lies within one appended piece.
    fn get(&mut self, start: usize, end: usize) -> io::Result<&[u8]> {
        let Some(file) = self.file.as_mut().filter(|_| end > self.memory.len()) else {
            return Ok(&self.memory[start..end]);
        };
        let mut read = |bytes: &mut Vec<u8>, end: usize| {
            file.flush()?;
            bytes.resize(end - start, 0);
            file.get_ref().read_exact_at(bytes, (start - self.memory.len()) as u64)
        };
        if start < self.block_start {
            read(&mut self.earlier, end)?;
            return Ok(&self.earlier);
        }
        if end > self.block_start + self.block.len() {
            self.block_start = start;
            read(&mut self.block, (start + BLOCK_BYTES).clamp(end, self.length))?;
        }
        Ok(&self.block[start - self.block_start..end - self.block_start])
    }
}

pub struct SharedStrings {
    text: Spill,
    /// Where each string starts and ends, as two numbers of four bytes.
    bounds: Spill,
}

impl SharedStrings {
    pub fn new() -> Self {
        Self::with_room(24 << 20)
    }

    fn with_room(bytes: usize) -> Self {
        Self { text: Spill::new(bytes), bounds: Spill::new(bytes / 3) }
    }

    pub fn load(&mut self, mut events: Events) -> Result<()> {
        let mut text = String::new();
        loop {
            events.short_cut(|mut ahead| {
                while let Some((value, rest)) = super::plain::shared_string(ahead) {
                    value.clone_into(&mut text);
                    decode_escapes(&mut text, 0);
                    self.push(&text)?;
                    ahead = rest;
                }
                Ok(ahead)
            })?;
            match events.next()? {
                Event::Start(element) if element.name() == "si" => {
                    text.clear();
                    events.in_record = true;
                    read_rich_text(&mut events, &mut text)?;
                    events.in_record = false;
                    self.push(&text)?;
                }
                Event::Eof => return Ok(()),
                _ => {}
            }
        }
    }

    fn push(&mut self, text: &str) -> io::Result<()> {
        let start = self.text.length as u64;
        self.text.append(text.as_bytes())?;
        self.bounds.append(&(start << 32 | self.text.length as u64).to_le_bytes())
    }

    pub fn get(&mut self, index: &str) -> Result<&str> {
        let index = index.trim().parse::<usize>().ok().filter(|index| *index < self.bounds.length / 8);
        let at = 8 * index.ok_or_else(|| damaged("a cell refers to a text that it does not hold"))?;
        let bounds = u64::from_le_bytes(self.bounds.get(at, at + 8)?.try_into().map_err(damaged)?);
        let bytes = self.text.get((bounds >> 32) as usize, bounds as u32 as usize)?;
        std::str::from_utf8(bytes).map_err(damaged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_read_the_same_from_memory_and_from_disk() {
        let texts: Vec<String> = (0..3000).map(|n| format!("é{n}").repeat(n % 7 * (n % 400))).collect();
        let mut strings = SharedStrings::with_room(1000);
        texts.iter().for_each(|text| strings.push(text).unwrap());
        for index in (0..3000).chain((0..3000).rev().step_by(7)) {
            assert_eq!(strings.get(&index.to_string()).unwrap(), texts[index]);
        }
        assert!(strings.get("3000").is_err());
    }

    #[test]
    fn an_escaped_escape_stays_text() {
        let mut text = "_x000D_ a_x000D_b _x005F_x000D_ _xD83D__xDE00_ _xyz".to_owned();
        decode_escapes(&mut text, 7);
        assert_eq!(text, "_x000D_ a\rb _x000D_ 😀 _xyz");
    }
}
