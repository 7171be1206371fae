//! Does what the review's form asks. Whatever stands in the way, the form comes back with its edits.

use axum::http::StatusCode;
use fleet_model::contract::Contract;
use fleet_service::records::{DryRunJob, SchemaStatus};
use fleet_service::review::Reading;
use fleet_service::versions::{self, Approval, BreakingConsent, Scope};
use fleet_service::{Error, dry_run_jobs};

use super::edit::Edit;
use super::editing;
use super::page::render;
use super::state::{Notice, Review};
use crate::call::Call;
use crate::pages::links;
use crate::problem::Problem;
use crate::response::{Answer, see_other, with_status};

pub fn decide(call: &Call) -> Answer {
    let mut review = Review::from_form(call)?;
    let edit: Option<Edit> =
        call.form.text("edit").map(serde_json::from_str).transpose().map_err(Problem::invalid)?;
    let winner = match &edit {
        Some(Edit::Resolve(winner)) => Some(*winner),
        _ => None,
    };
    let action = call.form.text("action").unwrap_or_default();

    if review.has_other_model && review.version.status == SchemaStatus::Pending {
        editing::read_again(call.fleet(), &mut review, Reading::AsWritten)?;
    }
    // A button names its part by an index, which holds only in the contract that the page showed.
    if let Some(edit) = edit.filter(|_| !review.is_overtaken() || winner.is_some()) {
        editing::apply(call, &mut review, edit)?;
    }
    review.catch_up(call, winner)?;
    review.widen_if_asked(call)?;
    if action == "restore" {
        review.notices.push(Notice::Restored);
    }

    // Saving loses nobody's work, so it goes on where the two reviewers' changes could be put together.
    let may_save = action == "save" && !review.has_clash() && review.version.status == SchemaStatus::Pending;
    if review.is_overtaken() && !may_save {
        return Ok(with_status(StatusCode::CONFLICT, render(call, &review)?));
    }
    match act(call, &mut review, action) {
        Ok(Some(next_page)) => return Ok(see_other(&next_page)),
        Ok(None) => {}
        Err(Error::Invalid(problem)) => review.notices.push(Notice::Refused(problem)),
        Err(error) => return Err(error.into()),
    }
    let status = match review.notices.last() {
        Some(Notice::Unsound | Notice::Refused(_)) => StatusCode::UNPROCESSABLE_ENTITY,
        Some(Notice::Resends(_)) => StatusCode::CONFLICT,
        _ => StatusCode::OK,
    };
    Ok(with_status(status, render(call, &review)?))
}

/// Returns the page to go to next, unless the review is to be shown as it now is.
fn act(call: &Call, review: &mut Review, action: &str) -> fleet_service::Result<Option<String>> {
    let fleet = call.fleet();
    let id = review.version.id.clone();
    let actor = &call.actor();
    let message = Some(call.form.text("message").unwrap_or_default());
    match action {
        "" | "refresh" | "restore" => return Ok(None),
        "save" | "try" | "propose" | "approve" | "amend" => return act_on_contract(call, review, action),
        "reopen" => return reopen(call, review),
        "reject" => versions::reject(fleet, &review.version, actor, message)?,
        "deprecate" => versions::deprecate(fleet, &review.version, actor, message)?,
        _ => return Err(Error::Invalid("That cannot be done to a version.".into())),
    };
    Ok(Some(links::dataset(&id.tenant_id, &id.dataset)))
}

/// The page's Approve and Amend are `propose`, which leads to the confirmation. `approve` and `amend` act at once, for
/// a program that sends the form.
fn act_on_contract(call: &Call, review: &mut Review, action: &str) -> fleet_service::Result<Option<String>> {
    let fleet = call.fleet();
    let examined = review.examine(fleet)?;
    if !review.is_sound(&examined) {
        review.notices.push(Notice::Unsound);
        return Ok(None);
    }
    let contract = &examined.contract;
    let id = review.version.id.clone();
    let review_page = links::review(&id);
    let breaking =
        BreakingConsent { is_given: call.form.is_set("breaking"), how_to_give: "the field `breaking`" };
    let seen = review.seen.clone();
    let approval = Approval { contract, seen: &seen, breaking, actor: &call.actor() };

    match action {
        "save" => {
            review.version = versions::save_draft(fleet, &review.version, contract, &seen, approval.actor)?;
            if review.notices.is_empty() {
                return Ok(Some(format!("{review_page}?saved=1{}", query_of_upload(review))));
            }
            review.contract = serde_json::json!(contract);
            review.seen = review.version.contract.clone();
            review.notices.push(Notice::Saved);
            return Ok(None);
        }
        "try" => {
            let job = request_trial(call, review, contract)?;
            return Ok(Some(format!("{review_page}?trial={}{}", job.id, query_of_upload(review))));
        }
        "propose" => return Ok(Some(links::trial(&request_trial(call, review, contract)?))),
        "approve" => versions::approve(fleet, &review.version, &approval)?,
        _ => versions::amend(fleet, &review.version, &approval, scope_of(review))?,
    };
    Ok(Some(links::dataset(&id.tenant_id, &id.dataset)))
}

fn query_of_upload(review: &Review) -> String {
    review.upload.as_ref().map(|id| format!("&upload={id}")).unwrap_or_default()
}

fn scope_of(review: &Review) -> Scope {
    if review.reprocess { Scope::AllUploads } else { Scope::NewUploads }
}

/// A draft is saved before it is tried.
fn request_trial(call: &Call, review: &mut Review, contract: &Contract) -> fleet_service::Result<DryRunJob> {
    let fleet = call.fleet();
    let actor = call.actor();
    if review.version.status == SchemaStatus::Pending {
        review.version = versions::save_draft(fleet, &review.version, contract, &review.seen, &actor)?;
    } else {
        versions::check_amendment(fleet, &review.version, contract)?;
    }
    dry_run_jobs::request(fleet, &review.version, contract, scope_of(review), &actor)
}

fn reopen(call: &Call, review: &mut Review) -> fleet_service::Result<Option<String>> {
    let fleet = call.fleet();
    let resends = versions::resends_on_reopening(fleet, &review.version)?;
    if !resends.is_empty() && !call.form.is_set("resends_seen") {
        review.notices.push(Notice::Resends(resends));
        return Ok(None);
    }
    review.version = versions::reopen(fleet, &review.version, &call.actor())?;
    // Edits from before someone closed the version would not outlast a new page.
    let has_edits = review.contract != serde_json::json!(versions::contract(fleet, &review.version)?);
    Ok(if has_edits { None } else { Some(links::review(&review.version.id)) })
}
