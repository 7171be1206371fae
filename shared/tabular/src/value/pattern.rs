//! Date and time patterns such as `dd.MM.yyyy HH:mm[:ss]`, compiled once.

use jiff::civil::{Date, Time};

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
/// Two-digit years below this are in this century, as in POSIX.
const CENTURY_PIVOT: i32 = 69;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Part {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Token {
    Literal(u8),
    Digits {
        part: Part,
        least: u8,
        most: u8,
    },
    ShortYear,
    MonthName,
    Weekday,
    Fraction,
    Meridiem,
    Offset,
    /// The tokens up to `end` may be absent.
    Optional {
        end: u8,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Pattern {
    tokens: Vec<Token>,
    pub has_date: bool,
    pub has_time: bool,
}

/// What a pattern read.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    pub date: Option<Date>,
    pub time: Option<Time>,
    /// Seconds east of UTC.
    pub offset: Option<i32>,
}

#[derive(Clone, Copy)]
struct Reading {
    /// By `Part`, with -1 for one that was not read.
    parts: [i32; 6],
    nanos: i32,
    afternoon: Option<bool>,
    /// Days since Monday.
    weekday: Option<i8>,
    offset: Option<i32>,
}

impl Pattern {
    pub fn compile(pattern: &str) -> Result<Self, String> {
        let (mut tokens, mut open, mut twelve_hour) = (Vec::new(), Vec::new(), false);
        let mut rest = pattern.as_bytes();
        if rest.len() > 200 {
            return Err("is too long".into());
        }
        while let Some(&first) = rest.first() {
            let run = if first.is_ascii_alphabetic() {
                rest.iter().take_while(|&&b| b == first).count()
            } else {
                1
            };
            let digits = |part, least| Token::Digits { part, least, most: 2 };
            rest = &rest[run..];
            twelve_hour |= first == b'h';
            tokens.push(match (first, run) {
                (b'y' | b'u', 4) => Token::Digits { part: Part::Year, least: 4, most: 4 },
                (b'y' | b'u', 2) => Token::ShortYear,
                (b'M', 1 | 2) => digits(Part::Month, 1),
                (b'M', 3 | 4) => Token::MonthName,
                (b'd', 1 | 2) => digits(Part::Day, 1),
                (b'E', 1..=4) => Token::Weekday,
                (b'H' | b'h', 1 | 2) => digits(Part::Hour, 1),
                (b'm', 1 | 2) => digits(Part::Minute, run as u8),
                (b's', 1 | 2) => digits(Part::Second, run as u8),
                (b'S' | b'f', _) => Token::Fraction,
                (b'a', 1) | (b't', 2) => Token::Meridiem,
                (b'X' | b'x' | b'Z' | b'z' | b'K', _) => Token::Offset,
                (b'T', 1) => Token::Literal(b'T'),
                (b'[', _) => {
                    open.push(tokens.len());
                    Token::Optional { end: 0 }
                }
                (b']', _) => {
                    tokens_close(&mut tokens, open.pop().ok_or("has a `]` without a `[`")?);
                    continue;
                }
                (b'\'', _) => {
                    let length =
                        rest.iter().position(|&b| b == b'\'').ok_or("has a quote that is not closed")?;
                    tokens.extend(rest[..length.max(1)].iter().map(|&byte| Token::Literal(byte)));
                    rest = &rest[length + 1..];
                    continue;
                }
                (letter, _) if letter.is_ascii_alphabetic() => {
                    let letters = char::from(letter).to_string().repeat(run);
                    return Err(format!(
                        "has `{letters}`, which is none of yyyy, yy, MM, MMM, dd, HH, hh, mm, ss, S, a, XXX"
                    ));
                }
                (byte, _) => Token::Literal(byte),
            });
        }
        if !open.is_empty() {
            return Err("has a `[` without a `]`".into());
        }
        require_padding_between_numbers(&mut tokens);
        Self::of_tokens(tokens, twelve_hour)
    }

    fn of_tokens(tokens: Vec<Token>, twelve_hour: bool) -> Result<Self, String> {
        let count = |part| tokens.iter().filter(|token| token.part() == Some(part)).count();
        let [year, month, day, hour, minute, second] =
            [Part::Year, Part::Month, Part::Day, Part::Hour, Part::Minute, Part::Second].map(count);
        let fault = match () {
            _ if [year, month, day, hour, minute, second].iter().any(|count| *count > 1) => {
                "gives a part twice (MM is the month, mm the minute)"
            }
            _ if minute > hour || second > minute => {
                "has minutes without hours (MM is the month, mm the minute)"
            }
            _ if year != month || day > month => "needs both a year and a month",
            _ if year + hour == 0 => "has neither a date nor a time",
            _ if twelve_hour != tokens.contains(&Token::Meridiem) => {
                "needs `hh` with `a`, or else `HH` alone"
            }
            _ => return Ok(Self { tokens, has_date: year > 0, has_time: hour > 0 }),
        };
        Err(fault.into())
    }

    /// Whether one text could fit both patterns with day, month or year in different places.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let width = |token: &Token| match *token {
            Token::Digits { most, .. } => Some(most),
            Token::ShortYear => Some(2),
            _ => None,
        };
        let pairs = || self.tokens.iter().zip(&other.tokens);
        self.tokens.len() == other.tokens.len()
            && pairs().all(|(a, b)| a == b || width(a).is_some() && width(a) == width(b))
            && pairs().any(|(a, b)| a.part() != b.part())
    }

    #[inline]
    pub fn parse(&self, text: &str) -> Option<Moment> {
        let mut reading = Reading { parts: [-1; 6], nanos: 0, afternoon: None, weekday: None, offset: None };
        self.read(0, self.tokens.len(), text.as_bytes(), &mut reading).filter(|rest| rest.is_empty())?;
        let [year, month, day, hour, minute, second] = reading.parts;
        let date = match year {
            -1 => None,
            0 => return None,
            _ => Some(Date::new(year as i16, month as i8, day.abs() as i8).ok()?),
        };
        // A weekday that is not the date's shows a wrong date, or a day and month that were swapped.
        if let (Some(weekday), Some(date)) = (reading.weekday, date)
            && date.weekday().to_monday_zero_offset() != weekday
        {
            return None;
        }
        let hour = match reading.afternoon {
            None => hour,
            Some(afternoon) if (1..=12).contains(&hour) => hour % 12 + 12 * i32::from(afternoon),
            Some(_) => return None,
        };
        let time = match hour {
            -1 => None,
            _ => Some(Time::new(hour as i8, minute.max(0) as i8, second.max(0) as i8, reading.nanos).ok()?),
        };
        Some(Moment { date, time, offset: reading.offset })
    }

    fn read<'a>(
        &self,
        mut index: usize,
        end: usize,
        mut rest: &'a [u8],
        reading: &mut Reading,
    ) -> Option<&'a [u8]> {
        while index < end {
            let token = self.tokens[index];
            index += 1;
            match token {
                Token::Literal(byte) => match rest {
                    [first, more @ ..] if *first == byte => rest = more,
                    // Recent versions of Windows and macOS put a narrow space before AM and PM.
                    [0xe2, 0x80, 0xaf, more @ ..] if byte == b' ' => rest = more,
                    _ => return None,
                },
                Token::Digits { part, least, most } => {
                    reading.parts[part as usize] = digits(&mut rest, least, most)?
                }
                Token::Optional { end } => {
                    let mut tried = *reading;
                    if let Some(after) = self.read(index, end.into(), rest, &mut tried) {
                        (rest, *reading) = (after, tried);
                    }
                    index = end.into();
                }
                Token::Offset => reading.offset = Some(offset(&mut rest)?),
                rare => read_rare(rare, &mut rest, reading)?,
            }
        }
        Some(rest)
    }
}

