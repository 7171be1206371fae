//! Compares an upload with its dataset's latest ones. What is unusual is a warning, never a refusal.

use fleet_model::contract::{Contract, LoadStrategy};
use fleet_model::names::quoted;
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
        warnings.extend(self.unread_target_warning(&job.upload)?);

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

    /// Nothing shows whether an upload whose manifest could not be read at all was itself a correction.
    fn unread_target_warning(&self, upload: &Upload) -> Result<Option<String>> {
        let Some(corrected) = &upload.corrects else { return Ok(None) };
        let target =
            Upload::require(&self.services.registry, &upload.landing.tenant_id, &corrected.upload_id)?;
        let is_unread = target.version.is_none() && upload.position.place == target.order;
        Ok(is_unread.then(|| {
            format!(
                "The manifest of upload {}, which this corrects, could not be read. If that was itself a \
                 correction, the rows that it was to replace are still loaded.",
                corrected.upload_id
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
