//! Edits a contract's derived columns, conditions and checks, each with its result on the file's first rows.

use fleet_engine::converted_rows::ConvertedRow;
use fleet_model::contract::{Control, Part};
use fleet_model::names::listed;
use maud::{Markup, html};

use super::column;
use super::edit::Edit;
use super::form::{self, Field};
use super::view::View;
use crate::pages::parts::items;

const RESULTS_SHOWN: usize = 5;

pub fn section(view: &View) -> Markup {
    let edited = &view.review.contract;
    let count_of = |list: &str| items(&edited[list]).len();
    let conditions = ["where", "delete_when"].iter().filter(|name| edited[name].is_string()).count();
    let count = count_of("derived") + count_of("checks") + count_of("file_checks") + conditions;
    html! {
        section #expressions {
            details.fold open[count > 0] {
                summary { h2 { "Expressions and checks" @if count > 0 { span.muted { " · " (count) } } } }
                // An expression may hold a value.
                @if view.masking.hides_anything {
                    p.card { (view.masking.message("")) }
                } @else {
                    fieldset.columns disabled[view.is_locked] {
                        @for index in 0..count_of("derived") { (derived(view, index)) }
                        (conditions_of_rows(view))
                        @for index in 0..count_of("checks") { (check(view, Part::Check(index), "checks")) }
                        @for index in 0..count_of("file_checks") {
                            (check(view, Part::FileCheck(index), "file_checks"))
                        }
                        div.rule.answers #add-expression hidden[view.is_locked] {
                            (Edit::Add(Part::Derived(0)).button("Add a derived column"))
                            (Edit::Add(Part::Check(0)).button("Add a check of each row"))
                            (Edit::Add(Part::FileCheck(0)).button("Add a check of the file"))
                        }
                    }
                }
            }
        }
    }
}

fn converted<'a>(view: &'a View) -> Option<&'a [ConvertedRow]> {
    view.sample()?.converted.as_deref().filter(|rows| !rows.is_empty())
}

fn is_expression(field: &Field) -> bool {
    matches!(field.control, Control::Expression)
}

/// The frame of one rule that can be removed. `option` is the contract's option that lists or holds it.
pub fn rule(view: &View, part: Part, option: &str, content: Markup) -> Markup {
    html! {
        div.rule id={ "rule" (form::pointer_of(part)) } role="group"
            aria-label=[form::place_of(part, &view.review.contract)] {
            div.spaced {
                h3 { (form::label_of(option).unwrap_or_default()) }
                @if !view.is_locked { (Edit::Remove(part).button("Remove")) }
            }
            (content)
        }
    }
}

fn derived(view: &View, index: usize) -> Markup {
    let part = Part::Derived(index);
    let inputs = view.inputs(part);
    let mut expression = inputs.fields();
    expression.retain(is_expression);
    let position =
        view.contract.valued().position(|column| inputs.options["target_name"] == column.target_name);
    let content = html! {
        div.halves {
            (column::settings(&inputs, true))
            div {
                div.fields { (inputs.all(&expression)) }
                @if let Some(rows) = converted(view) && let Some(position) = position {
                    p.samples.result {
                        span.muted { "Gives" }
                        @for row in rows.iter().take(RESULTS_SHOWN) {
                            @match &row.values[position] { Some(value) => code { (value) }, None => em { "null" } }
                        }
                    }
                }
            }
        }
    };
    rule(view, part, "derived", content)
}

fn conditions_of_rows(view: &View) -> Markup {
    let inputs = view.inputs(Part::Contract);
    let mut fields = inputs.fields();
    fields.retain(is_expression);
    fields.reverse();
    html! {
        div.rule.halves #conditions {
            @for field in &fields {
                div {
                    div.fields { (inputs.one(field)) }
                    @if let Some(rows) = converted(view) && inputs.is_set(field) {
                        @if field.option == "where" {
                            (result("Leaves out", rows, |row| row.is_filtered))
                        } @else {
                            (result("Deletes by", rows, |row| row.is_delete))
                        }
                    }
                }
            }
        }
    }
}

fn check(view: &View, part: Part, option: &str) -> Markup {
    let inputs = view.inputs(part);
    let fails = |row: &ConvertedRow| {
        !row.is_filtered && row.problems.iter().any(|problem| view.own_part(problem.part) == part)
    };
    let content = html! {
        div.fields { (inputs.all(&inputs.fields())) }
        @if matches!(part, Part::FileCheck(_)) {
            p.result.muted { "It needs the whole file, so Try shows its result." }
        } @else if let Some(rows) = converted(view) {
            (result("Fails in", rows, fails))
        }
    };
    rule(view, part, option, content)
}

fn result(verb: &str, rows: &[ConvertedRow], is_meant: impl Fn(&ConvertedRow) -> bool) -> Markup {
    let numbers: Vec<String> =
        rows.iter().filter(|row| is_meant(row)).map(|row| row.row.to_string()).collect();
    html! {
        p.result.muted {
            (verb) " "
            @match numbers.len() {
                0 => "none of the first rows.",
                1 => { "row " (numbers[0]) "." },
                count => { "rows " (listed(numbers.clone(), count, ", ")) "." },
            }
        }
    }
}
