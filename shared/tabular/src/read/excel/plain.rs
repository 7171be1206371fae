//! Takes the cells and strings that are written in the usual way straight from the XML's text.

use crate::read::xml::events::plain_text;

/// Its attributes `r`, `s` and `t`, and what it holds.
pub struct PlainCell<'a> {
    pub attributes: [Option<&'a str>; 3],
    pub value: &'a str,
    pub is_inline: bool,
}

/// `<c r="A1" s="2" t="s"><v>7</v></c>` or the like, and the text after it.
#[inline]
pub fn cell(text: &str) -> Option<(PlainCell<'_>, &str)> {
    let (mut rest, mut attributes) = (text.strip_prefix("<c")?, [None; 3]);
    while let [b' ', name @ b'r'..=b't', b'=', b'"', after @ ..] = rest.as_bytes() {
        let length = after.iter().position(|byte| !byte.is_ascii_alphanumeric())?;
        attributes[usize::from(name - b'r')] = Some(&rest[4..4 + length]);
        rest = rest[4 + length..].strip_prefix('"')?;
    }
    let (value, rest, is_inline) = match rest.strip_prefix("><v>") {
        Some(inside) => plain_text(inside)
            .and_then(|(value, rest)| Some((value, rest.strip_prefix("</v></c>")?, false)))?,
        None => match rest.strip_prefix("><is>") {
            Some(inside) => {
                run(inside).and_then(|(value, rest)| Some((value, rest.strip_prefix("</is></c>")?, true)))?
            }
            None => ("", rest.strip_prefix("/>")?, false),
        },
    };
    Some((PlainCell { attributes, value, is_inline }, rest))
}

/// `<si><t>text</t></si>`, and the text after it.
#[inline]
pub fn shared_string(text: &str) -> Option<(&str, &str)> {
    run(text.strip_prefix("<si>")?).and_then(|(value, rest)| Some((value, rest.strip_prefix("</si>")?)))
}

#[inline]
fn run(text: &str) -> Option<(&str, &str)> {
    let (value, rest) =
        plain_text(text.strip_prefix("<t>").or_else(|| text.strip_prefix("<t xml:space=\"preserve\">"))?)?;
    Some((value, rest.strip_prefix("</t>")?))
}
