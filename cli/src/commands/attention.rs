//! `fleet status --attention`.

use anyhow::Result;
use fleet_model::TenantId;
use fleet_pipeline::{Attention, Pipeline};

use crate::{Exit, Global, show};

pub fn list(global: &Global, pipeline: &Pipeline, tenant: Option<&TenantId>) -> Result<Exit> {
    tenant.map(|id| pipeline.tombstone_for(id)).transpose()?;
    let items = pipeline.attention(tenant)?;
    let row = |item: &Attention| {
        let names = [
            show::or_blank(&item.upload_id),
            show::or_blank(&item.batch_id),
            show::or_blank(&item.schema_version),
        ];
        let name = names.into_iter().find(|name| !name.is_empty()).unwrap_or_default();
        let kind = format!("{:?}", item.kind).to_lowercase();
        [
            kind,
            item.tenant_id.to_string(),
            show::or_blank(&item.dataset),
            name,
            show::time(item.since),
            item.detail.clone(),
        ]
    };
    match (global.json, items.is_empty()) {
        (true, _) => drop(show::json(&items)),
        (_, true) => say!("Nothing needs attention."),
        (_, false) => {
            show::table(&["", "TENANT", "DATASET", "WHICH", "SINCE (UTC)", "WHY"], items.iter().map(row))
        }
    }
    Ok(Exit::Done)
}
