//! Finds the template that a new version's file matches, and proposes it.

use fleet_engine::drift;
use fleet_engine::profile::Profile;
use fleet_formats::SourceFile;
use fleet_model::contract::Contract;
use fleet_model::{ModelName, Parsing, TemplateName};
use fleet_store::records::Template;
use fleet_store::{Result, Services};

use super::{assumptions, library};
use crate::proposal::{Previous, Proposal};

/// Puts a matching template in place of the drafted contract. The tenant's own previous contract comes before
/// any template, as long as the file still fits it. A dataset that has a `model` takes only a template with that model.
/// Returns whether a template was proposed.
pub fn propose_matching_template(
    services: &Services,
    source: SourceFile,
    profile: &Profile,
    previous: Option<&Previous>,
    model: Option<&ModelName>,
    proposal: &mut Proposal,
) -> Result<bool> {
    let names: Vec<&str> = profile.columns.iter().map(|column| column.name.as_str()).collect();
    if previous.is_some_and(|own| drift::fits(&own.contract, &profile.source, &names)) {
        return Ok(false);
    }
    let Some((name, template)) = latest_matching(services, &profile.source, &names, model)? else {
        return Ok(false);
    };
    let contract = with_entity_of(template, previous);
    let support = assumptions::support_in_file(source.input, source.parsing, &contract)?;

    proposal.renames.clear();
    proposal.suggested_renames.clear();
    proposal.notes = vec![format!("The file matches the template {name}, which is proposed.")];
    proposal.notes.extend(assumptions::describe(&contract, &support));
    proposal.contract = contract;
    proposal.template = Some(name);
    Ok(true)
}

/// Of the templates that a file with these columns fits, finds the one that was saved last.
fn latest_matching(
    services: &Services,
    parsing: &Parsing,
    names: &[&str],
    model: Option<&ModelName>,
) -> Result<Option<(TemplateName, Contract)>> {
    let mut templates = Template::all(&services.registry)?;
    templates.retain(|template| template.file_type == parsing.file_type && template.columns >= names.len());
    templates.sort_by_key(|template| template.audit.last().map(|audit| audit.at_utc));
    for template in templates.into_iter().rev() {
        let contract = library::read_contract(&*services.objects, &template)?;
        if drift::fits(&contract, parsing, names)
            && model.is_none_or(|model| contract.model.as_ref() == Some(model))
        {
            return Ok(Some((template.name, contract)));
        }
    }
    Ok(None)
}

/// A dataset that already has a table goes on loading it, whatever entity the template names.
pub(super) fn with_entity_of(mut template: Contract, previous: Option<&Previous>) -> Contract {
    if let Some(previous) = previous {
        template.entity = previous.contract.entity.clone();
    }
    template
}
