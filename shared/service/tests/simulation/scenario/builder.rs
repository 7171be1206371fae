//! Defines a scenario, and the steps by which a test builds one. Each step applies to the last tenant or package.

use fastrand::Rng;
use fleet_model::UploadId;

use super::contracts::Strategy;
use super::inbox::DroppedFile;
use super::names::upload_id;
use super::package::{Package, PackageKind, random_rows};

/// Packages are dated from this second on, which leaves room before it for corrections that are backdated.
const FIRST_SECOND: u32 = 1000;

/// Something that an operator does. A number is that of a schema version.
#[derive(Debug, Clone, PartialEq)]
pub enum Action {
    Approve(usize),
    Reject(usize),
    Retract(UploadId),
    Replay(UploadId),
    /// Puts the text of this version in upper case, makes its note a number, and reprocesses.
    Amend(usize),
    /// Amends the first version to `Strategy::Merge`, and does not reprocess.
    AmendToMerge,
    /// Adds an optional column, `extra`, to the tenant's model.
    ExtendModel,
    Rebuild {
        /// Whether the operator runs a failed rebuild again, instead of leaving it to the sweep.
        is_retried: bool,
    },
    Purge,
    /// Approves each version that the inbox opens, for as long as the run lasts.
    ApproveInbox,
    /// Gives the inbox's dataset a pattern that every file matches.
    MatchInbox,
}

#[derive(Debug, Clone)]
pub struct TenantAction {
    pub tenant: usize,
    pub action: Action,
}

#[derive(Debug, Clone, Default)]
pub struct Scenario {
    /// The load strategy of each tenant, by the tenant's number.
    pub strategies: Vec<Strategy>,
    pub packages: Vec<Package>,
    pub dropped_files: Vec<DroppedFile>,
    pub actions: Vec<TenantAction>,
    /// Whether each action starts ten minutes after the one before it. Otherwise all start at once.
    pub has_spaced_actions: bool,
    /// Whether each tenant's dataset is bound to a model of its own.
    pub has_models: bool,
}

impl Scenario {
    /// Starts a scenario with one tenant.
    pub fn of(strategy: Strategy) -> Self {
        Self::default().add_tenant(strategy)
    }

    pub fn add_tenant(mut self, strategy: Strategy) -> Self {
        self.strategies.push(strategy);
        self
    }

    /// Adds a package in the first version.
    pub fn send(mut self, kind: PackageKind) -> Self {
        let tenant = self.last_tenant();
        let number = self.packages.len();
        self.packages.push(Package {
            tenant,
            id: upload_id(number),
            received_second: FIRST_SECOND + number as u32 * 2,
            version: 0,
            kind,
            corrects: None,
            rows: random_rows(tenant, number, &mut Rng::with_seed(number as u64)),
        });
        self
    }

    /// Adds a package with other rows under the last package's id, one second after it.
    pub fn send_duplicate_id(mut self) -> Self {
        let mut duplicate = self.last_package().clone();
        duplicate.received_second += 1;
        duplicate.rows = random_rows(duplicate.tenant, 100 + self.packages.len(), &mut Rng::with_seed(7));
        self.packages.push(duplicate);
        self
    }

    /// Has the first tenant drop these files, and the operator do all that they need.
    pub fn drop_in_inbox(mut self, files: Vec<DroppedFile>) -> Self {
        if files.iter().any(|file| !file.is_in_folder) {
            self.actions.push(TenantAction { tenant: 0, action: Action::MatchInbox });
        }
        self.actions.push(TenantAction { tenant: 0, action: Action::ApproveInbox });
        self.dropped_files = files;
        self
    }

    pub fn in_version(mut self, version: usize) -> Self {
        self.last_package().version = version;
        self
    }

    /// Makes the last package a correction of the package with this number.
    pub fn correcting(mut self, target: usize) -> Self {
        self.last_package().corrects = Some(upload_id(target));
        self
    }

    /// Dates the last package before all that are not backdated. `rank` orders those that are.
    pub fn backdated(mut self, rank: u32) -> Self {
        let second = rank * 100 + self.packages.len() as u32 * 2;
        self.last_package().received_second = second;
        self
    }

    pub fn then(mut self, action: Action) -> Self {
        let tenant = self.last_tenant();
        self.actions.push(TenantAction { tenant, action });
        self
    }

    pub fn with_spaced_actions(mut self) -> Self {
        self.has_spaced_actions = true;
        self
    }

    pub fn with_models(mut self) -> Self {
        self.has_models = true;
        self
    }

    pub fn has_action(&self, tenant: usize, action: &Action) -> bool {
        self.actions.iter().any(|planned| planned.tenant == tenant && planned.action == *action)
    }

    /// Returns the package, the one that it corrects, and so on back to the original.
    pub fn correction_chain<'a>(&'a self, package: &'a Package) -> Vec<&'a Package> {
        let mut chain = vec![package];
        let mut current = package;
        while let Some(target) = &current.corrects {
            current = self.packages.iter().find(|other| other.id == *target).unwrap();
            chain.push(current);
        }
        chain
    }

    fn last_tenant(&self) -> usize {
        self.strategies.len() - 1
    }

    fn last_package(&mut self) -> &mut Package {
        self.packages.last_mut().unwrap()
    }
}
