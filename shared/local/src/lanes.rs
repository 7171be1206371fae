//! Decides which execution runs next. Each tenant has a lane, in which its executions wait for a turn.
//!
//! - At most one execution of a lane runs at a time, and at most `MAX_RUNNING` run in all.
//! - Within a lane, the executions that are due start in order. Among lanes, the one whose last turn is
//!   longest ago goes first.
//! - An execution that has crashed may crash again, so it lets others go first. It starts when nothing else
//!   runs or can start, or when it has been due for `MAX_DEFERRAL`.
//! - An execution has its last attempt alone, so that a neighbour's crash cannot set it aside.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use fleet_model::TenantId;

use crate::execution::Execution;

/// This is more than most machines have spare cores, so that a small file gets a share beside a few large
/// ones.
const MAX_RUNNING: usize = 4;
/// How long an execution that has crashed lets others go first.
const MAX_DEFERRAL: Duration = Duration::from_secs(30);

struct Waiting {
    execution: Execution,
    /// The execution may not start before this time.
    due: Instant,
}

#[derive(Default)]
struct Lane {
    waiting: VecDeque<Waiting>,
    is_running: bool,
    /// The number of the lane's last turn, or zero if it has had none.
    last_turn: u64,
}

/// Which executions a search considers.
#[derive(Clone, Copy)]
enum Candidates {
    NeverCrashed,
    Crashed,
}

/// Where a waiting execution stands.
struct LanePosition {
    tenant: Option<TenantId>,
    index: usize,
}

impl Lane {
    /// Returns the index of the first candidate that may start now.
    fn first_ready(&self, candidates: Candidates, now: Instant) -> Option<usize> {
        if self.is_running {
            return None;
        }
        let first_crashed = self.first_due(now, Execution::has_crashed);
        match candidates {
            Candidates::Crashed => first_crashed,
            // An execution that has had to wait may be waiting for the crashed one. It is held back, because
            // it would use up its waits in vain.
            Candidates::NeverCrashed if first_crashed.is_some() => {
                self.first_due(now, |execution| !execution.has_crashed() && !execution.has_waited())
            }
            Candidates::NeverCrashed => self.first_due(now, |execution| !execution.has_crashed()),
        }
    }

    fn first_due(&self, now: Instant, is_wanted: impl Fn(&Execution) -> bool) -> Option<usize> {
        self.waiting.iter().position(|waiting| waiting.due <= now && is_wanted(&waiting.execution))
    }
}

#[derive(Default)]
pub struct Lanes {
    lanes: BTreeMap<Option<TenantId>, Lane>,
    running_count: usize,
    is_last_attempt_running: bool,
    turn_count: u64,
}

impl Lanes {
    /// Adds an execution at the end of its lane. It will not start before `due`.
    pub fn push_back(&mut self, execution: Execution, due: Instant) {
        let lane = self.lanes.entry(execution.tenant.clone()).or_default();
        lane.waiting.push_back(Waiting { execution, due });
    }

    /// Puts back an execution that could not start, and holds up its whole lane until `due` to keep the
    /// order.
    pub fn push_front(&mut self, execution: Execution, due: Instant) {
        let lane = self.lanes.entry(execution.tenant.clone()).or_default();
        lane.waiting.push_front(Waiting { execution, due });
        for waiting in &mut lane.waiting {
            waiting.due = waiting.due.max(due);
        }
    }

    /// Removes the waiting executions for which `is_kept` is false.
    pub fn retain(&mut self, is_kept: impl Fn(&Execution) -> bool) {
        for lane in self.lanes.values_mut() {
            lane.waiting.retain(|waiting| is_kept(&waiting.execution));
        }
    }

    /// Takes the next execution that may start. It counts as running until `end_turn` is called for it.
    pub fn start_next(&mut self, now: Instant) -> Option<Execution> {
        let slot = self.choose_next(now)?;
        let lane = self.lanes.get_mut(&slot.tenant)?;
        let execution = lane.waiting.remove(slot.index)?.execution;

        self.turn_count += 1;
        lane.last_turn = self.turn_count;
        lane.is_running = true;
        self.running_count += 1;
        self.is_last_attempt_running = execution.is_on_last_attempt();
        Some(execution)
    }

    pub fn end_turn(&mut self, execution: &Execution) {
        if let Some(lane) = self.lanes.get_mut(&execution.tenant) {
            lane.is_running = false;
        }
        self.running_count -= 1;
        self.is_last_attempt_running = false;
    }

    /// Returns whether nothing is running and nothing is waiting.
    pub fn is_empty(&self) -> bool {
        self.running_count == 0 && self.lanes.values().all(|lane| lane.waiting.is_empty())
    }

    fn choose_next(&self, now: Instant) -> Option<LanePosition> {
        if self.running_count == MAX_RUNNING || self.is_last_attempt_running {
            return None;
        }

        if let Some(slot) = self.find_overdue_crashed(now) {
            let execution = &self.lanes[&slot.tenant].waiting[slot.index].execution;
            if execution.is_on_last_attempt() && self.running_count > 0 {
                // Nothing else may start either, or this execution might never have the process to itself.
                return None;
            }
            return Some(slot);
        }

        if let Some(slot) = self.next_in_turn(Candidates::NeverCrashed, now) {
            return Some(slot);
        }
        if self.running_count > 0 {
            return None;
        }
        self.next_in_turn(Candidates::Crashed, now)
    }

