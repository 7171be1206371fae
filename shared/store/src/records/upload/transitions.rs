//! How an upload moves from one status to the next. Each move is entered in its history.

use fleet_model::artifacts::{Action, Audit, Ending};
use fleet_model::{ReasonCode, Refusal, Status, Version};
use jiff::Timestamp;

use super::{Refused, StatusChange, Upload};
use crate::records::bounded_list::push_bounded;
use crate::{Error, Result};

const MAX_STATUS_CHANGES: usize = 80;

impl Upload {
    /// Moves on to `status` if that is further along. A late or repeated step therefore changes nothing.
    pub fn advance(&mut self, status: Status, now: Timestamp) {
        if status > self.status {
            self.enter_status(status, now);
        }
    }

    /// Takes over the status of the upload's batch, which may go back, as from failed to queued.
    pub fn follow(&mut self, status: Status, now: Timestamp) {
        if status != self.status {
            self.enter_status(status, now);
        }
    }

    /// Takes the upload through the statuses of the refusal's code. Filing the refusal in quarantine is then owed.
    pub fn refuse(&mut self, refusal: Refusal, now: Timestamp) {
        for status in refusal.code.statuses() {
            self.enter_status(*status, now);
        }
        self.refused = Some(Refused { refusal, landing: self.landing.clone(), at: now, filed: false });
    }

    /// Whether the upload can still be kept from being published. One with a verdict and no hold may be in raw already.
    pub fn can_be_withdrawn(&self) -> bool {
        self.package.is_some()
            && self.status.is_undecided()
            && (self.verdict.is_none() || self.hold.is_some())
    }

    /// Refuses the upload at its sender's wish. The reason codes are a fixed set, so this takes the one that blames
    /// nothing in the file.
    pub fn withdraw(&mut self, audit: Audit) {
        let message = "The sender withdrew the file before it was loaded.";
        self.verdict = None;
        self.hold = None;
        self.refuse(ReasonCode::SchemaVersionNotApproved.because(message), audit.at_utc);
        self.note(audit.clone());
        self.withdrawal = Some(audit);
    }

    /// Says which person's decision the refusal in force is, if it is one.
    pub fn ending(&self) -> Option<Ending> {
        if self.withdrawal.is_some() {
            return Some(Ending::Withdrawal);
        }
        self.audit.last().is_some_and(|audit| audit.is(Action::Discard)).then_some(Ending::Discard)
    }

    /// This must hold before an upload is reopened.
    pub fn require_not_withdrawn(&self) -> Result<()> {
        if self.withdrawal.is_some() {
            let id = &self.landing.upload_id;
            return Err(Error::Invalid(format!(
                "{id} was withdrawn by its sender, who would have to send it again."
            )));
        }
        Ok(())
    }

    /// Lets a refused or held upload be judged afresh. It keeps its id, its order, its history and its pins.
    pub fn reopen(&mut self, now: Timestamp) {
        self.enter_status(Status::Uploaded, now);
        self.attempt += 1;
        self.profiled = None;
        self.report = None;
        self.verdict = None;
        self.hold = None;

        // Quarantine has yet to show that the refusal is superseded.
        if let Some(refused) = &mut self.refused {
            refused.filed = false;
        }
    }

    /// Lets a refused or waiting upload be judged afresh under `version`. With `None`, Fleet chooses one.
    pub fn reopen_under(&mut self, version: Option<Version>, now: Timestamp) {
        self.reopen(now);
        self.version = version;
        if let Some(package) = &mut self.package {
            package.settled_file = None;
        }
    }

    /// A new status is progress, so it also clears the count of restarts and any fault.
    fn enter_status(&mut self, status: Status, now: Timestamp) {
        self.status = status;
        self.restarts = 0;
        self.fault = None;
        push_bounded(&mut self.history, StatusChange { status, at_utc: now }, MAX_STATUS_CHANGES);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::records::tests::{new_upload, noon};

    fn statuses_of(upload: &Upload) -> Vec<Status> {
        upload.history.iter().map(|change| change.status).collect()
    }

    #[test]
    fn a_late_or_repeated_step_changes_nothing() {
        let mut upload = new_upload("a");
        for status in [Status::Profiled, Status::ManifestValidated, Status::Profiled] {
            upload.advance(status, noon());
        }
        assert_eq!(statuses_of(&upload), [Status::Uploaded, Status::Profiled]);
    }

    #[test]
    fn an_upload_follows_its_batch_back_from_failed_to_queued() {
        let mut upload = new_upload("a");
        for status in [Status::StandardEtlFailed, Status::StandardEtlQueued, Status::StandardEtlQueued] {
            upload.follow(status, noon());
        }
        assert_eq!(
            statuses_of(&upload),
            [Status::Uploaded, Status::StandardEtlFailed, Status::StandardEtlQueued]
        );
    }

    #[test]
    fn reopening_lifts_a_refusal_but_keeps_its_history() {
        let mut upload = new_upload("a");
        upload.refuse(ReasonCode::RowValidationFailed.because("A row is bad."), noon());
        assert!(upload.refusal().is_some());

        upload.reopen(noon());
        assert!(upload.refusal().is_none());
        assert!(upload.refused.is_some());
        assert_eq!(upload.attempt, 1);
        let expected = [Status::Uploaded, Status::ValidationFailed, Status::Quarantined, Status::Uploaded];
        assert_eq!(statuses_of(&upload), expected);
    }
}
