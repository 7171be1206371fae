//! Sweeps a home, and restarts the open work of idle tenants at once.
//!
//! On AWS the sweep must wait for a long silence before it calls work stalled. A home knows for certain: if a
//! tenant has nothing running and nothing queued, whatever is still open for it has stalled.

use std::collections::BTreeMap;

use fleet_model::TenantId;
use fleet_service::sweep::{Sweep, Swept};
use fleet_store::Result;
use jiff::SignedDuration;

use crate::home::Home;
use crate::locks::{TenantLock, WorkKind};

/// Returns the options of a sweep that nobody asked for. It leaves a fault to `fleet sweep` or to a replay.
pub fn routine_options() -> Sweep {
    Sweep { retries_faults: false, ..Sweep::default() }
}

pub fn sweep_idle_tenants(home: &Home, options: Sweep) -> Result<Swept> {
    let _lock = home.locks.lock_home_shared()?;
    let options = Sweep { patience: SignedDuration::ZERO, ..options };
    let mut idle_check =
        IdleCheck { home, current_tenant: None, current_lock: None, was_idle: BTreeMap::new() };
    let mut may_restart = |tenant: &TenantId| idle_check.is_idle(tenant);
    fleet_service::sweep::sweep_where(&home.fleet, options, &mut may_restart)
}

/// Finds out whether a tenant is idle, and keeps it so by holding its lock until another tenant is asked
/// about.
struct IdleCheck<'a> {
    home: &'a Home,
    current_tenant: Option<TenantId>,
    /// This is `None` if one of the current tenant's executions was running.
    current_lock: Option<TenantLock>,
    /// The first answer for a tenant is kept, so that the sweep's own restarts do not make the tenant busy.
    was_idle: BTreeMap<TenantId, bool>,
}

impl IdleCheck<'_> {
    fn is_idle(&mut self, tenant: &TenantId) -> Result<bool> {
        if self.current_tenant.as_ref() != Some(tenant) {
            self.current_lock = self.home.locks.try_lock_tenant(WorkKind::Executions, Some(tenant))?;
            self.current_tenant = Some(tenant.clone());
        }
        if self.current_lock.is_none() {
            return Ok(false);
        }

        if let Some(&was_idle) = self.was_idle.get(tenant) {
            return Ok(was_idle);
        }
        let is_idle = !self.home.queue.has_work_for(tenant)?;
        self.was_idle.insert(tenant.clone(), is_idle);
        Ok(is_idle)
    }
}
