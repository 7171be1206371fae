//! A rewritten expression, and the forms that it takes where it is computed with, compared or used as text.

use super::super::functions::decimal;
use super::super::kind::{Decimal, Kind, Origin};

const SETTLED_SCALE: u32 = 48;

#[derive(Debug, Clone)]
pub struct Operand {
    pub sql: String,
    pub kind: Kind,
}

impl Operand {
    pub fn new(sql: impl Into<String>, kind: Kind) -> Self {
        Self { sql: sql.into(), kind }
    }

    /// The decimal that these digits spell. SQLite's own reading of them might be rounded.
    pub fn decimal_literal(digits: &str) -> Option<Self> {
        let number = decimal::parse(digits)?;
        let scale = Some(number.fractional_digit_count().try_into().unwrap_or(0));
        let is_long = decimal::as_float(&number).is_none();
        Some(Self::new(
            format!("decimal('{digits}')"),
            Kind::Decimal(Decimal { scale, is_long, origin: Origin::Literal }),
        ))
    }

    /// The text between the quotes, if the operand is nothing but a quoted text.
    pub fn quoted_text(&self) -> Option<&str> {
        self.sql.strip_prefix('\'')?.strip_suffix('\'').filter(|text| !text.contains('\''))
    }

    fn quoted_number(&self) -> Option<Self> {
        Self::decimal_literal(self.quoted_text()?)
    }

    /// The value as it is compared or rounded. What comes of a quotient loses its last digits, so that a third of a number,
    /// times three, is that number.
    pub fn settled(&self) -> String {
        match self.kind {
            Kind::Decimal(Decimal { scale: None, .. }) => {
                format!("decimal_round({}, {SETTLED_SCALE})", self.sql)
            }
            _ => self.sql.clone(),
        }
    }

    /// The value as one of a kind that it has in common with others.
    pub fn as_kind(&self, kind: Kind) -> String {
        match kind {
            Kind::Float => self.as_float(),
            Kind::Mixed => self.for_builtin(),
            Kind::Timestamp if self.kind != kind => format!("timestamp({})", self.sql),
            // The sign takes away a column's affinity, by which SQLite would turn the others' values into floats.
            Kind::Decimal(_) => {
                self.quoted_number().map_or_else(|| format!("+ ({})", self.sql), |number| number.sql)
            }
            _ => self.sql.clone(),
        }
    }

    /// The value as SQLite's own functions and operators should get it. A column's decimal is the text that is shown.
    pub fn for_builtin(&self) -> String {
        match self.kind {
            Kind::Decimal(Decimal { scale: Some(scale), origin: Origin::Column, .. }) => {
                format!("with_scale({}, {scale})", self.sql)
            }
            Kind::Decimal(Decimal { scale: Some(0), .. }) => format!("with_scale({}, 0)", self.sql),
            Kind::Decimal(Decimal { scale: None, .. }) => self.as_float(),
            _ => self.sql.clone(),
        }
    }

    /// A decimal as a float, and anything else as it is.
    pub fn as_float(&self) -> String {
        if self.kind.is_decimal() { format!("decimal_float({})", self.sql) } else { self.sql.clone() }
    }

    /// The value in a form that SQLite sorts rightly.
    pub fn sortable(&self) -> String {
        Comparison::between([self.kind]).form_of(self)
    }
}

/// The kind of values that take each other's place, as the branches of a CASE or the parts of a UNION do.
pub fn common_kind<'a>(operands: impl Iterator<Item = &'a Operand> + Clone) -> Kind {
    let has_decimal = operands.clone().any(|operand| operand.kind.is_decimal());
    let kind_of = |operand: &Operand| {
        operand.quoted_number().filter(|_| has_decimal).map_or(operand.kind, |number| number.kind)
    };
    operands.map(kind_of).fold(Kind::Null, Kind::or)
}

/// Brings such values to their common kind.
pub fn as_alternatives(operands: &[Operand]) -> (Vec<String>, Kind) {
    let kind = common_kind(operands.iter());
    (operands.iter().map(|operand| operand.as_kind(kind)).collect(), kind)
}

/// Whether SQLite by itself may put values of this kind in the wrong order.
pub fn is_misordered(kind: Kind) -> bool {
    kind == Kind::Mixed || Comparison::between([kind]) != Comparison::AsTheyAre
}

/// How some values must be compared with each other.
#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    AsTheyAre,
    AsFloats,
    ByDecimalKey,
    ByTimestampKey,
}

impl Comparison {
    pub fn between(kinds: impl IntoIterator<Item = Kind>) -> Self {
        let kinds: Vec<Kind> = kinds.into_iter().collect();
        if !kinds.iter().any(|kind| kind.is_decimal()) {
            let has = |kind| kinds.contains(&kind);
            let may_differ_in_spelling = has(Kind::Timestamp) || (has(Kind::Date) && has(Kind::DateTime));
            return if may_differ_in_spelling { Self::ByTimestampKey } else { Self::AsTheyAre };
        }
        if kinds.contains(&Kind::Float) {
            return Self::AsFloats;
        }
        let may_be_text = |kind: &Kind| kind.is_long_decimal() || matches!(kind, Kind::Other | Kind::Mixed);
        if kinds.iter().any(may_be_text) { Self::ByDecimalKey } else { Self::AsTheyAre }
    }

    pub fn form_of(self, operand: &Operand) -> String {
        match self {
            Self::AsTheyAre => operand.sql.clone(),
            Self::AsFloats => operand.as_float(),
            Self::ByDecimalKey => format!("decimal_order({})", operand.settled()),
            Self::ByTimestampKey => format!("timestamp_order({})", operand.sql),
        }
    }

    /// The value that has this form.
    pub fn value_of(self, form: String) -> String {
        match self {
            Self::AsTheyAre | Self::AsFloats => form,
            Self::ByDecimalKey => format!("decimal_of_order({form})"),
            Self::ByTimestampKey => format!("timestamp({form})"),
        }
    }
}
