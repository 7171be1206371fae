//! Holds the Excel reader to `calamine`, on workbooks that `rust_xlsxwriter` wrote.
//!
//! Fleet reads a sheet as Excel shows it, so the comparison rounds numbers to 15 digits and drops blank rows.
//! The generator leaves out what else Fleet reads differently on purpose:
//!
//! - Fleet skips titles above the header, so every table starts with a full row of names.
//! - Fleet makes text of a number that is padded with zeros, and of a duration of a day or more.
//! - Fleet takes a formula's stored 0 for "never calculated", until another formula has had a real result.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{Data, ExcelDateTime, Reader, Xlsx};
use fleet_formats::{Kind, Place};
use fleet_model::{FileType, Parsing};
use rust_xlsxwriter::{Format, Formula, Workbook, Worksheet, XlsxError};

use crate::support::{Case, Cell, Record, assert_same_rows, cases, is_blank};

const SHEET_NAME: &str = "Q1 & Q2";
const MILLIS_PER_DAY: u32 = 86_400_000;

const PLAIN_PIECES: &[&str] = &["a", "Zoe", "42", " ", "é", "表", "🚚"];
/// Some pieces look like escapes, and some like the markup that a reader may search for to split a sheet.
const AWKWARD_PIECES: &[&str] = &[
    "a",
    " ",
    "&",
    "<",
    ">",
    "\"",
    "'",
    "&amp;",
    "]]>",
    "</row>",
    "<row r=\"9\">",
    "\t",
    "\n",
    "\r",
    "\r\n",
    "\u{1}",
    "\u{1f}",
    "_",
    "_x",
    "_x000D_",
    "_x005F_",
    "_x0041",
];

const NUMBER_FORMATS: &[&str] = &["General", "0", "#,##0.00", "0%", "0.00E+00", "0.0 \"days\""];
const DATE_FORMATS: &[&str] = &["yyyy-mm-dd", "m/d/yy", "d mmm yyyy", "mmm-yy"];
const TIME_FORMATS: &[&str] = &["hh:mm:ss", "h:mm AM/PM"];
const TIMESTAMP_FORMATS: &[&str] = &["yyyy-mm-dd hh:mm:ss", "m/d/yy h:mm"];
const MILLISECOND_FORMAT: &str = "dd.mm.yyyy hh:mm:ss.000";

/// Where a workbook keeps the text of its cells.
#[derive(Clone, Copy)]
enum Strings {
    Shared,
    Inline,
}

/// The kind that each date or time was written as, by its row and column. `calamine` has one type for all.
type DateKinds = BTreeMap<(usize, usize), Kind>;

struct SheetWriter<'a> {
    case: &'a mut Case,
    sheet: &'a mut Worksheet,
    date_kinds: DateKinds,
    /// Whether a formula has had a result that is not stored as 0.
    is_calculated: bool,
}

fn generate(case: &mut Case, strings: Strings) -> Result<(Vec<u8>, DateKinds), XlsxError> {
    let mut book = Workbook::new();
    if case.one_in(3) {
        book.add_worksheet().write_string(0, 0, "This sheet is not read.")?;
    }
    let sheet = match strings {
        Strings::Shared => book.add_worksheet(),
        // Only in this mode does the writer use inline strings.
        Strings::Inline => book.add_worksheet_with_constant_memory()?,
    };
    sheet.set_name(SHEET_NAME)?;

    let mut writer = SheetWriter { case, sheet, date_kinds: DateKinds::new(), is_calculated: false };
    writer.table()?;
    let date_kinds = writer.date_kinds;
    Ok((book.save_to_buffer()?, date_kinds))
}

