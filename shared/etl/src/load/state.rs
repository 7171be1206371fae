//! What a load carries from one call of the stage to the next.
//!
//! The state is stored in the messages of running executions, so its serialized names must not change.

use fleet_model::ModelName;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::recovery::{Retries, is_default};
use super::submission::Submission;

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    pub started_at: Timestamp,
    /// The number of the request that this load will fulfil.
    pub request: u32,
    /// The submission whose result has not been seen yet.
    pub pending: Option<Submission>,
    /// A change that failed. If the ledger has moved since the change was planned, it merely lost a race.
    pub failed: Option<Submission>,
    #[serde(flatten)]
    pub retries: Retries,
    /// Whether the load has looked for the files of an export that the ledger has as done.
    pub checked_export: bool,
    /// Whether a change that failed on an unmoved ledger has been sent once more.
    #[serde(default)]
    pub repeated_change: bool,
    /// Whether the batch is entered in the ledger without its rows, because it is retracted and the warehouse has
    /// refused them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub leaves_rows_out: bool,
    /// Whether the batch shares its place with a batch of another entity.
    #[serde(default)]
    pub is_split: bool,
    /// The entities whose ledgers are still to be brought up to date, the current one first. Once none is
    /// left, the load finishes in the batch's own entity.
    #[serde(default, rename = "visits")]
    pub entities_to_visit: Vec<String>,
    /// How often the tenant's warehouse had been rebuilt when the load began.
    #[serde(default)]
    pub rebuilds: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub serving: ServingProgress,
    /// Whether no earlier load of the batch has finished, as one has before a replay or a rebuild.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_first_load: bool,
    /// The last batch id of the page of results that was read last, if there are more pages.
    #[serde(default, skip_serializing_if = "is_default")]
    pub results_after: String,
}

/// How far a load has come with the views of models.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(super) struct ServingProgress {
    /// The entities of this load that have, or have had, a model.
    pub entities: Vec<String>,
    /// The entity and the column of each count of orphans that is done.
    pub counted: Vec<(String, String)>,
    /// Whether this load has granted its tables anew. It then writes each view once, to grant that too.
    pub regrants: bool,
    pub written: Vec<ModelName>,
    pub is_done: bool,
}

impl State {
    pub fn new(started_at: Timestamp, request: u32, rebuilds: u32) -> Self {
        Self {
            started_at,
            request,
            pending: None,
            failed: None,
            retries: Retries::default(),
            checked_export: false,
            repeated_change: false,
            leaves_rows_out: false,
            is_split: false,
            entities_to_visit: Vec::new(),
            rebuilds,
            serving: ServingProgress::default(),
            is_first_load: false,
            results_after: String::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::Digest;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_stored_state_keeps_its_names() {
        for work in [json!("Database"), json!("Survey"), json!({"Change": Digest::of(b"")})] {
            let stored = json!({
                "started_at": "2026-01-02T03:04:05Z",
                "request": 2,
                "pending": {"ticket": "t", "work": work},
                "failed": null,
                "retries": 1,
                "checked_export": true,
                "repeated_change": true,
                "is_split": true,
                "visits": ["orders"],
                "rebuilds": 3,
            });
            let state: State = serde_json::from_value(stored.clone()).unwrap();
            assert_eq!(json!(state), stored);
        }
    }
}
