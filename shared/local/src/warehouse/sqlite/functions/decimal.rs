//! The form in which SQLite holds a decimal, and the text by which decimals are sorted.
//!
//! Each number has exactly one stored form, so SQLite can tell by itself whether two are equal:
//!
//! - A whole number of 16 to 19 digits is an integer, if 64 bits hold it.
//! - Any other of up to 15 significant digits is the nearest float, whose shortest spelling is that number.
//! - The rest are text, with no trailing zeros. SQLite would sort those after all numbers.

use bigdecimal::num_bigint::Sign;
use bigdecimal::{BigDecimal, ToPrimitive, Zero};
use fleet_etl::sql::FLOAT_DIGITS;
use rusqlite::types::{Value, ValueRef};

const FLOAT_LIMIT: u64 = 10_u64.pow(FLOAT_DIGITS as u32);
/// A float holds each power of ten up to this one exactly.
const MAX_EXACT_POWER: u8 = 22;
/// A text with a greater exponent is not taken for a number, because writing it out could use up the memory.
pub const MAX_EXPONENT: i64 = 400;
/// This is added to an exponent, so that it is positive and has five digits.
const EXPONENT_BIAS: i64 = 50_000;

pub fn parse(text: &str) -> Option<BigDecimal> {
    let number: BigDecimal = text.trim().parse().ok()?;
    (number.fractional_digit_count().abs() <= MAX_EXPONENT && !text.contains('_')).then_some(number)
}

/// Returns `None` for a null, and for a value that is no number. A float stands for its shortest spelling.
pub fn read(value: ValueRef) -> Option<BigDecimal> {
    match value {
        ValueRef::Integer(integer) => Some(integer.into()),
        ValueRef::Real(float) => parse(&format!("{float:e}")),
        other => parse(other.as_str().ok()?),
    }
}

pub fn nearest_float(number: &BigDecimal) -> f64 {
    // The standard library rounds correctly, which the library's own conversion does not promise.
    number.to_scientific_notation().parse().unwrap_or(f64::NAN)
}

/// Whether the shortest spelling of the nearest float is this number. Some numbers of 16 or 17 digits are, though other
/// programs may spell that float differently.
pub fn survives_as_float(number: &BigDecimal) -> bool {
    read(ValueRef::Real(nearest_float(number))).as_ref() == Some(number)
}

/// The float that stands for this number, if it is short enough to have one.
pub fn as_float(number: &BigDecimal) -> Option<f64> {
    let float = nearest_float(number);
    let is_short = number.normalized().digits() <= FLOAT_DIGITS.into() && float.is_normal();
    (is_short || number.is_zero()).then_some(float)
}

pub fn as_integer(number: &BigDecimal) -> Option<i64> {
    number.to_i64().filter(|_| number.is_integer())
}

pub fn store(number: &BigDecimal) -> Value {
    if let Some(integer) = as_integer(number)
        && integer.unsigned_abs() >= FLOAT_LIMIT
    {
        return Value::Integer(integer);
    }
    match as_float(number) {
        Some(float) => Value::Real(float),
        None => Value::Text(with_scale(number, 0)),
    }
}

/// Does as `store` for `units` / 10^`scale`, and quickly if the number is short.
pub fn store_units(units: i128, scale: u8) -> Value {
    if units.unsigned_abs() < FLOAT_LIMIT.into() && scale <= MAX_EXACT_POWER {
        // Both operands are exact, so the quotient is the nearest float.
        return Value::Real(units as i64 as f64 / 10_i128.pow(scale.into()) as f64);
    }
    store(&BigDecimal::new(units.into(), scale.into()))
}

/// Writes the number with at least `scale` digits after the point. No digit is dropped.
pub fn with_scale(number: &BigDecimal, scale: u32) -> String {
    let number = number.normalized();
    number.with_scale(number.fractional_digit_count().max(scale.into())).to_plain_string()
}

/// A text that sorts as the number does. The number itself follows it, after a space.
pub fn order_key(number: &BigDecimal) -> String {
    let (units, scale) = number.normalized().into_bigint_and_scale();
    let digits = units.magnitude().to_string();
    let exponent = digits.len() as i64 - scale;
    let key = match units.sign() {
        Sign::Minus => {
            let reversed: String = digits.bytes().map(|digit| char::from(b'9' - digit + b'0')).collect();
            format!("1{:05}{reversed}~", EXPONENT_BIAS - exponent)
        }
        Sign::NoSign => return "2 0".into(),
        Sign::Plus => format!("3{:05}{digits}", EXPONENT_BIAS + exponent),
    };
    format!("{key} {units}e{}", -scale)
}

/// A key for a text that is no number, which sorts after all numbers.
pub fn order_key_of_other(text: &str) -> String {
    format!("4 {text}")
}

/// The text of the value that a key was made from.
pub fn value_in_key(key: &str) -> &str {
    key.split_once(' ').map_or(key, |(_, value)| value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_units(random: &mut fastrand::Rng) -> (i128, u8) {
        let limit = 10_i128.pow(random.u32(0..=38));
        let zeros = 10_i128.pow(random.u32(0..20));
        let units = random.i128(-limit + 1..limit);
        (if random.bool() { units / zeros * zeros } else { units }, random.u8(0..=38))
    }

    #[test]
    fn each_number_has_one_stored_form() {
        let cases = [
            ("9.50", Value::Real(9.5)),
            ("-0.00", Value::Real(0.0)),
            ("7", Value::Real(7.0)),
            ("1000000000000000.0", Value::Integer(1_000_000_000_000_000)),
            ("9007199254740993", Value::Integer(9_007_199_254_740_993)),
            ("999999999999998.3", Value::Text("999999999999998.3".into())),
            ("1e30", Value::Real(1e30)),
            ("0.100000000000000000010", Value::Text("0.10000000000000000001".into())),
        ];
        for (text, expected) in cases {
            assert_eq!(store(&parse(text).unwrap()), expected, "{text}");
        }
    }

    #[test]
    fn a_stored_number_keeps_every_digit_by_either_way() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let (units, scale) = random_units(&mut random);
            let number = BigDecimal::new(units.into(), scale.into());
            let stored = store_units(units, scale);
            assert_eq!(stored, store(&number));
            assert_eq!(with_scale(&read((&stored).into()).unwrap(), scale.into()), number.to_plain_string());
        }
    }

    #[test]
    fn keys_sort_as_their_numbers_do_and_give_them_back() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut numbers =
            Vec::from(["-1.2", "-1.25", "-12", "0", "1.2", "1.25", "12"].map(|text| parse(text).unwrap()));
        for _ in 0..2000 {
            let (units, scale) = random_units(&mut random);
            numbers.push(BigDecimal::new(units.into(), scale.into()));
        }
        let mut keys: Vec<String> = numbers.iter().map(order_key).collect();
        keys.sort();
        numbers.sort();
        assert_eq!(keys.iter().map(|key| parse(value_in_key(key)).unwrap()).collect::<Vec<_>>(), numbers);
    }
}
