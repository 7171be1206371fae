//! `fleet tenant purge`.

use anyhow::{Context, Result, ensure};
use clap::Args;
use fleet_model::{TenantId, paths};
use fleet_store::records::Remains;
use serde_json::json;

use crate::backend::Backend;
use crate::{Exit, Global, show};

#[derive(Args)]
#[command(
    after_help = "It cannot be undone. If it is interrupted, run it again. On AWS it needs the stack's purge role.

Examples:
  fleet tenant purge --tenant acme-north --dry-run
  fleet tenant purge --tenant acme-north --confirm acme-north --reason 'contract ended'"
)]
pub struct Purge {
    #[arg(long)]
    tenant: TenantId,
    /// Count what would be removed, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The tenant's id once more. A terminal asks for it
    #[arg(long, value_name = "TENANT")]
    confirm: Option<String>,
    /// Kept in the receipt
    #[arg(long, required_unless_present = "dry_run")]
    reason: Option<String>,
}

fn counted(remains: Remains) -> String {
    let (objects, items) = (
        show::count(remains.object_versions, "object version"),
        show::count(remains.registry_items, "registry item"),
    );
    format!("{objects}, {items} and {}", show::count(remains.databases, "database"))
}

impl Purge {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let (backend, id) = (global.backend()?, &self.tenant);
        let pipeline = backend.pipeline();
        let remains = || pipeline.remains(&pipeline.tombstone_for(id)?);
        if self.dry_run {
            match global.json {
                true => drop(show::json(&json!({"dry_run": true, "tenant_id": id, "removed": remains()?}))),
                false => say!("Purging {id} would remove {}.", counted(remains()?)),
            }
            return Ok(Exit::Done);
        }
        let typed = match self.confirm {
            None if show::is_interactive() => {
                show::ask(&format!("This removes {} for good. Type the tenant's id:", counted(remains()?)))?
            }
            given => given.unwrap_or_default(),
        };
        ensure!(
            typed == id.as_str(),
            "Nothing was removed. To go on, give the tenant's id again: --confirm {id}"
        );
        let (actor, bar) = (backend.actor(&self.reason)?, show::progress("purging"));
        let tombstone = match &backend {
            Backend::Embedded(home) => home.purge(id, &actor)?,
            Backend::Deployed(pipeline) => {
                // The tombstone cannot be undone, so the right to erase is tried first, where nothing is.
                let tried = pipeline.services.objects.erase(&format!("{}/", paths::receipt(id)));
                tried.context("Nothing was removed. A purge needs the stack's PurgeRoleArn")?;
                pipeline.purge(id, &actor)?
            }
        };
        drop(bar);
        let receipt = pipeline.services.objects.url(&paths::receipt(id));
        match global.json {
            true => drop(show::json(
                &json!({"dry_run": false, "tenant_id": id, "removed": tombstone.removed, "receipt_path": receipt}),
            )),
            false => say!("Tenant {id} is purged: {}.\nThe receipt is {receipt}", counted(tombstone.removed)),
        }
        Ok(Exit::Done)
    }
}
