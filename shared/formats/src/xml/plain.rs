//! Takes the simplest XML straight from the text, which is much faster than parsing it.
//!
//! If anything less simple is next, or the text stops too soon, these functions return `None` and leave it
//! to the parser.

/// An element with no attributes that holds only plain text.
#[derive(Debug, PartialEq)]
pub struct Leaf<'a> {
    pub name: &'a str,
    pub value: &'a str,
    /// The text after the element.
    pub rest: &'a str,
}

/// Splits `text` before the next tag, if what comes first needs no decoding: it has no reference, and no CR
/// to normalize.
#[inline(always)]
pub fn split_at_tag(text: &str) -> Option<(&str, &str)> {
    let end = text.bytes().position(|byte| matches!(byte, b'<' | b'&' | b'\r'))?;
    if text.as_bytes()[end] == b'<' { Some(text.split_at(end)) } else { None }
}

/// Reads the `<name>value</name>` or `<name/>` at the start of `text`.
#[inline]
pub fn leaf(text: &str) -> Option<Leaf<'_>> {
    let tag = text.strip_prefix('<')?;
    let name_length = tag.bytes().position(|byte| !is_plain_name_byte(byte))?;
    if name_length == 0 {
        return None;
    }
    let (name, after_name) = tag.split_at(name_length);
    if let Some(rest) = after_name.strip_prefix("/>") {
        return Some(Leaf { name, value: "", rest });
    }

    let content = after_name.strip_prefix('>')?;
    let (value, end_tag) = split_at_tag(content)?;
    let rest = end_tag.strip_prefix("</")?.strip_prefix(name)?.strip_prefix('>')?;
    Some(Leaf { name, value, rest })
}

#[inline(always)]
fn is_plain_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_complete_leaf_that_needs_no_decoding_is_taken() {
        assert_eq!(leaf("<a>1</a><b>"), Some(Leaf { name: "a", value: "1", rest: "<b>" }));
        assert_eq!(leaf("<a.b/>x"), Some(Leaf { name: "a.b", value: "", rest: "x" }));

        for text in ["<a>1</a", "<a>1</ab>", "<a>&amp;</a>", "<a>\r</a>", "<a b='1'/>", "<n:a/>", "</a>"] {
            assert_eq!(leaf(text), None, "{text}");
        }
    }
}
