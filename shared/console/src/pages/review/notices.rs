//! Tells the reviewer what has become of their last request, and what others have done meanwhile.

use fleet_service::review::Difference;
use fleet_service::widening::Widening;
use maud::{Markup, html};
use serde_json::Value;

use super::edit::Edit;
use super::form;
use super::state::{Notice, Winner};
use super::view::View;
use crate::pages::parts::table;

const MAX_DIFFERENCES_LISTED: usize = 50;

pub fn section(view: &View) -> Markup {
    html! {
        div #notices tabindex="-1" {
            @for notice in &view.review.notices { (show(notice, view)) }
        }
    }
}

fn show(notice: &Notice, view: &View) -> Markup {
    let version = &view.review.version;
    let last_to_act = html! {
        @if let Some(audit) = version.audit.last() { " The last to act on it was " strong { (audit.by) } "." }
    };
    html! {
        @match notice {
            // The bar at the foot of the page says so.
            Notice::Saved => {},
            Notice::Restored => @if view.is_unsaved {
                p.alert.plain role="status" { "This browser has brought back the edits that you had not saved." }
            },
            Notice::Unsound => p.alert.bad role="alert" { "Nothing was done. Mend what is listed below first." },
            Notice::Refused(problem) => p.alert.bad.lines role="alert" { (form::in_page_words(problem)) },
            Notice::LostKey(key) => p.alert.wait role="status" {
                "As the file is read now, it lacks a column of the key (" (key.join(", ")) "), so the table has no key."
            },
            Notice::LostSensitive(names) => p.alert.wait role="status" {
                "As the file is read now, it lacks what was marked sensitive (" (names.join(", ")) "). "
                "Mark any column that has those values."
            },
            Notice::Decided { was_asked_to_act } => p.alert.wait role="alert" {
                @if *was_asked_to_act { "Nothing was done, since this" } @else { "This" }
                " version is now " (version.status.to_string().to_lowercase()) "."
                (last_to_act) " The page shows it as it is now."
            },
            Notice::Merged(taken) => div.alert.wait role="alert" {
                p {
                    "The contract has changed since you opened it." (last_to_act)
                    " The page now has these changes too:"
                }
                (changes_of_others(taken))
            },
            Notice::Clash { taken, clashes } => div.alert.bad role="alert" {
                p { "The contract has changed since you opened it, in places that you have changed too." (last_to_act) }
                (clash_table(clashes))
                @if !taken.is_empty() {
                    p { "Either way, these changes are kept, and so are your others:" }
                    (changes_of_others(taken))
                }
                p.actions {
                    (Edit::Resolve(Winner::Mine).button("Keep mine"))
                    (Edit::Resolve(Winner::Theirs).button("Take theirs"))
                }
            },
            Notice::Widened(cures) => (widened(cures)),
            Notice::Resends(resends) => div.alert.wait role="alert" {
                p { "Nothing is changed yet. Some refused uploads have been sent again:" }
                ul { @for resend in resends { li { (resend) } } }
                p { "To go on, press the same button again." }
            },
        }
    }
}

fn widened(cures: &[Widening]) -> Markup {
    html! {
        p.alert.plain role="status" {
            @if cures.is_empty() { "No wider type would cure that upload." } @else { "Nothing is amended yet. " }
            @for Widening { present, wider } in cures {
                "“" (present.source_name) "” goes from " (present.data_type()) " to " (wider.data_type()) ". "
            }
        }
    }
}

fn changes_of_others(taken: &[Difference]) -> Markup {
    html! {
        ul {
            @for difference in taken.iter().take(MAX_DIFFERENCES_LISTED) {
                li { (subject_of(difference)) ": " (shown(&difference.option, &difference.theirs)) }
            }
            @if taken.len() > MAX_DIFFERENCES_LISTED { li { "And " (taken.len() - MAX_DIFFERENCES_LISTED) " more." } }
        }
    }
}

fn clash_table(clashes: &[Difference]) -> Markup {
    let rows = html! {
        @for clash in clashes {
            tr {
                td { (subject_of(clash)) }
                td { (shown(&clash.option, &clash.mine)) }
                td { (shown(&clash.option, &clash.theirs)) }
            }
        }
    };
    table("Conflicts", &["What", "Yours", "Theirs"], rows)
}

fn subject_of(difference: &Difference) -> String {
    let label = form::label_of(&difference.option).unwrap_or(&difference.option);
    match &difference.item {
        Some(item) => format!("{item}, {label}"),
        None => label.to_owned(),
    }
}

fn shown(option: &str, value: &Value) -> String {
    match value {
        // Its box is ticked while the option is false.
        Value::Bool(loads) if option == "load" => shown("", &Value::Bool(!loads)),
        Value::Bool(true) => "yes".into(),
        Value::Bool(false) => "no".into(),
        Value::Null => "not set".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Array(items) => items.iter().map(|item| shown("", item)).collect::<Vec<_>>().join(", "),
        Value::Object(options) if options.contains_key("expression") => shown("", &options["expression"]),
        other => other.to_string(),
    }
}
