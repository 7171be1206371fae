//! Removes a home's expired artifacts, as the bucket's lifecycle rules do on AWS.

use fleet_store::{Objects, Result};
use jiff::SignedDuration;

use crate::home::Home;

/// Removes the files that have outlived their zone's retention, and returns how many there were.
pub fn expire(home: &Home) -> Result<u64> {
    let _lock = home.locks.lock_home_exclusive()?;
    let services = &home.pipeline.services;

    let mut removed = 0;
    for (zone, days) in services.settings.retention.zones() {
        let Some(days) = days else { continue };
        let max_age = SignedDuration::from_hours(24 * i64::from(days));
        home.folder.tree.for_each_object(&format!("fleet/{zone}/"), &mut |object| {
            if services.now().duration_since(object.modified) >= max_age {
                home.folder.delete(&object.key)?;
                removed += 1;
            }
            Ok(())
        })?;
    }
    Ok(removed)
}
