//! Named contracts for an export that many tenants send.

use fleet_etl::ObjectInput;
use fleet_model::artifacts::{Action, Actor};
use fleet_model::contract::{Column, Contract};
use fleet_model::names::{listed, quoted};
use fleet_model::{Parsing, TemplateName, UploadId, paths, structure};
use fleet_store::records::{SchemaStatus, SchemaVersion, Template, Tenant, Upload};
use fleet_store::{Error, Mode, Result};
use fleet_tabular::Input;
use fleet_tabular::ambiguity::{self, Support};

use crate::proposal::Previous;
use crate::review::Approval;
use crate::trial::Trial;
use crate::{Onboarding, contracts};

/// What became of one pending version that a template matches.
pub struct Applied {
    pub version: SchemaVersion,
    pub trials: Vec<(UploadId, Trial)>,
    /// Why it is left for a reviewer.
    pub obstacle: Option<String>,
}

/// Whether a file that is read by `parsing` and has these columns would not drift from `contract`.
pub(crate) fn matches(contract: &Contract, parsing: &Parsing, names: &[&str]) -> bool {
    structure::differences(contract, parsing, names, true).is_empty()
}

/// A dataset that already has a table goes on loading it.
fn following(template: Contract, previous: Option<&Previous>) -> Contract {
    Contract {
        entity: previous.map_or(template.entity.clone(), |previous| previous.contract.entity.clone()),
        ..template
    }
}

/// A sentence for each column that `template` would read in one of two ways, with nothing to bear it out.
pub(crate) fn assumptions(template: &Contract, support: &[Support]) -> Vec<String> {
    let assumed = template.columns.iter().zip(support).filter(|(_, support)| **support == Support::Assumed);
    let describe = |(column, _): (&Column, _)| {
        let doubt = if column.kind.is_temporal() {
            "whether the day or the month comes first"
        } else {
            "whether its separator is a decimal mark"
        };
        let name = quoted(&column.source_name);
        format!("No value of column {name} shows {doubt}, and the template assumes its own way.")
    };
    assumed.map(describe).collect()
}

/// How `Onboarding::apply_template` is to go about it.
pub struct Application<'a> {
    /// None for a dry run.
    pub actor: Option<&'a Actor>,
    /// Takes the template's word for a date order or decimal mark that the files leave open.
    pub accepts_assumptions: bool,
}

impl Onboarding {
    /// Replaces a template of the same name. Nothing in a template says whose contract it was.
    pub fn save_template(
        &self,
        name: &TemplateName,
        version: &SchemaVersion,
        actor: &Actor,
    ) -> Result<Template> {
        let unapproved = || Error::Invalid("Only an approved contract can be saved as a template.".into());
        let contract =
            self.contract(&version.id, version.approved_contract().ok_or_else(unapproved)?)?.anonymous();
        let (bytes, hash) = contract.sealed();
        self.services.objects.put(&paths::template(&hash), &bytes, Mode::CreateOnly)?;
        let (file_type, columns) = (version.source.file_type, contract.columns.len());
        let template = Template {
            name: name.clone(),
            contract: hash,
            file_type,
            columns,
            removed: false,
            audit: Vec::new(),
        };
        self.replace_template(template, "save", actor)
    }

    pub fn remove_template(&self, name: &TemplateName, actor: &Actor) -> Result<Template> {
        self.replace_template(Template { removed: true, ..self.template(name)?.0 }, "remove", actor)
    }

    /// A contract that no template has any longer is deleted, since its rules may list a tenant's values.
    fn replace_template(&self, template: Template, action: &str, actor: &Actor) -> Result<Template> {
        let (earlier, template) = self.services.registry.transact(|transaction| {
            let earlier: Option<Template> = transaction.get(&Template::key_of(&template.name))?;
            let mut template = Template {
                audit: earlier.as_ref().map_or(Vec::new(), |known| known.audit.clone()),
                ..template.clone()
            };
            template.note(actor.did(action, transaction.now));
            transaction.put(&template);
            Ok((earlier, template))
        })?;
        let left = Template::all(&self.services.registry)?;
        if let Some(earlier) =
            earlier.filter(|earlier| left.iter().all(|other| other.contract != earlier.contract))
        {
            self.services.objects.delete(&paths::template(&earlier.contract))?;
        }
        Ok(template)
    }

    pub fn template(&self, name: &TemplateName) -> Result<(Template, Contract)> {
        let template: Option<Template> = self.services.registry.get(&Template::key_of(name))?;
        let template = template
            .filter(|template| !template.removed)
            .ok_or_else(|| Error::Invalid(format!("There is no template {name}.")))?;
        self.contract_of(&template).map(|contract| (template, contract))
    }

    fn contract_of(&self, template: &Template) -> Result<Contract> {
        contracts::sealed(&*self.services.objects, &paths::template(&template.contract), &template.contract)
    }

    /// Of several that match, the one that was saved last.
    pub(crate) fn matching_template(
        &self,
        parsing: &Parsing,
        names: &[&str],
        previous: Option<&Previous>,
    ) -> Result<Option<(TemplateName, Contract)>> {
        let mut templates = Template::all(&self.services.registry)?;
        templates
            .retain(|template| template.file_type == parsing.file_type && template.columns >= names.len());
        templates.sort_by_key(|template| template.audit.last().map(|audit| audit.at_utc));
        for template in templates.into_iter().rev() {
            let contract = self.contract_of(&template)?;
            if matches(&contract, parsing, names) {
                return Ok(Some((template.name, following(contract, previous))));
            }
        }
        Ok(None)
    }

