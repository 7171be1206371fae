//! Shows what approving or amending by a tried contract will do, and does it once the reviewer has agreed to just that.

use axum::http::StatusCode;
use fleet_model::Digest;
use fleet_model::contract::Contract;
use fleet_service::masking::Masking;
use fleet_service::records::{DryRunJob, SchemaStatus, SchemaVersion};
use fleet_service::review::{self, State};
use fleet_service::versions::{self, Approval, BreakingConsent, Diff, Scope};
use fleet_service::{Error, dry_run_jobs};
use maud::{Markup, html};

use super::state::{find_trial, requested_version};
use super::{changes, concerns, dry_run, form};
use crate::call::Call;
use crate::pages::layout::{self, form_token};
use crate::pages::links;
use crate::pages::parts::{counted, dataset_crumbs, no_default_button};
use crate::problem::{Problem, Result};
use crate::response::{Answer, see_other, with_status};

const ALLOW_BREAKING: &str = "Allow the breaking change, which rebuilds the table";

/// A contract that has been tried, and all that follows from deciding for it.
struct Proposed {
    version: SchemaVersion,
    job: DryRunJob,
    contract: Contract,
    /// Whether the version is approved, with a contract that says the same.
    is_in_force: bool,
    diff: Diff,
    concerns: Vec<String>,
}

pub fn confirmation(call: &Call) -> Answer {
    render(call, &Proposed::find(call)?, None)
}

pub fn confirm(call: &Call) -> Answer {
    let proposed = Proposed::find(call)?;
    let outcome_page = links::outcome(&proposed.job);
    if proposed.job.is_confirmed {
        return Ok(see_other(&outcome_page));
    }
    let is_agreed =
        proposed.concerns.is_empty() || call.form.text("agreed") == Some(proposed.agreement().as_str());
    let problem = if proposed.is_overtaken() {
        "Nothing was done.".to_owned()
    } else if !is_agreed {
        "Nothing was done. Read what is listed under “Look twice”, and tick its box.".to_owned()
    } else {
        match proposed.carry_out(call) {
            Ok(_) => {
                dry_run_jobs::note_confirmed(call.fleet(), &proposed.job)?;
                return Ok(see_other(&outcome_page));
            }
            Err(Error::Invalid(problem)) => problem,
            Err(error) => return Err(error.into()),
        }
    };
    Ok(with_status(StatusCode::CONFLICT, render(call, &proposed, Some(&problem))?))
}

/// The version and the trial that the path names.
pub(super) fn requested_trial(call: &Call) -> Result<(SchemaVersion, DryRunJob)> {
    let version = requested_version(call)?;
    let job = find_trial(call, &version, call.path.text("trial"))?.ok_or_else(Problem::not_found)?;
    Ok((version, job))
}

impl Proposed {
    fn find(call: &Call) -> Result<Self> {
        let fleet = call.fleet();
        let (version, job) = requested_trial(call)?;
        let contract = versions::contract_by_hash(fleet, &version, &job.contract)?;

        let mut concerns = concerns::of_trial(job.totals.as_ref());
        let open =
            review::questions(fleet, &version, &contract)?.into_iter().filter(|it| it.state == State::Open);
        concerns.extend(concerns::of_questions(
            open.map(|it| contract.columns[it.column].source_name.clone()).collect(),
        ));
        let present = versions::contract(fleet, &version)?;
        if version.status == SchemaStatus::Pending {
            if let Some(before) = review::predecessor(fleet, &version)? {
                concerns.extend(concerns::of_columns(&before, &contract, false));
            }
            let waiting = versions::waiting_uploads(fleet, &version)?.len() as u64;
            let untried = job.totals.as_ref().map_or(0, |totals| waiting.saturating_sub(totals.uploads));
            if untried > 0 {
                concerns.push(format!("Since the trial, {} more came.", counted(untried, "file")));
            }
        } else {
            concerns.extend(concerns::of_columns(&present, &contract, job.reprocess));
        }
        if version.status == SchemaStatus::Approved && job.reprocess {
            let resends = versions::resends_on_reprocessing(fleet, &version, &contract)?;
            concerns.extend(resends.iter().map(ToString::to_string));
        }
        let is_in_force = version.status == SchemaStatus::Approved && present.says_the_same_as(&contract);
        Ok(Self {
            is_in_force,
            diff: versions::diff(fleet, &version, &contract)?,
            version,
            job,
            contract,
            concerns,
        })
    }

    fn is_overtaken(&self) -> bool {
        !self.version.status.is_open() || self.job.seen.as_ref() != Some(&self.version.contract)
    }

    fn is_amendment(&self) -> bool {
        self.version.status != SchemaStatus::Pending
    }

    /// The value of the box by which the reviewer agrees, so that it counts only for the concerns that were shown.
    fn agreement(&self) -> Digest {
        Digest::of_parts(self.concerns.iter().map(String::as_str))
    }

