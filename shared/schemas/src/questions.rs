//! Lists what a proposal has left to its reviewer, and says which of that a contract has settled.

use fleet_engine::profile::Doubt;
use fleet_formats::Issue;
use fleet_model::Digest;
use fleet_model::contract::{Column, Contract, Type};
use fleet_model::names::comparable;
use fleet_model::structure::Binding;

use crate::proposal::{ModelMatch, Proposal, Rename};

const ID_DIGITS: usize = 10;

pub struct Question {
    /// It stays the same for as long as the version has the column.
    pub id: String,
    /// The index of the contract's column.
    pub column: usize,
    pub subject: Subject,
    pub state: State,
}

pub enum Subject {
    /// The values leave open how they are read. The issue has the choices.
    Reading {
        issue: Issue,
        doubt: Option<Doubt>,
    },
    Rename(Rename),
    ModelMatch(ModelMatch),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum State {
    Open,
    /// The contract says something else than the proposal, in the matter that is asked about.
    Settled,
    /// A reviewer has answered that the proposal is right.
    Declined,
}

/// The questions are in the order of their columns. One that `predecessor` has kept as it was inferred is not asked
/// about again.
pub fn of(
    proposal: &Proposal,
    contract: &Contract,
    predecessor: Option<&Contract>,
    declined: &[String],
) -> Vec<Question> {
    let binding = Binding::of(contract);
    let mut questions = Vec::new();
    let mut add = |name: &str, kind: &str, subject: Subject| {
        let Some(index) = binding.find(name) else { return };
        let id = Digest::of_parts([kind, name]).prefix(ID_DIGITS).to_owned();
        let column = &contract.columns[index];
        let state = if column.ignore || is_settled(&subject, column, contract, proposal) {
            State::Settled
        } else if declined.contains(&id) {
            State::Declined
        } else {
            State::Open
        };
        questions.push(Question { id, column: index, subject, state });
    };

    for issue in proposal.issues.iter().filter(|issue| !issue.choices.is_empty()) {
        if let Some(name) = &issue.column
            && !predecessor.is_some_and(|before| has_inferred_type(before, name, proposal))
        {
            add(
                name,
                &issue.kind,
                Subject::Reading { issue: issue.clone(), doubt: Doubt::of_issue_kind(&issue.kind) },
            );
        }
    }
    for rename in &proposal.suggested_renames {
        add(&rename.to, &format!("rename of {}", rename.from), Subject::Rename(rename.clone()));
    }
    for found in proposal.model_matches.iter().filter(|found| !found.is_applied) {
        add(
            &found.source_name,
            &format!("match with {}", found.model_column),
            Subject::ModelMatch(found.clone()),
        );
    }
    questions.sort_by_key(|question| question.column);
    questions
}

fn is_settled(subject: &Subject, column: &Column, contract: &Contract, proposal: &Proposal) -> bool {
    let is_given = |name: &str| contract.published().any(|other| other.target_name == name);
    match subject {
        Subject::Reading { .. } => {
            !column.is_published()
                || inferred_type(&column.source_name, proposal).is_some_and(|kind| kind != column.kind)
        }
        Subject::Rename(rename) => is_given(&rename.target_name),
        Subject::ModelMatch(found) => {
            let is_taken = |other: &ModelMatch| {
                other.source_name == found.source_name && other.model_column == column.target_name
            };
            is_given(&found.model_column) || proposal.model_matches.iter().any(is_taken)
        }
    }
}

fn inferred_type(name: &str, proposal: &Proposal) -> Option<Type> {
    proposal
        .sketches
        .iter()
        .find(|sketch| comparable(&sketch.name) == comparable(name))
        .map(|sketch| sketch.kind)
}

fn has_inferred_type(contract: &Contract, name: &str, proposal: &Proposal) -> bool {
    let column = contract.columns.iter().find(|column| comparable(&column.source_name) == comparable(name));
    column.is_some_and(|column| Some(column.kind) == inferred_type(name, proposal))
}
