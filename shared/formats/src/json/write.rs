//! Writes text as a JSON string.

use super::strings::first_special;

const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";

/// Appends `text` to `out` in quotes, and escapes only what JSON requires.
#[inline(always)]
pub fn write_string(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    let mut rest = text.as_bytes();
    while let Some(at) = first_special(rest) {
        out.extend_from_slice(&rest[..at]);
        write_escape(rest[at], out);
        rest = &rest[at + 1..];
    }
    out.extend_from_slice(rest);
    out.push(b'"');
}

fn write_escape(special: u8, out: &mut Vec<u8>) {
    match special {
        b'\n' => out.extend_from_slice(b"\\n"),
        b'\r' => out.extend_from_slice(b"\\r"),
        b'\t' => out.extend_from_slice(b"\\t"),
        b'"' => out.extend_from_slice(b"\\\""),
        b'\\' => out.extend_from_slice(b"\\\\"),
        control => write_unicode_escape(control, out),
    }
}

fn write_unicode_escape(byte: u8, out: &mut Vec<u8>) {
    out.extend_from_slice(b"\\u00");
    out.push(HEX_DIGITS[usize::from(byte / 16)]);
    out.push(HEX_DIGITS[usize::from(byte % 16)]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_quotes_backslashes_and_control_characters_are_escaped() {
        let mut out = Vec::new();
        write_string("é/\"\\\n\r\t\u{8}\u{1f}", &mut out);
        assert_eq!(String::from_utf8(out).unwrap(), r#""é/\"\\\n\r\t\u0008\u001f""#);
    }
}
