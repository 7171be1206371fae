//! Builds the adapters for one deployed stack.
//!
//! A Lambda function reads the stack's settings from its environment. A person's command reads the same
//! settings from the stack's CloudFormation outputs.

use std::collections::HashMap;
use std::sync::Arc;

use fleet_etl::{DatabaseRoles, RedshiftAccess, Warehouse, WarehouseAddress};
use fleet_pipeline::Pipeline;
use fleet_service::Fleet;
use fleet_store::records::Retention;
use fleet_store::{Error, Notices, Registry, Result, Services, Settings, SystemClock};
use jiff::SignedDuration;

use crate::dynamodb::Table;
use crate::errors::request_error;
use crate::glue::Catalog;
use crate::notices::AwsNotices;
use crate::redshift::{Login, Members, Redshift, SetupStep, setup_steps};
use crate::s3::Bucket;
use crate::sdk::{CONFIG, block_on};
use crate::step_functions::StateMachine;

/// Pairs each output of the stack with the environment variable that holds the same value in a function.
const OUTPUTS: [(&str, &str); 19] = [
    ("BucketName", "FLEET_BUCKET"),
    ("TableName", "FLEET_TABLE"),
    ("StateMachineArn", "FLEET_STATE_MACHINE_ARN"),
    ("Warehouse", "FLEET_WAREHOUSE"),
    ("WarehouseDatabase", "FLEET_WAREHOUSE_DATABASE"),
    ("WarehouseRoleArn", "FLEET_WAREHOUSE_ROLE_ARN"),
    ("WarehouseSecretArn", "FLEET_WAREHOUSE_SECRET_ARN"),
    ("WarehouseKeyArn", "FLEET_WAREHOUSE_KEY_ARN"),
    ("WarehouseReaderRoles", "FLEET_WAREHOUSE_READER_ROLES"),
    ("WarehouseOperatorRoles", "FLEET_WAREHOUSE_OPERATOR_ROLES"),
    ("EventBusName", "FLEET_EVENT_BUS"),
    ("ReviewTopicArn", "FLEET_REVIEW_TOPIC_ARN"),
    ("ApprovalAlarmHours", "FLEET_APPROVAL_ALARM_HOURS"),
    ("AllowPrivateWebhooks", "FLEET_ALLOW_PRIVATE_WEBHOOKS"),
    ("ConsoleUrl", "FLEET_CONSOLE_URL"),
    ("MailFrom", "FLEET_MAIL_FROM"),
    ("QuarantineDays", "FLEET_QUARANTINE_DAYS"),
    ("ProfilingDays", "FLEET_PROFILING_DAYS"),
    ("ValidationDays", "FLEET_VALIDATION_DAYS"),
];

/// The settings of one stack, each under the name of its environment variable.
pub struct Deployment {
    variables: HashMap<String, String>,
    /// All of the stack's outputs, for what only a person's command needs. A function has none.
    outputs: HashMap<String, String>,
}

impl Deployment {
    /// Reads the settings from the process's `FLEET_*` variables.
    pub fn from_environment() -> Self {
        let variables = std::env::vars().filter(|(name, _)| name.starts_with("FLEET_")).collect();
        Self { variables, outputs: HashMap::new() }
    }

    /// Reads the settings from the outputs of the CloudFormation stack `name`.
    pub fn of_stack(name: &str) -> Result<Self> {
        let request = aws_sdk_cloudformation::Client::new(&CONFIG).describe_stacks().stack_name(name);
        let response = block_on(request.send())
            .map_err(|error| request_error(format_args!("finding the stack {name}"), error))?;

        let mut variables = HashMap::from([("FLEET_STACK".to_owned(), name.to_owned())]);
        let mut outputs = HashMap::new();
        for output in response.stacks().iter().flat_map(|stack| stack.outputs()) {
            let Some(key) = output.output_key() else { continue };
            let Some(value) = output.output_value() else { continue };
            if let Some(variable) = variable_for_output(key) {
                variables.insert(variable.to_owned(), value.to_owned());
            }
            outputs.insert(key.to_owned(), value.to_owned());
        }

        if !variables.contains_key("FLEET_TABLE") {
            return Err(Error::Invalid(format!(
                "The stack {name} is not a Fleet stack, or has not finished deploying."
            )));
        }
        Ok(Self { variables, outputs })
    }

