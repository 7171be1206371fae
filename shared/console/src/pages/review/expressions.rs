//! Shows a contract's model and its expressions. The form keeps them as they are.

use maud::{Markup, html};
use serde_json::Value;

use crate::pages::parts::{items, table};

/// An expression may hold a value, so it is hidden from those who may not see a sensitive one.
pub(super) fn section(contract: &Value, hides_values: bool) -> Markup {
    let mut rows: Vec<(&str, &Value, &Value)> = Vec::new();
    rows.extend(
        items(&contract["derived"])
            .iter()
            .map(|it| ("Derived column", &it["target_name"], &it["expression"])),
    );
    if contract["where"].is_string() {
        rows.push(("Keeps rows where", &Value::Null, &contract["where"]));
    }
    if contract["delete_when"].is_string() {
        rows.push(("A row deletes its key when", &Value::Null, &contract["delete_when"]));
    }
    for (list, error, warning) in
        [("checks", "Check", "Warning"), ("file_checks", "Check of the file", "Warning of the file")]
    {
        for check in items(&contract[list]) {
            let kind = if check["severity"] == "warning" { warning } else { error };
            rows.push((kind, &check["name"], &check["expression"]));
        }
    }

    let table_rows = html! {
        @for (kind, name, expression) in &rows {
            tr {
                td { (kind) }
                td { (name.as_str().unwrap_or_default()) }
                td { @if hides_values { em.muted { "hidden" } } @else { code { (expression.as_str().unwrap_or_default()) } } }
            }
        }
    };
    html! {
        @if !rows.is_empty() {
            section {
                h2 { "Expressions" }
                (table("Expressions", &["Kind", "Name", "Expression"], table_rows))
            }
        }
    }
}
