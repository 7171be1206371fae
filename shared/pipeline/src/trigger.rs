//! Decides what a new object in the bucket sets off. Events repeat and come in any order, so this looks at the
//! bucket as it is now, and not at what an event says of it.

use fleet_etl::{Etl, batches};
use fleet_model::SourceType;
use fleet_model::paths::{self, Batch};
use fleet_model::stage::{Entry, Message};
use fleet_store::{Cause, Error, Result};

use crate::ids::is_purged;
use crate::pipeline::Pipeline;
use crate::triggered::Triggered;
use crate::{inbox, landing};

pub fn trigger(pipeline: &Pipeline, key: &str) -> Result<Triggered> {
    let is_folder_marker = key.ends_with('/');
    if is_folder_marker || is_purged(&pipeline.services.registry, key)? {
        return Ok(Triggered::Nothing);
    }
    if key.starts_with(paths::LANDING) {
        landing::notice(&pipeline.services, key)
    } else if inbox::has_key(key) {
        inbox::notice(&pipeline.services, key)
    } else {
        trigger_in_raw(&pipeline.etl, key)
    }
}

/// An object in raw that sets something off.
enum RawEvent {
    OtherSourcesManifest(Batch),
    Retraction(Batch),
}

fn raw_event(key: &str) -> Option<RawEvent> {
    match Batch::parse(key) {
        // Fleet's own packages are carried on by the execution that published them.
        Ok((batch, paths::RAW_MANIFEST)) if batch.source_type != SourceType::fleet() => {
            Some(RawEvent::OtherSourcesManifest(batch))
        }
        Ok((batch, paths::RETRACTION)) => Some(RawEvent::Retraction(batch)),
        _ => None,
    }
}

/// Whether [`trigger`] acts on this key in raw. A listing asks first, and so spares the registry a read.
pub fn is_trigger_in_raw(key: &str) -> bool {
    raw_event(key).is_some()
}

fn trigger_in_raw(etl: &Etl, key: &str) -> Result<Triggered> {
    match raw_event(key) {
        Some(RawEvent::OtherSourcesManifest(batch)) => start_other_sources_batch(etl, &batch, key),
        Some(RawEvent::Retraction(batch)) => {
            batches::apply_retraction(etl, &batch)?;
            Ok(Triggered::Started)
        }
        None => Ok(Triggered::Nothing),
    }
}

fn start_other_sources_batch(etl: &Etl, batch: &Batch, key: &str) -> Result<Triggered> {
    match batches::update(etl, batch, |_| ()) {
        Ok(record) if record.is_settled() => return Ok(Triggered::Nothing),
        Ok(record) => batches::start(&etl.services, &record)?,
        // The batch's id belongs to another package. The execution fails, and says so in `failed/`.
        Err(Error::Fault(_)) => {
            etl.services.start(&Message::new(Entry::Raw, key.into()), Cause::TakenBatchId)?
        }
        Err(error) => return Err(error),
    }
    Ok(Triggered::Started)
}
