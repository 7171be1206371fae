//! Each change between two contracts, classed, with its effect on the curated table.

use fleet_model::Version;
use fleet_model::contract::{Column, Contract};
use fleet_model::entity::{Effect, Shape};
use fleet_model::names::{comparable, quoted};
use serde::Serialize;
use serde_json::{Value, json};

use crate::proposal::{Previous, Rename};

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum Class {
    NewDataset,
    OptionalColumnAdded,
    RequiredColumnAdded,
    ColumnRenamed,
    ColumnRemoved,
    TypeOrFormatChanged,
    RulesChanged,
    PrimaryKeyChanged,
    LoadStrategyChanged,
    FileFormatChanged,
    EntityChanged,
}

#[derive(Debug, Clone, Serialize)]
pub struct Change {
    pub class: Class,
    pub description: String,
    pub breaking: bool,
    pub effect: String,
    /// Why a rename was suggested.
    pub evidence: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Diff {
    pub previous_version: Option<Version>,
    pub changes: Vec<Change>,
}

impl Diff {
    pub fn is_breaking(&self) -> bool {
        self.changes.iter().any(|change| change.breaking)
    }

    pub fn only_adds_optional_columns(&self) -> bool {
        !self.changes.is_empty()
            && self.changes.iter().all(|change| {
                change.class == Class::OptionalColumnAdded && !change.breaking && change.evidence.is_empty()
            })
    }
}

const READING: [&str; 11] = [
    "type",
    "precision",
    "scale",
    "formats",
    "decimal_separator",
    "thousands_separator",
    "allow_leading_zeros",
    "true_values",
    "false_values",
    "null_values",
    "time_zone",
];
const FILE_RULES: [&str; 4] = ["duplicates", "max_rejected_rows", "max_rejected_ratio", "min_rows"];

/// `name: old → new` for each field that `is_wanted` picks and that differs between two objects.
fn differing(old: &Value, new: &Value, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    let added = new.as_object().into_iter().flatten().filter(|(name, _)| old.get(name).is_none());
    let names = old.as_object().into_iter().flatten().chain(added).map(|(name, _)| name);
    let shown = |value: &Value| if value.is_null() { "unset".into() } else { value.to_string() };
    let parts: Vec<String> = names
        .filter(|name| is_wanted(name) && old[name] != new[name])
        .map(|name| format!("{name}: {} → {}", shown(&old[name]), shown(&new[name])))
        .collect();
    (!parts.is_empty()).then(|| parts.join("; "))
}

struct Changes {
    /// Those that no change has been given yet.
    effects: Vec<Effect>,
    list: Vec<Change>,
}

impl Changes {
    fn add(&mut self, class: Class, description: String, otherwise: &str, is_own: impl Fn(&Effect) -> bool) {
        let own: Vec<Effect> = self.effects.extract_if(.., |effect| is_own(effect)).collect();
        let effects: Vec<&str> = own.iter().map(|effect| effect.description.as_str()).collect();
        let effect = if own.is_empty() { otherwise.into() } else { effects.join("; ") };
        let breaking = own.iter().any(|effect| effect.breaking);
        self.list.push(Change { class, description, breaking, effect, evidence: Vec::new() });
    }
}

/// `shape` is the entity's, where it has one that does not yet include `contract`.
pub fn diff(
    previous: Option<&Previous>,
    contract: &Contract,
    shape: Option<Shape>,
    renames: &[Rename],
) -> Diff {
    let same_entity = previous.map(|previous| &previous.contract).filter(|old| old.entity == contract.entity);
    let mut shape = shape.unwrap_or_else(|| {
        let mut shape = Shape::default();
        same_entity.into_iter().for_each(|old| drop(shape.absorb(&old.fields(), &old.load_rule())));
        shape
    });
    let mut changes =
        Changes { effects: shape.absorb(&contract.fields(), &contract.load_rule()), list: Vec::new() };
    let loads = format!("rows are loaded into curated.{}", contract.entity);
    match previous.map(|previous| &previous.contract) {
        None => {
            let description = format!("the first version, with {} columns", contract.columns.len());
            changes.add(Class::NewDataset, description, &loads, |_| true);
        }
        Some(old) => {
            if old.entity != contract.entity {
                changes.add(
                    Class::EntityChanged,
                    format!("{} → {}", old.entity, contract.entity),
                    &loads,
                    |_| false,
                );
            }
            compare_files(old, contract, &mut changes);
            compare_columns(old, contract, renames, &mut changes);
        }
    }
    if !changes.effects.is_empty() {
        changes.add(Class::TypeOrFormatChanged, "other versions of the entity differ".into(), "", |_| true);
    }
    Diff { previous_version: previous.map(|previous| previous.version.clone()), changes: changes.list }
}

fn compare_files(old: &Contract, new: &Contract, changes: &mut Changes) {
    let (was, is) = (json!(old), json!(new));
    let order = |contract: &Contract, other: &Contract| -> Vec<String> {
        let kept = contract.columns.iter().filter(|column| counterpart(column, other).is_some());
        kept.map(|column| column.target_name.clone()).collect()
    };
    let is_grid = new.source.as_ref().is_some_and(|source| source.file_type.is_grid());
    let reordered = (is_grid && order(old, new) != order(new, old))
        .then(|| "the columns are in another order".to_owned());
    let rule = |name: &str| differing(&was, &is, |field| field == name);
    let parts = [
        (Class::FileFormatChanged, differing(&was["source"], &is["source"], |_| true), None),
        (Class::FileFormatChanged, reordered, None),
        (Class::PrimaryKeyChanged, rule("primary_key"), Some("the primary key")),
        (Class::LoadStrategyChanged, rule("load_strategy"), Some("the load strategy")),
        (Class::LoadStrategyChanged, rule("event_time_column"), Some("the event time")),
        (Class::RulesChanged, differing(&was, &is, |field| FILE_RULES.contains(&field)), None),
    ];
    for (class, description, subject) in parts {
        let is_own = |effect: &Effect| {
            effect.column.is_none() && subject.is_some_and(|s| effect.description.starts_with(s))
        };
        description.into_iter().for_each(|description| changes.add(class, description, "none", is_own));
    }
}

/// A published column continues the one with its target name, and an ignored one that with its source name.
fn counterpart<'a>(column: &Column, other: &'a Contract) -> Option<&'a Column> {
    other.columns.iter().find(|found| match column.ignore || found.ignore {
        true => {
            column.ignore == found.ignore && comparable(&found.source_name) == comparable(&column.source_name)
        }
        false => found.target_name == column.target_name,
    })
}

