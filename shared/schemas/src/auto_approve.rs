//! Approves a proposal that needs no reviewer: one for a file that was only saved in another way, one for the
//! dataset's own Excel template or, where the dataset's policy allows, one that only adds optional columns.

use fleet_model::Parsing;
use fleet_model::artifacts::Actor;
use fleet_model::contract::Contract;
use fleet_store::records::{Policy, Review, SchemaStatus, SchemaVersion, Upload};
use fleet_store::{Error, Result, Services};

use crate::approval::{Approval, BreakingConsent};
use crate::diff::{Class, Diff};
use crate::{decide, draft, versions};

/// Leaves a version alone if an operator has touched it, or if an operator's approval of it would be refused.
pub fn approve_if_routine(
    services: &Services,
    reserved_entities: &[String],
    version: &SchemaVersion,
) -> Result<()> {
    let policy: Option<Policy> =
        services.registry.get(&Policy::key_of(&version.id.tenant_id, &version.id.dataset))?;
    let Some(proposed_from) = &version.proposed_from else { return Ok(()) };
    let proposer = Upload::require(&services.registry, &version.id.tenant_id, proposed_from)?;
    let review = proposer.version_choice.map(|choice| choice.review).unwrap_or_default();
    let stated = proposer.package.map(|package| package.manifest.data_file.stated()).unwrap_or_default();
    let allowed = Allowed {
        added_columns: review != Review::Always && policy.is_some_and(|policy| policy.auto_approve),
        resave: review == Review::UnlessResaved,
        template: review == Review::UnlessTemplate,
        one_of_several_sheets: stated.sheet_name.is_some(),
    };
    if !(allowed.added_columns || allowed.resave || allowed.template) || !version.audit.is_empty() {
        return Ok(());
    }
    match try_to_approve(services, reserved_entities, version, allowed) {
        Err(Error::Invalid(_)) => Ok(()),
        other => other,
    }
}

struct Allowed {
    added_columns: bool,
    resave: bool,
    template: bool,
    /// The sender has said which sheet is meant, so that is no question for a reviewer.
    one_of_several_sheets: bool,
}

fn try_to_approve(
    services: &Services,
    reserved_entities: &[String],
    version: &SchemaVersion,
    allowed: Allowed,
) -> Result<()> {
    let contract = draft::complete(services, reserved_entities, version, None)?;
    let diff = draft::diff(services, version, &contract)?;
    let proposal = versions::proposal(&*services.objects, version)?;
    // What a column means in the model is a guess, and every tenant's proposals would learn from it.
    let has_model_matches = proposal.as_ref().is_some_and(|proposal| !proposal.model_matches.is_empty());
    let has_choice_of_sheet =
        !allowed.one_of_several_sheets && proposal.is_some_and(|proposal| !proposal.alike_sheets.is_empty());

    let reason = if allowed.added_columns && diff.only_adds_optional_columns() && !has_model_matches {
        "it only adds optional columns"
    } else if allowed.resave && !has_choice_of_sheet && is_resave(services, version, &contract, &diff)? {
        "only its delimiter, sheet name or encoding differs"
    } else if allowed.template && !has_choice_of_sheet && is_same_table(services, version, &contract, &diff)?
    {
        "it is the dataset's own Excel template"
    } else {
        return Ok(());
    };
    let actor = Actor { name: "auto-approve".into(), reason: Some(reason.into()) };
    let approval = Approval {
        contract: &contract,
        seen: &version.contract,
        breaking: BreakingConsent::by_flag(false),
        actor: &actor,
    };
    decide::approve(services, version, &approval)?;
    Ok(())
}

/// A version that had lost the rule for a total would load a later file's total as a row.
fn is_same_table(
    services: &Services,
    version: &SchemaVersion,
    contract: &Contract,
    diff: &Diff,
) -> Result<bool> {
    let Some(number) = &diff.previous_version else { return Ok(false) };
    let Some(source) = &contract.source else { return Ok(false) };
    let previous = versions::require(&services.registry, &version.id.tenant_id, &version.id.dataset, number)?;
    Ok(source.leaves_out_as(&previous.source)
        && diff.changes.iter().all(|change| change.class == Class::FileFormatChanged))
}

fn is_resave(services: &Services, version: &SchemaVersion, contract: &Contract, diff: &Diff) -> Result<bool> {
    let (Some(number), Some(source), [change]) =
        (&diff.previous_version, &contract.source, &diff.changes[..])
    else {
        return Ok(false);
    };
    let previous = versions::require(&services.registry, &version.id.tenant_id, &version.id.dataset, number)?;
    let saved_as_before = Parsing {
        delimiter: previous.source.delimiter.clone(),
        sheet_name: previous.source.sheet_name.clone(),
        encoding: previous.source.encoding.clone(),
        ..source.clone()
    };
    // Columns in another order are a change of format too, with which the rules are all the same.
    let differs_only_so = saved_as_before.normalized() == previous.source.normalized()
        && source.normalized() != previous.source.normalized();
    Ok(previous.status == SchemaStatus::Approved
        && change.class == Class::FileFormatChanged
        && differs_only_so)
}
