//! Prints tenants.

use fleet_service::records::Tenant;
use fleet_service::{Fleet, tenants};

use crate::global::Global;
use crate::terminal;

pub fn one(global: &Global, fleet: &Fleet, tenant: &Tenant) {
    if global.json {
        terminal::json(tenant);
    } else if tenant.suspended {
        say!("Tenant {} is suspended. Its new uploads are turned away.", tenant.tenant_id);
    } else {
        say!("Tenant {} can send files to {}", tenant.tenant_id, tenants::landing_url(fleet, tenant));
    }
}

pub fn list(global: &Global, tenants: &[Tenant]) {
    if global.json {
        return terminal::json(&tenants);
    }
    let row = |tenant: &Tenant| {
        let state = if tenant.suspended { "suspended" } else { "active" };
        [
            tenant.tenant_id.to_string(),
            tenant.company_id.to_string(),
            state.into(),
            terminal::or_blank(&tenant.warehouse),
        ]
    };
    terminal::table(&["TENANT", "COMPANY", "STATE", "OWN WAREHOUSE"], tenants.iter().map(row));
}
