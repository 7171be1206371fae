//! Applies the fields of a sent form to a contract.

use fleet_model::contract::{Column, Control, Part, Type};
use serde_json::{Map, Value, json};

use super::fields::{Field, fields_of, parts_of, pointer_of};
use super::notes::{SET_ASIDE, TYPED_NAME, shown_value};
use super::{names, text};
use crate::fields::Fields;

/// A column that becomes a decimal, and is given no size, gets this one.
const USUAL_PRECISION: u8 = 18;
const USUAL_SCALE: u8 = 4;

/// The result may be unsound.
pub fn apply(contract: &mut Value, form: &Fields) {
    let shown = contract.clone();
    for part in parts_of(&shown) {
        let Some(before) = shown.pointer(&pointer_of(part)) else { continue };
        let mut options = before.clone();
        apply_to_part(part, before, &mut options, form);
        if matches!(part, Part::Column(_) | Part::Derived(_)) {
            fit_options_to_type(&mut options);
        }
        // A part holds those within it, which come later.
        if options != *before
            && let Some(own) = contract.pointer_mut(&pointer_of(part))
        {
            *own = options;
        }
    }
    names::apply_key(contract, form);
    names::take_typed_names(contract);
}

fn apply_to_part(part: Part, before: &Value, options: &mut Value, form: &Fields) {
    let spelling_before = text::spelling_of(before);
    for field in fields_of(part) {
        let Some(sent) = form.sent(&field.name_in(part)) else { continue };
        // A browser changes the line breaks in a field, so a value that has one would always seem changed.
        let shown = text::write(field.control, shown_value(before, field.option), &spelling_before);
        let is_unchanged = match field.control {
            Control::Expression => sent.lines().eq(shown.lines()),
            _ => sent == shown.replace(['\r', '\n'], ""),
        };
        if !is_unchanged {
            let value = text::read(field.control, &sent.replace("\r\n", "\n"), &text::spelling_of(options));
            set(options, field, value);
        }
    }
}

fn set(options: &mut Value, field: Field, value: Value) {
    let Some(options) = options.as_object_mut() else { return };
    if field.option == "target_name" {
        options.insert(TYPED_NAME.into(), if value.is_null() { json!("") } else { value });
        return;
    }
    let value = match (value, field.control) {
        (Value::Null, Control::List) if field.is_needed => json!([]),
        (Value::Null, _) if field.is_needed => json!(""),
        (value, _) => value,
    };
    if value.is_null() {
        options.shift_remove(field.option);
    } else {
        options.insert(field.option.into(), value);
    }
}

/// Sets aside what the column's earlier type needed, which would be a fault in the new one, and adds what that needs.
pub fn fit_options_to_type(column: &mut Value) {
    let Ok(kind) = serde_json::from_value::<Type>(column["type"].clone()) else { return };
    let Some(options) = column.as_object_mut() else { return };
    let foreign = Column::options_foreign_to(kind);
    if let Some(Value::Object(set_aside)) = options.shift_remove(SET_ASIDE) {
        for (name, value) in set_aside {
            options.entry(name).or_insert(value);
        }
    }
    let set_aside: Map<String, Value> =
        foreign.iter().filter_map(|name| options.shift_remove_entry(*name)).collect();
    if !set_aside.is_empty() {
        options.insert(SET_ASIDE.into(), Value::Object(set_aside));
    }
    if kind == Type::Decimal {
        options.entry("precision").or_insert(json!(USUAL_PRECISION));
        options.entry("scale").or_insert(json!(USUAL_SCALE));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contract() -> Value {
        json!({
            "entity": "orders",
            "source": {"file_type": "csv", "total_row": {"column": "Id", "pattern": "Total", "sums": ["Sum"]}},
            "primary_key": ["day", "id"],
            "partition_by": ["day"],
            "columns": [
                {"source_name": "Id", "target_name": "id", "type": "string", "max_length": 8, "sensitive": true},
                {"source_name": "Day", "target_name": "day", "type": "date", "formats": ["d MMM, yyyy"]},
                {"source_name": "Sum", "target_name": "sum", "type": "float", "min": 1.5, "required": true},
            ],
            "checks": [{"name": "some", "expression": "sum\n> 0"}],
        })
    }

    /// Forms that are sent one after another are separated by ` then `.
    fn after(forms: &str) -> Value {
        let mut contract = contract();
        for form in forms.split(" then ") {
            apply(&mut contract, &Fields::decode(form.as_bytes()));
        }
        contract
    }

    #[test]
    fn a_field_that_is_not_sent_or_is_sent_as_shown_changes_nothing() {
        for form in
            ["", "c0.sensitive=&c0.sensitive=on&c0.key=on&duplicates=reject&checks.0.expression=sum%0D%0A>+0"]
        {
            assert_eq!(after(form), contract(), "{form}");
        }
    }

    #[test]
    fn a_field_changes_its_own_option() {
        let cases = [
            ("entity=sales", "/entity", json!("sales")),
            ("min_rows=+0+", "/min_rows", json!(0)),
            ("c1.min=2020-01-01", "/columns/1/min", json!("2020-01-01")),
            (
                "c1.formats=d+MMM,+yyyy|+yyyy-MM-dd",
                "/columns/1/formats",
                json!(["d MMM, yyyy", "yyyy-MM-dd"]),
            ),
            ("c0.max_length=", "/columns/0/max_length", Value::Null),
            ("c0.unique=on", "/columns/0/unique", json!(true)),
            ("c2.required=", "/columns/2/required", Value::Null),
            ("c2.load=on", "/columns/2/load", json!(false)),
            ("c2.decimal_separator=,&c2.min=1.5&c2.max=200.000", "/columns/2/max", json!(200000)),
            ("c2.decimal_separator=,&c2.min=1.5", "/columns/2/min", json!(1.5)),
            ("entity=a&source.skip_notes=on&source.total_row.sums=", "/source/total_row/sums", json!([])),
            ("checks.0.expression=", "/checks/0/expression", json!("")),
        ];
        for (form, pointer, expected) in cases {
            assert_eq!(after(form).pointer(pointer).unwrap_or(&Value::Null), &expected, "{form}");
        }
    }

    #[test]
    fn a_new_type_sets_aside_the_options_of_the_old_one_and_gets_those_that_it_needs() {
        let column = &after("c0.type=decimal&c0.max_length=8")["columns"][0];
        assert_eq!(column.get("max_length"), None);
        assert_eq!([&column["precision"], &column["scale"]], [18, 4]);
        assert_eq!(after("c0.type=decimal&c0.scale=2")["columns"][0]["scale"], 2);
        assert_eq!(after("c1.type=boolean then c1.type=date"), contract());
    }

    #[test]
    fn the_load_rule_keeps_its_order_and_follows_a_renamed_column() {
        let cases = [
            ("c1.target_name=date", json!(["date", "id"]), "date"),
            ("c0.target_name=day&c1.target_name=id", json!(["id", "day"]), "id"),
            ("c2.target_name=day then c2.target_name=total", json!(["day", "id"]), "day"),
            ("c1.target_name=sum then c1.target_name=date", json!(["date", "id"]), "date"),
            ("c0.target_name=day then c1.target_name=id", json!(["id", "day"]), "id"),
            ("c1.key=&c2.key=on", json!(["id", "sum"]), "day"),
            ("c0.key=&c1.key=", json!([]), "day"),
        ];
        for (form, key, partition) in cases {
            let edited = after(form);
            assert_eq!(
                (&edited["primary_key"], &edited["partition_by"][0]),
                (&key, &json!(partition)),
                "{form}"
            );
        }
    }
}
