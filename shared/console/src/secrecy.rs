//! What is kept from a viewer. A value is hidden if any version of its dataset calls its column sensitive,
//! since an upload may be older than the contract that says so.

use std::collections::HashSet;

use fleet_model::contract::Contract;
use fleet_model::names::comparable;
use fleet_model::report::ErrorGroup;
use fleet_model::{Dataset, TenantId};
use fleet_store::records::{Grant, SchemaVersion};
use fleet_tabular::MASK;
use serde_json::Value;

use crate::call::Call;
use crate::problem::Result;

#[derive(Default)]
pub struct Secrecy {
    sensitive: HashSet<String>,
    /// A sentence about a file may quote any part of it.
    pub hides_messages: bool,
}

impl Secrecy {
    /// Hides nothing from an approver, nor from the customer who sent the values.
    pub fn for_caller(call: &Call, tenant: &TenantId, dataset: &Dataset) -> Result<Self> {
        if call.grant() == Some(Grant::Viewer) {
            Self::of_dataset(call, tenant, dataset)
        } else {
            Ok(Self::default())
        }
    }

    pub fn of_dataset(call: &Call, tenant: &TenantId, dataset: &Dataset) -> Result<Self> {
        let mut contracts: Vec<Contract> = Vec::new();
        for version in call.registry().all::<SchemaVersion>(&SchemaVersion::all_of(tenant, Some(dataset)))? {
            contracts.push(call.pipeline().onboarding.contract(&version.id, &version.contract)?);
        }
        let columns = || contracts.iter().flat_map(|contract| &contract.columns);
        let targets: HashSet<&String> =
            columns().filter(|column| column.sensitive).map(|column| &column.target_name).collect();
        let sensitive: HashSet<String> = columns()
            .filter(|column| targets.contains(&column.target_name))
            .map(|column| comparable(&column.source_name))
            .collect();
        Ok(Self { hides_messages: contracts.is_empty() || !sensitive.is_empty(), sensitive })
    }

    pub fn hides(&self, source_name: &str) -> bool {
        self.sensitive.contains(&comparable(source_name))
    }

    pub fn message<'a>(&self, text: &'a str) -> &'a str {
        if self.hides_messages {
            "The details may quote a sensitive value, so only an approver sees them."
        } else {
            text
        }
    }

    pub fn mask_groups(&self, groups: &mut [ErrorGroup]) {
        let is_hidden = |group: &&mut ErrorGroup| {
            group.column.as_deref().map_or(self.hides_messages, |name| self.hides(name))
        };
        groups.iter_mut().filter(is_hidden).for_each(|group| group.examples.clear());
    }

    /// For a line of `rejected-rows.jsonl`. In a malformed row, a value may have slid into any column.
    pub fn mask_row(&self, row: &mut Value) {
        let errors = row["errors"].as_array_mut().into_iter().flatten();
        let mut is_malformed = false;
        for error in errors {
            is_malformed |= error["column"].is_null();
            if error["value"].is_string() && error["column"].as_str().is_some_and(|name| self.hides(name)) {
                (error["value"], error["expected"]) = (MASK.into(), "what the contract says".into());
            }
        }
        for (name, value) in row["values"].as_object_mut().into_iter().flatten() {
            if self.hides(name) || is_malformed && self.hides_messages {
                *value = MASK.into();
            }
        }
    }
}
