//! Spells a name from a file as a warehouse wants it.

/// Spells any name in lowercase ASCII words that are joined by underscores. The result may be empty.
pub fn snake_case(name: &str) -> String {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        let starts_camel_case_word = c.is_uppercase() && previous.is_lowercase();
        if starts_camel_case_word {
            spaced.push(' ');
        }
        match c {
            '%' => spaced.push_str(" pct "),
            '#' => spaced.push_str(" no "),
            _ => spaced.push(c),
        }
        previous = c;
    }

    let ascii = deunicode::deunicode(&spaced).to_ascii_lowercase();
    let words: Vec<&str> =
        ascii.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("_")
}
