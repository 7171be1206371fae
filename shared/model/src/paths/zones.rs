//! Names the bucket's zones, each tenant's part of a zone, and the few keys that lie outside those parts.

use super::segments::Segments;
use crate::{CompanyId, Digest, TenantId};

/// The prefix of every key in the inbox.
pub const INBOX: &str = "fleet/inbox/";

/// The prefix of every key in landing.
pub const LANDING: &str = "fleet/landing/";
/// The prefix of every contract and template.
pub const SCHEMAS: &str = "fleet/schemas/";
/// The prefix of every key in raw.
pub const RAW: &str = "raw/";
pub const CURATED: &str = "curated/";

pub const INBOX_ZONE: &str = "fleet/inbox";
pub const LANDING_ZONE: &str = "fleet/landing";
pub(super) const PROFILING_ZONE: &str = "fleet/profiling";
pub const SCHEMAS_ZONE: &str = "fleet/schemas";
pub(super) const VALIDATION_ZONE: &str = "fleet/validation";
pub(super) const READY_ZONE: &str = "fleet/ready";
pub(super) const QUARANTINE_ZONE: &str = "fleet/quarantine";
pub const RAW_ZONE: &str = "raw";
pub(super) const LOAD_ZONE: &str = "load";
pub(super) const CURATED_ZONE: &str = "curated";
pub(super) const FAILED_ZONE: &str = "failed";

/// Every zone in which a tenant has a part.
pub const ZONES: [&str; 11] = [
    INBOX_ZONE,
    LANDING_ZONE,
    PROFILING_ZONE,
    SCHEMAS_ZONE,
    VALIDATION_ZONE,
    READY_ZONE,
    QUARANTINE_ZONE,
    RAW_ZONE,
    LOAD_ZONE,
    CURATED_ZONE,
    FAILED_ZONE,
];

/// The prefix of a tenant's part of a zone such as `raw` or `fleet/ready`.
pub fn tenant_zone(zone: &str, company: &CompanyId, tenant: &TenantId) -> String {
    format!("{zone}/company_id={company}/tenant_id={tenant}/")
}

/// The tenant in whose part of the inbox, landing or raw a key lies. The rest of the key need not be well formed.
pub fn tenant_of(key: &str) -> Option<TenantId> {
    let folders = [INBOX, LANDING, RAW].into_iter().find_map(|zone| key.strip_prefix(zone))?;
    let mut segments = Segments::new(folders);
    let _company: String = segments.take("company_id").ok()?;
    segments.take("tenant_id").ok()
}

/// The key of a template's contract. Templates belong to no tenant.
pub fn template(hash: &Digest) -> String {
    format!("{SCHEMAS_ZONE}/templates/{hash}.json")
}

/// The key of the receipt that remains when a tenant has been purged.
pub fn receipt(tenant: &TenantId) -> String {
    format!("fleet/receipts/{tenant}.json")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_in_landing_or_raw_belongs_to_its_tenant_whatever_follows() {
        let cases = [
            ("fleet/landing/company_id=c/tenant_id=t/stray.csv", Some("t")),
            ("raw/company_id=c/tenant_id=t/", Some("t")),
            ("raw/company_id=not an id/tenant_id=t/", Some("t")),
            ("raw/company_id=c/tenant_id=not an id/", None),
            ("raw/company_id=c/tenant_id=t", None),
            ("raw/tenant_id=t/", None),
            ("load/company_id=c/tenant_id=t/", None),
        ];
        for (key, expected) in cases {
            let tenant = tenant_of(key);
            assert_eq!(tenant.as_ref().map(TenantId::as_str), expected, "{key}");
        }
    }
}
