//! The options, the state and the report of one sweep.

use std::collections::BTreeMap;
use std::fmt::Display;

use fleet_model::TenantId;
use fleet_store::records::SchemaVersion;
use fleet_store::{Key, Record, Result};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::fleet::Fleet;

/// Three runs of a function that times out, with their pauses, fit in this.
pub const USUAL_PATIENCE: SignedDuration = SignedDuration::from_mins(50);
const MAX_RESTARTS: u32 = 3;

#[derive(Debug, Clone, Copy)]
pub struct Sweep {
    /// Also lists the inbox, landing and raw, for objects of which no event came.
    pub full: bool,
    /// With this, the listing stops after so long, and every later sweep that has this goes on with it, whether it
    /// is full or not.
    pub listing_time: Option<SignedDuration>,
    /// How long work may show no life before it is restarted.
    pub patience: SignedDuration,
    /// Whether work that ended with a recorded fault is restarted too.
    pub retries_faults: bool,
}

impl Default for Sweep {
    fn default() -> Self {
        Self { full: false, listing_time: None, patience: USUAL_PATIENCE, retries_faults: true }
    }
}

/// What a sweep found. Each list names its uploads, batches or versions as `tenant/id`, and a file in the inbox
/// by its key.
#[derive(Debug, Default, Serialize)]
pub struct Swept {
    /// How many uploads and batches are on their way or wait for an operator.
    pub open: u64,
    pub restarted: Vec<String>,
    /// These have been restarted as often as is allowed, and each needs an operator.
    pub stalled: Vec<String>,
    pub overdue_approvals: Vec<String>,
    /// These have become overdue since the last sweep.
    pub overdue_datasets: Vec<String>,
    pub unfinished_purges: Vec<TenantId>,
    pub missing_manifests: Vec<String>,
    pub strays: u64,
    /// The files in the inbox that no dataset takes.
    pub unmatched_files: Vec<String>,
    /// When the listing began that this sweep left for the next, if it left one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished_listing_since: Option<Timestamp>,
    /// What the sweep itself could not see to. It went on with the rest.
    pub errors: Vec<String>,
}

pub(super) struct Sweeper<'a> {
    pub fleet: &'a Fleet,
    pub options: Sweep,
    pub now: Timestamp,
    pub swept: Swept,
    /// The versions that uploads are parked for, by name, so that each is read and reported once.
    pub versions: BTreeMap<String, Option<SchemaVersion>>,
}

enum Restart<R> {
    Unneeded,
    Counted(R),
    Exhausted,
}

impl<'a> Sweeper<'a> {
    pub fn new(fleet: &'a Fleet, options: Sweep) -> Self {
        Self { fleet, options, now: fleet.now(), swept: Swept::default(), versions: BTreeMap::new() }
    }

    /// Does `work`, and only reports its failure.
    pub fn attempt(&mut self, subject: impl Display, work: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = work(self) {
            self.swept.errors.push(format!("{subject}: {error}"));
        }
    }

    pub fn is_stalled(&self, last_sign_of_life: Timestamp) -> bool {
        self.options.patience.is_zero() || self.now.duration_since(last_sign_of_life) >= self.options.patience
    }

    /// Counts a restart in the record at `key`, and returns that record if its execution should now be started.
    ///
    /// `restart_count` prepares the record and gives its count, or None if it needs no restart.
    pub fn count_restart<R: Record>(
        &mut self,
        name: String,
        key: &Key,
        restart_count: impl Fn(&mut R) -> Option<&mut u32>,
    ) -> Result<Option<R>> {
        let restart = self.fleet.registry().transact(|transaction| {
            let Some(mut record) = transaction.get::<R>(key)? else { return Ok(Restart::Unneeded) };
            let Some(count) = restart_count(&mut record) else { return Ok(Restart::Unneeded) };
            if *count >= MAX_RESTARTS {
                return Ok(Restart::Exhausted);
            }
            *count += 1;
            transaction.put(&record);
            Ok(Restart::Counted(record))
        })?;
        match restart {
            Restart::Unneeded => Ok(None),
            Restart::Exhausted => {
                self.swept.stalled.push(name);
                Ok(None)
            }
            Restart::Counted(record) => {
                self.swept.restarted.push(name);
                Ok(Some(record))
            }
        }
    }
}
