//! The form in which a customer types the right values. The page's script checks them and sends them through the API.

use fleet_model::UploadId;
use fleet_model::edits::Edit;
use fleet_model::names::without_settings;
use fleet_service::bad_cells::{BadCells, BadRow};
use maud::{Markup, html};

use crate::call::Call;
use crate::pages::badges::Tone;
use crate::pages::layout::form_token;
use crate::pages::parts::table;

/// What can be edited of one upload.
pub struct Editable<'a> {
    pub upload_id: &'a UploadId,
    /// An upload that has been sent has no preview that its edits build on.
    pub preview_id: Option<&'a str>,
    pub bad_cells: Option<&'a BadCells>,
    /// The changes so far, which can be changed again.
    pub edits: &'a [Edit],
}

/// A cell with a field.
struct Field<'a> {
    row: u64,
    record: Option<u64>,
    column: &'a str,
    value: &'a str,
    problems: &'a [String],
    /// This tells the field's note from the others on the page.
    id: String,
}

pub fn form(call: &Call, editable: Editable) -> Markup {
    let Editable { upload_id, preview_id, bad_cells, edits } = editable;
    // A changed cell that is still bad has its field in the grid, and needs no second one.
    let is_bad = |edit: &Edit| {
        bad_cells.is_some_and(|cells| cells.find(edit.row, edit.record, &edit.column).is_some())
    };
    html! {
        form.cells data-cells=(upload_id) data-preview=[preview_id] autocomplete="off" {
            (form_token(call))
            @if let Some(bad_cells) = bad_cells { (grid(bad_cells)) }
            (changes_table(edits, |edit| !is_bad(edit)))
            p.actions { button.primary[bad_cells.is_some()] { "Check the file with these changes" } }
            p.alert.bad role="alert" hidden {}
        }
    }
}

fn grid(bad_cells: &BadCells) -> Markup {
    html! {
        section {
            h2 { "Cells to fix" }
            p.muted { "Type the right values. Your file is kept as it is, with your changes beside it." }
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
                    (cell_with(Field {
                        row: row.row,
                        record: row.record,
                        column,
                        value: &cell.value,
                        problems: &cell.problems,
                        id: format!("bad-{index}-{position}"),
                    }))
                }
            }
        }
    }
}

fn cell_with(field: Field) -> Markup {
    let Field { row, record, column, value, problems, id } = field;
    let label = match record {
        Some(record) => format!("{column}, record {record}"),
        None => format!("{column}, row {row}"),
    };
    let tone = if problems.is_empty() { Tone::Plain } else { Tone::Bad };
    html! {
        td.fixable.(tone) data-row=(row) data-record=[record] data-column-name=(column) {
            // A field of one line would drop the line breaks of a value that is edited.
            @if value.contains(['\n', '\r']) {
                textarea rows="3" aria-label=(label) aria-describedby=(id) { "\n" (value) }
            } @else {
                input value=(value) aria-label=(label) aria-describedby=(id) placeholder="empty"
                    autocapitalize="off" spellcheck="false";
            }
            small.problem id=(id) aria-live="polite" { (without_settings(&problems.join("; "))) }
        }
    }
}

fn row_number(row: u64, record: Option<u64>) -> Markup {
    html! { (row) @if let Some(record) = record { small { "record " (record) } } }
}

/// Lists the cells that have been fixed, for reading only.
pub fn changes(edits: &[Edit]) -> Markup {
    changes_table(edits, |_| false)
}

fn changes_table(edits: &[Edit], has_field: impl Fn(&Edit) -> bool) -> Markup {
    let shown =
        |value: &str| html! { @if value.is_empty() { em.muted { "empty" } } @else { code { (value) } } };
    let rows = html! {
        @for (index, edit) in edits.iter().enumerate() {
            tr {
                td.number { (row_number(edit.row, edit.record)) }
                td { (edit.column) }
                td { (shown(&edit.was)) }
                @if has_field(edit) {
                    (cell_with(Field {
                        row: edit.row,
                        record: edit.record,
                        column: &edit.column,
                        value: &edit.value,
                        problems: &[],
                        id: format!("changed-{index}"),
                    }))
                } @else {
                    td { (shown(&edit.value)) }
                }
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
