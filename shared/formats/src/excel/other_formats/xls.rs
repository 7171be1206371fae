//! Surveys an `.xls` workbook, which is a list of records as [MS-XLS] describes them.

use std::io::{BufReader, Read};

use cfb::CompoundFile;
use encoding_rs::mem::decode_latin1;
use fleet_model::limits;

use super::records::Fields;
use super::survey::Survey;
use crate::error::{Error, ErrorKind, Position, Result};
use crate::excel::errors::{damaged, has_password};
use crate::shared_file::SharedFile;

const FORMULA: u32 = 0x06;
const END_OF_PART: u32 = 0x0a;
const PASSWORD: u32 = 0x2f;
const CONTINUATION: u32 = 0x3c;
const SHEET: u32 = 0x85;
const SHORT_NUMBERS: u32 = 0xbd;
const RICH_TEXT: u32 = 0xd6;
const STYLE: u32 = 0xe0;
const SHARED_STRINGS: u32 = 0xfc;
const SHARED_STRING_CELL: u32 = 0xfd;
const NUMBER: u32 = 0x203;
const TEXT: u32 = 0x204;
const BOOLEAN_OR_ERROR: u32 = 0x205;
const ARRAY_FORMULA: u32 = 0x221;
const SHORT_NUMBER: u32 = 0x27e;
const NUMBER_FORMAT: u32 = 0x41e;
const SHARED_FORMULA: u32 = 0x4bc;
const START_OF_PART: u32 = 0x809;

/// The version of the records from Excel 97 on, whose text is Unicode.
const EXCEL_97: u32 = 0x600;

/// The flags that follow the length of a text.
const HAS_WIDE_CHARACTERS: u32 = 1;
const HAS_PHONETICS: u32 = 4;
const HAS_FONT_RUNS: u32 = 8;

/// What the first part of the workbook says of the others, which are its sheets.
#[derive(Default)]
struct Contents {
    sheet_offsets: Vec<usize>,
    shared_string_bytes: Vec<u32>,
}

pub fn survey(file: SharedFile) -> Result<Survey> {
    let stream = read_stream(file)?;
    let mut survey = Survey::default();
    let contents = read_contents(Fields(&stream), &mut survey)?;
    let mut surveyed_bytes = 0;
    for &offset in &contents.sheet_offsets {
        let mut records = Fields(&stream);
        records.bytes(offset)?;
        survey.start_sheet()?;
        survey_sheet(&mut records, &contents, &mut survey)?;
        surveyed_bytes += stream.len() - offset - records.0.len();
        if surveyed_bytes > stream.len() {
            return Err(damaged("its sheets overlap"));
        }
    }
    Ok(survey)
}

fn read_stream(file: SharedFile) -> Result<Vec<u8>> {
    let mut container = CompoundFile::open(BufReader::new(file)).map_err(|error| {
    if error.raw_os_error().is_some() { return Error::Io(error); }
    let message = "The file starts as an .xls or an encrypted workbook, but is damaged or cut short. Save it again \
                   as .xlsx, without a password.";
    Error::unreadable(ErrorKind::Damaged, Position::WholeFile, message)
})?;
    if container.is_stream("EncryptedPackage") {
        return Err(has_password());
    }
    let Some(name) = ["Workbook", "Book"].into_iter().find(|name| container.is_stream(name)) else {
        let message = "The file is an Office document, but not a workbook.";
        return Err(Error::unreadable(ErrorKind::Mismatch, Position::WholeFile, message));
    };
    let mut stream = Vec::new();
    container.open_stream(name)?.take(limits::OTHER_WORKBOOK_BYTES).read_to_end(&mut stream)?;
    Ok(stream)
}

/// Returns the next record's type and its fields, or `None` at the end of the workbook.
fn next_record<'a>(records: &mut Fields<'a>) -> Result<Option<(u32, Fields<'a>)>> {
    if records.0.is_empty() {
        return Ok(None);
    }
    let kind = records.number(2)?;
    let length = records.number(2)?;
    Ok(Some((kind, Fields(records.bytes(length as usize)?))))
}

fn read_contents(mut records: Fields, survey: &mut Survey) -> Result<Contents> {
    let mut contents = Contents::default();
    let mut is_unicode = true;
    while let Some((kind, mut fields)) = next_record(&mut records)? {
        match kind {
            START_OF_PART => is_unicode = fields.number(2)? >= EXCEL_97,
            PASSWORD => return Err(has_password()),
            SHEET => contents.sheet_offsets.push(fields.number(4)? as usize),
            NUMBER_FORMAT => {
                let id = fields.number(2)?;
                survey.styles.add_format(Some(id), &format_code(fields, is_unicode)?)?;
            }
            STYLE => {
                let _font = fields.number(2)?;
                survey.styles.add_style(Some(fields.number(2)?))?;
            }
            SHARED_STRINGS => contents.shared_string_bytes = shared_string_bytes(fields, records)?,
            END_OF_PART => break,
            _ => {}
        }
    }
    Ok(contents)
}

