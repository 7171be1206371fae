//! `fleet verify` audits the registry, the bucket and the warehouse against each other.

use anyhow::Result;
use clap::Args;
use fleet_model::TenantId;
use fleet_service::Fleet;
use fleet_service::verify::{self, Subjects, Verified};

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::terminal;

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
        let backend = Backend::open(global)?;
        let subjects = verify::subjects(backend.fleet(), self.tenant.as_ref())?;
        let found = verify_all(backend.fleet(), &subjects)?;
        if global.json {
            terminal::json(&found);
        } else {
            print_report(&found, subjects.purged.len());
        }
        Ok(Exit::wrong_if(!found.mismatches.is_empty()))
    }
}

fn verify_all(fleet: &Fleet, subjects: &Subjects) -> Result<Verified> {
    let mut found = Verified::default();
    for tombstone in &subjects.purged {
        verify::purged_tenant(fleet, tombstone, &mut found)?;
    }
    let bar = terminal::progress("{bar:24} {pos}/{len}");
    bar.set_length(subjects.tenants.len() as u64);
    for tenant in bar.wrap_iter(subjects.tenants.iter()) {
        bar.set_message(tenant.tenant_id.to_string());
        verify::tenant(fleet, tenant, &mut found)?;
    }
    Ok(found)
}

fn print_report(found: &Verified, purged_tenants: usize) {
    say!(
        "Checked {} and {}, and hashed {}.",
        terminal::count(found.uploads, "upload"),
        terminal::count(found.raw_packages, "raw package"),
        terminal::count(found.files_hashed, "file")
    );
    if purged_tenants > 0 {
        say!("Looked for what is left of {}.", terminal::count(purged_tenants, "purged tenant"));
    }
    if found.unfinished > 0 {
        say!("Waiting or on their way: {}.", found.unfinished);
    }
    if found.mismatches.is_empty() {
        say!("The registry, the bucket and the warehouse agree.");
    }
    terminal::list("Mismatches", &found.mismatches);
}
