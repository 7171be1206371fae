//! Decides, from a snapshot of the ledger alone, what a load must do next.
//!
//! A load makes one change at a time, in this order: it adds or retracts the entries that raw calls for, it
//! retires the contracts that have no live batch left, and it sees to the exports that it owes.

use fleet_model::entity::{CuratedColumn, Shape};

use crate::contracts::{KnownContract, shape_of};
use crate::ledger::{Role, live_entry};
use crate::{Entry, Export, LoadRoute};

/// Each export takes up to three statements, and the Redshift Data API allows 40 in a transaction.
const MAX_EXPORTS_PER_TRANSACTION: usize = 8;

/// Each added column takes one of those 40 statements. With more than this, the table is created anew.
const MAX_ADDED_COLUMNS: usize = 15;

/// The part of the ledger that bears on one batch.
pub struct LedgerSnapshot {
    pub entries: Vec<Entry>,
    pub contracts: Vec<KnownContract>,
}

impl LedgerSnapshot {
    fn entries_of_place(&self, place: &str) -> Vec<&Entry> {
        self.entries.iter().filter(|entry| entry.place == place).collect()
    }
}

/// An entry that the ledger must have, according to what raw holds now.
pub struct WantedEntry {
    pub entry: Entry,
    /// A batch of another entity has no route here.
    pub route: Option<LoadRoute>,
}

/// What a load must do next.
#[derive(Debug, PartialEq)]
pub enum Next {
    Update(Box<LedgerUpdate>),
    /// The exports of these entries must be written or removed.
    Exports(Vec<Entry>),
    Finished,
}

#[derive(Debug, PartialEq)]
pub enum Change {
    Add(Entry),
    Retract(Entry),
    /// The contracts of these staging tables have no live batch left, and lose their say in the types.
    Retire(Vec<String>),
}

/// How the live entry of a place changes.
#[derive(Debug, Default, PartialEq)]
pub struct LiveChange {
    /// The entry that stops being live.
    pub ended: Option<Entry>,
    /// The entry that becomes live.
    pub begun: Option<Entry>,
}

impl LiveChange {
    pub fn is_empty(&self) -> bool {
        self.ended.is_none() && self.begun.is_none()
    }
}

/// One transaction that changes the ledger, and brings the curated table up to date with it.
#[derive(Debug, PartialEq)]
pub struct LedgerUpdate {
    pub change: Change,
    /// The id of the batch that is being loaded. It owes the exports that this update makes due or stale.
    pub owner: String,
    /// That batch's place in the batch order.
    pub place: String,
    /// The entries of that place, as the snapshot has them.
    pub place_entries: Vec<Entry>,
    pub live: LiveChange,
    pub contracts_before: Vec<KnownContract>,
    /// This begins with the contracts of `contracts_before`, in the same order.
    pub contracts_after: Vec<KnownContract>,
    pub shape_before: Shape,
    pub shape_after: Shape,
}

/// Decides the next step of a load. `owner` is the entry of the batch that is being loaded, and each wanted
/// batch shares its place.
pub fn next(snapshot: &LedgerSnapshot, owner: &Entry, wanted_entries: &[WantedEntry]) -> Next {
    for wanted in wanted_entries {
        let Some(known) = snapshot.entries.iter().find(|known| known.id == wanted.entry.id) else {
            return Next::Update(Box::new(add(snapshot, owner, wanted)));
        };
        if wanted.entry.retracted && !known.retracted {
            return Next::Update(Box::new(retract(snapshot, owner, known)));
        }
    }
    if let Some(update) = retire_contracts(snapshot, owner) {
        return Next::Update(Box::new(update));
    }

    let owed = owed_exports(snapshot, owner);
    if owed.is_empty() { Next::Finished } else { Next::Exports(owed) }
}

fn add(snapshot: &LedgerSnapshot, owner: &Entry, wanted: &WantedEntry) -> LedgerUpdate {
    let mut entry = wanted.entry.clone();
    let live = live_change(snapshot, owner, &entry);

    let mut contracts = snapshot.contracts.clone();
    let is_contract_known = entry.role() == Role::Staged
        && contracts.iter().any(|known| known.entry.staging_table == entry.staging_table);
    if !is_contract_known && let Some(route) = &wanted.route {
        // An odd number gives the new contract a say in the types, which it has only with a live batch.
        let becomes_live = live.begun.as_ref().is_some_and(|begun| begun.id == entry.id);
        entry.introduces = if becomes_live { 1 } else { 2 };
        contracts.push(KnownContract { entry: entry.clone(), route: route.clone() });
    }
    LedgerUpdate::new(snapshot, owner, Change::Add(entry), live, contracts)
}

fn retract(snapshot: &LedgerSnapshot, owner: &Entry, known: &Entry) -> LedgerUpdate {
    let entry = Entry { retracted: true, ..known.clone() };
    let live = live_change(snapshot, owner, &entry);
    LedgerUpdate::new(snapshot, owner, Change::Retract(entry), live, snapshot.contracts.clone())
}

