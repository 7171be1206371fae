//! Picks uploads and batches by their dataset, status, reason, date and names.

use fleet_model::paths::Landing;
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
    pub mark: Option<Mark>,
    /// Parts of the tenant's id and of the dataset's name, in any letter case.
    pub tenant_part: Option<String>,
    pub dataset_part: Option<String>,
    /// A part of the upload's id, its file's name, its dataset or its tenant, in any letter case.
    pub text: Option<String>,
}

/// What an upload can be besides its status.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mark {
    Held,
    Retracted,
}

/// Whether `part` is in `name`, whatever their letter case. Every search by a part of a name goes by this.
pub fn has_part(name: &str, part: &str) -> bool {
    name.to_lowercase().contains(&part.to_lowercase())
}

impl Filter {
    /// Whether the package can be picked, as far as its place says.
    pub(crate) fn may_pick(&self, landing: &Landing) -> bool {
        self.dataset.as_ref().is_none_or(|wanted| *wanted == landing.dataset)
            && self.dataset_part.as_ref().is_none_or(|part| has_part(landing.dataset.as_str(), part))
            && self.tenant_part.as_ref().is_none_or(|part| has_part(landing.tenant_id.as_str(), part))
    }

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
            && self.mark.is_none_or(|mark| has_mark(target, mark))
            && self.text.as_ref().is_none_or(|text| names_of(target).iter().any(|name| has_part(name, text)))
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

fn has_mark(target: &Target, mark: Mark) -> bool {
    match (target, mark) {
        (Target::Upload(upload), Mark::Held) => upload.hold.is_some(),
        (Target::Upload(upload), Mark::Retracted) => upload.retraction.is_some(),
        (Target::Batch(record), Mark::Retracted) => record.retraction.is_some(),
        _ => false,
    }
}

fn names_of(target: &Target) -> Vec<&str> {
    let (tenant, dataset) = match target {
        Target::Upload(upload) => (&upload.landing.tenant_id, &upload.landing.dataset),
        Target::UnclaimedRefusal(unclaimed) => (&unclaimed.landing.tenant_id, &unclaimed.landing.dataset),
        Target::Batch(record) => (&record.batch.schema.tenant_id, &record.batch.schema.dataset),
    };
    let mut names = vec![target.name(), tenant.as_str(), dataset.as_str()];
    if let Some(package) = target.as_upload().and_then(|upload| upload.package.as_ref()) {
        names.push(&package.manifest.data_file.file_name);
    }
    names
}
