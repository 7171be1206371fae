//! Takes the file locks by which processes and threads share one home.
//!
//! - A lock is released when its file is closed, so a killed process leaves none behind.
//! - A tenant has one lock for each kind of work. Its executions therefore run one at a time, while those of
//!   different tenants run side by side.
//! - A tenant's lock is always taken after a share of the home's lock, and is released before that share.
//! - A purge or an expiry takes the home's lock exclusively, and so runs while no other work does. Only then
//!   may the tenants' lock files be removed, because nobody can be holding one.
//! - A backup takes it exclusively too. It holds the pause lock while it waits, under which no tenant's execution
//!   begins a turn, so that a busy home cannot keep it waiting for ever.
//! - A server holds the server's lock for as long as it runs. That lock guards no data: it tells a command to
//!   leave other tenants' work to the server.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use fleet_model::{Digest, TenantId};
use fleet_store::Result;

const HOME_LOCK_FILE: &str = "run.lock";
const SERVER_LOCK_FILE: &str = "serve.lock";
const PAUSE_LOCK_FILE: &str = "pause.lock";
const TENANT_LOCKS_FOLDER: &str = "locks";

/// The kinds of a tenant's work, each of which has a lock of its own.
#[derive(Clone, Copy)]
pub enum WorkKind {
    Executions,
    Events,
    Notifications,
}

impl WorkKind {
    fn file_extension(self) -> &'static str {
        match self {
            Self::Executions => "executions",
            Self::Events => "events",
            Self::Notifications => "letters",
        }
    }
}

/// Holds a tenant's lock and a share of the home's. The fields are dropped in this order.
pub struct TenantLock {
    _tenant: File,
    _home: File,
}

/// The locks of one home. Each is held until the value that its method returns is dropped.
pub struct Locks {
    home: PathBuf,
}

impl Locks {
    pub fn new(home: PathBuf) -> Self {
        Self { home }
    }

    /// Waits until no work is under way, and lets none begin.
    pub fn lock_home_exclusive(&self) -> Result<File> {
        let file = open_lock_file(&self.home.join(HOME_LOCK_FILE))?;
        file.lock()?;
        Ok(file)
    }

    /// Does as [`Self::lock_home_exclusive`], and lets no execution begin a turn while it waits.
    pub fn pause_home(&self) -> Result<File> {
        let pause = open_lock_file(&self.home.join(PAUSE_LOCK_FILE))?;
        pause.lock()?;
        self.lock_home_exclusive()
    }

    /// Waits until no purge, expiry or backup has the home to itself, and lets none take it.
    pub fn lock_home_shared(&self) -> Result<File> {
        let file = open_lock_file(&self.home.join(HOME_LOCK_FILE))?;
        file.lock_shared()?;
        Ok(file)
    }

    /// Waits until nobody else does this kind of work for the tenant.
    pub fn lock_tenant(&self, kind: WorkKind, tenant: &TenantId) -> Result<TenantLock> {
        let home = self.lock_home_shared()?;
        let file = self.open_tenant_file(kind, Some(tenant))?;
        file.lock()?;
        Ok(TenantLock { _tenant: file, _home: home })
    }

    /// Returns `None` if someone else is doing this kind of work for the tenant, or is pausing the home. All the
    /// work whose key names no tenant shares one lock.
    pub fn try_lock_tenant(&self, kind: WorkKind, tenant: Option<&TenantId>) -> Result<Option<TenantLock>> {
        if self.is_held(PAUSE_LOCK_FILE)? {
            return Ok(None);
        }
        let home = self.lock_home_shared()?;
        let file = self.open_tenant_file(kind, tenant)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(TenantLock { _tenant: file, _home: home })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Removes the lock files of all tenants. The caller must hold the home's lock exclusively.
    pub fn remove_tenant_files(&self) -> Result<()> {
        match fs::remove_dir_all(self.home.join(TENANT_LOCKS_FOLDER)) {
            Ok(()) => Ok(()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// Tells commands that a server is running. A second server waits here until the first has ended.
    pub fn lock_server(&self) -> Result<File> {
        let file = open_lock_file(&self.home.join(SERVER_LOCK_FILE))?;
        file.lock()?;
        Ok(file)
    }

    pub fn is_server_running(&self) -> Result<bool> {
        self.is_held(SERVER_LOCK_FILE)
    }

    fn is_held(&self, name: &str) -> Result<bool> {
        let file = open_lock_file(&self.home.join(name))?;
        match file.try_lock_shared() {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    fn open_tenant_file(&self, kind: WorkKind, tenant: Option<&TenantId>) -> Result<File> {
        let folder = self.home.join(TENANT_LOCKS_FOLDER);
        fs::create_dir_all(&folder)?;

        // The file is named by a hash of the id, because some file systems do not tell `Acme` from `acme`.
        let tenant_id = tenant.map_or("", TenantId::as_str);
        let hash = Digest::of(tenant_id.as_bytes());
        let path = folder.join(hash.prefix(32)).with_extension(kind.file_extension());
        open_lock_file(&path)
    }
}

fn open_lock_file(path: &Path) -> Result<File> {
    Ok(OpenOptions::new().create(true).append(true).open(path)?)
}
