//! `fleet status` shows one upload or batch, lists a tenant's, or lists what needs attention.

use anyhow::Result;
use clap::Args;
use fleet_model::{TenantId, UploadId};
use fleet_service::attention::{self, Attention};
use fleet_service::{Filter, Fleet, status};

use crate::arguments::{Filters, Subject};
use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::remote::Remote;
use crate::{print, terminal};

#[derive(Args)]
#[command(
    after_help = "Examples:
  fleet status --tenant acme-north --status Quarantined
  fleet status --tenant acme-north --upload ID
  fleet status --attention",
    mut_arg("tenant", |tenant| tenant.required(false).required_unless_present_any(["attention", "url"]))
)]
pub struct Status {
    #[command(flatten)]
    subject: Subject,
    /// List what is waiting, held, failed, overdue or lately refused, over all tenants
    #[arg(long, conflicts_with_all = ["upload", "batch", "filter"])]
    attention: bool,
    /// Ask the API at this address, with the key in $FLEET_KEY
    #[arg(long, conflicts_with_all = ["attention", "batch", "reason_code", "since", "until"])]
    url: Option<String>,
    #[command(flatten)]
    filters: Filters,
}

impl Status {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let filter = Filter::from(self.filters);
        if let Some(url) = &self.url {
            ask_api(global, &Remote::new(url)?, self.subject.upload.as_ref(), &filter)?;
            return Ok(Exit::Done);
        }
        let backend = Backend::open(global)?;
        let fleet = backend.fleet();
        if self.attention {
            list_attention(global, fleet, self.subject.tenant.as_ref())?;
        } else if let Some(target) = self.subject.find(fleet)? {
            let details = status::details(fleet, &target)?;
            if global.json { terminal::json(&details) } else { print::status::details(&details) }
        } else {
            let summaries = status::summaries(fleet, self.subject.require_tenant()?, &filter)?;
            if global.json { terminal::json(&summaries) } else { print::status::table(&summaries) }
        }
        Ok(Exit::Done)
    }
}

fn ask_api(global: &Global, remote: &Remote, upload: Option<&UploadId>, filter: &Filter) -> Result<()> {
    match upload {
        Some(id) => print::remote_status::one(global, &remote.status(id)?),
        None => {
            let uploads =
                remote.list(&terminal::or_blank(&filter.dataset), &terminal::or_blank(&filter.status))?;
            print::remote_status::list(global, &uploads);
        }
    }
    Ok(())
}

fn list_attention(global: &Global, fleet: &Fleet, tenant: Option<&TenantId>) -> Result<()> {
    let items = attention::list(fleet, tenant)?;
    if global.json {
        terminal::json(&items);
    } else if items.is_empty() {
        say!("Nothing needs attention.");
    } else {
        terminal::table(
            &["", "TENANT", "DATASET", "WHICH", "SINCE (UTC)", "WHY"],
            items.iter().map(attention_row),
        );
    }
    Ok(())
}

fn attention_row(item: &Attention) -> [String; 6] {
    let which = match (&item.upload_id, &item.batch_id) {
        (Some(upload_id), _) => upload_id.to_string(),
        (None, Some(batch_id)) => batch_id.to_string(),
        (None, None) => terminal::or_blank(&item.schema_version),
    };
    [
        item.kind.to_string(),
        item.tenant_id.to_string(),
        terminal::or_blank(&item.dataset),
        which,
        terminal::time(item.since),
        item.detail.clone(),
    ]
}
