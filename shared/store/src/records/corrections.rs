//! Finds an upload's corrections and reruns, and which one of them is live.
//!
//! Each upload has a position: a *place* in the order of batches, and a *sequence* within that place. A correction
//! takes the place of the upload that it corrects. So does a *rerun*, which is the record that takes an accepted
//! upload through the stages again after an amendment. The published records of one place form a chain.
//!
//! # Invariants
//!
//! - At most one member of a chain is live. [`fleet_model::live_batch`] decides which, here and for the
//!   warehouse's ledger.
//! - Only a published record is a member. A correction that is refused or still under way replaces nothing.
//! - The transaction that marks a correction as published also writes its [`Correction`], so a chain can be found
//!   from its place alone. The first upload needs no such entry, because the place holds its id. Nor does a rerun,
//!   because the record of its upload lists it.
//! - The registry never stores which member is live. That is worked out from the members' own records each time.

use fleet_model::{BatchFacts, BatchId, Order, Position, TenantId, UploadId, live_batch};
use serde::{Deserialize, Serialize};

use super::Upload;
use crate::{Key, Record, Registry, Result};

/// A `Correction` lists a published correction under its place. It is only an index: the upload's own record says
/// whether the correction has been retracted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    pub tenant_id: TenantId,
    pub position: Position,
    /// The id of the correction itself, not of the upload that it corrects.
    pub upload_id: UploadId,
}

impl Correction {
    /// The prefix of the corrections in one place or, without a place, of all the tenant's corrections.
    pub fn all_of(tenant: &TenantId, place: Option<&Order>) -> Key {
        let partition = format!("corrections#{tenant}");
        match place {
            Some(place) => Key::new(partition, format!("{}#", place.as_str())),
            None => Key::new(partition, ""),
        }
    }
}

impl Record for Correction {
    fn key(&self) -> Key {
        Self::all_of(&self.tenant_id, Some(&self.position.place)).followed_by(self.upload_id.as_str())
    }
}

/// The published uploads and reruns that share one place in the order of batches.
pub struct CorrectionChain {
    members: Vec<Member>,
}

struct Member {
    /// The upload computes its batch id, and a [`BatchFacts`] needs one to borrow.
    batch_id: BatchId,
    upload: Upload,
}

impl CorrectionChain {
    pub fn read(registry: &Registry, tenant: &TenantId, place: &Order) -> Result<Self> {
        let corrections: Vec<Correction> = registry.all(&Correction::all_of(tenant, Some(place)))?;
        Self::read_members(registry, tenant, place, corrections)
    }

    /// Returns `None` if the place has no published correction. That is the usual case, and costs only one query.
    pub fn read_if_corrected(registry: &Registry, tenant: &TenantId, place: &Order) -> Result<Option<Self>> {
        let corrections: Vec<Correction> = registry.all(&Correction::all_of(tenant, Some(place)))?;
        if corrections.is_empty() {
            return Ok(None);
        }
        let chain = Self::read_members(registry, tenant, place, corrections)?;
        Ok(Some(chain))
    }

    fn read_members(
        registry: &Registry,
        tenant: &TenantId,
        place: &Order,
        corrections: Vec<Correction>,
    ) -> Result<Self> {
        let mut upload_ids = Vec::new();
        if let Some(first_id) = place.upload_id() {
            upload_ids.push(first_id);
        }
        for correction in corrections {
            upload_ids.push(correction.upload_id);
        }

        let mut chain = Self { members: Vec::new() };
        for upload_id in &upload_ids {
            let Some(upload) = registry.get::<Upload>(&Upload::key_of(tenant, upload_id))? else {
                continue;
            };
            let reruns = upload.rerun_records(registry)?;
            chain.add_if_member(upload, place);
            for rerun in reruns {
                chain.add_if_member(rerun, place);
            }
        }
        Ok(chain)
    }

    fn add_if_member(&mut self, upload: Upload, place: &Order) {
        if upload.status.is_published() && upload.position.place == *place {
            self.members.push(Member { batch_id: upload.landing.batch_id(), upload });
        }
    }

    /// Returns every member, retracted or not. They are not sorted by sequence.
    pub fn members(&self) -> impl Iterator<Item = &Upload> {
        self.members.iter().map(|member| &member.upload)
    }

    /// Returns the member whose rows count. There is none if the chain is empty or all of it is retracted.
    pub fn live(&self) -> Option<&Upload> {
        let mut standings = Vec::new();
        for member in &self.members {
            standings.push(facts_of(&member.upload, &member.batch_id));
        }
        let index = live_batch(&standings)?;
        Some(&self.members[index].upload)
    }

    /// Returns the id of the later correction that is live instead of `upload`, if there is one. `upload` need not
    /// have been published. An upload is not superseded by its own rerun.
    pub fn superseding(&self, upload: &Upload) -> Option<&UploadId> {
        let live = self.live()?;
        if live.sent_as() == upload.sent_as() {
            return None;
        }

        let live_batch_id = live.landing.batch_id();
        let own_batch_id = upload.landing.batch_id();
        let is_later = facts_of(live, &live_batch_id).comes_after(&facts_of(upload, &own_batch_id));
        if !is_later {
            return None;
        }
        Some(live.sent_as())
    }
}

fn facts_of<'a>(upload: &'a Upload, batch_id: &'a BatchId) -> BatchFacts<'a> {
    BatchFacts {
        sequence: upload.position.sequence.as_str(),
        batch_id: batch_id.as_str(),
        retracted: upload.retraction.is_some(),
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::Status;

    use super::*;
    use crate::records::tests::{audit, new_upload};

    fn published(id: &str) -> Upload {
        Upload { status: Status::PublishedToRaw, ..new_upload(id) }
    }

    fn correction_of(target: &Upload, id: &str) -> Upload {
        let mut correction = published(id);
        correction.position = Position::correcting(&target.position, correction.order.clone());
        correction
    }

    #[test]
    fn an_upload_is_superseded_only_by_a_later_live_correction() {
        let original = published("a");
        let correction = correction_of(&original, "b");
        let refused = Upload { status: Status::Quarantined, ..correction.clone() };
        let retracted = Upload { retraction: Some(audit()), ..correction.clone() };
        let rerun = Upload {
            position: original.position.rerun(2),
            reruns_upload: Some(original.landing.upload_id.clone()),
            ..published("rerun")
        };
        let unrelated = published("c");

        // The chain is offered the original and one other record, and is then asked about an upload.
        let cases = [
            ("a correction", &correction, &original, Some("b")),
            ("the live upload itself", &correction, &correction, None),
            ("a refused correction", &refused, &original, None),
            ("a retracted correction", &retracted, &original, None),
            ("an earlier upload that is live again", &retracted, &retracted, None),
            ("the upload's own rerun", &rerun, &original, None),
            ("an upload in another place", &unrelated, &original, None),
        ];
        for (name, other, asked_about, expected) in cases {
            let mut chain = CorrectionChain { members: Vec::new() };
            chain.add_if_member(original.clone(), &original.position.place);
            chain.add_if_member(other.clone(), &original.position.place);
            assert_eq!(chain.superseding(asked_about).map(UploadId::as_str), expected, "{name}");
        }
    }
}
