//! Named contracts for an export that many tenants send.

use std::collections::BTreeSet;

use fleet_model::artifacts::Actor;
use fleet_model::contract::{Column, Contract};
use fleet_model::names::{comparable, listed, quoted};
use fleet_model::structure::Binding;
use fleet_model::{Parsing, TemplateName, UploadId, paths, structure};
use fleet_store::records::{SchemaStatus, SchemaVersion, Template, Tenant};
use fleet_store::{Error, Mode, Result};
use fleet_tabular::Issue;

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

/// A column whose values read in two ways, of which a template would pick one.
pub(crate) struct Assumption<'a> {
    column: &'a Column,
    /// What the file leaves open, to follow "shows".
    doubt: &'static str,
}

impl Assumption<'_> {
    pub fn describe(&self) -> String {
        format!(
            "No value of column {} shows {}, and the template assumes its own way.",
            quoted(&self.column.source_name),
            self.doubt
        )
    }
}

/// What `template` would settle that the file with these issues does not.
pub(crate) fn assumptions<'a>(
    template: &'a Contract,
    issues: &'a [Issue],
) -> impl Iterator<Item = Assumption<'a>> {
    let binding = Binding::of(template);
    issues.iter().filter_map(move |issue| {
        let column = &template.columns[binding.find(issue.column.as_ref()?)?];
        let doubt = match issue.kind.as_str() {
            Issue::DATE_ORDER if column.kind.is_temporal() => "whether the day or the month comes first",
            Issue::DECIMAL_MARK if column.kind.is_numeric() => "whether its separator is a decimal mark",
            _ => return None,
        };
        (!column.ignore).then_some(Assumption { column, doubt })
    })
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
        if let Some(edit) = version.audit.iter().rfind(|audit| audit.action == "edit") {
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
        let mut proposals = Vec::from_iter(self.proposal(version)?);
        for upload in self.parked(&version.id)? {
            proposals.extend(self.services.objects.get_json(&upload.landing.profiling(paths::PROPOSAL))?);
        }
        let is_settled = |column: &Column| {
            let mut sketches = proposals.iter().flat_map(|proposal| &proposal.sketches);
            let is_proven = sketches.any(|sketch| {
                sketch.kind == column.kind && comparable(&sketch.name) == comparable(&column.source_name)
            });
            is_proven || previous.is_some_and(|own| own.contract.columns.contains(column))
        };
        let mut open = BTreeSet::new();
        for proposal in &proposals {
            for assumption in assumptions(contract, &proposal.issues) {
                if !is_settled(assumption.column) {
                    open.insert(assumption.describe());
                }
            }
        }
        Ok(open.into_iter().collect())
    }
}
