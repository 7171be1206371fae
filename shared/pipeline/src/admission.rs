//! Bounds how many of a tenant's files are read at once, so that one tenant's burst leaves room for the rest.
//!
//! A slot is a lease in the registry. It is free if it has no holder or if its lease has run out, and a holder
//! that is retried after a crash takes back the slot that it held.

use fleet_model::TenantId;
use fleet_store::records::Slot;
use fleet_store::{Record, Registry, Result, Services};
use jiff::{SignedDuration, Timestamp};

/// This is just over a function's longest run, so that a slot is never held for long by one that died.
const LEASE: SignedDuration = SignedDuration::from_mins(16);

/// Runs `work` in one of the tenant's slots. Returns None, and runs nothing, if all are taken.
pub fn run_in_slot<T>(
    services: &Services,
    tenant: &TenantId,
    holder: &str,
    work: impl FnOnce() -> Result<T>,
) -> Result<Option<T>> {
    let Some(slot_count) = services.settings.tenant_concurrency else { return work().map(Some) };
    let Some(slot) = take_slot(&services.registry, tenant, holder, slot_count)? else { return Ok(None) };
    let result = work();
    let released = release(&services.registry, &slot);

    let value = result?;
    // The retry that follows a failure here finds the work done, and frees the slot.
    released?;
    Ok(Some(value))
}

fn take_slot(registry: &Registry, tenant: &TenantId, holder: &str, slot_count: u32) -> Result<Option<Slot>> {
    let now = registry.now();
    let slots: Vec<Slot> = registry.all(&Slot::all_of(tenant))?;
    let own_numbers =
        slots.iter().filter(|slot| slot.holder.as_deref() == Some(holder)).map(|slot| slot.number);
    let is_taken =
        |number: u32| slots.iter().any(|slot| slot.number == number && is_held_by_another(slot, holder, now));
    let free_numbers = (0..slot_count).filter(|number| !is_taken(*number));

    for number in own_numbers.chain(free_numbers) {
        let wanted =
            Slot { tenant_id: tenant.clone(), number, holder: Some(holder.into()), until: now + LEASE };
        let is_won = registry.transact(|transaction| {
            let latest: Option<Slot> = transaction.get(&wanted.key())?;
            if latest.is_some_and(|slot| is_held_by_another(&slot, holder, now)) {
                return Ok(false);
            }
            transaction.put(&wanted);
            Ok(true)
        })?;
        if is_won {
            return Ok(Some(wanted));
        }
    }
    Ok(None)
}

fn is_held_by_another(slot: &Slot, holder: &str, now: Timestamp) -> bool {
    slot.until > now && slot.holder.as_deref().is_some_and(|other| other != holder)
}

/// The lease may have run out meanwhile, and then the slot is another's.
fn release(registry: &Registry, slot: &Slot) -> Result<()> {
    registry.transact(|transaction| {
        if transaction.get::<Slot>(&slot.key())?.as_ref() == Some(slot) {
            transaction.put(&Slot { holder: None, ..slot.clone() });
        }
        Ok(())
    })
}