    /// Returns a setting. An empty value counts as not set.
    pub fn optional(&self, name: &str) -> Option<&str> {
        let value = self.variables.get(name)?;
        if value.is_empty() { None } else { Some(value.as_str()) }
    }

    /// Returns a setting, or a fault if it is not set.
    pub fn required(&self, name: &str) -> Result<&str> {
        self.optional(name).ok_or_else(|| Error::Fault(format!("{name} is not set")))
    }

    /// Returns an optional setting that must be a whole number.
    pub fn number(&self, name: &str) -> Result<Option<u32>> {
        let Some(text) = self.optional(name) else { return Ok(None) };
        match text.parse() {
            Ok(number) => Ok(Some(number)),
            Err(_) => Err(Error::Fault(format!("{name} is not a whole number"))),
        }
    }

    /// Returns the items of a setting that separates them by commas.
    fn list(&self, name: &str) -> Vec<String> {
        match self.optional(name) {
            Some(text) => text.split(',').map(str::to_owned).collect(),
            None => Vec::new(),
        }
    }

    pub(crate) fn output(&self, key: &str) -> Result<&str> {
        let value =
            self.outputs.get(key).ok_or_else(|| Error::Fault(format!("the stack has no output {key}")))?;
        Ok(value)
    }

    /// Returns the stack's name.
    pub fn stack(&self) -> Result<&str> {
        self.required("FLEET_STACK")
    }

    pub fn bucket(&self) -> Result<Bucket> {
        self.required("FLEET_BUCKET").map(Bucket::new)
    }

    pub fn table(&self) -> Result<Table> {
        self.required("FLEET_TABLE").map(Table::new)
    }

    pub fn notices(&self) -> Result<Box<dyn Notices>> {
        let stack = self.stack()?;
        let event_bus = self.required("FLEET_EVENT_BUS")?;
        let review_topic_arn = self.required("FLEET_REVIEW_TOPIC_ARN")?;
        let mail_from = self.optional("FLEET_MAIL_FROM");
        Ok(Box::new(AwsNotices::new(stack, event_bus, review_topic_arn, mail_from)))
    }

    pub fn services(&self) -> Result<Services> {
        let state_machine_arn = self.optional("FLEET_STATE_MACHINE_ARN").map(str::to_owned);
        Ok(Services {
            objects: Arc::new(self.bucket()?),
            registry: Registry::new(Arc::new(self.table()?), Arc::new(SystemClock)),
            executions: Arc::new(StateMachine::new(state_machine_arn)),
            settings: self.settings()?,
        })
    }

    pub fn pipeline(&self) -> Result<Pipeline> {
        let warehouse = self.redshift()?.map(|redshift| Arc::new(redshift) as Arc<dyn Warehouse>);
        let services = self.services()?;
        Ok(Pipeline::new(services, warehouse))
    }

    pub fn fleet(&self) -> Result<Fleet> {
        Ok(Fleet::new(self.pipeline()?))
    }

    fn settings(&self) -> Result<Settings> {
        let mut settings = Settings {
            tenant_concurrency: self.number("FLEET_TENANT_CONCURRENCY")?,
            entity_concurrency: self.number("FLEET_ENTITY_CONCURRENCY")?,
            allows_private_webhooks: self.optional("FLEET_ALLOW_PRIVATE_WEBHOOKS") == Some("1"),
            ..Settings::default()
        };
        if let Some(seconds) = self.number("FLEET_FILE_WAIT_SECONDS")? {
            settings.file_wait = SignedDuration::from_secs(i64::from(seconds));
        }
        if let Some(hours) = self.number("FLEET_APPROVAL_ALARM_HOURS")? {
            settings.approval_alarm = SignedDuration::from_hours(i64::from(hours));
        }
        settings.retention = Retention {
            quarantine_days: self.number("FLEET_QUARANTINE_DAYS")?,
            profiling_days: self.number("FLEET_PROFILING_DAYS")?,
            validation_days: self.number("FLEET_VALIDATION_DAYS")?,
            audit: Vec::new(),
        };
        Ok(settings)
    }

