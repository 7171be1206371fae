//! Recognizes the files that pass for a format that Fleet reads, and says what they are.

use encoding_rs::UTF_8;
use fleet_model::FileType;
use fleet_model::contract::Contract;

use crate::encoding::{self, PARQUET_SIGNATURE};
use crate::error::{Error, ErrorKind, Position, Result};

/// How many of a file's first bytes are looked at.
pub const SIGNATURE_BYTES: u64 = 4096;

const SPREADSHEET_ML_NAMESPACE: &str = "urn:schemas-microsoft-com:office:spreadsheet";
/// The root elements of the documents that are refused here.
const FOREIGN_ROOTS: [&str; 8] = ["html", "workbook", "table", "meta", "style", "div", "head", "body"];

/// Refuses a file that starts with `head` if it is Parquet, a web page or a SpreadsheetML workbook.
pub fn refuse(head: &[u8], declared: FileType) -> Result<()> {
    let Some(what) = describe(head) else { return Ok(()) };
    let message = format!("The file cannot be read as {declared}, since it is {what}.");
    Err(Error::unreadable(ErrorKind::Mismatch, Position::WholeFile, message))
}

/// Does as [`refuse`] for a file that starts with `text`, unless its contract was approved for such a document.
pub fn refuse_text(text: &str, declared: FileType, contract: Option<&Contract>) -> Result<()> {
    let approved_path = contract.and_then(|contract| contract.source.as_ref()?.record_path.as_deref());
    let approved_root = approved_path.and_then(|path| path.split('/').nth(1));
    if approved_root.is_some_and(|root| FOREIGN_ROOTS.contains(&root.to_ascii_lowercase().as_str())) {
        return Ok(());
    }
    let head = &text[..text.floor_char_boundary(SIGNATURE_BYTES as usize)];
    refuse(head.as_bytes(), declared)
}

fn describe(head: &[u8]) -> Option<&'static str> {
    if head.starts_with(PARQUET_SIGNATURE) {
        return Some("a Parquet file");
    }
    let text = encoding::evident(head).unwrap_or(UTF_8).decode(head).0.to_ascii_lowercase();
    let root = root_name(&text)?;
    if root == "workbook" && text.contains(SPREADSHEET_ML_NAMESPACE) {
        return Some("an Excel 2003 XML workbook (SpreadsheetML). Open it in Excel and save it as .xlsx");
    }

    let has_tag = |name: &str| text.contains(&format!("<{name}>")) || text.contains(&format!("<{name} "));
    let is_fragment = FOREIGN_ROOTS.contains(&root) && has_tag("tr") && (has_tag("td") || has_tag("th"));
    if root == "html" || is_fragment {
        return Some(
            "a web page (HTML). If it holds the table, open it in Excel and save it as .xlsx or CSV",
        );
    }
    None
}

/// Returns the name of the first element, without its prefix, if the text starts with markup.
fn root_name(mut text: &str) -> Option<&str> {
    loop {
        let tag = text.trim_start().strip_prefix('<')?;
        if tag.starts_with("!doctype html") {
            return Some("html");
        }
        if !tag.starts_with(['?', '!']) {
            let name = tag.split(|c: char| c.is_whitespace() || c == '>').next()?;
            return name.rsplit(':').next();
        }
        let end = if tag.starts_with("!--") { "-->" } else { ">" };
        text = tag.split_once(end)?.1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_foreign_file_is_named() {
        let workbook =
            format!("<?xml version='1.0'?><!-- a > b --><ss:Workbook xmlns:ss='{SPREADSHEET_ML_NAMESPACE}'>");
        let cases = [
            ("\u{feff}\n<!DOCTYPE html><p>Sign in", Some("HTML")),
            ("<TABLE border=1><TR><TD>a", Some("HTML")),
            (workbook.as_str(), Some("SpreadsheetML")),
            ("PAR1\x15\x04", Some("Parquet")),
            ("PAR1,PAR2\n1,2", None),
            ("<table><row><a>1</a></row></table>", None),
            ("<table><track><theme>a</theme></track></table>", None),
            ("<Workbook><Book/></Workbook>", None),
            ("id,page\n1,<html>", None),
        ];
        for (text, expected) in cases {
            let found = describe(text.as_bytes());
            assert_eq!(found.is_some(), expected.is_some(), "{text}");
            assert!(found.unwrap_or("").contains(expected.unwrap_or("")), "{text}");
        }
    }
}
