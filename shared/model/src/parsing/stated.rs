//! Combines what a sender states of a file with what is guessed of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::layout::Guess;
use super::rules::Parsing;

/// The rules that a sender gives to a command or to the API. Any of them may be left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Stated {
    pub sheet_name: Option<String>,
    pub delimiter: Option<String>,
    pub encoding: Option<String>,
    pub has_header: Option<bool>,
    pub header_row: Option<u64>,
    pub header_rows: Option<usize>,
    pub record_path: Option<String>,
}

impl Stated {
    /// Takes these rules, and the `earlier` ones for the rest. The rules for the header go together.
    pub fn over(self, earlier: Self) -> Self {
        let places_header =
            self.has_header.is_some() || self.header_row.is_some() || self.header_rows.is_some();
        let header = if places_header { &self } else { &earlier };
        Self {
            has_header: header.has_header,
            header_row: header.header_row,
            header_rows: header.header_rows,
            sheet_name: self.sheet_name.or(earlier.sheet_name),
            delimiter: self.delimiter.or(earlier.delimiter),
            encoding: self.encoding.or(earlier.encoding),
            record_path: self.record_path.or(earlier.record_path),
        }
    }

    /// Takes the stated rules, and the `found` ones for the rest. Those are listed as guessed.
    pub fn complete(self, found: Parsing) -> Parsing {
        let places_header = self.header_row.is_some() || self.header_rows.is_some();
        let has_header = if places_header { self.has_header.or(Some(true)) } else { self.has_header };

        let rules = [
            (Guess::SheetName, self.sheet_name.is_none() && found.sheet_name.is_some()),
            (Guess::Delimiter, self.delimiter.is_none() && found.delimiter.is_some()),
            (Guess::Encoding, self.encoding.is_none() && found.encoding.is_some()),
            (Guess::HasHeader, has_header.is_none() && found.has_header.is_some()),
        ];
        let guessed = rules.into_iter().filter(|(_, is_guessed)| *is_guessed).map(|(rule, _)| rule).collect();

        let parsing = Parsing {
            sheet_name: self.sheet_name.or(found.sheet_name),
            delimiter: self.delimiter.or(found.delimiter),
            encoding: self.encoding.or(found.encoding),
            has_header: has_header.or(found.has_header),
            header_row: self.header_row,
            header_rows: self.header_rows,
            record_path: self.record_path,
            ..found
        };
        Parsing { guessed, ..parsing.normalized() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FileType;

    #[test]
    fn only_what_was_not_stated_is_listed_as_guessed() {
        let found = Parsing {
            delimiter: Some(",".into()),
            encoding: Some("UTF-8".into()),
            has_header: Some(false),
            ..Parsing::of(FileType::Csv)
        };
        let stated = Stated { delimiter: Some(";".into()), header_row: Some(3), ..Stated::default() };

        let parsing = stated.complete(found);
        assert_eq!(parsing.guessed, [Guess::Encoding]);
        assert_eq!(parsing.to_string(), r#"csv, UTF-8, delimiter ";", header in row 3"#);
    }
}
