//! Opens a home: the folder that holds one embedded deployment's bucket, registry, warehouses and notices.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fleet_etl::Warehouse;
use fleet_model::{TenantId, paths};
use fleet_pipeline::Pipeline;
use fleet_service::Fleet;
use fleet_store::records::Retention;
use fleet_store::{Error, Registry, Result, Services, Settings, SystemClock};

use crate::database::Database;
use crate::disk::{self, Disk};
use crate::folder::{Folder, outage_at};
use crate::layout::{
    BACKUP_FILE, BUCKET_FOLDER, REGISTRY_FILE, RESTORING_FILE, SCRATCH_FOLDER, WAREHOUSE_FOLDER,
};
use crate::locks::Locks;
use crate::notice_files::NoticeFiles;
use crate::queue::Queue;
use crate::warehouse::HomeWarehouse;

/// Whether the pipeline of an open home has a warehouse to load.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum WarehouseMode {
    Enabled,
    Disabled,
}

/// The parts of an open home. This crate's functions, such as `run` and `serve`, do the work on them.
pub struct Home {
    pub fleet: Fleet,
    pub(crate) path: PathBuf,
    pub(crate) pipeline: Pipeline,
    pub(crate) folder: Arc<Folder>,
    pub(crate) queue: Arc<Queue>,
    pub(crate) locks: Locks,
    pub(crate) notices: NoticeFiles,
    database: Arc<Database>,
}

impl Home {
    /// Returns whether a home has been created at `path`.
    pub fn exists(path: &Path) -> bool {
        path.join(REGISTRY_FILE).exists()
    }

    /// Returns whether `path` has a bucket in which Fleet has worked, and no registry.
    pub fn has_lost_registry(path: &Path) -> bool {
        !Self::exists(path) && path.join(BUCKET_FOLDER).join(paths::SCHEMAS).exists()
    }

    /// Fails for a backup, and for a home whose restore has not ended.
    pub fn require_usable(path: &Path) -> Result<()> {
        let problem = if path.join(RESTORING_FILE).exists() {
            "has been restored only in part. Run `fleet restore` again"
        } else if path.join(BACKUP_FILE).exists() {
            "is a backup, which any work would change. `fleet restore` makes a home of it"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(format!("{} {problem}.", path.display())))
    }

    /// Opens the home at `path`, and creates it if it is new.
    pub fn open(path: &Path, warehouse_mode: WarehouseMode) -> Result<Self> {
        Self::require_usable(path)?;
        Self::open_on(disk::from_environment(), path, warehouse_mode)
    }

    pub(crate) fn open_on(disk: Arc<dyn Disk>, path: &Path, warehouse_mode: WarehouseMode) -> Result<Self> {
        let is_new = !Self::exists(path);
        let path = create_and_resolve(path).map_err(outage_at(path))?;
        let folder =
            Arc::new(Folder::open_on(disk.clone(), path.join(BUCKET_FOLDER), path.join(SCRATCH_FOLDER))?);
        let database = Arc::new(Database::open(&path.join(REGISTRY_FILE))?);
        if is_new {
            disk.sync_folder(&path).map_err(outage_at(&path))?;
            disk::sync_folders_above(&*disk, &path);
        }
        let queue = Arc::new(Queue::new(database.clone()));

        let registry = Registry::new(database.clone(), Arc::new(SystemClock));
        let settings = read_settings(&registry)?;
        let services = Services { objects: folder.clone(), registry, executions: queue.clone(), settings };
        let warehouse: Option<Arc<dyn Warehouse>> = match warehouse_mode {
            WarehouseMode::Enabled => {
                let etl = Pipeline::new(services.clone(), None).etl;
                Some(Arc::new(HomeWarehouse::new(path.join(WAREHOUSE_FOLDER), etl)))
            }
            WarehouseMode::Disabled => None,
        };
        let pipeline = Pipeline::new(services, warehouse);

        let notices = NoticeFiles::new(disk, &path);
        let locks = Locks::new(path.clone());
        Ok(Self {
            fleet: Fleet::new(pipeline.clone()),
            path,
            pipeline,
            folder,
            queue,
            locks,
            notices,
            database,
        })
    }

    /// Returns the tenants that have a record of some kind, whose partition is `prefix` and then the tenant's
    /// id.
    pub(crate) fn tenants_with(&self, prefix: &str) -> Result<Vec<TenantId>> {
        let mut tenants = Vec::new();
        for partition in self.database.partitions(prefix)? {
            if let Ok(tenant) = partition[prefix.len()..].parse::<TenantId>() {
                tenants.push(tenant);
            }
        }
        Ok(tenants)
    }
}

fn create_and_resolve(path: &Path) -> std::io::Result<PathBuf> {
    fs::create_dir_all(path)?;
    path.canonicalize()
}

fn read_settings(registry: &Registry) -> Result<Settings> {
    let allows_private_webhooks =
        std::env::var("FLEET_ALLOW_PRIVATE_WEBHOOKS").is_ok_and(|value| value == "1");
    let retention: Retention = registry.get(&Retention::key_of_only())?.unwrap_or_default();
    Ok(Settings { allows_private_webhooks, retention, ..Settings::default() })
}
