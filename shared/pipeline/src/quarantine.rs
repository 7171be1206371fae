//! Makes quarantine show what the registry says of a refusal.
//!
//! Invariants:
//! - The registry decides. An upload's refusal is open work until quarantine shows it as it stands now, either in
//!   force or superseded.
//! - Landing is only ever copied from.
//! - A package that holds no upload id never touches the record of the upload that does.

use std::cmp::Reverse;

use fleet_model::artifacts::{Reason, ReasonStatus};
use fleet_model::names::plain_extension;
use fleet_model::paths::{self, Landing, Quarantine};
use fleet_model::{ReasonCode, Refusal, Status, Version, limits};
use fleet_store::records::{Package, PendingPackage, Refused, UnclaimedRefusal, Upload};
use fleet_store::{Mode, Object, Objects, Record, Registry, Result, Services};

/// Of a package with more files than this, the rest are kept in landing alone.
const MAX_ORIGINALS: usize = 20;

/// Files the upload's refusal, or marks it as superseded. Returns its code if it is in force.
pub fn file_refusal(services: &Services, landing: &Landing) -> Result<Option<ReasonCode>> {
    let objects = &*services.objects;
    let mut latest: Option<Upload> = services.registry.get(&Upload::key_at(landing))?;
    // Two filers may overtake each other, so each goes on until the record still says what it last wrote.
    let mut was_overtaken = false;
    while let Some(upload) = latest {
        let code = upload.refusal().map(|refusal| refusal.code);
        let Some(refused) = upload.refused.as_ref().filter(|refused| was_overtaken || !refused.filed) else {
            return Ok(code);
        };
        let quarantine = refused.landing.quarantine();
        match code {
            Some(_) => copy_to_quarantine(objects, refused, &quarantine, Some(&upload))?,
            None => mark_superseded(objects, &refused.landing, &quarantine)?,
        }
        latest = mark_filed(&services.registry, &upload)?;
        was_overtaken = latest.as_ref().is_none_or(|latest| !has_same_refusal(latest, &upload));
    }
    Ok(None)
}

fn has_same_refusal(a: &Upload, b: &Upload) -> bool {
    a.attempt == b.attempt && a.status.is_refused() == b.status.is_refused()
}

/// Marks the refusal as filed, unless the upload has been refused or opened again meanwhile. Returns its record.
fn mark_filed(registry: &Registry, filed: &Upload) -> Result<Option<Upload>> {
    registry.transact(|transaction| {
        let Some(mut latest) = transaction.get::<Upload>(&filed.key())? else { return Ok(None) };
        if has_same_refusal(&latest, filed) {
            if let Some(refused) = &mut latest.refused {
                refused.filed = true;
            }
            transaction.put(&latest);
        }
        Ok(Some(latest))
    })
}

/// Refuses a package that holds no upload id: its sender is unknown, its id is taken, or it has no manifest.
pub fn refuse_unclaimed(
    services: &Services,
    landing: &Landing,
    refusal: Refusal,
    quarantine: Quarantine,
) -> Result<()> {
    let objects = &*services.objects;
    let key = UnclaimedRefusal::key_of(landing);
    let earlier: Option<UnclaimedRefusal> = services.registry.get(&key)?;
    if let Some(earlier) = &earlier
        && earlier.quarantine != quarantine
    {
        mark_superseded(objects, landing, &earlier.quarantine)?;
    }
    // A repeated refusal keeps its time, so that its record does not change and no second event is raised.
    let at = match earlier {
        Some(earlier) if earlier.refusal == refusal => earlier.at,
        _ => services.now(),
    };
    let refused = Refused { refusal: refusal.clone(), landing: landing.clone(), at, filed: false };
    copy_to_quarantine(objects, &refused, &quarantine, None)?;

    let record = UnclaimedRefusal { landing: landing.clone(), refusal, at, quarantine };
    services.registry.transact(|transaction| {
        // The record is read first, so that putting an unchanged one raises no second event.
        transaction.get::<UnclaimedRefusal>(&key)?;
        transaction.put(&record);
        transaction.delete(PendingPackage::key_of(landing));
        Ok(())
    })
}

