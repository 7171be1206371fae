//! Decides which execution runs next: tenants take turns, and each tenant's run one at a time, in order.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use fleet_model::TenantId;

use crate::execution::Execution;

/// More than most machines have cores to spare, so that a small file gets a share beside a few large ones.
const MOST_AT_ONCE: usize = 4;
/// How long one that has crashed lets others go first.
const LONGEST_DEFERRAL: Duration = Duration::from_secs(30);

#[derive(Default)]
struct Lane {
    /// Each with the time before which it may not start.
    waiting: VecDeque<(Execution, Instant)>,
    is_running: bool,
    last_turn: u64,
}

impl Lane {
    fn first_ready(&self, now: Instant, is_suspect: bool) -> Option<usize> {
        if self.is_running {
            return None;
        }
        let due = self.waiting.iter().enumerate().filter(|(_, (_, due))| *due <= now);
        let mut due = due.map(|(index, (execution, _))| (index, execution));
        let first_suspect = due.clone().find(|(_, execution)| execution.crashes > 0);
        if is_suspect {
            return first_suspect.map(|(index, _)| index);
        }
        // One that has had to wait may be waiting for the suspect, and would use up its waits in vain.
        let may_need_suspect =
            |execution: &Execution| first_suspect.is_some() && execution.position.message.waits > 0;
        let ready = due.find(|(_, execution)| execution.crashes == 0 && !may_need_suspect(execution));
        ready.map(|(index, _)| index)
    }
}

#[derive(Default)]
pub(crate) struct Lanes {
    lanes: BTreeMap<Option<TenantId>, Lane>,
    running: usize,
    /// The one that is running is on its last attempt, so a crash must be its own.
    runs_alone: bool,
    turns: u64,
}

impl Lanes {
    pub fn push_back(&mut self, execution: Execution, due: Instant) {
        self.lanes.entry(execution.tenant.clone()).or_default().waiting.push_back((execution, due));
    }

