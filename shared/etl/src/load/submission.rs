//! What a load has asked of the warehouse. This is part of the load's state, so its serialized names must not change.

use fleet_model::contract::LoadStrategy;
use fleet_model::{Dataset, Digest, ModelName};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Work that has been sent to the warehouse.
#[derive(Serialize, Deserialize)]
pub(super) struct Submission {
    pub ticket: String,
    pub work: Work,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Work {
    #[serde(rename = "Database")]
    CreateDatabase,
    /// Creates the ledger unless it exists, and reads a snapshot of it.
    #[serde(rename = "Survey")]
    ReadLedger,
    /// Grants the entity's tables, and reads a new snapshot. The hash is of the roles that they are granted to.
    Grant(Digest),
    /// Changes the ledger, and reads a new snapshot. The hash is of the snapshot that it was planned from.
    Change(Digest),
    /// Reads the list of the tenant's serving views.
    ReadViews,
    /// Replaces a serving view, and reads that list again.
    WriteView(ModelName),
    CountOrphans(OrphanCount),
    /// Reads what the load has done to the current entity's table.
    ReadResults(ResultsQuery),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ResultsQuery {
    pub started_at: Timestamp,
    /// What is recorded of the load after its last results. It is `None` while there is another entity to visit.
    pub loaded: Option<Loaded>,
}

/// How the batch stands in the ledger, now that nothing more is due.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Loaded {
    pub strategy: LoadStrategy,
    pub is_live: bool,
    pub is_exported: bool,
}

/// A count that the warehouse has been asked for.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct OrphanCount {
    pub entity: String,
    pub column: String,
    pub dataset: Dataset,
    pub references: ModelName,
    pub started_at: Timestamp,
}
