//! One thing that needs an operator.

use fleet_model::artifacts::Fault;
use fleet_model::{BatchId, Dataset, TenantId, UploadId, Version};
use jiff::Timestamp;
use serde::Serialize;

use crate::status::Summary;

/// The kinds are declared in the order in which they are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    /// A version waits to be reviewed.
    Waiting,
    Held,
    /// A file lies in the inbox, and no dataset takes it.
    Unmatched,
    /// A stage has failed for good, work has stalled, or a purge is unfinished.
    Failed,
    /// A `replace` left out bad rows, whose records are therefore gone from the table.
    Incomplete,
    /// A table does not fit its model, and is left out of the model's views, or those are out of date.
    Unserved,
    /// Rows refer to a key that no file has brought yet.
    Orphaned,
    Overdue,
    Refused,
    /// A notification has not reached the tenant.
    Undelivered,
}

fleet_model::display_as_stored!(Need);

#[derive(Debug, Clone, Serialize)]
pub struct Attention {
    pub kind: Need,
    pub tenant_id: TenantId,
    pub dataset: Option<Dataset>,
    pub schema_version: Option<Version>,
    pub upload_id: Option<UploadId>,
    pub batch_id: Option<BatchId>,
    pub since: Timestamp,
    pub detail: String,
    /// The detail without a fault's own words, which may quote a cell's value.
    #[serde(skip)]
    pub headline: String,
}

impl Attention {
    pub(super) fn new(
        kind: Need,
        tenant: &TenantId,
        dataset: Option<&Dataset>,
        since: Timestamp,
        detail: String,
    ) -> Self {
        Self {
            kind,
            tenant_id: tenant.clone(),
            dataset: dataset.cloned(),
            schema_version: None,
            upload_id: None,
            batch_id: None,
            since,
            headline: detail.clone(),
            detail,
        }
    }

    pub(super) fn about(kind: Need, summary: &Summary, since: Timestamp, detail: String) -> Self {
        Self {
            schema_version: summary.schema_version.clone(),
            upload_id: summary.upload_id.clone(),
            batch_id: summary.batch_id.clone(),
            ..Self::new(kind, &summary.tenant_id, Some(&summary.dataset), since, detail)
        }
    }

    pub(super) fn caused_by(mut self, fault: &Fault) -> Self {
        self.detail = format!("{}: {}", self.headline, fault.message);
        self
    }
}
