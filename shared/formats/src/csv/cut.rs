//! Guesses where a piece of delimited text can be cut between two records, from its last lines alone.

/// Returns the end of the last line whose line break does not seem to lie within quotes.
pub fn likely_cut(text: &str, delimiter: &str) -> Option<usize> {
    // A CR at the very end may be the first half of a CRLF.
    let mut bytes = text.strip_suffix('\r').unwrap_or(text).as_bytes();
    loop {
        let line_break = memchr::memrchr2(b'\n', b'\r', bytes)?;
        match open_quote(&bytes[..line_break], delimiter.as_bytes()) {
            Some(opening) => bytes = &bytes[..opening],
            None => return Some(line_break + 1),
        }
    }
}

/// Returns the index of the last quote that is not doubled, if it stands at the start of a field.
fn open_quote(mut bytes: &[u8], delimiter: &[u8]) -> Option<usize> {
    loop {
        let last_quote = memchr::memrchr(b'"', bytes)?;
        let quotes = bytes[..=last_quote].iter().rev().take_while(|&&byte| byte == b'"').count();
        bytes = &bytes[..last_quote + 1 - quotes];
        if quotes % 2 == 1 {
            let starts_field =
                bytes.ends_with(delimiter) || matches!(bytes.last(), None | Some(b'\n' | b'\r'));
            return if starts_field { Some(bytes.len()) } else { None };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_avoids_the_line_breaks_within_quotes() {
        let cases = [
            ("a,b\nc,d\ne", Some("a,b\nc,d\n")),
            ("a,b\r\nc,d\r", Some("a,b\r\n")),
            ("a,b\nc,\"d\ne\n", Some("a,b\n")),
            ("a,b\nc,\"\"\"d\"\"\ne", Some("a,b\n")),
            ("a,\"b\nc\"\nd", Some("a,\"b\nc\"\n")),
            ("a,\"\"\nd", Some("a,\"\"\n")),
            ("a,5\" disk\nd", Some("a,5\" disk\n")),
            ("a,b", None),
        ];
        for (text, expected) in cases {
            assert_eq!(likely_cut(text, ",").map(|cut| &text[..cut]), expected, "{text:?}");
        }
    }
}
