//! Says what an approval or an amendment does to the table, and what in that should make a reviewer look twice.

use fleet_model::contract::{Contract, LoadStrategy};
use fleet_model::names::{grouped, listed};
use fleet_model::structure::Binding;
use fleet_service::records::{CombinedRows, DryRunTotals, TableForecast};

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

fn of_combining(table: &TableForecast, combined: &CombinedRows) -> String {
    let about = if combined.is_exact { "" } else { "about " };
    let which = if table.is_combined_anew { ", counting the latest that are loaded," } else { "" };
    format!(
        "Under this key and strategy, the {} of {}{which} become {about}{}.",
        counted(combined.rows, "row"),
        counted(combined.files, "file"),
        grouped(combined.left)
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
    let table = &totals.table;
    if let Some(combined) = table.combined.filter(|combined| combined.left < combined.rows) {
        concerns.push(of_combining(table, &combined));
    }
    let left = table.combined.map_or(totals.accepted_rows, |combined| combined.left);
    if let Some(replaced) = table.replaced_rows.filter(|replaced| left * 2 < *replaced) {
        concerns.push(format!("The table's {} are replaced by {}.", counted(replaced, "row"), grouped(left)));
    }
    concerns
}

/// `before` is the approved contract that `contract` follows or amends. Unless its uploads are read again, their rows
/// keep their names.
pub fn of_columns(before: &Contract, contract: &Contract, is_read_again: bool) -> Vec<String> {
    let earlier = Binding::of(before);
    let has_new_column = contract
        .columns
        .iter()
        .any(|column| !column.sensitive && earlier.find(&column.source_name).is_none());
    let own = Binding::of(contract);
    let mut concerns = Vec::new();
    for old in &before.columns {
        let name = &old.source_name;
        let by_name = own.find(name).map(|index| &contract.columns[index]);
        let continued =
            by_name.or_else(|| contract.columns.iter().find(|it| it.target_name == old.target_name));
        if old.sensitive && continued.is_some_and(|new| !new.sensitive) {
            concerns.push(format!("“{name}” is no longer sensitive."));
        }
        if old.sensitive && continued.is_none() && has_new_column {
            let risk = "If a new column has its values, viewers will see them.";
            concerns.push(format!("The sensitive column “{name}” is gone. {risk}"));
        }
        if let Some(new) = by_name.filter(|new| new.target_name != old.target_name)
            && new.is_published()
            && old.is_published()
            && contract.entity == before.entity
            && !is_read_again
        {
            concerns.push(format!(
                "“{name}” goes to {}, and its earlier values stay in {}.",
                new.target_name, old.target_name
            ));
        }
    }
    concerns
}

/// `names` are those of the columns that have an open question.
pub fn of_questions(mut names: Vec<String>) -> Option<String> {
    names.dedup();
    if names.is_empty() {
        return None;
    }
    let names = listed(names.iter().map(|name| format!("“{name}”")), MAX_COLUMNS_NAMED, ", ");
    Some(format!("What is asked about {names} has no answer, so the proposal stands."))
}
