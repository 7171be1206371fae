//! A curated table's shape, and how each further contract changes it.

use serde::{Deserialize, Serialize};

use crate::contract::{Contract, DataType, Field, LoadStrategy};
use crate::limits::DECIMAL_DIGITS;

/// How batches are combined into one table.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct LoadRule {
    pub strategy: LoadStrategy,
    pub primary_key: Vec<String>,
    pub event_time_column: Option<String>,
}

impl LoadRule {
    /// Whether the column is part of the key, or is the event time.
    pub fn uses(&self, column: &str) -> bool {
        self.primary_key.iter().chain(&self.event_time_column).any(|name| name == column)
    }
}

impl Contract {
    pub fn load_rule(&self) -> LoadRule {
        LoadRule {
            strategy: self.load_strategy,
            primary_key: self.primary_key.clone(),
            event_time_column: self.event_time_column.clone(),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    pub columns: Vec<CuratedColumn>,
    pub rule: LoadRule,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CuratedColumn {
    pub name: String,
    /// Holds the values of every contract so far.
    pub data_type: DataType,
    /// The type in the last contract that had the column.
    pub latest: DataType,
}

/// One effect of a contract on its curated table.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Effect {
    pub column: Option<String>,
    pub description: String,
    pub breaking: bool,
}

/// The narrowest type that holds every value of both, if there is one besides text.
pub fn widened(a: DataType, b: DataType) -> Option<DataType> {
    let digits = |data_type| match data_type {
        DataType::Integer => Some((19, 0)),
        DataType::Decimal { precision, scale } => Some((precision.saturating_sub(scale), scale)),
        _ => None,
    };
    match (a, b) {
        _ if a == b => Some(a),
        (DataType::Date, DataType::Timestamp) | (DataType::Timestamp, DataType::Date) => {
            Some(DataType::Timestamp)
        }
        _ => {
            let ((whole_a, scale_a), (whole_b, scale_b)) = digits(a).zip(digits(b))?;
            let scale = scale_a.max(scale_b);
            let precision = whole_a.max(whole_b) + scale;
            (precision <= DECIMAL_DIGITS).then_some(DataType::Decimal { precision, scale })
        }
    }
}

impl Shape {
    /// Takes in one more contract. No column is ever dropped or narrowed.
    pub fn absorb(&mut self, fields: &[Field], rule: &LoadRule) -> Vec<Effect> {
        let is_new = self.columns.is_empty();
        let mut effects = if is_new { Vec::new() } else { rule_effects(&self.rule, rule) };
        self.rule = rule.clone();
        for Field { name, data_type, .. } in fields {
            let mut effect = |description, breaking| {
                effects.push(Effect { column: Some(name.clone()), description, breaking })
            };
            let Some(column) = self.columns.iter_mut().find(|column| column.name == *name) else {
                self.columns.push(CuratedColumn {
                    name: name.clone(),
                    data_type: *data_type,
                    latest: *data_type,
                });
                effect(format!("{name} is added as {data_type}, and is null in earlier rows"), false);
                continue;
            };
            let (was, latest) = (column.data_type, std::mem::replace(&mut column.latest, *data_type));
            match widened(was, *data_type) {
                // The table may have become `latest`, if no live batch had another type.
                Some(DataType::String) if latest != DataType::String => {
                    effect(format!("{name} is kept as text again, if it had become {latest}"), false)
                }
                Some(wider) if wider == was => {}
                Some(wider) => effect(format!("{name} widens from {was} to {wider}"), false),
                None if widened(latest, *data_type).is_some() => {}
                None => effect(
                    format!(
                        "{name} holds {was} and would get {data_type}, so all its values are kept as text while \
                         live batches have both types"
                    ),
                    true,
                ),
            }
            column.data_type = widened(was, *data_type).unwrap_or(DataType::String);
        }
        if is_new { Vec::new() } else { effects }
    }

    /// Whether a table of this shape becomes one of `next` by adding columns alone.
    pub fn grows_into(&self, next: &Self) -> bool {
        let is_kept = |column: &CuratedColumn| next.type_of(&column.name) == Some(column.data_type);
        self.rule == next.rule && self.columns.iter().all(is_kept)
    }

    pub fn type_of(&self, name: &str) -> Option<DataType> {
        self.columns.iter().find(|column| column.name == name).map(|column| column.data_type)
    }
}

fn rule_effects(was: &LoadRule, is: &LoadRule) -> Vec<Effect> {
    let or_none = |text: String| if text.is_empty() { "none".into() } else { text };
    let parts = |rule: &LoadRule| {
        let mut key = rule.primary_key.clone();
        key.sort();
        [
            rule.strategy.to_string(),
            or_none(key.join(", ")),
            or_none(rule.event_time_column.clone().unwrap_or_default()),
        ]
    };
    let changed =
        ["load strategy", "primary key", "event time column"].into_iter().zip(parts(was)).zip(parts(is));
    let effect = |((what, was), is)| Effect {
        column: None,
        description: format!("the {what} changes from {was} to {is}, so the table is rebuilt from staging"),
        breaking: true,
    };
    changed.filter(|((_, was), is)| was != is).map(effect).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wider_type_is_safe_and_an_incompatible_one_breaks_once() {
        let money = DataType::Decimal { precision: 12, scale: 2 };
        let steps = [
            (DataType::Integer, DataType::Integer, vec![]),
            (money, DataType::Decimal { precision: 21, scale: 2 }, vec![false]),
            (DataType::Integer, DataType::Decimal { precision: 21, scale: 2 }, vec![]),
            (DataType::Date, DataType::String, vec![true]),
            (DataType::Date, DataType::String, vec![]),
        ];
        let mut shape = Shape::default();
        for (data_type, curated, breaking) in steps {
            let effects =
                shape.absorb(&[Field { name: "a".into(), data_type, required: true }], &LoadRule::default());
            assert_eq!(effects.iter().map(|effect| effect.breaking).collect::<Vec<_>>(), breaking);
            assert_eq!(shape.type_of("a"), Some(curated));
        }
    }
}
