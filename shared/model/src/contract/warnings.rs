//! Finds the options of a sound contract that change nothing, and so were probably meant to do something else.

use super::{Column, Contract, LoadStrategy, Type};
use crate::names::quoted;

/// All that an ignored column makes use of: its name, its type, and whether previews mask it.
const USED_WHEN_IGNORED: [&str; 8] =
    ["source_name", "target_name", "type", "precision", "scale", "required", "ignore", "sensitive"];

impl Contract {
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.event_time_column.is_some() && self.load_strategy != LoadStrategy::Merge {
            warnings.push(format!(
                "`event_time_column` has no effect under `{}`: only `merge` compares it.",
                self.load_strategy
            ));
        }
        match (self.max_rejected_rows, self.max_rejected_ratio) {
            (Some(0), Some(ratio)) if ratio > 0.0 => {
                warnings.push("`max_rejected_ratio` has no effect, since `max_rejected_rows` is 0.".into());
            }
            (Some(1..), Some(0.0)) => {
                warnings.push("`max_rejected_rows` has no effect, since `max_rejected_ratio` is 0.".into());
            }
            _ => {}
        }
        for column in &self.columns {
            for warning in column.warnings() {
                warnings.push(format!("Column {}: {warning}.", quoted(&column.source_name)));
            }
        }
        warnings
    }
}

impl Column {
    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.ignore {
            let options = serde_json::json!(self);
            for name in options.as_object().into_iter().flat_map(|options| options.keys()) {
                if !USED_WHEN_IGNORED.contains(&name.as_str()) {
                    warnings.push(format!("`{name}` has no effect, since the column is ignored"));
                }
            }
            return warnings;
        }
        let matches_words = !self.value_map.is_empty() || !self.null_values.is_empty();
        if self.case.is_some() && !matches!(self.kind, Type::String | Type::Json) && !matches_words {
            warnings.push(format!("`case` has no effect on {}", self.data_type()));
        }
        for value in self.null_values.iter().filter(|value| self.value_map.contains_key(*value)) {
            warnings
                .push(format!("`value_map` has no effect on {}, which `null_values` lists", quoted(value)));
        }
        warnings
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    fn warnings(mut contract: Value, mut column: Value) -> Vec<String> {
        column["source_name"] = json!("N");
        column["type"] = json!("integer");
        contract["entity"] = json!("things");
        contract["columns"] = json!([column]);
        serde_json::from_value::<super::Contract>(contract).unwrap().warnings()
    }

    #[test]
    fn an_option_that_changes_nothing_is_named() {
        let cases = [
            (json!({"event_time_column": "n"}), json!({}), Some("`event_time_column`")),
            (json!({"event_time_column": "n", "load_strategy": "merge"}), json!({}), None),
            (
                json!({"max_rejected_rows": 5, "max_rejected_ratio": 0}),
                json!({}),
                Some("`max_rejected_rows` has"),
            ),
            (json!({}), json!({"ignore": true, "max": 5}), Some("`max`")),
            (json!({}), json!({"ignore": true, "sensitive": true}), None),
            (json!({}), json!({"case": "upper"}), Some("`case`")),
            (json!({}), json!({"null_values": ["-"], "value_map": {"-": 0}}), Some("`value_map`")),
        ];
        for (contract, column, named) in cases {
            let found = warnings(contract, column);
            assert_eq!(found.len(), named.iter().count(), "{found:?}");
            assert!(named.is_none_or(|named| found[0].contains(named)), "{found:?}");
        }
    }
}
