//! `fleet schema try` runs a contract on a version's uploads, and publishes nothing.

use anyhow::Result;
use fleet_model::contract::Contract;
use fleet_service::Fleet;
use fleet_service::dry_runs::{self, UploadDryRun};
use fleet_service::records::SchemaVersion;

use crate::exit::Exit;
use crate::global::Global;
use crate::{print, terminal};

/// The exit code says whether an upload would be refused.
pub fn run(global: &Global, fleet: &Fleet, version: &SchemaVersion, contract: &Contract) -> Result<Exit> {
    let is_amendment = dry_runs::tries_recent_uploads(version);
    let bar =
        terminal::progress(if is_amendment { "trying recent uploads" } else { "trying the waiting uploads" });
    let results = dry_runs::on_version(fleet, version, contract)?;
    drop(bar);

    if is_amendment {
        print_effects_of_amendment(global, &results);
    } else {
        print_verdicts_on_waiting_uploads(global, &results);
    }
    Ok(Exit::wrong_if(results.iter().any(|result| result.dry_run.is_refused())))
}

fn print_verdicts_on_waiting_uploads(global: &Global, results: &[UploadDryRun]) {
    if global.json {
        return terminal::json(&results.iter().map(print::dry_run::upload_to_json).collect::<Vec<_>>());
    }
    if results.is_empty() {
        say!("No upload is waiting for this version. `fleet check --contract` tries a contract on a file.");
    }
    for result in results {
        print::dry_run::verdict(result.upload.sent_as().as_str(), &result.dry_run);
    }
}

fn print_effects_of_amendment(global: &Global, results: &[UploadDryRun]) {
    if global.json {
        terminal::json(&results.iter().map(print::dry_run::effect_to_json).collect::<Vec<_>>());
    } else {
        terminal::table(
            &["RECENT UPLOAD", "NOW", "UNDER THIS CONTRACT"],
            results.iter().map(print::dry_run::effect_row),
        );
    }
}
