//! Reads and sets how long quarantine, profiles and validation reports are kept.

use fleet_model::artifacts::Actor;
use fleet_store::Result;
use fleet_store::records::Retention;

use crate::fleet::Fleet;
use crate::setting::Setting;

/// Each is a number of days. Removing one keeps that zone for ever.
#[derive(Debug, Default, PartialEq)]
pub struct RetentionChange {
    pub quarantine: Setting<u32>,
    pub profiling: Setting<u32>,
    pub validation: Setting<u32>,
}

/// The retention that the deployment was opened with. A stack has it from its settings.
pub fn current(fleet: &Fleet) -> Retention {
    fleet.services().settings.retention.clone()
}

/// Stores the retention of an embedded home. A change that changes nothing is not recorded.
pub fn set(fleet: &Fleet, change: &RetentionChange, actor: &Actor) -> Result<Retention> {
    fleet.registry().transact(|transaction| {
        let before: Retention = transaction.get(&Retention::key_of_only())?.unwrap_or_default();
        let mut retention = before.clone();
        change.quarantine.apply_to(&mut retention.quarantine_days);
        change.profiling.apply_to(&mut retention.profiling_days);
        change.validation.apply_to(&mut retention.validation_days);
        if retention != before {
            retention.note(actor.did(audit_action(&retention), transaction.now));
            transaction.put(&retention);
        }
        Ok(retention)
    })
}

fn audit_action(retention: &Retention) -> String {
    let mut action = String::from("set");
    for (zone, days) in retention.zones() {
        match days {
            Some(days) => action += &format!(" {zone}={days}d"),
            None => action += &format!(" {zone}=off"),
        }
    }
    action
}
