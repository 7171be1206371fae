//! Notices a dataset whose file has not come.

use fleet_model::Dataset;
use fleet_store::records::{Arrival, Event, Policy, Tenant};
use fleet_store::{Record, Result};
use jiff::Timestamp;

use crate::Pipeline;

pub struct Overdue {
    pub policy: Policy,
    pub last_accepted_at: Option<Timestamp>,
    /// With the grace period.
    pub due_at: Timestamp,
}

impl Pipeline {
    /// A suspended tenant cannot send, and so is never late.
    pub fn overdue(&self, tenant: &Tenant) -> Result<Vec<Overdue>> {
        let (registry, mut found) = (&self.services.registry, Vec::new());
        for policy in registry.all::<Policy>(&Policy::all_of(&tenant.tenant_id))? {
            let Some(expected) = policy.expected.as_ref().filter(|_| !tenant.suspended) else { continue };
            let arrival: Option<Arrival> =
                registry.get(&Arrival::key_of(&tenant.tenant_id, &policy.dataset))?;
            let last_accepted_at = arrival.map(|arrival| arrival.at);
            let due_at =
                expected.grace.after(expected.every.after(last_accepted_at.unwrap_or(expected.since)));
            found.extend((due_at < registry.now()).then_some(Overdue { policy, last_accepted_at, due_at }));
        }
        Ok(found)
    }

    /// Raises one event for each silence. Returns the datasets for which it did so now.
    pub(crate) fn raise_overdue(&self, tenant: &Tenant) -> Result<Vec<Dataset>> {
        let mut raised = Vec::new();
        for Overdue { policy, last_accepted_at, due_at } in self.overdue(tenant)? {
            let is_new = self.services.registry.transact(|transaction| {
                let is_untold =
                    |now: &Policy| now.expected == policy.expected && now.told_overdue != Some(due_at);
                let Some(now) = transaction.get(&policy.key())?.filter(is_untold) else { return Ok(false) };
                transaction.put(&Event::of_silence(
                    tenant,
                    &policy.dataset,
                    last_accepted_at,
                    due_at,
                    transaction.now,
                ));
                transaction.put(&Policy { told_overdue: Some(due_at), ..now });
                Ok(true)
            })?;
            raised.extend(is_new.then_some(policy.dataset));
        }
        Ok(raised)
    }
}
