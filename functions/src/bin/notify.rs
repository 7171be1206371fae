//! Sends each event that the table's stream reports, and then the letters that those give rise to.

use std::collections::BTreeSet;

use fleet_functions::{Exit, keys_in, serve};
use fleet_store::records::Event;

fn main() -> Exit {
    serve(|function, batch: serde_json::Value| {
        let (pipeline, notices, mut tenants) =
            (&function.pipeline, function.deployment.notices()?, BTreeSet::new());
        for key in keys_in(&batch, Event::PARTITION) {
            // An event that is gone has been sent: the batch is being tried again.
            if let Some(event) = pipeline.services.registry.get::<Event>(&key)? {
                pipeline.send_event(&event, &*notices)?;
                tracing::info!(tenant = %event.tenant_id, event = event.event_id, "sent");
                tenants.insert(event.tenant_id);
            }
        }
        tenants.iter().try_for_each(|tenant| pipeline.deliver(tenant, &*notices, false))
    })
}
