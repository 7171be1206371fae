//! Names the kinds of file that Fleet reads, and says which parsing rules apply to each. Their readers are in
//! `fleet_formats`.
//!
//! No `match` here has a wildcard, so a new variant does not compile until each method handles it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FileType {
    Excel,
    Csv,
    Json,
    Jsonl,
    Xml,
    Parquet,
}

impl FileType {
    /// The order breaks ties when a file's type is guessed: CSV before JSON Lines, and JSON before XML.
    pub const ALL: [Self; 6] = [Self::Excel, Self::Csv, Self::Json, Self::Jsonl, Self::Xml, Self::Parquet];

    /// The file type that a manifest calls `name`, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|file_type| file_type.name().eq_ignore_ascii_case(name))
    }

    /// The name by which manifests, contracts and hashes spell the file type.
    pub fn name(self) -> &'static str {
        match self {
            Self::Excel => "excel",
            Self::Csv => "csv",
            Self::Json => "json",
            Self::Jsonl => "jsonl",
            Self::Xml => "xml",
            Self::Parquet => "parquet",
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Excel => "xlsx",
            Self::Csv => "csv",
            Self::Json => "json",
            Self::Jsonl => "jsonl",
            Self::Xml => "xml",
            Self::Parquet => "parquet",
        }
    }

    /// Lists every name for a message, as `a, b or c`.
    pub fn choices() -> String {
        let [others @ .., last] = Self::ALL.map(Self::name);
        format!("{} or {last}", others.join(", "))
    }

    /// Whether the file is a grid of rows and columns. In a grid, columns have positions, and every file has
    /// all of them. A manifest must say whether a grid has a header.
    pub fn is_grid(self) -> bool {
        match self {
            Self::Excel | Self::Csv => true,
            Self::Json | Self::Jsonl | Self::Xml | Self::Parquet => false,
        }
    }

    /// Whether a value is text because its sender said so: by quotes in JSON, or by the column's type in Parquet.
    pub fn marks_text(self) -> bool {
        match self {
            Self::Json | Self::Jsonl | Self::Parquet => true,
            Self::Excel | Self::Csv | Self::Xml => false,
        }
    }

    /// Whether the file is text, which has an encoding and is read from front to back. Any other is read from disk.
    pub fn is_text(self) -> bool {
        match self {
            Self::Csv | Self::Json | Self::Jsonl | Self::Xml => true,
            Self::Excel | Self::Parquet => false,
        }
    }

    /// Whether the file is a workbook. A manifest must name its sheet.
    pub fn is_workbook(self) -> bool {
        match self {
            Self::Excel => true,
            Self::Csv | Self::Json | Self::Jsonl | Self::Xml | Self::Parquet => false,
        }
    }

    /// Whether the file is text with a delimiter between its cells. A manifest must give that and the encoding.
    pub fn is_delimited(self) -> bool {
        match self {
            Self::Csv => true,
            Self::Excel | Self::Json | Self::Jsonl | Self::Xml | Self::Parquet => false,
        }
    }

    /// Whether the records lie somewhere inside one document, at a `record_path`.
    pub fn has_record_path(self) -> bool {
        match self {
            Self::Json | Self::Xml => true,
            Self::Excel | Self::Csv | Self::Jsonl | Self::Parquet => false,
        }
    }
}

impl fmt::Display for FileType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.name().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::variant_names;

    #[test]
    fn all_holds_every_variant_under_its_stored_name() {
        assert_eq!(variant_names::<FileType>(), FileType::ALL.map(FileType::name));
        assert_eq!(FileType::choices(), "excel, csv, json, jsonl, xml or parquet");
    }
}
