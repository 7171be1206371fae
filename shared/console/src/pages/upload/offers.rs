//! Offers the next step for an upload that waits, or that was refused for something which a review can mend.

use fleet_model::{ReasonCode, Status};
use fleet_service::records::{SchemaStatus, Upload};
use fleet_service::widening::{self, Widening};
use fleet_service::{Fleet, reassign, versions};
use maud::{Markup, html};

use crate::pages::links;
use crate::problem::Result;

/// `run` is the upload's current run. The buttons belong to the page's form of actions.
pub(super) fn offers(fleet: &Fleet, run: &Upload) -> Result<Markup> {
    let Some(batch) = run.batch() else { return Ok(html! {}) };
    let review = links::review(&batch.schema);
    if run.status == Status::WaitingForSchemaApproval {
        return Ok(html! {
            p.actions {
                a.button href={ (review) "?upload=" (run.sent_as()) } { "Review " (batch.schema.schema_version) }
            }
        });
    }
    if run.refusal().is_some_and(|refusal| refusal.code == ReasonCode::SchemaDriftDetected) {
        let mut pending = versions::all(fleet, &run.landing.tenant_id, Some(&run.landing.dataset))?;
        pending.retain(|version| version.status == SchemaStatus::Pending);
        return Ok(html! {
            p.actions {
                button.primary form="actions" name="review_as" value=(reassign::next_version(fleet, run)?) {
                    "Review as a new version"
                }
                @for version in &pending {
                    @let number = &version.id.schema_version;
                    button form="actions" name="review_as" value=(number) { "Add to the review of " (number) }
                }
            }
        });
    }

    let cures = widening::cures(fleet, run)?;
    Ok(html! {
        @if !cures.is_empty() {
            div.alert.plain {
                p {
                    "A wider type would take these values: "
                    @for Widening { wider, .. } in &cures { "“" (wider.source_name) "” as " (wider.data_type()) ". " }
                }
                a.button href={ (review) "?widen=" (run.sent_as()) } { "Review that amendment" }
            }
        }
    })
}
