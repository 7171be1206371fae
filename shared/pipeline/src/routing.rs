//! The order of the stages. The embedded runner follows this table, and a test holds the state machine to it.

use fleet_model::stage::{Entry, Message, Outcome, Stage};

pub const ENTRIES: [(Entry, Stage); 3] = [
    (Entry::Landing, Stage::ManifestCheck),
    (Entry::Profile, Stage::Profile),
    (Entry::Raw, Stage::ConvertToParquet),
];

/// Each stage goes on to the one after it.
pub const STAGES: [Stage; 7] = [
    Stage::ManifestCheck,
    Stage::Profile,
    Stage::ResolveSchema,
    Stage::Validate,
    Stage::Publish,
    Stage::ConvertToParquet,
    Stage::LoadWarehouse,
];

pub fn next(stage: Stage) -> Option<Stage> {
    STAGES.into_iter().skip_while(|known| *known != stage).nth(1)
}

/// Where an execution stands.
#[derive(Debug, Clone, PartialEq)]
pub struct Position {
    pub stage: Stage,
    pub message: Message,
}

impl Position {
    pub fn start(message: Message) -> Self {
        let entry = ENTRIES.into_iter().find(|(entry, _)| *entry == message.entry);
        Self { stage: entry.map_or(STAGES[0], |(_, stage)| stage), message }
    }

    /// Where `outcome` leads, and after how many seconds. None when the execution has ended.
    pub fn after(&self, outcome: &Outcome) -> Option<(Self, u32)> {
        match outcome.clone() {
            Outcome::Continue { message } => Some((Self { stage: next(self.stage)?, message }, 0)),
            Outcome::Wait { message, seconds } => Some((Self { stage: self.stage, message }, seconds)),
            Outcome::Park | Outcome::Refuse { .. } | Outcome::Done => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn state(name: &str) -> Value {
        let definition: Value =
            serde_json::from_str(include_str!("../../../statemachine/fleet.asl.json")).unwrap();
        definition["States"][name].clone()
    }

    fn choice(state: &Value, field: &str, value: &Value) -> Value {
        let condition = format!("{{% $states.input.{field} = '{}' %}}", value.as_str().unwrap());
        let found =
            state["Choices"].as_array().unwrap().iter().find(|choice| choice["Condition"] == condition);
        found.map_or(state["Default"].clone(), |choice| choice["Next"].clone())
    }

    #[test]
    fn the_state_machine_follows_the_table() {
        for (entry, stage) in ENTRIES {
            assert_eq!(choice(&state("entry"), "entry", &json!(entry)), stage.name());
        }
        let message = Message::new(Entry::Landing, "key".into());
        for stage in STAGES {
            let (task, position) = (state(stage.name()), Position { stage, message: message.clone() });
            assert_eq!(task["Catch"][0]["Next"], "record-failure");
            assert_eq!(task["Catch"][0]["Output"]["stage"], stage.name());
            let refuse = Outcome::Refuse { reason_code: fleet_model::ReasonCode::UnreadableFile };
            for outcome in [message.onward(), message.wait(Value::Null), Outcome::Park, refuse, Outcome::Done]
            {
                let mut target =
                    choice(&state(task["Next"].as_str().unwrap()), "outcome", &json!(outcome)["outcome"]);
                if state(target.as_str().unwrap())["Type"] == "Wait" {
                    target = state(target.as_str().unwrap())["Next"].clone();
                }
                let expected =
                    position.after(&outcome).map_or("settled", |(position, _)| position.stage.name());
                assert_eq!(target, expected, "{stage} {outcome:?}");
            }
        }
    }
}
