//! The form in which a dataset's policies are shown and set.
//!
//! It carries what it showed, and only a field that differs from that is set. So a page that has gone stale undoes
//! nobody's work.

use fleet_model::Period;
use fleet_model::names::FilePattern;
use fleet_service::policies::{self, PolicyChange, Schedule};
use fleet_service::records::Policy;
use fleet_service::{Setting, models};
use maud::{Markup, html};

use super::entries::Entries;
use super::layout::form_token;
use crate::call::Call;
use crate::fields::Fields;
use crate::problem::Result;

const PATTERN_SEPARATOR: char = '|';

/// The text of each field.
fn texts_of(policy: &Policy) -> Vec<(&'static str, String)> {
    let on_or_blank = |is_on: bool| if is_on { "on".to_owned() } else { String::new() };
    let expected = policy.expected.as_ref();
    let patterns: Vec<String> = policy.file_patterns.iter().map(ToString::to_string).collect();
    vec![
        ("model", policy.model.as_ref().map(ToString::to_string).unwrap_or_default()),
        ("auto_approve", on_or_blank(policy.auto_approve)),
        ("hold_repeats", on_or_blank(policy.hold_repeats)),
        ("max_drop", policy.max_drop.map(policies::describe_share).unwrap_or_default()),
        ("every", expected.map(|expected| expected.every.to_string()).unwrap_or_default()),
        ("grace", expected.map(|expected| expected.grace.to_string()).unwrap_or_default()),
        ("patterns", patterns.join(&format!(" {PATTERN_SEPARATOR} "))),
    ]
}

pub fn form(call: &Call, policy: &Policy, entries: &Entries) -> Result<Markup> {
    let texts = texts_of(policy);
    let shown: Fields = texts.iter().cloned().collect();
    let text = |name: &str| shown.sent(name).unwrap_or_default();
    let encoded = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(&texts).finish();
    let all_models = models::all(call.fleet())?;
    let mut model_choices = vec![("", "None")];
    model_choices.extend(all_models.iter().map(|it| (it.model.name.as_str(), it.model.name.as_str())));

    Ok(html! {
        form.card method="post" action="#policies" autocomplete="off" {
            (form_token(call))
            input type="hidden" name="shown" value=(call.form.sent("shown").unwrap_or(&encoded));
            fieldset.fields.plain-set disabled[!call.may_approve()] {
                (entries.select("model", "Model", text("model"), &model_choices))
                (entries.select(
                    "auto_approve",
                    "Added optional columns",
                    text("auto_approve"),
                    &[("", "Are reviewed"), ("on", "Are approved at once")],
                ))
                (entries.select(
                    "hold_repeats",
                    "A repeated file is held",
                    text("hold_repeats"),
                    &[("", "From the inbox or page"), ("on", "Always")],
                ))
                (entries.input("max_drop", "Hold a file that drops over", text("max_drop"), "Never, or such as 20%"))
                (entries.input("every", "Expect a file every", text("every"), "Any time, or such as 1d"))
                (entries.input("grace", "It may be late by", text("grace"), "Such as 2h"))
                (entries.input("patterns", "Takes inbox files named", text("patterns"), "sales_*.csv | till-*"))
                @if call.may_approve() { (entries.reason()) button.primary { "Save policies" } }
            }
            (entries.alert())
        }
    })
}

/// The change holds only if `entries` is sound afterwards.
pub fn change_in(form: &Fields, entries: &mut Entries) -> PolicyChange {
    let shown = Fields::decode(form.text("shown").unwrap_or_default().as_bytes());
    let is_changed = |name: &str| form.sent(name).is_some_and(|sent| Some(sent) != shown.sent(name));
    let mut change = PolicyChange {
        auto_approve: is_changed("auto_approve").then(|| form.is_set("auto_approve")),
        hold_repeats: is_changed("hold_repeats").then(|| form.is_set("hold_repeats")),
        ..PolicyChange::default()
    };
    if is_changed("model") {
        change.model = entries.optional("model").map_or(Setting::Remove, Setting::Set);
    }
    if is_changed("max_drop") {
        change.max_drop =
            entries.read("max_drop", policies::parse_share).map_or(Setting::Remove, Setting::Set);
    }
    if is_changed("every") || is_changed("grace") {
        let grace: Period = entries.optional("grace").unwrap_or_default();
        let every = entries.optional("every").filter(|every: &Period| !every.is_zero());
        if entries.text("every").is_none() && is_changed("grace") && !grace.is_zero() {
            entries.add_fault("every", "this is needed for a file to be late");
        }
        change.schedule = every.map_or(Setting::Remove, |every| Setting::Set(Schedule { every, grace }));
    }
    if is_changed("patterns") {
        change.file_patterns = Some(entries.read("patterns", parse_patterns).unwrap_or_default());
    }
    change
}

fn parse_patterns(text: &str) -> std::result::Result<Vec<FilePattern>, String> {
    text.split(PATTERN_SEPARATOR)
        .map(str::trim)
        .filter(|pattern| !pattern.is_empty())
        .map(str::parse)
        .collect()
}
