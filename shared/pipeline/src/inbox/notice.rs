//! Looks at one key of the inbox as it is now, and starts the intake of a file that is new.

use fleet_model::names::is_clutter;
use fleet_model::paths::InboxKey;
use fleet_model::stage::{Entry, Message};
use fleet_store::records::{InboxFile, PendingFile};
use fleet_store::{Cause, Object, Record, Registry, Result, Services};

use super::destination;
use crate::triggered::{Triggered, note_stray};

pub fn notice(services: &Services, key: &str) -> Result<Triggered> {
    let registry = &services.registry;
    if is_clutter(key) {
        return Ok(Triggered::Nothing);
    }
    let place = match InboxKey::parse(key) {
        Ok(place) => place,
        Err(problem) => {
            let Some(object) = services.objects.head(key)? else { return Ok(Triggered::Nothing) };
            return note_stray(registry, &object, problem);
        }
    };

    let pending: Option<PendingFile> = registry.get(&PendingFile::key_of(&place.tenant_id, key))?;
    let known: Option<InboxFile> = registry.get(&InboxFile::key_of(&place.tenant_id, key))?;
    let present = services.objects.head(key)?.filter(|object| object.size > 0);
    let Some(object) = present.filter(|object| known.as_ref().is_none_or(|known| !known.has_taken(object)))
    else {
        // An intake that is under way removes its own note.
        forget(registry, pending.filter(|pending| pending.problem.is_some()))?;
        return Ok(Triggered::Nothing);
    };
    if !services.objects.is_whole(&object) {
        return Ok(Triggered::StillWritten);
    }

    let problem = destination::find(registry, &place, &object)?.err();
    let is_unmatched = problem.is_some();
    note_pending(registry, &place, &object, problem)?;
    if is_unmatched {
        return Ok(Triggered::Unmatched);
    }
    start(services, key, Cause::NewObject(&object))?;
    Ok(Triggered::Started)
}

/// Starts the intake of the file at `key`. Only one is started for each `cause`.
pub fn start(services: &Services, key: &str, cause: Cause) -> Result<()> {
    services.start(&Message::new(Entry::Landing, key.into()), cause)
}

/// A note that says the same is left as it is, with its count of restarts.
pub(super) fn note_pending(
    registry: &Registry,
    place: &InboxKey,
    object: &Object,
    problem: Option<String>,
) -> Result<()> {
    registry.transact(|transaction| {
        let known: Option<PendingFile> =
            transaction.get(&PendingFile::key_of(&place.tenant_id, &object.key))?;
        if known.as_ref().is_none_or(|known| known.object != *object || known.problem != problem) {
            transaction.put(&PendingFile {
                problem: problem.clone(),
                first_arrived_at: known.and_then(|known| known.first_arrival_of(object)),
                ..PendingFile::new(place.tenant_id.clone(), object.clone(), transaction.now)
            });
        }
        Ok(())
    })
}

/// Removes a note that was read before the file was looked at, unless a later state has been noted since.
pub(super) fn forget(registry: &Registry, pending: Option<PendingFile>) -> Result<()> {
    let Some(pending) = pending else { return Ok(()) };
    registry.transact(|transaction| {
        if transaction
            .get::<PendingFile>(&pending.key())?
            .is_some_and(|latest| latest.object == pending.object)
        {
            transaction.delete(pending.key());
        }
        Ok(())
    })
}
