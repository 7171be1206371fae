//! Decides, from the ledger alone, what a load must do next.
//!
//! A contract has a say in the columns' types whenever one of its batches is live. It gains that say in the
//! transaction that makes a batch live, and loses it in a transaction of its own, after the last has ended.

use fleet_model::entity::Shape;
use fleet_model::{Standing, live_batch};

use crate::ledger::Role;
use crate::{Entry, Export, Route};

/// How many exports one transaction sees to, within the Data API's 40 statements.
const EXPORTS_AT_ONCE: usize = 8;

/// One of the contracts that have shaped the entity, with the entry that introduced it.
#[derive(Debug, Clone, PartialEq)]
pub struct KnownContract {
    pub entry: Entry,
    pub route: Route,
}

impl KnownContract {
    pub fn sets_types(&self) -> bool {
        self.entry.introduces % 2 == 1
    }
}

/// The part of the ledger that bears on one batch.
pub struct Survey {
    pub entries: Vec<Entry>,
    pub contracts: Vec<KnownContract>,
}

/// An entry that the ledger must have, as raw has it now. Only a staged batch and a rule have a route.
pub struct Wanted {
    pub entry: Entry,
    pub route: Option<Route>,
}

#[derive(Debug, PartialEq)]
pub enum Change {
    Add(Entry),
    Retract(Entry),
    /// The contracts of these staging tables have no live batch left.
    Retire(Vec<String>),
}

/// One transaction that changes the ledger, and brings curated up to date with it.
#[derive(Debug, PartialEq)]
pub struct Apply {
    pub change: Change,
    /// The batch that is being loaded, which must see to the exports that this makes due or stale.
    pub owner: String,
    pub place: String,
    /// The entries of that place, as they were surveyed.
    pub chain: Vec<Entry>,
    /// The one of them that stops being live, and the one that starts.
    pub ended: Option<Entry>,
    pub begun: Option<Entry>,
    pub contracts_before: Vec<KnownContract>,
    /// Begins with the same contracts, in the same order.
    pub contracts: Vec<KnownContract>,
    pub before: Shape,
    pub after: Shape,
}

#[derive(Debug, PartialEq)]
pub enum Next {
    Apply(Box<Apply>),
    Exports(Vec<Entry>),
    Finished,
}

/// Every contract gives its columns, and the last gives the rule. Those with live batches give the types.
pub fn shape_of(contracts: &[KnownContract]) -> Shape {
    let mut ordered: Vec<&KnownContract> = contracts.iter().collect();
    ordered.sort_by_key(|contract| (contract.route.precedence, &contract.route.staging_table));
    let mut shape = Shape::default();
    let mut live_shape = Shape::default();
    for contract in ordered {
        let Route { fields, rule, .. } = &contract.route;
        shape.absorb(fields, rule);
        if contract.sets_types() {
            live_shape.absorb(fields, rule);
        }
    }
    for column in &mut shape.columns {
        column.data_type = live_shape.type_of(&column.name).unwrap_or(column.latest);
    }
    shape
}

/// The routes of the staging tables that may hold live rows. Only their values are sure to fit the shape.
pub fn live_routes(contracts: &[KnownContract]) -> Vec<&Route> {
    contracts.iter().filter(|contract| contract.sets_types()).map(|contract| &contract.route).collect()
}

/// The entry of one place whose rows count here. There is none if the live batch is another entity's.
pub fn live_entry<'a>(chain: &[&'a Entry]) -> Option<&'a Entry> {
    let standings: Vec<Standing> = chain.iter().map(|entry| entry.standing()).collect();
    let live = chain[live_batch(&standings)?];
    (live.role() == Role::Staged).then_some(live)
}

