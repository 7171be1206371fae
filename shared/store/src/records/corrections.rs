//! An upload with its corrections and reruns, of which one batch is live.

use fleet_model::{BatchId, Order, Position, Standing, TenantId, UploadId, live_batch};
use serde::{Deserialize, Serialize};

use super::Upload;
use crate::{Key, Record, Registry, Result};

/// Lists a published correction under its place. Its own record says where it stands.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    pub tenant_id: TenantId,
    pub position: Position,
    pub upload_id: UploadId,
}

impl Correction {
    pub fn all_of(tenant: &TenantId, place: Option<&Order>) -> Key {
        Key::new(
            format!("corrections#{tenant}"),
            place.map_or(String::new(), |place| format!("{}#", place.as_str())),
        )
    }
}

impl Record for Correction {
    fn key(&self) -> Key {
        let Key { partition, sort } = Self::all_of(&self.tenant_id, Some(&self.position.place));
        Key::new(partition, format!("{sort}{}", self.upload_id))
    }
}

/// The published uploads and reruns that share one place in the order.
pub struct CorrectionChain {
    members: Vec<(BatchId, Upload)>,
}

fn standing<'a>(batch_id: &'a BatchId, upload: &'a Upload) -> Standing<'a> {
    Standing {
        sequence: upload.position.sequence.as_str(),
        batch_id: batch_id.as_str(),
        retracted: upload.retraction.is_some(),
    }
}

impl CorrectionChain {
    pub fn read(registry: &Registry, tenant: &TenantId, place: &Order) -> Result<Self> {
        let corrections = registry.all(&Correction::all_of(tenant, Some(place)))?;
        Self::with_corrections(registry, tenant, place, corrections)
    }

    /// None, at the cost of one query, for the usual upload that has no published correction.
    pub fn read_if_corrected(registry: &Registry, tenant: &TenantId, place: &Order) -> Result<Option<Self>> {
        let corrections: Vec<Correction> = registry.all(&Correction::all_of(tenant, Some(place)))?;
        if corrections.is_empty() {
            return Ok(None);
        }
        Self::with_corrections(registry, tenant, place, corrections).map(Some)
    }

    fn with_corrections(
        registry: &Registry,
        tenant: &TenantId,
        place: &Order,
        corrections: Vec<Correction>,
    ) -> Result<Self> {
        let correction_ids = corrections.into_iter().map(|correction| correction.upload_id);
        let mut members = Vec::new();
        for id in place.upload_id().into_iter().chain(correction_ids) {
            let Some(upload) = registry.get::<Upload>(&Upload::key_of(tenant, &id))? else { continue };
            let reruns = upload.rerun_records(registry)?;
            for run in [upload].into_iter().chain(reruns) {
                if run.status.is_published() && run.position.place == *place {
                    members.push((run.landing.batch_id(), run));
                }
            }
        }
        Ok(Self { members })
    }

    pub fn members(&self) -> impl Iterator<Item = &Upload> {
        self.members.iter().map(|(_, upload)| upload)
    }

    pub fn live(&self) -> Option<&Upload> {
        let standings: Vec<Standing> = self.members.iter().map(|(id, upload)| standing(id, upload)).collect();
        live_batch(&standings).map(|index| &self.members[index].1)
    }

    /// The correction that is live in the place of `upload`, which need not have been published.
    pub fn superseding(&self, upload: &Upload) -> Option<&UploadId> {
        let live = self.live().filter(|live| live.sent_as() != upload.sent_as())?;
        let live_id = live.landing.batch_id();
        let own_id = upload.landing.batch_id();
        standing(&live_id, live).comes_after(&standing(&own_id, upload)).then(|| live.sent_as())
    }
}
