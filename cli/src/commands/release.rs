//! `fleet release` publishes an upload that is held, or discards it.

use anyhow::Result;
use clap::Args;
use fleet_model::{TenantId, UploadId};
use fleet_service::holds;
use serde_json::json;

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{executions, terminal};

#[derive(Args)]
#[command(
    after_help = "An upload is held when it would drop more rows than `fleet dataset --max-drop` allows, or when it \
                  would append rows that are already loaded."
)]
pub struct Release {
    #[arg(long)]
    tenant: TenantId,
    #[arg(long, value_name = "ID")]
    upload: UploadId,
    /// Refuse the upload instead
    #[arg(long)]
    discard: bool,
    /// Kept in the audit record. With --discard, the sender is told it too
    #[arg(long)]
    reason: Option<String>,
}

impl Release {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let actor = backend.actor(self.reason.as_deref())?;
        let outcome = if self.discard {
            holds::discard(backend.fleet(), &self.tenant, &self.upload, &actor, actor.reason.as_deref())?;
            "discarded"
        } else {
            holds::release(backend.fleet(), &self.tenant, &self.upload, &actor)?;
            "released"
        };
        if global.json {
            terminal::json(&json!({outcome: self.upload}));
        } else {
            say!("{} is {outcome}.", self.upload);
        }
        executions::finish(global, &backend)
    }
}
