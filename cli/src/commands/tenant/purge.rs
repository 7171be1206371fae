//! `fleet tenant purge` removes all of a tenant for good.

use anyhow::{Context, Result, ensure};
use clap::Args;
use fleet_model::TenantId;
use fleet_service::records::{Remains, Tombstone};
use fleet_service::{Fleet, purge};
use serde_json::json;

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{prompt, terminal};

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

impl Purge {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let fleet = backend.fleet();
        let id = &self.tenant;
        if self.dry_run {
            let remains = purge::preview(fleet, id)?;
            if global.json {
                terminal::json(&json!({"dry_run": true, "tenant_id": id, "removed": remains}));
            } else {
                say!("Purging {id} would remove {}.", describe(remains));
            }
            return Ok(Exit::Done);
        }

        self.require_confirmation(fleet)?;
        let removed = self.purge(&backend)?.removed;
        let receipt = purge::receipt_url(fleet, id);
        if global.json {
            terminal::json(
                &json!({"dry_run": false, "tenant_id": id, "removed": removed, "receipt_path": receipt}),
            );
        } else {
            say!("Tenant {id} is purged: {}.\nThe receipt is {receipt}", describe(removed));
        }
        Ok(Exit::Done)
    }

    fn require_confirmation(&self, fleet: &Fleet) -> Result<()> {
        let id = &self.tenant;
        let typed = match &self.confirm {
            Some(given) => given.clone(),
            None if prompt::is_interactive() => {
                let remains = describe(purge::preview(fleet, id)?);
                prompt::ask(&format!("This removes {remains} for good. Type the tenant's id:"))?
            }
            None => String::new(),
        };
        ensure!(
            typed == id.as_str(),
            "Nothing was removed. To go on, give the tenant's id again: --confirm {id}"
        );
        Ok(())
    }

    fn purge(&self, backend: &Backend) -> Result<Tombstone> {
        let actor = backend.actor(self.reason.as_deref())?;
        let _bar = terminal::progress("purging");
        match backend {
            Backend::Embedded(home) => Ok(fleet_local::purge(home, &self.tenant, &actor)?),
            Backend::Deployed(fleet) => {
                purge::check_right_to_erase(fleet, &self.tenant)
                    .context("Nothing was removed. A purge needs the stack's PurgeRoleArn")?;
                Ok(purge::purge(fleet, &self.tenant, &actor)?)
            }
        }
    }
}

fn describe(remains: Remains) -> String {
    format!(
        "{}, {} and {}",
        terminal::count(remains.object_versions, "object version"),
        terminal::count(remains.registry_items, "registry item"),
        terminal::count(remains.databases, "database")
    )
}
