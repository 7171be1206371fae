//! Saves a report's rows as a workbook, or as a CSV file with a random spelling.

use fastrand::Rng;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

use super::table::{Cell, Row};
use crate::seeded::{one_in, pick};
use crate::support::{File, csv, xlsx};

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// How a CSV file writes its numbers and dates. A pair is what stands before a number, and what stands after it.
struct Spelling {
    currency: (&'static str, &'static str),
    negative: (&'static str, &'static str),
    decimal_separator: &'static str,
    thousands_separator: &'static str,
    date_style: DateStyle,
}

#[derive(Clone, Copy)]
enum DateStyle {
    Iso,
    Dotted,
    MonthName,
}

impl Spelling {
    fn random(random: &mut Rng) -> Self {
        let currency = pick(random, &[("", ""), ("$", ""), ("£", ""), ("", " €"), ("CHF ", "")]);
        let negative = pick(random, &[("-", ""), ("(", ")"), ("", "-")]);
        let (decimal_separator, thousands_separator) =
            pick(random, &[(".", ""), (".", ","), (",", ""), (",", ".")]);
        let date_style = pick(random, &[DateStyle::Iso, DateStyle::Dotted, DateStyle::MonthName]);
        Self { currency, negative, decimal_separator, thousands_separator, date_style }
    }

    fn spell(&self, cell: &Cell) -> String {
        match cell {
            Cell::Empty => String::new(),
            Cell::Text(text) => text.clone(),
            Cell::Integer(number) => number.to_string(),
            Cell::Money { cents } => self.spell_money(*cents),
            Cell::Percent { tenths } => format!("{}{}{}%", tenths / 10, self.decimal_separator, tenths % 10),
            Cell::Date { year, month, day } => match self.date_style {
                DateStyle::Iso => format!("{year}-{month:02}-{day:02}"),
                DateStyle::Dotted => format!("{day:02}.{month:02}.{year}"),
                DateStyle::MonthName => format!("{day} {} {year}", MONTHS[*month - 1]),
            },
        }
    }

    fn spell_money(&self, cents: i64) -> String {
        let mut whole = (cents.abs() / 100).to_string();
        let mut group_start = whole.len();
        while group_start > 3 {
            group_start -= 3;
            whole.insert_str(group_start, self.thousands_separator);
        }
        let number = format!("{whole}{}{:02}", self.decimal_separator, cents.abs() % 100);
        let amount = format!("{}{number}{}", self.currency.0, self.currency.1);
        if cents < 0 { format!("{}{amount}{}", self.negative.0, self.negative.1) } else { amount }
    }
}

pub fn as_csv(rows: &[Row], random: &mut Rng) -> File {
    let spelling = Spelling::random(random);
    let delimiter = pick(random, &[",", ";", "\t", "|"]);
    let line_end = pick(random, &["\n", "\r\n", "\r"]);
    // A spreadsheet gives every line the same number of fields, and a report writer does not.
    let is_padded = one_in(random, 2);
    let width = rows.iter().map(Vec::len).max().unwrap();

    let mut lines = String::new();
    for row in rows {
        let mut fields = Vec::new();
        for cell in row {
            let field = spelling.spell(cell);
            let needs_quotes = field.contains(['"', '\n']) || field.contains(delimiter);
            fields.push(if needs_quotes { format!("\"{}\"", field.replace('"', "\"\"")) } else { field });
        }
        if is_padded {
            fields.resize(width, String::new());
        }
        lines += &fields.join(delimiter);
        lines += line_end;
    }
    csv(lines).delimiter(delimiter)
}

pub fn as_workbook(rows: &[Row]) -> File {
    let money_format = Format::new().set_num_format("$#,##0.00;($#,##0.00)");
    let percent_format = Format::new().set_num_format("0.0%");
    let date_format = Format::new().set_num_format("d mmm yyyy");

    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    for (row, cells) in (0..).zip(rows) {
        for (position, cell) in (0..).zip(cells) {
            let written = match cell {
                Cell::Empty => continue,
                Cell::Text(text) => sheet.write_string(row, position, text),
                Cell::Integer(number) => sheet.write_number(row, position, *number as f64),
                Cell::Money { cents } => {
                    sheet.write_number_with_format(row, position, *cents as f64 / 100.0, &money_format)
                }
                Cell::Percent { tenths } => {
                    sheet.write_number_with_format(row, position, *tenths as f64 / 1000.0, &percent_format)
                }
                Cell::Date { year, month, day } => {
                    let date = ExcelDateTime::from_ymd(*year as u16, *month as u8, *day as u8).unwrap();
                    sheet.write_with_format(row, position, &date, &date_format)
                }
            };
            written.unwrap();
        }
    }
    xlsx(&mut book)
}
