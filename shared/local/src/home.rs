//! One embedded deployment: a folder that holds the bucket, the registry, the warehouses and the events.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fleet_etl::Warehouse;
use fleet_model::TenantId;
use fleet_model::artifacts::Actor;
use fleet_pipeline::Pipeline;
use fleet_store::records::{Event, Retention};
use fleet_store::{Error, Mail, Notices, Registry, Result, Services, Settings, SystemClock};

use crate::locks::Duty;
use crate::{Database, Folder, SqliteWarehouse};

const REGISTRY: &str = "registry.sqlite";
pub(crate) const EVENTS: &str = "events.jsonl";
pub(crate) const MAIL: &str = "mail.jsonl";

pub struct Home {
    pub pipeline: Pipeline,
    pub(crate) folder: Arc<Folder>,
    pub(crate) database: Arc<Database>,
    pub(crate) path: PathBuf,
}

impl Home {
    pub fn exists(path: &Path) -> bool {
        path.join(REGISTRY).exists()
    }

    /// Creates the home if it is new.
    pub fn open(path: &Path, with_warehouse: bool) -> Result<Self> {
        let outage = |error| Error::Outage(format!("{}: {error}", path.display()));
        let path = fs::create_dir_all(path).and_then(|()| path.canonicalize()).map_err(outage)?;
        let folder = Arc::new(Folder::open(path.join("bucket"), path.join("tmp"))?);
        let database = Arc::new(Database::open(&path.join(REGISTRY))?);
        let registry = Registry::new(database.clone(), Arc::new(SystemClock));
        let settings = Settings {
            allows_private_webhooks: std::env::var("FLEET_ALLOW_PRIVATE_WEBHOOKS")
                .is_ok_and(|value| value == "1"),
            retention: registry.get(&Retention::only())?.unwrap_or_default(),
            ..Settings::default()
        };
        let services = Services { objects: folder.clone(), registry, executions: database.clone(), settings };
        let warehouse =
            || Arc::new(SqliteWarehouse::new(path.join("warehouse"), folder.clone())) as Arc<dyn Warehouse>;
        Ok(Self { pipeline: Pipeline::new(services, with_warehouse.then(warehouse)), folder, database, path })
    }

    /// No load of the tenant's is under way meanwhile, so a damaged database can be replaced.
    pub fn rebuild(&self, tenant: &TenantId, actor: &Actor) -> Result<usize> {
        let _lock = self.lock_tenant(Duty::Executions, Some(tenant))?;
        self.pipeline.rebuild(tenant, actor)
    }

    fn append(&self, name: &str, line: serde_json::Value) -> Result<()> {
        let mut file = OpenOptions::new().create(true).append(true).open(self.path.join(name))?;
        file.lock()?;
        let length = file.metadata()?.len();
        // A line that a full disk cut short would spoil the next one too.
        Ok(file.write_all(format!("{line}\n").as_bytes()).inspect_err(|_| drop(file.set_len(length)))?)
    }
}

impl Notices for Home {
    fn send(&self, event: &Event) -> Result<()> {
        self.append(
            EVENTS,
            serde_json::json!({"source": "fleet", "detail-type": event.title(), "detail": event}),
        )
    }

    fn mail(&self, mail: &Mail) -> Result<()> {
        self.append(MAIL, serde_json::json!(mail))
    }
}