impl SheetWriter<'_> {
    fn table(&mut self) -> Result<(), XlsxError> {
        // A table that starts in column X runs into the columns that have two letters.
        let left: u16 = self.case.pick(&[0, 0, 2, 23]);
        let columns = left..left + self.case.random.u16(1..=6);
        let mut row = self.case.random.u32(..3);
        for column in columns.clone() {
            self.sheet.write_string(row, column, format!("name{column}"))?;
        }

        for _ in 0..self.case.row_count() {
            row += if self.case.one_in(10) { self.case.random.u32(2..6) } else { 1 };
            for column in columns.clone() {
                self.cell(row, column)?;
            }
        }
        Ok(())
    }

    fn cell(&mut self, row: u32, column: u16) -> Result<(), XlsxError> {
        match self.case.random.u8(..16) {
            0 | 1 => {}
            2 => {
                self.sheet.write_blank(row, column, &Format::new().set_bold())?;
            }
            3 => {
                self.sheet.write_boolean(row, column, self.case.one_in(2))?;
            }
            4..=6 => {
                let number = self.number();
                let format = Format::new().set_num_format(self.case.pick(NUMBER_FORMATS));
                self.sheet.write_number_with_format(row, column, number, &format)?;
            }
            7..=9 => self.date_or_time(row, column)?,
            10 => {
                let formula = Formula::new("=IF(A1<B1,\"x\",A1&B1)").set_result(self.formula_result());
                self.sheet.write_formula(row, column, formula)?;
            }
            11 => {
                // The writer refuses an empty run.
                let first = format!("{}a", self.case.text(AWKWARD_PIECES));
                let second = format!("b{}", self.case.text(PLAIN_PIECES));
                let plain = Format::new();
                let bold = Format::new().set_bold();
                self.sheet.write_rich_string(
                    row,
                    column,
                    &[(&plain, first.as_str()), (&bold, second.as_str())],
                )?;
            }
            12 | 13 => {
                self.sheet.write_string(row, column, self.case.text(AWKWARD_PIECES))?;
            }
            _ => {
                self.sheet.write_string(row, column, self.case.text(PLAIN_PIECES))?;
            }
        }
        Ok(())
    }

    fn number(&mut self) -> f64 {
        let random = &mut self.case.random;
        match random.u8(..5) {
            0 => f64::from(random.i32(-3..=10)),
            1 => f64::from(random.i32(..)),
            2 => f64::from(random.i32(-999_999..=999_999)) / 100.0,
            3 => random.i64(..) as f64,
            _ => (random.f64() - 0.5) * 10_f64.powi(random.i32(-40..=40)),
        }
    }

    fn date_or_time(&mut self, row: u32, column: u16) -> Result<(), XlsxError> {
        // The days run from 1901 to 2201, which leaves out the 29 February 1900 that only Excel has.
        let day = self.case.random.u32(367..110_000);
        let whole_seconds = if self.case.one_in(8) { 0 } else { 1000 * self.case.random.u32(..86_400) };
        let (kind, code, day, millis) = match self.case.random.u8(..4) {
            0 => (Kind::Date, self.case.pick(DATE_FORMATS), day, 0),
            1 => (Kind::Time, self.case.pick(TIME_FORMATS), 0, whole_seconds),
            2 => (Kind::Timestamp, self.case.pick(TIMESTAMP_FORMATS), day, whole_seconds),
            _ => (Kind::Timestamp, MILLISECOND_FORMAT, day, self.case.random.u32(..MILLIS_PER_DAY)),
        };

        let serial = f64::from(day) + f64::from(millis) / f64::from(MILLIS_PER_DAY);
        self.sheet.write_number_with_format(row, column, serial, &Format::new().set_num_format(code))?;
        self.date_kinds.insert((row as usize, usize::from(column)), kind);
        Ok(())
    }

    fn formula_result(&mut self) -> String {
        if self.is_calculated && self.case.one_in(3) {
            return self.case.pick(&["0", "FALSE"]).to_owned();
        }
        self.is_calculated = true;
        match self.case.random.u8(..3) {
            0 => self.case.pick(&["TRUE", "#DIV/0!", "#N/A", "#REF!"]).to_owned(),
            1 => (f64::from(self.case.random.u32(1..100_000)) / 7.0).to_string(),
            _ => format!("is {}", self.case.text(AWKWARD_PIECES)),
        }
    }
}

/// Returns the rows that `calamine` finds and that are not blank, the header included.
fn reference_records(bytes: &[u8], date_kinds: &DateKinds) -> Vec<Record> {
    let mut book = Xlsx::new(Cursor::new(bytes)).unwrap();
    let range = book.worksheet_range(SHEET_NAME).unwrap();
    let (top, left) = range.start().unwrap();

    let mut records = Vec::new();
    for (rows_down, values) in range.rows().enumerate() {
        let row = top as usize + rows_down;
        let mut cells = Vec::new();
        for (columns_across, value) in values.iter().enumerate() {
            let column = left as usize + columns_across;
            let (kind, text) = match value {
                Data::Empty => continue,
                Data::String(text) => (Kind::Text, text.clone()),
                Data::Bool(flag) => (Kind::Boolean, flag.to_string()),
                Data::Float(number) => (Kind::Number, respelled(&format!("{number:.14e}"))),
                Data::Error(error) => (Kind::Broken, error.to_string()),
                Data::DateTime(moment) => {
                    let kind = date_kinds[&(row, column)];
                    (kind, in_iso_8601(moment, kind))
                }
                other => panic!("the generator writes nothing like {other:?}"),
            };
            cells.push(Cell { column, kind, text });
        }
        if !cells.iter().all(|cell| is_blank(&cell.text)) {
            records.push(Record {
                place: Place { row: row as u64 + 1, record: None },
                has_fault: false,
                cells,
            });
        }
    }
    records
}

/// Gives a number the one spelling that Rust has for its value.
fn respelled(number: &str) -> String {
    number.parse::<f64>().unwrap().to_string()
}

fn in_iso_8601(moment: &ExcelDateTime, kind: Kind) -> String {
    let (year, month, day, hour, minute, second, millis) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let mut time = format!("{hour:02}:{minute:02}:{second:02}");
    if millis > 0 {
        time.push_str(&format!(".{millis:03}"));
    }
    match kind {
        Kind::Date => date,
        Kind::Time => time,
        _ => format!("{date}T{time}"),
    }
}

fn assert_same_cells(strings: Strings) {
    for mut case in cases(40) {
        let (bytes, date_kinds) = generate(&mut case, strings).unwrap();
        let has_header = !case.one_in(4);
        let parsing = Parsing {
            sheet_name: Some(SHEET_NAME.to_owned()),
            has_header: Some(has_header),
            ..Parsing::of(FileType::Excel)
        };
        let mut output = case.read(&bytes, &parsing).unwrap();
        for record in &mut output.records {
            for cell in &mut record.cells {
                if cell.kind == Kind::Number {
                    cell.text = respelled(&cell.text);
                }
            }
        }

        let mut expected = reference_records(&bytes, &date_kinds);
        if has_header {
            let header = expected.remove(0);
            let columns: Vec<(usize, String)> =
                header.cells.into_iter().map(|cell| (cell.column, cell.text)).collect();
            assert_eq!(output.table.columns, columns);
        }
        // A sheet of random cells may end with what reads as notes.
        if let Some(notes) = output.table.layout.and_then(|layout| layout.notes) {
            expected.retain(|record| record.place.row < notes.first);
        }
        assert_same_rows(&output.records, &expected);
    }
}

#[test]
fn a_sheet_with_shared_strings_has_the_cells_that_calamine_finds() {
    assert_same_cells(Strings::Shared);
}

#[test]
fn a_sheet_with_inline_strings_has_the_cells_that_calamine_finds() {
    assert_same_cells(Strings::Inline);
}
