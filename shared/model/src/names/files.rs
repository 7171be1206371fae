//! What the name of a sender's file says: whether it is clutter, and which dataset takes it.

use std::fmt;
use std::str::FromStr;

use globset::{Glob, GlobBuilder};
use serde::{Deserialize, Serialize};

use super::message_text::quoted;

const MAX_EXTENSION_BYTES: usize = 8;
const MAX_PATTERN_BYTES: usize = 200;

/// The extensions under which programs write a file that they rename once it is whole.
const UNFINISHED_EXTENSIONS: [&str; 6] = ["part", "filepart", "partial", "tmp", "temp", "crdownload"];

/// The files and folders that operating systems add unasked, besides hidden ones.
const SYSTEM_NAMES: [&str; 3] = ["__macosx", "thumbs.db", "desktop.ini"];

/// The last segment of a path or a key.
pub fn file_name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The extension in lower case, or `bin` if it is not plain enough to be part of one of Fleet's keys.
pub fn plain_extension(path: &str) -> String {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_plain = (1..=MAX_EXTENSION_BYTES).contains(&extension.len())
        && extension.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if is_plain { extension.to_ascii_lowercase() } else { "bin".into() }
}

/// Whether the path is that of a folder, or of a file that is hidden, half sent, or Office's lock on another.
pub fn is_clutter(path: &str) -> bool {
    let is_hidden = |name: &str| {
        name.starts_with('.') || SYSTEM_NAMES.iter().any(|system| name.eq_ignore_ascii_case(system))
    };
    let is_unfinished =
        |extension: &str| UNFINISHED_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known));
    path.ends_with('/')
        || path.split('/').any(is_hidden)
        || file_name_of(path).starts_with("~$")
        || path.rsplit_once('.').is_some_and(|(_, extension)| is_unfinished(extension))
}

/// A glob that a file's own name is held to, in any letter case.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct FilePattern(String);

impl FilePattern {
    pub fn matches(&self, file_name: &str) -> bool {
        glob_of(&self.0).is_ok_and(|glob| glob.compile_matcher().is_match(file_name.to_lowercase()))
    }
}

/// The glob's own option for letter case knows only ASCII, so both sides are put in lower case.
fn glob_of(pattern: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(&pattern.to_lowercase()).empty_alternates(true).build()
}

impl TryFrom<String> for FilePattern {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        if pattern.is_empty() || pattern.len() > MAX_PATTERN_BYTES || pattern.contains('/') {
            return Err(format!(
                "expected a pattern for a file's name, such as sales_*.csv, with no folder and at most \
                 {MAX_PATTERN_BYTES} bytes"
            ));
        }
        match glob_of(&pattern) {
            Ok(_) => Ok(Self(pattern)),
            Err(error) => Err(format!("{} is not a pattern: {}", quoted(&pattern), error.kind())),
        }
    }
}

impl FromStr for FilePattern {
    type Err = String;

    fn from_str(pattern: &str) -> Result<Self, String> {
        pattern.to_owned().try_into()
    }
}

impl fmt::Display for FilePattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_and_unfinished_files_are_clutter() {
        let clutter = [
            "a/",
            ".a.csv",
            ".git/a.csv",
            "__MACOSX/a.csv",
            "x/~$a.xlsx",
            "a.csv.FilePart",
            "a.1f.partial",
            "Thumbs.db",
            "a.csv.crdownload",
        ];
        for path in clutter {
            assert!(is_clutter(path), "{path}");
        }
        for path in ["a.csv", "tmp", "part", "x.tmp/a.csv", "parts.csv", "~a.csv", "a.part.csv"] {
            assert!(!is_clutter(path), "{path}");
        }
    }

    #[test]
    fn a_pattern_matches_the_whole_name_in_any_letter_case() {
        let cases = [
            ("sales_*.csv", "SALES_0602.CSV", true),
            ("sales_*.csv", "old_sales_1.csv", false),
            ("sales_*.csv", "sales_1.csv.gz", false),
            ("sales_*.csv{,.gz}", "sales_1.csv.gz", true),
            ("lön*", "LÖN mars.xlsx", true),
            ("day_[0-9]?.*", "day_07.json", true),
        ];
        for (pattern, name, expected) in cases {
            assert_eq!(pattern.parse::<FilePattern>().unwrap().matches(name), expected, "{pattern} {name}");
        }
        for pattern in ["", "in/*.csv", "[a"] {
            assert!(pattern.parse::<FilePattern>().is_err(), "{pattern}");
        }
    }
}
