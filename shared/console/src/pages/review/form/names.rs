//! Applies a form's names and keys. The load rule knows a column only by its name, so no two may ever share one.

use std::collections::HashMap;

use fleet_model::contract::Part;
use fleet_service::review::{LOAD_RULE, names_in_load_rule};
use serde_json::{Value, json};

use super::fields::{KEY, options_mut, options_of, parts_of};
use super::notes::{TYPED_NAME, shown_value};
use crate::fields::Fields;
use crate::pages::parts::items;

fn named_parts(contract: &Value) -> Vec<Part> {
    parts_of(contract).into_iter().filter(|part| matches!(part, Part::Column(_) | Part::Derived(_))).collect()
}

/// The columns whose fields show the same name as another's.
pub fn with_shared_names(contract: &Value) -> Vec<Part> {
    let mut parts = named_parts(contract);
    parts.retain(|part| options_of(contract, *part)["ignore"] != true);
    let name_of = |part: Part| shown_value(options_of(contract, part), "target_name").as_str();
    let mut counts = HashMap::new();
    for part in &parts {
        *counts.entry(name_of(*part)).or_insert(0) += 1;
    }
    parts.into_iter().filter(|part| counts[&name_of(*part)] > 1).collect()
}

/// The key keeps its order, and columns that join it come last.
pub fn apply_key(contract: &mut Value, form: &Fields) {
    let mut key = items(&contract["primary_key"]).to_vec();
    let mut names = Vec::new();
    for part in named_parts(contract) {
        let name = &options_of(contract, part)["target_name"];
        match form.sent(&KEY.name_in(part)) {
            Some("") => key.retain(|other| other != name),
            Some(_) if !key.contains(name) => key.push(name.clone()),
            _ => {}
        }
        names.push(name.clone());
    }
    // No box would be there to take out the name of a column that is gone.
    key.retain(|name| names.contains(name));
    if let Some(options) = contract.as_object_mut() {
        options.insert("primary_key".into(), Value::Array(key));
    }
}

/// Gives all columns the names that have been typed for them, unless two would then share one.
pub fn take_typed_names(contract: &mut Value) {
    if !with_shared_names(contract).is_empty() {
        return;
    }
    let mut renames = Vec::new();
    for part in named_parts(contract) {
        if let Some(options) = options_mut(contract, part)
            && let Some(typed) = options.shift_remove(TYPED_NAME)
        {
            let old = options.insert("target_name".into(), typed.clone());
            renames.push((old.unwrap_or_default(), typed));
        }
    }
    for name in names_in_load_rule(contract, &LOAD_RULE) {
        if let Some((_, new)) = renames.iter().find(|(old, _)| old == name) {
            *name = new.clone();
        }
    }
}

/// Gives the column at `index` another target name, as if that had been typed.
pub fn rename(contract: &mut Value, index: usize, name: &str) {
    if let Some(options) = options_mut(contract, Part::Column(index)) {
        options.insert(TYPED_NAME.into(), json!(name));
    }
    take_typed_names(contract);
}
