//! Works out the shape of a curated table from the contracts that its ledger knows.
//!
//! A contract has a say in the columns' types whenever one of its batches is live. It gains that say in the
//! transaction that makes a batch live. It loses it in a transaction of its own, after its last live batch
//! has ended, and is then called retired.

use fleet_model::entity::Shape;

use crate::{Entry, LoadRoute};

/// One of the contracts or amended rules that have shaped the entity, with the entry that introduced it.
#[derive(Debug, Clone, PartialEq)]
pub struct KnownContract {
    pub entry: Entry,
    pub route: LoadRoute,
}

impl KnownContract {
    /// Whether the contract has a say in the columns' types.
    pub fn sets_types(&self) -> bool {
        self.entry.introduces % 2 == 1
    }

    /// Gives the contract a say in the columns' types, or takes it away.
    pub fn toggle_sets_types(&mut self) {
        self.entry.introduces += 1;
    }
}

/// Every contract gives its columns, and the one with the highest precedence gives the rule. Only the
/// contracts with live batches give the types. A column that none of those has takes its latest type.
pub fn shape_of(contracts: &[KnownContract]) -> Shape {
    let mut ordered: Vec<&KnownContract> = contracts.iter().collect();
    ordered.sort_by_key(|contract| (contract.route.precedence, &contract.route.staging_table));

    let mut shape = Shape::default();
    let mut live_shape = Shape::default();
    for contract in ordered {
        let route = &contract.route;
        shape.absorb(&route.fields, &route.rule);
        if contract.sets_types() {
            live_shape.absorb(&route.fields, &route.rule);
        }
    }

    for column in &mut shape.columns {
        column.data_type = live_shape.type_of(&column.name).unwrap_or(column.latest);
    }
    shape
}

/// The routes of the staging tables that may hold live rows. Only their values are sure to fit the shape.
/// They come in the order of their approval, so that they fill statements as they did when they were approved.
pub fn live_routes(contracts: &[KnownContract]) -> Vec<&LoadRoute> {
    let mut routes: Vec<&LoadRoute> =
        contracts.iter().filter(|contract| contract.sets_types()).map(|contract| &contract.route).collect();
    routes.sort_by_key(|route| route.precedence);
    routes
}
