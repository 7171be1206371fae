//! Sends each tenant's pending events, and delivers its pending notifications to the customer.
//!
//! One tenant's failure stops no other tenant. Each function returns a message for every tenant that failed.

use fleet_model::TenantId;
use fleet_service::notify::{self, Attempt};
use fleet_store::Result;
use fleet_store::records::{Event, PendingNotification};
use jiff::SignedDuration;

use crate::home::Home;
use crate::locks::WorkKind;

/// Sends every event in the outbox, however young it is.
pub fn send_events(home: &Home) -> Result<Vec<String>> {
    for_each_tenant(home, Event::PARTITION, WorkKind::Events, |tenant| {
        notify::send_events(&home.fleet, tenant, &home.notices, SignedDuration::MIN)
    })
}

/// Tries the notifications whose next attempt is due.
pub fn deliver_due_notifications(home: &Home) -> Result<Vec<String>> {
    for_each_tenant(home, PendingNotification::PARTITION, WorkKind::Notifications, |tenant| {
        notify::deliver(&home.fleet, tenant, &home.notices, Attempt::Due)
    })
}

/// Tries every pending notification, whether or not it is due. Returns a message for each tenant that failed.
pub fn deliver_all_notifications(home: &Home) -> Result<Vec<String>> {
    for_each_tenant(home, PendingNotification::PARTITION, WorkKind::Notifications, |tenant| {
        notify::deliver(&home.fleet, tenant, &home.notices, Attempt::All)
    })
}

/// Does `work` under the tenant's lock, for each tenant that has a record under `partition_prefix`.
fn for_each_tenant(
    home: &Home,
    partition_prefix: &str,
    kind: WorkKind,
    work: impl Fn(&TenantId) -> Result<()>,
) -> Result<Vec<String>> {
    let mut errors = Vec::new();
    for tenant in home.tenants_with(partition_prefix)? {
        let _lock = home.locks.lock_tenant(kind, &tenant)?;
        if let Err(error) = work(&tenant) {
            errors.push(format!("{tenant}: {error}"));
        }
    }
    Ok(errors)
}
