//! How names from customers are compared, shown, and turned into names that a warehouse accepts.

use unicode_normalization::UnicodeNormalization;

use crate::Digest;

/// The form in which column names are compared: without case, spacing or Unicode form.
pub fn comparable(name: &str) -> String {
    let invisible = |c: &char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}');
    name.nfkc().filter(|c| !invisible(c)).flat_map(char::to_lowercase).collect()
}

/// At most `chars` characters of `text`, with an ellipsis if it was cut.
pub fn shortened(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `text` with its control characters spelled out, so that it cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// A customer's text as a message shows it.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(&shortened(text, 80)))
}

/// The first few of `items`, and how many more there are.
pub fn listed(items: impl IntoIterator<Item = String>, most: usize, separator: &str) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).collect::<Vec<_>>().join(separator);
    match items.count() {
        0 => shown,
        more => format!("{shown}{separator}and {more} more"),
    }
}

/// An id as a name in Redshift or Glue. Both fold case and allow few characters, so an id that had
/// to change gets a hash of its exact spelling, and two ids never share a name.
pub fn folded(id: &str) -> String {
    let plain: String =
        id.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' }).collect();
    // Only a hashed name has a double underscore, so none can be imitated by an unhashed one.
    if plain == id && !id.contains("__") && id.len() <= 40 {
        return plain;
    }
    format!("{}__{}", &plain[..plain.len().min(28)], Digest::of(id.as_bytes()).prefix(10))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn header_names_compare_without_case_spacing_or_unicode_form() {
        assert_eq!(comparable(" Pre\u{301}nom\u{a0} Usuel"), comparable("prénom usuel"));
        assert_ne!(comparable("first_name"), comparable("first name"));
    }

    #[test]
    fn ids_that_a_warehouse_would_fold_together_stay_apart() {
        assert_eq!(folded("acme_1"), "acme_1");
        let names = ["acme_1", "Acme_1", "acme-1", "acme.1", &folded("acme-1")].map(folded);
        assert_eq!(std::collections::BTreeSet::from(names).len(), 5);
    }
}