    /// Puts back an execution that could not start, and holds up its whole lane until `due`.
    pub fn push_front(&mut self, execution: Execution, due: Instant) {
        let lane = self.lanes.entry(execution.tenant.clone()).or_default();
        lane.waiting.push_front((execution, due));
        lane.waiting.iter_mut().for_each(|(_, own)| *own = due.max(*own));
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Execution) -> bool) {
        for lane in self.lanes.values_mut() {
            lane.waiting.retain(|(execution, _)| is_kept(execution));
        }
    }

    /// One that has crashed before lets others go first for a while, in case it crashes again.
    pub fn start_next(&mut self, now: Instant) -> Option<Execution> {
        if self.running == MOST_AT_ONCE || self.runs_alone {
            return None;
        }
        if let Some((tenant, index)) = self.overdue_suspect(now) {
            let is_last_attempt = self.lanes[&tenant].waiting[index].0.is_on_last_attempt();
            // Nothing else starts until it can have the process to itself.
            return if is_last_attempt && self.running > 0 { None } else { self.start(&tenant, index) };
        }
        let mut next = self.next_in_turn(now, false);
        if next.is_none() && self.running == 0 {
            next = self.next_in_turn(now, true);
        }
        let (tenant, index) = next?;
        self.start(&tenant, index)
    }

    fn overdue_suspect(&self, now: Instant) -> Option<(Option<TenantId>, usize)> {
        self.lanes.iter().find_map(|(tenant, lane)| {
            let index = lane.first_ready(now, true)?;
            let (_, due) = lane.waiting[index];
            (due + LONGEST_DEFERRAL <= now).then(|| (tenant.clone(), index))
        })
    }

    fn next_in_turn(&self, now: Instant, is_suspect: bool) -> Option<(Option<TenantId>, usize)> {
        let ready = self
            .lanes
            .iter()
            .filter_map(|(tenant, lane)| Some((lane.last_turn, tenant, lane.first_ready(now, is_suspect)?)));
        let (_, tenant, index) = ready.min()?;
        Some((tenant.clone(), index))
    }

    fn start(&mut self, tenant: &Option<TenantId>, index: usize) -> Option<Execution> {
        let lane = self.lanes.get_mut(tenant)?;
        let (execution, _) = lane.waiting.remove(index)?;
        self.turns += 1;
        lane.last_turn = self.turns;
        lane.is_running = true;
        self.running += 1;
        self.runs_alone = execution.is_on_last_attempt();
        Some(execution)
    }

    pub fn end_turn(&mut self, execution: &Execution) {
        if let Some(lane) = self.lanes.get_mut(&execution.tenant) {
            lane.is_running = false;
        }
        self.running -= 1;
        self.runs_alone = false;
    }

    pub fn is_empty(&self) -> bool {
        self.running == 0 && self.lanes.values().all(|lane| lane.waiting.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::stage::{Entry, Message};
    use fleet_pipeline::routing::Position;

    use super::*;
    use crate::execution::MOST_CRASHES;

    /// A name's first letter is its tenant.
    fn lanes(executions: &[(&str, u32)]) -> Lanes {
        let mut lanes = Lanes::default();
        for (name, crashes) in executions {
            let position = Position::start(Message::new(Entry::Landing, String::new()));
            let execution = Execution {
                name: name.to_string(),
                tenant: name[..1].parse().ok(),
                position,
                crashes: *crashes,
            };
            lanes.push_back(execution, Instant::now());
        }
        lanes
    }

    /// Starts all that may start, and then ends them all.
    fn round(lanes: &mut Lanes) -> Vec<String> {
        let started: Vec<Execution> = std::iter::from_fn(|| lanes.start_next(Instant::now())).collect();
        started.iter().for_each(|execution| lanes.end_turn(execution));
        started.into_iter().map(|execution| execution.name).collect()
    }

    #[test]
    fn tenants_take_turns_and_each_keeps_its_order() {
        let mut lanes = lanes(&["a1", "a2", "a3", "b1", "b2", "c1", "d1", "d2", "e1"].map(|name| (name, 0)));
        assert_eq!(round(&mut lanes), ["a1", "b1", "c1", "d1"]);
        assert_eq!(round(&mut lanes), ["e1", "a2", "b2", "d2"]);
        assert_eq!(round(&mut lanes), ["a3"]);
        assert!(lanes.is_empty());
    }

    #[test]
    fn one_that_has_crashed_goes_last_and_has_its_last_attempt_alone() {
        let mut lanes = lanes(&[("a1", MOST_CRASHES - 1), ("a2", 0), ("b1", 0)]);
        assert_eq!(round(&mut lanes), ["a2", "b1"]);
        let last_attempt = lanes.start_next(Instant::now()).unwrap();
        let newcomer = Execution { tenant: "c".parse().ok(), crashes: 0, ..last_attempt.clone() };
        lanes.push_back(newcomer, Instant::now());
        assert!(lanes.start_next(Instant::now()).is_none());
        lanes.end_turn(&last_attempt);
        assert!(lanes.start_next(Instant::now()).is_some());
    }

    #[test]
    fn steady_work_does_not_hold_back_a_crashed_one_for_ever() {
        for (crashes, starts_beside_another) in [(1, true), (MOST_CRASHES - 1, false)] {
            let mut lanes = lanes(&[("a1", crashes), ("b1", 0), ("c1", 0)]);
            let other = lanes.start_next(Instant::now()).unwrap();
            let later = Instant::now() + LONGEST_DEFERRAL;
            if !starts_beside_another {
                assert!(lanes.start_next(later).is_none());
                lanes.end_turn(&other);
            }
            assert_eq!(lanes.start_next(later).unwrap().name, "a1");
        }
    }

    #[test]
    fn one_that_waits_is_not_tried_again_before_a_crashed_one_of_its_tenant() {
        let mut lanes = lanes(&[("a1", 1), ("a2", 0)]);
        let mut waiting = lanes.start_next(Instant::now()).unwrap();
        assert_eq!(waiting.name, "a2");
        lanes.end_turn(&waiting);
        waiting.position.message.waits = 1;
        lanes.push_back(waiting, Instant::now());
        assert_eq!(round(&mut lanes), ["a1"]);
        assert_eq!(round(&mut lanes), ["a2"]);
    }
}
