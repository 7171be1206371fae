//! What a numeric cell shows. A workbook stores dates, times and padded codes as plain numbers, and
//! only the cell's format tells them apart.

use std::collections::HashMap;
use std::fmt::Write;

use fleet_model::limits;
use jiff::SignedDuration;
use jiff::civil::{Time, date};

use super::package::{Package, check_count};
use crate::Kind;
use crate::error::Result;
use crate::value::temporal::{write_date, write_time};

const DIGITS: usize = 15;
/// Excel stops at 65,490, but libraries that write a style for each cell do not.
const CELL_STYLES: usize = 1 << 20;
/// Excel's own limit for a format's code.
const CODE_CHARACTERS: usize = 255;
const MILLIS_PER_DAY: i64 = 86_400_000;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Format {
    #[default]
    Number,
    /// Padded with zeros to this many digits, as postal codes are.
    Padded(usize),
    Moment {
        date: bool,
        time: bool,
        fractions: bool,
    },
    /// Hours that run past 24.
    Elapsed {
        fractions: bool,
    },
}

/// The format of each cell style, by its number.
pub fn read_formats(package: &mut Package, part: &str) -> Result<Vec<Format>> {
    let (mut custom, mut ids, mut section) = (HashMap::new(), Vec::new(), String::new());
    package.elements(part, |element, depth| {
        let id =
            || Ok::<_, crate::Error>(element.attribute("numFmtId")?.and_then(|id| id.parse::<u32>().ok()));
        match (depth, section.as_str(), element.name()) {
            (1, _, name) => section = name.to_owned(),
            (_, "numFmts", "numFmt") => {
                custom.insert(id()?, Format::of_code(&element.attribute("formatCode")?.unwrap_or_default()));
                check_count(custom.len(), limits::WORKBOOK_LIST_ITEMS, "number formats")?;
            }
            (_, "cellXfs", "xf") => {
                ids.push(id()?);
                check_count(ids.len(), CELL_STYLES, "cell styles")?;
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(ids
        .iter()
        .map(|id| custom.get(id).copied().unwrap_or_else(|| Format::built_in(id.unwrap_or(0))))
        .collect())
}

impl Format {
    fn built_in(id: u32) -> Self {
        Self::of_code(match id {
            14..=17 | 27..=31 | 36 | 50..=54 | 57 | 58 | 71..=74 | 81 => "yyyy-mm-dd",
            18..=21 | 32..=35 | 45 | 55 | 56 | 75 | 76 | 78 => "h:mm:ss",
            22 | 77 => "yyyy-mm-dd h:mm",
            46 | 79 => "[h]:mm:ss",
            47 | 80 => "mm:ss.0",
            _ => "General",
        })
    }

    fn of_code(code: &str) -> Self {
        if (2..=CODE_CHARACTERS).contains(&code.len()) && code.bytes().all(|byte| byte == b'0') {
            return Self::Padded(code.len());
        }
        let (mut bare, mut elapsed) = (String::new(), false);
        let mut chars = code.chars().map(|c| c.to_ascii_lowercase());
        while let Some(c) = chars.next() {
            match c {
                ';' => break,
                '"' => drop(chars.by_ref().find(|&c| c == '"')),
                '\\' | '_' | '*' => drop(chars.next()),
                '[' => {
                    let inside: String = chars.by_ref().take_while(|&c| c != ']').collect();
                    elapsed |= !inside.is_empty() && inside.chars().all(|c| "hms".contains(c));
                }
                _ => bare.push(c),
            }
        }
        let bare = bare.replace("general", "").replace("am/pm", "h");
        let fractions = bare.contains("s.0") || bare.contains("s,0") || elapsed && bare.contains(".0");
        let time = bare.contains(['h', 's']);
        let date = bare.contains(['y', 'd']) || bare.contains("mmm") || bare.contains('m') && !time;
        // Digit placeholders mean a number whose unit was left unquoted, as in `0.00 CHF`.
        let has_digits = bare.contains(['#', '?']) || bare.contains('0') && !fractions;
        match () {
            _ if elapsed => Self::Elapsed { fractions },
            _ if (date || time) && !has_digits => Self::Moment { date, time, fractions },
            _ => Self::Number,
        }
    }

    /// Writes what a cell that stores `stored` holds, and says what kind of value that is.
    pub fn show(self, stored: &str, starts_in_1904: bool, out: &mut String) -> Kind {
        let digits = stored.strip_prefix('-').unwrap_or(stored);
        let is_short = (1..=DIGITS).contains(&digits.len())
            && !digits.starts_with(['0', '.'])
            && digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
            && !(digits.ends_with(['0', '.']) && digits.contains('.'));
        if self == Self::Number && is_short {
            out.push_str(stored);
            return Kind::Number;
        }
        let Some(value) = stored.parse::<f64>().ok().filter(|value| value.is_finite()) else {
            write!(out, "{stored} (not a number)").ok();
            return Kind::Broken;
        };
        match self {
            Self::Padded(width) if value >= 0.0 && value.fract() == 0.0 && value < 1e15 => {
                write!(out, "{:0width$}", value as u64).ok();
                Kind::Text
            }
            Self::Number | Self::Padded(_) => {
                write_significant(value, out);
                Kind::Number
            }
            Self::Elapsed { fractions } => write_elapsed(millis(value, fractions), out),
            Self::Moment { date, time, fractions } => {
                write_moment(millis(value, fractions), date, time, starts_in_1904, out).unwrap_or_else(|| {
                    write!(out, "{stored} (formatted as a date, but no date has this number)").ok();
                    Kind::Broken
                })
            }
        }
    }
}

/// Excel keeps binary fractions but shows 15 digits, so 0.1 + 0.2 is 0.3.
fn write_significant(value: f64, out: &mut String) {
    let rounded: f64 = format!("{value:.*e}", DIGITS - 1).parse().unwrap_or(value);
    match rounded.abs() {
        0.0 => write!(out, "0"),
        1e-20..1e30 => write!(out, "{rounded}"),
        _ => write!(out, "{rounded:e}"),
    }
    .ok();
}

fn millis(days: f64, fractions: bool) -> i64 {
    if fractions {
        (days * MILLIS_PER_DAY as f64).round() as i64
    } else {
        ((days * 86_400.0).round() * 1000.0) as i64
    }
}

fn time_of_day(millis: i64) -> Time {
    Time::midnight().wrapping_add(SignedDuration::from_millis(millis))
}

fn write_elapsed(millis: i64, out: &mut String) -> Kind {
    if (0..MILLIS_PER_DAY).contains(&millis) {
        push_ascii(out, |bytes| write_time(time_of_day(millis), bytes));
        return Kind::Time;
    }
    let (sign, length) = (if millis < 0 { "-" } else { "" }, millis.unsigned_abs());
    let mut clock = String::new();
    push_ascii(&mut clock, |bytes| write_time(time_of_day((length % 3_600_000) as i64), bytes));
    write!(out, "{sign}{}{}", length / 3_600_000, &clock[2..]).ok();
    Kind::Text
}

fn write_moment(
    millis: i64,
    shows_date: bool,
    shows_time: bool,
    starts_in_1904: bool,
    out: &mut String,
) -> Option<Kind> {
    let (days, rest) = (millis.div_euclid(MILLIS_PER_DAY), millis.rem_euclid(MILLIS_PER_DAY));
    if days == 0 && shows_time && !(shows_date && starts_in_1904) {
        push_ascii(out, |bytes| write_time(time_of_day(rest), bytes));
        return Some(Kind::Time);
    }
    // Excel believes in 29 February 1900. LibreOffice counts on backwards for earlier dates.
    let day_zero = match days {
        _ if starts_in_1904 => date(1904, 1, 1),
        0 | 60 => return None,
        1..60 => date(1899, 12, 31),
        _ => date(1899, 12, 30),
    };
    let day = day_zero
        .checked_add(SignedDuration::from_secs(days.checked_mul(86_400)?))
        .ok()
        .filter(|day| day.year() > 0)?;
    // A time that the format hides is still in the cell, and is not dropped.
    let has_time = shows_time || rest > 0;
    push_ascii(out, |bytes| {
        write_date(day, bytes);
        if has_time {
            bytes.push(b'T');
            write_time(time_of_day(rest), bytes);
        }
    });
    Some(if has_time { Kind::Timestamp } else { Kind::Date })
}

fn push_ascii(out: &mut String, write: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = Vec::with_capacity(32);
    write(&mut bytes);
    out.push_str(std::str::from_utf8(&bytes).unwrap_or(""));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_as_its_format_shows_it() {
        let cases = [
            ("General", "0.30000000000000004", Kind::Number, "0.3"),
            ("General", "1.0000000000000001E-5", Kind::Number, "0.00001"),
            ("General", "12.0", Kind::Number, "12"),
            ("0.00 \"days\"", "45000.5", Kind::Number, "45000.5"),
            ("[$CHF]\\ #,##0.00", "3", Kind::Number, "3"),
            ("0.00 CHF", "3", Kind::Number, "3"),
            ("00000", "501", Kind::Text, "00501"),
            ("dd.mm.yyyy", "45000", Kind::Date, "2023-03-15"),
            ("dd.mm.yyyy", "45000.25", Kind::Timestamp, "2023-03-15T06:00:00"),
            ("mmm-yy", "59", Kind::Date, "1900-02-28"),
            ("yyyy-mm-dd hh:mm", "45000.99999999", Kind::Timestamp, "2023-03-16T00:00:00"),
            ("[$-F400]h:mm:ss\\ AM/PM", "0.5", Kind::Time, "12:00:00"),
            ("mm:ss.000", "0.0000144", Kind::Time, "00:00:01.244"),
            ("[h]:mm", "1.5", Kind::Text, "36:00:00"),
        ];
        for (code, stored, kind, shown) in cases {
            let mut out = String::new();
            assert_eq!(
                (Format::of_code(code).show(stored, false, &mut out), out.as_str()),
                (kind, shown),
                "{code}"
            );
        }
        assert_eq!(Format::built_in(14).show("60", false, &mut String::new()), Kind::Broken);
    }
}
