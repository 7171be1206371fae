//! Holds the times at which a dataset's accepted files came to its schedule.

use fleet_model::Order;
use fleet_store::Result;
use fleet_store::records::{Expectation, Policy, Upload, UploadStats};
use jiff::Timestamp;
use jiff::tz::Offset;
use serde::Serialize;

use crate::fleet::Fleet;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Lateness {
    /// How many accepted files came after their deadline.
    pub late_files: u64,
    /// The longest time by which one did.
    pub longest_seconds: i64,
    /// How long the next file has been overdue, if it is.
    pub overdue_seconds: Option<i64>,
}

impl Lateness {
    /// A dataset with no schedule has none. `arrivals` are those of the period that began at `since`.
    pub(super) fn of(
        fleet: &Fleet,
        policy: &Policy,
        arrivals: &[Timestamp],
        since: Timestamp,
        overdue_since: Option<Timestamp>,
    ) -> Result<Option<Self>> {
        let Some(expected) = &policy.expected else { return Ok(None) };
        let overdue_seconds = overdue_since.map(|due| fleet.now().duration_since(due).as_secs());
        let last_before = last_arrival_before(fleet, policy, since)?;
        Ok(Some(Self { overdue_seconds, ..Self::of_arrivals(expected, last_before, arrivals) }))
    }

    /// A deadline that fell before the schedule was set was never one.
    fn of_arrivals(expected: &Expectation, last_before: Option<Timestamp>, arrivals: &[Timestamp]) -> Self {
        let mut arrivals = arrivals.to_vec();
        arrivals.sort();
        let mut lateness = Self::default();
        let mut last = last_before;
        for arrival in arrivals {
            let deadline = expected.deadline_after(last).max(expected.since);
            if arrival > deadline {
                lateness.late_files += 1;
                lateness.longest_seconds =
                    lateness.longest_seconds.max(arrival.duration_since(deadline).as_secs());
            }
            last = last.max(Some(arrival));
        }
        lateness
    }
}

/// The dataset's history has the latest first, so only the period's own part of it is passed over.
fn last_arrival_before(fleet: &Fleet, policy: &Policy, since: Timestamp) -> Result<Option<Timestamp>> {
    let start = Offset::UTC.to_datetime(since);
    let is_earlier = |past: &UploadStats| {
        let is_correction_or_rerun = past.position.place != past.position.sequence;
        !is_correction_or_rerun && Order::time_of(past.position.place.as_str()).is_some_and(|at| at < start)
    };
    let history = UploadStats::all_of(&policy.tenant_id, &policy.dataset);
    match fleet.registry().first(&history, 1, is_earlier)?.pop() {
        Some(last) => {
            Ok(Some(Upload::require(fleet.registry(), &policy.tenant_id, &last.upload_id)?.created_at))
        }
        None => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hour(hours: i64) -> Timestamp {
        Timestamp::from_second(hours * 3600).unwrap()
    }

    #[test]
    fn each_file_is_held_to_the_deadline_that_the_one_before_it_set() {
        let expected =
            Expectation { every: "1d".parse().unwrap(), grace: "2h".parse().unwrap(), since: hour(100) };
        let cases: [(_, _, &[i64], _, _); 6] = [
            ("within the grace", Some(100), &[126, 150], 0, 0),
            ("in any order", Some(100), &[180, 127], 2, 27),
            ("after a gap before the period", Some(100), &[200], 1, 74),
            ("the first file ever", None, &[130], 1, 4),
            ("before there was a schedule", Some(0), &[50, 99], 0, 0),
            ("overdue as the schedule was set", Some(0), &[103], 1, 3),
        ];
        for (name, last_before, hours, late_files, longest_hours) in cases {
            let arrivals: Vec<Timestamp> = hours.iter().copied().map(hour).collect();
            let lateness = Lateness::of_arrivals(&expected, last_before.map(hour), &arrivals);
            assert_eq!(
                (lateness.late_files, lateness.longest_seconds),
                (late_files, longest_hours * 3600),
                "{name}"
            );
        }
    }
}
