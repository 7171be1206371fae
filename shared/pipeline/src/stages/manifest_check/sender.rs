//! Checks that a package lies under the prefix of a tenant that may send.

use fleet_model::ReasonCode::{CompanyTenantMismatch, UnknownCompanyId, UnknownTenantId};
use fleet_model::Refusal;
use fleet_model::paths::Landing;
use fleet_store::records::{Company, Tenant};
use fleet_store::{Registry, Result};

const ADVICE: &str = "Upload to the prefix that you were given.";

pub fn refusal(registry: &Registry, landing: &Landing) -> Result<Option<Refusal>> {
    let Landing { company_id, tenant_id, .. } = landing;
    if registry.get::<Company>(&Company::key_of(company_id))?.is_none() {
        return Ok(Some(UnknownCompanyId.because(format!("There is no company {company_id}. {ADVICE}"))));
    }
    let Some(tenant) = registry.get::<Tenant>(&Tenant::key_of(tenant_id))? else {
        return Ok(Some(UnknownTenantId.because(format!("There is no tenant {tenant_id}. {ADVICE}"))));
    };
    if tenant.company_id != *company_id {
        let message = format!("Tenant {tenant_id} does not belong to {company_id}. {ADVICE}");
        return Ok(Some(CompanyTenantMismatch.because(message)));
    }
    if tenant.suspended {
        return Ok(Some(UnknownTenantId.because(format!(
            "Tenant {tenant_id} is suspended. The upload can be replayed once the operator has resumed it."
        ))));
    }
    Ok(None)
}
