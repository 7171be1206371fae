//! Lists the last week's refusals that still stand.

use std::collections::BTreeSet;

use fleet_model::TenantId;
use fleet_store::Result;
use fleet_store::records::{RecentRefusal, Upload};

use super::item::{Attention, Need};
use crate::fleet::Fleet;
use crate::{recent_refusals, status, targets};

/// A package that was refused several times is listed once, by its latest refusal.
pub(super) fn standing(fleet: &Fleet, is_wanted: impl Fn(&TenantId) -> bool) -> Result<Vec<Attention>> {
    let notes: Vec<RecentRefusal> = recent_refusals::latest_first(fleet.registry())?;
    let mut seen = BTreeSet::new();
    let mut items = Vec::new();
    for note in &notes {
        if is_wanted(&note.landing.tenant_id)
            && seen.insert(&note.landing)
            && let Some(item) = item_if_standing(fleet, note)?
        {
            items.push(item);
        }
    }
    Ok(items)
}

/// A refusal no longer stands if the upload has been accepted or corrected since.
fn item_if_standing(fleet: &Fleet, note: &RecentRefusal) -> Result<Option<Attention>> {
    let Some(target) = targets::find_record(fleet, &note.landing)? else { return Ok(None) };
    let mut explanation = "";
    if let Some(rerun) = target.as_upload()
        && let Some(sent_as) = &rerun.reruns_upload
    {
        let upload = Upload::require(fleet.registry(), &note.landing.tenant_id, sent_as)?;
        let is_latest_rerun = upload.reruns.last() == Some(&rerun.landing.upload_id);
        if !is_latest_rerun || upload.retraction.is_some() {
            return Ok(None);
        }
        explanation = "reprocessing was refused, so its earlier batch stands: ";
    }
    let summary = status::summary(fleet, &target)?;
    match summary.facts.error_code {
        Some(code) if !summary.facts.superseded => {
            Ok(Some(Attention::about(Need::Refused, &summary, note.at, format!("{explanation}{code}"))))
        }
        _ => Ok(None),
    }
}
