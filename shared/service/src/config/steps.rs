//! Takes a deployment to what the files declare: models first, then templates, and then each tenant.

use std::collections::BTreeSet;

use fleet_model::artifacts::Actor;
use fleet_model::contract::{Contract, describe_differences};
use fleet_model::models::Model;
use fleet_model::paths::SchemaKey;
use fleet_model::{Dataset, ModelName, TemplateName, TenantId, Version};
use fleet_schemas::declared;
use fleet_store::records::{SchemaStatus, SchemaVersion, Tenant};
use fleet_store::{Error, Result};
use serde::Serialize;
use serde_json::json;

use super::configuration::{
    Configuration, ContractText, DatasetConfiguration, DatasetFile, TenantConfiguration,
};
use super::pull::pull;
use super::subject::Subject;
use crate::dry_runs::{self, UploadDryRun};
use crate::fleet::Fleet;
use crate::versions::{Approval, BreakingConsent, Scope};
use crate::{models, policies, templates, tenants, versions};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// With none, all tenants are compared.
    pub only_tenants: &'a [TenantId],
    pub scope: Scope,
    /// Whether each changed contract is tried on its version's waiting or recent uploads.
    pub tries_uploads: bool,
    pub actor: &'a Actor,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Add,
    Change,
    /// An upload has proposed the version, and the file's contract takes the place of its draft.
    Approve,
    Amend,
}

pub struct Change {
    pub subject: Subject,
    pub verb: Verb,
    pub details: Vec<String>,
    pub is_breaking: bool,
    pub dry_runs: Vec<UploadDryRun>,
    /// Why it cannot be made.
    pub problem: Option<String>,
}

pub struct Outcome {
    pub changes: Vec<Change>,
    /// What the deployment has, and the files do not. It stays.
    pub not_in_files: Vec<Subject>,
}

/// Says what an apply would do if it were allowed breaking changes, and changes nothing.
pub fn plan(fleet: &Fleet, wanted: &Configuration, options: Options) -> Result<Outcome> {
    take_steps(&fleet.sandbox(), wanted, options, BreakingConsent::by_flag(true))
}

/// A change that cannot be made is reported, and stops no other.
pub fn apply(
    fleet: &Fleet,
    wanted: &Configuration,
    options: Options,
    breaking: BreakingConsent,
) -> Result<Outcome> {
    let outcome = take_steps(fleet, wanted, options, breaking)?;
    // An earlier apply may have died after it stored a model, and before it started the loads that serve it.
    for stored in models::all(fleet)? {
        let subject = Subject::Model(stored.model.name.clone());
        let is_served_above = outcome.changes.iter().any(|change| change.subject == subject);
        if wanted.models.contains_key(&stored.model.name) && !is_served_above {
            models::serve(fleet, &stored, options.actor)?;
        }
    }
    Ok(outcome)
}

fn take_steps(
    fleet: &Fleet,
    wanted: &Configuration,
    options: Options,
    breaking: BreakingConsent,
) -> Result<Outcome> {
    let present = pull(fleet, options.only_tenants)?;
    let mut steps = Steps { fleet, options, breaking, changes: Vec::new() };
    for model in referenced_first(wanted) {
        if present.models.get(&model.name) != Some(model) {
            steps.take(Subject::Model(model.name.clone()), |steps, change| steps.model(model, change))?;
        }
    }
    for (name, text) in &wanted.templates {
        let stored = present.templates.get(name);
        if stored.is_none_or(|stored| !text.is_same_as(stored)) {
            steps.take(Subject::Template(name.clone()), |steps, change| {
                steps.template(name, text, stored, change)
            })?;
        }
    }
    for (id, tenant) in &wanted.tenants {
        steps.tenant(id, tenant, present.tenants.get(id).unwrap_or(&TenantConfiguration::default()))?;
    }

    let declared: BTreeSet<Subject> = wanted.subjects().into_iter().collect();
    let not_in_files = present.subjects().into_iter().filter(|subject| !declared.contains(subject)).collect();
    Ok(Outcome { changes: steps.changes, not_in_files })
}

fn referenced_first(configuration: &Configuration) -> Vec<&Model> {
    let mut waiting: Vec<&Model> = configuration.models.values().collect();
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let must_wait_for = |model: &Model, name: &ModelName| {
            *name != model.name && waiting.iter().any(|other| other.name == *name)
        };
        let is_free = |model: &&Model| {
            !model
                .columns
                .iter()
                .filter_map(|column| column.references.as_ref())
                .any(|name| must_wait_for(model, name))
        };
        // Models that refer to each other are left for their own step to refuse.
        let next = waiting.iter().position(is_free).unwrap_or(0);
        ordered.push(waiting.remove(next));
    }
    ordered
}

