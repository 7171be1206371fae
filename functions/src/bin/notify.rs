//! Sends each event that the table's stream reports, and then takes it out of the outbox.

use fleet_functions::{Exit, serve};
use fleet_store::Key;
use fleet_store::records::Event;
use serde_json::Value;

fn main() -> Exit {
    serve(|function, batch: Value| {
        let (registry, notices) = (&function.pipeline.services.registry, function.deployment.notices()?);
        for record in batch["Records"].as_array().into_iter().flatten() {
            let part = |name: &str| record["dynamodb"]["Keys"][name]["S"].as_str().unwrap_or_default();
            let key = Key::new(part("pk"), part("sk"));
            // An event that is gone has been sent: the batch is being tried again.
            if key.partition.starts_with(Event::PARTITION)
                && let Some(event) = registry.get::<Event>(&key)?
            {
                notices.send(&event)?;
                registry.delete(&key)?;
                tracing::info!(tenant = %event.tenant_id, event = event.event_id, "sent");
            }
        }
        Ok(())
    })
}
