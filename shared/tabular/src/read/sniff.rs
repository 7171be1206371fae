//! Works out how a file should be declared, for a sender who has not said.

use std::io::Read;

use encoding_rs::{Encoding, UTF_8};
use fleet_model::{FileType, Parsing};

use super::encoding::{self, OLE_SIGNATURE, Utf8Watch, ZIP_SIGNATURE};
use super::{delimiter, excel};
use crate::Input;
use crate::error::Result;

const SAMPLE_BYTES: u64 = 256 << 10;

/// Guesses the rules for `input`. `usual` is how earlier files were declared: it settles what the
/// bytes leave open, such as the encoding of plain ASCII, so that a guess is not taken for drift.
pub fn sniff(
    input: &dyn Input,
    name: &str,
    file_type: Option<FileType>,
    usual: Option<&Parsing>,
) -> Result<Parsing> {
    let mut head = Vec::new();
    input.stream()?.take(SAMPLE_BYTES).read_to_end(&mut head)?;
    let whole = (head.len() as u64) < SAMPLE_BYTES;
    let preview = encoding::evident(&head).unwrap_or(UTF_8).decode(&head).0;
    let file_type = file_type.unwrap_or_else(|| type_of(&head, &preview, name));
    let usual = usual.filter(|usual| usual.file_type == file_type);
    let mut parsing = Parsing::of(file_type);
    parsing.has_header =
        file_type.is_grid().then(|| usual.and_then(|usual| usual.has_header).unwrap_or(true));
    if file_type == FileType::Excel {
        let names = excel::sheet_names(input.file()?)?;
        let usual = usual.and_then(|usual| usual.sheet_name.as_ref()).filter(|name| names.contains(name));
        parsing.sheet_name = usual.or(names.first()).cloned();
        return Ok(parsing);
    }
    let usual_encoding =
        usual.and_then(|usual| usual.encoding.as_deref()).and_then(fleet_model::encoding_named);
    // XML states its own encoding.
    if file_type != FileType::Xml || usual_encoding.is_some() {
        let encoding = encoding_of(input, &head, usual_encoding)?;
        parsing.encoding =
            (file_type == FileType::Csv || encoding != UTF_8).then(|| encoding.name().to_owned());
        let text = encoding.decode(&head).0;
        let usual = usual.and_then(|usual| usual.delimiter.as_deref());
        let fits = |usual: &&str| {
            delimiter::stated(&text).is_none() && delimiter::rather_than(usual, &text, whole, true).is_none()
        };
        let delimiter = usual.filter(fits).unwrap_or_else(|| delimiter::likeliest(&text, whole));
        parsing.delimiter = Some(delimiter.to_owned());
    }
    Ok(parsing.normalized())
}

fn type_of(head: &[u8], text: &str, name: &str) -> FileType {
    if head.starts_with(ZIP_SIGNATURE) || head.starts_with(OLE_SIGNATURE) {
        return FileType::Excel;
    }
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let is_object = |line: &str| line.trim_start().starts_with('{') && super::compact_json(line).is_some();
    let has_an_object_per_line = lines.next().is_some_and(is_object) && lines.next().is_some();
    match (
        name.rsplit('.').next().unwrap_or("").to_ascii_lowercase().as_str(),
        text.trim_start().chars().next(),
    ) {
        ("csv" | "tsv", _) => FileType::Csv,
        ("jsonl" | "ndjson", first) if first != Some('[') => FileType::Jsonl,
        _ if has_an_object_per_line => FileType::Jsonl,
        ("json", _) | (_, Some('{' | '[')) => FileType::Json,
        ("xml", _) | (_, Some('<')) => FileType::Xml,
        _ => FileType::Csv,
    }
}

/// Reads on until the bytes are not UTF-8: the first accent may be on the last line.
fn encoding_of(
    input: &dyn Input,
    head: &[u8],
    usual: Option<&'static Encoding>,
) -> Result<&'static Encoding> {
    if let Some(evident) = encoding::evident(head) {
        return Ok(evident);
    }
    let code_page = usual.filter(|&usual| usual != UTF_8 && !encoding::is_utf16(usual));
    let (mut stream, mut watch, mut chunk) = (input.stream()?, Utf8Watch::default(), Vec::new());
    while stream.by_ref().take(SAMPLE_BYTES).read_to_end(&mut chunk)? > 0 {
        watch.feed(&chunk);
        if watch.is_ruled_out() {
            return Ok(code_page.unwrap_or_else(|| encoding::guess(&chunk)));
        }
        chunk.clear();
    }
    Ok(code_page.filter(|&usual| !watch.is_utf8_rather_than(usual)).unwrap_or(UTF_8))
}
