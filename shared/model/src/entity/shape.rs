//! Works out a curated table's columns and load rule from its contracts, taken one after another.

use serde::{Deserialize, Serialize};

use super::effect::{Affected, Effect, load_rule_effects};
use super::load_rule::TableRule;
use super::widening::widened;
use crate::contract::{DELETED, DataType, Field, LoadRulePart, is_default};

/// Follows the name of an entity or a model in the name of its history.
pub const HISTORY_SUFFIX: &str = "__history";

/// The columns and the load rule of a curated table.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub columns: Vec<CuratedColumn>,
    pub rule: TableRule,
    /// Whether any of its contracts has the field [`DELETED`].
    #[serde(default, skip_serializing_if = "is_default")]
    pub marks_deletes: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CuratedColumn {
    pub name: String,
    /// The type that holds the values of every contract so far.
    pub data_type: DataType,
    /// The type in the last contract that had the column.
    pub latest: DataType,
}

impl Shape {
    /// Takes in the fields and the rule of one more contract, and returns its effects on the table.
    ///
    /// No column is ever dropped or narrowed. The first contract creates the table, and so has no effects.
    pub fn absorb(&mut self, fields: &[Field], rule: &TableRule) -> Vec<Effect> {
        let is_first_contract = self.columns.is_empty();

        let mut effects = load_rule_effects(&self.rule, rule);
        self.add_warnings(rule, &mut effects);
        self.rule = rule.clone();
        for field in fields {
            if field.name == DELETED {
                self.marks_deletes = true;
            } else if let Some(effect) = self.absorb_field(field) {
                effects.push(effect);
            }
        }

        if is_first_contract {
            return Vec::new();
        }
        effects
    }

    /// Whether a table of this shape becomes one of `next` by adding columns alone.
    pub fn grows_into(&self, next: &Self) -> bool {
        self.rule == next.rule
            && self.applies_deletes() == next.applies_deletes()
            && self.columns.iter().all(|column| next.type_of(&column.name) == Some(column.data_type))
    }

    /// Whether a marked record deletes its key. Under any strategy but `merge`, it is a row like the others.
    pub fn applies_deletes(&self) -> bool {
        self.marks_deletes && self.rule.strategy.can_delete()
    }

    pub fn type_of(&self, name: &str) -> Option<DataType> {
        let column = self.columns.iter().find(|column| column.name == name)?;
        Some(column.data_type)
    }

    /// Adds what becomes of the rows loaded so far that lack the values which the new rule goes by.
    fn add_warnings(&self, rule: &TableRule, effects: &mut [Effect]) {
        let new_partition = rule.partition_by.iter().find(|name| self.type_of(name).is_none());
        for effect in effects {
            match (&effect.affected, new_partition) {
                (Affected::LoadRule(LoadRulePart::Partition), Some(name)) => {
                    effect.description += &format!(
                        ". Batches that lack {name} replace each other as if it were null, until they are reprocessed with it"
                    );
                }
                (Affected::LoadRule(LoadRulePart::PrimaryKey), _) if self.applies_deletes() => {
                    effect.description +=
                        ". A delete that lacks a value of the new key deletes nothing, so its row comes back";
                }
                _ => {}
            }
        }
    }

    fn absorb_field(&mut self, field: &Field) -> Option<Effect> {
        let name = &field.name;
        let data_type = field.data_type;

        let Some(column) = self.columns.iter_mut().find(|column| column.name == *name) else {
            self.columns.push(CuratedColumn { name: name.clone(), data_type, latest: data_type });
            let description = format!("{name} is added as {data_type}, and is null in earlier rows");
            return Some(Effect::safe_for_column(name, description));
        };

        let effect = column.effect_of(data_type);
        column.data_type = widened(column.data_type, data_type).unwrap_or(DataType::String);
        column.latest = data_type;
        effect
    }
}

impl CuratedColumn {
    /// What happens to the column when a further contract gives it the type `incoming`.
    fn effect_of(&self, incoming: DataType) -> Option<Effect> {
        let name = &self.name;
        let current = self.data_type;
        let latest = self.latest;

        let Some(wider) = widened(current, incoming) else {
            // If the type goes with that of the last contract, then the break came with an earlier contract.
            if widened(latest, incoming).is_some() {
                return None;
            }
            let description = format!(
                "{name} holds {current} and would get {incoming}, so all its values are kept as text while \
                 live batches have both types"
            );
            return Some(Effect::breaking_for_column(name, description));
        };

        // The warehouse settles a type over the live batches alone. So a column that is text here may have
        // taken the last contract's type there, if no live batch had another.
        if wider == DataType::String && latest != DataType::String {
            let description = format!("{name} is kept as text again, if it had become {latest}");
            return Some(Effect::safe_for_column(name, description));
        }
        if wider == current {
            return None;
        }
        Some(Effect::safe_for_column(name, format!("{name} widens from {current} to {wider}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn absorb_column(shape: &mut Shape, name: &str, data_type: DataType) -> Vec<Effect> {
        let field = Field { name: name.into(), data_type, required: true };
        shape.absorb(&[field], &TableRule::default())
    }

    #[test]
    fn a_wider_type_is_safe_and_an_incompatible_one_breaks_once() {
        let money = DataType::Decimal { precision: 12, scale: 2 };
        let steps = [
            (DataType::Integer, DataType::Integer, vec![]),
            (money, DataType::Decimal { precision: 21, scale: 2 }, vec![false]),
            (DataType::Integer, DataType::Decimal { precision: 21, scale: 2 }, vec![]),
            (DataType::Date, DataType::String, vec![true]),
            (DataType::Date, DataType::String, vec![]),
            (DataType::String, DataType::String, vec![false]),
            (DataType::String, DataType::String, vec![]),
        ];

        let mut shape = Shape::default();
        for (data_type, curated_type, expected_breaking) in steps {
            let effects = absorb_column(&mut shape, "a", data_type);
            let breaking: Vec<bool> = effects.iter().map(|effect| effect.breaking).collect();
            assert_eq!(breaking, expected_breaking);
            assert_eq!(shape.type_of("a"), Some(curated_type));
        }
    }

    #[test]
    fn a_table_grows_by_a_new_column_but_not_by_a_new_type() {
        let mut before = Shape::default();
        absorb_column(&mut before, "a", DataType::Date);

        let cases =
            [("a", DataType::Date, true), ("b", DataType::Json, true), ("a", DataType::Timestamp, false)];
        for (name, data_type, only_grows) in cases {
            let mut after = before.clone();
            absorb_column(&mut after, name, data_type);
            assert_eq!(before.grows_into(&after), only_grows, "{name} as {data_type}");
        }
    }
}
