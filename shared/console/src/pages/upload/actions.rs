//! The buttons on an upload's page, and what they do.

use fleet_service::replay::{self, ReplayFrom};
use fleet_service::status::Summary;
use fleet_service::{Error, Result, Target, holds, reassign, warehouse};
use maud::{Markup, html};

use crate::call::Call;
use crate::pages::layout::form_token;
use crate::pages::parts::no_default_button;

pub(super) fn buttons(call: &Call, summary: &Summary) -> Markup {
    html! {
        form.card.fields #actions method="post" autocomplete="off" {
            (form_token(call))
            (no_default_button())
            label.wide {
                "Reason"
                input name="reason" value=[call.form.text("reason")] maxlength="1000"
                    placeholder="For the audit record only";
            }
            @if summary.facts.held.is_some() {
                label.wide {
                    "Message to the sender, if you discard it"
                    input name="message" value=[call.form.text("message")] maxlength="1000";
                }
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

pub(super) fn carry_out(call: &Call, target: &Target) -> Result<()> {
    let fleet = call.fleet();
    let actor = call.actor();
    let landing = target.as_upload().map(|upload| &upload.landing);
    match (call.form.text("action"), landing) {
        (Some("replay"), _) => {
            refuse_if_resent(call, target)?;
            replay::replay(fleet, target, ReplayFrom::Landing, &actor)?;
        }
        (None, _) if let Some(number) = call.form.text("review_as") => {
            refuse_if_resent(call, target)?;
            let version = number.parse().map_err(|error| Error::Invalid(format!("{error}")))?;
            reassign::check(fleet, std::slice::from_ref(target), &version)?;
            reassign::replay_as(fleet, target, &version, &actor)?;
        }
        (Some("retract"), _) => {
            if actor.reason.is_none() {
                return Err(Error::Invalid("A retraction needs a reason.".into()));
            }
            warehouse::retract(fleet, target, &actor)?;
        }
        (Some("release"), Some(landing)) => {
            holds::release(fleet, &landing.tenant_id, &landing.upload_id, &actor)?
        }
        (Some("discard"), Some(landing)) => {
            holds::discard(fleet, &landing.tenant_id, &landing.upload_id, &actor, call.form.text("message"))?
        }
        _ => return Err(Error::Invalid("That cannot be done to this upload.".into())),
    }
    Ok(())
}

fn refuse_if_resent(call: &Call, target: &Target) -> Result<()> {
    let Some(upload) = target.as_upload().filter(|_| !call.form.is_set("even_if_resent")) else {
        return Ok(());
    };
    let resends = replay::resends(call.fleet(), &upload.landing.tenant_id, std::slice::from_ref(target))?;
    match resends.first() {
        Some(resend) => Err(Error::Invalid(format!("{resend} To go on anyway, tick “Even if resent”."))),
        None => Ok(()),
    }
}
