//! Reads a workbook's text, which may be split into formatted runs and may hold escapes.

use crate::error::Result;
use crate::xml::events::{Event, Events};

/// The length of an escape such as `_x000D_`.
const ESCAPE_BYTES: usize = 7;

/// Appends the text of the `<si>` or `<is>` that just started. Phonetic hints are not part of the text.
pub fn read_rich_text(events: &mut Events, out: &mut String) -> Result<()> {
    let depth = events.depth();
    let start = out.len();
    while events.depth() >= depth {
        if let Event::Start(element) = events.next()? {
            match element.name() {
                "t" => events.read_text(out)?,
                "rPh" => events.skip_element()?,
                _ => {}
            }
        }
    }
    decode_escapes(out, start);
    Ok(())
}

/// Decodes each `_xHHHH_` from `start` on. That is how a workbook stores the characters that XML cannot.
pub fn decode_escapes(text: &mut String, start: usize) {
    let may_have_escape = text.as_bytes()[start..].windows(2).any(|pair| pair == b"_x");
    if !may_have_escape {
        return;
    }

    let encoded = text.split_off(start);
    let mut rest = encoded.as_str();
    while let Some(first) = rest.chars().next() {
        if let Some(decoded) = decode_escape(rest) {
            text.push(decoded);
            rest = &rest[ESCAPE_BYTES * decoded.len_utf16()..];
        } else {
            text.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
}

/// Decodes the escape at the start of `text`, together with the next one if they are a surrogate pair.
fn decode_escape(text: &str) -> Option<char> {
    let first = code_unit(text)?;
    if let Some(character) = char::from_u32(u32::from(first)) {
        return Some(character);
    }
    let second = code_unit(&text[ESCAPE_BYTES..])?;
    char::decode_utf16([first, second]).next()?.ok()
}

fn code_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix("_x")?.get(..5)?.strip_suffix('_')?;
    // `from_str_radix` would accept a sign.
    if digits.starts_with('+') {
        return None;
    }
    u16::from_str_radix(digits, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escaped_escape_stays_text() {
        let mut text = "_x000D_ a_x000D_b _x005F_x000D_ _xD83D__xDE00_ _xyz".to_owned();
        decode_escapes(&mut text, 7);
        assert_eq!(text, "_x000D_ a\rb _x000D_ 😀 _xyz");
    }
}