fn retire_contracts(snapshot: &LedgerSnapshot, owner: &Entry) -> Option<LedgerUpdate> {
    let mut contracts = snapshot.contracts.clone();
    let mut tables = Vec::new();
    for contract in &mut contracts {
        if contract.sets_types() && !contract.entry.table_has_live_batch {
            contract.toggle_sets_types();
            tables.push(contract.entry.staging_table.clone());
        }
    }
    if tables.is_empty() {
        return None;
    }
    Some(LedgerUpdate::new(snapshot, owner, Change::Retire(tables), LiveChange::default(), contracts))
}

/// The unfinished exports that the owner caused or that are of its place, as many as one transaction takes.
fn owed_exports(snapshot: &LedgerSnapshot, owner: &Entry) -> Vec<Entry> {
    let mut owed = Vec::new();
    for entry in &snapshot.entries {
        let is_unfinished = matches!(entry.export, Export::Due | Export::Stale);
        let concerns_owner = entry.owed_by == owner.id || entry.place == owner.place;
        if is_unfinished && concerns_owner && owed.len() < MAX_EXPORTS_PER_TRANSACTION {
            owed.push(entry.clone());
        }
    }
    owed
}

/// How the live entry of the owner's place changes once the ledger has `changed`.
fn live_change(snapshot: &LedgerSnapshot, owner: &Entry, changed: &Entry) -> LiveChange {
    if changed.role() == Role::Rule {
        return LiveChange::default();
    }

    let mut entries = snapshot.entries_of_place(&owner.place);
    let live_before = entries.iter().copied().find(|entry| entry.live);
    entries.retain(|entry| entry.id != changed.id);
    entries.push(changed);
    let live_after = live_entry(&entries);

    if live_before.map(|entry| &entry.id) == live_after.map(|entry| &entry.id) {
        return LiveChange::default();
    }
    LiveChange { ended: live_before.cloned(), begun: live_after.cloned() }
}

impl LedgerUpdate {
    fn new(
        snapshot: &LedgerSnapshot,
        owner: &Entry,
        change: Change,
        live: LiveChange,
        mut contracts: Vec<KnownContract>,
    ) -> Self {
        // A contract that had no live batch gains its say in the types along with one.
        if let Some(begun) = &live.begun {
            for contract in &mut contracts {
                if contract.entry.staging_table == begun.staging_table && !contract.sets_types() {
                    contract.toggle_sets_types();
                }
            }
        }
        Self {
            change,
            owner: owner.id.clone(),
            place: owner.place.clone(),
            place_entries: snapshot.entries_of_place(&owner.place).into_iter().cloned().collect(),
            live,
            shape_before: shape_of(&snapshot.contracts),
            shape_after: shape_of(&contracts),
            contracts_before: snapshot.contracts.clone(),
            contracts_after: contracts,
        }
    }

    /// The update with the most to do that these contracts can lead to: the last of them arrives with a correction.
    /// It is planned as if all came at once, so that the curated table is created and filled from every one.
    pub fn largest(contracts: &[KnownContract]) -> Option<Self> {
        let (last, earlier) = contracts.split_last()?;
        let entry = &last.entry;
        let shape = shape_of(contracts);
        Some(Self {
            change: Change::Add(entry.clone()),
            owner: entry.id.clone(),
            place: entry.place.clone(),
            place_entries: vec![entry.clone()],
            live: LiveChange { ended: Some(entry.clone()), begun: Some(entry.clone()) },
            contracts_before: earlier.to_vec(),
            contracts_after: contracts.to_vec(),
            shape_before: Shape { rule: shape.rule.clone(), ..Shape::default() },
            shape_after: shape,
        })
    }

    /// The batch whose rows this update copies into staging, and its route.
    pub fn staged_batch(&self) -> Option<(&Entry, &LoadRoute)> {
        let Change::Add(entry) = &self.change else { return None };
        if entry.role() != Role::Staged {
            return None;
        }
        let contract =
            self.contracts_after.iter().find(|known| known.route.staging_table == entry.staging_table)?;
        Some((entry, &contract.route))
    }

    /// The contract or amended rule that is new to the ledger.
    pub fn introduced_contract(&self) -> Option<&KnownContract> {
        self.contracts_after.get(self.contracts_before.len())
    }

    /// The ids of the entries whose contracts gain or lose their say in the columns' types.
    pub fn toggled_contracts(&self) -> Vec<&str> {
        let mut ids = Vec::new();
        for (before, after) in self.contracts_before.iter().zip(&self.contracts_after) {
            if before.sets_types() != after.sets_types() {
                ids.push(after.entry.id.as_str());
            }
        }
        ids
    }

    pub fn added_columns(&self) -> Vec<&CuratedColumn> {
        let columns = &self.shape_after.columns;
        columns.iter().filter(|column| self.shape_before.type_of(&column.name).is_none()).collect()
    }

    /// Whether the shape changes by more than added columns.
    pub fn changes_types_or_rule(&self) -> bool {
        !self.shape_before.grows_into(&self.shape_after)
    }

    /// Whether the curated table is dropped and created again, and not altered in place.
    pub fn recreates_curated(&self) -> bool {
        self.contracts_before.is_empty()
            || self.changes_types_or_rule()
            || self.added_columns().len() > MAX_ADDED_COLUMNS
    }
}

#[cfg(test)]
mod tests;
