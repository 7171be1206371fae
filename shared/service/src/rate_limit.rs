//! Counts each tenant's requests per minute. The count is in the registry, since functions share nothing else.

use fleet_model::TenantId;
use fleet_store::records::RequestRate;
use fleet_store::{Record, Result};

use crate::fleet::Fleet;

/// Counts one request, and says whether it is within the limit. One that is over the limit is not counted.
pub fn try_request(fleet: &Fleet, tenant: &TenantId, requests_per_minute: u32) -> Result<bool> {
    fleet.registry().transact(|transaction| {
        let minute = transaction.now.as_second() / 60;
        let mut rate = RequestRate { tenant_id: tenant.clone(), minute, requests: 0 };
        // Another function's clock may be ahead of this one's, so a later minute counts as the present one.
        if let Some(known) = transaction.get::<RequestRate>(&rate.key())?
            && known.minute >= minute
        {
            rate = known;
        }
        let is_allowed = rate.requests < requests_per_minute;
        if is_allowed {
            rate.requests += 1;
        }
        transaction.put(&rate);
        Ok(is_allowed)
    })
}
