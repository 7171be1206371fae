//! `fleet backup` copies a home, and `fleet restore` brings such a copy back.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use fleet_local::{Restored, WarehouseMode};
use fleet_model::artifacts::Actor;
use indicatif::HumanBytes;

use super::recover;
use crate::backend::{self, Backend};
use crate::exit::Exit;
use crate::global::Global;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "A server may go on running. Its loads pause only while the last changes are copied.

Example:
  fleet backup /backups/fleet-2026-03-31")]
pub struct Backup {
    /// A new or empty folder
    path: PathBuf,
    /// Kept in the backup's description
    #[arg(long)]
    reason: Option<String>,
}

#[derive(Args)]
#[command(after_help = "Example:
  fleet --home /srv/fleet restore /backups/fleet-2026-03-31")]
pub struct Restore {
    /// A folder that `fleet backup` wrote
    path: PathBuf,
    /// For a home that has lost its registry and still has its files. What came after the backup is recovered from those
    #[arg(long)]
    registry_only: bool,
    /// Kept in each tenant's audit record
    #[arg(long)]
    reason: Option<String>,
}

fn require_home(global: &Global) -> Result<()> {
    ensure!(
        global.stack.is_none(),
        "A stack's table has point-in-time recovery, and its bucket has versions. This command is for --home."
    );
    Ok(())
}

impl Backup {
    pub fn run(self, global: &Global) -> Result<Exit> {
        require_home(global)?;
        let home = backend::open_home(global, WarehouseMode::Enabled)?;
        let actor = Actor { name: backend::local_user(), reason: self.reason };
        let bar = terminal::progress("");
        let backup = fleet_local::back_up(&home, &self.path, &actor)?;
        drop(bar);

        if global.json {
            terminal::json(&backup);
        } else {
            say!("Wrote {} to {}.", contents_of(&backup), self.path.display());
            terminal::list(
                "On PostgreSQL, so their tables are not in it. `fleet rebuild` makes those from it:",
                &backup.postgres_tenants,
            );
        }
        Ok(Exit::Done)
    }
}

fn contents_of(backup: &fleet_local::Backup) -> String {
    format!("{} ({})", terminal::count(backup.files, "file"), HumanBytes(backup.bytes))
}

impl Restore {
    pub fn run(self, global: &Global) -> Result<Exit> {
        require_home(global)?;
        let restored = if self.registry_only { Restored::Registry } else { Restored::Everything };
        let actor = Actor { name: backend::local_user(), reason: self.reason };
        let bar = terminal::progress("");
        let (backup, recovered) = fleet_local::restore(&self.path, global.home_path(), restored, &actor)?;
        drop(bar);

        let taken_at = terminal::time(backup.audit.at_utc);
        if let Some(recovered) = recovered {
            if !global.json {
                say!("Restored the registry as it was at {taken_at} UTC.");
            }
            return recover::report_and_finish(global, &Backend::open(global)?, &recovered);
        }
        if global.json {
            terminal::json(&backup);
            return Ok(Exit::Done);
        }
        say!("Restored {}, as they were at {taken_at} UTC.", contents_of(&backup));
        let rebuild = |tenant| format!("{} rebuild --tenant {tenant}", global.program());
        terminal::list(
            "Tables on PostgreSQL were not touched. To make them agree with this home, run:",
            backup.postgres_tenants.iter().map(rebuild),
        );
        Ok(Exit::Done)
    }
}
