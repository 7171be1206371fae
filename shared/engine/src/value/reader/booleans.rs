//! Reads the cells of a `boolean` column.

use fleet_formats::Kind;
use fleet_model::contract::Column;

use crate::value::violation::{Violation, violation};

pub struct BooleanReader {
    true_words: Words,
    false_words: Words,
}

impl BooleanReader {
    pub fn new(column: &Column) -> Self {
        Self {
            true_words: Words { standard: "true", listed: column.true_values.clone() },
            false_words: Words { standard: "false", listed: column.false_values.clone() },
        }
    }

    #[inline]
    pub fn read(&self, kind: Kind, text: &str) -> Result<bool, Box<Violation>> {
        if self.true_words.contains(kind, text) {
            return Ok(true);
        }
        if self.false_words.contains(kind, text) {
            return Ok(false);
        }
        let expected = format!("{} or {}", self.true_words.describe(), self.false_words.describe());
        violation("type", "is not a boolean", expected)
    }
}

/// The words for one of the two values. Letter case does not matter.
struct Words {
    standard: &'static str,
    /// The column's own words. They replace the standard word, except in a cell that is a native boolean.
    listed: Vec<String>,
}

impl Words {
    #[inline(always)]
    fn contains(&self, kind: Kind, text: &str) -> bool {
        let accepts_standard = self.listed.is_empty() || kind == Kind::Boolean;
        if accepts_standard && text.eq_ignore_ascii_case(self.standard) {
            return true;
        }
        !self.listed.is_empty() && self.lists(text)
    }

    fn lists(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.listed.iter().any(|word| word.to_lowercase() == text)
    }

    fn describe(&self) -> String {
        if self.listed.is_empty() { self.standard.to_owned() } else { self.listed.join(", ") }
    }
}
