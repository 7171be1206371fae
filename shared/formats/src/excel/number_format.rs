//! Tells from the code of a number format, such as `dd.mm.yyyy`, what sort of value it shows.
//!
//! A workbook stores dates, times and padded codes as plain numbers, and only the cell's format tells them
//! apart.

/// Excel's own limit for a format's code.
const MAX_CODE_CHARACTERS: usize = 255;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum NumberFormat {
    #[default]
    Number,
    /// The number is padded with zeros to this many digits, as postal codes are.
    ZeroPadded(usize),
    /// The number is a date, a time of day, or both.
    DateTime(DateTimeParts),
    /// The number is a duration, whose hours may run past 24.
    Elapsed { shows_fractions: bool },
}

/// What a format for dates and times shows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DateTimeParts {
    pub shows_date: bool,
    pub shows_time: bool,
    /// Whether it shows fractions of a second.
    pub shows_fractions: bool,
}

impl NumberFormat {
    /// Returns one of the formats that every workbook has without listing their codes. Their spelling depends
    /// on the locale, so each code here stands for all that show the same parts.
    pub fn built_in(id: u32) -> Self {
        let code = match id {
            14..=17 | 27..=31 | 36 | 50..=54 | 57 | 58 | 71..=74 | 81 => "yyyy-mm-dd",
            18..=21 | 32..=35 | 45 | 55 | 56 | 75 | 76 | 78 => "h:mm:ss",
            22 | 77 => "yyyy-mm-dd h:mm",
            46 | 79 => "[h]:mm:ss",
            47 | 80 => "mm:ss.0",
            _ => "General",
        };
        Self::from_code(code)
    }

    pub fn from_code(code: &str) -> Self {
        if (2..=MAX_CODE_CHARACTERS).contains(&code.len()) && code.bytes().all(|byte| byte == b'0') {
            return Self::ZeroPadded(code.len());
        }

        let BareCode { symbols, is_elapsed } = BareCode::of(code);
        let shows_fractions =
            symbols.contains("s.0") || symbols.contains("s,0") || (is_elapsed && symbols.contains(".0"));
        if is_elapsed {
            return Self::Elapsed { shows_fractions };
        }

        // An `m` or `mm` means minutes beside hours or seconds, and the month otherwise.
        let shows_time = symbols.contains(['h', 's']);
        let shows_month = symbols.contains("mmm") || (symbols.contains('m') && !shows_time);
        let shows_date = symbols.contains(['y', 'd']) || shows_month;

        // Digit placeholders mean a number whose unit was left unquoted, as in `0.00 CHF`.
        let has_digits = symbols.contains(['#', '?']) || (symbols.contains('0') && !shows_fractions);
        if (shows_date || shows_time) && !has_digits {
            return Self::DateTime(DateTimeParts { shows_date, shows_time, shows_fractions });
        }
        Self::Number
    }
}

/// The part of a code that formats positive numbers, without its literal text.
struct BareCode {
    /// What is left of the code, in lower case.
    symbols: String,
    /// Whether the code has a unit of time in brackets, such as `[h]`.
    is_elapsed: bool,
}

impl BareCode {
    fn of(code: &str) -> Self {
        let mut symbols = String::new();
        let mut is_elapsed = false;
        let mut characters = code.chars().map(|c| c.to_ascii_lowercase());
        while let Some(character) = characters.next() {
            match character {
                ';' => break,
                '"' => {
                    take_until(&mut characters, '"');
                }
                // Each of these makes the next character a literal, a space of its width, or a filler.
                '\\' | '_' | '*' => {
                    characters.next();
                }
                // Brackets may also hold a colour, a condition, a currency or a locale.
                '[' => {
                    let inside = take_until(&mut characters, ']');
                    is_elapsed |= !inside.is_empty() && inside.chars().all(|c| matches!(c, 'h' | 'm' | 's'));
                }
                _ => symbols.push(character),
            }
        }

        // The letters of these two keywords must not be taken for symbols. `AM/PM` implies hours.
        let symbols = symbols.replace("general", "").replace("am/pm", "h");
        Self { symbols, is_elapsed }
    }
}

/// Takes the characters up to and including `end`, and returns those before it.
fn take_until(characters: &mut impl Iterator<Item = char>, end: char) -> String {
    characters.take_while(|&character| character != end).collect()
}
