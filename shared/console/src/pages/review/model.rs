//! Shows which of the file's columns gives each of the model's, on what evidence, and which are still missing.

use fleet_model::contract::Part;
use fleet_model::models::{Model, ModelColumn};
use maud::{Markup, html};

use super::edit::Edit;
use super::mapping;
use super::view::View;
use crate::pages::badges::{Tone, badge};
use crate::pages::parts::table;

/// A model with more columns than this is folded away, unless one that it needs is missing.
const MAX_UNFOLDED_COLUMNS: usize = 20;

pub fn section(view: &View) -> Markup {
    let Some(model) = &view.model else { return html! {} };
    let given = model.columns.iter().filter(|wanted| is_given(view, wanted)).count();
    let has_faults = view.has_fault_where(|part| matches!(part, Part::ModelColumn(_)));
    let rows = html! { @for (index, wanted) in model.columns.iter().enumerate() { (row(view, model, index, wanted)) } };
    html! {
        section #model {
            details.fold open[has_faults || model.columns.len() <= MAX_UNFOLDED_COLUMNS] {
                summary {
                    h2 { "The model " (model.name) span.muted { " · " (given) " of " (model.columns.len()) " given" } }
                }
                fieldset.mapping disabled[view.is_locked] {
                    (table("Mapping", &["Model's column", "Comes from", "Evidence"], rows))
                }
            }
        }
    }
}

fn is_given(view: &View, wanted: &ModelColumn) -> bool {
    view.contract.published().any(|column| column.target_name == wanted.name())
}

fn row(view: &View, model: &Model, index: usize, wanted: &ModelColumn) -> Markup {
    let giver = mapping::giver_of(&view.review.contract, wanted.name());
    let is_derived = giver.is_none() && is_given(view, wanted);
    html! {
        tr {
            td {
                code { (wanted.name()) } " " span.muted { (wanted.data_type()) } " "
                @if is_given(view, wanted) {} @else if model.needs(wanted) { (badge(Tone::Bad, "Missing")) }
                @else { (badge(Tone::Plain, "Not given")) }
                @if let Some(description) = &wanted.description { small { (description) } }
            }
            td {
                @if is_derived {
                    a href="#expressions" { "An expression" }
                } @else {
                    div.answers {
                        (giver_choice(view, model, wanted, giver))
                        @if giver.is_none() { (Edit::Derive(wanted.name().to_owned()).button("Derive it")) }
                    }
                }
                (view.inputs(Part::ModelColumn(index)).other_faults())
            }
            td { (evidence(view, wanted, giver)) }
        }
    }
}

/// A column that gives another of the model's is not offered.
fn giver_choice(view: &View, model: &Model, wanted: &ModelColumn, giver: Option<usize>) -> Markup {
    html! {
        select name=(mapping::field_name(wanted)) aria-label={ "Column that gives " (wanted.name()) } {
            option value="" selected[giver.is_none()] { "No column" }
            @for (index, column) in view.contract.columns.iter().enumerate() {
                @if giver == Some(index) || column.ignore || model.column(&column.target_name).is_none() {
                    option value=(index) selected[giver == Some(index)] { (column.source_name) }
                }
            }
        }
    }
}

fn evidence(view: &View, wanted: &ModelColumn, giver: Option<usize>) -> Markup {
    let giver = giver.map(|index| &view.contract.columns[index].source_name);
    let matches = view.proposal.iter().flat_map(|proposal| &proposal.model_matches);
    html! {
        @for found in matches.filter(|found| found.model_column == wanted.name()) {
            @if giver == Some(&found.source_name) {
                small { (found.evidence.join("; ")) }
            } @else if giver.is_none() {
                small { "Perhaps “" (found.source_name) "”: " (found.evidence.join("; ")) }
            }
        }
    }
}
