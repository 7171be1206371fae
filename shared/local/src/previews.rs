//! Makes the previews that customers have asked for. On AWS, the table's stream starts a function for each.

use std::collections::HashMap;
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

use fleet_model::TenantId;
use fleet_service::previews;
use fleet_store::records::PreviewJob;
use fleet_store::{Error, Result};

use crate::home::Home;

const PAUSE: Duration = Duration::from_millis(100);

/// Returns only if the registry cannot be read. Each tenant has a thread, so that a large file holds up no other's.
pub fn serve_previews(home: &Home, report: &(dyn Fn(&Error) + Sync)) -> Result<()> {
    thread::scope(|scope| {
        let mut running: HashMap<TenantId, ScopedJoinHandle<()>> = HashMap::new();
        loop {
            running.retain(|_, thread| !thread.is_finished());
            for tenant in home.tenants_with(PreviewJob::PARTITION)? {
                running.entry(tenant.clone()).or_insert_with(|| {
                    scope.spawn(move || {
                        if let Err(error) = previews::jobs::run_requested(&home.fleet, &tenant) {
                            report(&error);
                        }
                    })
                });
            }
            thread::sleep(PAUSE);
        }
    })
}
