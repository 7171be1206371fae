//! Defines what a manifest says of its data file.
//!
//! The doc comments on the struct's fields are published in `docs/schemas/manifest.json`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::names::plain_extension;
use crate::parsing::{Guess, Stated};
use crate::{Compression, Digest, FileType, Parsing, paths};

/// The workbooks that are read as `excel`, besides `.xlsx`.
const OTHER_WORKBOOK_EXTENSIONS: [&str; 3] = ["xls", "xlsb", "ods"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DataFile {
    pub file_name: String,
    /// Starts with `source/`.
    pub relative_path: String,
    /// Required unless the version is `auto`. Under `auto`, no field below is required either.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_type: Option<FileType>,
    /// How the file is compressed. The other fields, but for `sha256`, describe what it inflates to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compression: Option<Compression>,
    /// Required for Excel.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sheet_name: Option<String>,
    /// Required for Excel and CSV.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub has_header: Option<bool>,
    /// The sheet's row, or the file's line, in which the header starts. Fleet finds it unless it is given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header_row: Option<u64>,
    /// How many rows the header has, from 1 to 3.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header_rows: Option<usize>,
    /// Required for CSV.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// Required for CSV.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<String>,
    /// Where the records are, in JSON or XML that holds more than one list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record_path: Option<String>,
    /// The fields above that were worked out from the file. The version's contract may overrule them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guessed: Vec<Guess>,
    /// The number of data rows, without the header.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row_count: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sha256: Option<Digest>,
}

impl DataFile {
    /// Describes a file by its name alone.
    pub fn named(file_name: &str) -> Self {
        Self { file_name: file_name.into(), relative_path: paths::source_file(file_name), ..Self::default() }
    }

    /// Describes the same file by the rules that its sender has stated, and no others.
    pub fn stating(self, file_type: Option<FileType>, stated: Stated) -> Self {
        let Stated { sheet_name, delimiter, encoding, has_header, header_row, header_rows, record_path } =
            stated;
        Self {
            file_type,
            sheet_name,
            delimiter,
            encoding,
            has_header,
            header_row,
            header_rows,
            record_path,
            guessed: Vec::new(),
            ..self
        }
    }

    /// Describes the same file by these rules.
    pub fn read_by(self, parsing: Parsing) -> Self {
        let Parsing {
            sheet_name,
            delimiter,
            encoding,
            has_header,
            header_row,
            header_rows,
            record_path,
            guessed,
            ..
        } = parsing;
        let file_type = Some(parsing.file_type);
        Self {
            file_type,
            sheet_name,
            delimiter,
            encoding,
            has_header,
            header_row,
            header_rows,
            record_path,
            guessed,
            ..self
        }
    }

    /// The rules that are given and were not guessed.
    pub fn stated(&self) -> Stated {
        let is_stated = |rule: Guess| !self.guessed.contains(&rule);
        Stated {
            sheet_name: self.sheet_name.clone().filter(|_| is_stated(Guess::SheetName)),
            delimiter: self.delimiter.clone().filter(|_| is_stated(Guess::Delimiter)),
            encoding: self.encoding.clone().filter(|_| is_stated(Guess::Encoding)),
            has_header: self.has_header.filter(|_| is_stated(Guess::HasHeader)),
            header_row: self.header_row,
            header_rows: self.header_rows,
            record_path: self.record_path.clone(),
        }
    }

    /// The declared rules for reading the file, in normalized spelling. A file of no known type counts as CSV.
    pub fn parsing(&self) -> Parsing {
        let declared = Parsing {
            sheet_name: self.sheet_name.clone(),
            delimiter: self.delimiter.clone(),
            encoding: self.encoding.clone(),
            has_header: self.has_header,
            record_path: self.record_path.clone(),
            header_row: self.header_row,
            header_rows: self.header_rows,
            ..Parsing::of(self.file_type.unwrap_or(FileType::Csv))
        };
        Parsing { guessed: self.guessed.clone(), ..declared.normalized() }
    }

    /// The extension under which a copy of the file opens in the right program, such as `xls` or `csv.gz`.
    pub fn extension(&self) -> String {
        let Some(file_type) = self.file_type else { return plain_extension(&self.file_name) };
        let name = self.file_name.to_ascii_lowercase();
        let is_in_name = |extension: &&str| name.rsplit('.').take(2).any(|part| part == *extension);
        let inner = match OTHER_WORKBOOK_EXTENSIONS.into_iter().find(is_in_name) {
            Some(extension) if file_type.is_workbook() && !name.ends_with(".xlsx") => extension,
            _ => file_type.extension(),
        };
        match self.compression {
            Some(compression) => compression.extension_around(inner),
            None => inner.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extension_follows_the_type_and_the_compression() {
        let cases = [
            ("export.txt", Some(FileType::Csv), None, "csv"),
            ("export.gz", Some(FileType::Csv), Some(Compression::Gzip), "csv.gz"),
            ("Stock.XLS", Some(FileType::Excel), None, "xls"),
            ("stock.xls.xlsx", Some(FileType::Excel), None, "xlsx"),
            ("stock.xls", Some(FileType::Csv), None, "csv"),
            ("stock.ods.zst", Some(FileType::Excel), Some(Compression::Zstd), "ods.zst"),
            ("stock.zip", Some(FileType::Excel), Some(Compression::Zip), "zip"),
            ("scan.PDF", None, None, "pdf"),
            ("scan", None, None, "bin"),
        ];
        for (name, file_type, compression, expected) in cases {
            assert_eq!(
                DataFile { file_type, compression, ..DataFile::named(name) }.extension(),
                expected,
                "{name}"
            );
        }
    }
}
