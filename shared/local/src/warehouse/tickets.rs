//! Keeps the result of each submission until its ticket is polled.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use fleet_etl::{Failure, Progress};

pub struct Tickets {
    prefix: &'static str,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    issued_count: u64,
    results: HashMap<String, Progress>,
}

impl Tickets {
    /// Each ticket begins with the prefix.
    pub fn new(prefix: &'static str) -> Self {
        Self { prefix, state: Mutex::default() }
    }

    pub fn issue(&self, result: Progress) -> String {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.issued_count += 1;
        let ticket = format!("{}{}", self.prefix, state.issued_count);
        state.results.insert(ticket.clone(), result);
        ticket
    }

    /// Returns the ticket's result. Rows are given only once, but a failure is kept, because a load asks for
    /// its cause again.
    pub fn redeem(&self, ticket: &str) -> Progress {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(result) = state.results.remove(ticket) else {
            return Progress::Failed(Failure::Transient("the statement's result is no longer known".into()));
        };
        if matches!(result, Progress::Failed(_)) {
            state.results.insert(ticket.into(), result.clone());
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use fleet_etl::Rows;

    use super::*;

    #[test]
    fn rows_are_given_once_and_a_failure_as_often_as_it_is_asked_for() {
        let tickets = Tickets::new("");
        let finished = tickets.issue(Progress::Finished(Rows::default()));
        let failed = tickets.issue(Progress::Failed(Failure::NoDatabase));

        assert_eq!(tickets.redeem(&finished), Progress::Finished(Rows::default()));
        assert!(matches!(tickets.redeem(&finished), Progress::Failed(Failure::Transient(_))));
        assert_eq!(tickets.redeem(&failed), Progress::Failed(Failure::NoDatabase));
        assert_eq!(tickets.redeem(&failed), Progress::Failed(Failure::NoDatabase));
    }
}
