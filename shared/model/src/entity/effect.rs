//! Describes, for a reviewer, what a contract does to its curated table.

use super::load_rule::LoadRule;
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

/// One breaking effect for each part in which two load rules differ.
pub(super) fn load_rule_effects(old: &LoadRule, new: &LoadRule) -> Vec<Effect> {
    let parts = [
        (LoadRulePart::Strategy, "load strategy"),
        (LoadRulePart::PrimaryKey, "primary key"),
        (LoadRulePart::EventTime, "event time column"),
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
    effects
}

fn shown_value(rule: &LoadRule, part: LoadRulePart) -> String {
    let text = match part {
        LoadRulePart::Strategy => rule.strategy.to_string(),
        LoadRulePart::PrimaryKey => {
            // The columns are sorted, because their order within a key changes no row.
            let mut key = rule.primary_key.clone();
            key.sort();
            key.join(", ")
        }
        LoadRulePart::EventTime => rule.event_time_column.clone().unwrap_or_default(),
    };
    if text.is_empty() { "none".into() } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::LoadStrategy;

    #[test]
    fn every_change_of_a_load_rule_breaks_except_the_order_of_its_key() {
        let old = LoadRule {
            strategy: LoadStrategy::Merge,
            primary_key: vec!["a".into(), "b".into()],
            event_time_column: None,
        };
        let cases = [
            (LoadRule { primary_key: vec!["b".into(), "a".into()], ..old.clone() }, None),
            (LoadRule { primary_key: vec!["a".into()], ..old.clone() }, Some(LoadRulePart::PrimaryKey)),
            (LoadRule { strategy: LoadStrategy::Append, ..old.clone() }, Some(LoadRulePart::Strategy)),
            (LoadRule { event_time_column: Some("t".into()), ..old.clone() }, Some(LoadRulePart::EventTime)),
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
