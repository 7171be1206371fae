//! The order of the stages. The embedded runner follows these functions, and a test holds the state machine to them.

use fleet_model::stage::{Entry, Message, Outcome, Stage};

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

fn first_stage(entry: Entry) -> Stage {
    match entry {
        Entry::Landing => Stage::ManifestCheck,
        Entry::Profile => Stage::Profile,
        Entry::Raw => Stage::ConvertToParquet,
    }
}

fn next_stage(stage: Stage) -> Option<Stage> {
    let index = STAGES.iter().position(|known| *known == stage)?;
    STAGES.get(index + 1).copied()
}

/// Where an execution stands: the stage that it runs next, and the message for that stage.
#[derive(Debug, Clone, PartialEq)]
pub struct Position {
    pub stage: Stage,
    pub message: Message,
}

impl Position {
    pub fn start(message: Message) -> Self {
        Self { stage: first_stage(message.entry), message }
    }

    /// Says where `outcome` leads, and after how many seconds. Returns None if the execution has ended.
    pub fn after(&self, outcome: &Outcome) -> Option<(Self, u32)> {
        match outcome.clone() {
            Outcome::Continue { message } => Some((Self { stage: next_stage(self.stage)?, message }, 0)),
            Outcome::Wait { message, seconds } => Some((Self { stage: self.stage, message }, seconds)),
            Outcome::Park | Outcome::Refuse { .. } | Outcome::Done => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::ReasonCode;
    use serde_json::{Value, json};

    use super::*;

    fn state(name: &Value) -> Value {
        let definition: Value =
            serde_json::from_str(include_str!("../../../statemachine/fleet.asl.json")).unwrap();
        definition["States"][name.as_str().unwrap()].clone()
    }

    /// The name of the state that a Choice state goes to, if its input has this value in this field.
    fn choose(state: &Value, field: &str, value: &Value) -> Value {
        let condition = format!("{{% $states.input.{field} = '{}' %}}", value.as_str().unwrap());
        match state["Choices"].as_array().unwrap().iter().find(|choice| choice["Condition"] == condition) {
            Some(choice) => choice["Next"].clone(),
            None => state["Default"].clone(),
        }
    }

    #[test]
    fn the_state_machine_starts_each_entry_at_its_stage() {
        for entry in [Entry::Landing, Entry::Profile, Entry::Raw] {
            assert_eq!(choose(&state(&json!("entry")), "entry", &json!(entry)), first_stage(entry).name());
        }
    }

    #[test]
    fn the_state_machine_follows_each_outcome_as_the_embedded_runner_does() {
        let message = Message::new(Entry::Landing, "key".into());
        let refusal = Outcome::Refuse { reason_code: ReasonCode::UnreadableFile };
        let outcomes = [message.onward(), message.wait(Value::Null), Outcome::Park, refusal, Outcome::Done];
        for stage in STAGES {
            let task = state(&json!(stage.name()));
            assert_eq!(task["Catch"][0]["Next"], "record-failure");
            assert_eq!(task["Catch"][0]["Output"]["stage"], stage.name());

            let position = Position { stage, message: message.clone() };
            for outcome in &outcomes {
                let mut target = choose(&state(&task["Next"]), "outcome", &json!(outcome)["outcome"]);
                if state(&target)["Type"] == "Wait" {
                    target = state(&target)["Next"].clone();
                }
                let expected = position.after(outcome).map_or("settled", |(next, _)| next.stage.name());
                assert_eq!(target, expected, "{stage} {outcome:?}");
            }
        }
    }
}
