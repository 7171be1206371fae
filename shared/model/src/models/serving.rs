//! Decides whether a curated table can be served as part of a model.

use serde::{Deserialize, Serialize};

use super::document::Model;
use crate::contract::{DataType, Field};
use crate::entity::{TableRule, widened};

/// A curated table, as the warehouse has it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LoadedTable {
    /// Whether a live batch was made by a contract that does not have the table's model.
    pub has_foreign_rows: bool,
    /// A column is `required` if every live batch has it.
    pub fields: Vec<Field>,
    pub rule: TableRule,
}

impl LoadedTable {
    pub fn type_of(&self, name: &str) -> Option<DataType> {
        self.fields.iter().find(|field| field.name == name).map(|field| field.data_type)
    }
}

impl Model {
    /// Says why the table's rows cannot be given as the model's, if they cannot.
    pub fn obstacle_to_serving(&self, table: &LoadedTable) -> Option<String> {
        if table.has_foreign_rows {
            return Some("it has rows that were loaded under a contract without the model".into());
        }
        for column in &self.columns {
            let name = column.name();
            let wanted = column.data_type();
            let field = table.fields.iter().find(|field| field.name == name);
            if self.needs(column) && !field.is_some_and(|field| field.required) {
                return Some(format!("it has rows that were loaded without {name}"));
            }
            if let Some(field) = field
                && widened(field.data_type, wanted) != Some(wanted)
            {
                return Some(format!("its {name} is {}, and the model's is {wanted}", field.data_type));
            }
        }
        (table.rule != self.table_rule()).then(|| "it has another key or strategy than the model".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::contract::LoadStrategy;

    #[test]
    fn a_table_is_served_only_if_each_of_its_rows_is_one_of_the_model() {
        let model: Model = serde_json::from_value(json!({"name": "staff", "columns": [
            {"name": "id", "type": "string", "required": true},
            {"name": "seen", "type": "timestamp"},
        ]}))
        .unwrap();
        let field = |name: &str, data_type, required| Field { name: name.into(), data_type, required };
        let id = field("id", DataType::String, true);
        let obstacle = |fields: &[Field], strategy| {
            let rule = TableRule { strategy, ..TableRule::default() };
            model
                .obstacle_to_serving(&LoadedTable { has_foreign_rows: false, fields: fields.to_vec(), rule })
                .unwrap_or_default()
        };

        let append = LoadStrategy::Append;
        assert_eq!(obstacle(std::slice::from_ref(&id), append), "");
        assert_eq!(obstacle(&[id.clone(), field("seen", DataType::Date, false)], append), "");
        assert!(obstacle(&[], append).contains("without id"));
        assert!(obstacle(&[field("id", DataType::String, false)], append).contains("without id"));
        assert!(
            obstacle(&[id.clone(), field("seen", DataType::String, true)], append).contains("seen is string")
        );
        assert!(obstacle(&[id], LoadStrategy::Replace).contains("strategy"));
    }
}
