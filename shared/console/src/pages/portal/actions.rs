//! What the buttons on a customer's page of an upload do.

use fleet_model::UploadId;
use fleet_model::parsing::Stated;
use fleet_service::previews::{self, Confirmation};
use fleet_service::{customer, holds, withdrawals};

use super::reading;
use crate::call::Call;
use crate::pages::links;
use crate::problem::{Problem, Result};
use crate::response::{Answer, see_other};

pub fn act(call: &Call) -> Answer {
    let fleet = call.fleet();
    let tenant = call.require_customer()?;
    let id: UploadId = call.id("upload")?;
    let status = customer::status(fleet, tenant, &id)?;
    match call.form.text("action") {
        // The file has been sent or cancelled since the page was shown, which now says so.
        Some("read" | "retry" | "send" | "cancel") if !status.unconfirmed => {}
        Some("read") => preview(call, &id, reading::choices_in(&call.form)?)?,
        Some("retry") => preview(call, &id, previews::latest(fleet, tenant, &id)?.choices)?,
        Some("send") => confirm(call, &id)?,
        Some("cancel") => {
            withdrawals::withdraw(fleet, tenant, &id, &call.actor())?;
            return Ok(see_other("/portal"));
        }
        Some("withdraw") => withdrawals::withdraw(fleet, tenant, &id, &call.actor())?,
        Some("release") => holds::release_repeat(fleet, tenant, &id, &call.actor())?,
        _ => return Err(Problem::invalid("That cannot be done to this file.")),
    }
    Ok(see_other(&links::customers_upload(&id)))
}

fn preview(call: &Call, id: &UploadId, choices: Stated) -> Result<()> {
    previews::request(call.fleet(), &*call.console.transfers, call.require_customer()?, id, choices)?;
    Ok(())
}

fn confirm(call: &Call, id: &UploadId) -> Result<()> {
    let confirmation = Confirmation {
        preview_id: call.form.text("preview_id").unwrap_or_default().to_owned(),
        load_repeat: call.form.is_set("load_repeat"),
    };
    let tenant = call.require_customer()?;
    Ok(previews::confirm(call.fleet(), &*call.console.transfers, tenant, id, &confirmation, &call.actor())?)
}
