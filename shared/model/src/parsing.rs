//! The rules by which a file's bytes are read, in one spelling each.

use std::fmt;

use encoding_rs::Encoding;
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
}

impl FileType {
    pub const ALL: [Self; 5] = [Self::Excel, Self::Csv, Self::Json, Self::Jsonl, Self::Xml];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        if self == Self::Excel { "excel" } else { self.extension() }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Excel => "xlsx",
            Self::Csv => "csv",
            Self::Json => "json",
            Self::Jsonl => "jsonl",
            Self::Xml => "xml",
        }
    }

    /// Whether columns have positions, and are all present in every file.
    pub fn is_grid(self) -> bool {
        matches!(self, Self::Excel | Self::Csv)
    }

    /// Whether the sender's quotes say that a value is text.
    pub fn is_json(self) -> bool {
        matches!(self, Self::Json | Self::Jsonl)
    }
}

impl fmt::Display for FileType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.name().fmt(f)
    }
}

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

    /// The same rules in their one spelling, without those that do not apply to the file type.
    pub fn normalized(&self) -> Self {
        let kind = self.file_type;
        let encoding = |name: &String| encoding_named(name).map_or(name.clone(), |e| e.name().to_owned());
        let delimiter = |name: &String| delimiter_named(name).unwrap_or(name).to_owned();
        Self {
            file_type: kind,
            sheet_name: self.sheet_name.clone().filter(|_| kind == FileType::Excel),
            delimiter: self.delimiter.as_ref().map(delimiter).filter(|_| kind == FileType::Csv),
            encoding: self.encoding.as_ref().map(encoding).filter(|_| kind != FileType::Excel),
            has_header: self.has_header.filter(|_| kind.is_grid()),
            record_path: self.record_path.clone().filter(|_| matches!(kind, FileType::Json | FileType::Xml)),
            left_margin: self.left_margin.filter(|&margin| margin > 0 && kind.is_grid()),
        }
    }
}

impl fmt::Display for Parsing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let named = |what: &str, text: &Option<String>| {
            text.as_deref().map(|text| format!("{what} {}", crate::names::quoted(text)))
        };
        let parts = [
            Some(self.file_type.to_string()),
            self.encoding.clone(),
            named("delimiter", &self.delimiter),
            named("sheet", &self.sheet_name),
            named("records at", &self.record_path),
            (self.has_header == Some(false)).then(|| "no header".into()),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

/// The delimiter that `name` spells, if it can be one.
pub fn delimiter_named(name: &str) -> Option<&str> {
    if name == "\\t" || name.eq_ignore_ascii_case("tab") {
        return Some("\t");
    }
    let usable = (1..=4).contains(&name.chars().count())
        && !name.contains(|c: char| matches!(c, '"' | '\r' | '\n' | '\0') || c.is_ascii_alphanumeric());
    usable.then_some(name)
}

/// The encoding that `name` spells, in the usual ways of browsers, Python, Java and Windows.
pub fn encoding_named(name: &str) -> Option<&'static Encoding> {
    let bare: String = name.to_ascii_lowercase().chars().filter(char::is_ascii_alphanumeric).collect();
    let page = ["windows", "win", "cp", "ms"].iter().find_map(|prefix| bare.strip_prefix(prefix));
    let label = match page.unwrap_or(&bare) {
        // Browsers read "ASCII" as windows-1252, which would garble UTF-8 without a word.
        "ascii" | "usascii" | "utf8" | "utf8sig" | "utf8bom" | "65001" => "utf-8".into(),
        "utf16" | "utf16le" | "utf16bom" | "ucs2" | "unicode" | "1200" => "utf-16le".into(),
        "utf16be" | "1201" => "utf-16be".into(),
        "ansi" => "windows-1252".into(),
        "932" | "shiftjis" => "shift_jis".into(),
        "936" => "gbk".into(),
        "949" | "euckr" => "euc-kr".into(),
        "950" => "big5".into(),
        "eucjp" => "euc-jp".into(),
        "macroman" => "macintosh".into(),
        "latin9" => "iso-8859-15".into(),
        page @ ("874" | "1250" | "1251" | "1252" | "1253" | "1254" | "1255" | "1256" | "1257" | "1258") => {
            format!("windows-{page}")
        }
        _ => bare.clone(),
    };
    [label.as_str(), name].into_iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encodings_are_known_by_their_usual_aliases() {
        let cases = [
            ("utf8", "UTF-8"),
            ("UTF-8-SIG", "UTF-8"),
            ("US-ASCII", "UTF-8"),
            ("latin-1", "windows-1252"),
            ("cp1250", "windows-1250"),
            ("ISO8859_2", "ISO-8859-2"),
            ("cp932", "Shift_JIS"),
            ("koi8_r", "KOI8-R"),
            ("cp866", "IBM866"),
        ];
        for (alias, name) in cases {
            assert_eq!(encoding_named(alias).map(Encoding::name), Some(name), "{alias}");
        }
        assert_eq!(encoding_named("ebcdic"), None);
    }
}