    /// Tries the template on every pending version that it matches and, given an actor, approves those that pass.
    pub fn apply_template(
        &self,
        name: &TemplateName,
        application: &Application,
        mut report: impl FnMut(Applied),
    ) -> Result<()> {
        let (registry, (_, template)) = (&self.services.registry, self.template(name)?);
        for tenant in Tenant::all(registry)? {
            let versions: Vec<SchemaVersion> =
                registry.all(&SchemaVersion::all_of(&tenant.tenant_id, None))?;
            for version in versions.into_iter().filter(|version| version.status == SchemaStatus::Pending) {
                let sketches = self.proposal(&version)?.map_or(Vec::new(), |proposal| proposal.sketches);
                let names: Vec<&str> = sketches.iter().map(|sketch| sketch.name.as_str()).collect();
                if !matches(&template, &version.source, &names) {
                    continue;
                }
                let mut applied = Applied { version, trials: Vec::new(), obstacle: None };
                applied.obstacle = match self.apply(name, &template, &mut applied, application) {
                    Err(Error::Invalid(obstacle)) => Some(obstacle),
                    other => other.map(|()| None)?,
                };
                report(applied);
            }
        }
        Ok(())
    }

    fn apply(
        &self,
        name: &TemplateName,
        template: &Contract,
        applied: &mut Applied,
        application: &Application,
    ) -> Result<()> {
        let (version, obstacle) = (&applied.version, |text: &str| Err(Error::Invalid(text.into())));
        if let Some(edit) = version.audit.iter().rfind(|audit| audit.is(Action::Edit)) {
            return obstacle(&format!("{} has edited the draft.", edit.by));
        }
        let previous = self.previous(&version.id, version.previous_schema_version.as_ref())?;
        let contract =
            &self.draft(version, Some(&following(template.clone(), previous.as_ref()).sealed().0))?;
        let names: Vec<&str> = contract.columns.iter().map(|column| column.source_name.as_str()).collect();
        if previous.as_ref().is_some_and(|own| {
            matches(&own.contract, &version.source, &names) && own.contract.columns != contract.columns
        }) {
            return obstacle("The tenant's own contract fits the file too, and reads it differently.");
        }
        if self.diff(version, contract)?.is_breaking() {
            return obstacle("It would be a breaking change.");
        }
        applied.trials = self.try_contract(version, contract)?;
        if applied.trials.iter().any(|(_, trial)| trial.refusal.is_some()) {
            return obstacle("A waiting upload would be refused.");
        }
        let assumed = self.open_assumptions(version, contract, previous.as_ref())?;
        if !assumed.is_empty() && !application.accepts_assumptions {
            return obstacle(&format!("{} --accept-assumptions takes its word.", listed(assumed, 5, " ")));
        }
        if let Some(Actor { name: by, reason }) = application.actor.cloned() {
            let reason = Some(format!(
                "template {name}{}{}",
                if assumed.is_empty() { "" } else { ", with its assumptions" },
                reason.map_or(String::new(), |reason| format!("; {reason}"))
            ));
            let approval = Approval {
                contract,
                seen: &version.contract,
                breaking: false,
                actor: &Actor { name: by, reason },
            };
            applied.version = self.approve(version, &approval)?;
        }
        Ok(())
    }

    /// What some waiting file leaves open, and neither another of them nor the tenant's own contract settles.
    fn open_assumptions(
        &self,
        version: &SchemaVersion,
        contract: &Contract,
        previous: Option<&Previous>,
    ) -> Result<Vec<String>> {
        let is_own = |column: &Column| previous.is_some_and(|own| own.contract.columns.contains(column));
        let at_first = |column| if is_own(column) { Support::Proven } else { Support::Unneeded };
        let mut support: Vec<Support> = contract.columns.iter().map(at_first).collect();
        for upload in self.parked(&version.id)? {
            for (known, shown) in support.iter_mut().zip(self.support_in(&upload, contract)?) {
                *known = shown.max(*known);
            }
        }
        Ok(assumptions(contract, &support))
    }

    fn support_in(&self, upload: &Upload, contract: &Contract) -> Result<Vec<Support>> {
        let objects = &*self.services.objects;
        let gone = || Error::Invalid(format!("The file of {} is no longer in landing.", upload.sent_as()));
        let package = upload.package.as_ref().ok_or_else(gone)?;
        let object = package.data.locate(objects)?.ok_or_else(gone)?;
        support_in_file(
            &ObjectInput { objects, object: &object },
            &package.manifest.data_file.parsing(),
            contract,
        )
    }
}

/// Empty for a file that the contract cannot read, which is a matter for its verdict.
pub(crate) fn support_in_file(
    input: &dyn Input,
    parsing: &Parsing,
    contract: &Contract,
) -> Result<Vec<Support>> {
    match ambiguity::support(input, parsing, contract) {
        Ok(support) => Ok(support),
        Err(fleet_tabular::Error::Unreadable(_)) => Ok(Vec::new()),
        Err(fleet_tabular::Error::Io(error)) => Err(error.into()),
        Err(fleet_tabular::Error::Fault(fault)) => Err(Error::Fault(fault)),
    }
}