impl Token {
    fn part(&self) -> Option<Part> {
        match self {
            Self::Digits { part, .. } => Some(*part),
            Self::ShortYear => Some(Part::Year),
            Self::MonthName => Some(Part::Month),
            _ => None,
        }
    }
}

fn tokens_close(tokens: &mut [Token], opening: usize) {
    tokens[opening] = Token::Optional { end: tokens.len() as u8 };
}

/// In `yyyyMMdd` only the widths separate the parts, so `2026111` must not fit.
fn require_padding_between_numbers(tokens: &mut [Token]) {
    let is_number = |token: Option<&Token>| matches!(token, Some(Token::Digits { .. } | Token::ShortYear));
    for index in 0..tokens.len() {
        let touches = is_number(tokens.get(index + 1)) || is_number(tokens[..index].last());
        if let Token::Digits { least, most, .. } = &mut tokens[index]
            && touches
        {
            *least = *most;
        }
    }
}

#[inline]
fn digits(rest: &mut &[u8], least: u8, most: u8) -> Option<i32> {
    let (mut value, mut count) = (0, 0);
    while count < most
        && let [digit @ b'0'..=b'9', more @ ..] = *rest
    {
        (value, count, *rest) = (value * 10 + i32::from(digit - b'0'), count + 1, more);
    }
    (count >= least).then_some(value)
}

fn word(rest: &mut &[u8]) -> String {
    let length = rest.iter().take(10).take_while(|byte| byte.is_ascii_alphabetic()).count();
    let word = String::from_utf8_lossy(&rest[..length]).to_ascii_lowercase();
    *rest = &rest[length..];
    word
}

#[inline]
fn offset(rest: &mut &[u8]) -> Option<i32> {
    if let [b'Z' | b'z', more @ ..] = *rest {
        *rest = more;
        return Some(0);
    }
    *rest = rest.strip_prefix(b" ").unwrap_or(rest);
    let named = rest.strip_prefix(b"UTC").or_else(|| rest.strip_prefix(b"GMT"));
    *rest = named.unwrap_or(rest);
    let sign = match rest.first() {
        Some(b'+') => 1,
        Some(b'-') => -1,
        _ => return named.map(|_| 0),
    };
    *rest = &rest[1..];
    let hours = digits(rest, 2, 2)?;
    let after_colon = rest.strip_prefix(b":");
    *rest = after_colon.unwrap_or(rest);
    let has_minutes = after_colon.is_some() || rest.first().is_some_and(u8::is_ascii_digit);
    let minutes = if has_minutes { digits(rest, 2, 2)? } else { 0 };
    (hours <= 18 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60))
}

