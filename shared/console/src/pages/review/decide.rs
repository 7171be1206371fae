//! Does what a button of the review page asks. A refusal shows the form again as it was sent, so no edit is lost.

use axum::http::StatusCode;
use fleet_model::contract::Contract;
use fleet_service::records::SchemaStatus;
use fleet_service::versions::{self, Approval, BreakingConsent, Resend, Scope};
use fleet_service::{Error, Result, dry_run_jobs};
use serde_json::json;

use super::form;
use super::page::{Notice, Review, parse_hash, render, requested_version};
use crate::call::Call;
use crate::pages::links;
use crate::response::{Answer, see_other, with_status};

pub fn decide(call: &Call) -> Answer {
    let version = requested_version(call)?;
    let base = parse_hash(call.form.text("base").unwrap_or_default())?;
    let seen = parse_hash(call.form.text("seen").unwrap_or_default())?;
    let stored = versions::contract_by_hash(call.fleet(), &version, &base)?;
    let contract = form::edited(json!(stored), &call.form);
    let mut review = Review { version, contract, base, seen, dry_run: None, notice: None };

    let resends = unseen_resends(call, &review)?;
    if !resends.is_empty() {
        review.notice = Some(Notice::Resends(resends));
        return Ok(with_status(StatusCode::CONFLICT, render(call, &review)?));
    }
    match act(call, &review) {
        Ok(next_page) => Ok(see_other(&next_page)),
        Err(Error::Invalid(fault)) => {
            review.notice = Some(Notice::Refused(fault));
            Ok(with_status(StatusCode::UNPROCESSABLE_ENTITY, render(call, &review)?))
        }
        Err(error) => Err(error.into()),
    }
}

fn sound_contract(call: &Call, review: &Review) -> Result<Contract> {
    versions::draft(call.fleet(), &review.version, Some(review.contract.to_string().as_bytes()))
}

/// The resends among the uploads that the action would judge again, unless the operator has just been shown them.
fn unseen_resends(call: &Call, review: &Review) -> Result<Vec<Resend>> {
    if call.form.is_set("resends_seen") {
        return Ok(Vec::new());
    }
    match call.form.text("action") {
        Some("reopen") => versions::resends_on_reopening(call.fleet(), &review.version),
        Some("amend") if call.form.is_set("reprocess") => match sound_contract(call, review) {
            Ok(contract) => versions::resends_on_reprocessing(call.fleet(), &review.version, &contract),
            // The amendment itself reports what is wrong with the contract.
            Err(Error::Invalid(_)) => Ok(Vec::new()),
            Err(error) => Err(error),
        },
        _ => Ok(Vec::new()),
    }
}

/// Returns the page to go to next.
fn act(call: &Call, review: &Review) -> Result<String> {
    let fleet = call.fleet();
    let version = &review.version;
    let id = &version.id;
    let actor = &call.actor();
    let seen = &review.seen;
    let breaking =
        BreakingConsent { is_given: call.form.is_set("breaking"), how_to_give: "“Allow breaking”" };
    let review_page = links::version(&id.tenant_id, &id.dataset, &id.schema_version);
    let dataset_page = links::dataset(&id.tenant_id, &id.dataset);

    match call.form.text("action").unwrap_or_default() {
        "save" => {
            versions::save_draft(fleet, version, &sound_contract(call, review)?, seen, actor)?;
            Ok(format!("{review_page}?saved=1"))
        }
        "try" => Ok(format!("{review_page}?{}", request_dry_run(call, review)?)),
        "approve" => {
            let contract = &sound_contract(call, review)?;
            versions::approve(fleet, version, &Approval { contract, seen, breaking, actor })?;
            Ok(dataset_page)
        }
        "amend" => {
            let contract = &sound_contract(call, review)?;
            let scope = if call.form.is_set("reprocess") { Scope::AllUploads } else { Scope::NewUploads };
            versions::amend(fleet, version, &Approval { contract, seen, breaking, actor }, scope)?;
            Ok(dataset_page)
        }
        "reject" => {
            versions::reject(fleet, version, actor)?;
            Ok(dataset_page)
        }
        "deprecate" => {
            versions::deprecate(fleet, version, actor)?;
            Ok(dataset_page)
        }
        "reopen" => {
            versions::reopen(fleet, version, actor)?;
            Ok(review_page)
        }
        _ => Err(Error::Invalid("That cannot be done to a version.".into())),
    }
}

/// A draft is saved before it is tried. Returns the query by which the review page shows the dry run.
fn request_dry_run(call: &Call, review: &Review) -> Result<String> {
    let fleet = call.fleet();
    let version = &review.version;
    let contract = sound_contract(call, review)?;
    let seen = if version.status == SchemaStatus::Pending {
        versions::save_draft(fleet, version, &contract, &review.seen, &call.actor())?.contract
    } else {
        versions::check_amendment(fleet, version, &contract)?;
        review.seen.clone()
    };
    let job = dry_run_jobs::request(fleet, version, &contract)?;
    Ok(format!("trial={}&seen={seen}", job.id))
}
