//! Compiles the text of a date or time pattern, and refuses the usual slips in one.

use super::matcher::{Moment, match_tokens};
use super::token::{Part, Token};

/// A pattern has at most one token for each byte, so this limit keeps a token's index within a `u8`.
const MAX_PATTERN_BYTES: usize = 200;

/// A compiled date or time pattern.
#[derive(Debug, Clone, PartialEq)]
pub struct Pattern {
    tokens: Vec<Token>,
    pub has_date: bool,
}

impl Pattern {
    /// Compiles `pattern`. The error completes a sentence that begins with the pattern, as in "is too long".
    pub fn compile(pattern: &str) -> Result<Self, String> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err("is too long".into());
        }
        let mut tokenizer = Tokenizer::default();
        tokenizer.read(pattern.as_bytes())?;

        let mut tokens = tokenizer.tokens;
        require_padding_between_numbers(&mut tokens);
        check_parts(&tokens)?;
        if tokenizer.has_twelve_hour_clock != tokens.contains(&Token::Meridiem) {
            return Err("needs `hh` with `a`, or else `HH` alone".into());
        }

        let has_date = count_part(&tokens, Part::Year) > 0;
        Ok(Self { tokens, has_date })
    }

    /// Reads all of `text`. Returns `None` if it does not fit the pattern, or names no real date or time.
    #[inline(always)]
    pub fn parse(&self, text: &str) -> Option<Moment> {
        match_tokens(&self.tokens, text.as_bytes())
    }

    /// Whether one text could fit both patterns with day, month or year in different places.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        if self.tokens.len() != other.tokens.len() {
            return false;
        }
        let mut swaps_parts = false;
        for (ours, theirs) in self.tokens.iter().zip(&other.tokens) {
            let read_same_digits = ours.is_number() && ours.max_digits() == theirs.max_digits();
            if ours != theirs && !read_same_digits {
                return false;
            }
            swaps_parts |= ours.part() != theirs.part();
        }
        swaps_parts
    }
}

#[derive(Default)]
struct Tokenizer {
    tokens: Vec<Token>,
    /// The index of the token for each `[` that is not yet closed.
    open_brackets: Vec<usize>,
    /// The pattern writes its hour as `h` or `hh`.
    has_twelve_hour_clock: bool,
}

impl Tokenizer {
    fn read(&mut self, pattern: &[u8]) -> Result<(), String> {
        let mut rest = pattern;
        while let Some((&first, after_first)) = rest.split_first() {
            if first.is_ascii_alphabetic() {
                let count = rest.iter().take_while(|&&byte| byte == first).count();
                self.tokens.push(token_for_letters(first, count)?);
                self.has_twelve_hour_clock |= first == b'h';
                rest = &rest[count..];
                continue;
            }

            rest = after_first;
            match first {
                b'[' => self.open_bracket(),
                b']' => self.close_bracket()?,
                b'\'' => rest = self.read_quoted(rest)?,
                _ => self.tokens.push(Token::Literal(first)),
            }
        }

        if !self.open_brackets.is_empty() {
            return Err("has a `[` without a `]`".into());
        }
        Ok(())
    }

    fn open_bracket(&mut self) {
        self.open_brackets.push(self.tokens.len());
        self.tokens.push(Token::Optional { end: 0 });
    }

    fn close_bracket(&mut self) -> Result<(), String> {
        let Some(opening) = self.open_brackets.pop() else {
            return Err("has a `]` without a `[`".into());
        };
        let end = self.tokens.len() as u8;
        self.tokens[opening] = Token::Optional { end };
        Ok(())
    }

    /// Reads the literal text after an opening quote, and returns what follows the closing quote.
    fn read_quoted<'a>(&mut self, rest: &'a [u8]) -> Result<&'a [u8], String> {
        let Some(length) = rest.iter().position(|&byte| byte == b'\'') else {
            return Err("has a quote that is not closed".into());
        };
        // Two quotes in a row stand for one literal quote.
        if length == 0 {
            self.tokens.push(Token::Literal(b'\''));
        }
        for &byte in &rest[..length] {
            self.tokens.push(Token::Literal(byte));
        }
        Ok(&rest[length + 1..])
    }
}

