//! Decides what a load does after the warehouse has failed a submission.

use super::state::Work;
use crate::Failure;

const MAX_RETRIES: u32 = 8;

/// When two loads create the same database, schema or table at once, one of them fails. So a statement that
/// only sets these up is retried too, but less often than after an outage.
const MAX_SETUP_RETRIES: u32 = 3;

#[derive(Debug, PartialEq)]
pub(super) enum Recovery {
    /// Start again after a pause, without counting a retry.
    Wait,
    /// Start again after a pause, and count a retry.
    Retry,
    /// Read the ledger again at once, which tells whether the change lost a race.
    Replan,
    /// Create the tenant's database, and count a retry.
    CreateDatabase,
    GiveUp,
}

/// `retries` is how many the load has counted so far.
pub(super) fn recovery_from(failure: &Failure, work: &Work, retries: u32) -> Recovery {
    match (failure, work) {
        (Failure::Busy, _) => Recovery::Wait,
        (Failure::Statement(_), Work::Change(_)) => Recovery::Replan,
        _ if retries == MAX_RETRIES => Recovery::GiveUp,
        (Failure::NoDatabase, Work::ReadLedger | Work::Change(_)) => Recovery::CreateDatabase,
        (Failure::Statement(_), _) if retries >= MAX_SETUP_RETRIES => Recovery::GiveUp,
        _ => Recovery::Retry,
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::Digest;

    use super::*;

    fn change() -> Work {
        Work::Change(Digest::of(b""))
    }

    #[test]
    fn every_failure_but_a_busy_warehouse_or_a_failed_change_has_limited_retries() {
        let statement = Failure::Statement("refused".into());
        let outage = Failure::Transient("unreachable".into());
        let cases = [
            (&Failure::Busy, change(), 8, Recovery::Wait),
            (&statement, change(), 8, Recovery::Replan),
            (&statement, Work::ReadLedger, 2, Recovery::Retry),
            (&statement, Work::ReadLedger, 3, Recovery::GiveUp),
            (&statement, Work::CreateDatabase, 3, Recovery::GiveUp),
            (&outage, change(), 7, Recovery::Retry),
            (&outage, change(), 8, Recovery::GiveUp),
            (&Failure::NoDatabase, Work::ReadLedger, 0, Recovery::CreateDatabase),
            (&Failure::NoDatabase, change(), 7, Recovery::CreateDatabase),
            (&Failure::NoDatabase, Work::CreateDatabase, 7, Recovery::Retry),
            (&Failure::NoDatabase, Work::ReadLedger, 8, Recovery::GiveUp),
        ];
        for (failure, work, retries, expected) in cases {
            assert_eq!(
                recovery_from(failure, &work, retries),
                expected,
                "{failure:?} of {work:?} after {retries}"
            );
        }
    }
}
