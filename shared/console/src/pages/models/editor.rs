//! Writes a model as JSON, shows what applying it would change and for whom, and then applies it.

use fleet_model::models::Model;
use fleet_model::{Digest, to_json};
use fleet_service::models::{self, Plan};
use fleet_service::versions::BreakingConsent;
use fleet_service::{Error, Fleet};
use maud::{Markup, html};

use crate::call::Call;
use crate::pages::badges::{Tone, badge};
use crate::pages::entries::Entries;
use crate::pages::layout::{self, form_token};
use crate::pages::links;
use crate::response::{Answer, see_other, with_status};

const EXAMPLE: &str = r#"{
  "name": "orders",
  "load_strategy": "merge",
  "primary_key": ["order_no"],
  "columns": [
    {"name": "order_no", "type": "string", "aliases": ["Order number"]},
    {"name": "amount", "type": "decimal", "precision": 18, "scale": 2, "required": true}
  ]
}"#;

/// What the form holds.
struct Draft<'a> {
    text: &'a str,
    /// The name and the revision of the model that the text was started from.
    base: &'a str,
}

pub fn editor(call: &Call) -> Answer {
    let name = call.query.parsed("model")?;
    let current = name.map(|name| models::require(call.fleet(), &name, None)).transpose()?;
    let text = current
        .as_ref()
        .map_or(EXAMPLE.into(), |it| String::from_utf8_lossy(&to_json(&it.model)).into_owned());
    let base = current.map(|it| base_of(&it.model, Some(it.revision))).unwrap_or_default();
    render(call, &Draft { text: &text, base: &base }, None, &Entries::new(&call.form))
}

/// Applies only a model whose plan the form has shown, and otherwise shows that.
pub fn apply(call: &Call) -> Answer {
    let fleet = call.fleet();
    let form = &call.form;
    let draft =
        Draft { text: form.text("model").unwrap_or_default(), base: form.text("base").unwrap_or_default() };
    let mut entries = Entries::new(form);
    let planned = entries.unless_refused(plan(fleet, draft.text))?;
    if let Some((model, plan)) = &planned
        && form.text("planned") == Some(hash_of(model, plan).as_str())
    {
        let breaking =
            BreakingConsent { is_given: form.is_set("breaking"), how_to_give: "the box that allows it" };
        if entries.unless_refused(models::apply(fleet, model, plan, breaking, &call.actor()))?.is_some() {
            return Ok(see_other(&links::applied_model(&model.name, draft.base)));
        }
    }
    Ok(with_status(entries.status(), render(call, &draft, planned.as_ref(), &entries)?))
}

fn plan(fleet: &Fleet, text: &str) -> Result<(Model, Plan), Error> {
    let model = models::read_model(text.as_bytes())?;
    let plan = models::plan(fleet, &model)?;
    Ok((model, plan))
}

fn base_of(model: &Model, revision: Option<u32>) -> String {
    revision.map(|revision| format!("{}.{revision}", model.name)).unwrap_or_default()
}

fn hash_of(model: &Model, plan: &Plan) -> Digest {
    Digest::of(&to_json(&(model, plan)))
}

fn render(call: &Call, draft: &Draft, planned: Option<&(Model, Plan)>, entries: &Entries) -> Answer {
    let is_sent = call.form.sent("model").is_some();
    let title = if draft.base.is_empty() { "New model" } else { "Revise a model" };
    let content = html! {
        header.title { p.crumbs { a href="/models" { "Models" } } h1 { (title) } }
        (entries.alert())
        form #model-editor method="post" action=(links::MODEL_EDITOR) autocomplete="off"
            data-owner=(call.actor().name) data-subject=(links::model_edit(draft.base)) data-unsaved[is_sent] {
            p.alert.plain #restored hidden {
                "This browser has brought back a text that you had not applied. "
                button.choice type="reset" { "Discard it" }
            }
            (form_token(call))
            input type="hidden" name="base" value=(draft.base);
            @if let Some((model, plan)) = planned { (show_plan(draft, model, plan)) }
            div.card.fields {
                div.field.wide {
                    label {
                        "The model, as JSON"
                        textarea name="model" rows="22" spellcheck="false" data-kept[is_sent] { (draft.text) }
                    }
                }
            }
            div.decisions {
                input name="reason" value=[call.form.text("reason")] maxlength="1000" aria-label="Reason"
                    placeholder="Reason, for the audit record only";
                button.primary[planned.is_none()] formnovalidate { "Show what would change" }
                @if let Some((model, plan)) = planned {
                    button.primary name="planned" value=(hash_of(model, plan)) { "Apply" }
                }
            }
        }
    };
    Ok(layout::page(call, title, content))
}

fn show_plan(draft: &Draft, model: &Model, plan: &Plan) -> Markup {
    html! {
        section {
            h2 { "What would change" }
            @if let Some(revision) = plan.previous_revision && base_of(model, Some(revision)) != draft.base {
                p.alert.wait role="alert" {
                    "You did not start from revision " (revision) " of " (model.name) ", which is its latest. "
                    "The changes below include any that would undo someone else's."
                }
            }
            ul.notes aria-label="Changes" {
                @if plan.previous_revision.is_none() { li { "The model " (model.name) " is new." } }
                @else if plan.changes.is_empty() { li { "Nothing." } }
                @for change in &plan.changes {
                    li { @if change.breaking { (badge(Tone::Bad, "Breaking")) } (change.description) }
                }
                @for affected in &plan.affected { li { (affected) } }
            }
            @if plan.is_breaking() {
                p.alert.bad {
                    label.check { input type="checkbox" name="breaking" required; "Allow the breaking change" }
                }
            }
        }
    }
}
