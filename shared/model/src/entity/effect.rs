//! Describes, for a reviewer, what a contract does to its curated table.

use super::load_rule::TableRule;
use crate::contract::LoadRulePart;

/// One effect of a contract on its curated table.
#[derive(Debug, Clone, PartialEq)]
pub struct Effect {
    pub affected: Affected,
    pub description: String,
    /// Whether the table's readers may be broken: a column turns into text, or the rows are combined anew.
    pub breaking: bool,
}

/// The part of a curated table that an effect is about.
#[derive(Debug, Clone, PartialEq)]
pub enum Affected {
    Column(String),
    LoadRule(LoadRulePart),
}

impl Effect {
    pub(super) fn safe_for_column(name: &str, description: String) -> Self {
        Self { affected: Affected::Column(name.to_owned()), description, breaking: false }
    }

    pub(super) fn breaking_for_column(name: &str, description: String) -> Self {
        Self { affected: Affected::Column(name.to_owned()), description, breaking: true }
    }
}

/// One effect for each part in which two rules differ. Only beginning to keep history breaks nothing.
pub(super) fn load_rule_effects(old: &TableRule, new: &TableRule) -> Vec<Effect> {
    let parts = [
        (LoadRulePart::Strategy, "load strategy"),
        (LoadRulePart::PrimaryKey, "primary key"),
        (LoadRulePart::EventTime, "event time column"),
        (LoadRulePart::Partition, "partitioning"),
    ];

    let mut effects = Vec::new();
    for (part, name) in parts {
        let before = shown_value(old, part);
        let after = shown_value(new, part);
        if before != after {
            let description =
                format!("the {name} changes from {before} to {after}, so the table is rebuilt from staging");
            effects.push(Effect { affected: Affected::LoadRule(part), description, breaking: true });
        }
    }

    if old.history != new.history {
        let description = if new.history {
            "a table of the history is built from staging"
        } else {
            "the table of the history is dropped"
        };
        let affected = Affected::LoadRule(LoadRulePart::History);
        effects.push(Effect { affected, description: description.into(), breaking: old.history });
    }
    effects
}

fn shown_value(rule: &TableRule, part: LoadRulePart) -> String {
    let text = match part {
        LoadRulePart::Strategy => rule.strategy.to_string(),
        LoadRulePart::PrimaryKey => in_any_order(&rule.primary_key),
        LoadRulePart::Partition => in_any_order(&rule.partition_by),
        LoadRulePart::History => rule.history.to_string(),
        LoadRulePart::EventTime => rule.event_time_column.clone().unwrap_or_default(),
    };
    if text.is_empty() { "none".into() } else { text }
}

/// The columns are sorted, because their order within a key or a partition changes no row.
fn in_any_order(columns: &[String]) -> String {
    let mut sorted = columns.to_vec();
    sorted.sort();
    sorted.join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::LoadStrategy;

    #[test]
    fn every_change_of_a_load_rule_breaks_except_the_order_of_its_key() {
        let old = TableRule {
            strategy: LoadStrategy::Merge,
            primary_key: vec!["a".into(), "b".into()],
            ..TableRule::default()
        };
        let cases = [
            (TableRule { primary_key: vec!["b".into(), "a".into()], ..old.clone() }, None),
            (TableRule { primary_key: vec!["a".into()], ..old.clone() }, Some(LoadRulePart::PrimaryKey)),
            (TableRule { strategy: LoadStrategy::Append, ..old.clone() }, Some(LoadRulePart::Strategy)),
            (TableRule { event_time_column: Some("t".into()), ..old.clone() }, Some(LoadRulePart::EventTime)),
        ];
        for (new, changed_part) in cases {
            let effects = load_rule_effects(&old, &new);
            let Some(part) = changed_part else {
                assert!(effects.is_empty(), "{effects:?}");
                continue;
            };
            assert_eq!(effects.len(), 1, "{effects:?}");
            assert_eq!(effects[0].affected, Affected::LoadRule(part));
            assert!(effects[0].breaking);
        }
    }
}
