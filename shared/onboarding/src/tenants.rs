//! Registers and suspends tenants, and sets their datasets' policies.

use fleet_model::artifacts::Actor;
use fleet_model::{CompanyId, Dataset, TenantId};
use fleet_store::records::{Company, Policy, Tenant, Tombstone};
use fleet_store::{Error, Result};

use crate::Onboarding;

impl Onboarding {
    /// Adding a tenant again changes nothing.
    pub fn add_tenant(
        &self,
        company: &CompanyId,
        id: &TenantId,
        warehouse: Option<&str>,
        actor: &Actor,
    ) -> Result<Tenant> {
        self.services.registry.transact(|transaction| {
            if transaction.get::<Tombstone>(&Tombstone::key_of(id))?.is_some() {
                return Err(Tombstone::refusal(id));
            }
            match transaction.get::<Tenant>(&Tenant::key_of(id))? {
                Some(known) if known.company_id != *company => Err(Error::Invalid(format!(
                    "Tenant {id} already belongs to company {}.",
                    known.company_id
                ))),
                Some(known) if warehouse.is_some() && known.warehouse.as_deref() != warehouse => {
                    Err(Error::Invalid(format!("Tenant {id} is already registered, with another warehouse.")))
                }
                Some(known) => Ok(known),
                None => {
                    let tenant = Tenant {
                        tenant_id: id.clone(),
                        company_id: company.clone(),
                        warehouse: warehouse.map(str::to_owned),
                        suspended: false,
                        audit: vec![actor.did("add", transaction.now)],
                    };
                    transaction.put(&Company { company_id: company.clone() });
                    transaction.put(&tenant);
                    Ok(tenant)
                }
            }
        })
    }

    /// A suspended tenant's new uploads are turned away. Those already accepted go on.
    pub fn set_suspended(&self, id: &TenantId, suspended: bool, actor: &Actor) -> Result<Tenant> {
        self.services.registry.transact(|transaction| {
            let mut tenant: Tenant =
                transaction.get(&Tenant::key_of(id))?.ok_or_else(|| Tenant::unknown(id))?;
            if std::mem::replace(&mut tenant.suspended, suspended) != suspended {
                tenant.note(actor.did(if suspended { "suspend" } else { "resume" }, transaction.now));
                transaction.put(&tenant);
            }
            Ok(tenant)
        })
    }

    pub fn set_policy(
        &self,
        tenant: &TenantId,
        dataset: &Dataset,
        actor: &Actor,
        change: impl Fn(&mut Policy),
    ) -> Result<Policy> {
        Tenant::require(&self.services.registry, tenant)?;
        self.services.registry.transact(|transaction| {
            let known: Option<Policy> = transaction.get(&Policy::key_of(tenant, dataset))?;
            let before = known.unwrap_or_else(|| Policy::unset(tenant, dataset));
            let mut policy = before.clone();
            change(&mut policy);
            if policy != before {
                let max_drop = policy.max_drop.map_or("off".into(), |share| share.to_string());
                let expected =
                    policy.expected.as_ref().map_or("off".into(), |it| format!("{}+{}", it.every, it.grace));
                let action = format!(
                    "set auto_approve={} max_drop={max_drop} expected={expected}",
                    policy.auto_approve
                );
                policy.note(actor.did(action, transaction.now));
                transaction.put(&policy);
            }
            Ok(policy)
        })
    }
}
