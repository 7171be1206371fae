//! Describes an execution that the scheduler has taken from the queue.

use fleet_model::TenantId;
use fleet_pipeline::routing::Position;

/// After this many crashes in one stage, an execution is set aside for an operator.
pub const MAX_CRASHES: u32 = 3;

#[derive(Debug, Clone)]
pub struct Execution {
    pub name: String,
    /// This is `None` if the execution's key names no tenant.
    pub tenant: Option<TenantId>,
    /// The stage that its next turn starts with.
    pub position: Position,
    /// How often a process has ended during the execution, as far as the scheduler knows.
    pub crashes: u32,
}

impl Execution {
    pub fn has_crashed(&self) -> bool {
        self.crashes > 0
    }

    /// Returns whether its present stage has asked to wait at least once.
    pub fn has_waited(&self) -> bool {
        self.position.message.waits > 0
    }

    pub fn is_on_last_attempt(&self) -> bool {
        self.crashes + 1 >= MAX_CRASHES
    }
}
