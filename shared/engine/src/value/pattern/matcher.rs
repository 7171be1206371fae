//! Matches a cell's text against the tokens of a date or time pattern.

use jiff::civil::{Date, Time};

use super::token::{Part, Token};
use super::zone_names::take_zone_name;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// Two-digit years below this are in the 2000s and the others in the 1900s, as in POSIX.
const CENTURY_PIVOT: i32 = 69;
/// Stands for a part that the text did not give.
const ABSENT: i32 = -1;

/// The date, time and offset that a text gave.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    pub date: Option<Date>,
    pub time: Option<Time>,
    /// The offset in seconds east of UTC.
    pub offset: Option<i32>,
}

#[derive(Clone, Copy)]
enum Meridiem {
    Am,
    Pm,
}

/// What the tokens have read so far. It is not yet known to be a real date or time.
#[derive(Clone, Copy)]
struct Captures {
    /// The value of each `Part`, in the order of that enum, or `ABSENT`.
    parts: [i32; 6],
    nanoseconds: i32,
    meridiem: Option<Meridiem>,
    /// The weekday, in days since Monday.
    weekday: Option<i8>,
    offset: Option<i32>,
}

/// Reads all of `text` by `tokens`.
#[inline(always)]
pub fn match_tokens(tokens: &[Token], text: &[u8]) -> Option<Moment> {
    let mut captures =
        Captures { parts: [ABSENT; 6], nanoseconds: 0, meridiem: None, weekday: None, offset: None };
    let rest = captures.read(tokens, 0, text)?;
    if !rest.is_empty() {
        return None;
    }
    captures.moment()
}

impl Captures {
    /// Reads the start of `text` by the tokens from the index `start` on, and returns the unread text.
    fn read<'a>(&mut self, tokens: &[Token], start: usize, text: &'a [u8]) -> Option<&'a [u8]> {
        let mut rest = text;
        let mut index = start;
        while let Some(&token) = tokens.get(index) {
            index += 1;
            match token {
                Token::Literal(byte) => rest = strip_literal(rest, byte)?,
                Token::Digits { part, min_width, max_width } => {
                    self.parts[part as usize] = take_digits(&mut rest, min_width, max_width)?;
                }
                Token::ShortYear => self.parts[Part::Year as usize] = take_short_year(&mut rest)?,
                Token::MonthName => {
                    let months_since_january = take_name(&mut rest, &MONTHS)?;
                    self.parts[Part::Month as usize] = months_since_january as i32 + 1;
                }
                Token::Weekday => self.weekday = Some(take_name(&mut rest, &WEEKDAYS)? as i8),
                Token::Fraction => self.nanoseconds = take_fraction(&mut rest)?,
                Token::Meridiem => self.meridiem = Some(take_meridiem(&mut rest)?),
                Token::Offset => self.offset = Some(take_offset(&mut rest)?),
                Token::Zone => {
                    self.offset = Some(take_zone_name(&mut rest).or_else(|| take_offset(&mut rest))?)
                }
                Token::Optional { end } => {
                    // The attempt works on a copy, so that a section which fits only in part leaves no trace.
                    let end = usize::from(end);
                    let mut attempt = *self;
                    if let Some(after) = attempt.read(&tokens[..end], index, rest) {
                        *self = attempt;
                        rest = after;
                    }
                    index = end;
                }
            }
        }
        Some(rest)
    }

    /// Returns `None` if the parts name no real date or time.
    #[inline(always)]
    fn moment(&self) -> Option<Moment> {
        let [year, month, day, hour, minute, second] = self.parts;

        let date = match year {
            ABSENT => None,
            0 => return None,
            _ => {
                let day = if day == ABSENT { 1 } else { day };
                Some(Date::new(year as i16, month as i8, day as i8).ok()?)
            }
        };
        // A weekday that is not the date's shows a wrong date, or a day and month that were swapped.
        if let Some(weekday) = self.weekday
            && let Some(date) = date
            && date.weekday().to_monday_zero_offset() != weekday
        {
            return None;
        }

        let hour = match self.meridiem {
            None => hour,
            Some(_) if !(1..=12).contains(&hour) => return None,
            Some(Meridiem::Am) => hour % 12,
            Some(Meridiem::Pm) => hour % 12 + 12,
        };
        let time = match hour {
            ABSENT => None,
            _ => {
                let minute = if minute == ABSENT { 0 } else { minute };
                let second = if second == ABSENT { 0 } else { second };
                Some(Time::new(hour as i8, minute as i8, second as i8, self.nanoseconds).ok()?)
            }
        };

        Some(Moment { date, time, offset: self.offset })
    }
}

#[inline]
fn strip_literal(text: &[u8], literal: u8) -> Option<&[u8]> {
    match text {
        [first, after @ ..] if *first == literal => Some(after),
        // Recent versions of Windows and macOS put a narrow space, U+202F, before AM and PM.
        [0xe2, 0x80, 0xaf, after @ ..] if literal == b' ' => Some(after),
        _ => None,
    }
}

#[inline]
fn take_digits(rest: &mut &[u8], min_width: u8, max_width: u8) -> Option<i32> {
    let mut value = 0;
    let mut width = 0;
    while width < max_width
        && let [digit @ b'0'..=b'9', after @ ..] = *rest
    {
        value = value * 10 + i32::from(digit - b'0');
        width += 1;
        *rest = after;
    }
    if width < min_width {
        return None;
    }
    Some(value)
}

fn take_short_year(rest: &mut &[u8]) -> Option<i32> {
    let year = take_digits(rest, 2, 2)?;
    let century = if year < CENTURY_PIVOT { 2000 } else { 1900 };
    Some(century + year)
}

