//! Reads the quoted text that a query compares with a date, a time or a timestamp.

use super::super::functions::timestamp;
use super::super::kind::Kind;
use super::operand::Operand;
use super::scope::Context;

const UNREAD: &str = "The answer may be inexact. A date or a time is compared with a text that Fleet cannot read as one, \
                      and so as text. Write it as in '2026-03-02 09:00:00+01:00'.";

/// Gives each quoted text among the operands the kind of the date or the time that it is compared with.
pub fn with_typed_literals(context: &Context, operands: &[Operand]) -> Vec<Operand> {
    let has = |kind: Kind| operands.iter().any(|operand| operand.kind == kind);
    let typed = |operand: &Operand| {
        let text = operand.quoted_text()?;
        let read = if has(Kind::Time) {
            timestamp::respell_time(text).map(|time| Operand::new(format!("'{time}'"), Kind::Time))
        } else if has(Kind::Timestamp) || has(Kind::Date) {
            date_or_timestamp(text)
        } else {
            return None;
        };
        if read.is_none() {
            context.add_caveat(UNREAD);
        }
        read
    };
    operands.iter().map(|operand| typed(operand).unwrap_or_else(|| operand.clone())).collect()
}

/// A year or a month, such as `2026-03`, sorts rightly as text.
fn date_or_timestamp(text: &str) -> Option<Operand> {
    let shape = text.replace(|letter: char| letter.is_ascii_digit(), "0");
    let kind = match shape.as_str() {
        "" | "0000" | "0000-00" | "0000-00-00" => Kind::Date,
        _ if timestamp::parse(text).is_some() => Kind::DateTime,
        _ => return None,
    };
    Some(Operand::new(format!("'{text}'"), kind))
}
