//! Defines the rules by which a file's bytes are read, and gives each rule one spelling.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::names::quoted;
use crate::{FileType, encoding_named};

const MAX_DELIMITER_CHARS: usize = 4;

/// How a file is read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Parsing {
    pub file_type: FileType,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sheet_name: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub has_header: Option<bool>,
    /// Where the records are in JSON or XML, such as `/results/*` or `/catalog/book`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record_path: Option<String>,
    /// How many empty columns lie left of a table that has no header.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_margin: Option<usize>,
}

impl Parsing {
    /// Rules that give the file type and nothing else.
    pub fn of(file_type: FileType) -> Self {
        Self {
            file_type,
            sheet_name: None,
            delimiter: None,
            encoding: None,
            has_header: None,
            record_path: None,
            left_margin: None,
        }
    }

    /// The same rules, each in its one spelling, without those that do not apply to the file type.
    ///
    /// A delimiter or an encoding that is not understood is kept as it is written.
    pub fn normalized(&self) -> Self {
        let file_type = self.file_type;
        let mut normalized = Self::of(file_type);

        if file_type.is_workbook() {
            normalized.sheet_name = self.sheet_name.clone();
        } else {
            normalized.encoding = self.encoding.as_deref().map(normalized_encoding);
        }
        if file_type.is_delimited() {
            normalized.delimiter = self.delimiter.as_deref().map(normalized_delimiter);
        }
        if file_type.has_record_path() {
            normalized.record_path = self.record_path.clone();
        }
        if file_type.is_grid() {
            normalized.has_header = self.has_header;
            if self.left_margin != Some(0) {
                normalized.left_margin = self.left_margin;
            }
        }
        normalized
    }
}

impl fmt::Display for Parsing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.file_type.name())?;
        if let Some(encoding) = &self.encoding {
            write!(f, ", {encoding}")?;
        }
        if let Some(delimiter) = &self.delimiter {
            write!(f, ", delimiter {}", quoted(delimiter))?;
        }
        if let Some(sheet_name) = &self.sheet_name {
            write!(f, ", sheet {}", quoted(sheet_name))?;
        }
        if let Some(record_path) = &self.record_path {
            write!(f, ", records at {}", quoted(record_path))?;
        }
        if self.has_header == Some(false) {
            f.write_str(", no header")?;
        }
        Ok(())
    }
}

fn normalized_encoding(name: &str) -> String {
    match encoding_named(name) {
        Some(encoding) => encoding.name().to_owned(),
        None => name.to_owned(),
    }
}

fn normalized_delimiter(name: &str) -> String {
    delimiter_named(name).unwrap_or(name).to_owned()
}

/// The delimiter that `name` spells, if it can be one. A tab may also be written as `\t` or `tab`.
pub fn delimiter_named(name: &str) -> Option<&str> {
    if name == "\\t" || name.eq_ignore_ascii_case("tab") {
        return Some("\t");
    }

    let has_allowed_length = (1..=MAX_DELIMITER_CHARS).contains(&name.chars().count());
    if !has_allowed_length || name.contains(is_barred_from_delimiter) {
        return None;
    }
    Some(name)
}

fn is_barred_from_delimiter(character: char) -> bool {
    matches!(character, '"' | '\r' | '\n' | '\0') || character.is_ascii_alphanumeric()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn with_every_rule(file_type: FileType) -> Parsing {
        Parsing {
            file_type,
            sheet_name: Some("May".into()),
            delimiter: Some("TAB".into()),
            encoding: Some("utf8".into()),
            has_header: Some(false),
            record_path: Some("/a".into()),
            left_margin: Some(2),
        }
    }

    #[test]
    fn only_the_rules_that_apply_to_a_file_type_are_kept() {
        let cases = [
            (
                FileType::Excel,
                json!({"file_type": "excel", "sheet_name": "May", "has_header": false, "left_margin": 2}),
            ),
            (
                FileType::Csv,
                json!({
                    "file_type": "csv", "delimiter": "\t", "encoding": "UTF-8", "has_header": false,
                    "left_margin": 2,
                }),
            ),
            (FileType::Json, json!({"file_type": "json", "encoding": "UTF-8", "record_path": "/a"})),
            (FileType::Jsonl, json!({"file_type": "jsonl", "encoding": "UTF-8"})),
            (FileType::Xml, json!({"file_type": "xml", "encoding": "UTF-8", "record_path": "/a"})),
        ];
        for (file_type, expected) in cases {
            assert_eq!(json!(with_every_rule(file_type).normalized()), expected);
        }
    }

    #[test]
    fn the_rules_are_shown_as_one_list() {
        let shown = with_every_rule(FileType::Csv).to_string();
        assert_eq!(shown, r#"csv, utf8, delimiter "TAB", sheet "May", records at "/a", no header"#);
    }

    #[test]
    fn a_delimiter_is_short_and_has_no_letter_digit_quote_or_line_break() {
        let cases = [
            (";", Some(";")),
            ("~||~", Some("~||~")),
            ("\\t", Some("\t")),
            ("Tab", Some("\t")),
            ("", None),
            ("|||||", None),
            ("x", None),
            ("\"", None),
            ("\n", None),
        ];
        for (name, delimiter) in cases {
            assert_eq!(delimiter_named(name), delimiter, "{name:?}");
        }
    }
}