fn compare_columns(old: &Contract, new: &Contract, renames: &[Rename], changes: &mut Changes) {
    for column in &new.columns {
        let name = quoted(&column.source_name);
        let is_own = |effect: &Effect| effect.column.as_ref() == Some(&column.target_name);
        let Some(before) = counterpart(column, old) else {
            let class =
                if new.requires(column) { Class::RequiredColumnAdded } else { Class::OptionalColumnAdded };
            let mut description = format!("{name}, {}", column.data_type());
            let is_suggested = |rename: &&Rename| {
                rename.to == column.source_name
                    && old.columns.iter().any(|was| was.source_name == rename.from)
            };
            let suggested = renames.iter().find(is_suggested);
            if let Some(rename) = suggested {
                description += &format!(", perhaps {} renamed", quoted(&rename.from));
            }
            changes.add(class, description, "none", is_own);
            if let Some((change, rename)) = changes.list.last_mut().zip(suggested) {
                change.evidence = rename.evidence.clone();
            }
            continue;
        };
        if comparable(&before.source_name) != comparable(&column.source_name) {
            let description = format!("{} → {name}", quoted(&before.source_name));
            changes.add(
                Class::ColumnRenamed,
                description,
                &format!("{} keeps its name", column.target_name),
                |_| false,
            );
            let rename = renames
                .iter()
                .find(|rename| rename.from == before.source_name && rename.to == column.source_name);
            if let Some((change, rename)) = changes.list.last_mut().zip(rename) {
                change.evidence = rename.evidence.clone();
            }
        }
        let (was, is) = (json!(before), json!(column));
        if let Some(parts) = differing(&was, &is, |field| READING.contains(&field)) {
            changes.add(Class::TypeOrFormatChanged, format!("{name}: {parts}"), "none", is_own);
        }
        if let Some(parts) =
            differing(&was, &is, |field| !READING.contains(&field) && !field.ends_with("_name"))
        {
            changes.add(Class::RulesChanged, format!("{name}: {parts}"), "none", |_| false);
        }
    }
    for column in old.columns.iter().filter(|column| counterpart(column, new).is_none()) {
        let effect = if column.ignore {
            "none".into()
        } else {
            format!("{} stays, and is null in new rows", column.target_name)
        };
        changes.add(Class::ColumnRemoved, quoted(&column.source_name), &effect, |_| false);
    }
}