/// `owner` is the entry of the batch that is being loaded. Each wanted batch shares its place.
pub fn next(survey: &Survey, owner: &Entry, wanted: &[Wanted]) -> Next {
    for wanted in wanted {
        match survey.entries.iter().find(|known| known.id == wanted.entry.id) {
            None => return Next::Apply(Box::new(add(survey, owner, wanted))),
            Some(known) if wanted.entry.retracted && !known.retracted => {
                return Next::Apply(Box::new(retract(survey, owner, known)));
            }
            Some(_) => {}
        }
    }
    if let Some(apply) = retire(survey, owner) {
        return Next::Apply(Box::new(apply));
    }
    let is_owed = |entry: &&Entry| {
        matches!(entry.export, Export::Due | Export::Stale)
            && (entry.owed_by == owner.id || entry.place == owner.place)
    };
    let owed: Vec<Entry> = survey.entries.iter().filter(is_owed).take(EXPORTS_AT_ONCE).cloned().collect();
    if owed.is_empty() { Next::Finished } else { Next::Exports(owed) }
}

fn add(survey: &Survey, owner: &Entry, wanted: &Wanted) -> Apply {
    let mut entry = wanted.entry.clone();
    let mut contracts = survey.contracts.clone();
    let is_known = entry.role() == Role::Staged
        && contracts.iter().any(|known| known.entry.staging_table == entry.staging_table);
    let (ended, begun) = change_of_live_entry(survey, owner, &entry);
    if let Some(route) = wanted.route.clone().filter(|_| !is_known) {
        let begins = begun.as_ref().is_some_and(|begun| begun.id == entry.id);
        entry.introduces = if begins { 1 } else { 2 };
        contracts.push(KnownContract { entry: entry.clone(), route });
    }
    Apply::new(survey, owner, Change::Add(entry), (ended, begun), contracts)
}

fn retract(survey: &Survey, owner: &Entry, known: &Entry) -> Apply {
    let entry = Entry { retracted: true, ..known.clone() };
    let live_change = change_of_live_entry(survey, owner, &entry);
    Apply::new(survey, owner, Change::Retract(entry), live_change, survey.contracts.clone())
}

fn retire(survey: &Survey, owner: &Entry) -> Option<Apply> {
    let mut contracts = survey.contracts.clone();
    let mut tables = Vec::new();
    for contract in &mut contracts {
        if contract.sets_types() && !contract.entry.table_has_live_batch {
            contract.entry.introduces += 1;
            tables.push(contract.entry.staging_table.clone());
        }
    }
    if tables.is_empty() {
        return None;
    }
    Some(Apply::new(survey, owner, Change::Retire(tables), (None, None), contracts))
}

/// The entry that stops being live once the ledger has `changed`, and the one that starts.
fn change_of_live_entry(survey: &Survey, owner: &Entry, changed: &Entry) -> (Option<Entry>, Option<Entry>) {
    if changed.role() == Role::Rule {
        return (None, None);
    }
    let mut chain: Vec<&Entry> = survey.entries.iter().filter(|entry| entry.place == owner.place).collect();
    let was_live = chain.iter().copied().find(|entry| entry.live);
    chain.retain(|entry| entry.id != changed.id);
    chain.push(changed);
    let is_live = live_entry(&chain);
    if was_live.map(|entry| &entry.id) == is_live.map(|entry| &entry.id) {
        return (None, None);
    }
    (was_live.cloned(), is_live.cloned())
}

impl Apply {
    fn new(
        survey: &Survey,
        owner: &Entry,
        change: Change,
        (ended, begun): (Option<Entry>, Option<Entry>),
        mut contracts: Vec<KnownContract>,
    ) -> Self {
        for contract in &mut contracts {
            let has_begun =
                begun.as_ref().is_some_and(|begun| begun.staging_table == contract.entry.staging_table);
            if has_begun && !contract.sets_types() {
                contract.entry.introduces += 1;
            }
        }
        Self {
            change,
            owner: owner.id.clone(),
            place: owner.place.clone(),
            chain: survey.entries.iter().filter(|entry| entry.place == owner.place).cloned().collect(),
            ended,
            begun,
            before: shape_of(&survey.contracts),
            after: shape_of(&contracts),
            contracts_before: survey.contracts.clone(),
            contracts,
        }
    }

    /// The batch whose rows this transaction copies into staging.
    pub fn staged(&self) -> Option<&Entry> {
        match &self.change {
            Change::Add(entry) if entry.role() == Role::Staged => Some(entry),
            _ => None,
        }
    }
}
