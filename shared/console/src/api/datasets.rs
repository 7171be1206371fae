//! The routes that give a customer their datasets' versions, contracts and templates.

use fleet_model::contract::Contract;
use fleet_model::{Dataset, Version};
use fleet_service::records::SchemaStatus;
use fleet_service::{customer, datasets, versions};
use schemars::JsonSchema;
use serde::Serialize;

use crate::call::Call;
use crate::problem::Result;
use crate::response::{Answer, attachment, json};

#[derive(Serialize, JsonSchema)]
pub struct DatasetVersion {
    pub dataset: Dataset,
    pub schema_version: Version,
    /// Pending, Approved, Rejected or Deprecated.
    #[schemars(with = "String")]
    pub status: SchemaStatus,
}

pub fn list(call: &Call) -> Answer {
    let mut listed = Vec::new();
    for version in versions::latest_first(call.fleet(), &call.require_customer()?.tenant_id, None)? {
        listed.push(DatasetVersion {
            dataset: version.id.dataset,
            schema_version: version.id.schema_version,
            status: version.status,
        });
    }
    Ok(json(&listed))
}

pub fn names(call: &Call) -> Answer {
    Ok(json(&datasets::names(call.fleet(), &call.require_customer()?.tenant_id)?))
}

pub fn contract(call: &Call) -> Answer {
    Ok(json(&requested_contract(call)?))
}

pub fn template(call: &Call) -> Answer {
    let workbook = fleet_engine::workbook::template(&requested_contract(call)?)?;
    let dataset: Dataset = call.id("dataset")?;
    Ok(attachment(&format!("{dataset}-template.xlsx"), workbook))
}

fn requested_contract(call: &Call) -> Result<Contract> {
    let version: Option<Version> = call.query.parsed("version")?;
    Ok(customer::contract(call.fleet(), call.require_customer()?, &call.id("dataset")?, version.as_ref())?)
}
