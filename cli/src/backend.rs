//! Opens the embedded home or the deployed stack that a command works on.

use anyhow::{Result, ensure};
use fleet_local::{Home, WarehouseMode};
use fleet_model::artifacts::Actor;
use fleet_service::Fleet;

use crate::aws;
use crate::global::Global;

pub enum Backend {
    Embedded(Box<Home>),
    Deployed(Box<Fleet>),
}

impl Backend {
    pub fn open(global: &Global) -> Result<Self> {
        match &global.stack {
            Some(name) => Ok(Self::Deployed(Box::new(aws::open_stack(name)?))),
            None => Ok(Self::Embedded(Box::new(open_home(global, WarehouseMode::Enabled)?))),
        }
    }

    /// Only the commands that a new deployment begins with make a home.
    pub fn open_or_create(global: &Global) -> Result<Self> {
        if global.stack.is_some() || Home::has_lost_registry(global.home_path()) {
            return Self::open(global);
        }
        Self::create_registry(global)
    }

    /// Opens the home, with a new registry if it has none.
    pub fn create_registry(global: &Global) -> Result<Self> {
        Ok(Self::Embedded(Box::new(Home::open(global.home_path(), WarehouseMode::Enabled)?)))
    }

    pub fn fleet(&self) -> &Fleet {
        match self {
            Self::Embedded(home) => &home.fleet,
            Self::Deployed(fleet) => fleet,
        }
    }

    /// Whoever runs the command, with the `--reason` that they gave.
    pub fn actor(&self, reason: Option<&str>) -> Result<Actor> {
        let name = match self {
            Self::Embedded(_) => local_user(),
            Self::Deployed(_) => aws::caller()?,
        };
        Ok(Actor { name, reason: reason.map(str::to_owned) })
    }
}

/// A mistyped `--home` is an error, and not a new and empty deployment.
pub fn open_home(global: &Global, warehouse_mode: WarehouseMode) -> Result<Home> {
    let path = global.home_path();
    ensure!(global.stack.is_none(), "A deployed stack runs by itself. This command is for --home.");
    Home::require_usable(path)?;
    ensure!(
        !Home::has_lost_registry(path),
        "{} has a bucket, but its registry is gone. `fleet restore --registry-only` takes it from a backup, and \
         `fleet recover --add-tenants` makes most of it again from the bucket.",
        path.display()
    );
    ensure!(
        Home::exists(path),
        "{} is not a Fleet home yet. `fleet tenant add` makes one, and --home or --stack names another.",
        path.display()
    );
    Ok(Home::open(path, warehouse_mode)?)
}

pub fn local_user() -> String {
    std::env::var("USER").or(std::env::var("LOGNAME")).unwrap_or("local".into())
}
