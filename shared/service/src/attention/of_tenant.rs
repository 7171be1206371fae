//! Finds what needs an operator among one tenant's versions, open work, tables, deadlines and notifications.

use fleet_model::TenantId;
use fleet_store::Result;
use fleet_store::records::{
    EtlBatch, OpenWork, PendingNotification, SchemaStatus, SchemaVersion, Tenant, Upload, Work, WorkState,
};

use super::incomplete;
use super::item::{Attention, Need};
use crate::fleet::Fleet;
use crate::targets::Target;
use crate::{overdue, status, sweep, versions};

pub fn items(fleet: &Fleet, tenant: &Tenant) -> Result<Vec<Attention>> {
    let id = &tenant.tenant_id;
    let versions = versions::all(fleet, id, None)?;
    let open_work: Vec<OpenWork> = fleet.registry().all(&OpenWork::all_of(id))?;

    let mut items = pending_versions(&versions, &open_work);
    for open in &open_work {
        if let Some(item) = troubled_work(fleet, open)? {
            items.push(item);
        }
    }
    items.extend(incomplete::tables(fleet, id, &versions)?);
    items.extend(overdue_datasets(fleet, tenant)?);
    if let Some(item) = undelivered_notification(fleet, id)? {
        items.push(item);
    }
    Ok(items)
}

fn pending_versions(versions: &[SchemaVersion], open_work: &[OpenWork]) -> Vec<Attention> {
    let mut items = Vec::new();
    for version in versions.iter().filter(|version| version.status == SchemaStatus::Pending) {
        let id = &version.id;
        let parked = WorkState::Parked(id.clone());
        let waiting = open_work.iter().filter(|open| open.state == parked).count();
        let detail = format!("to be reviewed; uploads waiting: {waiting}");
        items.push(Attention {
            schema_version: Some(id.schema_version.clone()),
            ..Attention::new(Need::Waiting, &id.tenant_id, Some(&id.dataset), version.created_at_utc, detail)
        });
    }
    items
}

/// An upload or a batch is listed if it is held, has failed, or has stalled.
fn troubled_work(fleet: &Fleet, open: &OpenWork) -> Result<Option<Attention>> {
    if !matches!(open.state, WorkState::Running | WorkState::Held) {
        return Ok(None);
    }
    let registry = fleet.registry();
    let target = match &open.work {
        Work::Upload(id) => registry.get::<Upload>(&Upload::key_of(&open.tenant_id, id))?.map(Target::from),
        Work::Batch(id) => {
            registry.get::<EtlBatch>(&EtlBatch::key_of(&open.tenant_id, id))?.map(Target::from)
        }
        Work::Schema(_) | Work::Rebuild(_) => None,
    };
    let Some(target) = target else { return Ok(None) };
    let summary = status::summary(fleet, &target)?;
    let item = |kind, detail| Attention::about(kind, &summary, open.since, detail);

    if let Some(hold) = &summary.facts.held {
        let detail = match hold.cause {
            None => format!("rows: {} would replace {}", hold.rows, hold.replaced_rows),
            Some(_) => format!("it would {}", hold.effect()),
        };
        return Ok(Some(item(Need::Held, detail)));
    }
    if let Some(fault) = &summary.facts.fault {
        return Ok(Some(item(Need::Failed, format!("{} failed", fault.stage)).caused_by(fault)));
    }
    if open.state == WorkState::Running && fleet.now().duration_since(open.since) > sweep::USUAL_PATIENCE {
        return Ok(Some(item(Need::Failed, format!("stalled at {}", summary.status))));
    }
    Ok(None)
}

fn overdue_datasets(fleet: &Fleet, tenant: &Tenant) -> Result<Vec<Attention>> {
    let mut items = Vec::new();
    for late in overdue::datasets(fleet.registry(), tenant)? {
        let last = match late.last_accepted_at {
            Some(at) => at.strftime("%Y-%m-%d %H:%M").to_string(),
            None => "never".into(),
        };
        let detail = format!("no file has been accepted in time; the last: {last}");
        items.push(Attention::new(
            Need::Overdue,
            &tenant.tenant_id,
            Some(&late.policy.dataset),
            late.due_at,
            detail,
        ));
    }
    Ok(items)
}

/// Only the oldest failure is listed, on whichever channel it is.
fn undelivered_notification(fleet: &Fleet, tenant: &TenantId) -> Result<Option<Attention>> {
    let has_failed = |notification: &PendingNotification| notification.problem.is_some();
    let Some(failed) = fleet.registry().first(&PendingNotification::all_of(tenant), 1, has_failed)?.pop()
    else {
        return Ok(None);
    };
    let detail = format!("{}: {}", failed.channel.name(), failed.problem.unwrap_or_default());
    Ok(Some(Attention::new(
        Need::Undelivered,
        tenant,
        Some(&failed.event.dataset),
        failed.event.at_utc,
        detail,
    )))
}
