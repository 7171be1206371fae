//! `fleet warehouse roles` shows the database roles that tables are granted to, or sets those of a home.

use anyhow::{Result, ensure};
use clap::Args;
use fleet_service::warehouse::{self, DatabaseRoles, Entities};
use serde_json::json;

use super::grant::grant_tables;
use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{executions, terminal};

#[derive(Args)]
#[command(after_help = "The roles must exist in PostgreSQL. The existing tables are granted to them at once.
A role that is taken off a list keeps what it has been granted. A stack takes its roles from its settings.

Example:
  fleet warehouse roles --readers analysts,dashboards --operators ''")]
pub struct Roles {
    /// The roles that may query curated tables and serving views, separated by commas
    #[arg(long, value_name = "ROLES")]
    readers: Option<String>,
    /// The roles that may query staging too
    #[arg(long, value_name = "ROLES")]
    operators: Option<String>,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

fn names_in(list: &str) -> Vec<String> {
    list.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

impl Roles {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let mut roles = warehouse::roles(backend.fleet())?;
        let mut exit = Exit::Done;
        if self.readers.is_some() || self.operators.is_some() {
            ensure!(global.stack.is_none(), "Change `warehouse` in the stack's settings, and deploy it.");
            roles = DatabaseRoles {
                readers: self.readers.as_deref().map_or(roles.readers, names_in),
                operators: self.operators.as_deref().map_or(roles.operators, names_in),
            };
            let actor = backend.actor(self.reason.as_deref())?;
            warehouse::set_roles(backend.fleet(), &roles, &actor)?;
            grant_tables(&backend, None, Entities::Ungranted, &actor)?;
            exit = executions::finish_quietly(&backend)?;
        }

        if global.json {
            terminal::json(&json!({"readers": roles.readers, "operators": roles.operators}));
        } else {
            let shown = |names: &[String]| if names.is_empty() { "none".into() } else { names.join(", ") };
            terminal::table(
                &[],
                [["readers".into(), shown(&roles.readers)], ["operators".into(), shown(&roles.operators)]],
            );
        }
        Ok(exit)
    }
}
