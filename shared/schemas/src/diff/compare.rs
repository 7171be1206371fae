//! Compares two contracts. An option's topic, which is declared beside the option, decides the class of a change.

use fleet_model::contract::{Column, Contract, ContractOption, LoadRulePart, Topic};
use fleet_model::entity::{Affected, Effect, Shape};
use fleet_model::names::{comparable, quoted};
use serde_json::{Value, json};

use super::changes::{Change, Class, Diff};
use crate::proposal::{Previous, Rename};

/// `shape` is that of the contract's entity, if it has one that does not include `contract` yet. `renames` are
/// those that the proposal applied or suggested.
pub fn compare(
    previous: Option<&Previous>,
    contract: &Contract,
    shape: Option<Shape>,
    renames: &[Rename],
) -> Diff {
    let old = previous.map(|previous| &previous.contract);
    let mut shape = shape.unwrap_or_else(|| shape_before(old, contract));
    let effects = shape.absorb(&contract.fields(), &contract.load_rule());
    let mut changes = ChangeList { unexplained_effects: effects, changes: Vec::new() };

    let destination = format!("rows are loaded into curated.{}", contract.entity);
    match old {
        None => {
            let description = format!("the first version, with {} columns", contract.columns.len());
            changes.add(Class::NewDataset, description, &destination).explains(|_| true);
        }
        Some(old) => {
            if old.entity != contract.entity {
                changes.add(
                    Class::EntityChanged,
                    format!("{} → {}", old.entity, contract.entity),
                    &destination,
                );
            }
            compare_formats(old, contract, &mut changes);
            compare_file_options(old, contract, &mut changes);
            compare_columns(old, contract, renames, &mut changes);
        }
    }
    if !changes.unexplained_effects.is_empty() {
        let description = "other versions of the entity differ".to_owned();
        changes.add(Class::TypeOrFormatChanged, description, NO_EFFECT).explains(|_| true);
    }
    Diff { previous_version: previous.map(|previous| previous.version.clone()), changes: changes.changes }
}

const NO_EFFECT: &str = "none";

/// The shape that the new contract's table has from the old contract alone.
fn shape_before(old: Option<&Contract>, new: &Contract) -> Shape {
    let mut shape = Shape::default();
    if let Some(old) = old
        && old.entity == new.entity
    {
        shape.absorb(&old.fields(), &old.load_rule());
    }
    shape
}

struct ChangeList {
    /// The effects on the curated table that no change has been found for yet.
    unexplained_effects: Vec<Effect>,
    changes: Vec<Change>,
}

/// A change that has just been added to the list, and can still be given effects and evidence.
struct AddedChange<'a> {
    change: &'a mut Change,
    unexplained_effects: &'a mut Vec<Effect>,
}

impl ChangeList {
    fn add(&mut self, class: Class, description: String, effect: &str) -> AddedChange<'_> {
        let index = self.changes.len();
        self.changes.push(Change {
            class,
            description,
            breaking: false,
            effect: effect.into(),
            evidence: Vec::new(),
        });
        AddedChange { change: &mut self.changes[index], unexplained_effects: &mut self.unexplained_effects }
    }
}

impl AddedChange<'_> {
    /// Makes the change the cause of the effects that `is_own` picks, if there are any.
    fn explains(self, is_own: impl Fn(&Affected) -> bool) -> Self {
        let own: Vec<Effect> =
            self.unexplained_effects.extract_if(.., |effect| is_own(&effect.affected)).collect();
        if !own.is_empty() {
            let descriptions: Vec<&str> = own.iter().map(|effect| effect.description.as_str()).collect();
            self.change.effect = descriptions.join("; ");
            self.change.breaking = own.iter().any(|effect| effect.breaking);
        }
        self
    }

    fn explains_column(self, column: &Column) -> Self {
        self.explains(|affected| matches!(affected, Affected::Column(name) if *name == column.target_name))
    }

    fn add_evidence_of(self, rename: Option<&Rename>) {
        if let Some(rename) = rename {
            self.change.evidence = rename.evidence.clone();
        }
    }
}

fn compare_formats(old: &Contract, new: &Contract, changes: &mut ChangeList) {
    if let Some(description) = describe_differences(&json!(old.source), &json!(new.source), |_| true) {
        changes.add(Class::FileFormatChanged, description, NO_EFFECT);
    }
    let is_grid = new.source.as_ref().is_some_and(|source| source.file_type.is_grid());
    if is_grid && shared_columns(old, new) != shared_columns(new, old) {
        changes.add(Class::FileFormatChanged, "the columns are in another order".into(), NO_EFFECT);
    }
}

/// The target names of the columns of `contract` that `other` has too, in the order of `contract`.
fn shared_columns<'a>(contract: &'a Contract, other: &Contract) -> Vec<&'a str> {
    let shared = contract.columns.iter().filter(|column| counterpart(column, other).is_some());
    shared.map(|column| column.target_name.as_str()).collect()
}

