//! The bar at the foot of the review, with all that an approver can do to the version.

use fleet_service::records::SchemaStatus;
use maud::{Markup, html};

use super::edit::Edit;
use super::state::Notice;
use super::view::View;

/// The page's script leaves the fields that are marked `data-kept` as they were typed.
pub fn bar(view: &View) -> Markup {
    let review = view.review;
    let status = review.version.status;
    let was_saved = review.notices.iter().any(|notice| matches!(notice, Notice::Saved));
    html! {
        div.decisions #decide tabindex="-1" role="group" aria-label="Decision" {
            p.alert.bad #trouble role="alert" hidden data-kept {}
            span.saving #saving {
                span role="status" { @if view.is_unsaved { "Not saved" } @else if was_saved { "The draft is saved." } }
                @if view.is_unsaved {
                    button.quiet name="edit" value=(Edit::Discard.value())
                        data-confirm="Drop the edits that you have not saved?" { "Discard edits" }
                }
            }
            input #reason name="reason" value=[&review.reason] maxlength="1000" aria-label="Reason"
                placeholder="Reason, for the audit record only" data-kept;
            @if status == SchemaStatus::Approved {
                label.check #reprocess {
                    input type="checkbox" name="reprocess" checked[review.reprocess] data-kept; "Reprocess uploads"
                }
            }
            @if status == SchemaStatus::Pending { button #save name="action" value="save" { "Save draft" } }
            @if status.is_open() { button #try name="action" value="try" { "Try" } }
            @match status {
                SchemaStatus::Pending => {
                    (closing("reject", "Reject", "The waiting uploads, and any further ones, will be refused."))
                    button.primary #approve name="action" value="propose" { "Approve" }
                },
                SchemaStatus::Approved => {
                    (closing("deprecate", "Deprecate", "Further uploads will be refused. What is loaded stays."))
                    button.primary #amend name="action" value="propose" { "Amend" }
                },
                SchemaStatus::Rejected | SchemaStatus::Deprecated => {
                    button.primary #reopen name="action" value="reopen" data-final { "Reopen" }
                },
            }
        }
    }
}

fn closing(action: &str, verb: &str, effect: &str) -> Markup {
    let dialog = format!("{action}-dialog");
    html! {
        button.danger id=(action) type="button" popovertarget=(dialog) { (verb) }
        div.dialog id=(dialog) popover role="dialog" aria-label={ (verb) " this version" } {
            h2 { (verb) " this version?" }
            p { (effect) }
            div.fields {
                label.wide {
                    "Message to the sender"
                    input name="message" maxlength="1000" placeholder="They read this, and never the reason" data-kept;
                }
            }
            p.actions {
                button.danger name="action" value=(action) data-final { (verb) " the version" }
                button type="button" popovertarget=(dialog) popovertargetaction="hide" { "Cancel" }
            }
        }
    }
}