    /// Returns `None` if the settings name no warehouse.
    pub fn redshift(&self) -> Result<Option<Redshift>> {
        let Some(address) = self.optional("FLEET_WAREHOUSE") else { return Ok(None) };
        Ok(Some(Redshift {
            client: aws_sdk_redshiftdata::Client::new(&CONFIG),
            default_address: address.parse()?,
            other_databases: self.other_databases()?,
            admin_database: self.required("FLEET_WAREHOUSE_DATABASE")?.into(),
            access: RedshiftAccess {
                role_arn: self.optional("FLEET_WAREHOUSE_ROLE_ARN").unwrap_or_default().into(),
                key_arn: self.optional("FLEET_WAREHOUSE_KEY_ARN").map(str::to_owned),
            },
            roles: DatabaseRoles {
                readers: self.list("FLEET_WAREHOUSE_READER_ROLES"),
                operators: self.list("FLEET_WAREHOUSE_OPERATOR_ROLES"),
            },
            secret_arn: self.optional("FLEET_WAREHOUSE_SECRET_ARN").map(str::to_owned),
            bucket: self.bucket()?,
            catalog: Catalog::new(self.stack()?),
        }))
    }

    /// Reads an output such as `workgroup/main=1,cluster/overflow=3`.
    fn other_databases(&self) -> Result<Vec<(WarehouseAddress, u32)>> {
        let Some(text) = self.outputs.get("WarehouseOtherDatabases") else { return Ok(Vec::new()) };
        let malformed = || Error::Fault(format!("the output WarehouseOtherDatabases cannot be read: {text}"));
        let mut counts = Vec::new();
        for item in text.split(',') {
            let (address, count) = item.split_once('=').ok_or_else(malformed)?;
            counts.push((address.parse()?, count.parse().map_err(|_| malformed())?));
        }
        Ok(counts)
    }

    /// The one-time set-up of one of the stack's warehouses. With a secret, this asks Redshift who its user is.
    pub fn warehouse_setup(
        &self,
        redshift: &Redshift,
        address: &WarehouseAddress,
        members: &Members,
    ) -> Result<Vec<SetupStep>> {
        let login = match redshift.secret_for(address) {
            Some(_) => Login::Secret { user: redshift.current_user(address)? },
            None => Login::Iam {
                loader: self.output("WarehouseLoaderUser")?.into(),
                purger: self.output("WarehousePurgeUser")?.into(),
            },
        };
        // With a secret, the console logs in as the loader.
        let console = self.outputs.get("WarehouseConsoleUser").filter(|_| matches!(login, Login::Iam { .. }));
        let operators = members.operators.iter().chain(console).cloned().collect();
        let members = Members { readers: members.readers.clone(), operators };
        setup_steps(&login, &redshift.access.role_arn, &redshift.roles, &members)
    }
}

fn variable_for_output(output_key: &str) -> Option<&'static str> {
    for (key, variable) in OUTPUTS {
        if key == output_key {
            return Some(variable);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn deployment_with(name: &str, value: &str) -> Deployment {
        Deployment {
            variables: HashMap::from([(name.to_owned(), value.to_owned())]),
            outputs: HashMap::new(),
        }
    }

    #[test]
    fn an_empty_setting_counts_as_not_set() {
        let deployment = deployment_with("FLEET_X", "");
        assert_eq!(deployment.optional("FLEET_X"), None);
        assert_eq!(deployment.number("FLEET_X").unwrap(), None);
        assert_eq!(deployment.required("FLEET_X").unwrap_err().to_string(), "FLEET_X is not set");
    }

    #[test]
    fn a_number_must_be_whole_and_not_negative() {
        assert_eq!(deployment_with("FLEET_X", "7").number("FLEET_X").unwrap(), Some(7));
        for text in ["-1", "1.5", "many"] {
            let error = deployment_with("FLEET_X", text).number("FLEET_X").unwrap_err();
            assert_eq!(error.to_string(), "FLEET_X is not a whole number", "{text}");
        }
    }
}
