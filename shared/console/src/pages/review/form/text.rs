//! Spells an option's value as the text of a field, and reads it back.
//!
//! A number that is a column's value has that column's marks. The items of a list are separated by `|`, since formats
//! and values may hold commas. An item that would be misread stands in quotes, as a JSON string.

use fleet_engine::typed_numbers;
use fleet_model::contract::{Column, Control, Type};
use serde_json::{Map, Value, json};

const ITEM_SEPARATOR: char = '|';
const PAIR_SEPARATOR: char = '=';
const TICKED: &str = "on";

/// As much of a column as says how its values are spelled. Any other part of a contract gives a text column.
pub fn spelling_of(options: &Value) -> Column {
    let mut column = json!({"source_name": ""});
    for name in ["type", "decimal_separator", "thousands_separator", "currency", "negative", "percent"] {
        if let Some(value) = options.get(name) {
            column[name] = value.clone();
        }
    }
    serde_json::from_value(column).unwrap_or_default()
}

pub fn write(control: Control, value: &Value, column: &Column) -> String {
    let tick = |is_ticked: bool| if is_ticked { TICKED.to_owned() } else { String::new() };
    let item =
        |value: &Value| if value.is_null() { String::new() } else { quoted_if_needed(scalar(value, column)) };
    let between_items = format!(" {ITEM_SEPARATOR} ");
    match (control, value) {
        (Control::Flag, _) => tick(*value == true),
        (Control::OppositeFlag, _) => tick(*value == false),
        (Control::Choice(choices), Value::Null) => choices().swap_remove(0),
        (Control::List | Control::Values, Value::Array(items)) => {
            items.iter().map(item).collect::<Vec<_>>().join(&between_items)
        }
        (Control::ValueMap, Value::Object(pairs)) => {
            let pair = |(text, value): (&String, &Value)| {
                format!("{} {PAIR_SEPARATOR} {}", quoted_if_needed(text.clone()), item(value))
            };
            pairs.iter().map(pair).collect::<Vec<_>>().join(&between_items)
        }
        (Control::Value, _) => scalar(value, column),
        (Control::Text, Value::String(text)) if text == "\t" => "\\t".into(),
        _ => scalar(value, &Column::default()),
    }
}

fn scalar(value: &Value, column: &Column) -> String {
    match value {
        Value::Null => String::new(),
        Value::Number(number) if column.kind.is_numeric() => typed_numbers::write(column, number),
        Value::String(text) if column.kind != Type::Json => text.clone(),
        other => other.to_string(),
    }
}

fn quoted_if_needed(text: String) -> String {
    let is_special = |c: char| c == ITEM_SEPARATOR || c == PAIR_SEPARATOR || c.is_control();
    let is_plain =
        !text.is_empty() && text.trim() == text && !text.starts_with('"') && !text.contains(is_special);
    if is_plain { text } else { json!(text).to_string() }
}

/// Returns null for a field that sets nothing. Text that cannot be read is kept as text, so that it is shown again.
pub fn read(control: Control, text: &str, column: &Column) -> Value {
    match control {
        _ if text.is_empty() => Value::Null,
        Control::Flag => json!(true),
        Control::OppositeFlag => json!(false),
        Control::Character | Control::Choice(_) => json!(text),
        _ if text.trim().is_empty() && !matches!(control, Control::Text | Control::Value) => Value::Null,
        Control::Text | Control::Expression => json!(text),
        Control::Count(_) => text.trim().parse::<u64>().map_or_else(|_| json!(text), Value::from),
        Control::Share => text.trim().replace(',', ".").parse().map_or_else(|_| json!(text), Value::Number),
        Control::Value => value_of(text, column),
        Control::List => items_of(text).map(Value::from).collect(),
        Control::Values => items_of(text).map(|item| value_of(&item, column)).collect(),
        Control::ValueMap => Value::Object(pairs_of(text, column)),
    }
}

fn value_of(text: &str, column: &Column) -> Value {
    let typed = match column.kind {
        Type::Integer | Type::Decimal | Type::Float => typed_numbers::read(column, text).map(Value::Number),
        Type::Boolean => text.trim().parse::<bool>().ok().map(Value::Bool),
        Type::Json => serde_json::from_str(text).ok(),
        Type::String | Type::Date | Type::Time | Type::Timestamp => None,
    };
    typed.unwrap_or_else(|| json!(text))
}

fn items_of(mut text: &str) -> impl Iterator<Item = String> {
    let mut items = Vec::new();
    while !text.is_empty() {
        items.extend(take_item(&mut text, &[ITEM_SEPARATOR]));
        text = text.strip_prefix(ITEM_SEPARATOR).unwrap_or(text);
    }
    items.into_iter()
}

/// A text with nothing after it is replaced by an empty value.
fn pairs_of(mut text: &str, column: &Column) -> Map<String, Value> {
    let mut pairs = Map::new();
    while !text.is_empty() {
        let replaced = take_item(&mut text, &[PAIR_SEPARATOR, ITEM_SEPARATOR]);
        text = text.strip_prefix(PAIR_SEPARATOR).unwrap_or(text);
        let value = take_item(&mut text, &[ITEM_SEPARATOR]);
        text = text.strip_prefix(ITEM_SEPARATOR).unwrap_or(text);
        if let Some(replaced) = replaced {
            pairs.insert(replaced, value.map_or(Value::Null, |value| value_of(&value, column)));
        }
    }
    pairs
}

/// Takes what comes before the next of `ends`, unless that is blank.
fn take_item(text: &mut &str, ends: &[char]) -> Option<String> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    if let Some(Ok(unquoted)) = strings.next() {
        let rest = text[strings.byte_offset()..].trim_start();
        if rest.is_empty() || rest.starts_with(ends) {
            *text = rest;
            return Some(unquoted);
        }
    }
    let (item, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
    *text = rest;
    Some(item.trim().to_owned()).filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_shown_reads_back_as_it_was() {
        let text = json!({"type": "string"});
        let money = json!({"type": "decimal", "decimal_separator": ","});
        let cases = [
            (
                Control::List,
                &text,
                json!(["d MMM, yyyy", "", " a|b\n", "\"x"]),
                r#"d MMM, yyyy | "" | " a|b\n" | "\"x""#,
            ),
            (Control::Values, &text, json!(["007", "5\" disk"]), "007 | 5\" disk"),
            (Control::Values, &money, json!([1.5, 2]), "1,5 | 2"),
            (Control::Value, &money, json!(200000), "200000"),
            (Control::Value, &json!({"type": "boolean"}), json!(false), "false"),
            (Control::Value, &json!({"type": "json"}), json!("a"), "\"a\""),
            (Control::ValueMap, &money, json!({"a=b": 0.5, "n/a": null}), "\"a=b\" = 0,5 | n/a = "),
            (Control::OppositeFlag, &text, json!(false), "on"),
            (Control::Character, &text, json!(" "), " "),
        ];
        for (control, options, value, shown) in cases {
            let column = spelling_of(options);
            assert_eq!(write(control, &value, &column), shown);
            assert_eq!(read(control, shown, &column), value, "{shown}");
        }
    }

    #[test]
    fn a_number_that_has_no_one_meaning_stays_text() {
        let money = spelling_of(&json!({"type": "decimal", "decimal_separator": ","}));
        assert_eq!(read(Control::Value, "200.000", &money), json!(200000));
        assert_eq!(read(Control::Value, "200.5", &money), json!("200.5"));
        assert_eq!(read(Control::Count(u64::MAX), "1.000", &money), json!("1.000"));
    }
}
