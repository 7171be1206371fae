//! Writes the value that a numeric cell shows under its number format.

use std::fmt::{self, Write};

use super::dates::{DateSystem, write_date_time, write_elapsed};
use super::number_format::NumberFormat;
use crate::chunk::Kind;

/// How many digits of a number Excel keeps and shows.
pub const SIGNIFICANT_DIGITS: usize = 15;

/// Appends the value of a cell that stores the number `stored`, and returns what kind of value that is.
pub fn write_number(stored: &str, format: NumberFormat, date_system: DateSystem, out: &mut String) -> Kind {
    if format == NumberFormat::Number && is_written_as_shown(stored) {
        out.push_str(stored);
        return Kind::Number;
    }

    let value = match stored.parse::<f64>() {
        Ok(value) if value.is_finite() => value,
        _ => return write_broken(stored, "not a number", out),
    };
    match format {
        NumberFormat::ZeroPadded(width) if value >= 0.0 && value.fract() == 0.0 && value < 1e15 => {
            append(out, format_args!("{:0width$}", value as u64));
            Kind::Text
        }
        NumberFormat::Number | NumberFormat::ZeroPadded(_) => {
            write_rounded(value, out);
            Kind::Number
        }
        NumberFormat::Elapsed { shows_fractions } => write_elapsed(value, shows_fractions, out),
        NumberFormat::DateTime(parts) => match write_date_time(value, parts, date_system, out) {
            Some(kind) => kind,
            None => write_broken(stored, "formatted as a date, but no date has this number", out),
        },
    }
}

/// Whether a number is short and has no zeros to drop, so that it can be copied without being parsed.
#[inline]
fn is_written_as_shown(stored: &str) -> bool {
    let digits = stored.strip_prefix('-').unwrap_or(stored);
    if !(1..=SIGNIFICANT_DIGITS).contains(&digits.len()) || digits.starts_with(['0', '.']) {
        return false;
    }
    let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    let has_needless_end = digits.ends_with(['0', '.']) && digits.contains('.');
    is_plain && !has_needless_end
}

/// Excel keeps binary fractions but shows 15 digits, so 0.1 + 0.2 is 0.3.
fn write_rounded(value: f64, out: &mut String) {
    let rounded: f64 = format!("{value:.*e}", SIGNIFICANT_DIGITS - 1).parse().unwrap_or(value);
    if rounded == 0.0 {
        // This drops the sign of a negative zero.
        out.push('0');
    } else if (1e-20..1e30).contains(&rounded.abs()) {
        append(out, format_args!("{rounded}"));
    } else {
        append(out, format_args!("{rounded:e}"));
    }
}

fn write_broken(stored: &str, reason: &str, out: &mut String) -> Kind {
    append(out, format_args!("{stored} ({reason})"));
    Kind::Broken
}

fn append(out: &mut String, text: fmt::Arguments) {
    out.write_fmt(text).expect("writing to a string cannot fail");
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
            let format = NumberFormat::from_code(code);
            assert_eq!(write_number(stored, format, DateSystem::From1900, &mut out), kind, "{code}");
            assert_eq!(out, shown, "{code}");
        }

        let date_format = NumberFormat::built_in(14);
        assert_eq!(write_number("60", date_format, DateSystem::From1900, &mut String::new()), Kind::Broken);
    }
}
