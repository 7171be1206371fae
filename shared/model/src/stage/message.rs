//! Defines the message that a stage is given, and the outcome with which it answers.
//!
//! Invariants:
//!
//! - A message holds only pointers, and never a cell's value, because it is kept in the execution's history.
//! - `waits` and `resume` belong to the current stage. The following stage starts without them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ReasonCode;

const MAX_WAIT_SECONDS: u32 = 60;

/// Where an execution starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    /// The execution takes a landing package through every stage, or makes such a package of a file in the inbox.
    Landing,
    /// The execution takes up an upload whose manifest has already been checked.
    Profile,
    /// The execution loads a raw package.
    Raw,
}

/// Tells a stage which package to work on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub entry: Entry,
    /// The key of a file in the inbox, of a landing manifest or, from raw on, of a raw manifest.
    pub key: String,
    /// How often the current stage has asked to wait.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub waits: u32,
    /// What the current stage needs in order to go on after a wait.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub resume: Value,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Message {
    pub fn new(entry: Entry, key: String) -> Self {
        Self { entry, key, waits: 0, resume: Value::Null }
    }

    /// The outcome that passes the same package on to the following stage.
    pub fn onward(&self) -> Outcome {
        Outcome::Continue { message: Self::new(self.entry, self.key.clone()) }
    }

    /// The outcome that asks for the same stage to be called again, after a pause that grows with the waits.
    pub fn wait(&self, resume: Value) -> Outcome {
        let seconds = (1 + self.waits / 2).min(MAX_WAIT_SECONDS);
        let message = Self { waits: self.waits + 1, resume, ..self.clone() };
        Outcome::Wait { message, seconds }
    }
}

/// What a stage decided. A sender's mistake is an outcome; `Err` is kept for faults that are not the sender's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Outcome {
    /// The following stage is to be called with `message`.
    Continue { message: Message },
    /// The same stage is to be called with `message`, after `seconds`.
    Wait { message: Message, seconds: u32 },
    /// The execution ends, and the upload waits until something starts another.
    Park,
    /// The execution ends, because the upload was refused.
    Refuse { reason_code: ReasonCode },
    /// The execution ends, because nothing is left for it to do.
    Done,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn after_waits(waits: u32) -> Message {
        Message { entry: Entry::Raw, key: "k".into(), waits, resume: json!("statement") }
    }

    #[test]
    fn the_pause_grows_with_every_second_wait_up_to_a_minute() {
        for (waits, seconds) in [(0, 1), (1, 1), (2, 2), (117, 59), (118, 60), (1000, 60)] {
            let outcome = after_waits(waits).wait(json!("statement"));
            assert_eq!(outcome, Outcome::Wait { message: after_waits(waits + 1), seconds });
        }
    }

    #[test]
    fn the_following_stage_starts_without_the_waits_of_this_one() {
        let expected = json!({"outcome": "continue", "message": {"entry": "raw", "key": "k"}});
        assert_eq!(json!(after_waits(3).onward()), expected);
    }
}
