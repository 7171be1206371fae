//! Sends each event that the table's stream reports, and then the notifications that those give rise to.

use std::collections::BTreeSet;

use fleet_functions::{Exit, Function, changed_keys, serve};
use fleet_service::notify::{self, Attempt};
use fleet_store::Result;
use fleet_store::records::Event;
use serde_json::Value;

fn main() -> Exit {
    serve(handle)
}

fn handle(function: &Function, batch: Value) -> Result<()> {
    let notices = function.deployment.notices()?;
    let mut tenants = BTreeSet::new();
    for key in changed_keys(&batch, Event::PARTITION) {
        // An event that is gone has been sent, and the batch is being tried again.
        if let Some(event) = function.pipeline.services.registry.get::<Event>(&key)? {
            notify::send_event(&function.fleet, &event, &*notices)?;
            tracing::info!(tenant = %event.tenant_id, event = event.event_id, "sent");
            tenants.insert(event.tenant_id);
        }
    }
    for tenant in tenants {
        notify::deliver(&function.fleet, &tenant, &*notices, Attempt::Due)?;
    }
    Ok(())
}
