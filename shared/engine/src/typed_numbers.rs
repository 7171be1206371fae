//! Reads and writes the numbers that a person types for a column, such as its limits, with that column's own marks.

use fleet_formats::Kind;
use fleet_model::contract::Column;

use crate::ambiguity::{as_wide_decimal, has_decimal_comma};
use crate::value::{Converter, Value};

/// Returns the number that `text` spells for the column. Its thousands may be grouped even if the file's are not.
pub fn read(column: &Column, text: &str) -> Option<serde_json::Number> {
    let usual_separator = if has_decimal_comma(column) { '.' } else { ',' };
    let with_own_marks = |thousands_separator: char| Column {
        decimal_separator: Some(if has_decimal_comma(column) { ',' } else { '.' }),
        thousands_separator: Some(thousands_separator),
        currency: column.currency.clone(),
        negative: column.negative,
        percent: column.percent && text.contains('%'),
        ..as_wide_decimal(&Column::default())
    };

    for separator in column.thousands_separator.into_iter().chain([usual_separator, ' ']) {
        let marks_text = false;
        let (converter, _faults) = Converter::compile(&with_own_marks(separator), marks_text);
        if let Ok(Value::Decimal(number)) = converter.convert(Kind::Text, text) {
            let mut digits = Vec::new();
            number.write(&mut digits);
            return serde_json::from_slice(&digits).ok();
        }
    }
    None
}

/// Spells the number so that [`read`] gives it back.
pub fn write(column: &Column, number: &serde_json::Number) -> String {
    let text = number.to_string();
    if has_decimal_comma(column) { text.replace('.', ",") } else { text }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_number_is_read_with_its_columns_marks_or_not_at_all() {
        let comma = json!({"decimal_separator": ","});
        let cases = [
            (&comma, "200.000", Some("200000")),
            (&comma, "1 200,5", Some("1200.5")),
            (&comma, "-0,25", Some("-0.25")),
            (&comma, "200.5", None),
            (&comma, "0.500", None),
            (&json!({"thousands_separator": "."}), "1.500", Some("1500")),
            (&json!({"thousands_separator": "'"}), "1'500.5", Some("1500.5")),
            (&json!({}), "200,000", Some("200000")),
            (&json!({}), "1,5", None),
            (&json!({}), "12345678901234567890.25", Some("12345678901234567890.25")),
            (&json!({"percent": true}), "12.5%", Some("0.125")),
            (&json!({"percent": true}), "0.5", Some("0.5")),
            (&json!({"currency": "€"}), "€7", Some("7")),
        ];
        for (options, text, expected) in cases {
            let mut column = options.clone();
            column["source_name"] = json!("v");
            column["type"] = json!("float");
            let column: Column = serde_json::from_value(column).unwrap();

            let number = read(&column, text);
            assert_eq!(number.as_ref().map(ToString::to_string).as_deref(), expected, "{text} in {options}");
            if let Some(number) = number {
                assert_eq!(read(&column, &write(&column, &number)), Some(number));
            }
        }
    }
}