/// Undoes `refuse_unclaimed` for a package that can now be judged.
pub(crate) fn withdraw_unclaimed_refusal(services: &Services, landing: &Landing) -> Result<()> {
    let registry = &services.registry;
    let key = UnclaimedRefusal::key_of(landing);
    let Some(earlier) = registry.get::<UnclaimedRefusal>(&key)? else { return Ok(()) };
    // From here on, only this note tells the sweep that the package has no verdict.
    registry.put(&PendingPackage::new(landing, registry.now()))?;
    mark_superseded(&*services.objects, landing, &earlier.quarantine)?;
    registry.delete(&key)
}

/// Marks the `reason.json` in `quarantine` as superseded, if it is about this package.
pub(crate) fn mark_superseded(
    objects: &dyn Objects,
    landing: &Landing,
    quarantine: &Quarantine,
) -> Result<()> {
    let Some(reason) = reason_of(objects, landing, quarantine)? else { return Ok(()) };
    objects.put_json(&quarantine.reason(), &Reason { status: ReasonStatus::Superseded, ..reason })
}

/// Reads the `reason.json` in `quarantine`, if it is about this package.
pub(crate) fn reason_of(
    objects: &dyn Objects,
    landing: &Landing,
    quarantine: &Quarantine,
) -> Result<Option<Reason>> {
    let reason: Option<Reason> = objects.get_json(&quarantine.reason())?;
    // Only the key is compared, and not the whole URL, since an embedded home may have been moved.
    Ok(reason.filter(|reason| reason.landing_path.ends_with(&landing.root())))
}

/// Copies the package's files and its manifest, and writes `reason.json` last.
fn copy_to_quarantine(
    objects: &dyn Objects,
    refused: &Refused,
    quarantine: &Quarantine,
    upload: Option<&Upload>,
) -> Result<()> {
    let landing = &refused.landing;
    let pinned = upload.and_then(|upload| upload.package.as_ref());
    for (object, name) in originals(objects, landing, pinned)? {
        objects.copy(&object, &quarantine.original(&name), Mode::Overwrite)?;
    }
    if let Some(manifest) = objects.head(&landing.manifest())?
        && manifest.size <= limits::MANIFEST_BYTES
    {
        objects.copy(&manifest, &quarantine.manifest(), Mode::Overwrite)?;
    }
    let is_rejected = refused.refusal.code.final_status() == Status::Rejected;
    let reason = Reason {
        upload_id: landing.upload_id.clone(),
        status: if is_rejected { ReasonStatus::Rejected } else { ReasonStatus::Quarantined },
        reason_code: refused.refusal.code,
        message: refused.refusal.message.clone(),
        detected_at_utc: refused.at,
        landing_path: objects.url(&landing.root()),
        chosen_version: upload.and_then(chosen_version),
        ended_by: upload.and_then(Upload::ending),
    };
    objects.put_json(&quarantine.reason(), &reason)
}

fn chosen_version(upload: &Upload) -> Option<Version> {
    let declared = upload.package.as_ref()?.manifest.schema.version.fixed();
    upload.version.clone().filter(|version| declared != Some(version))
}

/// The files to keep, each with its name in quarantine: the pinned data file, or else whatever the package holds,
/// the largest first.
fn originals(
    objects: &dyn Objects,
    landing: &Landing,
    pinned: Option<&Package>,
) -> Result<Vec<(Object, String)>> {
    if let Some(package) = pinned
        && let Some(object) = package.data.locate(objects)?
    {
        return Ok(vec![(object, format!("original.{}", package.original_extension()))]);
    }
    let mut files = objects.first(&landing.file(paths::SOURCE), MAX_ORIGINALS)?;
    files.retain(|file| !file.key.ends_with('/') && file.size <= limits::DATA_FILE_BYTES);
    files.sort_by_key(|file| Reverse(file.size));

    let mut named = Vec::new();
    for (index, file) in files.into_iter().enumerate() {
        // A customer's file name never becomes part of one of Fleet's keys, apart from a plain extension.
        let extension = plain_extension(&file.key);
        let name = match index {
            0 => format!("original.{extension}"),
            _ => format!("original-{}.{extension}", index + 1),
        };
        named.push((file, name));
    }
    Ok(named)
}
