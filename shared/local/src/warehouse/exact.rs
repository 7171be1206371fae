//! SQLite has no decimal or timestamp type. Both are stored as text, and these make them compare and add rightly.

use std::cmp::Ordering;

use rusqlite::functions::{Aggregate, Context, FunctionFlags, WindowAggregate};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Error, Result};

pub fn install(connection: Connection) -> Result<Connection> {
    let pure = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_collation("decimal", compare_decimals)?;
    connection.create_collation("timestamp", |a, b| moment(a).cmp(&moment(b)))?;
    connection.create_scalar_function("float_text", 1, pure, |context| {
        Ok(context.get::<Option<f64>>(0)?.map(float_text))
    })?;
    connection.create_scalar_function("with_scale", 2, pure, |context| {
        let scale = context.get(1)?;
        Decimal::of(context.get_raw(0))
            .map(|value| value.rescaled(scale).map(Decimal::text).ok_or_else(overflow))
            .transpose()
    })?;
    connection.create_window_function("sum", 1, pure, Sum)?;
    Ok(connection)
}

/// The shortest text that reads back as the same number.
pub fn float_text(number: f64) -> String {
    format!("{number:?}")
}

fn overflow() -> Error {
    Error::UserFunctionError("the number has more than 38 digits".into())
}

#[derive(Clone, Copy, Default)]
struct Decimal {
    units: i128,
    scale: u32,
}

impl Decimal {
    fn parse(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        Some(Self { units: format!("{whole}{fraction}").parse().ok()?, scale: fraction.len() as u32 })
    }

    fn of(value: ValueRef) -> Option<Self> {
        match value {
            ValueRef::Integer(units) => Some(Self { units: units.into(), scale: 0 }),
            other => Self::parse(other.as_str().ok()?),
        }
    }

    fn rescaled(self, scale: u32) -> Option<Self> {
        Some(Self {
            units: self.units.checked_mul(10_i128.checked_pow(scale.checked_sub(self.scale)?)?)?,
            scale,
        })
    }

    fn aligned(self, other: Self) -> Option<(Self, Self)> {
        let scale = self.scale.max(other.scale);
        self.rescaled(scale).zip(other.rescaled(scale))
    }

    fn text(self) -> String {
        let digits = format!("{:01$}", self.units.unsigned_abs(), self.scale as usize + 1);
        let (whole, fraction) = digits.split_at(digits.len() - self.scale as usize);
        format!(
            "{}{whole}{}{fraction}",
            if self.units < 0 { "-" } else { "" },
            if self.scale > 0 { "." } else { "" }
        )
    }
}

fn compare_decimals(a: &str, b: &str) -> Ordering {
    if let Some((a, b)) = Decimal::parse(a).zip(Decimal::parse(b)).and_then(|(a, b)| a.aligned(b)) {
        return a.units.cmp(&b.units);
    }
    let approximate = |text: &str| text.parse().unwrap_or(f64::INFINITY);
    approximate(a).total_cmp(&approximate(b)).then_with(|| a.cmp(b))
}

/// The date, and the time without what adds nothing, so that `2026-01-02` equals its midnight.
fn moment(text: &str) -> (&str, &str) {
    let (date, time) = text.split_once(['T', ' ']).unwrap_or((text, ""));
    (date, time.trim_end_matches('Z').trim_end_matches(['0', ':', '.']))
}

#[derive(Default)]
struct Total {
    values: u64,
    exact: Decimal,
    /// The part that came from floats, if any did.
    inexact: Option<f64>,
}

impl Total {
    fn add(&mut self, value: ValueRef, sign: i8) -> Result<()> {
        if value == ValueRef::Null {
            return Ok(());
        }
        self.values = self.values.saturating_add_signed(sign.into());
        if let Some(decimal) = Decimal::of(value) {
            let (total, term) = self.exact.aligned(decimal).ok_or_else(overflow)?;
            self.exact = Decimal {
                units: total.units.checked_add(term.units * i128::from(sign)).ok_or_else(overflow)?,
                ..total
            };
        } else {
            let number = value.as_f64().ok().or_else(|| value.as_str().ok()?.trim().parse().ok());
            *self.inexact.get_or_insert(0.0) += f64::from(sign) * number.unwrap_or(0.0);
        }
        Ok(())
    }

    /// A number wherever one can hold every digit, so that it sorts and compares as one. Text otherwise.
    fn value(&self) -> Value {
        let text = self.exact.text();
        let nearest: f64 = text.parse().unwrap_or_default();
        match (self.inexact, i64::try_from(self.exact.units)) {
            _ if self.values == 0 => Value::Null,
            (Some(inexact), _) => Value::Real(nearest + inexact),
            (None, Ok(whole)) if self.exact.scale == 0 => Value::Integer(whole),
            _ if compare_decimals(&nearest.to_string(), &text).is_eq() => Value::Real(nearest),
            _ => Value::Text(text),
        }
    }
}

/// Takes the place of SQLite's own `sum`, which would add decimals as floats.
struct Sum;

impl Aggregate<Total, Value> for Sum {
    fn init(&self, _: &mut Context) -> Result<Total> {
        Ok(Total::default())
    }

    fn step(&self, context: &mut Context, total: &mut Total) -> Result<()> {
        total.add(context.get_raw(0), 1)
    }

    fn finalize(&self, _: &mut Context, total: Option<Total>) -> Result<Value> {
        Ok(total.map_or(Value::Null, |total| total.value()))
    }
}

impl WindowAggregate<Total, Value> for Sum {
    fn value(&self, total: Option<&mut Total>) -> Result<Value> {
        Ok(total.map_or(Value::Null, |total| total.value()))
    }

    fn inverse(&self, context: &mut Context, total: &mut Total) -> Result<()> {
        total.add(context.get_raw(0), -1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ask(query: &str) -> Value {
        install(Connection::open_in_memory().unwrap())
            .unwrap()
            .query_row(query, [], |row| row.get(0))
            .unwrap()
    }

    #[test]
    fn decimals_and_timestamps_keep_their_meaning_as_text() {
        let sum = |values: &str| ask(&format!("SELECT sum(column1) FROM (VALUES {values})"));
        assert_eq!(sum("('0.10'), ('0.20'), (NULL)"), Value::Real(0.3));
        assert_eq!(
            sum("('12345678901234567890.01'), ('-0.02')"),
            Value::Text("12345678901234567889.99".into())
        );
        assert_eq!((sum("(1), (2)"), sum("(NULL)")), (Value::Integer(3), Value::Null));
        assert_eq!(ask("SELECT with_scale('-0.5', 3)"), Value::Text("-0.500".into()));
        for truth in [
            "'9.5' < '10.25' COLLATE decimal",
            "'-2.0' = '-2' COLLATE decimal",
            "'2026-01-02T10:00:00Z' < '2026-01-02T10:00:00.5Z' COLLATE timestamp",
            "'2026-01-02T10:00:00Z' = '2026-01-02 10:00' COLLATE timestamp",
            "'2026-01-02T09:59:00Z' < '2026-01-02T10:00:00Z' COLLATE timestamp",
        ] {
            assert_eq!(ask(&format!("SELECT {truth}")), Value::Integer(1), "{truth}");
        }
    }
}
