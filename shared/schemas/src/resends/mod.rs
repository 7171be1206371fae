//! Finds out whether the customer has already sent a refused file again, before it is judged afresh.

mod resend;
mod rule;
mod sent_file;

use std::collections::BTreeSet;

use fleet_model::{Dataset, TenantId};
use fleet_store::records::Upload;
use fleet_store::{Registry, Result};

pub use resend::{Evidence, Resend};
pub use sent_file::{SentFile, file_in_landing, file_of_upload};

/// Of refused files that are about to be judged afresh together, finds those that have been sent again.
pub fn find(registry: &Registry, tenant: &TenantId, refused: &[SentFile]) -> Result<Vec<Resend>> {
    if refused.is_empty() {
        return Ok(Vec::new());
    }
    let datasets: BTreeSet<&Dataset> = refused.iter().map(|file| &file.landing.dataset).collect();
    let mut standing = Vec::new();
    registry.each(&Upload::all_of(tenant), |upload: Upload| {
        if upload.reruns_upload.is_none()
            && datasets.contains(&upload.landing.dataset)
            && !upload.status.is_refused()
            && let Some(file) = SentFile::pinned(&upload)
        {
            standing.push(file);
        }
        Ok(())
    })?;
    standing.sort_by(|a, b| a.order.cmp(&b.order));
    Ok(refused.iter().filter_map(|file| rule::resend_of(file, refused, &standing)).collect())
}
