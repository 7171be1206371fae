//! Tries a template on every pending version that it matches, and approves those that need no reviewer.

use fleet_engine::drift;
use fleet_model::TemplateName;
use fleet_model::artifacts::{Action, Actor};
use fleet_model::contract::Contract;
use fleet_model::names::listed;
use fleet_store::records::{SchemaStatus, SchemaVersion, Tenant};
use fleet_store::{Error, Result, Services};

use super::{assumptions, library, matching, origins};
use crate::approval::{Approval, BreakingConsent};
use crate::dry_run::{self, UploadDryRun};
use crate::proposal::Previous;
use crate::{decide, draft, versions};

pub struct Application<'a> {
    pub template: &'a TemplateName,
    /// Without an approver, the versions are only reported on.
    pub approver: Option<&'a Actor>,
    /// Takes the template's word for a date order or a decimal mark that the files leave open.
    pub accepts_assumptions: bool,
}

/// What became of one pending version that the template matches.
pub struct TemplateOutcome {
    pub version: SchemaVersion,
    pub dry_runs: Vec<UploadDryRun>,
    /// Why the version is left for a reviewer.
    pub obstacle: Option<String>,
}

/// Calls `report` for each version as soon as it is done, since each takes a pass over its waiting files.
pub fn apply(
    services: &Services,
    reserved_entities: &[String],
    application: &Application,
    mut report: impl FnMut(TemplateOutcome),
) -> Result<()> {
    let template = library::contract(services, application.template)?;
    for tenant in Tenant::all(&services.registry)? {
        for listed in
            services.registry.all::<SchemaVersion>(&SchemaVersion::all_of(&tenant.tenant_id, None))?
        {
            if listed.status != SchemaStatus::Pending {
                continue;
            }
            // Its draft may have followed a version that has just been approved.
            let version = versions::find(&services.registry, &listed.id)?.unwrap_or(listed);
            if version.status != SchemaStatus::Pending || !matches(services, &template, &version)? {
                continue;
            }
            let mut applied = TemplateOutcome { version, dry_runs: Vec::new(), obstacle: None };
            match apply_to_version(services, reserved_entities, application, &template, &mut applied) {
                Ok(()) => {}
                Err(Error::Invalid(obstacle)) => applied.obstacle = Some(obstacle),
                Err(error) => return Err(error),
            }
            report(applied);
        }
    }
    Ok(())
}

fn matches(services: &Services, template: &Contract, version: &SchemaVersion) -> Result<bool> {
    let sketches = versions::sketches(&*services.objects, version)?;
    let names: Vec<&str> = sketches.iter().map(|sketch| sketch.name.as_str()).collect();
    Ok(drift::fits(template, &version.source, &names))
}

/// Whatever leaves the version for a reviewer is returned as `Error::Invalid`.
fn apply_to_version(
    services: &Services,
    reserved_entities: &[String],
    application: &Application,
    template: &Contract,
    applied: &mut TemplateOutcome,
) -> Result<()> {
    let version = &applied.version;
    if let Some(edit) = version.audit.iter().rfind(|audit| audit.is(Action::Edit)) {
        return Err(Error::Invalid(format!("{} has edited the draft.", edit.by)));
    }
    let previous = versions::previous(services, &version.id, version.previous_schema_version.as_ref())?;
    let (bytes, _) = matching::with_entity_of(template.clone(), previous.as_ref()).sealed();
    let contract = draft::complete(services, reserved_entities, version, Some(&bytes))?;
    if previous.as_ref().is_some_and(|own| reads_same_file_differently(own, version, &contract)) {
        return Err(Error::Invalid(
            "The tenant's own contract fits the file too, and reads it differently.".into(),
        ));
    }
    if draft::diff(services, version, &contract)?.is_breaking() {
        return Err(Error::Invalid("It would be a breaking change.".into()));
    }

    applied.dry_runs = dry_run::on_parked_uploads(services, version, &contract)?;
    if applied.dry_runs.iter().any(|result| result.dry_run.is_refused()) {
        return Err(Error::Invalid("A waiting upload would be refused.".into()));
    }
    let assumed = assumptions::open_for_version(services, version, &contract, previous.as_ref())?;
    if !assumed.is_empty() && !application.accepts_assumptions {
        return Err(Error::Invalid(format!(
            "{} --accept-assumptions takes its word.",
            listed(assumed, 5, " ")
        )));
    }

    let Some(approver) = application.approver else { return Ok(()) };
    let with_assumptions = if assumed.is_empty() { "" } else { ", with its assumptions" };
    let credited = format!("{}{with_assumptions}", application.template);
    let approval = Approval {
        contract: &contract,
        seen: &version.contract,
        breaking: BreakingConsent::by_flag(false),
        actor: &origins::credit(approver, &credited),
    };
    origins::link(services, version, application.template, template)?;
    applied.version = decide::approve(services, version, &approval)?;
    Ok(())
}

fn reads_same_file_differently(own: &Previous, version: &SchemaVersion, contract: &Contract) -> bool {
    drift::fits(&own.contract, &version.source, &contract.source_names())
        && own.contract.columns != contract.columns
}
