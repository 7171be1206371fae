//! The grid in which a customer types the right values. The page's script checks them and sends them through the API.

use fleet_model::UploadId;
use fleet_model::edits::Edit;
use fleet_model::names::without_settings;
use fleet_service::bad_cells::{BadCells, BadRow, Cell};
use maud::{Markup, html};

use crate::call::Call;
use crate::pages::layout::form_token;
use crate::pages::parts::table;

pub fn form(call: &Call, id: &UploadId, bad_cells: &BadCells) -> Markup {
    html! {
        section {
            h2 { "Cells to fix" }
            p.muted { "Type the right values. Your file is kept as it is, with your changes beside it." }
            form.cells data-cells=(id) {
                (form_token(call))
                div.scroll tabindex="0" role="region" aria-label="Cells to fix" {
                    table {
                        thead {
                            tr {
                                th.number scope="col" { "Row" }
                                @for name in &bad_cells.columns { th scope="col" { (name) } }
                            }
                        }
                        tbody {
                            @for (index, row) in bad_cells.rows.iter().enumerate() {
                                (grid_row(index, row, &bad_cells.columns))
                            }
                        }
                    }
                }
                p.actions { button.primary { "Check the file with these changes" } }
                p.alert.bad role="alert" hidden {}
            }
        }
    }
}

fn grid_row(index: usize, row: &BadRow, columns: &[String]) -> Markup {
    html! {
        tr {
            td.number { (row_number(row.row, row.record)) }
            @for (position, (column, cell)) in columns.iter().zip(&row.cells).enumerate() {
                @if cell.problems.is_empty() {
                    td { (cell.value) }
                } @else {
                    (editable_cell(row, column, cell, &format!("problem-{index}-{position}")))
                }
            }
        }
    }
}

fn editable_cell(row: &BadRow, column: &str, cell: &Cell, problem_id: &str) -> Markup {
    let label = match row.record {
        Some(record) => format!("{column}, record {record}"),
        None => format!("{column}, row {}", row.row),
    };
    html! {
        td.fixable.bad data-row=(row.row) data-record=[row.record] data-column-name=(column) {
            // A field of one line would drop the line breaks of a value that is edited.
            @if cell.value.contains(['\n', '\r']) {
                textarea rows="3" aria-label=(label) aria-describedby=(problem_id) { "\n" (cell.value) }
            } @else {
                input value=(cell.value) aria-label=(label) aria-describedby=(problem_id) placeholder="empty"
                    autocomplete="off" autocapitalize="off" spellcheck="false";
            }
            small.problem id=(problem_id) aria-live="polite" { (without_settings(&cell.problems.join("; "))) }
        }
    }
}

fn row_number(row: u64, record: Option<u64>) -> Markup {
    html! { (row) @if let Some(record) = record { small { "record " (record) } } }
}

/// Lists the cells that have been fixed.
pub fn changes(edits: &[Edit]) -> Markup {
    let shown =
        |value: &str| html! { @if value.is_empty() { em.muted { "empty" } } @else { code { (value) } } };
    let rows = html! {
        @for edit in edits {
            tr {
                td.number { (row_number(edit.row, edit.record)) }
                td { (edit.column) }
                td { (shown(&edit.was)) }
                td { (shown(&edit.value)) }
            }
        }
    };
    html! {
        @if !edits.is_empty() {
            section {
                h2 { "Your changes" }
                (table("Your changes", &["#Row", "Column", "In the file", "Changed to"], rows))
            }
        }
    }
}
