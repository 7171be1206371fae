//! Guesses where a piece of a JSON document can be cut between two records, from its end alone.

use super::strings::first_special;

/// How much of the text is looked at. The guess may be wrong if the records are longer and hold lists of objects.
const TAIL_BYTES: usize = 4 << 10;

/// Returns the start of the last object that follows a comma, among the least deeply nested ones.
pub fn likely_cut(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = start_of_some_object(bytes, bytes.len().saturating_sub(TAIL_BYTES))
        .or_else(|| start_of_some_object(bytes, 0))?;

    let mut cut = at;
    let mut cut_depth = 0_isize;
    let mut depth = 0_isize;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => at = closing_quote(bytes, at),
            b'{' | b'[' => {
                if byte == b'{' && depth <= cut_depth && follows_comma(bytes, at) {
                    cut = at;
                    cut_depth = depth;
                }
                depth += 1;
            }
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    Some(cut)
}

/// A string can hold a comma and a brace, but a quote after them would be escaped.
fn start_of_some_object(bytes: &[u8], from: usize) -> Option<usize> {
    let mut braces = memchr::memchr_iter(b'{', &bytes[from..]).map(|found| from + found);
    braces.find(|&at| follows_comma(bytes, at) && bytes[at + 1..].trim_ascii_start().starts_with(b"\""))
}

fn follows_comma(bytes: &[u8], at: usize) -> bool {
    bytes[..at].trim_ascii_end().ends_with(b",")
}

/// Returns the end of the text if the string is not closed.
fn closing_quote(bytes: &[u8], opening: usize) -> usize {
    let mut at = opening + 1;
    while let Some(ahead) = bytes.get(at..).and_then(first_special) {
        at += ahead;
        if bytes[at] != b'\\' {
            return at;
        }
        at += 2;
    }
    bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_avoids_nested_lists_and_strings() {
        let cases = [
            (r#"[{"a":1}, {"a":2}, {"a":"#, Some(r#"{"a":"#)),
            (r#"{"n":1},{"n":2}]}, {"a":3,"b":[{"n":4},{"n":5}"#, Some(r#"{"a":3,"b":[{"n":4},{"n":5}"#)),
            (r#"1},{"a":"x\",{","b":2"#, Some(r#"{"a":"x\",{","b":2"#)),
            (r#"[{"a":1}"#, None),
        ];
        for (text, expected) in cases {
            assert_eq!(likely_cut(text).map(|cut| &text[cut..]), expected, "{text}");
        }
    }
}
