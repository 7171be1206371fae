//! Infers from a whole column which currency, percent sign and mark for negatives its numbers have.

use fleet_formats::currency;
use fleet_model::contract::{Column, Negative};

use crate::value::number::{Adorned, SignMark};

#[derive(Clone, Default, PartialEq)]
pub struct Adornments {
    currency: Option<String>,
    /// Credit and debit marks are both noted as `Credit`, since no value shows which of them is negative.
    negative: Option<Negative>,
    is_percent: bool,
    /// Some text has a number other than zero without a percent sign.
    has_plain_amount: bool,
    /// Some value is not marked as negative.
    has_unmarked: bool,
    pub has_second_currency: bool,
}

impl Adornments {
    /// Takes a number that has no adornment. Returns false, and changes nothing, if the column's others rule it out.
    #[inline]
    pub fn add_plain(&mut self, is_text_amount: bool) -> bool {
        if self.is_percent && is_text_amount {
            return false;
        }
        self.has_plain_amount |= is_text_amount;
        self.has_unmarked = true;
        true
    }

    /// Does as `add_plain`, for a number with adornments.
    pub fn add(&mut self, number: &Adorned) -> bool {
        if let Some(unit) = number.unit {
            if !(currency::is_symbol(unit) || (currency::is_word(unit) && !number.unit_touches)) {
                return false;
            }
            if self.currency.as_deref().is_some_and(|known| known != unit) {
                self.has_second_currency = true;
                return false;
            }
        }

        let negative = match number.sign {
            SignMark::None | SignMark::Minus => None,
            SignMark::Parentheses => Some(Negative::Parentheses),
            SignMark::TrailingMinus => Some(Negative::TrailingMinus),
            SignMark::Credit | SignMark::Debit => Some(Negative::Credit),
        };
        let has_two_marks = negative.is_some() && self.negative.is_some() && negative != self.negative;
        let mixes_percent = match number.is_percent {
            true => self.has_plain_amount || number.unit.is_some(),
            false => self.is_percent,
        };
        // A dash before a bare number is a minus only to a column that has other adornments.
        let is_bare = number.unit.is_none() && negative.is_none() && !number.is_percent;
        if has_two_marks || mixes_percent || is_bare {
            return false;
        }

        self.currency = self.currency.take().or(number.unit.map(str::to_owned));
        self.negative = self.negative.or(negative);
        self.is_percent = number.is_percent;
        self.has_plain_amount |= !number.is_percent;
        self.has_unmarked |= negative.is_none();
        true
    }

    /// Whether the values are amounts or shares, which may have a fraction even if none has so far.
    pub fn have_unit(&self) -> bool {
        self.currency.is_some() || self.is_percent
    }

    pub fn is_percent(&self) -> bool {
        self.is_percent
    }

    /// Values such as `(1)` and `(2)` may be references, unless something else shows them to be amounts.
    pub fn may_be_references(&self) -> bool {
        self.negative.is_some() && !self.has_unmarked && !self.have_unit()
    }

    pub fn have_ledger_marks(&self) -> bool {
        self.negative == Some(Negative::Credit)
    }

    /// Whether the currency is one whose users group thousands with a comma, and never write three decimal places
    /// after one.
    pub fn groups_with_comma(&self) -> bool {
        matches!(self.currency.as_deref(), Some("$" | "£" | "¥" | "￥" | "₹" | "₩" | "US$" | "円"))
    }

    pub fn has_currency(&self) -> bool {
        self.currency.is_some()
    }

    pub fn set_on(&self, column: &mut Column) {
        column.currency.clone_from(&self.currency);
        column.negative = self.negative;
        column.percent = self.is_percent;
    }
}
