//! Compares an upload with its dataset's latest ones. What is unusual is a warning, never a refusal.

use fleet_model::contract::{Contract, LoadStrategy};
use fleet_model::manifest;
use fleet_model::names::quoted;
use fleet_model::paths::Landing;
use fleet_store::Result;
use fleet_store::records::{Content, Delivery, Hold, Policy, Profiled, Upload};

use crate::Onboarding;
use crate::job::Job;

const RECENT: usize = 10;
/// Fewer uploads or rows than these say too little about what is usual.
const LEAST_UPLOADS: usize = 3;
const LEAST_ROWS: u64 = 20;
const EMPTY_POINTS: u8 = 25;

pub(crate) struct Comparison {
    pub warnings: Vec<String>,
    pub hold: Option<Hold>,
}

impl Onboarding {
    pub(crate) fn compare_with_recent(
        &self,
        job: &Job,
        contract: &Contract,
        profiled: &Profiled,
        rows: u64,
    ) -> Result<Comparison> {
        let (registry, landing) = (&self.services.registry, &job.upload.landing);
        if job.upload.reruns_upload.is_some() {
            return Ok(Comparison { warnings: Vec::new(), hold: None });
        }
        let (tenant, dataset) = (&landing.tenant_id, &landing.dataset);
        let recent =
            registry.first(&Delivery::all_of(tenant, dataset), RECENT, |past: &Delivery| !past.retracted)?;
        let mut warnings: Vec<String> = row_count_warning(rows, &recent).into_iter().collect();
        if rows >= LEAST_ROWS {
            warnings.extend(empty_warnings(contract, profiled, &recent).into_iter().take(20));
        }
        let same: Option<Content> =
            registry.get(&Content::key_of(tenant, dataset, &job.package.data.sha256))?;
        let same = same.filter(|same| same.upload_id != landing.upload_id);
        warnings
            .extend(same.map(|same| format!("The file is identical to that of upload {}.", same.upload_id)));
        if let Some(corrected) = &job.upload.corrects {
            warnings.extend(self.unread_target_warning(&job.upload)?);
            warnings.extend(self.resent_target_warning(&Upload::require(
                registry,
                tenant,
                &corrected.upload_id,
            )?)?);
        }

        let policy: Option<Policy> = registry.get(&Policy::key_of(tenant, dataset))?;
        let max_drop = policy
            .and_then(|policy| policy.max_drop)
            .filter(|_| contract.load_strategy == LoadStrategy::Replace);
        // A batch that comes before the last one in the order replaces nothing.
        let replaced = recent.first().filter(|last| last.position.place <= job.upload.position.place);
        let hold = max_drop.zip(replaced).and_then(|(max_drop, last)| {
            let dropped = last.rows.saturating_sub(rows) as f64;
            (dropped > max_drop * last.rows as f64 + 1e-6).then_some(Hold { rows, replaced_rows: last.rows })
        });
        Ok(Comparison { warnings, hold })
    }

    /// A refused manifest from which no target could be read begins a place, though it may have meant to join one.
    fn unread_target_warning(&self, correction: &Upload) -> Result<Option<String>> {
        let Some(first_id) = correction.position.place.upload_id() else { return Ok(None) };
        let first = Upload::require(&self.services.registry, &correction.landing.tenant_id, &first_id)?;
        if first.package.is_some() {
            return Ok(None);
        }
        let bytes = self.manifest_bytes(&first.landing)?;
        Ok(bytes.is_none_or(|bytes| manifest::may_be_correction(&bytes)).then(|| {
            format!(
                "The manifest of upload {first_id}, which this corrects, could not be read. If that was itself a \
                 correction, the rows that it was to replace are still loaded."
            )
        }))
    }

    /// Correcting a refused upload ends no rows, if its file has been loaded under another id.
    fn resent_target_warning(&self, target: &Upload) -> Result<Option<String>> {
        let Some(package) = target.package.as_ref().filter(|_| target.status.is_refused()) else {
            return Ok(None);
        };
        let registry = &self.services.registry;
        let Landing { tenant_id, dataset, upload_id, .. } = &target.landing;
        let content: Option<Content> =
            registry.get(&Content::key_of(tenant_id, dataset, &package.data.sha256))?;
        let Some(content) = content else { return Ok(None) };
        let resend = Upload::require(registry, tenant_id, &content.upload_id)?;
        let still_counts = resend.position.place != target.position.place && resend.retraction.is_none();
        Ok(still_counts.then(|| {
            format!(
                "The file of upload {upload_id}, which this corrects, was also sent as {}, whose rows this does not \
                 replace.",
                content.upload_id
            )
        }))
    }
}

fn row_count_warning(rows: u64, recent: &[Delivery]) -> Option<String> {
    let counts = || recent.iter().map(|past| past.rows);
    let (least, most) = counts().min().zip(counts().max()).filter(|_| recent.len() >= LEAST_UPLOADS)?;
    let is_unusual = rows * 2 < least || rows > most * 2;
    (is_unusual && rows.max(most) >= LEAST_ROWS).then(|| {
        format!("The file has {rows} rows, and the last {} had from {least} to {most}.", recent.len())
    })
}

fn empty_warnings(contract: &Contract, profiled: &Profiled, recent: &[Delivery]) -> Vec<String> {
    let alike: Vec<&Delivery> =
        recent.iter().filter(|past| profiled.contract.as_ref() == Some(&past.contract)).collect();
    let warning = |(index, (column, &now)): (usize, (&fleet_model::contract::Column, &u8))| {
        let shares = || alike.iter().filter_map(|past| past.percent_empty.get(index).copied());
        let (least, most) = shares().min().zip(shares().max()).filter(|_| alike.len() >= LEAST_UPLOADS)?;
        (now > most + EMPTY_POINTS || now + EMPTY_POINTS < least).then(|| {
            let name = quoted(&column.source_name);
            format!(
                "Column {name} is {now}% empty, and was from {least}% to {most}% in the last {} files.",
                alike.len()
            )
        })
    };
    contract.columns.iter().zip(&profiled.percent_empty).enumerate().filter_map(warning).collect()
}
