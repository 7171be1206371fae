//! `fleet schema show` and `fleet schema diff` print a version and its changes.

use anyhow::Result;
use fleet_model::contract::{Column, Contract};
use fleet_model::names::{printable, shortened};
use fleet_service::records::{SchemaStatus, SchemaVersion};
use fleet_service::{Fleet, versions};
use serde_json::{Value, json};

use super::outcome::{draft_name, name_of};
use crate::exit::Exit;
use crate::global::Global;
use crate::{print, terminal};

/// These options of a column have a place of their own in its row.
const SHOWN_APART: [&str; 6] = ["source_name", "target_name", "type", "precision", "scale", "required"];
const MAX_OPTION_CHARACTERS: usize = 60;

pub fn show_diff(
    global: &Global,
    fleet: &Fleet,
    version: &SchemaVersion,
    contract: &Contract,
) -> Result<Exit> {
    let diff = versions::diff(fleet, version, contract)?;
    if global.json {
        terminal::json(&json!({
            "previous_version": diff.previous_version,
            "breaking": diff.is_breaking(),
            "changes": diff.changes,
        }));
    } else {
        print::diff::changes(&diff);
    }
    Ok(Exit::Done)
}

pub fn show_version(global: &Global, fleet: &Fleet, version: &SchemaVersion) -> Result<Exit> {
    let contract = versions::contract(fleet, version)?;
    let waiting = versions::waiting_uploads(fleet, version)?;
    let issues = versions::issues(fleet, version)?;
    if global.json {
        let mut report = versions::describe(fleet, version);
        report["waiting_uploads"] = json!(waiting);
        report["issues"] = json!(issues);
        report["contract"] = json!(contract);
        terminal::json(&report);
        return Ok(Exit::Done);
    }

    print_heading(version, &contract, waiting.len());
    let rows = contract.columns.iter().map(|column| column_row(&contract, column));
    terminal::table(&["IN THE FILE", "IN THE WAREHOUSE", "TYPE", "OPTIONS"], rows);
    let is_pending = version.status == SchemaStatus::Pending;
    if is_pending {
        if version.previous_schema_version.is_some() {
            say!("");
            print::diff::changes(&versions::diff(fleet, version, &contract)?);
        }
        terminal::list("The proposal assumed", &version.notes);
        terminal::list("Found in the file", &issues);
    }
    print::notes::audit(&version.audit);
    if is_pending {
        print_next_steps(global, version);
    }
    Ok(Exit::Done)
}

fn print_heading(version: &SchemaVersion, contract: &Contract, waiting_uploads: usize) {
    let mut heading = format!("{} of {}: {}", name_of(version), version.id.tenant_id, version.status);
    if version.status == SchemaStatus::Pending {
        heading += &format!(
            ", draft {}, {} waiting",
            draft_name(version),
            terminal::count(waiting_uploads, "upload")
        );
    } else if version.revision() > 1 {
        heading += &format!(", revision {}", version.revision());
    }
    say!("{heading}");
    if let Some(text) = &version.change_description {
        say!("The sender says: {}", printable(text));
    }
    say!(
        "Read as {}. Loaded into curated.{} by {}.\n",
        version.source,
        contract.entity,
        contract.load_strategy
    );
}

fn print_next_steps(global: &Global, version: &SchemaVersion) {
    let id = &version.id;
    say!(
        "\nTo approve: {} schema approve --tenant {} --dataset {} --version {} --draft {}",
        global.program(),
        id.tenant_id,
        id.dataset,
        id.schema_version,
        draft_name(version)
    );
    say!("`schema edit` changes the draft first, and `schema try` runs it on what waits.");
}

fn column_row(contract: &Contract, column: &Column) -> [String; 4] {
    let mut options = Vec::new();
    if contract.primary_key.contains(&column.target_name) {
        options.push("key".to_owned());
    } else if column.required {
        options.push("required".to_owned());
    }
    for (name, value) in json!(column).as_object().into_iter().flatten() {
        match value {
            _ if SHOWN_APART.contains(&name.as_str()) => {}
            Value::Bool(true) => options.push(name.clone()),
            _ => options.push(format!("{name}={}", shortened(&value.to_string(), MAX_OPTION_CHARACTERS))),
        }
    }
    [
        column.source_name.clone(),
        column.target_name.clone(),
        column.data_type().to_string(),
        options.join(" "),
    ]
}