/// Whether a step found something to do.
#[derive(PartialEq)]
enum Found {
    Difference,
    Nothing,
}

struct Steps<'a> {
    fleet: &'a Fleet,
    options: Options<'a>,
    breaking: BreakingConsent,
    changes: Vec<Change>,
}

impl Steps<'_> {
    fn take(
        &mut self,
        subject: Subject,
        step: impl FnOnce(&Self, &mut Change) -> Result<Found>,
    ) -> Result<()> {
        let mut change = Change {
            subject,
            verb: Verb::Add,
            details: Vec::new(),
            is_breaking: false,
            dry_runs: Vec::new(),
            problem: None,
        };
        match step(self, &mut change) {
            Ok(Found::Nothing) => return Ok(()),
            Ok(Found::Difference) => {}
            Err(Error::Invalid(problem)) => change.problem = Some(problem),
            Err(error) => return Err(error),
        }
        self.changes.push(change);
        Ok(())
    }

    fn model(&self, model: &Model, change: &mut Change) -> Result<Found> {
        let plan = models::plan(self.fleet, model)?;
        if plan.previous_revision.is_some() {
            change.verb = Verb::Change;
        }
        change.is_breaking = plan.is_breaking();
        change.details = plan.changes.iter().map(|it| marked(&it.description, it.breaking)).collect();
        change.details.extend(plan.affected.iter().map(ToString::to_string));
        models::apply(self.fleet, model, &plan, self.breaking, self.options.actor)?;
        Ok(Found::Difference)
    }

    fn template(
        &self,
        name: &TemplateName,
        text: &ContractText,
        stored: Option<&ContractText>,
        change: &mut Change,
    ) -> Result<Found> {
        if stored.is_some() {
            change.verb = Verb::Change;
        }
        let contract = declared::template(self.fleet.services(), &text.0)?;
        if let Some(stored) = stored {
            if ContractText::of(contract.clone()).is_same_as(stored) {
                return Ok(Found::Nothing);
            }
            change.details = changes_between(&templates::contract(self.fleet, name)?, &contract);
        }
        fleet_schemas::templates::store(self.fleet.services(), name, &contract, self.options.actor)?;
        Ok(Found::Difference)
    }

    fn tenant(
        &mut self,
        id: &TenantId,
        wanted: &TenantConfiguration,
        present: &TenantConfiguration,
    ) -> Result<()> {
        if present.file.is_none() || (wanted.file.is_some() && wanted.file != present.file) {
            self.take(Subject::Tenant(id.clone()), |steps, change| steps.register(id, wanted, change))?;
        }
        let subject = Subject::Tenant(id.clone());
        if self.changes.last().is_some_and(|change| change.subject == subject && change.problem.is_some()) {
            return Ok(());
        }
        for (name, dataset) in &wanted.datasets {
            self.dataset(
                id,
                name,
                dataset,
                present.datasets.get(name).unwrap_or(&DatasetConfiguration::default()),
            )?;
        }
        Ok(())
    }

    /// Nothing that the file says of a registered tenant can change, so a difference is a problem.
    fn register(&self, id: &TenantId, wanted: &TenantConfiguration, change: &mut Change) -> Result<Found> {
        let is_registered = tenants::find(self.fleet, id)?.is_some();
        if is_registered {
            change.verb = Verb::Change;
        }
        match &wanted.file {
            Some(file) => {
                tenants::add(
                    self.fleet,
                    &file.company_id,
                    id,
                    file.warehouse.as_deref(),
                    self.options.actor,
                )?;
            }
            None if is_registered => {}
            None => {
                return Err(Error::Invalid("The tenant is not registered, and this file is missing.".into()));
            }
        }
        Ok(if is_registered { Found::Nothing } else { Found::Difference })
    }

    fn dataset(
        &mut self,
        tenant: &TenantId,
        name: &Dataset,
        wanted: &DatasetConfiguration,
        present: &DatasetConfiguration,
    ) -> Result<()> {
        let before = present.file.as_ref().map(DatasetFile::policies).unwrap_or_default();
        let mut policies =
            wanted.file.as_ref().map(DatasetFile::policies).filter(|policies| *policies != before);
        let set = |steps: &mut Self, policies: DatasetFile| {
            steps.take(Subject::Dataset(tenant.clone(), name.clone()), |steps, change| {
                change.verb = Verb::Change;
                change.details.extend(describe_differences(&json!(before), &json!(policies), |_| true));
                policies::set(steps.fleet, tenant, name, &policies.as_change(), steps.options.actor)?;
                Ok(Found::Difference)
            })
        };

        // Policies come last, so that a contract from before its dataset was bound to a model is approved as it was.
        // But a dataset must leave its model before a contract can.
        if let Some(policies) =
            policies.take_if(|policies| before.model.is_some() && before.model != policies.model)
        {
            set(self, policies)?;
        }
        for (number, text) in wanted.contracts_in_order() {
            if present.contracts.get(number).is_some_and(|stored| text.is_same_as(stored)) {
                continue;
            }
            let company_id = Tenant::require(self.fleet.registry(), tenant)?.company_id;
            let id = SchemaKey {
                company_id,
                tenant_id: tenant.clone(),
                dataset: name.clone(),
                schema_version: number.clone(),
            };
            let subject = Subject::Contract(tenant.clone(), name.clone(), number.clone());
            self.take(subject, |steps, change| steps.contract(&id, text, change))?;
        }
        let linked = present.file.as_ref().map(|file| &file.templates);
        for (number, template) in wanted.file.iter().flat_map(|file| &file.templates) {
            if linked.and_then(|linked| linked.get(number)) != Some(template) {
                let subject = Subject::Dataset(tenant.clone(), name.clone());
                self.take(subject, |steps, change| steps.link(tenant, name, number, template, change))?;
            }
        }
        policies.map_or(Ok(()), |policies| set(self, policies))
    }

    fn link(
        &self,
        tenant: &TenantId,
        dataset: &Dataset,
        number: &Version,
        template: &TemplateName,
        change: &mut Change,
    ) -> Result<Found> {
        change.verb = Verb::Change;
        let version = versions::require(self.fleet, tenant, dataset, number)?;
        if version.template.as_ref().is_some_and(|origin| origin.name == *template) {
            return Ok(Found::Nothing);
        }
        change.details.push(format!("{number} follows the template {template}"));
        let contract = templates::contract(self.fleet, template)?;
        fleet_schemas::templates::link(self.fleet.services(), &version, template, &contract)?;
        let action = format!("link {dataset} {number} to the template {template}");
        tenants::note(self.fleet, tenant, &action, self.options.actor)?;
        Ok(Found::Difference)
    }

    fn contract(&self, id: &SchemaKey, text: &ContractText, change: &mut Change) -> Result<Found> {
        let (services, reserved) = (self.fleet.services(), &self.fleet.pipeline().reserved_entities);
        let Some(version) = versions::find(self.fleet, id)? else {
            let (version, contract) = declared::new_version(services, reserved, id, &text.0)?;
            return self.decide(&version, &contract, change);
        };
        let present = versions::contract(self.fleet, &version)?;
        let approved = version.approved_contract().map(|_| &present);
        change.verb = if approved.is_some() { Verb::Amend } else { Verb::Approve };
        if approved.is_some() && text.is_same_as(&ContractText::of(present.clone())) {
            return Ok(Found::Nothing);
        }
        let contract = declared::for_version(services, reserved, &version, approved, &text.0)?;
        if approved.is_some() && contract.clone().portable() == present.portable() {
            return Ok(Found::Nothing);
        }
        if !version.status.is_open() {
            let status = version.status.to_string().to_lowercase();
            return Err(Error::Invalid(format!(
                "The version is {status}. See `fleet schema reopen`, or remove the file."
            )));
        }
        self.decide(&version, &contract, change)
    }

    fn decide(&self, version: &SchemaVersion, contract: &Contract, change: &mut Change) -> Result<Found> {
        let diff = versions::diff(self.fleet, version, contract)?;
        change.is_breaking = diff.is_breaking();
        change.details = diff.changes.iter().map(ToString::to_string).collect();
        if self.options.tries_uploads && change.verb != Verb::Add {
            change.dry_runs = dry_runs::on_version(self.fleet, version, contract)?;
        }
        // The audit record says "as breaking" only of an approval that is.
        let breaking =
            BreakingConsent { is_given: self.breaking.is_given && change.is_breaking, ..self.breaking };
        let approval = Approval { contract, seen: &version.contract, breaking, actor: self.options.actor };
        if version.status == SchemaStatus::Approved {
            versions::amend(self.fleet, version, &approval, self.options.scope)?;
        } else {
            versions::approve(self.fleet, version, &approval)?;
        }
        Ok(Found::Difference)
    }
}

/// A template has no table, so none of its changes is breaking.
fn changes_between(old: &Contract, new: &Contract) -> Vec<String> {
    let changes = fleet_schemas::diff::changes_between(Some(old), new, None, &[]);
    changes.into_iter().map(|change| format!("{}: {}", change.class, change.description)).collect()
}

fn marked(description: &str, is_breaking: bool) -> String {
    if is_breaking { format!("BREAKING {description}") } else { description.to_owned() }
}
