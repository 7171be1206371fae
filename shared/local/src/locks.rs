//! The file locks by which processes and threads share one home. Each ends with its file, or its process.
//!
//! A tenant's executions run one at a time, under that tenant's lock, and different tenants' run side by side.
//! Every lock is taken under a share of the home's, which a purge or an expiry takes whole.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::ErrorKind;
use std::path::Path;

use fleet_model::{Digest, TenantId};
use fleet_store::Result;

use crate::Home;

const HOME_LOCK: &str = "run.lock";
const SERVER_LOCK: &str = "serve.lock";
const TENANT_LOCKS: &str = "locks";

/// The kinds of a tenant's work, of which each has a lock of its own.
#[derive(Clone, Copy)]
pub(crate) enum Duty {
    Executions,
    Events,
    Letters,
}

pub(crate) struct TenantLock {
    _tenant: File,
    _home: File,
}

fn open(path: &Path) -> Result<File> {
    Ok(OpenOptions::new().create(true).append(true).open(path)?)
}

/// False if someone else holds the lock.
fn is_won(attempt: std::result::Result<(), TryLockError>) -> Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

impl Home {
    /// Waits until no work is under way, and lets none begin.
    pub(crate) fn lock_whole(&self) -> Result<File> {
        let file = open(&self.path.join(HOME_LOCK))?;
        file.lock()?;
        Ok(file)
    }

    pub(crate) fn lock_shared(&self) -> Result<File> {
        let file = open(&self.path.join(HOME_LOCK))?;
        file.lock_shared()?;
        Ok(file)
    }

    pub(crate) fn lock_tenant(&self, duty: Duty, tenant: Option<&TenantId>) -> Result<TenantLock> {
        let home = self.lock_shared()?;
        let file = self.tenant_lock_file(duty, tenant)?;
        file.lock()?;
        Ok(TenantLock { _tenant: file, _home: home })
    }

    /// None if someone else is at that work.
    pub(crate) fn try_lock_tenant(
        &self,
        duty: Duty,
        tenant: Option<&TenantId>,
    ) -> Result<Option<TenantLock>> {
        let home = self.lock_shared()?;
        let file = self.tenant_lock_file(duty, tenant)?;
        Ok(is_won(file.try_lock())?.then_some(TenantLock { _tenant: file, _home: home }))
    }

    /// The name is a hash, since some file systems do not tell `Acme` from `acme`.
    fn tenant_lock_file(&self, duty: Duty, tenant: Option<&TenantId>) -> Result<File> {
        let folder = self.path.join(TENANT_LOCKS);
        fs::create_dir_all(&folder)?;
        let hash = Digest::of(tenant.map_or("", TenantId::as_str).as_bytes());
        let extension = match duty {
            Duty::Executions => "executions",
            Duty::Events => "events",
            Duty::Letters => "letters",
        };
        open(&folder.join(hash.prefix(32)).with_extension(extension))
    }

    /// Only the holder of the whole home may do this.
    pub(crate) fn remove_tenant_locks(&self) -> Result<()> {
        match fs::remove_dir_all(self.path.join(TENANT_LOCKS)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Tells commands that a server sees to every tenant, for as long as the file is held. A second server
    /// waits here for the first to end.
    pub(crate) fn announce_server(&self) -> Result<File> {
        let file = open(&self.path.join(SERVER_LOCK))?;
        file.lock()?;
        Ok(file)
    }

    pub(crate) fn is_served(&self) -> Result<bool> {
        Ok(!is_won(open(&self.path.join(SERVER_LOCK))?.try_lock_shared())?)
    }
}
