//! Notices a dataset whose file has not come.

use fleet_model::Dataset;
use fleet_store::records::{Event, LastArrival, Policy, Tenant};
use fleet_store::{Record, Registry, Result};
use jiff::Timestamp;

pub struct Overdue {
    pub policy: Policy,
    pub last_accepted_at: Option<Timestamp>,
    /// The deadline, with the grace period included.
    pub due_at: Timestamp,
}

/// A suspended tenant cannot send, and so is never late.
pub fn datasets(registry: &Registry, tenant: &Tenant) -> Result<Vec<Overdue>> {
    let mut overdue = Vec::new();
    if tenant.suspended {
        return Ok(overdue);
    }
    for policy in registry.all::<Policy>(&Policy::all_of(&tenant.tenant_id))? {
        let Some(expected) = &policy.expected else { continue };
        let arrival: Option<LastArrival> =
            registry.get(&LastArrival::key_of(&tenant.tenant_id, &policy.dataset))?;
        let last_accepted_at = arrival.map(|arrival| arrival.at);
        let due_at = expected.deadline_after(last_accepted_at);
        if due_at < registry.now() {
            overdue.push(Overdue { policy, last_accepted_at, due_at });
        }
    }
    Ok(overdue)
}

/// Raises one event for each missed deadline. Returns the datasets for which it did so now.
pub fn raise_events(registry: &Registry, tenant: &Tenant) -> Result<Vec<Dataset>> {
    let mut raised = Vec::new();
    for Overdue { policy, last_accepted_at, due_at } in datasets(registry, tenant)? {
        let is_raised = registry.transact(|transaction| {
            let Some(latest) = transaction.get::<Policy>(&policy.key())? else { return Ok(false) };
            if latest.expected != policy.expected || latest.told_overdue == Some(due_at) {
                return Ok(false);
            }
            transaction.put(&Event::of_overdue_dataset(
                tenant,
                &policy.dataset,
                last_accepted_at,
                due_at,
                transaction.now,
            ));
            transaction.put(&Policy { told_overdue: Some(due_at), ..latest });
            Ok(true)
        })?;
        if is_raised {
            raised.push(policy.dataset);
        }
    }
    Ok(raised)
}
