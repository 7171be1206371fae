//! Follows a load's submissions to the warehouse, for as long as their results are ready.

use fleet_store::Result;

use super::advance::{Advance, advance, after_results};
use super::context::Load;
use super::grants::record_grants;
use super::outcome::give_up;
use super::recovery::Recovery;
use super::serving;
use super::submission::{Submission, Work};
use crate::{Failure, Progress, Rows, batches};

/// After this many the stage returns and is called again, so that no single call runs long.
const MAX_POLLS_PER_CALL: usize = 20;

pub(super) enum LoadStatus {
    Finished,
    /// The stage must be called again after a pause.
    Waiting,
}

/// What follows one poll.
enum AfterPoll {
    PollAgain,
    Return(LoadStatus),
}

pub(super) fn run(load: &mut Load) -> Result<LoadStatus> {
    for _ in 0..MAX_POLLS_PER_CALL {
        if let AfterPoll::Return(status) = poll_once(load)? {
            return Ok(status);
        }
    }
    Ok(LoadStatus::Waiting)
}

/// Acts on the result of the pending submission. A load that has none starts by reading the ledger.
fn poll_once(load: &mut Load) -> Result<AfterPoll> {
    let submission = match load.state.pending.take() {
        Some(submission) => submission,
        None => load.submit_ledger_read()?,
    };
    match load.warehouse.poll(&submission.ticket)? {
        Progress::Running => {
            load.state.pending = Some(submission);
            Ok(AfterPoll::Return(LoadStatus::Waiting))
        }
        Progress::Failed(failure) => recover(load, submission, &failure),
        Progress::Finished(rows) => go_on(load, &submission.work, &rows),
    }
}

/// Goes on from work that has finished.
fn go_on(load: &mut Load, finished: &Work, rows: &Rows) -> Result<AfterPoll> {
    load.state.retries.note_success(finished);
    match finished {
        Work::CreateDatabase => return Ok(AfterPoll::PollAgain),
        Work::ReadLedger => {}
        Work::Grant(roles) => {
            record_grants(load, roles)?;
            load.state.serving.regrants = true;
        }
        Work::Change(_) => load.state.repeated_change = false,
        // Once the views are done nothing is pending, so the load reads the ledger once more and finishes.
        Work::ReadViews | Work::WriteView(_) => {
            if let Work::WriteView(model) = finished {
                load.state.serving.written.push(model.clone());
            }
            load.state.pending = serving::after_views(load, rows)?;
            return Ok(AfterPoll::PollAgain);
        }
        Work::CountOrphans(count) => {
            load.state.pending = serving::after_count(load, count, rows)?;
            return Ok(AfterPoll::PollAgain);
        }
        Work::ReadResults(query) => {
            let advanced = after_results(load, query, rows)?;
            return Ok(follow(load, advanced));
        }
    }
    let advanced = advance(load, finished, rows)?;
    Ok(follow(load, advanced))
}

fn follow(load: &mut Load, advanced: Advance) -> AfterPoll {
    match advanced {
        Advance::Submitted(next) => {
            load.state.pending = Some(next);
            AfterPoll::PollAgain
        }
        Advance::Finished => AfterPoll::Return(LoadStatus::Finished),
    }
}

fn recover(load: &mut Load, submission: Submission, failure: &Failure) -> Result<AfterPoll> {
    match load.state.retries.recover_from(failure, &submission.work) {
        Recovery::Retry => Ok(AfterPoll::Return(LoadStatus::Waiting)),
        Recovery::Replan => {
            load.state.failed = Some(submission);
            Ok(AfterPoll::PollAgain)
        }
        Recovery::CreateDatabase => {
            load.state.pending = Some(submit_create_database(load)?);
            Ok(AfterPoll::PollAgain)
        }
        Recovery::GiveUp => Err(give_up(load, &submission)?),
    }
}

fn submit_create_database(load: &Load) -> Result<Submission> {
    let ticket = load.warehouse.submit_create_database(&load.tenant)?;
    // The database may be missing because the tenant was purged. Writing the batch's record back lets the
    // sweep notice that the purge has more to remove.
    batches::update(load.etl, &load.package.batch, |_| ())?;
    Ok(Submission { ticket, work: Work::CreateDatabase })
}
