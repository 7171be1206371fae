//! The form that sends a file. The page's script sends it through the API.

use std::collections::BTreeSet;

use fleet_model::{Dataset, UploadId};
use fleet_service::customer::UploadStatus;
use maud::{Markup, html};

use crate::call::Call;
use crate::pages::layout::form_token;

/// The customer's `datasets` are suggested, and an only one is filled in.
pub fn for_new_upload(call: &Call, datasets: &BTreeSet<&Dataset>) -> Markup {
    let only = if datasets.len() == 1 { datasets.first().copied() } else { None };
    form(call, datasets, only, None)
}

pub fn for_correction(call: &Call, corrected: &UploadStatus) -> Markup {
    form(call, &BTreeSet::new(), Some(&corrected.dataset), Some(&corrected.upload_id))
}

fn form(
    call: &Call,
    suggested: &BTreeSet<&Dataset>,
    chosen: Option<&Dataset>,
    corrects: Option<&UploadId>,
) -> Markup {
    html! {
        form.card.sender data-sender {
            (form_token(call))
            label.drop {
                input type="file" name="file" required;
                strong { "Drop a file here, or choose one" }
                span.muted { "Excel, CSV, JSON, JSON Lines, XML or Parquet, zipped or not" }
            }
            div.fields {
                label {
                    "Dataset"
                    input name="dataset" list="datasets" required value=[chosen] readonly[corrects.is_some()]
                        autocomplete="off" pattern="[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}"
                        title="Letters, digits, dots, dashes and underscores" placeholder="such as orders";
                }
                datalist #datasets { @for name in suggested { option value=(name) {} } }
                label {
                    "Version"
                    input name="schema_version" placeholder="The one that matches"
                        pattern="[0-9]+(\\.[0-9]+){1,2}" title="Such as 1.1.0";
                }
                @if let Some(upload_id) = corrects {
                    input type="hidden" name="corrects" value=(upload_id);
                    button.primary { "Send the correction" }
                } @else {
                    button.primary { "Send" }
                }
            }
            p.muted { "Leave the version empty unless you were given one. A new layout is reviewed." }
            progress hidden max="1" value="0" aria-label="Sent so far" {}
            p.alert.bad role="alert" hidden {}
        }
    }
}
