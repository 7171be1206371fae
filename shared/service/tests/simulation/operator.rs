//! Carries out an operator's actions, through the same functions as the command line.

use fleet_model::artifacts::Actor;
use fleet_model::contract::{Contract, Type};
use fleet_model::{Digest, TenantId, UploadId, paths, to_json};
use fleet_service::contacts::ContactChange;
use fleet_service::replay::ReplayFrom;
use fleet_service::versions::{Approval, BreakingConsent, Scope};
use fleet_service::{Fleet, Setting, contacts, purge, replay, targets, tenants, versions, warehouse};
use fleet_store::records::{SchemaStatus, SchemaVersion, Tombstone, Upload};
use fleet_store::{Error, Result, Services};

use crate::ports::Ports;
use crate::scenario::{
    Action, Layout, Scenario, Strategy, amended_contract, company_id, dataset, first_contract, inbox_dataset,
    model_document, model_name, tenant_id, version_id, with_next_key,
};
use fleet_service::models;
use fleet_service::policies::{self, PolicyChange};

pub enum ActionOutcome {
    Done,
    /// What the action applies to does not exist yet.
    TooEarly,
}

pub fn actor() -> Actor {
    Actor { name: "operator".into(), reason: None }
}

/// An operator who looks after one tenant.
pub struct Operator<'a> {
    fleet: Fleet,
    services: Services,
    scenario: &'a Scenario,
    tenant: usize,
    tenant_id: TenantId,
    actor: Actor,
}

impl<'a> Operator<'a> {
    pub fn new(ports: &Ports, scenario: &'a Scenario, tenant: usize) -> Self {
        Self {
            fleet: ports.fleet(),
            services: ports.services(),
            scenario,
            tenant,
            tenant_id: tenant_id(tenant),
            actor: actor(),
        }
    }

    pub fn register_tenant(&self) -> Result<()> {
        tenants::add(&self.fleet, &company_id(), &self.tenant_id, None, &self.actor)?;
        let change =
            ContactChange { email: Setting::Set("data@example.com".into()), webhook_url: Setting::Keep };
        contacts::set(&self.fleet, &self.tenant_id, &change, &self.actor)?;
        if self.scenario.has_models {
            self.apply_model(false)?;
            let binding =
                PolicyChange { model: Setting::Set(model_name(self.tenant)), ..PolicyChange::default() };
            policies::set(&self.fleet, &self.tenant_id, &dataset(), &binding, &self.actor)?;
        }
        Ok(())
    }

    fn apply_model(&self, is_extended: bool) -> Result<ActionOutcome> {
        let model = models::read_model(&model_document(self.strategy(), self.tenant, is_extended))?;
        let plan = models::plan(&self.fleet, &model)?;
        models::apply(&self.fleet, &model, &plan, BreakingConsent::by_flag(false), &self.actor)?;
        Ok(ActionOutcome::Done)
    }

    pub fn perform(&self, action: &Action) -> Result<ActionOutcome> {
        match action {
            Action::Approve(version) => self.approve(*version),
            Action::Reject(version) => self.reject(*version),
            Action::Retract(upload) => self.retract(upload),
            Action::Replay(upload) => self.replay(upload),
            Action::Amend(version) => self.amend(*version),
            Action::AmendToMerge => self.amend_to_merge(),
            Action::ExtendModel if !self.has_begun_loading()? => Ok(ActionOutcome::TooEarly),
            Action::ExtendModel => self.apply_model(true),
            Action::Rebuild { .. } => self.rebuild(),
            Action::Purge => self.purge(),
            Action::ApproveInbox => self.approve_inbox(),
            Action::MatchInbox => {
                let change = PolicyChange {
                    file_patterns: Some(vec!["FILE*".parse().unwrap()]),
                    ..PolicyChange::default()
                };
                policies::set(&self.fleet, &self.tenant_id, &inbox_dataset(), &change, &self.actor)?;
                Ok(ActionOutcome::Done)
            }
        }
    }

