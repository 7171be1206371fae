//! Compares two contracts. An option's topic, which is declared beside the option, decides the class of a change.

use fleet_model::contract::LoadRulePart::{EventTime, History, Partition, PrimaryKey, Strategy};
use fleet_model::contract::{Column, Contract, Topic, describe_differences};
use fleet_model::entity::{Affected, Shape};
use fleet_model::names::{comparable, quoted};
use serde_json::json;

use super::change_list::{ChangeList, NO_EFFECT, describe_topic, effect_of_losing};
use super::changes::{Change, Class, Diff};
use super::expressions;
use crate::proposal::{Previous, Rename};

/// `shape` is that of the contract's entity, if it has one that does not include `contract` yet. `renames` are
/// those that the proposal applied or suggested.
pub fn compare(
    previous: Option<&Previous>,
    contract: &Contract,
    shape: Option<Shape>,
    renames: &[Rename],
) -> Diff {
    let changes = changes_between(previous.map(|previous| &previous.contract), contract, shape, renames);
    Diff { previous_version: previous.map(|previous| previous.version.clone()), changes }
}

/// Does as [`compare`] for an `old` contract that need not be a version's.
pub fn changes_between(
    old: Option<&Contract>,
    contract: &Contract,
    shape: Option<Shape>,
    renames: &[Rename],
) -> Vec<Change> {
    let mut shape = shape.unwrap_or_else(|| shape_before(old, contract));
    let effects = shape.absorb(&contract.fields(), &contract.table_rule());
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
            expressions::compare(old, contract, &mut changes);
        }
    }
    if !changes.unexplained_effects.is_empty() {
        let description = "other versions of the entity differ".to_owned();
        changes.add(Class::TypeOrFormatChanged, description, NO_EFFECT).explains(|_| true);
    }
    changes.changes
}

/// The shape that the new contract's table has from the old contract alone.
fn shape_before(old: Option<&Contract>, new: &Contract) -> Shape {
    let mut shape = Shape::default();
    if let Some(old) = old
        && old.entity == new.entity
    {
        shape.absorb(&old.fields(), &old.table_rule());
    }
    shape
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
    for part in [PrimaryKey, Strategy, EventTime, Partition, History] {
        let class = if part == PrimaryKey { Class::PrimaryKeyChanged } else { Class::LoadStrategyChanged };
        if let Some(description) = describe_topic(&old, &new, Contract::OPTIONS, Topic::Loading(part)) {
            changes
                .add(class, description, NO_EFFECT)
                .explains(|affected| *affected == Affected::LoadRule(part));
        }
    }
    if let Some(description) = describe_differences(&old, &new, |name| name == "delete_when") {
        let effect = "it decides which rows of a file are deletes, once that file is read by this contract";
        changes.add(Class::LoadStrategyChanged, description, effect);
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
        let is_derived_now = new.published().any(|other| other.target_name == column.target_name);
        let effect = if is_derived_now { NO_EFFECT.into() } else { effect_of_losing(column) };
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
    changes.compare_options(&name, before, column);
}
