//! All that needs an operator, over every tenant. It reads open work and recent refusals, never history.

use std::collections::BTreeSet;

use fleet_model::contract::LoadStrategy;
use fleet_model::{BatchId, Dataset, TenantId, UploadId, Version};
use fleet_store::records::{
    Delivery, Entity, EtlBatch, Landed, LatelyRefused, Letter, Open, SchemaStatus, SchemaVersion, Tenant,
    Tombstone, Upload, Work, WorkState,
};
use fleet_store::{Record, Result};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::status::Summary;
use crate::{Pipeline, Sweep, Target};

const LATELY: SignedDuration = SignedDuration::from_hours(7 * 24);

/// In the order in which they are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    Waiting,
    Held,
    Failed,
    /// A `replace` that left out bad rows, whose records are therefore gone from the table.
    Incomplete,
    Overdue,
    Refused,
    Undelivered,
}

#[derive(Debug, Clone, Serialize)]
pub struct Attention {
    pub kind: Need,
    pub tenant_id: TenantId,
    pub dataset: Option<Dataset>,
    pub schema_version: Option<Version>,
    pub upload_id: Option<UploadId>,
    pub batch_id: Option<BatchId>,
    pub since: Timestamp,
    pub detail: String,
}

impl Attention {
    fn new(
        kind: Need,
        tenant: &TenantId,
        dataset: Option<&Dataset>,
        since: Timestamp,
        detail: String,
    ) -> Self {
        let (tenant_id, dataset) = (tenant.clone(), dataset.cloned());
        Self {
            kind,
            tenant_id,
            dataset,
            schema_version: None,
            upload_id: None,
            batch_id: None,
            since,
            detail,
        }
    }

    fn about(kind: Need, summary: Summary, since: Timestamp, detail: String) -> Self {
        let Summary { tenant_id, dataset, schema_version, upload_id, batch_id, .. } = summary;
        Self { kind, tenant_id, dataset: Some(dataset), schema_version, upload_id, batch_id, since, detail }
    }
}

impl Pipeline {
    /// By kind, and then the oldest first.
    pub fn attention(&self, only: Option<&TenantId>) -> Result<Vec<Attention>> {
        let (registry, mut found) = (&self.services.registry, Vec::new());
        let is_wanted = |tenant: &TenantId| only.is_none_or(|only| only == tenant);
        for tenant in Tenant::all(registry)?.iter().filter(|tenant| is_wanted(&tenant.tenant_id)) {
            let versions: Vec<SchemaVersion> =
                registry.all(&SchemaVersion::all_of(&tenant.tenant_id, None))?;
            self.open_work(&tenant.tenant_id, &versions, &mut found)?;
            self.incomplete_tables(&tenant.tenant_id, &versions, &mut found)?;
            for late in self.overdue(tenant)? {
                let last = late
                    .last_accepted_at
                    .map_or("never".into(), |at| at.strftime("%Y-%m-%d %H:%M").to_string());
                let detail = format!("no file has been accepted in time; the last: {last}");
                found.push(Attention::new(
                    Need::Overdue,
                    &tenant.tenant_id,
                    Some(&late.policy.dataset),
                    late.due_at,
                    detail,
                ));
            }
            let letters = registry
                .first(&Letter::all_of(&tenant.tenant_id), 1, |letter: &Letter| letter.problem.is_some())?;
            found.extend(letters.into_iter().map(|Letter { event, channel, problem, .. }| {
                let detail = format!("{}: {}", channel.name(), problem.unwrap_or_default());
                Attention::new(
                    Need::Undelivered,
                    &tenant.tenant_id,
                    Some(&event.dataset),
                    event.at_utc,
                    detail,
                )
            }));
        }
        for Tombstone { tenant, finished_at, .. } in registry.all(&Tombstone::all())? {
            let begun = tenant.audit.last().filter(|_| finished_at.is_none() && is_wanted(&tenant.tenant_id));
            let detail = || "its purge is unfinished; run it again".to_owned();
            found.extend(
                begun.map(|audit| {
                    Attention::new(Need::Failed, &tenant.tenant_id, None, audit.at_utc, detail())
                }),
            );
        }
        for Landed { landing, since, fault, .. } in registry.all(&Landed::all())? {
            if let Some(fault) = fault.filter(|_| is_wanted(&landing.tenant_id)) {
                let detail = format!("{} failed for {}: {}", fault.stage, landing.upload_id, fault.message);
                found.push(Attention::new(
                    Need::Failed,
                    &landing.tenant_id,
                    Some(&landing.dataset),
                    since,
                    detail,
                ));
            }
        }
        let mut listed = BTreeSet::new();
        for note in registry.all::<LatelyRefused>(&LatelyRefused::all())?.iter().rev() {
            if is_wanted(&note.landing.tenant_id)
                && registry.now().duration_since(note.at) < LATELY
                && listed.insert(&note.landing)
            {
                found.extend(self.standing_refusal(note)?);
            }
        }
        found.sort_by_key(|item| (item.kind, item.since));
        Ok(found)
    }

