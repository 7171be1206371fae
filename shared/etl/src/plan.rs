//! Decides, from the ledger alone, what a load must do next.

use fleet_model::Position;
use fleet_model::entity::Shape;

use crate::{Entry, Export, Route};

/// How many exports one transaction sees to, within the Data API's 40 statements.
const EXPORTS_AT_ONCE: usize = 8;

/// The part of the ledger that bears on one batch, with the routes of the entity's contracts.
pub struct Survey {
    pub entries: Vec<Entry>,
    /// One for each entry that `introduces`.
    pub routes: Vec<Route>,
}

/// One transaction that brings the ledger and curated up to date with a batch.
#[derive(Debug, PartialEq)]
pub struct Apply {
    pub entry: Entry,
    /// False when the batch is already in staging, and is only being retracted.
    pub is_new: bool,
    /// The member of the family that stops being live, and the one that starts.
    pub ended: Option<Entry>,
    pub begun: Option<Entry>,
    /// The family's entries and retractions, counted. It only grows, so it shows any change.
    pub family_count: usize,
    pub routes_before: usize,
    pub routes: Vec<Route>,
    pub before: Shape,
    pub after: Shape,
}

#[derive(Debug, PartialEq)]
pub enum Next {
    Apply(Box<Apply>),
    Exports(Vec<Entry>),
    Finished,
}

pub fn shape_of(routes: &[Route]) -> Shape {
    let mut ordered: Vec<&Route> = routes.iter().collect();
    ordered.sort_by_key(|route| (route.precedence, &route.staging_table));
    let mut shape = Shape::default();
    for route in ordered {
        shape.absorb(&route.fields, &route.rule);
    }
    shape
}

/// The last of a family that is not retracted. Retracting an upload also retracts its reruns.
pub fn live_member<'a>(family: &[&'a Entry]) -> Option<&'a Entry> {
    let is_retracted = |entry: &Entry| {
        let takes_it_along =
            |other: &&Entry| other.retracted && Position::is_rerun_of(&entry.sequence, &other.sequence);
        entry.retracted || family.iter().any(takes_it_along)
    };
    family
        .iter()
        .copied()
        .filter(|entry| !is_retracted(entry))
        .max_by_key(|entry| (&entry.sequence, entry.id()))
}

/// `wanted` is the batch as raw has it now: only its identity, position and retraction count.
pub fn next(survey: &Survey, wanted: &Entry, route: &Route) -> Next {
    let known = survey.entries.iter().find(|entry| entry.id() == wanted.id());
    if known.is_some_and(|known| known.retracted || !wanted.retracted) {
        let is_owed = |entry: &&Entry| {
            matches!(entry.export, Export::Due | Export::Stale)
                && (entry.owed_by == wanted.id() || entry.place == wanted.place)
        };
        let owed: Vec<Entry> = survey.entries.iter().filter(is_owed).take(EXPORTS_AT_ONCE).cloned().collect();
        return if owed.is_empty() { Next::Finished } else { Next::Exports(owed) };
    }
    let family: Vec<&Entry> = survey.entries.iter().filter(|entry| entry.place == wanted.place).collect();
    let was_live = family.iter().copied().find(|entry| entry.live);
    let others = family.iter().copied().filter(|entry| entry.id() != wanted.id());
    let is_live = live_member(&others.chain([wanted]).collect::<Vec<_>>());
    let changes = was_live.map(Entry::id) != is_live.map(Entry::id);

    let introduces = !survey.routes.iter().any(|known| known.staging_table == route.staging_table);
    let routes: Vec<Route> = survey.routes.iter().chain(introduces.then_some(route)).cloned().collect();
    Next::Apply(Box::new(Apply {
        entry: Entry { introduces, ..wanted.clone() },
        is_new: known.is_none(),
        ended: was_live.filter(|_| changes).cloned(),
        begun: is_live.filter(|_| changes).cloned(),
        family_count: family.len() + family.iter().filter(|entry| entry.retracted).count(),
        routes_before: survey.routes.len(),
        before: shape_of(&survey.routes),
        after: shape_of(&routes),
        routes,
    }))
}
