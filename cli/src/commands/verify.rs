//! `fleet verify`.

use anyhow::Result;
use clap::Args;
use fleet_model::TenantId;
use fleet_pipeline::Verified;
use fleet_store::records::{Tenant, Tombstone};

use crate::{Exit, Global, show};

#[derive(Args)]
#[command(
    after_help = "It reads every raw file again, changes nothing, and exits 1 if anything does not match."
)]
pub struct Verify {
    /// Only this tenant [default: all]
    #[arg(long)]
    tenant: Option<TenantId>,
}

impl Verify {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let (backend, mut found) = (global.backend()?, Verified::default());
        let registry = &backend.pipeline().services.registry;
        let mut purged: Vec<Tombstone> = registry.all(&Tombstone::all())?;
        purged.retain(|tombstone| self.tenant.as_ref().is_none_or(|id| *id == tombstone.tenant.tenant_id));
        let tenants = match &self.tenant {
            None => Tenant::all(registry)?,
            Some(id) if purged.is_empty() => vec![Tenant::require(registry, id)?],
            Some(_) => Vec::new(),
        };
        purged.iter().try_for_each(|tombstone| backend.pipeline().verify_purge(tombstone, &mut found))?;
        let bar = show::progress("{bar:24} {pos}/{len}");
        bar.set_length(tenants.len() as u64);
        for tenant in bar.wrap_iter(tenants.iter()) {
            bar.set_message(tenant.tenant_id.to_string());
            backend.pipeline().verify(tenant, &mut found)?;
        }
        drop(bar);
        if global.json {
            show::json(&found);
        } else {
            let (uploads, packages) =
                (show::count(found.uploads, "upload"), show::count(found.raw_packages, "raw package"));
            say!("Checked {uploads} and {packages}, and hashed {}.", show::count(found.files_hashed, "file"));
            if !purged.is_empty() {
                say!("Looked for what is left of {}.", show::count(purged.len(), "purged tenant"));
            }
            if found.unfinished > 0 {
                say!("Waiting or on their way: {}.", found.unfinished);
            }
            match found.mismatches.is_empty() {
                true => say!("The registry, the bucket and the warehouse agree."),
                false => show::list("Mismatches", &found.mismatches),
            }
        }
        Ok(Exit::wrong_if(!found.mismatches.is_empty()))
    }
}
