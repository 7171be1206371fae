//! Puts the review page together.

use fleet_model::contract::{Control, Part};
use fleet_service::{models, review, versions};
use maud::{Markup, html};

use super::state::{Notice, Review};
use super::view::View;
use super::{
    changes, column, decision_bar, dry_run, expressions, form, model, notices, questions, reading, rows,
};
use crate::call::Call;
use crate::pages::layout::{self, form_token};
use crate::pages::parts::{audit_trail, dataset_crumbs, empty, facts, number_or_dash, time};
use crate::pages::{badges, links};
use crate::problem::Result;
use crate::response::Answer;

pub fn page(call: &Call) -> Answer {
    render(call, &Review::open(call)?)
}

pub(super) fn render(call: &Call, review: &Review) -> Answer {
    let view = View::gather(call, review)?;
    let version = &review.version;
    let id = &version.id;
    let body = if view.masking.hides_names_of(&view.contract) {
        empty(
            "Only an approver sees this version's columns",
            "Their names have not been approved, and may be sensitive values that were taken for a header.",
        )
    } else {
        sections(call, &view)?
    };

    let content = html! {
        form #review method="post" action=(links::review(id)) autocomplete="off"
            data-owner=[view.is_for_approver.then(|| call.actor().name)] data-unsaved[view.is_unsaved] {
            @if view.is_for_approver { (state_fields(call, &view)) }
            header.title {
                (dataset_crumbs(&id.tenant_id, &id.dataset))
                h1 { (id.dataset) " " (id.schema_version) " " (badges::schema_status(version.status)) }
                @if let Some(text) = &version.change_description { p { "The sender says: " q { (text) } } }
            }
            (main_facts(call, &view)?)
            (notices::section(&view))
            @if view.is_for_approver { a.skip href="#decide" { "Skip to the decision" } }
            (body)
            (audit_trail(&version.audit))
            @if view.is_for_approver { (decision_bar::bar(&view)) }
        }
    };
    Ok(layout::page(call, &format!("{} {}", id.dataset, id.schema_version), content))
}

/// What [`Review::from_form`] needs besides the fields that are edited.
fn state_fields(call: &Call, view: &View) -> Markup {
    let review = view.review;
    let left: Vec<&str> = review.left.iter().map(|hash| hash.as_str()).collect();
    let has_seen_resends = review.notices.iter().any(|notice| matches!(notice, Notice::Resends(_)));
    html! {
        div #state hidden {
            // Enter in a field presses a form's first button, which must decide nothing.
            button name="action" value="refresh" { "Show the effect" }
            (form_token(call))
            input type="hidden" name="seen" value=(review.seen);
            input type="hidden" name="status" value=(review.version.status);
            input type="hidden" name="contract" value=(review.contract);
            input type="hidden" name="asked" value=(questions::listed_ids(view).join(" "));
            input type="hidden" name="left" value=(left.join(" "));
            input type="hidden" name="trial" value=[review.trial.as_ref().map(|job| &job.id)];
            input type="hidden" name="upload" value=[&review.upload];
            input type="hidden" name="resends_seen" value=[has_seen_resends.then_some("1")];
        }
    }
}

fn main_facts(call: &Call, view: &View) -> Result<Markup> {
    let version = &view.review.version;
    let mut waiting = None;
    if view.is_pending() {
        waiting = Some(versions::waiting_uploads(call.fleet(), version)?.len());
    }
    let source = view.contract.source.as_ref().unwrap_or(&version.source);
    Ok(facts(&[
        ("Read as", html! { (source) }),
        (
            "Model",
            html! { @if let Some(model) = &view.model { a href=(links::model(&model.name)) { (model.name) } } },
        ),
        ("Rows profiled", html! { (number_or_dash(view.profile["rows"].as_u64())) }),
        ("Uploads waiting", html! { @if let Some(count) = waiting { (count) } }),
        ("Revision", html! { @if !view.is_pending() { (version.revision()) } }),
        ("Proposed", time(version.created_at_utc)),
    ]))
}

fn sections(call: &Call, view: &View) -> Result<Markup> {
    let fleet = call.fleet();
    let review = view.review;
    let is_sound = view.faults.is_empty();
    // A trial says nothing of a contract that has been edited since.
    let trial = review.trial.as_ref().filter(|job| is_sound && job.contract == view.contract.sealed().1);
    let diff = if is_sound { Some(versions::diff(fleet, &review.version, &view.contract)?) } else { None };
    let model_names = models::all(fleet)?.into_iter().map(|revision| revision.model.name.to_string());
    let model_choices: Vec<String> = [String::new()].into_iter().chain(model_names).collect();

    Ok(html! {
        @if let Some(job) = trial { (dry_run::section(fleet, job)) }
        (questions::section(view))
        (rows::section(view))
        @if let Some(diff) = &diff { (changes::section(diff, &review.version, &view.masking)) }
        (notes(call, view)?)
        (table_options(view, &model_choices))
        (model::section(view))
        (column::section(view))
        (expressions::section(view))
        (reading::section(view))
    })
}

fn table_options(view: &View, model_choices: &[String]) -> Markup {
    let inputs = view.inputs(Part::Contract);
    let mut fields = inputs.fields();
    fields.retain(|field| !matches!(field.control, Control::Expression));
    let key = view.model.as_ref().map_or(&view.contract.primary_key, |model| &model.primary_key).join(", ");
    html! {
        section #table {
            h2 { "The table" }
            fieldset.card disabled[view.is_locked] {
                div.fields {
                    @for field in &fields {
                        @if field.option == "model" { (inputs.choice(field, model_choices)) }
                        @else { (inputs.one(field)) }
                    }
                }
                p.muted {
                    @if key.is_empty() && view.model.is_some() { "Its model has no key." }
                    @else if key.is_empty() { "It has no key. Tick “Key” at each column that tells rows apart." }
                    @else { "Its key is " code { (key) } "." }
                }
                (inputs.other_faults())
            }
        }
    }
}

/// What the proposal assumed, what was found in the file as a whole, and what is doubtful in the contract.
fn notes(call: &Call, view: &View) -> Result<Markup> {
    let mut notes = Vec::new();
    let proposal = view.proposal.as_ref().filter(|_| view.is_pending());
    if view.is_pending() {
        notes = review::notes(call.fleet(), &view.review.version, proposal)?;
    }
    // An issue may quote a value of the file, and a warning one that the contract lists.
    if !view.masking.hides_anything {
        let issues = proposal.iter().flat_map(|proposal| &proposal.issues);
        notes.extend(issues.filter(|issue| issue.column.is_none()).map(|issue| issue.message.clone()));
        notes.extend(view.contract.warnings());
    }
    Ok(html! {
        @if !notes.is_empty() {
            section #notes {
                h2 { "Worth a look" }
                ul.notes { @for note in notes { li { (form::in_page_words(&note)) } } }
            }
        }
    })
}
