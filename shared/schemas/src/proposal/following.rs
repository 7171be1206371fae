//! Redrafts a proposal after another pending version of its dataset has been approved, so that both use the same names.

use fleet_engine::proposal::TargetNames;
use fleet_model::contract::{Column, Contract, Type};
use fleet_model::structure::Binding;

use super::draft::Proposal;
use super::previous::{Previous, drop_rules_of_absent_columns};
use super::readings::read_as;
use super::renames;
use super::sketch::Sketch;

/// The version that has been approved.
pub struct Leader {
    pub approved: Previous,
    /// Its contract as it was proposed, before a reviewer changed anything.
    pub proposed: Contract,
}

/// Returns the contract of `proposal`, with what the leader's reviewer decided. `predecessor` is the approved contract
/// that the proposal started from, whose columns stay as they are. Without one, the leader becomes that.
pub fn follow(
    proposal: &Proposal,
    predecessor: Option<&Contract>,
    leader: &Leader,
    notes: &mut Vec<String>,
) -> Contract {
    let own = &proposal.contract;
    let decided = &leader.approved.contract;
    let pairing = renames::pair(&leader.approved, &proposal.sketches);
    let paired_by_name = Binding::new(proposal.sketches.iter().map(|sketch| sketch.name.as_str()));
    let is_inherited = |column: &Column| {
        predecessor
            .is_some_and(|contract| contract.columns.iter().any(|old| old.target_name == column.target_name))
    };
    let counterpart_of = |column: &Column| {
        let index = pairing.matched[paired_by_name.find(&column.source_name)?]?;
        Some(&decided.columns[index]).filter(|_| !is_inherited(column))
    };

    let mut contract = own.clone();
    // A model gives both versions their names and their key already.
    let takes_all = predecessor.is_none() && own.model.is_none();
    if takes_all {
        contract = Contract { columns: own.columns.clone(), source: own.source.clone(), ..decided.clone() };
    } else if predecessor.is_none() {
        contract.entity.clone_from(&decided.entity);
    }

    let mut free_names = TargetNames::new(own.columns.len());
    for column in decided.valued().chain(own.valued()) {
        free_names.reserve(&column.target_name);
    }
    for (index, column) in contract.columns.iter_mut().enumerate() {
        if let Some(counterpart) = counterpart_of(column) {
            *column = like(counterpart, column, was_empty(column, &proposal.sketches), leader);
        } else if takes_all && decided.valued().any(|other| other.target_name == column.target_name) {
            column.target_name = free_names.claim(&column.source_name, index);
        }
    }
    if takes_all {
        drop_rules_of_absent_columns(&mut contract, notes);
    }
    contract
}

fn was_empty(column: &Column, sketches: &[Sketch]) -> bool {
    sketches.iter().any(|sketch| sketch.name == column.source_name && !sketch.has_values)
}

/// The decided type is taken where it is known to fit: as text, in a column that `is_empty`, or if both files' values
/// were read alike.
fn like(decided: &Column, own: &Column, is_empty: bool, leader: &Leader) -> Column {
    // An empty column is proposed as text too, which does not make it like one of words.
    let was_read_alike =
        !was_empty(decided, &leader.approved.sketches)
            && leader.proposed.columns.iter().any(|proposed| {
                proposed.source_name == decided.source_name && read_as(own, proposed) == *own
            });
    let column = if was_read_alike || is_empty || decided.kind == Type::String {
        decided.clone()
    } else {
        read_as(decided, own)
    };
    Column { source_name: own.source_name.clone(), sensitive: column.sensitive || own.sensitive, ..column }
}