    /// Finds an execution that has crashed and has let others go first for long enough.
    fn find_overdue_crashed(&self, now: Instant) -> Option<LanePosition> {
        for (tenant, lane) in &self.lanes {
            if let Some(index) = lane.first_ready(Candidates::Crashed, now)
                && lane.waiting[index].due + MAX_DEFERRAL <= now
            {
                return Some(LanePosition { tenant: tenant.clone(), index });
            }
        }
        None
    }

    /// Finds the ready candidate whose lane has gone longest without a turn. A tie goes to the lowest tenant
    /// id.
    fn next_in_turn(&self, candidates: Candidates, now: Instant) -> Option<LanePosition> {
        let mut chosen = None;
        let mut earliest_turn = u64::MAX;
        for (tenant, lane) in &self.lanes {
            if lane.last_turn < earliest_turn
                && let Some(index) = lane.first_ready(candidates, now)
            {
                earliest_turn = lane.last_turn;
                chosen = Some(LanePosition { tenant: tenant.clone(), index });
            }
        }
        chosen
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::stage::{Entry, Message};
    use fleet_pipeline::routing::Position;

    use super::*;
    use crate::execution::MAX_CRASHES;

    /// Queues an execution for each name and count of crashes. The first letter of a name is its tenant.
    fn lanes_with(executions: &[(&str, u32)]) -> Lanes {
        let mut lanes = Lanes::default();
        for &(name, crashes) in executions {
            let position = Position::start(Message::new(Entry::Landing, String::new()));
            let execution =
                Execution { name: name.to_owned(), tenant: name[..1].parse().ok(), position, crashes };
            lanes.push_back(execution, Instant::now());
        }
        lanes
    }

    /// Starts all the executions that may start, ends them all, and returns their names.
    fn run_round(lanes: &mut Lanes) -> Vec<String> {
        let mut started = Vec::new();
        while let Some(execution) = lanes.start_next(Instant::now()) {
            started.push(execution);
        }
        for execution in &started {
            lanes.end_turn(execution);
        }
        started.into_iter().map(|execution| execution.name).collect()
    }

    #[test]
    fn tenants_take_turns_and_each_keeps_its_order() {
        let names = ["a1", "a2", "a3", "b1", "b2", "c1", "d1", "d2", "e1"];
        let mut lanes = lanes_with(&names.map(|name| (name, 0)));
        assert_eq!(run_round(&mut lanes), ["a1", "b1", "c1", "d1"]);
        assert_eq!(run_round(&mut lanes), ["e1", "a2", "b2", "d2"]);
        assert_eq!(run_round(&mut lanes), ["a3"]);
        assert!(lanes.is_empty());
    }

    #[test]
    fn one_that_has_crashed_goes_last_and_has_its_last_attempt_alone() {
        let mut lanes = lanes_with(&[("a1", MAX_CRASHES - 1), ("a2", 0), ("b1", 0)]);
        assert_eq!(run_round(&mut lanes), ["a2", "b1"]);

        let last_attempt = lanes.start_next(Instant::now()).unwrap();
        let newcomer = Execution { tenant: "c".parse().ok(), crashes: 0, ..last_attempt.clone() };
        lanes.push_back(newcomer, Instant::now());
        assert!(lanes.start_next(Instant::now()).is_none());

        lanes.end_turn(&last_attempt);
        assert!(lanes.start_next(Instant::now()).is_some());
    }

    #[test]
    fn steady_work_does_not_hold_back_a_crashed_one_for_ever() {
        for (crashes, starts_beside_another) in [(1, true), (MAX_CRASHES - 1, false)] {
            let mut lanes = lanes_with(&[("a1", crashes), ("b1", 0), ("c1", 0)]);
            let other = lanes.start_next(Instant::now()).unwrap();

            let later = Instant::now() + MAX_DEFERRAL;
            if !starts_beside_another {
                assert!(lanes.start_next(later).is_none());
                lanes.end_turn(&other);
            }
            assert_eq!(lanes.start_next(later).unwrap().name, "a1");
        }
    }

    #[test]
    fn one_that_waits_is_not_tried_again_before_a_crashed_one_of_its_tenant() {
        let mut lanes = lanes_with(&[("a1", 1), ("a2", 0)]);
        let mut waiting = lanes.start_next(Instant::now()).unwrap();
        assert_eq!(waiting.name, "a2");

        lanes.end_turn(&waiting);
        waiting.position.message.waits = 1;
        lanes.push_back(waiting, Instant::now());
        assert_eq!(run_round(&mut lanes), ["a1"]);
        assert_eq!(run_round(&mut lanes), ["a2"]);
    }

    #[test]
    fn one_that_is_put_back_holds_up_only_its_own_lane() {
        let mut lanes = lanes_with(&[("a1", 0), ("a2", 0), ("b1", 0)]);
        let now = Instant::now();
        let later = now + Duration::from_secs(1);
        let first = lanes.start_next(now).unwrap();
        lanes.end_turn(&first);
        lanes.push_front(first, later);

        assert_eq!(lanes.start_next(now).unwrap().name, "b1");
        assert!(lanes.start_next(now).is_none());
        assert_eq!(lanes.start_next(later).unwrap().name, "a1");
    }
}
