//! Decides what a load does after the warehouse has failed a submission.
//!
//! After a failure the load starts again from its first phase. Its retries are counted afresh whenever it gets
//! further than it had got before, so only failures at one and the same point can use them up.

use serde::{Deserialize, Serialize};

use super::submission::Work;
use crate::Failure;

/// These cover a refused statement too, unless it is a change. When two loads create the same schema or table at
/// once, one of them is refused.
const MAX_RETRIES: u32 = 8;

/// The pauses between calls of the stage grow, so this many take over 40 minutes. That outlasts a change to a
/// workgroup.
const MAX_UNAVAILABLE_RETRIES: u32 = 100;

#[derive(Debug, PartialEq)]
pub(super) enum Recovery {
    /// Start again after a pause.
    Retry,
    /// Read the ledger again at once, which tells whether the change lost a race.
    Replan,
    CreateDatabase,
    GiveUp,
}

/// What a load must get through, in order.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
enum Phase {
    #[default]
    Database,
    Ledger,
    Grants,
    Change,
    ReadViews,
    WriteView,
    CountOrphans,
    ReadResults,
}

impl Phase {
    fn of(work: &Work) -> Self {
        match work {
            Work::CreateDatabase => Self::Database,
            Work::ReadLedger => Self::Ledger,
            Work::Grant(_) => Self::Grants,
            Work::Change(_) => Self::Change,
            Work::ReadViews => Self::ReadViews,
            Work::WriteView(_) => Self::WriteView,
            Work::CountOrphans(_) => Self::CountOrphans,
            Work::ReadResults(_) => Self::ReadResults,
        }
    }
}

/// The retries that a load has used since it last made progress.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Retries {
    #[serde(rename = "retries")]
    count: u32,
    /// The furthest phase in which one of the counted failures came.
    #[serde(default, skip_serializing_if = "is_default")]
    failing_phase: Phase,
    /// How often in a row the warehouse has been unavailable.
    #[serde(default, skip_serializing_if = "is_default")]
    unavailable: u32,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Retries {
    pub fn note_success(&mut self, work: &Work) {
        self.unavailable = 0;
        // A database that was created is no progress until it can be used.
        if *work != Work::CreateDatabase && Phase::of(work) >= self.failing_phase {
            *self = Self::default();
        }
    }

    /// Counts the failure, and decides what follows it.
    pub fn recover_from(&mut self, failure: &Failure, work: &Work) -> Recovery {
        let phase = Phase::of(work);
        match (failure, work) {
            (Failure::Busy, _) => Recovery::Retry,
            (Failure::Unavailable(_), _) => {
                self.unavailable += 1;
                if self.unavailable > MAX_UNAVAILABLE_RETRIES { Recovery::GiveUp } else { Recovery::Retry }
            }
            (Failure::Statement(_), Work::Change(_)) => Recovery::Replan,
            (Failure::Statement(_) | Failure::Transient(_), _)
            | (Failure::NoDatabase, Work::CreateDatabase) => self.spend(phase, Recovery::Retry),
            (Failure::NoDatabase, _) => self.spend(Phase::Database, Recovery::CreateDatabase),
        }
    }

    /// Gives `recovery` if a retry is left.
    fn spend(&mut self, phase: Phase, recovery: Recovery) -> Recovery {
        if phase > self.failing_phase {
            self.failing_phase = phase;
            self.count = 0;
        }
        if self.count >= MAX_RETRIES {
            return Recovery::GiveUp;
        }
        self.count += 1;
        recovery
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::Digest;

    use super::*;

    /// A submission, and its failure if it has one.
    type Attempt = (Work, Option<Failure>);

    fn change() -> Work {
        Work::Change(Digest::of(b""))
    }

    fn grant() -> Work {
        Work::Grant(Digest::of(b""))
    }

    fn refused() -> Option<Failure> {
        Some(Failure::Statement("refused".into()))
    }

    fn transient() -> Option<Failure> {
        Some(Failure::Transient("a deadlock".into()))
    }

    /// Repeats the attempts, and returns the round in which the load gives up, if it does within 1,000.
    fn round_of_giving_up(retries: &mut Retries, attempts: &[Attempt]) -> Option<u32> {
        (1..=1000).find(|_| !survives(retries, attempts))
    }

    fn survives(retries: &mut Retries, attempts: &[Attempt]) -> bool {
        for (work, failure) in attempts {
            match failure {
                None => retries.note_success(work),
                Some(failure) if retries.recover_from(failure, work) == Recovery::GiveUp => return false,
                Some(_) => {}
            }
        }
        true
    }

    #[test]
    fn a_load_gives_up_only_if_it_keeps_failing_at_one_point() {
        let read = || (Work::ReadLedger, None);
        let no_database = || (Work::ReadLedger, Some(Failure::NoDatabase));
        let unavailable = Some(Failure::Unavailable("being changed".into()));
        let cases: [(&str, Vec<Attempt>, Option<u32>); 9] = [
            ("busy", vec![(Work::ReadLedger, Some(Failure::Busy))], None),
            ("unavailable", vec![(Work::ReadLedger, unavailable)], Some(101)),
            ("ledger refused", vec![(Work::ReadLedger, refused())], Some(9)),
            ("database refused", vec![no_database(), (Work::CreateDatabase, refused())], Some(5)),
            ("database never there", vec![no_database(), (Work::CreateDatabase, None)], Some(9)),
            ("grant refused", vec![read(), (grant(), refused())], Some(9)),
            ("change never made", vec![read(), (grant(), None), (change(), transient())], Some(9)),
            ("every other change made", vec![read(), (change(), None), (change(), transient())], None),
            ("change planned again", vec![read(), (change(), refused())], None),
        ];
        for (name, attempts, expected) in cases {
            assert_eq!(round_of_giving_up(&mut Retries::default(), &attempts), expected, "{name}");
        }
    }

    #[test]
    fn the_races_of_a_new_tenants_first_burst_leave_every_retry_for_the_load_itself() {
        let races = [
            (Work::ReadLedger, Some(Failure::NoDatabase)),
            (Work::CreateDatabase, refused()),
            (Work::ReadLedger, refused()),
            (Work::ReadLedger, refused()),
            (Work::ReadLedger, None),
            (grant(), transient()),
        ];
        let mut retries = Retries::default();
        assert!(survives(&mut retries, &races));
        assert_eq!(round_of_giving_up(&mut retries, &[(change(), transient())]), Some(9));
    }
}
