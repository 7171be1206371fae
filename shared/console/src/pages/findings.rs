//! What is wrong with an upload's rows, by column and cell by cell. Customers and operators see the same.

use fleet_store::records::Upload;
use maud::{Markup, html};
use serde_json::Value;

use super::layout::{number, table};
use crate::call::Call;
use crate::downloads::rejected_rows;
use crate::problem::Result;
use crate::secrecy::Secrecy;

const ROWS_SHOWN: usize = 50;
const ERRORS_SHOWN: usize = 200;
const WHOLE_ROW: &str = "(the whole row)";

fn cell(row: &Value, error: &Value) -> Markup {
    let text = |value: &Value| fleet_model::names::shortened(value.as_str().unwrap_or_default(), 160);
    let values = || {
        row["values"]
            .as_object()
            .into_iter()
            .flatten()
            .take(8)
            .map(|(_, value)| text(value))
            .collect::<Vec<_>>()
            .join(" | ")
    };
    let value = if error["column"].is_null() { values() } else { text(&error["value"]) };
    html! {
        tr {
            td.number { (row["row"]) @if !row["record"].is_null() { small { "record " (row["record"]) } } }
            td { (error["column"].as_str().unwrap_or(WHOLE_ROW)) }
            td { @if value.is_empty() { em.muted { "empty" } } @else { code.wrong { (value) } } }
            td { (text(&error["problem"])) small { "Expected " (text(&error["expected"])) } }
        }
    }
}

pub fn findings(call: &Call, upload: &Upload, secrecy: &Secrecy) -> Result<Markup> {
    let Some(report) = &upload.report else { return Ok(html! {}) };
    let (found, rows) = (&report.findings, rejected_rows(call, upload, secrecy, ROWS_SHOWN)?);
    let errors = rows
        .iter()
        .flat_map(|row| row["errors"].as_array().into_iter().flatten().map(move |error| (row, error)));
    let is_cut = errors.clone().count() > ERRORS_SHOWN || (rows.len() as u64) < found.rejected_rows;
    Ok(html! {
        @if !found.errors.is_empty() {
            section { h2 { "Errors by column" }
                (table("Errors by column", &["Column", "Rule", "#Errors", "Share of the rows"], html! {
                    @for group in &found.errors { tr {
                        td { (group.column.as_deref().unwrap_or(WHOLE_ROW)) }
                        td { code { (group.rule) } }
                        td.number { (number(Some(group.count))) }
                        td { progress.bad max=(found.total_rows) value=(group.count) aria-label="Share of the rows" {} }
                    } }
                }))
            }
        }
        @if !rows.is_empty() {
            section { h2 { "Cells to fix" }
                (table("Cells to fix", &["#Row", "Column", "Value", "What is wrong"], html! { @for (row, error) in errors.take(ERRORS_SHOWN) { (cell(row, error)) } }))
                @if is_cut { p.muted { "These are the first of " (number(Some(found.rejected_rows))) " rows. The downloads have more." } }
            }
        }
        @if !found.warnings.is_empty() && !secrecy.hides_messages {
            section { h2 { "Warnings" } ul.notes { @for warning in &found.warnings { li { (warning) } } } }
        }
    })
}
