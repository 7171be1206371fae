//! Decides when two spellings are the same column name.

use unicode_normalization::UnicodeNormalization;

const ZERO_WIDTH_SPACE: char = '\u{200b}';
const BYTE_ORDER_MARK: char = '\u{feff}';

/// The form in which column names are compared, so that case, spacing and Unicode form make no difference.
/// It is also the form in which a name goes into a `schema_hash`.
pub fn comparable(name: &str) -> String {
    let mut comparable = String::with_capacity(name.len());
    for character in name.nfkc() {
        if !is_invisible(character) {
            comparable.extend(character.to_lowercase());
        }
    }
    comparable
}

fn is_invisible(character: char) -> bool {
    character.is_whitespace() || character == ZERO_WIDTH_SPACE || character == BYTE_ORDER_MARK
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn header_names_compare_without_case_spacing_or_unicode_form() {
        assert_eq!(comparable(" Pre\u{301}nom\u{a0} Usuel"), comparable("prénom usuel"));
        assert_ne!(comparable("first_name"), comparable("first name"));
    }
}
