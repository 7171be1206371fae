//! Takes a load one step further: it plans from a snapshot of the ledger, and submits what is due.

use fleet_model::Digest;
use fleet_store::{Error, Result};
use serde_json::json;

use super::context::Load;
use super::exports::{delete_stale_exports, describe_exports, has_lost_export};
use super::grants::submit_due_grants;
use super::outcome::{give_up, loaded_as, record_success};
use super::results::{self, Page};
use super::serving;
use super::submission::{Loaded, ResultsQuery, Submission, Work};
use crate::contracts::KnownContract;
use crate::ledger::{NOT_APPLICABLE, Role};
use crate::plan::{self, LedgerSnapshot, Next, WantedEntry};
use crate::sql::copy::copy_source;
use crate::sql::transactions::{
    OwnBatch, UpdateContext, export_transaction, lost_export_transaction, results_transaction,
    update_transaction,
};
use crate::{Entry, Rows, rules};

pub(super) enum Advance {
    Submitted(Submission),
    /// Nothing was due, and the batch is recorded as loaded.
    Finished,
}

/// `rows` is the snapshot with which the work `finished` ended.
pub(super) fn advance(load: &mut Load, finished: &Work, rows: &Rows) -> Result<Advance> {
    let mut entries = Entry::read_all(rows)?;
    entries.sort_by(|a, b| a.id.cmp(&b.id));
    let change = Work::Change(Digest::of_parts(entries.iter().map(Entry::state)));
    recover_from_failed_change(load, &change, &entries)?;

    let snapshot = snapshot_of(load, entries)?;
    if *finished == Work::ReadLedger
        && let Some(grants) = submit_due_grants(load, &snapshot)?
    {
        return Ok(Advance::Submitted(grants));
    }

    let wanted = wanted_entries(load)?;
    let steps = match plan::next(&snapshot, &load.entry, &wanted) {
        Next::Update(update) => {
            // The update may note batches of a page of results that has been read already.
            load.state.results_after.clear();
            if update.staged_batch().is_some() {
                write_copy_manifest(load)?;
            }
            let roles = load.warehouse.roles()?;
            let source = load.etl.source(&load.package.batch.source_type)?;
            let unique_key =
                if source.has_unique_keys() { &load.package.route.rule.primary_key[..] } else { &[] };
            let batch = OwnBatch { rows: load.package.manifest.data_file.row_count, unique_key };
            update_transaction(load.sql(), &update, UpdateContext { roles: &roles, batch })
        }
        Next::Exports(owed) => {
            delete_stale_exports(load, &owed)?;
            export_transaction(load.sql(), &owed, &snapshot.contracts, &load.entry.id)
        }
        Next::Finished => return leave_entity(load, &snapshot, change),
    };
    Ok(Advance::Submitted(load.submit(steps, change)?))
}

/// Decides what follows a change that has failed although the ledger has not moved. The change is sent once more,
/// and then a retracted batch is planned without its rows. After that the load gives up.
fn recover_from_failed_change(load: &mut Load, next_change: &Work, entries: &[Entry]) -> Result<()> {
    let Some(failed) = load.state.failed.take() else {
        return Ok(());
    };
    let lost_race = failed.work != *next_change;
    if lost_race {
        return Ok(());
    }
    if !load.state.repeated_change {
        // A rebuild may have dropped the ledger from under the change, and it may look the same again by now.
        // So the change is sent once more.
        load.state.repeated_change = true;
        return Ok(());
    }

    // Retracting a batch whose rows the warehouse refuses is how an operator gives it up.
    let is_in_ledger = entries.iter().any(|entry| entry.id == load.entry.id);
    if load.retraction.is_some() && !is_in_ledger && !load.state.leaves_rows_out {
        load.state.leaves_rows_out = true;
        return Ok(());
    }
    Err(give_up(load, &failed)?)
}

