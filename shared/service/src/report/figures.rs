//! Adds up one dataset's uploads.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;

use fleet_model::{CompanyId, Dataset, Status, TenantId};
use fleet_store::records::{Recovery, Tenant, UnclaimedRefusal, Upload};
use jiff::Timestamp;
use serde::{Serialize, Serializer};

use super::lateness::Lateness;

/// Stands for the column of an error that is in a row's shape.
const WHOLE_ROW: &str = "(whole row)";

#[derive(Debug, Serialize)]
pub struct DatasetReport {
    pub company_id: CompanyId,
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    #[serde(flatten)]
    pub counts: Counts,
    /// The number of refusals for each reason code, the most frequent first.
    #[serde(serialize_with = "as_object")]
    pub refusals: Vec<(String, u64)>,
    /// The number of errors in each column or check, the most frequent first. A row may have several.
    #[serde(serialize_with = "as_object")]
    pub bad_rows_by_column: Vec<(String, u64)>,
    pub lateness: Option<Lateness>,
    pub seconds_to_load: Option<LoadTimes>,
}

/// Each upload is accepted, refused, withdrawn or undecided.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Counts {
    pub uploads: u64,
    pub accepted: u64,
    pub refused: u64,
    pub withdrawn: u64,
    pub undecided: u64,
    /// The rows of the files that were validated, whether accepted or refused.
    pub rows: u64,
    pub bad_rows: u64,
    /// The size of the data files as they were sent.
    pub bytes: u64,
}

/// From when Fleet first saw an upload until it was loaded, with any wait for an operator.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct LoadTimes {
    pub median: f64,
    pub longest: f64,
}

fn as_object<S: Serializer>(pairs: &[(String, u64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(pairs.iter().map(|(name, count)| (name, count)))
}

#[derive(Default)]
pub(super) struct Tally {
    counts: Counts,
    refusals: BTreeMap<String, u64>,
    errors: BTreeMap<String, u64>,
    load_milliseconds: Vec<i64>,
    /// When each accepted file came.
    pub arrivals: Vec<Timestamp>,
}

impl Tally {
    /// `current` is the upload's last published rerun, or else its own record.
    pub fn add_upload(&mut self, upload: &Upload, current: &Upload) {
        let counts = &mut self.counts;
        counts.uploads += 1;
        counts.bytes += upload.package.as_ref().map_or(0, |package| package.data.object.size);
        if upload.withdrawal.is_some() {
            counts.withdrawn += 1;
        } else if let Some(refusal) = upload.refusal() {
            counts.refused += 1;
            *self.refusals.entry(refusal.code.to_string()).or_default() += 1;
        } else if upload.status.is_published() {
            counts.accepted += 1;
            self.arrivals.push(upload.created_at);
        } else {
            counts.undecided += 1;
        }

        if let Some(report) = &current.report {
            counts.rows += report.findings.total_rows;
            counts.bad_rows += report.findings.rejected_rows;
            for group in &report.findings.errors {
                *self.errors.entry(group.subject().unwrap_or(WHOLE_ROW).to_owned()).or_default() +=
                    group.count;
            }
        }
        let loaded = upload.history.iter().find(|change| change.status == Status::StandardEtlSucceeded);
        if let Some(loaded) = loaded.filter(|_| upload.recovery != Some(Recovery::Published)) {
            self.load_milliseconds.push(loaded.at_utc.as_millisecond() - upload.created_at.as_millisecond());
        }
    }

    pub fn add_unclaimed(&mut self, unclaimed: &UnclaimedRefusal) {
        self.counts.uploads += 1;
        self.counts.refused += 1;
        *self.refusals.entry(unclaimed.refusal.code.to_string()).or_default() += 1;
    }

    pub fn report(&self, tenant: &Tenant, dataset: Dataset, lateness: Option<Lateness>) -> DatasetReport {
        DatasetReport {
            company_id: tenant.company_id.clone(),
            tenant_id: tenant.tenant_id.clone(),
            dataset,
            counts: self.counts,
            refusals: most_frequent_first(&self.refusals),
            bad_rows_by_column: most_frequent_first(&self.errors),
            lateness,
            seconds_to_load: load_times(self.load_milliseconds.clone()),
        }
    }
}

fn most_frequent_first(counts: &BTreeMap<String, u64>) -> Vec<(String, u64)> {
    let mut pairs: Vec<(String, u64)> = counts.clone().into_iter().collect();
    pairs.sort_by_key(|(_, count)| Reverse(*count));
    pairs
}

fn load_times(mut milliseconds: Vec<i64>) -> Option<LoadTimes> {
    milliseconds.sort();
    let longest = *milliseconds.last()?;
    let count = milliseconds.len();
    let median = (milliseconds[(count - 1) / 2] + milliseconds[count / 2]) / 2;
    Some(LoadTimes { median: median as f64 / 1000.0, longest: longest as f64 / 1000.0 })
}

impl DatasetReport {
    /// By the share of uploads that were refused, then by the share of bad rows, and then by lateness.
    pub(super) fn worst_first(one: &Self, other: &Self) -> Ordering {
        let share = |part: u64, whole: u64| part as f64 / whole.max(1) as f64;
        let refused = |it: &Self| share(it.counts.refused, it.counts.uploads);
        let bad = |it: &Self| share(it.counts.bad_rows, it.counts.rows);
        let late =
            |it: &Self| it.lateness.map(|late| (late.overdue_seconds, late.late_files)).unwrap_or_default();
        refused(other)
            .total_cmp(&refused(one))
            .then(bad(other).total_cmp(&bad(one)))
            .then(late(other).cmp(&late(one)))
    }

    pub fn size_in_words(&self) -> String {
        let bytes = self.counts.bytes as f64;
        match self.counts.bytes {
            ..1_000 => format!("{bytes} B"),
            1_000..1_000_000 => format!("{:.1} kB", bytes / 1e3),
            1_000_000..1_000_000_000 => format!("{:.1} MB", bytes / 1e6),
            _ => format!("{:.1} GB", bytes / 1e9),
        }
    }

    /// Such as `2 late, by up to 5 h; overdue by 3 d`. It is empty if the dataset has no schedule.
    pub fn lateness_in_words(&self) -> String {
        let Some(lateness) = self.lateness else { return String::new() };
        let mut phrases = Vec::new();
        if lateness.late_files > 0 {
            let longest = duration_in_words(lateness.longest_seconds as f64);
            phrases.push(format!("{} late, by up to {longest}", lateness.late_files));
        }
        if let Some(seconds) = lateness.overdue_seconds {
            phrases.push(format!("overdue by {}", duration_in_words(seconds as f64)));
        }
        if phrases.is_empty() { "on time".into() } else { phrases.join("; ") }
    }
}

/// Rounds to the one unit that suits the duration.
pub fn duration_in_words(seconds: f64) -> String {
    match seconds {
        ..10.0 => format!("{seconds:.1} s"),
        ..120.0 => format!("{seconds:.0} s"),
        ..7200.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.0} h", seconds / 3600.0),
        _ => format!("{:.0} d", seconds / 86_400.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_of_an_even_number_lies_between_the_middle_two() {
        for (milliseconds, median) in [(vec![9000, 1000, 2000], 2.0), (vec![9000, 1000, 2000, 3000], 2.5)] {
            let times = load_times(milliseconds).unwrap();
            assert_eq!((times.median, times.longest), (median, 9.0));
        }
        assert!(load_times(Vec::new()).is_none());
    }
}
