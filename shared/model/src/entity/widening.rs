//! Finds the type that can hold the values of two other types.

use crate::contract::DataType;
use crate::limits::DECIMAL_DIGITS;

/// The number of digits in the greatest 64-bit integer.
const INTEGER_DIGITS: u8 = 19;

/// The narrowest type that holds every value of both types. `None` means that only text could hold them.
pub fn widened(a: DataType, b: DataType) -> Option<DataType> {
    if a == b {
        return Some(a);
    }
    if matches!((a, b), (DataType::Date, DataType::Timestamp) | (DataType::Timestamp, DataType::Date)) {
        return Some(DataType::Timestamp);
    }

    let digits_a = Digits::of(a)?;
    let digits_b = Digits::of(b)?;
    let scale = digits_a.after_point.max(digits_b.after_point);
    let precision = digits_a.before_point.max(digits_b.before_point) + scale;
    if precision > DECIMAL_DIGITS {
        return None;
    }
    Some(DataType::Decimal { precision, scale })
}

/// How many digits an exact number may have on each side of its decimal point.
struct Digits {
    before_point: u8,
    after_point: u8,
}

impl Digits {
    fn of(data_type: DataType) -> Option<Self> {
        match data_type {
            DataType::Integer => Some(Self { before_point: INTEGER_DIGITS, after_point: 0 }),
            DataType::Decimal { precision, scale } => {
                Some(Self { before_point: precision.saturating_sub(scale), after_point: scale })
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decimal(precision: u8, scale: u8) -> DataType {
        DataType::Decimal { precision, scale }
    }

    #[test]
    fn only_exact_numbers_and_dates_widen() {
        let cases = [
            (DataType::Float, DataType::Float, Some(DataType::Float)),
            (DataType::Date, DataType::Timestamp, Some(DataType::Timestamp)),
            (DataType::Integer, decimal(12, 2), Some(decimal(21, 2))),
            (decimal(10, 2), decimal(6, 4), Some(decimal(12, 4))),
            (DataType::Integer, decimal(20, 19), Some(decimal(38, 19))),
            (DataType::Integer, decimal(21, 20), None),
            (DataType::Integer, DataType::Float, None),
            (DataType::Integer, DataType::String, None),
            (DataType::Time, DataType::Timestamp, None),
        ];
        for (a, b, expected) in cases {
            assert_eq!(widened(a, b), expected, "{a} and {b}");
            assert_eq!(widened(b, a), expected, "{b} and {a}");
        }
    }
}
