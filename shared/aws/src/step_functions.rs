//! Starts executions on the stack's Step Functions state machine.

use aws_sdk_sfn::Client;
use aws_sdk_sfn::error::ProvideErrorMetadata;
use fleet_model::stage::Message;
use fleet_store::{Error, Executions, Result};

use crate::errors::request_error;
use crate::sdk::{CONFIG, block_on};

pub struct StateMachine {
    client: Client,
    /// A function that starts no executions is not given the ARN.
    arn: Option<String>,
}

impl StateMachine {
    pub fn new(arn: Option<String>) -> Self {
        Self { client: Client::new(&CONFIG), arn }
    }
}

impl Executions for StateMachine {
    fn start(&self, name: &str, message: &Message) -> Result<()> {
        let Some(arn) = &self.arn else {
            return Err(Error::Fault("FLEET_STATE_MACHINE_ARN is not set".into()));
        };

        let input = serde_json::json!(message).to_string();
        let request = self.client.start_execution().state_machine_arn(arn).name(name).input(input);
        match block_on(request.send()) {
            Ok(_) => Ok(()),
            Err(error) if error.code() == Some("ExecutionAlreadyExists") => Ok(()),
            Err(error) => Err(request_error("starting an execution", error)),
        }
    }
}
