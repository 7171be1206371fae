//! A contract as a form, and back. What the form has no field for, and what was not changed, is kept as it is.

use fleet_model::contract::Type;
use maud::{Markup, html};
use serde_json::{Value, json};

use crate::call::Fields;

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Number,
    Flag,
    /// Separated by `|`, since formats and values may hold commas.
    List,
    Choice(&'static [&'static str]),
}

/// Its name in the contract, its label, and its kind.
pub type Field = (&'static str, &'static str, Kind);

pub const TYPES: &[&str] =
    &["string", "integer", "decimal", "float", "boolean", "date", "time", "timestamp", "json"];
pub const OF_FILE: [Field; 7] = [
    ("entity", "Table", Kind::Text),
    ("load_strategy", "Load strategy", Kind::Choice(&["append", "merge", "replace"])),
    ("event_time_column", "Event time column", Kind::Text),
    ("duplicates", "Repeated keys", Kind::Choice(&["reject", "keep_first", "keep_last"])),
    ("max_rejected_rows", "Bad rows allowed", Kind::Number),
    ("max_rejected_ratio", "Or share, 0 to 1", Kind::Number),
    ("min_rows", "Fewest rows", Kind::Number),
];
pub const NAME_AND_TYPE: [Field; 2] =
    [("target_name", "Name", Kind::Text), ("type", "Type", Kind::Choice(TYPES))];
pub const FLAGS: [Field; 4] = [
    ("required", "Required", Kind::Flag),
    ("unique", "Unique", Kind::Flag),
    ("sensitive", "Sensitive", Kind::Flag),
    ("ignore", "Ignore", Kind::Flag),
];
pub const OPTIONS: [Field; 17] = [
    ("precision", "Digits", Kind::Number),
    ("scale", "Decimal places", Kind::Number),
    ("formats", "Formats", Kind::List),
    ("time_zone", "Time zone", Kind::Text),
    ("decimal_separator", "Decimal mark", Kind::Text),
    ("thousands_separator", "Thousands mark", Kind::Text),
    ("true_values", "True values", Kind::List),
    ("false_values", "False values", Kind::List),
    ("null_values", "Empty values", Kind::List),
    ("min", "Least", Kind::Number),
    ("max", "Greatest", Kind::Number),
    ("min_length", "Shortest", Kind::Number),
    ("max_length", "Longest", Kind::Number),
    ("pattern", "Pattern", Kind::Text),
    ("allowed_values", "Allowed values", Kind::List),
    ("allow_leading_zeros", "Drop leading zeros", Kind::Flag),
    ("trim", "Trim", Kind::Flag),
];

fn shown(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(shown).collect::<Vec<_>>().join(" | "),
        other => other.to_string(),
    }
}

pub fn foreign_options(type_name: &Value) -> Vec<&'static str> {
    serde_json::from_value::<Type>(type_name.clone()).map_or(Vec::new(), Type::foreign_options)
}

/// `prefix` tells one column's fields from another's.
pub fn input(prefix: &str, (name, label, kind): Field, object: &Value, is_hidden: bool) -> Markup {
    let (value, id) = (shown(&object[name]), format!("{prefix}{name}"));
    html! {
        label.check[matches!(kind, Kind::Flag)] data-option=(name) hidden[is_hidden] {
            @match kind {
                Kind::Flag => { input type="checkbox" name=(id) checked[object[name] == true]; (label) },
                Kind::Choice(choices) => { (label) select name=(id) { @for choice in choices { option selected[*choice == value] { (choice) } } } },
                Kind::List => { (label) input name=(id) value=(value) placeholder="one | another"; },
                Kind::Text | Kind::Number => { (label) input name=(id) value=(value); },
            }
        }
    }
}

fn read_into(object: &mut Value, prefix: &str, fields: impl IntoIterator<Item = Field>, form: &Fields) {
    let Some(object) = object.as_object_mut() else { return };
    for (name, _, kind) in fields {
        let sent = form.0.get(&format!("{prefix}{name}"));
        // A browser drops line breaks from a field, so a value with one would always seem changed.
        let is_unchanged = |text: &String| {
            *text == shown(object.get(name).unwrap_or(&Value::Null)).replace(['\r', '\n'], "")
        };
        let value = match (kind, sent) {
            (Kind::Flag, _) => json!(sent.is_some()),
            (_, None) => continue,
            (_, Some(text)) if is_unchanged(text) => continue,
            (_, Some(text)) if text.is_empty() => {
                object.shift_remove(name);
                continue;
            }
            (Kind::Number, Some(text)) => {
                text.trim().parse().map_or_else(|_| json!(text.trim()), Value::Number)
            }
            (Kind::List, Some(text)) => text.split('|').map(str::trim).collect(),
            (_, Some(text)) => json!(text),
        };
        object.insert(name.into(), value);
    }
}

/// `contract` with the form's changes. It may be unsound.
pub fn edited(mut contract: Value, form: &Fields) -> Value {
    read_into(&mut contract, "", OF_FILE, form);
    let (old_key, mut key) = (contract["primary_key"].as_array().cloned().unwrap_or_default(), Vec::new());
    for (index, column) in contract["columns"].as_array_mut().into_iter().flatten().enumerate() {
        let (prefix, rank) =
            (format!("c{index}."), old_key.iter().position(|name| *name == column["target_name"]));
        read_into(column, &prefix, NAME_AND_TYPE.into_iter().chain(FLAGS).chain(OPTIONS), form);
        // What the earlier type needed would be a fault in the new one.
        let foreign = foreign_options(&column["type"]);
        column
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|name, _| !foreign.contains(&name.as_str())));
        if column["type"] == "decimal" && column.get("precision").is_none() {
            (column["precision"], column["scale"]) =
                (json!(18), column.get("scale").cloned().unwrap_or(json!(4)));
        }
        key.extend(
            form.0
                .get(&format!("{prefix}key"))
                .map(|_| (rank.unwrap_or(usize::MAX), column["target_name"].clone())),
        );
    }
    key.sort_by_key(|(rank, _)| *rank);
    contract["primary_key"] = key.into_iter().map(|(_, name)| name).collect();
    contract
}
