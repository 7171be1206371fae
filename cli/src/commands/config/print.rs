//! Prints the changes of a plan or an apply.

use fleet_service::config::{Change, Outcome, Subject, Verb};
use serde_json::{Value, json};

use crate::{print, terminal};

pub fn to_json(outcome: &Outcome) -> Value {
    let change_to_json = |change: &Change| {
        let uploads: Vec<Value> = change.dry_runs.iter().map(print::dry_run::effect_to_json).collect();
        json!({
            "path": change.subject.path(),
            "action": change.verb,
            "details": change.details,
            "breaking": change.is_breaking,
            "uploads": uploads,
            "problem": change.problem,
        })
    };
    json!({
        "changes": outcome.changes.iter().map(change_to_json).collect::<Vec<_>>(),
        "not_in_files": outcome.not_in_files.iter().map(Subject::path).collect::<Vec<_>>(),
    })
}

pub fn changes(outcome: &Outcome) {
    for change in &outcome.changes {
        let verb = match change.verb {
            Verb::Add => "+ add",
            Verb::Change => "~ change",
            Verb::Approve => "+ approve",
            Verb::Amend => "~ amend",
        };
        say!("{verb} {}{}", change.subject, if change.problem.is_some() { ": not possible" } else { "" });
        for detail in &change.details {
            say!("    {}", fleet_model::names::printable(detail));
        }
        print::dry_run::effects(&change.dry_runs);
    }
}

pub fn not_in_files(outcome: &Outcome) {
    terminal::list("Not in the files, and left as it is:", &outcome.not_in_files);
}
