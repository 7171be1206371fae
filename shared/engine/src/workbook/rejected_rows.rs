//! The first sheet of `errors.xlsx`: rejected rows in the sender's own columns, with each bad cell marked.

use std::collections::BTreeMap;

use fleet_model::contract::Contract;
use fleet_model::names::shortened;
use fleet_model::structure::Binding;
use rust_xlsxwriter::{
    Color, Format, FormatAlign, Note, Shape, ShapeFont, ShapeFormat, ShapeSolidFill, Worksheet, XlsxError,
};
use serde::Deserialize;

use super::cells::{NOT_TO_SEND_BACK, TEXT_FORMAT, fit_to_cell, heading_format, width_for};

pub const SHEET_NAME: &str = "Rejected rows";

const ROW_NUMBER_COLUMN: u16 = 0;
/// The column that says what to fix.
const ADVICE_COLUMN: u16 = 1;
const FIRST_DATA_COLUMN: u16 = 2;
/// Values that belong to no column of the contract are shown after its columns, up to this one. Excel has
/// 16,384 columns.
const MAX_COLUMNS: u16 = 16_000;

const ADVICE_CHARS_PER_LINE: usize = 70;
const MAX_ADVICE_LINES: usize = 25;
const LINE_HEIGHT_POINTS: f64 = 15.0;
/// The most characters with which an error says what was expected.
const MAX_EXPECTED_CHARS: usize = 300;
const MAX_SENTENCES_PER_NOTE: usize = 5;
const NOTE_WIDTH_PIXELS: u32 = 260;
const NOTICE_WIDTH_PIXELS: u32 = 590;
const NOTICE_HEIGHT_PIXELS: u32 = 44;
const HEADINGS_HEIGHT_PIXELS: u32 = 68;
const BAD_CELL_BACKGROUND: Color = Color::RGB(0xFFC7CE);
const BAD_CELL_FONT: Color = Color::RGB(0x9C0006);

/// One line of `rejected-rows.jsonl`.
#[derive(Deserialize)]
pub struct RejectedRow {
    /// The row's number in the sender's file.
    row: u64,
    /// The text of each cell, by the name of its column in the sender's file.
    pub values: serde_json::Map<String, serde_json::Value>,
    pub errors: Vec<StoredRowError>,
}

#[derive(Deserialize)]
pub struct StoredRowError {
    /// The column is absent if the row as a whole is malformed.
    column: Option<String>,
    /// The columns that an expression read, if one found the error. `problem` then starts with its name.
    columns: Option<Vec<String>>,
    problem: String,
    expected: String,
}

impl StoredRowError {
    /// Describes the error in words that follow the name of the column or of the value.
    fn description(&self) -> String {
        format!("{} (expected {})", self.problem, shortened(&self.expected, MAX_EXPECTED_CHARS))
    }

    pub fn marked_columns(&self) -> &[String] {
        self.columns.as_deref().unwrap_or(self.column.as_slice())
    }

    fn advice(&self) -> String {
        match (self.marked_columns(), &self.columns) {
            ([], _) => self.description(),
            (names, Some(_)) => format!("{}: {}", names.join(", "), self.description()),
            (names, None) => format!("{} {}", names.join(", "), self.description()),
        }
    }

    fn note(&self) -> String {
        let opening = if self.columns.is_some() { "With this value," } else { "The value" };
        format!("{opening} {}.", self.description())
    }
}

/// Fills `sheet` with `rows`. `omitted_rows` is the number of rejected rows that are not among them.
pub fn write_rejected_rows(
    sheet: &mut Worksheet,
    contract: &Contract,
    rows: &[RejectedRow],
    omitted_rows: u64,
) -> Result<(), XlsxError> {
    sheet.set_name(SHEET_NAME)?;
    sheet.set_freeze_panes(1, 1)?;
    write_headings(sheet, contract, rows)?;
    write_notice(sheet)?;

    let writer = RowWriter::new(contract);
    for (sheet_row, row) in (1..).zip(rows) {
        writer.write_row(sheet, sheet_row, row)?;
    }

    if omitted_rows > 0 {
        let notice = format!("{omitted_rows} more are not shown. rejected-rows.jsonl has them all.");
        let sheet_row = rows.len() as u32 + 1;
        sheet.write_string_with_format(sheet_row, ADVICE_COLUMN, notice, &heading_format())?;
    }
    Ok(())
}

/// The notice is a box above the headings, and takes no row, so that a program finds each cell where it expects it.
fn write_notice(sheet: &mut Worksheet) -> Result<(), XlsxError> {
    let notice = Shape::textbox()
        .set_text(NOT_TO_SEND_BACK)
        .set_font(&ShapeFont::new().set_bold().set_color(BAD_CELL_FONT))
        .set_format(&ShapeFormat::new().set_solid_fill(&ShapeSolidFill::new().set_color(BAD_CELL_BACKGROUND)))
        .set_width(NOTICE_WIDTH_PIXELS)
        .set_height(NOTICE_HEIGHT_PIXELS);
    sheet.set_row_height_pixels(0, HEADINGS_HEIGHT_PIXELS)?;
    sheet.insert_shape(0, ROW_NUMBER_COLUMN, &notice)?;
    Ok(())
}

