//! The buttons on an upload's page, and what they do.

use fleet_service::replay::{self, ReplayFrom};
use fleet_service::status::{self, Summary};
use fleet_service::{Target, holds, warehouse};
use maud::{Markup, html};

use crate::call::Call;
use crate::pages::layout::form_token;
use crate::pages::links;
use crate::problem::{Problem, Result};
use crate::response::{Answer, see_other};

pub(super) fn buttons(call: &Call, summary: &Summary) -> Markup {
    html! {
        form.card.fields method="post" {
            (form_token(call))
            // Enter in the field presses a form's first button, which must not be an action.
            button hidden disabled {}
            label.wide {
                "Reason"
                @if summary.facts.held.is_some() { ". If you discard the upload, its sender reads this" }
                input name="reason" maxlength="1000" placeholder="Kept in the audit record";
            }
            @if summary.facts.held.is_some() {
                button.primary name="action" value="release" { "Release" }
                button.danger name="action" value="discard" data-confirm="Refuse this upload?" { "Discard" }
            } @else {
                button name="action" value="replay" { "Replay" }
            }
            @if summary.status.is_refused() {
                label.check { input type="checkbox" name="even_if_resent"; "Even if resent" }
            }
            @if summary.status.is_published() && !summary.facts.retracted {
                button.danger name="action" value="retract" data-needs="reason"
                    data-confirm="Take this upload out of the warehouse for good?" { "Retract" }
            }
        }
    }
}

pub fn act(call: &Call) -> Answer {
    let fleet = call.fleet();
    let target = call.target()?;
    let actor = call.actor();
    let landing = target.as_upload().map(|upload| &upload.landing);
    match (call.form.text("action"), landing) {
        (Some("replay"), _) => {
            if !call.form.is_set("even_if_resent") {
                refuse_if_resent(call, &target)?;
            }
            replay::replay(fleet, &target, ReplayFrom::Landing, &actor)?;
        }
        (Some("retract"), _) => {
            if actor.reason.is_none() {
                return Err(Problem::invalid("A retraction needs a reason."));
            }
            warehouse::retract(fleet, &target, &actor)?;
        }
        (Some("release"), Some(landing)) => {
            holds::release(fleet, &landing.tenant_id, &landing.upload_id, &actor)?
        }
        (Some("discard"), Some(landing)) => {
            holds::discard(fleet, &landing.tenant_id, &landing.upload_id, &actor)?
        }
        _ => return Err(Problem::invalid("That cannot be done to this upload.")),
    }
    Ok(see_other(&links::of_summary(&status::summary(fleet, &target)?)))
}

fn refuse_if_resent(call: &Call, target: &Target) -> Result<()> {
    let resends = replay::resends(call.fleet(), &call.id("tenant")?, std::slice::from_ref(target))?;
    match resends.first() {
        Some(resend) => {
            Err(Problem::conflict(format!("{resend} To replay it anyway, tick “Even if resent”.")))
        }
        None => Ok(()),
    }
}
