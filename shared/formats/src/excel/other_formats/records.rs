//! Takes the fields of a record in one of Excel's two binary formats, from front to back.

use encoding_rs::UTF_16LE;

use crate::error::Result;
use crate::excel::errors::damaged;

/// The bytes that have not been taken yet.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| damaged("one of its records is cut short"))
    }

    /// Takes a little-endian number of up to four bytes.
    pub fn number(&mut self, byte_count: usize) -> Result<u32> {
        Ok(self.bytes(byte_count)?.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte)))
    }

    pub fn utf16(&mut self, unit_count: u32) -> Result<String> {
        Ok(UTF_16LE.decode_without_bom_handling(self.bytes(2 * unit_count as usize)?).0.into_owned())
    }
}