/// Takes the fraction of a second, and returns it in nanoseconds.
fn take_fraction(rest: &mut &[u8]) -> Option<i32> {
    let length_before = rest.len();
    let digits = take_digits(rest, 1, 6)?;
    let places = (length_before - rest.len()) as u32;

    // The warehouse keeps microseconds, so any finer digits must be zeros.
    while let [b'0', after @ ..] = *rest {
        *rest = after;
    }
    Some(digits * 10_i32.pow(9 - places))
}

/// Takes up to ten letters, which is more than any name has, and returns them in lower case.
fn take_word(rest: &mut &[u8]) -> String {
    let length = rest.iter().take(10).take_while(|byte| byte.is_ascii_alphabetic()).count();
    let word = String::from_utf8_lossy(&rest[..length]).to_ascii_lowercase();
    *rest = &rest[length..];
    word
}

/// Takes one of `names`, which may be cut to three letters or more, and returns its index.
fn take_name(rest: &mut &[u8], names: &[&str]) -> Option<usize> {
    let word = take_word(rest);
    if word.len() < 3 {
        return None;
    }
    names.iter().position(|name| name.starts_with(&word))
}

fn take_meridiem(rest: &mut &[u8]) -> Option<Meridiem> {
    match take_word(rest).as_str() {
        "am" => Some(Meridiem::Am),
        "pm" => Some(Meridiem::Pm),
        _ => None,
    }
}

/// Takes an offset such as `Z`, `+01`, `-0530`, ` UTC` or `GMT+01:00`, and returns it in seconds east of UTC.
#[inline]
fn take_offset(rest: &mut &[u8]) -> Option<i32> {
    if take_prefix(rest, b"Z") || take_prefix(rest, b"z") {
        return Some(0);
    }

    take_prefix(rest, b" ");
    let names_utc = take_prefix(rest, b"UTC") || take_prefix(rest, b"GMT");
    let sign = match rest.first() {
        Some(b'+') => 1,
        Some(b'-') => -1,
        _ if names_utc => return Some(0),
        _ => return None,
    };
    *rest = &rest[1..];

    let hours = take_digits(rest, 2, 2)?;
    let has_colon = take_prefix(rest, b":");
    let has_minutes = has_colon || rest.first().is_some_and(u8::is_ascii_digit);
    let minutes = if has_minutes { take_digits(rest, 2, 2)? } else { 0 };
    if hours > 18 || minutes >= 60 {
        return None;
    }
    Some(sign * (hours * 3600 + minutes * 60))
}

/// Takes `prefix` if `rest` starts with it, and returns whether it did.
#[inline(always)]
fn take_prefix(rest: &mut &[u8], prefix: &[u8]) -> bool {
    let Some(after) = rest.strip_prefix(prefix) else { return false };
    *rest = after;
    true
}

#[cfg(test)]
mod tests {
    use crate::value::pattern::Pattern;

    fn read(pattern: &str, text: &str) -> Option<String> {
        let moment = Pattern::compile(pattern).unwrap().parse(text)?;
        let mut parts = Vec::new();
        if let Some(date) = moment.date {
            parts.push(date.to_string());
        }
        if let Some(time) = moment.time {
            parts.push(time.to_string());
        }
        if let Some(offset) = moment.offset {
            parts.push(offset.to_string());
        }
        Some(parts.join(" "))
    }

    #[test]
    fn patterns_read_what_they_describe_and_nothing_else() {
        let cases = [
            ("dd.MM.yyyy", "1.2.2026", Some("2026-02-01")),
            ("dd.MM.yyyy", "31.02.2021", None),
            ("dd.MM.yyyy", "00.02.2021", None),
            ("dd.MM.yyyy", "01.02.26", None),
            ("yyyyMMdd", "2026111", None),
            ("d-MMM-yy", "7-SEP-68", Some("2068-09-07")),
            ("MMMM yyyy", "March 1999", Some("1999-03-01")),
            ("M/d/yyyy h:mm a", "1/2/2026 12:05\u{202f}AM", Some("2026-01-02 00:05:00")),
            ("HH:mm:ss.SSSXXX", "10:00:00.1234560-05:30", Some("10:00:00.123456 -19800")),
            ("HH:mm:ss.SSS", "10:00:00.1234567", None),
            ("HH:mm[:ss]", "24:00", None),
            ("HH:mm[:ss]", "10:30", Some("10:30:00")),
            ("HH'h'mm", "10h30", Some("10:30:00")),
            ("dd MMM ''yy", "01 Feb '69", Some("1969-02-01")),
            ("EEE dd.MM.yyyy", "Thu 01.01.2026", Some("2026-01-01")),
            ("EEE dd.MM.yyyy", "Fri 01.01.2026", None),
            ("h:mm a", "12:05 pm", Some("12:05:00")),
            ("h:mm a", "13:05 pm", None),
            ("HH:mmXXX", "10:00 UTC", Some("10:00:00 0")),
            ("HH:mmXXX", "10:00GMT+0130", Some("10:00:00 5400")),
            ("HH:mmXXX", "10:00+19", None),
            ("HH:mm z", "10:00 CEST", Some("10:00:00 7200")),
            ("HH:mm z", "10:00 GMT", Some("10:00:00 0")),
            ("HH:mm z", "10:00 IST", None),
        ];
        for (pattern, text, expected) in cases {
            assert_eq!(read(pattern, text).as_deref(), expected, "{pattern} on {text}");
        }
    }
}
