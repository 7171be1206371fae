//! The form that transfers a file and asks for its preview. The page's script does that through the API.

use std::collections::BTreeSet;

use fleet_model::{CustomerStatus, Dataset};
use fleet_service::customer::UploadStatus;
use maud::{Markup, html};

use super::advice;
use crate::call::Call;
use crate::pages::layout::form_token;

/// The choice that stands for a dataset whose name is typed. No dataset can be called so.
const NEW_DATASET: &str = "+";

pub fn for_any_dataset(call: &Call, datasets: &BTreeSet<Dataset>) -> Markup {
    let fields = html! {
        @if !datasets.is_empty() {
            label {
                "Dataset"
                select name="dataset" required {
                    @if datasets.len() > 1 { option value="" { "Choose one" } }
                    @for name in datasets { option { (name) } }
                    option value=(NEW_DATASET) { "A new dataset…" }
                }
            }
        }
        label data-new-dataset hidden[!datasets.is_empty()] {
            "Name of the new dataset"
            input name="new_dataset" required disabled[!datasets.is_empty()] maxlength="64" autocomplete="off"
                placeholder="such as orders";
        }
    };
    form(call, html! {}, fields)
}

/// The form on the page of `upload`, for its dataset. A file takes that upload's place only if its sender says so.
pub fn after(call: &Call, upload: &UploadStatus) -> Markup {
    let is_all_loaded =
        matches!(upload.customer_status, Some(CustomerStatus::Loaded | CustomerStatus::AcceptedForEtl))
            && upload.rejected_rows == Some(0);
    let purpose = html! {
        input type="hidden" name="dataset" value=(upload.dataset);
        @if !upload.is_taken_back() && upload.customer_status.is_some() {
            fieldset.purpose {
                legend { "What is this file?" }
                label {
                    input type="radio" name="corrects" value="" required checked[is_all_loaded];
                    span { strong { "A new file" } small { "It has other rows, such as the next day's." } }
                }
                label {
                    input type="radio" name="corrects" value=(upload.upload_id) required;
                    span {
                        strong { "A correction" }
                        small { "It takes the place of " (advice::name_of(upload)) ", so it must have all the rows." }
                    }
                }
            }
        }
    };
    form(call, purpose, html! {})
}

fn form(call: &Call, purpose: Markup, fields: Markup) -> Markup {
    html! {
        // A server that takes files itself does so at whatever address the page was opened under.
        form.card.sender data-sender data-takes-files[call.console.direct.is_some()] {
            (form_token(call))
            label.drop {
                input type="file" name="file" required;
                strong { "Drop a file here, or choose one" }
                span.muted { "Excel, CSV, JSON, JSON Lines, XML or Parquet, zipped or not" }
            }
            (purpose)
            div.fields { (fields) button.primary { "Continue" } }
            div.transfer hidden {
                progress max="1" value="0" aria-label="Transferred so far" {}
                output { "0%" }
                button type="button" data-cancel { "Cancel" }
            }
            p.alert.bad role="alert" hidden {}
        }
    }
}