/// The token for `count` of one letter in a row.
fn token_for_letters(letter: u8, count: usize) -> Result<Token, String> {
    let token = match (letter, count) {
        (b'y' | b'u', 4) => Token::Digits { part: Part::Year, min_width: 4, max_width: 4 },
        (b'y' | b'u', 2) => Token::ShortYear,
        (b'M', 1 | 2) => Token::Digits { part: Part::Month, min_width: 1, max_width: 2 },
        (b'M', 3 | 4) => Token::MonthName,
        (b'd', 1 | 2) => Token::Digits { part: Part::Day, min_width: 1, max_width: 2 },
        (b'E', 1..=4) => Token::Weekday,
        (b'H' | b'h', 1 | 2) => Token::Digits { part: Part::Hour, min_width: 1, max_width: 2 },
        (b'm', 1 | 2) => Token::Digits { part: Part::Minute, min_width: count as u8, max_width: 2 },
        (b's', 1 | 2) => Token::Digits { part: Part::Second, min_width: count as u8, max_width: 2 },
        (b'S' | b'f', _) => Token::Fraction,
        (b'a', 1) | (b't', 2) => Token::Meridiem,
        (b'X' | b'x' | b'Z' | b'K', _) => Token::Offset,
        (b'z', _) => Token::Zone,
        (b'T', 1) => Token::Literal(b'T'),
        _ => {
            let letters = char::from(letter).to_string().repeat(count);
            return Err(format!(
                "has `{letters}`, which is none of yyyy, yy, MM, MMM, dd, HH, hh, mm, ss, S, a, XXX, z"
            ));
        }
    };
    Ok(token)
}

/// Gives each number that touches another number its full width. In `yyyyMMdd` only the widths separate the
/// parts, so `2026111` must not fit.
fn require_padding_between_numbers(tokens: &mut [Token]) {
    for index in 0..tokens.len() {
        let follows_number = index > 0 && tokens[index - 1].is_number();
        let precedes_number = tokens.get(index + 1).is_some_and(Token::is_number);
        if !follows_number && !precedes_number {
            continue;
        }
        if let Token::Digits { min_width, max_width, .. } = &mut tokens[index] {
            *min_width = *max_width;
        }
    }
}

/// Checks that the parts which the tokens give make up a date, a time, or both.
fn check_parts(tokens: &[Token]) -> Result<(), &'static str> {
    let years = count_part(tokens, Part::Year);
    let months = count_part(tokens, Part::Month);
    let days = count_part(tokens, Part::Day);
    let hours = count_part(tokens, Part::Hour);
    let minutes = count_part(tokens, Part::Minute);
    let seconds = count_part(tokens, Part::Second);

    if [years, months, days, hours, minutes, seconds].iter().any(|&count| count > 1) {
        return Err("gives a part twice (MM is the month, mm the minute)");
    }
    if minutes > hours || seconds > minutes {
        return Err("has minutes without hours (MM is the month, mm the minute)");
    }
    if years != months || days > months {
        return Err("needs both a year and a month");
    }
    if years == 0 && hours == 0 {
        return Err("has neither a date nor a time");
    }
    Ok(())
}

fn count_part(tokens: &[Token], part: Part) -> usize {
    tokens.iter().filter(|token| token.part() == Some(part)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_slips_in_a_pattern_are_caught() {
        for slip in ["yyyy-mm-dd", "DD.MM.YYYY", "hh:mm", "yyyy-MM-dd HH:MM", "dd.MM", "%Y-%m-%d", "HH[:mm"] {
            assert!(Pattern::compile(slip).is_err(), "{slip}");
        }
    }

    #[test]
    fn patterns_conflict_if_they_read_one_text_with_the_parts_swapped() {
        let cases = [
            ("dd/MM/yyyy", "MM/dd/yyyy", true),
            ("dd.MM.yy", "yy.MM.dd", true),
            ("dd/MM/yyyy", "d/M/yyyy", false),
            ("dd/MM/yyyy", "MM-dd-yyyy", false),
            ("dd/MM/yyyy", "yyyy/MM/dd", false),
            ("dd/MM/yyyy", "MM/dd/yyyy HH:mm", false),
        ];
        for (first, second, expected) in cases {
            let first_pattern = Pattern::compile(first).unwrap();
            let second_pattern = Pattern::compile(second).unwrap();
            assert_eq!(first_pattern.conflicts_with(&second_pattern), expected, "{first} and {second}");
        }
    }
}
