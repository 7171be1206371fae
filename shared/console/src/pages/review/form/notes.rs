//! What the form keeps in a column's JSON besides its options, so that a passing state of an edit destroys nothing.

use serde_json::Value;

/// A name that has been typed, and that the column cannot take yet because two columns would share one.
pub const TYPED_NAME: &str = "_typed_name";
/// The options of the column's earlier types, which come back if it gets such a type again.
pub const SET_ASIDE: &str = "_set_aside";

pub fn without_notes(contract: &Value) -> Value {
    let mut plain = contract.clone();
    for list in ["columns", "derived"] {
        let columns = plain.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for options in columns.filter_map(Value::as_object_mut) {
            options.shift_remove(TYPED_NAME);
            options.shift_remove(SET_ASIDE);
        }
    }
    plain
}

/// The value that the option's field shows.
pub fn shown_value<'a>(options: &'a Value, option: &str) -> &'a Value {
    match options.get(TYPED_NAME) {
        Some(typed) if option == "target_name" => typed,
        _ => &options[option],
    }
}
