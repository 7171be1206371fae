//! Shows what is wrong with an upload's rows, by column and cell by cell.
//! Customers and approvers see it whole, and a viewer sees it masked.

use fleet_model::names::{comparable, grouped, shortened, without_settings};
use fleet_model::report::Findings;
use fleet_service::masking::Masking;
use fleet_service::records::Upload;
use fleet_service::{Fleet, downloads};
use maud::{Markup, html};
use serde_json::Value;

use super::parts::{items, table};
use crate::problem::Result;

const ROWS_SHOWN: usize = 50;
const ERRORS_SHOWN: usize = 200;
const VALUES_SHOWN_OF_ROW: usize = 8;
const MAX_VALUE_CHARACTERS: usize = 160;
const WHOLE_ROW: &str = "(the whole row)";

/// A customer is not shown the names of rules and settings.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reader {
    Customer,
    Operator,
}

impl Reader {
    fn worded(self, message: &str) -> String {
        match self {
            Self::Customer => without_settings(message),
            Self::Operator => message.to_owned(),
        }
    }
}

pub fn findings(fleet: &Fleet, run: &Upload, masking: &Masking, reader: Reader) -> Result<Markup> {
    let Some(report) = &run.report else { return Ok(html! {}) };
    let findings = &report.findings;
    let rows = downloads::rejected_rows(fleet, run, masking, ROWS_SHOWN)?;
    Ok(html! {
        @if !findings.errors.is_empty() && reader == Reader::Operator { (errors_by_column(findings)) }
        @if !rows.is_empty() { (cells_to_fix(&rows, findings.rejected_rows, reader)) }
        @if !masking.hides_anything { (notes("Warnings", &findings.warnings, reader)) }
    })
}

pub fn notes(title: &str, messages: &[String], reader: Reader) -> Markup {
    html! {
        @if !messages.is_empty() {
            section {
                h2 { (title) }
                ul.notes { @for message in messages { li { (reader.worded(message)) } } }
            }
        }
    }
}

fn errors_by_column(findings: &Findings) -> Markup {
    let rows = html! {
        @for group in &findings.errors {
            tr {
                td { (group.subject().unwrap_or(WHOLE_ROW)) }
                td { code { (group.rule) } }
                td.number { (grouped(group.count)) }
                td { progress.bad max=(findings.total_rows) value=(group.count) aria-label="Share of the rows" {} }
            }
        }
    };
    html! {
        section {
            h2 { "Errors by column" }
            (table("Errors by column", &["Column", "Rule", "#Errors", "Share of the rows"], rows))
        }
    }
}

/// `rows` are the first lines of `rejected-rows.jsonl`, of `rejected_rows` in all.
fn cells_to_fix(rows: &[Value], rejected_rows: u64, reader: Reader) -> Markup {
    let mut errors = Vec::new();
    for row in rows {
        errors.extend(items(&row["errors"]).iter().map(|error| (row, error)));
    }
    let is_cut_short = errors.len() > ERRORS_SHOWN || (rows.len() as u64) < rejected_rows;
    let table_rows = html! {
        @for (row, error) in errors.iter().take(ERRORS_SHOWN) { (error_row(row, error, reader)) }
    };
    html! {
        section {
            h2 { "Cells to fix" }
            (table("Cells to fix", &["#Row", "Column", "Value", "What is wrong"], table_rows))
            @if is_cut_short {
                p.muted { "These are the first of " (grouped(rejected_rows)) " rows. The downloads have more." }
            }
        }
    }
}

fn error_row(row: &Value, error: &Value, reader: Reader) -> Markup {
    let is_of_expression = error["columns"].is_array();
    let (column, value) = match error["column"].as_str() {
        Some(_) if is_of_expression => cells_of_expression(row, items(&error["columns"])),
        Some(name) => (name.to_owned(), short_text(&error["value"])),
        None => (WHOLE_ROW.to_owned(), first_values(row)),
    };
    let worded =
        |text: &Value| shortened(&reader.worded(text.as_str().unwrap_or_default()), MAX_VALUE_CHARACTERS);
    html! {
        tr {
            td.number {
                (row["row"])
                @if !row["record"].is_null() { small { "record " (row["record"]) } }
            }
            td { (column) }
            td { @if value.is_empty() { em.muted { "empty" } } @else { code.wrong { (value) } } }
            td {
                (worded(&error["problem"]))
                small { "Expected " (worded(&error["expected"])) }
            }
        }
    }
}

/// Returns the names of the columns that an expression read, and the row's values in them.
fn cells_of_expression(row: &Value, columns: &[Value]) -> (String, String) {
    let names: Vec<&str> = columns.iter().filter_map(Value::as_str).take(VALUES_SHOWN_OF_ROW).collect();
    let mut values = Vec::new();
    for name in &names {
        let mut cells = row["values"].as_object().into_iter().flatten();
        let cell = cells.find(|(spelling, _)| comparable(spelling) == comparable(name));
        values.push(cell.map_or("(empty)".into(), |(_, value)| short_text(value)));
    }
    (names.join(" | "), values.join(" | "))
}

fn first_values(row: &Value) -> String {
    let values = row["values"].as_object().into_iter().flat_map(|values| values.values());
    let shown: Vec<String> = values.take(VALUES_SHOWN_OF_ROW).map(short_text).collect();
    shown.join(" | ")
}

fn short_text(value: &Value) -> String {
    shortened(value.as_str().unwrap_or_default(), MAX_VALUE_CHARACTERS)
}
