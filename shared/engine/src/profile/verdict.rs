//! What type inference can conclude about a column.

use fleet_model::contract::{Column, DataType};

use super::range::TextRange;

pub enum Verdict {
    /// Every value fits `column`, which holds only a type and its reading options.
    Typed { column: Box<Column>, range: Option<TextRange> },
    /// The values fit each of `choices`, but only a person can say whether one of them is meant.
    Unsettled { doubt: Doubt, choices: Vec<Column> },
    /// No type but text fits every value.
    Text,
}

impl Verdict {
    /// The verdict for a type that has neither reading options nor a range.
    pub fn of_type(data_type: DataType) -> Self {
        Self::Typed { column: Box::new(Column::new("", "", data_type)), range: None }
    }
}

/// Why the values do not settle a column's type.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Doubt {
    DecimalMark,
    GroupedCode,
    QuotedNumbers,
    DateOrder,
    ShortYear,
    LedgerSign,
}

impl Doubt {
    const ALL: [Self; 6] = [
        Self::DecimalMark,
        Self::GroupedCode,
        Self::QuotedNumbers,
        Self::DateOrder,
        Self::ShortYear,
        Self::LedgerSign,
    ];

    pub fn of_issue_kind(kind: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|doubt| doubt.issue_kind() == kind)
    }

    /// The `kind` under which the issue is stored.
    pub fn issue_kind(self) -> &'static str {
        match self {
            Self::DecimalMark => "decimal_mark",
            Self::GroupedCode => "grouped_code",
            Self::QuotedNumbers => "quoted_numbers",
            Self::DateOrder => "date_order",
            Self::ShortYear => "short_year",
            Self::LedgerSign => "ledger_sign",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::DecimalMark => "The separator may be a decimal mark or group thousands",
            Self::GroupedCode => "The values may be grouped numbers or codes",
            Self::QuotedNumbers => "The values look like numbers, but are in quotes",
            Self::DateOrder => "No value shows whether the day or the month comes first",
            Self::ShortYear => "A year of two digits shows neither its century nor that it is the year",
            Self::LedgerSign => "No value shows whether a credit or a debit is negative",
        }
    }
}
