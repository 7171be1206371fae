//! Opens the review with what is left to do: the contract's faults, and the proposal's questions.

use fleet_model::contract::{Column, Type};
use fleet_service::review::{Question, State, Subject};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::column;
use super::edit::Edit;
use super::form::{self, Inputs};
use super::view::View;
use crate::pages::parts::counted;

pub fn listed_ids<'a>(view: &'a View) -> Vec<&'a str> {
    let listed = view.questions.iter().filter(|question| view.is_listed(question));
    listed.map(|question| question.id.as_str()).collect()
}

pub fn section(view: &View) -> Markup {
    let (listed, settled): (Vec<&Question>, Vec<&Question>) =
        view.questions.iter().partition(|question| view.is_listed(question));
    let open = listed.iter().filter(|question| question.state == State::Open).count();
    let left = open + view.faults.len();
    html! {
        @if view.is_pending() || left > 0 {
            section #left {
                h2 { @if left == 0 { "No question is open" } @else { (counted(left as u64, "decision")) " left" } }
                (faults(view))
                fieldset.questions #questions disabled[view.is_locked] hidden[listed.is_empty()] {
                    @for question in listed { (show(view, question)) }
                }
                @if !settled.is_empty() {
                    details.aside #settled {
                        summary { (counted(settled.len() as u64, "settled question")) }
                        fieldset.questions disabled[view.is_locked] {
                            @for question in settled { (show(view, question)) }
                        }
                    }
                }
            }
        }
    }
}

/// A fault may quote a value that the contract lists.
fn faults(view: &View) -> Markup {
    html! {
        @if !view.faults.is_empty() {
            ul.alert.bad.faults #faults aria-label="To mend" {
                @for (number, fault) in view.faults.iter().enumerate() {
                    li {
                        a href={ "#" (Inputs::anchor_of(number)) } {
                            @if let Some(place) = form::place_of(fault.part, &view.review.contract) { (place) ": " }
                            (form::in_page_words(view.masking.message(&fault.problem)))
                        }
                    }
                }
            }
        }
    }
}

fn show(view: &View, question: &Question) -> Markup {
    let column = &view.contract.columns[question.column];
    let accept = |choice: usize| Edit::Accept { question: question.id.clone(), choice };
    let decline = Edit::Decline { question: question.id.clone() };
    let is_declined = question.state == State::Declined;
    let yes_or_no = |name: &str| {
        html! { (accept(0).option("Yes", column.target_name == name)) (decline.option("No", is_declined)) }
    };
    html! {
        div.question.is-open[question.state == State::Open] id={ "question-" (question.id) }
            role="group" aria-label={ "Question about " (column.source_name) } {
            div { h3 { (column.source_name) } (column::samples(view, question.column)) }
            @match &question.subject {
                Subject::Reading { issue, doubt } => {
                    p {
                        @match (question.state, doubt) {
                            (State::Settled, _) => (settled_reading(column)),
                            (State::Declined, _) => "It is kept as it was proposed.",
                            (State::Open, Some(doubt)) => { (doubt.description()) "." },
                            (State::Open, None) if view.hides_values_of(question.column) => {
                                "Its values may be meant as another type than the proposed one."
                            },
                            (State::Open, None) => (issue.message),
                        }
                    }
                    div.answers {
                        @for (index, choice) in issue.choices.iter().enumerate() {
                            (accept(index).option(&describe(view, question, choice), is_taken(choice, column)))
                        }
                        (decline.option(label_of_keeping(view, column), is_declined))
                    }
                },
                Subject::Rename(rename) => {
                    p { "Is this “" (rename.from) "” under another name?" small { (rename.evidence.join(", ")) } }
                    div.answers { (yes_or_no(&rename.target_name)) }
                },
                Subject::ModelMatch(found) => {
                    p { "Is this the model's " code { (found.model_column) } "?" small { (found.evidence.join("; ")) } }
                    div.answers { (yes_or_no(&found.model_column)) }
                },
            }
        }
    }
}

fn settled_reading(column: &Column) -> String {
    if column.is_published() {
        format!("It is read as {}.", column.data_type())
    } else {
        "It is not loaded.".into()
    }
}

fn label_of_keeping(view: &View, column: &Column) -> &'static str {
    let mut sketches = view.proposal.iter().flat_map(|proposal| &proposal.sketches);
    match sketches.find(|sketch| sketch.name == column.source_name) {
        Some(sketch) if sketch.kind != Type::String => "Keep as numbers",
        _ => "Keep as text",
    }
}

fn is_taken(choice: &Value, column: &Column) -> bool {
    let options = json!(column);
    choice.as_object().is_some_and(|choice| choice.iter().all(|(name, value)| options[name] == *value))
}

/// Words a choice of a type and its reading options, such as `Read as date, dd/MM/yyyy`.
fn describe(view: &View, question: &Question, choice: &Value) -> String {
    let mut parts = Vec::new();
    for (name, value) in choice.as_object().into_iter().flatten() {
        let label = form::label_of(name).unwrap_or(name).to_lowercase();
        match (name.as_str(), value) {
            ("type", Value::String(kind)) => parts.push(kind.clone()),
            ("formats", _) => parts.extend(value[0].as_str().map(str::to_owned)),
            (_, Value::String(text)) => parts.push(format!("{label} “{text}”")),
            // Such a list is of the column's values.
            (_, Value::Array(_)) if !view.hides_values_of(question.column) => {
                parts.push(format!("{label} {value}"))
            }
            _ => {}
        }
    }
    format!("Read as {}", parts.join(", "))
}
