//! Describes what goes wrong in a run, and how often.

/// How one call to a port fails. The caller always sees an outage.
#[derive(Debug, Clone, Copy)]
pub struct Fault {
    /// The call is carried out, and only its reply is lost.
    pub takes_effect: bool,
    /// The process makes no further call.
    pub kills_process: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct PlannedFault {
    /// Writes are numbered from 0, across all processes.
    pub write_number: usize,
    pub fault: Fault,
}

/// Under the default plan, nothing goes wrong.
#[derive(Debug, Clone, Default)]
pub struct FaultPlan {
    pub planned: Option<PlannedFault>,
    /// The chance that a call fails.
    pub failure_chance: f64,
    /// The chance that another process may run before a call.
    pub switch_chance: f64,
    /// The chance that an event or an execution comes twice.
    pub duplicate_chance: f64,
    /// The chance that the event for a new object never comes.
    pub loss_chance: f64,
}

impl FaultPlan {
    pub fn fault_at(&self, write_number: usize) -> Option<Fault> {
        match self.planned {
            Some(planned) if planned.write_number == write_number => Some(planned.fault),
            _ => None,
        }
    }
}
