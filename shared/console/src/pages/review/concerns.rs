//! Says what an approval or an amendment does to the table, and what in that should make a reviewer look twice.

use fleet_model::contract::{Contract, LoadStrategy};
use fleet_model::names::{grouped, listed};
use fleet_service::records::{DryRunTotals, MergedRows};

use crate::pages::parts::counted;

const MAX_COLUMNS_NAMED: usize = 10;

/// How the contract combines files, in one sentence.
pub fn strategy_of(contract: &Contract) -> String {
    let key = contract.primary_key.join(", ");
    let partition = contract.partition_by.join(", ");
    match contract.load_strategy {
        LoadStrategy::Append => "Each file adds its rows, even those that an earlier file had too.".into(),
        LoadStrategy::Merge => format!("The table has one row for each {key}, which a later file replaces."),
        LoadStrategy::Replace if partition.is_empty() => "Each file replaces all rows of the table.".into(),
        LoadStrategy::Replace => format!("Each file replaces the rows of every {partition} that it has."),
    }
}

pub fn of_merge(merged: &MergedRows) -> String {
    let about = if merged.is_exact { "" } else { "about " };
    let which = if merged.includes_loaded { ", counting the latest that are loaded," } else { "" };
    format!(
        "Under this key, the {} of {}{which} become {about}{}.",
        counted(merged.rows, "row"),
        counted(merged.files, "file"),
        grouped(merged.keys)
    )
}

/// `totals` is `None` if the trial did not end.
pub fn of_trial(totals: Option<&DryRunTotals>) -> Vec<String> {
    let Some(totals) = totals else {
        return vec!["The trial gave no result, so nothing is known of the files.".into()];
    };
    let mut concerns = Vec::new();
    if totals.newly_refused > 0 {
        concerns.push(format!("This contract refuses {}.", counted(totals.newly_refused, "file")));
    }
    if totals.rejected_rows > 0 {
        concerns.push(format!("It leaves out {}.", counted(totals.rejected_rows, "bad row")));
    }
    if totals.duplicates_dropped > 0 {
        concerns.push(format!(
            "Rows share a key, so {} become {}.",
            counted(totals.accepted_rows + totals.duplicates_dropped, "row"),
            grouped(totals.accepted_rows)
        ));
    }
    if totals.filtered_rows > 0 && totals.accepted_rows == 0 {
        concerns.push("Its filter keeps no row.".into());
    }
    if let Some(merged) = totals.merged.filter(|merged| merged.keys < merged.rows) {
        concerns.push(of_merge(&merged));
    }
    concerns
}

/// `names` are those of the columns that have an open question.
pub fn of_questions(mut names: Vec<String>) -> Option<String> {
    names.dedup();
    if names.is_empty() {
        return None;
    }
    let count = counted(names.len() as u64, "column");
    let names = listed(names.iter().map(|name| format!("“{name}”")), MAX_COLUMNS_NAMED, ", ");
    Some(format!(
        "Questions about {count} are unanswered, so these are loaded as they were proposed: {names}."
    ))
}
