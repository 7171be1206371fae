//! The decimal mark and the thousands separator with which a column writes its numbers.

/// How a column writes its numbers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct NumberStyle {
    /// The decimal mark.
    pub mark: u8,
    pub grouping: Grouping,
}

impl NumberStyle {
    /// The style of a native number in JSON or in a workbook.
    pub const PLAIN: Self = Self { mark: b'.', grouping: Grouping::None };
}

/// Which thousands separator a number may have.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Grouping {
    None,
    /// Only this separator is allowed. It is given in its canonical form.
    By(char),
    /// Any one separator is allowed, because inference does not yet know which the column uses.
    Any,
}

impl Grouping {
    #[inline]
    pub(super) fn allows(self, separator: char) -> bool {
        match self {
            Self::None => false,
            Self::By(allowed) => separator == allowed,
            Self::Any => true,
        }
    }
}

/// The canonical form of a thousands separator, or `None` if `character` is not one. Exports mix three kinds
/// of space and two apostrophes.
pub fn canonical_separator(character: char) -> Option<char> {
    match character {
        ',' | '.' => Some(character),
        ' ' | '\u{a0}' | '\u{202f}' => Some(' '),
        '\'' | '’' => Some('\''),
        _ => None,
    }
}
