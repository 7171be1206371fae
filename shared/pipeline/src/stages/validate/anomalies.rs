//! Compares an upload with its dataset's latest ones. What is unusual is a warning, never a refusal.

use std::ops::RangeInclusive;

use fleet_model::contract::Contract;
use fleet_model::manifest;
use fleet_model::names::quoted;
use fleet_store::records::{
    CorrectionChain, KnownContent, Package, Profiled, RowPeriod, Upload, UploadStats,
};
use fleet_store::{Registry, Result};

use crate::job::Job;
use crate::landing::manifest_bytes;

const RECENT_UPLOADS: usize = 10;
/// Fewer uploads or rows than these say too little about what is usual.
const MIN_UPLOADS: usize = 3;
const MIN_ROWS: u64 = 20;
/// A column's share of empty cells may stray this many percentage points from its usual range.
const EMPTY_TOLERANCE: u8 = 25;
const MAX_EMPTY_WARNINGS: usize = 20;

/// `rows` are the upload's accepted rows, and `period` is the time that they cover.
pub fn find(
    job: &Job,
    contract: &Contract,
    profiled: &Profiled,
    rows: u64,
    period: Option<&RowPeriod>,
) -> Result<Vec<String>> {
    let upload = &job.upload;
    let registry = &job.services.registry;
    let tenant = &upload.landing.tenant_id;
    let dataset = &upload.landing.dataset;
    let is_standing = |past: &UploadStats| !past.retracted;
    let recent = registry.first(&UploadStats::all_of(tenant, dataset), RECENT_UPLOADS, is_standing)?;

    let mut warnings = Vec::new();
    warn_of_row_count(rows, &recent, &mut warnings);
    if rows >= MIN_ROWS {
        warnings
            .extend(empty_share_warnings(contract, profiled, &recent).into_iter().take(MAX_EMPTY_WARNINGS));
    }
    if let Some(twin) =
        registry.get::<KnownContent>(&KnownContent::key_of(tenant, dataset, &job.package.data.sha256))?
        && twin.upload_id != upload.landing.upload_id
        && is_read_alike(&job.package, &Upload::require(registry, tenant, &twin.upload_id)?)
    {
        warnings.push(format!("The file is identical to that of upload {}.", twin.upload_id));
    }
    if let Some(corrected) = &upload.corrects {
        warn_of_unread_target(job, &mut warnings)?;
        let target = Upload::require(registry, tenant, &corrected.upload_id)?;
        warn_of_resent_target(registry, &target, &mut warnings)?;
    }
    if let Some(period) = period {
        warnings.extend(overlap_warning(job, contract, period, &recent)?);
    }
    Ok(warnings)
}

/// The same bytes are another file if they are edited, or another sheet of them is read.
fn is_read_alike(own: &Package, other: &Upload) -> bool {
    let other_sheet = other.package.as_ref().and_then(|package| package.data_file().sheet_name.as_ref());
    own.edits.is_none() && own.data_file().sheet_name.as_ref() == other_sheet
}

/// Names the latest live upload whose rows cover some of the same time. The upload that this one corrects is none.
fn overlap_warning(
    job: &Job,
    contract: &Contract,
    period: &RowPeriod,
    recent: &[UploadStats],
) -> Result<Option<String>> {
    for past in recent.iter().filter(|past| past.position.place != job.upload.position.place) {
        let comparable = past.period.as_ref().filter(|earlier| earlier.column == period.column);
        let Some(shared) = comparable.and_then(|earlier| earlier.range.overlap(period.range)) else {
            continue;
        };
        let chain = CorrectionChain::read(&job.services.registry, &past.tenant_id, &past.position.place)?;
        if chain.live().is_some_and(|live| *live.sent_as() == past.upload_id) {
            return Ok(contract.advice_on_periods().map(|advice| {
                format!(
                    "The file's period overlaps that of upload {}: both have rows for {} {shared}, and both are kept. \
                     If the file sends those rows again, tell the operator (`append` keeps both, so {advice}).",
                    past.upload_id, period.column
                )
            }));
        }
    }
    Ok(None)
}

fn range_of<T: Ord + Copy>(values: &[T]) -> Option<RangeInclusive<T>> {
    Some(*values.iter().min()?..=*values.iter().max()?)
}

fn warn_of_row_count(rows: u64, recent: &[UploadStats], warnings: &mut Vec<String>) {
    let counts: Vec<u64> = recent.iter().map(|past| past.rows).collect();
    let Some(usual) = range_of(&counts) else { return };
    let (least, most) = usual.into_inner();
    let is_telling = recent.len() >= MIN_UPLOADS && rows.max(most) >= MIN_ROWS;
    if is_telling && (rows * 2 < least || rows > most * 2) {
        warnings.push(format!(
            "The file has {rows} rows, and the last {} had from {least} to {most}.",
            recent.len()
        ));
    }
}

/// Only uploads under the same contract are compared, since the shares are kept in the order of its columns.
fn empty_share_warnings(contract: &Contract, profiled: &Profiled, recent: &[UploadStats]) -> Vec<String> {
    let alike: Vec<&UploadStats> =
        recent.iter().filter(|past| profiled.contract.as_ref() == Some(&past.contract)).collect();
    let mut warnings = Vec::new();
    if alike.len() < MIN_UPLOADS {
        return warnings;
    }
    for (index, (column, &percent)) in contract.columns.iter().zip(&profiled.percent_empty).enumerate() {
        let percents: Vec<u8> =
            alike.iter().filter_map(|past| past.percent_empty.get(index).copied()).collect();
        let Some(usual) = range_of(&percents) else { continue };
        let (least, most) = usual.into_inner();
        if percent > most + EMPTY_TOLERANCE || percent + EMPTY_TOLERANCE < least {
            warnings.push(format!(
                "Column {} is {percent}% empty, and was from {least}% to {most}% in the last {} files.",
                quoted(&column.source_name),
                alike.len()
            ));
        }
    }
    warnings
}

/// A refused manifest from which no target could be read begins a place, though it may have meant to join one.
fn warn_of_unread_target(job: &Job, warnings: &mut Vec<String>) -> Result<()> {
    let Some(first_id) = job.upload.position.place.upload_id() else { return Ok(()) };
    let first = Upload::require(&job.services.registry, &job.upload.landing.tenant_id, &first_id)?;
    if first.package.is_some() {
        return Ok(());
    }
    let bytes = manifest_bytes(job.objects(), &first.landing)?;
    if bytes.is_none_or(|bytes| manifest::may_be_correction(&bytes)) {
        warnings.push(format!(
            "The description of upload {first_id} (`upload-manifest.json`), which this corrects, could not be read. If \
             that was itself a correction, the rows that it was to replace are still loaded."
        ));
    }
    Ok(())
}

/// Correcting a refused upload ends no rows, if its file has been loaded under another id.
fn warn_of_resent_target(registry: &Registry, target: &Upload, warnings: &mut Vec<String>) -> Result<()> {
    let Some(package) = &target.package else { return Ok(()) };
    if !target.status.is_refused() {
        return Ok(());
    }
    let landing = &target.landing;
    let key = KnownContent::key_of(&landing.tenant_id, &landing.dataset, &package.data.sha256);
    let Some(content) = registry.get::<KnownContent>(&key)? else { return Ok(()) };
    let resend = Upload::require(registry, &landing.tenant_id, &content.upload_id)?;
    if resend.position.place != target.position.place && resend.retraction.is_none() {
        warnings.push(format!(
            "The file of upload {}, which this corrects, was also sent as {}, whose rows this does not replace.",
            landing.upload_id, content.upload_id
        ));
    }
    Ok(())
}
