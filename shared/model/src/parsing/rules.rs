//! Defines the rules by which a file's bytes are read, and gives each rule one spelling.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::layout::{Guess, NamedFields, RecordForm, SkipRule, SuspectRows, TotalRow, Unpivot};
use crate::names::quoted;
use crate::{FileType, encoding_named};

const MAX_DELIMITER_CHARS: usize = 4;
pub const MAX_HEADER_ROWS: usize = 3;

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
    /// The sheet's row, or the file's line, in which the header starts. A header that has moved is found by its names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header_row: Option<u64>,
    /// How many rows the header has, from 1 to 3.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header_rows: Option<usize>,
    /// Leaves out the notes below the table.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skip_notes: bool,
    /// Leaves out a row that repeats the header.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skip_repeated_header: bool,
    /// Unless set, such a row is loaded with a warning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspect_rows: Option<SuspectRows>,
    /// Reads a number in a format such as `00000-0000` as the text that Excel shows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub zero_masks: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record_form: Option<RecordForm>,
    /// Where a JSON document lists the columns of records that are arrays, such as `/columns/*`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub names_path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub named_fields: Option<NamedFields>,
    /// Makes a column of the `xsi:type` by which XML elements differ.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub xsi_type: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total_row: Option<TotalRow>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skip_rows: Vec<SkipRule>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unpivot: Option<Unpivot>,
    /// The name of an array or a repeated element, each item of which makes a row.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explode: Option<String>,
    /// The rules of an upload that its contract may overrule. Only the manifest stores them.
    #[serde(skip)]
    pub guessed: Vec<Guess>,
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
            header_row: None,
            header_rows: None,
            skip_notes: false,
            skip_repeated_header: false,
            suspect_rows: None,
            zero_masks: false,
            record_form: None,
            names_path: None,
            named_fields: None,
            xsi_type: false,
            total_row: None,
            skip_rows: Vec::new(),
            unpivot: None,
            explode: None,
            guessed: Vec::new(),
        }
    }

    /// The same rules, with those that every proposal sets. A contract without them reads as it always has.
    pub fn for_proposal(&self) -> Self {
        let parsing = Self {
            skip_notes: true,
            skip_repeated_header: true,
            suspect_rows: self.suspect_rows.or(Some(SuspectRows::Reject)),
            zero_masks: true,
            xsi_type: true,
            ..self.clone()
        };
        parsing.normalized()
    }

    /// The rules for a file that is declared as `self` and held to a contract with the rules `approved`. The
    /// contract gives all that a manifest cannot, and where the header is expected unless the manifest says so.
    pub fn under(&self, approved: &Self) -> Self {
        let parsing = Self {
            file_type: self.file_type,
            sheet_name: self.sheet_name.clone(),
            delimiter: self.delimiter.clone(),
            encoding: self.encoding.clone(),
            has_header: self.has_header,
            record_path: self.record_path.clone(),
            header_row: self.header_row.or(approved.header_row),
            header_rows: self.header_rows.or(approved.header_rows),
            ..approved.clone()
        };
        parsing.normalized()
    }

    /// Whether both leave out the same total and the same other rows.
    pub fn leaves_out_as(&self, other: &Self) -> bool {
        self.total_row == other.total_row && self.skip_rows == other.skip_rows
    }

    /// The same rules, each in its one spelling, without those that do not apply to the file type.
    ///
    /// A delimiter or an encoding that is not understood is kept as it is written.
    pub fn normalized(&self) -> Self {
        let file_type = self.file_type;
        let mut normalized = Self::of(file_type);

        if file_type.is_workbook() {
            normalized.sheet_name = self.sheet_name.clone();
            normalized.zero_masks = self.zero_masks;
        }
        if file_type.is_text() {
            normalized.encoding = self.encoding.as_deref().map(normalized_encoding);
        }
        if file_type.is_delimited() {
            normalized.delimiter = self.delimiter.as_deref().map(normalized_delimiter);
            normalized.suspect_rows = self.suspect_rows;
        }
        if file_type.has_record_path() {
            normalized.record_path = self.record_path.clone();
        }
        if file_type.is_grid() {
            normalized.has_header = self.has_header;
            if self.left_margin != Some(0) {
                normalized.left_margin = self.left_margin;
            }
            if self.has_header != Some(false) {
                normalized.header_row = self.header_row;
                normalized.header_rows = self.header_rows;
                normalized.skip_repeated_header = self.skip_repeated_header;
            }
            normalized.skip_notes = self.skip_notes;
        }
        if file_type == FileType::Json {
            normalized.record_form = self.record_form;
            normalized.names_path = self.names_path.clone();
        }
        if file_type == FileType::Xml {
            normalized.named_fields = self.named_fields.clone();
            normalized.xsi_type = self.xsi_type;
        }

        // These change which rows there are, so the checker refuses one that does not apply, and none is dropped.
        normalized.total_row = self.total_row.clone();
        normalized.skip_rows = self.skip_rows.clone();
        normalized.unpivot = self.unpivot.clone();
        normalized.explode = self.explode.clone();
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
        match (self.header_row, self.header_rows) {
            (Some(row), None | Some(1)) => write!(f, ", header in row {row}")?,
            (Some(row), Some(rows)) => write!(f, ", header of {rows} rows from row {row}")?,
            (None, Some(rows @ 2..)) => write!(f, ", header of {rows} rows")?,
            (None, _) => {}
        }
        if self.total_row.is_some() {
            f.write_str(", with a total row")?;
        }
        if let Some(name) = &self.explode {
            write!(f, ", a row for each of {}", quoted(name))?;
        }
        if let Some(unpivot) = &self.unpivot {
            write!(f, ", a row for each {}", quoted(&unpivot.names_to))?;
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
            sheet_name: Some("May".into()),
            delimiter: Some("TAB".into()),
            encoding: Some("utf8".into()),
            has_header: Some(false),
            record_path: Some("/a".into()),
            left_margin: Some(2),
            ..Parsing::of(file_type)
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
