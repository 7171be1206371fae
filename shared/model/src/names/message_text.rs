//! Makes customers' text, lists and counts fit to show in a message.

const MAX_QUOTED_CHARS: usize = 80;

/// At most `max_chars` characters of `text`, followed by an ellipsis if it was cut.
pub fn shortened(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `text` with its control characters spelled out, so that it cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A customer's text as a message shows it: shortened, printable and in double quotes.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(&shortened(text, MAX_QUOTED_CHARS)))
}

/// Joins the first `max_shown` of `items`, and says how many more there are.
pub fn listed(items: impl IntoIterator<Item = String>, max_shown: usize, separator: &str) -> String {
    let mut shown = Vec::new();
    let mut left_out: usize = 0;
    for item in items {
        if shown.len() < max_shown {
            shown.push(item);
        } else {
            left_out += 1;
        }
    }

    let list = shown.join(separator);
    if left_out == 0 {
        return list;
    }
    format!("{list}{separator}and {left_out} more")
}

/// A message as it is shown to someone who writes no manifest, contract or command.
///
/// A message names such settings only in parentheses that open with a backtick, and those are left out. A customer's
/// own text is in double quotes, and is kept whatever it holds.
pub fn without_settings(message: &str) -> String {
    let mut plain = String::with_capacity(message.len());
    let mut is_quoted = false;
    let mut depth = 0;
    for (index, character) in message.char_indices() {
        if depth > 0 {
            depth += i32::from(character == '(') - i32::from(character == ')');
        } else if !is_quoted && message[index..].starts_with("(`") {
            depth = 1;
            plain.truncate(plain.trim_end().len());
        } else {
            is_quoted ^= character == '"';
            plain.push(character);
        }
    }
    plain
}

/// Writes a count with commas between its thousands, as in `1,520`.
pub fn grouped(count: u64) -> String {
    if count < 1000 {
        return count.to_string();
    }
    format!("{},{:03}", grouped(count / 1000), count % 1000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_by_characters_and_not_by_bytes() {
        for (text, expected) in [("", ""), ("æøå", "æøå"), ("æøåx", "æøå…")] {
            assert_eq!(shortened(text, 3), expected);
        }
    }

    #[test]
    fn quoted_text_has_no_control_characters() {
        assert_eq!(quoted("a\tb\u{1b}"), r#""a\tb\u{1b}""#);
    }

    #[test]
    fn a_long_list_says_how_many_items_are_left_out() {
        for (count, expected) in [(0, ""), (2, "1, 2"), (5, "1, 2, and 3 more")] {
            let items = (1..=count).map(|number: u32| number.to_string());
            assert_eq!(listed(items, 2, ", "), expected);
        }
    }

    #[test]
    fn only_the_names_of_settings_are_left_out_of_a_message() {
        let cases = [
            ("Say which row it is (`header_row`, `--header-row`).", "Say which row it is."),
            ("It may (`partition_by` on CAST(day AS DATE)) be so", "It may be so"),
            ("\"a (`b`)\" is bad (expected a date)", "\"a (`b`)\" is bad (expected a date)"),
        ];
        for (message, expected) in cases {
            assert_eq!(without_settings(message), expected);
        }
    }

    #[test]
    fn a_count_is_grouped_in_thousands() {
        for (count, expected) in [(0, "0"), (999, "999"), (1000, "1,000"), (12_005_040, "12,005,040")] {
            assert_eq!(grouped(count), expected);
        }
    }
}