fn compare_file_options(old: &Contract, new: &Contract, changes: &mut ChangeList) {
    let old = json!(old);
    let new = json!(new);
    for part in [LoadRulePart::PrimaryKey, LoadRulePart::Strategy, LoadRulePart::EventTime] {
        let class = match part {
            LoadRulePart::PrimaryKey => Class::PrimaryKeyChanged,
            LoadRulePart::Strategy | LoadRulePart::EventTime => Class::LoadStrategyChanged,
        };
        if let Some(description) = describe_topic(&old, &new, Contract::OPTIONS, Topic::Loading(part)) {
            changes
                .add(class, description, NO_EFFECT)
                .explains(|affected| *affected == Affected::LoadRule(part));
        }
    }
    if let Some(description) = describe_topic(&old, &new, Contract::OPTIONS, Topic::Rule) {
        changes.add(Class::RulesChanged, description, NO_EFFECT);
    }
}

fn compare_columns(old: &Contract, new: &Contract, renames: &[Rename], changes: &mut ChangeList) {
    for column in &new.columns {
        match counterpart(column, old) {
            Some(before) => compare_column(before, column, renames, changes),
            None => add_new_column(old, new, column, renames, changes),
        }
    }
    for column in &old.columns {
        if counterpart(column, new).is_some() {
            continue;
        }
        let effect = if column.ignore {
            NO_EFFECT.into()
        } else {
            format!("{} stays, and is null in new rows", column.target_name)
        };
        changes.add(Class::ColumnRemoved, quoted(&column.source_name), &effect);
    }
}

/// A published column continues the one with its target name, and an ignored column the one with its source name.
fn counterpart<'a>(column: &Column, other: &'a Contract) -> Option<&'a Column> {
    other.columns.iter().find(|candidate| match (column.ignore, candidate.ignore) {
        (false, false) => candidate.target_name == column.target_name,
        (true, true) => comparable(&candidate.source_name) == comparable(&column.source_name),
        _ => false,
    })
}

fn add_new_column(
    old: &Contract,
    new: &Contract,
    column: &Column,
    renames: &[Rename],
    changes: &mut ChangeList,
) {
    let class = if new.requires(column) { Class::RequiredColumnAdded } else { Class::OptionalColumnAdded };
    let suggestion = renames.iter().find(|rename| {
        rename.to == column.source_name && old.columns.iter().any(|before| before.source_name == rename.from)
    });
    let mut description = format!("{}, {}", quoted(&column.source_name), column.data_type());
    if let Some(rename) = suggestion {
        description += &format!(", perhaps {} renamed", quoted(&rename.from));
    }
    changes.add(class, description, NO_EFFECT).explains_column(column).add_evidence_of(suggestion);
}

fn compare_column(before: &Column, column: &Column, renames: &[Rename], changes: &mut ChangeList) {
    let name = quoted(&column.source_name);
    if comparable(&before.source_name) != comparable(&column.source_name) {
        let description = format!("{} → {name}", quoted(&before.source_name));
        let effect = format!("{} keeps its name", column.target_name);
        let rename = renames
            .iter()
            .find(|rename| rename.from == before.source_name && rename.to == column.source_name);
        changes.add(Class::ColumnRenamed, description, &effect).add_evidence_of(rename);
    }
    let old = json!(before);
    let new = json!(column);
    if let Some(differences) = describe_topic(&old, &new, Column::OPTIONS, Topic::Reading) {
        changes
            .add(Class::TypeOrFormatChanged, format!("{name}: {differences}"), NO_EFFECT)
            .explains_column(column);
    }
    if let Some(differences) = describe_topic(&old, &new, Column::OPTIONS, Topic::Rule) {
        changes.add(Class::RulesChanged, format!("{name}: {differences}"), NO_EFFECT);
    }
}

fn describe_topic(old: &Value, new: &Value, options: &[ContractOption], topic: Topic) -> Option<String> {
    let is_of_topic = |name: &str| options.iter().any(|option| option.name == name && option.topic == topic);
    describe_differences(old, new, is_of_topic)
}

/// Says `name: old → new` of each wanted field that differs between two JSON objects.
fn describe_differences(old: &Value, new: &Value, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
    let mut names: Vec<&String> = field_names(old).collect();
    names.extend(field_names(new).filter(|name| old.get(name).is_none()));

    let mut differences = Vec::new();
    for name in names {
        if is_wanted(name) && old[name] != new[name] {
            differences.push(format!(
                "{name}: {} → {}",
                describe_value(&old[name]),
                describe_value(&new[name])
            ));
        }
    }
    if differences.is_empty() { None } else { Some(differences.join("; ")) }
}

fn field_names(object: &Value) -> impl Iterator<Item = &String> {
    object.as_object().into_iter().flat_map(|fields| fields.keys())
}

fn describe_value(value: &Value) -> String {
    if value.is_null() { "unset".into() } else { value.to_string() }
}