/// Only a code's ASCII characters have a meaning, so the code page of an older workbook does not matter.
fn format_code(mut fields: Fields, is_unicode: bool) -> Result<String> {
    let length = fields.number(if is_unicode { 2 } else { 1 })?;
    if is_unicode && length > 0 && fields.number(1)? & HAS_WIDE_CHARACTERS != 0 {
        return fields.utf16(length);
    }
    Ok(decode_latin1(fields.bytes(length as usize)?).into_owned())
}

/// Returns how many bytes each shared string is stored in. The list goes on from `fields` in the `later` records.
fn shared_string_bytes<'a>(mut fields: Fields<'a>, mut later: Fields<'a>) -> Result<Vec<u32>> {
    let mut continuation =
        || Ok(next_record(&mut later)?.filter(|(kind, _)| *kind == CONTINUATION).map(|(_, fields)| fields));
    let cut_short = || damaged("its list of texts is cut short");
    let _counts = fields.bytes(8)?;
    let mut lengths = Vec::new();
    loop {
        while fields.0.is_empty() {
            let next: Result<Option<Fields>> = continuation();
            let Some(next) = next? else { return Ok(lengths) };
            fields = next;
        }
        let mut characters_left = fields.number(2)? as usize;
        let mut flags = fields.number(1)?;
        let run_count = if flags & HAS_FONT_RUNS != 0 { fields.number(2)? } else { 0 };
        let phonetic_bytes = if flags & HAS_PHONETICS != 0 { fields.number(4)? } else { 0 };

        let mut length = 0;
        loop {
            let width = if flags & HAS_WIDE_CHARACTERS != 0 { 2 } else { 1 };
            let count = characters_left.min(fields.0.len() / width);
            length += fields.bytes(count * width)?.len() as u32;
            characters_left -= count;
            if characters_left == 0 {
                break;
            }
            // A text that goes on in the next record says again how wide its characters are.
            fields = continuation()?.ok_or_else(cut_short)?;
            flags = fields.number(1)?;
        }
        lengths.push(length);

        let mut bytes_left = 4 * run_count as usize + phonetic_bytes as usize;
        while bytes_left > fields.0.len() {
            bytes_left -= fields.0.len();
            fields = continuation()?.ok_or_else(cut_short)?;
        }
        fields.bytes(bytes_left)?;
    }
}

fn survey_sheet(records: &mut Fields, contents: &Contents, survey: &mut Survey) -> Result<()> {
    // A chart on the sheet is a part within it.
    let mut depth = 0;
    let mut shared_formula_bytes = 0;
    while let Some((kind, mut fields)) = next_record(records)? {
        match kind {
            START_OF_PART => depth += 1,
            END_OF_PART if depth <= 1 => break,
            END_OF_PART => depth -= 1,
            _ if depth > 1 => {}
            SHARED_FORMULA | ARRAY_FORMULA => shared_formula_bytes = shared_formula_bytes.max(fields.0.len()),
            SHORT_NUMBERS => {
                let row = fields.number(2)?;
                let first_column = fields.number(2)?;
                // Each cell has two bytes for its style and four for its number.
                for (column, cell) in (first_column..).zip(fields.0.chunks_exact(6)) {
                    survey.add_cell(row, column, Some(Fields(cell).number(2)?))?;
                }
            }
            NUMBER | SHORT_NUMBER | FORMULA | SHARED_STRING_CELL | TEXT | RICH_TEXT | BOOLEAN_OR_ERROR => {
                let row = fields.number(2)?;
                let column = fields.number(2)?;
                let style = fields.number(2)?;
                let may_be_number = matches!(kind, NUMBER | SHORT_NUMBER | FORMULA);
                survey.add_cell(row, column, may_be_number.then_some(style))?;
                if kind == FORMULA {
                    survey.add_text(shared_formula_bytes as u64)?;
                } else if kind == SHARED_STRING_CELL {
                    let bytes = contents.shared_string_bytes.get(fields.number(4)? as usize);
                    // The cell would otherwise be read as an empty one.
                    survey.add_text(u64::from(*bytes.ok_or_else(|| damaged("a cell's text is missing"))?))?;
                }
            }
            _ => {}
        }
    }
    Ok(())
}
