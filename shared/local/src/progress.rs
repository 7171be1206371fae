//! Tells a command how far its executions have come, for a progress bar.

use fleet_model::stage::Stage;
use fleet_pipeline::Ids;
use fleet_pipeline::routing::{Position, STAGES};

/// This is called at the start of each stage.
pub type OnProgress<'a> = &'a dyn Fn(&Progress);

pub struct Progress<'a> {
    pub(crate) position: &'a Position,
    /// How many executions have ended.
    pub ended: usize,
    /// How many executions have been found so far.
    pub found: usize,
}

impl Progress<'_> {
    pub fn stage(&self) -> Stage {
        self.position.stage
    }

    /// The id of the upload or batch whose stage has begun.
    pub fn subject(&self) -> Option<String> {
        let ids = Ids::of(&self.position.message).ok()?;
        match ids.upload {
            Some(upload) => Some(upload.to_string()),
            None => Some(ids.batch?.to_string()),
        }
    }

    /// Counts every execution as all of the stages, whether or not it needs them.
    pub fn stages_done(&self) -> usize {
        self.ended * STAGES.len() + STAGES.iter().take_while(|stage| **stage != self.stage()).count()
    }

    pub fn stages_in_all(&self) -> usize {
        self.found * STAGES.len()
    }
}