    /// The item stands until a later file or a correction replaces the table, or the upload is retracted.
    fn incomplete_tables(
        &self,
        tenant: &TenantId,
        versions: &[SchemaVersion],
        found: &mut Vec<Attention>,
    ) -> Result<()> {
        let registry = &self.services.registry;
        let replacing = versions.iter().filter(|version| version.load_strategy == LoadStrategy::Replace);
        let approved = replacing.filter(|version| version.approved_contract().is_some());
        let entities: BTreeSet<&String> = approved.map(|version| &version.target_entity).collect();
        for name in entities {
            let loads_it = |version: &&SchemaVersion| {
                version.target_entity == *name && version.approved_contract().is_some()
            };
            let loading: Vec<&SchemaVersion> = versions.iter().filter(loads_it).collect();
            let Some(upload) = Delivery::last_live(registry, &loading)? else { continue };
            let left_out = upload.report.as_ref().map_or(0, |report| report.findings.rejected_rows);
            if left_out == 0 {
                continue;
            }
            let entity: Option<Entity> = registry.get(&Entity::key_of(tenant, name))?;
            if entity.is_some_and(|entity| entity.shape.rule.strategy == LoadStrategy::Replace) {
                let detail = format!(
                    "it replaced {name} without its bad rows ({left_out}), so those records are missing"
                );
                let since = upload.published_at.unwrap_or(upload.created_at);
                let summary = self.summary(&Target::Upload(Box::new(upload)))?;
                found.push(Attention::about(Need::Incomplete, summary, since, detail));
            }
        }
        Ok(())
    }

    fn open_work(
        &self,
        tenant: &TenantId,
        versions: &[SchemaVersion],
        found: &mut Vec<Attention>,
    ) -> Result<()> {
        let registry = &self.services.registry;
        let open: Vec<Open> = registry.all(&Open::all_of(tenant))?;
        for SchemaVersion { id, created_at_utc, .. } in
            versions.iter().filter(|version| version.status == SchemaStatus::Pending)
        {
            let waiting = open.iter().filter(|open| open.state == WorkState::Parked(id.clone())).count();
            let detail = format!("to be reviewed; uploads waiting: {waiting}");
            let item = Attention::new(Need::Waiting, tenant, Some(&id.dataset), *created_at_utc, detail);
            found.push(Attention { schema_version: Some(id.schema_version.clone()), ..item });
        }
        for Open { work, state, since, .. } in
            open.into_iter().filter(|open| matches!(open.state, WorkState::Running | WorkState::Held))
        {
            let summary = match work {
                Work::Upload(id) => {
                    registry.get(&Upload::key_of(tenant, &id))?.map(|upload| Target::Upload(Box::new(upload)))
                }
                Work::Batch(id) => registry
                    .get(&EtlBatch::key_of(tenant, &id))?
                    .map(|record| Target::Batch(Box::new(record))),
                Work::Schema(_) | Work::Rebuild(_) => None,
            };
            let Some(summary) = summary.map(|target| self.summary(&target)).transpose()? else {
                continue;
            };
            let is_stalled = state == WorkState::Running
                && registry.now().duration_since(since) > Sweep::default().patience;
            let (kind, detail) = match (&summary.facts.held, &summary.facts.fault) {
                (Some(hold), _) => {
                    (Need::Held, format!("rows: {} would replace {}", hold.rows, hold.replaced_rows))
                }
                (_, Some(fault)) => (Need::Failed, format!("{} failed: {}", fault.stage, fault.message)),
                _ if is_stalled => (Need::Failed, format!("stalled at {}", summary.status)),
                _ => continue,
            };
            found.push(Attention::about(kind, summary, since, detail));
        }
        Ok(())
    }

    /// None if the upload has been accepted or corrected since.
    fn standing_refusal(&self, note: &LatelyRefused) -> Result<Option<Attention>> {
        let Some(target) = self.find_record(&note.landing)? else { return Ok(None) };
        if let Target::Upload(run) = &target
            && let Some(sent_as) = &run.reruns_upload
        {
            let sent = Upload::require(&self.services.registry, &note.landing.tenant_id, sent_as)?;
            if sent.retraction.is_some() || sent.reruns.last() != Some(&run.landing.upload_id) {
                return Ok(None);
            }
        }
        let what = match &target {
            Target::Upload(upload) if upload.reruns_upload.is_some() => {
                "reprocessing was refused, so its earlier batch stands: "
            }
            _ => "",
        };
        let summary = self.summary(&target)?;
        let code = summary.facts.error_code.filter(|_| !summary.facts.superseded);
        Ok(code.map(|code| Attention::about(Need::Refused, summary, note.at, format!("{what}{code}"))))
    }

    pub(crate) fn forget_old_refusals(&self) -> Result<()> {
        let registry = &self.services.registry;
        loop {
            let mut old = registry.first(&LatelyRefused::all(), 50, |_: &LatelyRefused| true)?;
            old.retain(|note| registry.now().duration_since(note.at) >= LATELY);
            if old.is_empty() {
                return Ok(());
            }
            old.iter().try_for_each(|note| registry.delete(&note.key()))?;
        }
    }
}
