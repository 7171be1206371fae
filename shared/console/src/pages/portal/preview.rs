//! The customer's page of a file that has been transferred, and does not count until they send it.

use fleet_model::UploadId;
use fleet_service::customer::{self, UploadStatus};
use fleet_service::previews::{self, Look, Preview, PreviewState};
use maud::{Markup, html};

use super::cell_grid::{self, Editable};
use super::reading;
use super::verdict::{self, Related};
use crate::call::Call;
use crate::pages::findings::{Reader, notes};
use crate::pages::layout::form_token;
use crate::problem::Result;

const MAX_EXAMPLES: usize = 20;

/// Returns the page's content, and whether the file is still being read.
pub fn content(call: &Call, upload: &UploadStatus) -> Result<(Markup, bool)> {
    let preview = previews::latest(call.fleet(), call.require_customer()?, &upload.upload_id)?;
    let content = match &preview.look {
        Some(look) => ready(call, upload, &preview, look)?,
        None => not_ready(call, preview.state),
    };
    Ok((content, preview.state == PreviewState::Reading))
}

fn not_ready(call: &Call, state: PreviewState) -> Markup {
    html! {
        @if state == PreviewState::Reading {
            p.alert.plain role="status" { "Fleet is reading the file. " progress aria-label="Reading" {} }
        } @else {
            p.alert.bad role="status" { "Fleet could not look at the file just now, through no fault of yours." }
        }
        form.actions method="post" {
            (form_token(call))
            @if state == PreviewState::Failed { button.primary name="action" value="retry" { "Try again" } }
            button name="action" value="cancel" { "Cancel" }
        }
    }
}

fn ready(call: &Call, upload: &UploadStatus, preview: &Preview, look: &Look) -> Result<Markup> {
    let related = Related {
        corrected: find(call, upload.corrects.as_ref())?,
        repeated: find(call, look.repeats.as_ref())?,
        maybe_corrected: find(call, look.may_correct.as_ref())?,
    };
    let reading = html! {
        (reading::section(call, preview, look))
        (notes("What is skipped, and other notes", &look.notes, Reader::Customer))
    };
    let editable = Editable {
        upload_id: &upload.upload_id,
        preview_id: Some(&preview.preview_id),
        bad_cells: look.bad_cells.as_ref(),
        edits: &preview.edits,
    };
    let to_fix = html! {
        @if look.bad_cells.is_none() { (mistakes(look)) }
        @if look.checked_under.is_none() {
            (cell_grid::changes(&preview.edits))
        } @else if look.bad_cells.is_some() || !preview.edits.is_empty() {
            (cell_grid::form(call, editable))
        }
    };
    Ok(html! {
        (verdict::alerts(upload, look, &related))
        // The reading is settled first. Once cells have been fixed, those that are left matter most.
        @if preview.edits.is_empty() {
            (reading) (to_fix)
        } @else {
            (to_fix) (reading)
        }
        (decision(call, preview, look, &related))
    })
}

/// A request to the API may name an upload to correct that does not exist.
pub fn find(call: &Call, id: Option<&UploadId>) -> Result<Option<UploadStatus>> {
    let Some(id) = id else { return Ok(None) };
    Ok(customer::find_status(call.fleet(), call.require_customer()?, id)?)
}

fn mistakes(look: &Look) -> Markup {
    let groups = look.report.iter().flat_map(|report| &report.errors);
    let examples: Vec<String> =
        groups.flat_map(|group| &group.examples).take(MAX_EXAMPLES).cloned().collect();
    html! {
        @if !examples.is_empty() {
            (notes("Some of the mistakes", &examples, Reader::Customer))
            p.muted {
                "These have to be fixed in your own file. "
                "If you send it as it is, you get a workbook that marks each one."
            }
        }
    }
}

/// Sending is the obvious button only where nothing speaks against it.
fn decision(call: &Call, preview: &Preview, look: &Look, related: &Related) -> Markup {
    let has_bad_rows = look.report.as_ref().is_some_and(|report| report.rejected_rows > 0);
    let is_repeat = look.repeats.is_some();
    let is_flawed = has_bad_rows || look.error_code.is_some();
    html! {
        form.decisions.aloft[!is_flawed] method="post" {
            (form_token(call))
            input type="hidden" name="preview_id" value=(preview.preview_id);
            @if is_repeat { input type="hidden" name="load_repeat" value="1"; }
            @if look.can_be_sent() {
                button.primary[!verdict::has_doubts(look) && !is_flawed] name="action" value="send" {
                    @if is_repeat {
                        "Send the same rows again"
                    } @else if is_flawed {
                        "Send it as it is"
                    } @else if related.corrected.is_some() {
                        "Send the correction"
                    } @else {
                        "Send"
                    }
                }
            }
            button.primary[is_repeat] name="action" value="cancel" { "Do not send" }
            span.muted { "Nothing is loaded until you send it." }
        }
    }
}
