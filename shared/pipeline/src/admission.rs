//! Bounds how many of a tenant's files are read at once, so that one tenant's burst leaves room for the rest.

use fleet_model::TenantId;
use fleet_store::records::Slot;
use fleet_store::{Record, Result};
use jiff::SignedDuration;

use crate::Pipeline;

/// Just over a function's longest run, so that a slot is never held for long by one that died.
const LEASE: SignedDuration = SignedDuration::from_mins(16);

impl Pipeline {
    /// Runs `work` in one of the tenant's slots. None if all are taken.
    pub(crate) fn admit<T>(
        &self,
        tenant: &TenantId,
        holder: &str,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(limit) = self.services.settings.tenant_concurrency else { return work().map(Some) };
        let Some(slot) = self.take_slot(tenant, holder, limit)? else { return Ok(None) };
        let result = work();
        let released = self.services.registry.transact(|transaction| {
            if transaction.get::<Slot>(&slot.key())?.as_ref() == Some(&slot) {
                transaction.put(&Slot { holder: None, ..slot.clone() });
            }
            Ok(())
        });
        // The retry that follows a failure here finds the work done, and frees the slot.
        result.and_then(|value| released.map(|()| Some(value)))
    }

    fn take_slot(&self, tenant: &TenantId, holder: &str, limit: u32) -> Result<Option<Slot>> {
        let (registry, now) = (&self.services.registry, self.services.now());
        let is_own = |slot: &Slot| slot.holder.as_deref() == Some(holder);
        let is_taken = |slot: &Slot| slot.holder.is_some() && slot.until > now && !is_own(slot);
        let slots: Vec<Slot> = registry.all(&Slot::all_of(tenant))?;
        // A retry after a crash takes back the slot that it held.
        let own = slots.iter().filter(|slot| is_own(slot)).map(|slot| slot.number);
        let free =
            (0..limit).filter(|number| !slots.iter().any(|slot| slot.number == *number && is_taken(slot)));
        for number in own.chain(free) {
            let wanted =
                Slot { tenant_id: tenant.clone(), number, holder: Some(holder.into()), until: now + LEASE };
            let is_won = registry.transact(|transaction| {
                let is_free = !transaction.get::<Slot>(&wanted.key())?.is_some_and(|slot| is_taken(&slot));
                if is_free {
                    transaction.put(&wanted);
                }
                Ok(is_free)
            })?;
            if is_won {
                return Ok(Some(wanted));
            }
        }
        Ok(None)
    }
}
