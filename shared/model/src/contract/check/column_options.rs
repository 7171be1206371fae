//! Checks that the options of one column suit its type and each other.

use crate::contract::{Column, Fault, Type};
use crate::limits::{DECIMAL_DIGITS, DECIMAL_PLACES};

const DECIMAL_SEPARATORS: [char; 2] = ['.', ','];
/// The last two are the no-break space and the narrow no-break space.
const THOUSANDS_SEPARATORS: [char; 7] = ['.', ',', '\'', '’', ' ', '\u{a0}', '\u{202f}'];

pub(super) fn faults(column: &Column) -> Vec<Fault> {
    let mut faults = Vec::new();
    for option in column.stored_options() {
        if !(option.applies_to)(column.kind) {
            faults.push(Fault::at(
                option.name,
                format!("`{}` does not apply to {}", option.name, column.data_type()),
            ));
        }
    }
    faults.extend(number_faults(column));
    faults.extend(contradictions(column));
    faults
}

/// The faults in the options that say how a number is written and stored.
fn number_faults(column: &Column) -> Vec<Fault> {
    let mut faults = Vec::new();
    if column.kind == Type::Decimal && !has_valid_decimal_size(column) {
        let fault =
            "a decimal needs a `precision` from 1 to 38, and a `scale` from 0 to the precision (at most 37)";
        faults.push(Fault::at("precision", fault));
    }

    if let Some(separator) = column.decimal_separator
        && !DECIMAL_SEPARATORS.contains(&separator)
    {
        faults.push(Fault::at("decimal_separator", "`decimal_separator` must be `.` or `,`"));
    }

    if let Some(separator) = column.thousands_separator {
        if !THOUSANDS_SEPARATORS.contains(&separator) {
            faults.push(Fault::at(
                "thousands_separator",
                "`thousands_separator` must be `.`, `,`, `'` or a space",
            ));
        }
        if column.decimal_separator == Some(separator) {
            faults.push(Fault::at(
                "thousands_separator",
                "`thousands_separator` and `decimal_separator` are the same",
            ));
        }
    }

    if column.currency.as_deref().is_some_and(|currency| !is_usable_currency(currency)) {
        faults.push(Fault::at("currency", "`currency` must be one symbol or code, such as `$` or `EUR`"));
    }
    faults
}

/// A currency must not be mistaken for a part of the number that it stands beside.
fn is_usable_currency(currency: &str) -> bool {
    let is_part_of_number = |c: char| c.is_ascii_digit() || c.is_whitespace() || "+-−(),%'".contains(c);
    !currency.is_empty() && !currency.starts_with('.') && !currency.contains(is_part_of_number)
}

fn has_valid_decimal_size(column: &Column) -> bool {
    match (column.precision, column.scale) {
        (Some(precision), Some(scale)) => {
            (1..=DECIMAL_DIGITS).contains(&precision) && scale <= precision.min(DECIMAL_PLACES)
        }
        _ => false,
    }
}

/// The faults of options that cannot all be obeyed, or that no value could satisfy.
fn contradictions(column: &Column) -> Vec<Fault> {
    let mut faults = Vec::new();
    if has_value_both_true_and_false(column) {
        faults.push(Fault::at("false_values", "a value is in both `true_values` and `false_values`"));
    }

    if let Some(min_length) = column.min_length
        && let Some(max_length) = column.max_length
        && min_length > max_length
    {
        faults.push(Fault::at("min_length", "`min_length` is above `max_length`"));
    }

    if let Some(allowed_values) = &column.allowed_values
        && allowed_values.is_empty()
    {
        faults.push(Fault::at("allowed_values", "`allowed_values` allows nothing"));
    }

    if column.ignore && (column.required || column.unique) {
        faults.push(Fault::at("ignore", "an ignored column cannot be required or unique"));
    }
    faults
}

fn has_value_both_true_and_false(column: &Column) -> bool {
    let false_values: Vec<String> = column.false_values.iter().map(|value| value.to_lowercase()).collect();
    column.true_values.iter().any(|value| false_values.contains(&value.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn options_must_suit_the_type_and_each_other() {
        let cases = [
            (json!({"type": "date", "formats": ["yyyy-MM-dd"], "min": "2000-01-01"}), None),
            (json!({"type": "string", "min": 1}), Some("`min` does not apply to string")),
            (json!({"type": "json", "unique": true}), Some("`unique` does not apply to json")),
            (json!({"type": "decimal", "precision": 38, "scale": 37}), None),
            (json!({"type": "decimal", "precision": 38, "scale": 38}), Some("a decimal needs")),
            (json!({"type": "decimal", "precision": 2, "scale": 3}), Some("a decimal needs")),
            (json!({"type": "decimal", "precision": 0, "scale": 0}), Some("a decimal needs")),
            (json!({"type": "decimal", "precision": 9}), Some("a decimal needs")),
            (json!({"type": "float", "decimal_separator": ",", "thousands_separator": " "}), None),
            (json!({"type": "float", "decimal_separator": ";"}), Some("`decimal_separator` must")),
            (json!({"type": "float", "thousands_separator": "_"}), Some("`thousands_separator` must")),
            (
                json!({"type": "float", "decimal_separator": ",", "thousands_separator": ","}),
                Some("the same"),
            ),
            (json!({"type": "boolean", "true_values": ["Y"], "false_values": ["y"]}), Some("in both")),
            (json!({"type": "string", "min_length": 2, "max_length": 2}), None),
            (json!({"type": "string", "min_length": 3, "max_length": 2}), Some("is above")),
            (json!({"type": "string", "allowed_values": []}), Some("allows nothing")),
            (json!({"type": "string", "ignore": true, "required": true}), Some("an ignored column")),
        ];
        for (mut json, expected) in cases {
            json["source_name"] = json!("A");
            let column: Column = serde_json::from_value(json).unwrap();

            let found = Fault::texts(&faults(&column));
            let Some(expected) = expected else {
                assert!(found.is_empty(), "{found:?}");
                continue;
            };
            assert_eq!(found.len(), 1, "{expected} in {found:?}");
            assert!(found[0].contains(expected), "{expected} in {found:?}");
        }
    }
}
