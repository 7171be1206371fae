//! The pieces of which a compiled date or time pattern consists.

/// A numeric part of a date or a time.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Part {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Token {
    Literal(u8),
    Digits {
        part: Part,
        min_width: u8,
        max_width: u8,
    },
    /// A year of two digits.
    ShortYear,
    MonthName,
    Weekday,
    /// The fraction of a second.
    Fraction,
    /// AM or PM.
    Meridiem,
    /// An offset from UTC.
    Offset,
    /// The name of a zone, or else an offset.
    Zone,
    /// The tokens after this one and before the index `end` may be absent from the text.
    Optional {
        end: u8,
    },
}

impl Token {
    /// The part of a date or time that the token gives, if any.
    pub fn part(&self) -> Option<Part> {
        match self {
            Self::Digits { part, .. } => Some(*part),
            Self::ShortYear => Some(Part::Year),
            Self::MonthName => Some(Part::Month),
            _ => None,
        }
    }

    /// The most digits that the token reads, if it gives a part as a number.
    pub fn max_digits(&self) -> Option<u8> {
        match self {
            Self::Digits { max_width, .. } => Some(*max_width),
            Self::ShortYear => Some(2),
            _ => None,
        }
    }

    pub fn is_number(&self) -> bool {
        self.max_digits().is_some()
    }
}