fn read_rare(token: Token, rest: &mut &[u8], reading: &mut Reading) -> Option<()> {
    match token {
        Token::ShortYear => {
            let year = digits(rest, 2, 2)?;
            reading.parts[Part::Year as usize] = year + if year < CENTURY_PIVOT { 2000 } else { 1900 };
        }
        Token::MonthName => {
            let name = Some(word(rest)).filter(|name| name.len() >= 3)?;
            reading.parts[Part::Month as usize] =
                MONTHS.iter().position(|month| month.starts_with(&name))? as i32 + 1;
        }
        Token::Weekday => {
            let name = Some(word(rest)).filter(|name| name.len() >= 3)?;
            reading.weekday = Some(WEEKDAYS.iter().position(|day| day.starts_with(&name))? as i8);
        }
        Token::Meridiem => {
            reading.afternoon = Some(
                ["am", "pm"].iter().position({
                    let name = word(rest);
                    move |known| *known == name
                })? == 1,
            )
        }
        // The warehouse keeps microseconds, so any finer digits must be zeros.
        _ => {
            let before = rest.len();
            reading.nanos = digits(rest, 1, 6)? * 10_i32.pow(9 - (before - rest.len()) as u32);
            *rest = &rest[rest.iter().take_while(|&&byte| byte == b'0').count()..];
        }
    }
    Some(())
}

pub const ISO_DATE: &str = "yyyy-MM-dd";
pub const ISO_TIME: &str = "HH:mm[:ss[.S]]";
pub const TWELVE_HOUR_TIME: &str = "hh:mm[:ss[.S]][ ]a";

/// Reads what a column without `formats` accepts, and every native date or time.
pub fn parse_iso(text: &str) -> Option<Moment> {
    static PATTERNS: std::sync::LazyLock<Vec<Pattern>> = std::sync::LazyLock::new(|| {
        let with_time = |joint| format!("{ISO_DATE}{joint}{ISO_TIME}[XXX]");
        let all = [with_time("'T'"), ISO_DATE.into(), with_time(" "), ISO_TIME.into()];
        all.iter().filter_map(|pattern| Pattern::compile(pattern).ok()).collect()
    });
    parse_padded_iso(text.as_bytes()).or_else(|| PATTERNS.iter().find_map(|pattern| pattern.parse(text)))
}

/// The two spellings that `records.jsonl` and most exports use, without interpreting a pattern.
#[inline(always)]
pub fn parse_padded_iso(text: &[u8]) -> Option<Moment> {
    let pair = |at: usize| {
        let (tens, ones) = (text[at].wrapping_sub(b'0'), text[at + 1].wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| (tens * 10 + ones) as i8)
    };
    let (time, offset) = match text {
        [_, _, _, _, b'-', _, _, b'-', _, _] => (None, None),
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', _, _, b':', _, _, zone @ ..]
            if matches!(zone, [] | [b'Z']) =>
        {
            (Some(Time::new(pair(11)?, pair(14)?, pair(17)?, 0).ok()?), zone.first().map(|_| 0))
        }
        _ => return None,
    };
    let year = Some(i16::from(pair(0)?) * 100 + i16::from(pair(2)?)).filter(|year| *year > 0)?;
    Some(Moment { date: Some(Date::new(year, pair(5)?, pair(8)?).ok()?), time, offset })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn read(pattern: &str, text: &str) -> Option<String> {
        let Moment { date, time, offset } = Pattern::compile(pattern).unwrap().parse(text)?;
        let parts = [date.map(|d| d.to_string()), time.map(|t| t.to_string()), offset.map(|o| o.to_string())];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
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
        ];
        for (pattern, text, expected) in cases {
            assert_eq!(read(pattern, text).as_deref(), expected, "{pattern} on {text}");
        }
    }

    #[test]
    fn the_usual_slips_in_a_pattern_are_caught() {
        for slip in ["yyyy-mm-dd", "DD.MM.YYYY", "hh:mm", "yyyy-MM-dd HH:MM", "dd.MM", "%Y-%m-%d", "HH[:mm"] {
            assert!(Pattern::compile(slip).is_err(), "{slip}");
        }
    }

    proptest! {
        #[test]
        fn the_fast_iso_path_agrees_with_the_patterns(text in "[0-2][0-9]{3}-[01][0-9]-[0-3][0-9](T[0-2][0-9]:[0-6][0-9]:[0-6][0-9]Z?)?") {
            let slow = Pattern::compile("yyyy-MM-dd['T'HH:mm:ss[XXX]]").unwrap().parse(&text);
            prop_assert_eq!(parse_padded_iso(text.as_bytes()), slow);
        }
    }
}
