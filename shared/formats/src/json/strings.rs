//! Finds the bytes that are special within a JSON string, and decodes JSON that the scanner has accepted.

use wide::u8x16;

/// The length of an escape such as `\u00e9`.
const UNICODE_ESCAPE_BYTES: usize = 6;

/// Multiplying a byte by this repeats it in each of a word's eight bytes.
const EACH_BYTE: u64 = u64::from_le_bytes([1; 8]);

/// Returns the index of the first quote, backslash or control character. It looks at 16 bytes at a time.
#[inline(always)]
pub fn first_special(bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    while let Some(vector) = bytes[at..].first_chunk() {
        if let Some(offset) = first_special_in_vector(vector) {
            return Some(at + offset);
        }
        at += 16;
    }
    if let Some(offset) = bytes[at..].first_chunk().and_then(first_special_in_word) {
        return Some(at + offset);
    }

    // The last eight bytes overlap some that were searched already, which is cheaper than going byte by byte.
    match bytes.last_chunk() {
        Some(word) => first_special_in_word(word).map(|offset| bytes.len() - 8 + offset),
        None => bytes.iter().position(|&byte| byte < b' ' || byte == b'"' || byte == b'\\'),
    }
}

#[inline(always)]
fn first_special_in_vector(vector: &[u8; 16]) -> Option<usize> {
    let vector = u8x16::from_array(*vector);
    let controls = vector.min(u8x16::splat(b' ' - 1)).simd_eq(vector);
    let marks =
        (controls | vector.simd_eq(u8x16::splat(b'"')) | vector.simd_eq(u8x16::splat(b'\\'))).to_bitmask();
    if marks == 0 { None } else { Some(marks.trailing_zeros() as usize) }
}

#[inline(always)]
fn first_special_in_word(word: &[u8; 8]) -> Option<usize> {
    let word = u64::from_le_bytes(*word);
    let controls = mark_bytes_below(word, b' ');
    // The exclusive or turns the wanted byte into zero, which is the only byte below 1.
    let quotes = mark_bytes_below(word ^ repeated(b'"'), 1);
    let backslashes = mark_bytes_below(word ^ repeated(b'\\'), 1);

    let marks = (controls | quotes | backslashes) & repeated(0x80);
    if marks == 0 { None } else { Some(marks.trailing_zeros() as usize / 8) }
}

/// Sets the top bit of the first byte that is below `bound`, and of no byte before it. The other bits, and
/// the bytes after that one, mean nothing.
#[inline(always)]
fn mark_bytes_below(word: u64, bound: u8) -> u64 {
    word.wrapping_sub(repeated(bound)) & !word
}

#[inline(always)]
fn repeated(byte: u8) -> u64 {
    EACH_BYTE * u64::from(byte)
}

/// Appends the decoded text of a scanned string to `out`.
///
/// It stops and returns false at half of a surrogate pair, which is no character.
#[inline]
pub fn unescape(raw: &str, out: &mut String) -> bool {
    let mut rest = raw;
    while let Some(backslash) = memchr::memchr(b'\\', rest.as_bytes()) {
        out.push_str(&rest[..backslash]);
        rest = &rest[backslash..];

        let letter = rest.as_bytes()[1];
        if letter == b'u' {
            let Some(character) = decode_unicode_escape(rest) else {
                return false;
            };
            out.push(character);
            rest = &rest[UNICODE_ESCAPE_BYTES * character.len_utf16()..];
        } else {
            out.push(decode_short_escape(letter));
            rest = &rest[2..];
        }
    }
    out.push_str(rest);
    true
}

#[inline]
fn decode_short_escape(letter: u8) -> char {
    match letter {
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        other => char::from(other),
    }
}

/// Decodes the `\uXXXX` at the start of `text`, together with the next one if they are a surrogate pair.
#[inline]
fn decode_unicode_escape(text: &str) -> Option<char> {
    let first = code_unit(text)?;
    if let Some(character) = char::from_u32(u32::from(first)) {
        return Some(character);
    }
    let second = code_unit(&text[UNICODE_ESCAPE_BYTES..])?;
    char::decode_utf16([first, second]).next()?.ok()
}

#[inline]
fn code_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix("\\u")?.get(..4)?;
    u16::from_str_radix(digits, 16).ok()
}

/// Whether a string in scanned JSON holds half of a surrogate pair.
#[inline]
pub fn has_lone_surrogate(json: &str) -> bool {
    json.contains("\\u") && !unescape(json, &mut String::new())
}

/// Appends scanned JSON to `out`, without the white space between its tokens.
#[inline]
pub fn strip_space(json: &str, out: &mut String) {
    let mut in_string = false;
    let mut is_escaped = false;
    let mut copy_from = 0;
    for (at, byte) in json.bytes().enumerate() {
        if !in_string && byte.is_ascii_whitespace() {
            out.push_str(&json[copy_from..at]);
            copy_from = at + 1;
        }
        if byte == b'"' && !is_escaped {
            in_string = !in_string;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    out.push_str(&json[copy_from..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_special_byte_is_found_at_every_place() {
        for length in 1..44 {
            for place in 0..length {
                for byte in 0..=u8::MAX {
                    let mut bytes = vec![b'a'; length];
                    bytes[place] = byte;
                    let is_special = byte < b' ' || byte == b'"' || byte == b'\\';
                    let expected = if is_special { Some(place) } else { None };
                    assert_eq!(first_special(&bytes), expected, "{bytes:?}");
                }
            }
        }
    }

    #[test]
    fn escapes_are_decoded_unless_they_are_half_of_a_pair() {
        let cases = [
            (r#"a\n\"\\\/"#, Some("a\n\"\\/")),
            (r"\u00e9\u0041", Some("éA")),
            (r"\ud83d\ude00!", Some("😀!")),
            (r"\ud83d!", None),
            (r"\ud83d\u0041", None),
            (r"\ude00\ude00", None),
        ];
        for (raw, expected) in cases {
            let mut out = String::new();
            let decoded = if unescape(raw, &mut out) { Some(out.as_str()) } else { None };
            assert_eq!(decoded, expected, "{raw}");
        }
    }
}
