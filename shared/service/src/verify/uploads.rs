//! Checks that each upload is accounted for: it is in quarantine, has a batch, or is open work.

use fleet_model::ReasonCode;
use fleet_model::artifacts::{Reason, ReasonStatus};
use fleet_model::paths::Quarantine;
use fleet_store::records::{EtlBatch, OpenWork, Upload, Work};
use fleet_store::{Record, Result};
use jiff::Timestamp;

use super::verifier::Verifier;

pub(super) fn check_upload(verifier: &mut Verifier, upload: &Upload) -> Result<()> {
    let registry = verifier.fleet.registry();
    let landing = &upload.landing;
    let id = &landing.upload_id;
    if upload.reruns_upload.is_none() {
        verifier.found.uploads += 1;
    }
    if let Some(refused) = &upload.refused
        && refused.filed
        && upload.status.is_refused()
    {
        return check_reason(verifier, &landing.quarantine(), refused.refusal.code, refused.at);
    }
    if upload.status.is_published() {
        if registry.get::<EtlBatch>(&EtlBatch::key_of(&landing.tenant_id, &landing.batch_id()))?.is_none() {
            verifier.mismatch(format!("upload {id} is {}, but its batch has no record", upload.status));
        }
        return Ok(());
    }

    verifier.found.unfinished += 1;
    let open: Option<OpenWork> =
        registry.get(&OpenWork::key_of(&landing.tenant_id, &Work::Upload(id.clone())))?;
    // The upload may have ended since it was read, so its record is read again.
    if open.is_none() && registry.get::<Upload>(&upload.key())?.as_ref() == Some(upload) {
        verifier.mismatch(format!("upload {id} is {}, but is not among the open work", upload.status));
    }
    Ok(())
}

/// Quarantine must give the refusal's reason, unless that has expired.
pub(super) fn check_reason(
    verifier: &mut Verifier,
    quarantine: &Quarantine,
    code: ReasonCode,
    refused_at: Timestamp,
) -> Result<()> {
    let fleet = verifier.fleet;
    let age_in_days = fleet.now().duration_since(refused_at).as_hours() / 24;
    if fleet.services().settings.retention.quarantine_days.is_some_and(|days| age_in_days >= days.into()) {
        return Ok(());
    }
    let reason = verifier.note_fault(fleet.objects().get_json::<Reason>(&quarantine.reason()))?.flatten();
    let is_given =
        reason.is_some_and(|reason| reason.reason_code == code && reason.status != ReasonStatus::Superseded);
    if !is_given {
        verifier.mismatch(format!("{} does not give the reason {code}", quarantine.reason()));
    }
    Ok(())
}
