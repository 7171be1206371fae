//! Takes the cells and strings that are written in the usual way straight from the XML's text.
//!
//! If anything else is next, or the text stops too soon, these functions return `None` and leave it to the
//! parser. Otherwise they return what they read, and the text after it.

use super::cell::CellAttributes;
use crate::xml::plain::split_at_tag;

pub struct PlainCell<'a> {
    pub attributes: CellAttributes<'a>,
    pub value: &'a str,
    /// Whether the value is an inline string, which is text whatever the attributes say.
    pub is_inline_string: bool,
}

/// Reads `<c r="A1" s="2" t="s"><v>7</v></c>`, the same with an inline string, or an empty `<c r="A1"/>`.
#[inline]
pub fn cell(text: &str) -> Option<(PlainCell<'_>, &str)> {
    let (attributes, after_attributes) = cell_attributes(text.strip_prefix("<c")?)?;

    if let Some(content) = after_attributes.strip_prefix("><v>") {
        let (value, end_tags) = split_at_tag(content)?;
        let rest = end_tags.strip_prefix("</v></c>")?;
        return Some((PlainCell { attributes, value, is_inline_string: false }, rest));
    }
    if let Some(content) = after_attributes.strip_prefix("><is>") {
        let (value, end_tags) = text_element(content)?;
        let rest = end_tags.strip_prefix("</is></c>")?;
        return Some((PlainCell { attributes, value, is_inline_string: true }, rest));
    }
    let rest = after_attributes.strip_prefix("/>")?;
    Some((PlainCell { attributes, value: "", is_inline_string: false }, rest))
}

/// Reads the attributes `r`, `s` and `t`, in any order, if their values have only letters and digits.
#[inline(always)]
fn cell_attributes(mut text: &str) -> Option<(CellAttributes<'_>, &str)> {
    const VALUE_START: usize = " r=\"".len();

    let mut attributes = CellAttributes::default();
    while let [b' ', name @ b'r'..=b't', b'=', b'"', after_quote @ ..] = text.as_bytes() {
        let value_end = VALUE_START + after_quote.iter().position(|byte| !byte.is_ascii_alphanumeric())?;
        let value = Some(&text[VALUE_START..value_end]);
        match *name {
            b'r' => attributes.reference = value,
            b's' => attributes.style = value,
            _ => attributes.storage = value,
        }
        text = text[value_end..].strip_prefix('"')?;
    }
    Some((attributes, text))
}

/// Reads `<si><t>text</t></si>`.
#[inline]
pub fn shared_string(text: &str) -> Option<(&str, &str)> {
    let (value, end_tag) = text_element(text.strip_prefix("<si>")?)?;
    Some((value, end_tag.strip_prefix("</si>")?))
}

/// Reads `<t>text</t>`.
#[inline]
fn text_element(text: &str) -> Option<(&str, &str)> {
    let content = text.strip_prefix("<t>").or_else(|| text.strip_prefix("<t xml:space=\"preserve\">"))?;
    let (value, end_tag) = split_at_tag(content)?;
    Some((value, end_tag.strip_prefix("</t>")?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_complete_cell_in_the_usual_spelling_is_taken() {
        let cases = [
            (r#"<c r="A1" s="2" t="s"><v>7</v></c>"#, Some("7")),
            (r#"<c t="inlineStr"><is><t xml:space="preserve"> a</t></is></c>"#, Some(" a")),
            (r#"<c r="A1"/>"#, Some("")),
            (r#"<c r="A1"><f>1+1</f><v>2</v></c>"#, None),
            (r#"<c r="A1" cm="1"><v>2</v></c>"#, None),
            (r#"<c r="A1"><v>2</v></c"#, None),
            ("<col/>", None),
        ];
        for (text, expected) in cases {
            assert_eq!(cell(text).map(|(found, _)| found.value), expected, "{text}");
        }
    }
}
