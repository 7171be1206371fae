//! What a folder of files declares, or a deployment has.

use std::collections::BTreeMap;

use fleet_model::contract::{self, Contract};
use fleet_model::models::Model;
use fleet_model::names::FilePattern;
use fleet_model::{CompanyId, Dataset, ModelName, Period, TemplateName, TenantId, Version, to_json};
use fleet_store::records::Policy;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::subject::Subject;
use crate::policies::{PolicyChange, Schedule};
use crate::setting::Setting;

#[derive(Default)]
pub struct Configuration {
    pub(super) models: BTreeMap<ModelName, Model>,
    pub(super) templates: BTreeMap<TemplateName, ContractText>,
    pub(super) tenants: BTreeMap<TenantId, TenantConfiguration>,
}

#[derive(Default)]
pub(super) struct TenantConfiguration {
    pub file: Option<TenantFile>,
    pub datasets: BTreeMap<Dataset, DatasetConfiguration>,
}

#[derive(Default)]
pub(super) struct DatasetConfiguration {
    /// Without this, the dataset's policies stay as they are.
    pub file: Option<DatasetFile>,
    pub contracts: BTreeMap<Version, ContractText>,
}

/// A contract as it is written. It can be completed only once its version is known.
pub(super) struct ContractText(pub Vec<u8>);

/// A tenant, whose id is the name of its folder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = fleet_model::allow_schema_field)]
pub(super) struct TenantFile {
    pub company_id: CompanyId,
    /// `postgres`, `workgroup/NAME` or `cluster/ID`. Without it, a new tenant gets the usual warehouse.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warehouse: Option<String>,
}

/// A dataset's policies, named as the options of `fleet dataset` are. One that is left out is off.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(transform = fleet_model::allow_schema_field)]
pub(super) struct DatasetFile {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub auto_approve: bool,
    /// From 0 to below 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_drop: Option<f64>,
    /// Such as `12h`, `1d` or `1mo`.
    #[serde(skip_serializing_if = "Option::is_none", with = "written_period")]
    #[schemars(with = "Option<String>")]
    pub expect_every: Option<Period>,
    #[serde(skip_serializing_if = "Option::is_none", with = "written_period")]
    #[schemars(with = "Option<String>")]
    pub grace: Option<Period>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelName>,
    /// Globs for the names of files in the inbox.
    #[serde(rename = "match", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<String>")]
    pub file_patterns: Vec<FilePattern>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub hold_repeats: bool,
    /// The order in which new versions are approved, where that is not the order of their numbers. The last one that is
    /// approved gives the table its key and strategy.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub approval_order: Vec<Version>,
    /// The template that each version came from, so that a rollout reaches it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(with = "BTreeMap<String, String>")]
    pub templates: BTreeMap<Version, TemplateName>,
}

/// The registry stores a period in ISO 8601, which few people read.
mod written_period {
    use fleet_model::Period;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    pub fn serialize<S: Serializer>(period: &Option<Period>, serializer: S) -> Result<S::Ok, S::Error> {
        period.map(|period| period.to_string()).serialize(serializer)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Option<Period>, D::Error> {
        let text = Option::<String>::deserialize(deserializer)?;
        text.map(|text| text.parse().map_err(de::Error::custom)).transpose()
    }
}

impl DatasetFile {
    pub fn of(policy: &Policy) -> Self {
        let expected = policy.expected.as_ref();
        Self {
            auto_approve: policy.auto_approve,
            max_drop: policy.max_drop,
            expect_every: expected.map(|expected| expected.every),
            grace: expected.map(|expected| expected.grace).filter(|grace| !grace.is_zero()),
            model: policy.model.clone(),
            file_patterns: policy.file_patterns.clone(),
            hold_repeats: policy.hold_repeats,
            approval_order: Vec::new(),
            templates: BTreeMap::new(),
        }
    }

    /// The policies alone, in the form that [`Self::of`] gives.
    pub fn policies(&self) -> Self {
        Self {
            grace: self.grace.filter(|grace| !grace.is_zero()),
            approval_order: Vec::new(),
            templates: BTreeMap::new(),
            ..self.clone()
        }
    }

    pub fn fault(&self) -> Option<&'static str> {
        if self.max_drop.is_some_and(|share| !(0.0..1.0).contains(&share)) {
            Some("`max_drop`: expected from 0 to below 1")
        } else if self.expect_every.is_some_and(Period::is_zero) {
            Some("`expect_every` cannot be zero. Leave it out")
        } else if self.grace.is_some() && self.expect_every.is_none() {
            Some("`grace` needs `expect_every`")
        } else {
            None
        }
    }

    pub fn as_change(&self) -> PolicyChange {
        let schedule =
            self.expect_every.map(|every| Schedule { every, grace: self.grace.unwrap_or_default() });
        PolicyChange {
            auto_approve: Some(self.auto_approve),
            max_drop: self.max_drop.map_or(Setting::Remove, Setting::Set),
            schedule: schedule.map_or(Setting::Remove, Setting::Set),
            model: self.model.clone().map_or(Setting::Remove, Setting::Set),
            file_patterns: Some(self.file_patterns.clone()),
            hold_repeats: Some(self.hold_repeats),
        }
    }
}

impl ContractText {
    pub fn of(contract: Contract) -> Self {
        Self(to_json(&contract.portable()))
    }

    /// Whether it says just what a stored contract does, however it is laid out.
    pub fn is_same_as(&self, stored: &Self) -> bool {
        let (contract, faults) = contract::read(&self.0);
        faults.is_empty() && Self::of(contract).0 == stored.0
    }
}

impl DatasetConfiguration {
    /// Those that `approval_order` leaves out come last.
    pub fn contracts_in_order(&self) -> Vec<(&Version, &ContractText)> {
        let order = self.file.as_ref().map_or(&[][..], |file| &file.approval_order);
        let mut contracts: Vec<_> = self.contracts.iter().collect();
        contracts.sort_by_key(|(version, _)| {
            (order.iter().position(|listed| listed == *version).unwrap_or(order.len()), version.numbers())
        });
        contracts
    }
}

impl Configuration {
    /// Leaves out the other tenants. With none named, it keeps all.
    pub fn keep_tenants(&mut self, tenants: &[TenantId]) {
        self.tenants.retain(|id, _| tenants.is_empty() || tenants.contains(id));
    }

    pub fn has_tenant(&self, id: &TenantId) -> bool {
        self.tenants.contains_key(id)
    }

    /// All that has a file.
    pub fn subjects(&self) -> Vec<Subject> {
        let mut subjects: Vec<Subject> = self.models.keys().cloned().map(Subject::Model).collect();
        subjects.extend(self.templates.keys().cloned().map(Subject::Template));
        for (id, tenant) in &self.tenants {
            subjects.extend(tenant.file.as_ref().map(|_| Subject::Tenant(id.clone())));
            for (name, dataset) in &tenant.datasets {
                subjects.extend(dataset.file.as_ref().map(|_| Subject::Dataset(id.clone(), name.clone())));
                let contract =
                    |version: &Version| Subject::Contract(id.clone(), name.clone(), version.clone());
                subjects.extend(dataset.contracts.keys().map(contract));
            }
        }
        subjects
    }
}