fn write_headings(sheet: &mut Worksheet, contract: &Contract, rows: &[RejectedRow]) -> Result<(), XlsxError> {
    let heading = heading_format();
    sheet.write_string_with_format(0, ROW_NUMBER_COLUMN, "Row", &heading)?;
    sheet.set_column_width(ROW_NUMBER_COLUMN, 8)?;
    sheet.write_string_with_format(0, ADVICE_COLUMN, "What to fix", &heading)?;
    sheet.set_column_width(ADVICE_COLUMN, ADVICE_CHARS_PER_LINE as f64 + 6.0)?;

    for (sheet_column, column) in (FIRST_DATA_COLUMN..).zip(&contract.columns) {
        let name = &column.source_name;
        sheet.write_string_with_format(0, sheet_column, fit_to_cell(name), &heading)?;
        sheet.set_column_width(sheet_column, column_width(name, rows))?;
    }
    Ok(())
}

/// A width that suits both the column's name and its values in `rows`.
fn column_width(name: &str, rows: &[RejectedRow]) -> f64 {
    let mut width = width_for(name);
    for row in rows {
        if let Some(serde_json::Value::String(text)) = row.values.get(name) {
            width = width.max(width_for(text));
        }
    }
    width
}

struct RowWriter {
    binding: Binding,
    /// The first column of the sheet after those of the contract.
    first_extra_column: u16,
    number_format: Format,
    text_format: Format,
    bad_cell_format: Format,
}

impl RowWriter {
    fn new(contract: &Contract) -> Self {
        let top_aligned = Format::new().set_align(FormatAlign::Top);
        let text_format = top_aligned.clone().set_num_format(TEXT_FORMAT);
        let bad_cell_format =
            text_format.clone().set_background_color(BAD_CELL_BACKGROUND).set_font_color(BAD_CELL_FONT);
        Self {
            binding: Binding::of(contract),
            first_extra_column: FIRST_DATA_COLUMN + contract.columns.len() as u16,
            number_format: top_aligned.set_align(FormatAlign::Left),
            text_format,
            bad_cell_format,
        }
    }

    fn write_row(&self, sheet: &mut Worksheet, sheet_row: u32, row: &RejectedRow) -> Result<(), XlsxError> {
        sheet.write_number_with_format(sheet_row, ROW_NUMBER_COLUMN, row.row as f64, &self.number_format)?;
        self.write_advice(sheet, sheet_row, row)?;
        self.write_values(sheet, sheet_row, row)?;
        self.mark_bad_cells(sheet, sheet_row, row)
    }

    fn write_advice(
        &self,
        sheet: &mut Worksheet,
        sheet_row: u32,
        row: &RejectedRow,
    ) -> Result<(), XlsxError> {
        let advice: Vec<String> = row.errors.iter().map(StoredRowError::advice).collect();

        // LibreOffice does not fit a row to wrapped text by itself.
        let mut lines: usize = 0;
        for sentence in &advice {
            lines += sentence.chars().count().div_ceil(ADVICE_CHARS_PER_LINE);
        }
        let lines = lines.clamp(1, MAX_ADVICE_LINES);
        sheet.set_row_height(sheet_row, LINE_HEIGHT_POINTS * lines as f64 + 1.0)?;

        // An error of the whole row has no cell of its own to mark, so the advice is marked instead.
        let is_malformed = row.errors.iter().any(|error| error.column.is_none());
        let format = if is_malformed { &self.bad_cell_format } else { &self.text_format };
        let wrapped = format.clone().set_text_wrap();
        sheet.write_string_with_format(
            sheet_row,
            ADVICE_COLUMN,
            fit_to_cell(&advice.join("\n")),
            &wrapped,
        )?;
        Ok(())
    }

    fn write_values(
        &self,
        sheet: &mut Worksheet,
        sheet_row: u32,
        row: &RejectedRow,
    ) -> Result<(), XlsxError> {
        let mut extra_columns = self.first_extra_column..MAX_COLUMNS;
        for (name, value) in &row.values {
            let sheet_column = self.find_column(name).or_else(|| extra_columns.next());
            let Some(sheet_column) = sheet_column else { break };

            let text = fit_to_cell(value.as_str().unwrap_or_default());
            sheet.write_string_with_format(sheet_row, sheet_column, text, &self.text_format)?;
        }
        Ok(())
    }

    fn mark_bad_cells(
        &self,
        sheet: &mut Worksheet,
        sheet_row: u32,
        row: &RejectedRow,
    ) -> Result<(), XlsxError> {
        // A cell can have only one note, and several errors may mark it.
        let mut notes: BTreeMap<u16, Vec<String>> = BTreeMap::new();
        for error in &row.errors {
            for sheet_column in error.marked_columns().iter().filter_map(|name| self.find_column(name)) {
                notes.entry(sheet_column).or_default().push(error.note());
            }
        }
        for (sheet_column, mut sentences) in notes {
            sheet.set_cell_format(sheet_row, sheet_column, &self.bad_cell_format)?;
            sentences.truncate(MAX_SENTENCES_PER_NOTE);
            let note = Note::new(sentences.join("\n")).add_author_prefix(false).set_width(NOTE_WIDTH_PIXELS);
            sheet.insert_note(sheet_row, sheet_column, &note)?;
        }
        Ok(())
    }

    /// The column of the sheet for a name in the sender's file, if the contract has that column.
    fn find_column(&self, name: &str) -> Option<u16> {
        let index = self.binding.find(name)?;
        Some(FIRST_DATA_COLUMN + index as u16)
    }
}