    fn carry_out(&self, call: &Call) -> fleet_service::Result<SchemaVersion> {
        let approval = Approval {
            contract: &self.contract,
            seen: &self.version.contract,
            breaking: BreakingConsent {
                is_given: call.form.is_set("breaking"),
                how_to_give: "the box that allows it",
            },
            actor: &call.actor(),
        };
        if !self.is_amendment() {
            return versions::approve(call.fleet(), &self.version, &approval);
        }
        let scope = if self.job.reprocess { Scope::AllUploads } else { Scope::NewUploads };
        versions::amend(call.fleet(), &self.version, &approval, scope)
    }
}

fn render(call: &Call, proposed: &Proposed, problem: Option<&str>) -> Answer {
    let Proposed { version, job, .. } = proposed;
    let id = &version.id;
    let is_running = dry_run_jobs::is_running(call.fleet(), job);
    let verb = if proposed.is_amendment() { "Amend" } else { "Approve" };
    let name = format!("{} {}", id.dataset, id.schema_version);
    let is_open = !job.is_confirmed && !proposed.is_overtaken();
    let title = if is_open { format!("{verb} {name}?") } else { format!("A trial of {name}") };
    let back = html! { a.button href={ (links::review(id)) "?trial=" (job.id) } { "Back to the review" } };

    let content = html! {
        header.title {
            (dataset_crumbs(&id.tenant_id, &id.dataset))
            h1 { (title) }
        }
        @if let Some(problem) = problem { p.alert.bad.lines role="alert" { (form::in_page_words(problem)) } }
        div #confirmation data-follow[is_running] {
            (dry_run::section(call.fleet(), job))
            @if proposed.job.is_confirmed {
                p.alert.good {
                    "That has been done. " a href=(links::outcome(job)) { "See what came of it" }
                }
            } @else if proposed.is_overtaken() {
                p.alert.wait role="alert" { "The version has changed since this trial. The review shows how." }
                p.actions { (back) }
            } @else {
                (effects(proposed))
                @if is_running { p.actions { (back) } } @else { (decision(call, proposed, verb, back)) }
            }
        }
    };
    Ok(layout::page(call, &title, content))
}

fn effects(proposed: &Proposed) -> Markup {
    let Proposed { version, job, contract, diff, .. } = proposed;
    let table = job.totals.as_ref().map(|totals| totals.table).unwrap_or_default();
    html! {
        section {
            h2 { "What becomes of the table" }
            ul.notes aria-label="The table" {
                li {
                    "Rows go to " code { "curated." (contract.entity) } ", in "
                    (counted(contract.published().count() as u64, "column")) ". " (concerns::strategy_of(contract))
                }
                @if table.is_combined_anew {
                    li { "The key or the strategy is new, and is applied to all the rows that are loaded." }
                }
                @if !proposed.is_amendment() {
                    @if let Some(totals) = &job.totals {
                        li { "The waiting files bring " (counted(totals.accepted_rows, "row")) "." }
                    }
                    @if let Some(rows) = table.replaced_rows { li { "The table has " (counted(rows, "row")) " now." } }
                } @else if job.reprocess {
                    li { "Every upload of this version is read again, and its new rows take the place of its old." }
                    li { "Refused uploads are judged again. A loaded one that would now be refused keeps its rows." }
                } @else {
                    li {
                        "The uploads so far are not read again, so their values stay as they were read. "
                        "To correct them, go back and tick “Reprocess uploads”."
                    }
                }
                @if proposed.is_in_force { li { "The contract is the same as revision " (version.revision()) "." } }
            }
        }
        @if !proposed.is_in_force { (changes::section(diff, version, &Masking::default())) }
    }
}

fn decision(call: &Call, proposed: &Proposed, verb: &str, back: Markup) -> Markup {
    let reason = call.form.sent("reason").or(proposed.job.reason.as_deref());
    html! {
        form method="post" autocomplete="off" {
            (form_token(call))
            (no_default_button())
            @if !proposed.concerns.is_empty() {
                section {
                    h2 { "Look twice" }
                    div.alert.wait {
                        ul aria-label="Look twice" { @for concern in &proposed.concerns { li { (concern) } } }
                        label.check {
                            input type="checkbox" name="agreed" value=(proposed.agreement()) required;
                            "That is what I want"
                        }
                    }
                }
            }
            @if proposed.diff.is_breaking() && !proposed.is_in_force {
                p.alert.bad { label.check { input type="checkbox" name="breaking" required; (ALLOW_BREAKING) } }
            }
            div.decisions role="group" aria-label="Decision" {
                input name="reason" value=[reason] maxlength="1000" aria-label="Reason"
                    placeholder="Reason, for the audit record only";
                (back)
                button.primary { (verb) " now" }
            }
        }
    }
}
