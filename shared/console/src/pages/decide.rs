//! What the review page's buttons do.

use axum::http::StatusCode;
use fleet_model::Digest;
use fleet_onboarding::resends::Resend;
use fleet_onboarding::review::Approval;
use fleet_store::Error;
use fleet_store::records::{SchemaStatus, SchemaVersion};
use serde_json::{Value, json};

use super::layout::{dataset_path, version_path};
use super::review::{self, Shown};
use crate::call::{Answer, Call, see_other, with_status};
use crate::problem::Problem;
use crate::rehearsal;

/// A refusal shows the form again as it was sent, so that no edit is lost.
pub fn decide(call: &Call) -> Answer {
    let version = review::version(call)?;
    let hash = |name: &str| {
        Digest::try_from(call.form.text(name).unwrap_or_default().to_owned()).map_err(Problem::invalid)
    };
    let (base, seen) = (hash("base")?, hash("seen")?);
    let contract =
        super::form::edited(json!(call.pipeline().onboarding.contract(&version.id, &base)?), &call.form);
    let mut shown = Shown { contract, base, seen, rehearsal: None, fault: None, resends: Vec::new() };
    shown.resends = unseen_resends(call, &version, &shown.contract)?;
    if !shown.resends.is_empty() {
        return Ok(with_status(StatusCode::CONFLICT, review::render(call, &version, shown)?));
    }
    match act(call, &version, &shown.contract, &shown.seen) {
        Err(Error::Invalid(fault)) => {
            shown.fault = Some(fault.replace("--breaking", "“Allow breaking”"));
            Ok(with_status(StatusCode::UNPROCESSABLE_ENTITY, review::render(call, &version, shown)?))
        }
        other => Ok(see_other(&other?)),
    }
}

/// The resends among the uploads that the action would judge again, unless the operator has just been shown them.
fn unseen_resends(call: &Call, version: &SchemaVersion, edited: &Value) -> fleet_store::Result<Vec<Resend>> {
    let onboarding = &call.pipeline().onboarding;
    match call.form.text("action") {
        _ if call.form.text("resends_seen").is_some() => Ok(Vec::new()),
        Some("reopen") => onboarding.resends_of_version(version, None),
        Some("amend") if call.form.text("reprocess").is_some() => {
            match onboarding.draft(version, Some(edited.to_string().as_bytes())) {
                // The amendment itself reports what is wrong with the contract.
                Err(Error::Invalid(_)) => Ok(Vec::new()),
                draft => onboarding.resends_of_version(version, Some(&draft?)),
            }
        }
        _ => Ok(Vec::new()),
    }
}

/// Returns where to go next.
fn act(call: &Call, version: &SchemaVersion, edited: &Value, seen: &Digest) -> fleet_store::Result<String> {
    let (onboarding, actor, id) = (&call.pipeline().onboarding, &call.actor(), &version.id);
    let (here, is_ticked) = (version_path(id), |name: &str| call.form.text(name).is_some());
    let draft = || onboarding.draft(version, Some(edited.to_string().as_bytes()));
    let breaking = is_ticked("breaking");
    match call.form.text("action").unwrap_or_default() {
        "save" => {
            return onboarding.save_draft(version, &draft()?, seen, actor).map(|_| format!("{here}?saved=1"));
        }
        "reopen" => return onboarding.reopen(version, actor).map(|_| here),
        "try" => {
            let contract = draft()?;
            let seen = match version.status {
                SchemaStatus::Pending => onboarding.save_draft(version, &contract, seen, actor)?.contract,
                _ => onboarding.amendable(version, &contract).map(|_| seen.clone())?,
            };
            return Ok(format!(
                "{here}?trial={}&seen={seen}",
                rehearsal::request(call.pipeline(), version, &contract)?.id
            ));
        }
        "approve" => onboarding.approve(version, &Approval { contract: &draft()?, seen, breaking, actor })?,
        "amend" => onboarding.amend(
            version,
            &Approval { contract: &draft()?, seen, breaking, actor },
            is_ticked("reprocess"),
        )?,
        "reject" => onboarding.reject(version, actor)?,
        "deprecate" => onboarding.deprecate(version, actor)?,
        _ => return Err(Error::Invalid("That cannot be done to a version.".into())),
    };
    Ok(dataset_path(&id.tenant_id, &id.dataset))
}
