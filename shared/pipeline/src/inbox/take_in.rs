//! Hashes a file in the inbox, names its package, and writes that package to landing.

use fleet_model::manifest::{DataFile, DeclaredVersion, Manifest};
use fleet_model::names::file_name_of;
use fleet_model::paths::{InboxKey, Landing};
use fleet_model::stage::{Message, Outcome};
use fleet_model::{Dataset, UploadId, to_json};
use fleet_store::records::{InboxFile, PendingFile};
use fleet_store::{Copied, Error, Mode, Objects, Pin, Record, Registry, Result, Services};
use jiff::Timestamp;
use serde_json::Value;

use super::destination;
use super::notice::{forget, note_pending};
use crate::landing;

/// How a manifest names its sender when the inbox wrote it.
const SENT_BY_INBOX: &str = "fleet-inbox";

pub fn take_in(services: &Services, message: &Message) -> Result<Outcome> {
    let registry = &services.registry;
    let key = &message.key;
    let place = InboxKey::parse(key).map_err(Error::Fault)?;
    let pending: Option<PendingFile> = registry.get(&PendingFile::key_of(&place.tenant_id, key))?;
    let mut known: Option<InboxFile> = registry.get(&InboxFile::key_of(&place.tenant_id, key))?;
    if let Some(unfinished) = known.take_if(|known| !known.is_finished) {
        known = Some(finish(services, unfinished)?);
    }

    let present = services.objects.head(key)?.filter(|object| object.size > 0);
    let Some(object) = present.filter(|object| known.as_ref().is_none_or(|known| !known.has_taken(object)))
    else {
        forget(registry, pending)?;
        return Ok(Outcome::Done);
    };
    // The note stays, and the sweep starts the intake again once the file's writer has finished.
    if !services.objects.is_whole(&object) {
        return Ok(Outcome::Done);
    }
    let dataset = match destination::find(registry, &place, &object)? {
        Ok(dataset) => dataset,
        Err(problem) => {
            note_pending(registry, &place, &object, Some(problem))?;
            return Ok(Outcome::Done);
        }
    };

    // Whoever has changed the file or its record meanwhile, the next round starts from what they left.
    let Some(pin) = Pin::of(&*services.objects, &object)? else { return Ok(message.wait(Value::Null)) };
    let first_arrival = pending.as_ref().and_then(|pending| pending.first_arrival_of(&object));
    let claimed = next_record(known.as_ref(), &place, dataset, pin, first_arrival.unwrap_or(object.modified));
    if !replace_record(registry, known.as_ref(), &claimed)? {
        return Ok(message.wait(Value::Null));
    }
    finish(services, claimed)?;
    if services.objects.head(key)?.is_some_and(|latest| latest.etag != object.etag) {
        return Ok(message.wait(Value::Null));
    }
    forget(registry, pending)?;
    Ok(Outcome::Done)
}

fn next_record(
    known: Option<&InboxFile>,
    place: &InboxKey,
    dataset: Dataset,
    pin: Pin,
    arrived_at: Timestamp,
) -> InboxFile {
    if let Some(known) = known.filter(|known| known.pin.sha256 == pin.sha256) {
        return InboxFile { pin, is_finished: false, ..known.clone() };
    }
    let count = known.map_or(1, |known| known.count + 1);
    // S3 dates a multipart upload by its start, which may lie before the file that it replaces.
    let stored_at = Timestamp::from_second(arrived_at.as_second()).unwrap_or_default();
    let landing = Landing {
        company_id: place.company_id.clone(),
        tenant_id: place.tenant_id.clone(),
        dataset,
        upload_id: UploadId::of_inbox_file(&pin.object.key, count, &pin.sha256),
        received_at: known.map_or(stored_at, |known| known.landing.received_at.max(stored_at)),
    };
    InboxFile { pin, count, landing, is_finished: false }
}

/// Returns false, and writes nothing, unless the stored record is still `expected`.
fn replace_record(registry: &Registry, expected: Option<&InboxFile>, new: &InboxFile) -> Result<bool> {
    registry.transact(|transaction| {
        let is_as_expected = transaction.get::<InboxFile>(&new.key())?.as_ref() == expected;
        if is_as_expected {
            transaction.put(new);
        }
        Ok(is_as_expected)
    })
}

/// Makes the record's package and sets it on its way. Returns the record as finished.
fn finish(services: &Services, file: InboxFile) -> Result<InboxFile> {
    let mut finished = InboxFile { is_finished: true, ..file.clone() };
    if write_package(&*services.objects, &file)? {
        // A home raises no event for what Fleet writes. On AWS, the manifest's event names this same execution.
        landing::notice(services, &file.landing.manifest())?;
    } else {
        // Should this very state come back, it has not been taken.
        finished.pin.object.etag.clear();
    }
    replace_record(&services.registry, Some(&file), &finished)?;
    Ok(finished)
}

/// Returns false, and writes nothing, if the file's contents were replaced before they could be copied.
fn write_package(objects: &dyn Objects, file: &InboxFile) -> Result<bool> {
    let InboxFile { pin, landing, .. } = file;
    let data_file =
        DataFile { sha256: Some(pin.sha256.clone()), ..DataFile::named(file_name_of(&pin.object.key)) };
    let data_key = landing.file(&data_file.relative_path);
    if objects.head(&data_key)?.is_none() {
        let Some(object) = pin.locate(objects)? else { return Ok(false) };
        if objects.copy(&object, &data_key, Mode::CreateOnly)? == Copied::SourceGone {
            return Ok(false);
        }
    }
    let manifest = Manifest {
        hold_repeat: true,
        inbox_path: Some(InboxKey::parse(&pin.object.key).map_err(Error::Fault)?.path.into()),
        ..Manifest::new(landing, DeclaredVersion::Auto, data_file, SENT_BY_INBOX, landing.received_at)
    };
    objects.put(&landing.manifest(), &to_json(&manifest), Mode::CreateOnly)?;
    Ok(true)
}