/// Goes on to the next entity or finishes the load, now that the plan has nothing more for this entity.
fn leave_entity(load: &mut Load, snapshot: &LedgerSnapshot, change: Work) -> Result<Advance> {
    if !load.state.entities_to_visit.is_empty() {
        describe_exports(load, snapshot)?;
        serving::note_table(load, snapshot)?;
        return read_results(load, snapshot, None);
    }

    // Each load looks for its export once, so that a replay restores an export that someone removed.
    if !load.state.checked_export {
        load.state.checked_export = true;
        if has_lost_export(load, snapshot)? {
            let steps = lost_export_transaction(load.sql(), &load.entry);
            return Ok(Advance::Submitted(load.submit(steps, change)?));
        }
    }

    serving::note_table(load, snapshot)?;
    if let Some(submission) = serving::begin(load)? {
        return Ok(Advance::Submitted(submission));
    }
    describe_exports(load, snapshot)?;
    read_results(load, snapshot, Some(loaded_as(load, snapshot)))
}

/// An entity that has no contract yet has no table either, and so no results.
fn read_results(load: &mut Load, snapshot: &LedgerSnapshot, loaded: Option<Loaded>) -> Result<Advance> {
    let query = ResultsQuery { started_at: load.etl.services.now(), loaded };
    if snapshot.contracts.is_empty() {
        return after_results(load, &query, &Rows::default());
    }
    let peers: Vec<&str> = load.peers.iter().map(|peer| peer.package.batch.batch_id.as_str()).collect();
    let statements = results_transaction(
        load.sql(),
        &snapshot.contracts,
        &load.entry.id,
        &peers,
        &load.state.results_after,
    );
    Ok(Advance::Submitted(load.submit_plain(statements, Work::ReadResults(query))?))
}

/// Records a page of results. After the last, the load goes on to the next entity, or is finished.
pub(super) fn after_results(load: &mut Load, query: &ResultsQuery, rows: &Rows) -> Result<Advance> {
    if results::record(load, query, rows)? == Page::Last {
        if let Some(loaded) = &query.loaded {
            record_success(load, loaded)?;
            return Ok(Advance::Finished);
        }
        load.state.entities_to_visit.remove(0);
    }
    Ok(Advance::Submitted(load.submit_ledger_read()?))
}

/// Completes the entries with their contracts, which the ledger only points to in raw.
fn snapshot_of(load: &Load, entries: Vec<Entry>) -> Result<LedgerSnapshot> {
    let own_route = &load.package.route;
    let mut contracts = Vec::new();
    for entry in entries.iter().filter(|entry| entry.introduces_contract()) {
        let route = if entry.staging_table == own_route.staging_table {
            own_route.clone()
        } else {
            rules::route_of(load.etl, entry)?
        };
        contracts.push(KnownContract { entry: entry.clone(), route });
    }
    Ok(LedgerSnapshot { entries, contracts })
}

/// The entries that the current entity's ledger must have.
fn wanted_entries(load: &Load) -> Result<Vec<WantedEntry>> {
    let entity = load.entity();
    let mut wanted = Vec::new();
    for peer in &load.peers {
        // A peer that loads this entity has rows to stage, which only its own load does.
        if peer.package.route.entity != entity {
            let entry = Entry::of_batch(&peer.package, peer.retracted, entity);
            wanted.push(WantedEntry { entry, route: None });
        }
    }

    let entry = Entry::of_batch(load.package, load.retraction.is_some(), entity);
    if entry.role() != Role::Staged {
        wanted.push(WantedEntry { entry, route: None });
        return Ok(wanted);
    }
    if load.state.leaves_rows_out {
        wanted.push(WantedEntry {
            entry: Entry { staging_table: NOT_APPLICABLE.into(), ..entry },
            route: None,
        });
    } else {
        wanted.push(WantedEntry { entry, route: Some(load.package.route.clone()) });
    }

    // Whoever puts a rule beside the batch makes a further request, so the first request need not look.
    if load.state.request > 1 {
        wanted.extend(rules::rules_beside(load.etl, load.package)?);
    }
    Ok(wanted)
}

/// Writes the manifest by which Redshift's COPY finds the batch's Parquet file.
fn write_copy_manifest(load: &Load) -> Result<()> {
    let objects = &load.etl.services.objects;
    let batch = &load.package.batch;
    let key = copy_source(load.dialect(), batch, &load.package.route.fields);
    let Some(parquet) = objects.head(&key)? else {
        return Err(Error::Fault(format!("{key} is missing")));
    };

    let entry = json!({
        "url": objects.url(&parquet.key),
        "mandatory": true,
        "meta": {"content_length": parquet.size},
    });
    objects.put_json(&batch.copy_manifest(), &json!({"entries": [entry]}))
}