    /// This is never done, since a further file may open a further version.
    fn approve_inbox(&self) -> Result<ActionOutcome> {
        for version in versions::all(&self.fleet, &self.tenant_id, Some(&inbox_dataset()))? {
            if version.status != SchemaStatus::Pending {
                continue;
            }
            let mut contract = versions::draft(&self.fleet, &version, None)?;
            let proposer = Upload::require(
                &self.services.registry,
                &self.tenant_id,
                version.proposed_from.as_ref().unwrap(),
            )?;
            let sha256 = proposer.package.unwrap().data.sha256;
            let contents = self.scenario.dropped_files.iter().flat_map(|file| &file.contents);
            let mut word_codes = contents.filter(|content| content.layout == Layout::WordCodes);
            if version.previous_schema_version.is_none()
                && word_codes.all(|content| Digest::of(content.csv().as_bytes()) != sha256)
            {
                contract.columns[2].kind = Type::Integer;
                contract = versions::draft(&self.fleet, &version, Some(&to_json(&contract)))?;
            }
            let breaking = BreakingConsent::by_flag(true);
            let approval =
                Approval { contract: &contract, seen: &version.contract, breaking, actor: &self.actor };
            // Fleet may have approved a file that was only saved in another way.
            match versions::approve(&self.fleet, &version, &approval) {
                Ok(_) | Err(Error::Invalid(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(ActionOutcome::TooEarly)
    }

    fn approve(&self, number: usize) -> Result<ActionOutcome> {
        let Some(version) = self.find_version(number)? else {
            return Ok(ActionOutcome::TooEarly);
        };
        let contract = self.draft(&version, &first_contract(self.strategy(), number))?;
        let approval = Approval {
            contract: &contract,
            seen: &version.contract,
            // A second table of one dataset in a model needs consent.
            breaking: BreakingConsent::by_flag(self.scenario.has_models),
            actor: &self.actor,
        };

        match versions::approve(&self.fleet, &version, &approval) {
            Ok(_) => Ok(ActionOutcome::Done),
            Err(Error::Invalid(_)) if self.has_lost_to_rival(number)? => Ok(ActionOutcome::Done),
            Err(Error::Invalid(_)) if self.is_overtaken(number, &version, &contract)? => {
                Ok(ActionOutcome::TooEarly)
            }
            Err(error) => Err(error),
        }
    }

    /// A rejection or an amendment that gets there first makes an approval invalid.
    fn has_lost_to_rival(&self, number: usize) -> Result<bool> {
        let has_rival = self.scenario.has_action(self.tenant, &Action::Reject(number))
            || self.scenario.has_action(self.tenant, &Action::Amend(number));
        Ok(has_rival
            && self.find_version(number)?.is_some_and(|latest| latest.status != SchemaStatus::Pending))
    }

    /// Whether the draft has followed another version since it was `seen`, or the model has got another revision. The
    /// operator is then told to look again.
    fn is_overtaken(&self, number: usize, seen: &SchemaVersion, contract: &Contract) -> Result<bool> {
        let Some(latest) = self.find_version(number)? else { return Ok(false) };
        let redrafted = self.draft(&latest, &first_contract(self.strategy(), number))?;
        Ok(latest.contract != seen.contract || redrafted.model_revision != contract.model_revision)
    }

    fn reject(&self, number: usize) -> Result<ActionOutcome> {
        let Some(version) = self.find_version(number)? else {
            return Ok(ActionOutcome::TooEarly);
        };
        // The contract must be sound for the version even if the operator then rejects it.
        self.draft(&version, &first_contract(self.strategy(), number))?;

        // An approval that gets there first makes the rejection invalid.
        match versions::reject(&self.fleet, &version, &self.actor, None) {
            Ok(_) | Err(Error::Invalid(_)) => Ok(ActionOutcome::Done),
            Err(error) => Err(error),
        }
    }

    fn amend(&self, number: usize) -> Result<ActionOutcome> {
        let Some(version) = self.find_version(number)? else {
            return Ok(ActionOutcome::TooEarly);
        };
        if version.approval_number.is_none() {
            return Ok(ActionOutcome::TooEarly);
        }
        self.submit_amendment(&version, &amended_contract(self.strategy(), number), Scope::AllUploads)
    }

    fn amend_to_merge(&self) -> Result<ActionOutcome> {
        if !self.has_begun_loading()? {
            return Ok(ActionOutcome::TooEarly);
        }
        let version = self.require_version(0)?;
        self.submit_amendment(&version, &first_contract(Strategy::Merge, 0), Scope::NewUploads)
    }

    fn submit_amendment(&self, version: &SchemaVersion, given: &[u8], scope: Scope) -> Result<ActionOutcome> {
        let contract = self.draft(version, given)?;
        let approval = Approval {
            contract: &contract,
            seen: &version.contract,
            breaking: BreakingConsent::by_flag(true),
            actor: &self.actor,
        };
        versions::amend(&self.fleet, version, &approval, scope)?;
        Ok(ActionOutcome::Done)
    }

    fn retract(&self, upload: &UploadId) -> Result<ActionOutcome> {
        let Some(target) = targets::find_upload(&self.fleet, &self.tenant_id, upload)? else {
            return Ok(ActionOutcome::TooEarly);
        };
        if !target.status().is_published() {
            return Ok(ActionOutcome::TooEarly);
        }
        warehouse::retract(&self.fleet, &target, &self.actor)?;
        Ok(ActionOutcome::Done)
    }

    fn replay(&self, upload: &UploadId) -> Result<ActionOutcome> {
        let Some(target) = targets::find_upload(&self.fleet, &self.tenant_id, upload)? else {
            return Ok(ActionOutcome::TooEarly);
        };
        replay::replay(&self.fleet, &target, ReplayFrom::Landing, &self.actor)?;
        Ok(ActionOutcome::Done)
    }

    fn rebuild(&self) -> Result<ActionOutcome> {
        if !self.has_begun_loading()? {
            return Ok(ActionOutcome::TooEarly);
        }
        warehouse::rebuild(&self.fleet, &self.tenant_id, &self.actor)?;
        Ok(ActionOutcome::Done)
    }

    fn purge(&self) -> Result<ActionOutcome> {
        let is_under_way = Tombstone::exists(&self.services.registry, &self.tenant_id)?;
        if !is_under_way && !self.has_begun_loading()? {
            return Ok(ActionOutcome::TooEarly);
        }
        purge::purge(&self.fleet, &self.tenant_id, &self.actor)?;
        Ok(ActionOutcome::Done)
    }

    fn strategy(&self) -> Strategy {
        self.scenario.strategies[self.tenant]
    }

    fn require_version(&self, number: usize) -> Result<SchemaVersion> {
        versions::require(&self.fleet, &self.tenant_id, &dataset(), &version_id(number))
    }

    /// Returns `None` if no upload has proposed the version yet, or if the tenant has been purged.
    fn find_version(&self, number: usize) -> Result<Option<SchemaVersion>> {
        match self.require_version(number) {
            Ok(version) => Ok(Some(version)),
            Err(Error::Invalid(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn draft(&self, version: &SchemaVersion, given: &[u8]) -> Result<Contract> {
        let given = if self.scenario.has_models { &with_next_key(given) } else { given };
        versions::draft(&self.fleet, version, Some(given))
    }

    fn has_begun_loading(&self) -> Result<bool> {
        let load_zone = paths::tenant_zone("load", &company_id(), &self.tenant_id);
        let files = self.services.objects.first(&load_zone, 1)?;
        Ok(!files.is_empty())
    }
}
