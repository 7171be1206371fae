//! The routes by which a customer looks at a file before it counts, fixes its cells, and confirms it.

use axum::http::StatusCode;
use fleet_model::parsing::Stated;
use fleet_service::{cell_edits, previews};

use super::uploads;
use crate::call::Call;
use crate::response::{Answer, json, with_status};

pub fn request(call: &Call) -> Answer {
    let choices = if call.body.is_empty() { Stated::default() } else { call.json()? };
    let transfers = &*call.console.transfers;
    let preview =
        previews::request(call.fleet(), transfers, call.require_customer()?, &call.id("upload")?, choices)?;
    Ok(with_status(StatusCode::CREATED, json(&preview)))
}

pub fn latest(call: &Call) -> Answer {
    Ok(json(&previews::latest(call.fleet(), call.require_customer()?, &call.id("upload")?)?))
}

pub fn confirm(call: &Call) -> Answer {
    let tenant = call.require_customer()?;
    let id = call.id("upload")?;
    previews::confirm(call.fleet(), &*call.console.transfers, tenant, &id, &call.json()?, &call.actor())?;
    uploads::status(call)
}

pub fn bad_cells(call: &Call) -> Answer {
    let found = cell_edits::bad_cells(call.fleet(), call.require_customer()?, &call.id("upload")?)?;
    Ok(json(&found.ok_or_else(cell_edits::not_fixable)?))
}

pub fn check_edits(call: &Call) -> Answer {
    Ok(json(&cell_edits::check(call.fleet(), call.require_customer()?, &call.id("upload")?, call.json()?)?))
}

pub fn edit(call: &Call) -> Answer {
    let preview = cell_edits::apply(
        call.fleet(),
        call.require_customer()?,
        &call.id("upload")?,
        &call.json()?,
        &call.actor(),
    )?;
    Ok(with_status(StatusCode::CREATED, json(&preview)))
}
