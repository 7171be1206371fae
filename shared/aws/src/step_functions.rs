//! Step Functions as the place where executions run.

use aws_sdk_sfn::Client;
use aws_sdk_sfn::error::ProvideErrorMetadata;
use fleet_model::stage::Message;
use fleet_store::{Error, Executions, Result};

use crate::sdk::{CONFIG, block_on, failed};

pub struct StateMachine {
    client: Client,
    /// None in a function that starts no executions.
    arn: Option<String>,
}

impl StateMachine {
    pub fn new(arn: Option<String>) -> Self {
        Self { client: Client::new(&CONFIG), arn }
    }
}

impl Executions for StateMachine {
    fn start(&self, name: &str, message: &Message) -> Result<()> {
        let arn =
            self.arn.as_ref().ok_or_else(|| Error::Fault("FLEET_STATE_MACHINE_ARN is not set".into()))?;
        let request = self.client.start_execution().state_machine_arn(arn).name(name);
        match block_on(request.input(serde_json::json!(message).to_string()).send()) {
            Err(error) if error.code() != Some("ExecutionAlreadyExists") => {
                Err(failed("starting an execution", error))
            }
            _ => Ok(()),
        }
    }
}
