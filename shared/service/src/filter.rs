//! Picks uploads and batches by their dataset, status, reason and date.

use fleet_model::{Dataset, ReasonCode, SourceType, TenantId};
use fleet_store::Result;
use fleet_store::records::{EtlBatch, UnclaimedRefusal, Upload};
use jiff::civil::Date;

use crate::fleet::Fleet;
use crate::targets::Target;

/// Each field that is set must match. The dates are those of `received_at`, and both are included.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    pub dataset: Option<Dataset>,
    /// The stored name of a status, or of the customer's status that stands for it.
    pub status: Option<String>,
    pub reason_code: Option<ReasonCode>,
    pub since: Option<Date>,
    pub until: Option<Date>,
}

impl Filter {
    pub(crate) fn picks(&self, target: &Target) -> bool {
        let (dataset, date, reason_code) = match target {
            Target::Upload(upload) => {
                (&upload.landing.dataset, upload.landing.date(), upload.refusal().map(|refusal| refusal.code))
            }
            Target::UnclaimedRefusal(unclaimed) => {
                (&unclaimed.landing.dataset, unclaimed.landing.date(), Some(unclaimed.refusal.code))
            }
            Target::Batch(record) => (&record.batch.schema.dataset, record.batch.dt, None),
        };
        let status = target.status();
        let names_status =
            |name: &String| *name == status.to_string() || *name == status.for_customer().to_string();

        self.dataset.as_ref().is_none_or(|wanted| wanted == dataset)
            && self.status.as_ref().is_none_or(names_status)
            && self.reason_code.is_none_or(|wanted| Some(wanted) == reason_code)
            && self.since.is_none_or(|since| since <= date)
            && self.until.is_none_or(|until| date <= until)
    }

    /// Visits all of a tenant's that this filter picks: uploads by id, then packages that hold no id, then other
    /// sources' batches.
    pub(crate) fn for_each(
        &self,
        fleet: &Fleet,
        tenant: &TenantId,
        mut visit: impl FnMut(Target) -> Result<()>,
    ) -> Result<()> {
        let registry = fleet.registry();
        let mut offer = |target: Target| if self.picks(&target) { visit(target) } else { Ok(()) };
        registry.each(&Upload::all_of(tenant), |upload: Upload| {
            let is_rerun = upload.reruns_upload.is_some();
            if is_rerun { Ok(()) } else { offer(upload.into()) }
        })?;
        registry.each(&UnclaimedRefusal::all_of(tenant, None), |unclaimed: UnclaimedRefusal| {
            offer(unclaimed.into())
        })?;
        registry.each(&EtlBatch::all_of(tenant), |record: EtlBatch| {
            let is_of_an_upload = record.batch.source_type == SourceType::fleet();
            if is_of_an_upload { Ok(()) } else { offer(record.into()) }
        })
    }
}
