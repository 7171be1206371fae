//! Removes what has outlived its retention, and a purged tenant's traces in the home's own files.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};

use fleet_model::TenantId;
use fleet_model::artifacts::Actor;
use fleet_store::records::{Retention, Tombstone};
use fleet_store::{Objects, Result};
use jiff::SignedDuration;

use crate::Home;
use crate::home::{EVENTS, MAIL};

impl Home {
    pub fn purge(&self, tenant: &TenantId, actor: &Actor) -> Result<Tombstone> {
        let _lock = self.lock_whole()?;
        let tombstone = self.pipeline.purge(tenant, actor)?;
        self.folder.clear_scratch()?;
        self.remove_tenant_locks()?;
        for path in [EVENTS, MAIL].map(|name| self.path.join(name)).into_iter().filter(|path| path.exists()) {
            let mut kept = BufWriter::new(self.folder.temporary()?);
            for line in BufReader::new(File::open(&path)?).lines() {
                let line = line?;
                if !line.contains(&format!(r#""tenant_id":"{tenant}""#)) {
                    writeln!(kept, "{line}")?;
                }
            }
            let kept = kept.into_inner().map_err(|error| error.into_error())?;
            fs::rename(kept.path(), &path)?;
        }
        self.database.forget(tenant).map(|()| tombstone)
    }

    pub fn set_retention(&self, actor: &Actor, change: impl Fn(&mut Retention)) -> Result<Retention> {
        self.pipeline.services.registry.transact(|transaction| {
            let before: Retention = transaction.get(&Retention::only())?.unwrap_or_default();
            let mut retention = before.clone();
            change(&mut retention);
            if retention != before {
                let days = retention.zones().map(|(zone, days)| {
                    format!("{zone}={}", days.map_or("off".into(), |days| format!("{days}d")))
                });
                retention.note(actor.did(format!("set {}", days.join(" ")), transaction.now));
                transaction.put(&retention);
            }
            Ok(retention)
        })
    }

    /// Does what the bucket's lifecycle rules do on AWS. Returns how many files it removed.
    pub fn expire(&self) -> Result<u64> {
        let _lock = self.lock_whole()?;
        let services = &self.pipeline.services;
        let mut count = 0;
        for (zone, days) in services.settings.retention.zones() {
            let Some(age) = days.map(|days| SignedDuration::from_hours(24 * i64::from(days))) else {
                continue;
            };
            self.folder.walk(&format!("fleet/{zone}/"), &|_| true, &mut |object| {
                if services.now().duration_since(object.modified) >= age {
                    self.folder.delete(&object.key)?;
                    count += 1;
                }
                Ok(true)
            })?;
        }
        Ok(count)
    }
}
