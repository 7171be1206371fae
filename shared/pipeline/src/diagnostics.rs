//! Stores what a stage's run did with the upload that it ran for.

use fleet_model::Refusal;
use fleet_model::stage::{Run, StageStatus, Subject};
use fleet_store::records::Upload;
use jiff::Timestamp;
use serde_json::json;

use crate::source;

pub fn record_run(upload: &mut Upload, run: Run, now: Timestamp) {
    let subject = Subject {
        company_id: upload.landing.company_id.clone(),
        tenant_id: upload.landing.tenant_id.clone(),
        business_date: upload.landing.date(),
        batch_id: upload.landing.batch_id(),
        upstream_batch_id: upload.corrects.as_ref().map(|corrected| corrected.batch_id.clone()),
    };
    upload.record(run.envelope(source::descriptor(), subject, now));
}

/// Refuses the upload, and records the run that did so.
pub fn record_refusal(upload: &mut Upload, run: &Run, refusal: &Refusal, now: Timestamp) {
    upload.refuse(refusal.clone(), now);
    record_run(upload, run.ended(StageStatus::Refused, json!({"reason_code": refusal.code})), now);
}
