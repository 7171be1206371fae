//! Shows the file's first rows beside the rows that the edited contract would give.

use fleet_engine::converted_rows::{ConvertedRow, RowProblem};
use fleet_model::contract::{Column, Contract, Part, Severity};
use fleet_model::structure::Binding;
use fleet_service::review::Sample;
use maud::{Markup, html};

use super::form;
use super::view::View;
use crate::pages::links;
use crate::pages::parts::sheet;

/// In a wider table than this, the columns that are asked about or derived come first.
const COLUMNS_IN_VIEW: usize = 6;
const MAX_PROBLEMS_LISTED: usize = 6;

pub fn section(view: &View) -> Markup {
    let Some(file) = &view.file else { return html! {} };
    html! {
        section #rows {
            h2 {
                "First rows"
                span.muted {
                    " of " a href=(links::upload(&view.review.version.id.tenant_id, &file.upload_id)) { (file.name()) }
                }
            }
            @match &view.sample {
                Some(Ok(sample)) => (both_sides(view, sample)),
                Some(Err(why)) => p.alert.wait { (why) },
                None => {},
            }
        }
    }
}

fn both_sides(view: &View, sample: &Sample) -> Markup {
    let listed = view.questions.iter().filter(|question| view.is_listed(question));
    let asked: Vec<usize> = listed.map(|question| question.column).collect();
    html! {
        div.sides {
            div { h3 { "As sent" } (as_sent(view, sample, &asked)) }
            div {
                h3 { "As loaded" }
                @match &sample.converted {
                    Some(rows) => (as_loaded(&view.contract, rows, &asked)),
                    None => p.alert.plain { "The rows are shown again once the contract is mended." },
                }
            }
        }
        @if let Some(rows) = &sample.converted { (problems(view, rows)) }
    }
}

fn as_sent(view: &View, sample: &Sample, asked: &[usize]) -> Markup {
    let binding = Binding::of(&view.contract);
    let mut order: Vec<usize> = (0..sample.names.len()).collect();
    if order.len() > COLUMNS_IN_VIEW {
        order.sort_by_key(|&at| !binding.find(&sample.names[at]).is_some_and(|index| asked.contains(&index)));
    }
    let headings = html! { @for &at in &order { th scope="col" { (sample.names[at]) } } };
    let rows = html! {
        @for row in &sample.rows {
            tr { td.number { (row.row) } @for &at in &order { td { (row.values[at]) } } }
        }
    };
    sheet("As sent", headings, rows)
}

/// A column that reaches the warehouse.
struct Loaded<'a> {
    /// Where a row has its value.
    position: usize,
    part: Part,
    column: &'a Column,
}

fn loaded_columns<'a>(contract: &'a Contract, asked: &[usize]) -> Vec<Loaded<'a>> {
    let read = contract.columns.iter().enumerate().filter(|(_, column)| !column.ignore);
    let parts =
        read.map(|(index, _)| Part::Column(index)).chain((0..contract.derived.len()).map(Part::Derived));
    let mut loaded = Vec::new();
    for (position, (part, column)) in parts.zip(contract.valued()).enumerate() {
        if column.is_published() {
            loaded.push(Loaded { position, part, column });
        }
    }
    if loaded.len() > COLUMNS_IN_VIEW {
        loaded.sort_by_key(|it| match it.part {
            Part::Column(index) if asked.contains(&index) => 0,
            Part::Derived(_) => 1,
            _ => 2,
        });
    }
    loaded
}

fn as_loaded(contract: &Contract, rows: &[ConvertedRow], asked: &[usize]) -> Markup {
    let columns = loaded_columns(contract, asked);
    let headings = html! {
        @for Loaded { column, .. } in &columns {
            th scope="col" { (column.target_name) " " span.muted { (column.data_type()) } }
        }
    };
    let rows = html! { @for row in rows { (loaded_row(contract, row, &columns)) } };
    sheet("As loaded", headings, rows)
}

fn loaded_row(contract: &Contract, row: &ConvertedRow, columns: &[Loaded]) -> Markup {
    let is_bad = row.problems.iter().any(|problem| !is_warning(contract, problem));
    html! {
        tr {
            td.number {
                @if row.is_filtered {} @else if is_bad { span.badge.bad { "Bad" } }
                @else if row.is_delete { span.badge.wait { "Deletes" } }
                (row.row)
            }
            @if row.is_filtered {
                td.muted colspan=(columns.len()) { "Filtered out" }
            } @else {
                @for loaded in columns {
                    @let has_problem = row.problems.iter().any(|problem| problem.part == loaded.part);
                    td {
                        @match &row.values[loaded.position] {
                            Some(value) if has_problem => span.wrong { (value) },
                            Some(value) => (value),
                            None if has_problem => span.wrong { "no value" },
                            None => em.muted { "null" },
                        }
                    }
                }
            }
        }
    }
}

fn is_warning(contract: &Contract, problem: &RowProblem) -> bool {
    matches!(problem.part, Part::Check(index) if contract.checks[index].severity == Severity::Warning)
}

fn problems(view: &View, rows: &[ConvertedRow]) -> Markup {
    let mut all = Vec::new();
    for row in rows.iter().filter(|row| !row.is_filtered) {
        all.extend(row.problems.iter().map(|problem| (row.row, problem)));
    }
    html! {
        @if !all.is_empty() {
            ul.aside.problems aria-label="Problems in these rows" {
                @for (row, problem) in all.iter().take(MAX_PROBLEMS_LISTED) {
                    li {
                        "Row " (row)
                        @if let Some(place) = form::place_of(view.own_part(problem.part), &view.review.contract) {
                            ", " (place)
                        }
                        ": " (form::in_page_words(&problem.text))
                    }
                }
                @if all.len() > MAX_PROBLEMS_LISTED { li { "And " (all.len() - MAX_PROBLEMS_LISTED) " more." } }
            }
        }
    }
}
