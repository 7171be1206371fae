//! `fleet schema reject`, `deprecate` and `reopen` close a version to uploads, or open it again.

use anyhow::{Result, ensure};
use clap::Args;
use fleet_model::artifacts::Actor;
use fleet_service::versions;

use super::outcome::{self, name_of};
use crate::arguments::VersionArguments;
use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{print, prompt};

#[derive(Args)]
pub struct Decision {
    #[command(flatten)]
    version: VersionArguments,
    /// Shown to the sender, and kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

impl Decision {
    pub fn reject(self, global: &Global, backend: &Backend) -> Result<Exit> {
        let version = self.version.require(backend.fleet())?;
        let actor =
            self.confirm(backend, &format!("Reject {}? Its uploads will be refused.", name_of(&version)))?;
        outcome::report(global, backend, &versions::reject(backend.fleet(), &version, &actor, None)?)
    }

    pub fn deprecate(self, global: &Global, backend: &Backend) -> Result<Exit> {
        let version = self.version.require(backend.fleet())?;
        let actor =
            self.confirm(backend, &format!("Deprecate {}? Its uploads will be refused.", name_of(&version)))?;
        outcome::report(global, backend, &versions::deprecate(backend.fleet(), &version, &actor, None)?)
    }

    pub fn reopen(self, global: &Global, backend: &Backend) -> Result<Exit> {
        let version = self.version.require(backend.fleet())?;
        print::notes::resends(&versions::resends_on_reopening(backend.fleet(), &version)?);
        let actor = self
            .confirm(backend, &format!("Reopen {}? Its uploads will be judged again.", name_of(&version)))?;
        outcome::report(global, backend, &versions::reopen(backend.fleet(), &version, &actor)?)
    }

    /// Returns who has decided, once they have answered the question with yes.
    fn confirm(&self, backend: &Backend, question: &str) -> Result<Actor> {
        ensure!(prompt::confirm(question)?, "Nothing was changed.");
        backend.actor(self.reason.as_deref())
    }
}
