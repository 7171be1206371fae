//! Makes a template's changes in every approved contract that came from it, and keeps what is each tenant's own.

use fleet_model::TemplateName;
use fleet_model::artifacts::Actor;
use fleet_model::contract::Contract;
use fleet_model::names::{listed, quoted};
use fleet_model::to_json;
use fleet_store::records::{SchemaVersion, TemplateOrigin};
use fleet_store::{Error, Result, Services};
use serde::Serialize;
use serde_json::json;

use super::{library, origins};
use crate::amend::{self, Scope};
use crate::approval::{Approval, BreakingConsent};
use crate::diff::Change;
use crate::dry_run::{self, UploadDryRun};
use crate::merge::Difference;
use crate::{contracts, draft};

pub struct Rollout<'a> {
    pub template: &'a TemplateName,
    pub actor: &'a Actor,
    pub scope: Scope,
    pub breaking: BreakingConsent,
    /// Amends a version even if one of its recent uploads, which was accepted, would now be refused.
    pub accepts_refusals: bool,
}

/// What became of one version that came from the template.
pub struct RolledOut {
    pub version: SchemaVersion,
    pub result: RolloutResult,
    pub changes: Vec<Change>,
    pub dry_runs: Vec<UploadDryRun>,
    /// Why the version is left as it was.
    pub obstacle: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RolloutResult {
    Amended,
    UpToDate,
    Left,
}

/// Calls `report` for each version as soon as it is done. One that is left stops no other.
pub fn roll_out(
    services: &Services,
    reserved_entities: &[String],
    rollout: &Rollout,
    mut report: impl FnMut(RolledOut),
) -> Result<()> {
    let template = library::contract(services, rollout.template)?;
    origins::claim_copies(services, rollout.template, &template)?;
    for version in origins::approved_versions(services)? {
        let Some(origin) = version.template.clone().filter(|origin| origin.name == *rollout.template) else {
            continue;
        };
        let mut outcome = RolledOut {
            version,
            result: RolloutResult::Left,
            changes: Vec::new(),
            dry_runs: Vec::new(),
            obstacle: None,
        };
        let amended = with_changes_of(services, reserved_entities, &outcome.version, &origin, &template)
            .and_then(|contract| amend_to(services, rollout, &contract, &mut outcome));
        match amended {
            Ok(()) => origins::link(services, &outcome.version, rollout.template, &template)?,
            Err(Error::Invalid(obstacle) | Error::Fault(obstacle)) => outcome.obstacle = Some(obstacle),
            Err(outage) => return Err(outage),
        }
        report(outcome);
    }
    Ok(())
}

/// Changes the version's contract as its template has changed since the version took it.
fn with_changes_of(
    services: &Services,
    reserved_entities: &[String],
    version: &SchemaVersion,
    origin: &TemplateOrigin,
    template: &Contract,
) -> Result<Contract> {
    let own = contracts::current(&*services.objects, version)?;
    let Some(mut merged) = origins::merge_changes(services, version, &own, origin, template)? else {
        return Ok(own);
    };
    if !merged.clashes.is_empty() {
        return Err(Error::Invalid(format!(
            "The tenant's contract and the template have each changed {}. Amend it by itself.",
            listed(merged.clashes.iter().map(describe_clash), 5, ", ")
        )));
    }
    merged.contract["model_revision"] = json!(own.model_revision);
    draft::complete(services, reserved_entities, version, Some(&to_json(&merged.contract)))
}

fn describe_clash(clash: &Difference) -> String {
    let item = clash.item.as_ref().map(|item| format!(" of {}", quoted(item))).unwrap_or_default();
    format!("`{}`{item} (to {} and to {})", clash.option, clash.mine, clash.theirs)
}

fn amend_to(
    services: &Services,
    rollout: &Rollout,
    contract: &Contract,
    outcome: &mut RolledOut,
) -> Result<()> {
    let version = &outcome.version;
    let is_changed = !contract.says_the_same_as(&amend::check(services, version, contract)?);
    if is_changed {
        outcome.changes = draft::diff(services, version, contract)?.changes;
        outcome.dry_runs = dry_run::on_recent_uploads(services, version, contract)?;
    }
    if !rollout.accepts_refusals && outcome.dry_runs.iter().any(UploadDryRun::is_newly_refused) {
        return Err(Error::Invalid(
            "An upload that was accepted would be refused. --accept-refusals amends it all the same.".into(),
        ));
    }
    if is_changed || rollout.scope == Scope::AllUploads {
        let approval = Approval {
            contract,
            seen: &version.contract,
            breaking: rollout.breaking,
            actor: &origins::credit(rollout.actor, rollout.template.as_str()),
        };
        outcome.version = amend::amend(services, version, &approval, rollout.scope)?;
    }
    outcome.result = if is_changed { RolloutResult::Amended } else { RolloutResult::UpToDate };
    Ok(())
}
