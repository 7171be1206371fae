//! Edits how the table is found in the file. Its sheet and its header row are picked on the sheet itself.

use fleet_formats::{RowLayout, RowSpan};
use fleet_model::contract::Part;
use fleet_model::names::comparable;
use fleet_model::{FileType, Parsing};
use fleet_service::ShownRow;
use fleet_service::review::{Reading, Sample};
use maud::{Markup, html};

use super::edit::Edit;
use super::expressions::rule;
use super::form::Field;
use super::view::View;
use crate::pages::parts::items;

const GRID_COLUMNS: usize = 12;

pub fn section(view: &View) -> Markup {
    let Some(source) = &view.contract.source else { return html! {} };
    let inputs = view.inputs(Part::Source);
    let mut fields = inputs.fields();
    fields.retain(|field| applies_to(field, source) || inputs.is_set(field));
    let has_faults = inputs.has_faults()
        || view.has_fault_where(|part| {
            matches!(part, Part::TotalRow | Part::SkipRule(_) | Part::Unpivot | Part::NamedFields)
        });
    let is_guess = view.is_pending()
        && view
            .sample()
            .is_some_and(|sample| sample.sheets.len() > 1 || sample.layout.is_some_and(has_preamble));
    html! {
        section #layout {
            details.fold open[has_faults || is_guess] {
                summary { h2 { "Layout" span.muted { " · " (source) } } }
                fieldset.columns disabled[view.is_locked] {
                    @if let Some(sample) = view.sample() && (!sample.grid.is_empty() || sample.sheets.len() > 1) {
                        div.rule #sheet { (sheet_choice(sample, source)) (grid(sample, source)) }
                    }
                    div.rule #source { div.fields { (inputs.all(&fields)) } (inputs.other_faults()) }
                    // A pattern may hold a value.
                    @if !view.masking.hides_anything { (rules(view)) }
                    @if !view.is_locked { (buttons(source)) }
                }
            }
        }
    }
}

fn has_preamble(layout: RowLayout) -> bool {
    layout.preamble.is_some()
}

fn applies_to(field: &Field, source: &Parsing) -> bool {
    let file_type = source.file_type;
    let has_header = file_type.is_grid() && source.has_header != Some(false);
    match field.option {
        "delimiter" | "suspect_rows" => file_type.is_delimited(),
        "encoding" => file_type.is_text(),
        "header_row" | "header_rows" | "skip_repeated_header" => has_header,
        "left_margin" => file_type.is_grid() && !has_header,
        "skip_notes" => file_type.is_grid(),
        "zero_masks" => file_type.is_workbook(),
        "record_path" => file_type.has_record_path(),
        "record_form" | "names_path" => file_type == FileType::Json,
        "xsi_type" => file_type == FileType::Xml,
        _ => !file_type.is_grid(),
    }
}

fn sheet_choice(sample: &Sample, source: &Parsing) -> Markup {
    let chosen = source.sheet_name.as_deref().map(comparable);
    html! {
        div.answers {
            @if sample.sheets.len() > 1 {
                div.answers role="group" aria-label="Sheet" {
                    @for name in &sample.sheets {
                        (Edit::ReadAgain(Reading::Sheet(name.clone())).option(name, chosen == Some(comparable(name))))
                    }
                }
            }
            span.muted { "Press the number of the row that has the columns' names, or" }
            (Edit::ReadAgain(Reading::NoHeader).option("No header", source.has_header == Some(false)))
        }
    }
}

fn grid(sample: &Sample, source: &Parsing) -> Markup {
    let width = sample.grid.iter().map(|row| row.values.len()).max().unwrap_or(0).min(GRID_COLUMNS);
    let layout = sample.layout.unwrap_or_default();
    html! {
        div.scroll.sheet.grid tabindex="0" role="region"
            aria-label={ "The top of " (source.sheet_name.as_deref().unwrap_or("the file")) } {
            table {
                thead {
                    tr {
                        th.number scope="col" { "Row" }
                        @for letter in ('A'..).take(width) { th scope="col" { (letter) } }
                    }
                }
                tbody { @for row in &sample.grid { (grid_row(row, width, layout)) } }
            }
        }
    }
}

fn grid_row(row: &ShownRow, width: usize, layout: RowLayout) -> Markup {
    let is_in = |span: Option<RowSpan>| span.is_some_and(|span| (span.first..=span.last).contains(&row.row));
    let is_header = is_in(layout.header);
    let is_skipped = is_in(layout.preamble) || is_in(layout.total) || is_in(layout.notes);
    html! {
        tr.is-header[is_header].muted[is_skipped] {
            td.number {
                button.choice name="edit" value=(Edit::ReadAgain(Reading::HeaderRow(row.row)).value())
                    aria-pressed=(is_header) aria-label={ "Header in row " (row.row) } { (row.row) }
            }
            @for column in 0..width { td { (row.values.get(column).map_or("", String::as_str)) } }
        }
    }
}

fn rules(view: &View) -> Markup {
    let source = &view.review.contract["source"];
    let show = |part: Part, option: &str| {
        let inputs = view.inputs(part);
        let fields = html! { div.fields { (inputs.all(&inputs.fields())) } (inputs.other_faults()) };
        html! { @if inputs.options.is_object() { (rule(view, part, option, fields)) } }
    };
    html! {
        (show(Part::TotalRow, "total_row"))
        @for index in 0..items(&source["skip_rows"]).len() { (show(Part::SkipRule(index), "skip_rows")) }
        (show(Part::Unpivot, "unpivot"))
        @if view.inputs(Part::Unpivot).has_faults() {
            p.rule.muted #unpivot-hint { "Its two columns exist once you have pressed “Find the columns again”." }
        }
        (show(Part::NamedFields, "named_fields"))
    }
}

fn buttons(source: &Parsing) -> Markup {
    html! {
        div.rule #add-layout {
            div.answers {
                @if source.file_type.is_grid() && source.total_row.is_none() {
                    (Edit::Add(Part::TotalRow).button("Add a total row"))
                }
                (Edit::Add(Part::SkipRule(0)).button("Skip some rows"))
                @if source.unpivot.is_none() { (Edit::Add(Part::Unpivot).button("Turn columns into rows")) }
                @if source.file_type == FileType::Xml && source.named_fields.is_none() {
                    (Edit::Add(Part::NamedFields).button("Read fields as name and value"))
                }
            }
            p.answers {
                (Edit::ReadAgain(Reading::AsWritten).button("Find the columns again"))
                span.muted { "Do this after a change that gives the table other columns. Your edits stay." }
            }
        }
    }
}
