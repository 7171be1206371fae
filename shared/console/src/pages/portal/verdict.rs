//! Tells a customer what would become of a previewed file, if they sent it.

use fleet_model::names::{listed, without_settings};
use fleet_service::customer::UploadStatus;
use fleet_service::previews::{Fit, Look};
use maud::{Markup, html};

use super::advice;
use crate::pages::badges::Tone;
use crate::pages::parts::time;

const MAX_LISTED_COLUMNS: usize = 10;

/// The other uploads that a preview speaks of.
pub struct Related {
    pub corrected: Option<UploadStatus>,
    pub repeated: Option<UploadStatus>,
    pub maybe_corrected: Option<UploadStatus>,
}

/// Whether the customer has something to weigh, even if every row passes.
pub fn has_doubts(look: &Look) -> bool {
    look.repeats.is_some() || look.may_correct.is_some() || !look.cautions.is_empty()
}

pub fn alerts(upload: &UploadStatus, look: &Look, related: &Related) -> Markup {
    let (tone, text) = tone_and_text(upload, look);
    html! {
        div role="status" {
            @if let Some(repeated) = &related.repeated {
                p.alert.wait {
                    strong { "You have sent these rows before" } ", as " (advice::link_to(repeated)) " on "
                    (time(repeated.created_at_utc)) ". Sending them again may count them twice, or undo later files."
                }
            }
            @if let Some(earlier) = &related.maybe_corrected {
                p.alert.wait {
                    strong { "Is this a correction of " (advice::link_to(earlier)) "?" }
                    " Then do not send it here, since both would be loaded."
                    " Open that file, and send the correction there."
                }
            }
            @for caution in &look.cautions { p.alert.wait { (without_settings(caution)) } }
            // A question gets no green banner beside it.
            p.alert.(if tone == Tone::Good && has_doubts(look) { Tone::Plain } else { tone }) { (text) }
            @if let Some(corrected) = related.corrected.as_ref().filter(|_| look.can_be_sent()) {
                (correction(corrected))
            } @else if look.replaces_table {
                p.alert.plain {
                    "This dataset holds only its latest file, so these rows will replace those of all earlier files."
                }
            }
        }
    }
}

fn tone_and_text(upload: &UploadStatus, look: &Look) -> (Tone, String) {
    let dataset = &upload.dataset;
    let bad_rows = look.report.as_ref().map_or(0, |report| report.rejected_rows);
    if let Some(code) = look.error_code {
        let reason = advice::refusal(code, look.message.as_deref().unwrap_or_default(), bad_rows);
        return (Tone::Bad, format!("The file cannot be loaded as it is. {reason}"));
    }
    if bad_rows > 0 {
        let text = format!(
            "The file matches {dataset}, but {} with mistakes would be left out.",
            advice::rows(bad_rows)
        );
        return (Tone::Wait, text);
    }
    let checked = if look.report.is_some() { ", and every row passes" } else { "" };
    match look.fit {
        Fit::Matches => (Tone::Good, format!("The file matches {dataset}{checked}.")),
        Fit::SavedDifferently => {
            (Tone::Good, format!("The file has the columns of {dataset}, saved in another way{checked}."))
        }
        Fit::NewLayout | Fit::None => {
            let changes = column_changes(look);
            let text = format!(
                "This layout is new to {dataset}.{changes} You can send it, and it is loaded once it is approved."
            );
            (Tone::Wait, text)
        }
    }
}

fn column_changes(look: &Look) -> String {
    let mut sentences = String::new();
    for (label, names) in [("New", &look.new_columns), ("Missing", &look.missing_columns)] {
        if !names.is_empty() {
            let names = listed(names.iter().map(|name| format!("“{name}”")), MAX_LISTED_COLUMNS, ", ");
            sentences += &format!(" {label}: {names}.");
        }
    }
    if sentences.is_empty() && look.most_like.is_some() {
        sentences += " It has the usual columns, but their order, the spelling of their values or the way it is \
                      saved differs.";
    }
    sentences
}

fn correction(corrected: &UploadStatus) -> Markup {
    html! {
        p.alert.plain {
            "It will take the place of " (advice::link_to(corrected))
            @match corrected.row_count {
                Some(count) if !corrected.held => { ", whose " (advice::rows(count)) " will no longer count." },
                _ if corrected.error_code.is_some() && corrected.corrects.is_some() => {
                    ", which was refused, and of the file that it was to correct."
                }
                _ if corrected.error_code.is_some() => ", which was refused.",
                _ => ", which will be withdrawn.",
            }
        }
    }
}
