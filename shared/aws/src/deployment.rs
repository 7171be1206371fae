//! Wires the adapters to one stack. A function learns of it from its environment, and a person's
//! command from the stack's outputs.

use std::collections::HashMap;
use std::sync::Arc;

use fleet_etl::Warehouse;
use fleet_pipeline::Pipeline;
use fleet_store::records::Retention;
use fleet_store::{Error, Notices, Registry, Result, Services, Settings, SystemClock};
use jiff::SignedDuration;

use crate::glue::Catalog;
use crate::notices::Bus;
use crate::redshift::{self, Redshift};
use crate::sdk::{CONFIG, block_on, failed};
use crate::step_functions::StateMachine;
use crate::{Bucket, Table};

/// Each output of the stack, and the variable that holds the same in a function.
const OUTPUTS: [(&str, &str); 16] = [
    ("BucketName", "FLEET_BUCKET"),
    ("TableName", "FLEET_TABLE"),
    ("StateMachineArn", "FLEET_STATE_MACHINE_ARN"),
    ("Warehouse", "FLEET_WAREHOUSE"),
    ("WarehouseDatabase", "FLEET_WAREHOUSE_DATABASE"),
    ("WarehouseRoleArn", "FLEET_WAREHOUSE_ROLE_ARN"),
    ("WarehouseSecretArn", "FLEET_WAREHOUSE_SECRET_ARN"),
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

pub struct Deployment(HashMap<String, String>);

impl Deployment {
    pub fn from_environment() -> Self {
        Self(std::env::vars().filter(|(name, _)| name.starts_with("FLEET_")).collect())
    }

    pub fn of_stack(name: &str) -> Result<Self> {
        let described =
            block_on(aws_sdk_cloudformation::Client::new(&CONFIG).describe_stacks().stack_name(name).send());
        let described = described.map_err(|error| failed(format_args!("finding the stack {name}"), error))?;
        let mut values = HashMap::from([("FLEET_STACK".to_owned(), name.to_owned())]);
        for output in described.stacks().iter().flat_map(|stack| stack.outputs()) {
            let variable = OUTPUTS.iter().find(|(key, _)| output.output_key() == Some(key));
            values.extend(
                variable
                    .zip(output.output_value())
                    .map(|((_, variable), value)| ((*variable).into(), value.into())),
            );
        }
        match values.contains_key("FLEET_TABLE") {
            true => Ok(Self(values)),
            false => Err(Error::Invalid(format!(
                "The stack {name} is not a Fleet stack, or has not finished deploying."
            ))),
        }
    }

    pub fn optional(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        self.optional(name).ok_or_else(|| Error::Fault(format!("{name} is not set")))
    }

    pub fn number(&self, name: &str) -> Result<Option<u32>> {
        self.optional(name)
            .map(|text| text.parse().map_err(|_| Error::Fault(format!("{name} is not a whole number"))))
            .transpose()
    }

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
        Ok(Box::new(Bus::new(
            self.stack()?,
            self.required("FLEET_EVENT_BUS")?,
            self.required("FLEET_REVIEW_TOPIC_ARN")?,
            self.optional("FLEET_MAIL_FROM"),
        )))
    }

    pub fn services(&self) -> Result<Services> {
        let usual = Settings::default();
        let seconds = |name, unit: i64| {
            Ok::<_, Error>(self.number(name)?.map(|count| SignedDuration::from_secs(i64::from(count) * unit)))
        };
        Ok(Services {
            objects: Arc::new(self.bucket()?),
            registry: Registry::new(Arc::new(self.table()?), Arc::new(SystemClock)),
            executions: Arc::new(StateMachine::new(
                self.optional("FLEET_STATE_MACHINE_ARN").map(str::to_owned),
            )),
            settings: Settings {
                tenant_concurrency: self.number("FLEET_TENANT_CONCURRENCY")?,
                file_wait: seconds("FLEET_FILE_WAIT_SECONDS", 1)?.unwrap_or(usual.file_wait),
                approval_alarm: seconds("FLEET_APPROVAL_ALARM_HOURS", 3600)?.unwrap_or(usual.approval_alarm),
                allows_private_webhooks: self.optional("FLEET_ALLOW_PRIVATE_WEBHOOKS") == Some("1"),
                retention: Retention {
                    quarantine_days: self.number("FLEET_QUARANTINE_DAYS")?,
                    profiling_days: self.number("FLEET_PROFILING_DAYS")?,
                    validation_days: self.number("FLEET_VALIDATION_DAYS")?,
                    audit: Vec::new(),
                },
            },
        })
    }

    pub fn pipeline(&self) -> Result<Pipeline> {
        let Some(address) = self.optional("FLEET_WAREHOUSE") else {
            return Ok(Pipeline::new(self.services()?, None));
        };
        let warehouse: Arc<dyn Warehouse> = Arc::new(Redshift {
            client: redshift::client(),
            address: address.parse()?,
            database: self.required("FLEET_WAREHOUSE_DATABASE")?.into(),
            role: self.optional("FLEET_WAREHOUSE_ROLE_ARN").unwrap_or_default().into(),
            secret: self.optional("FLEET_WAREHOUSE_SECRET_ARN").map(str::to_owned),
            bucket: self.bucket()?,
            catalog: Catalog::new(self.stack()?),
        });
        Ok(Pipeline::new(self.services()?, Some(warehouse)))
    }
}
