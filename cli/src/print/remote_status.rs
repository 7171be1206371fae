//! Prints where uploads stand, from the answers of the customer's API.

use serde_json::Value;

use crate::global::Global;
use crate::terminal;

pub fn one(global: &Global, status: &Value) {
    if global.json {
        return terminal::json(status);
    }
    say!("{}: {}", text(status, "upload_id"), standing(status));
    if let Some(message) = status["message"].as_str() {
        say!("  {message}");
    }
}

pub fn list(global: &Global, uploads: &[Value]) {
    let row = |upload: &Value| {
        [text(upload, "upload_id"), text(upload, "dataset"), text(upload, "schema_version"), standing(upload)]
    };
    if global.json {
        terminal::json(&uploads);
    } else if uploads.is_empty() {
        say!("No uploads.");
    } else {
        terminal::table(&["UPLOAD", "DATASET", "VERSION", "STATUS"], uploads.iter().map(row));
    }
}

fn text(status: &Value, name: &str) -> String {
    status[name].as_str().unwrap_or_default().into()
}

fn standing(status: &Value) -> String {
    let mut line = status["customer_status"].as_str().unwrap_or("Not completed").to_owned();
    if status["withdrawn"] == true {
        line += " (withdrawn)";
    } else if let Some(code) = status["error_code"].as_str() {
        line += &format!(" ({code})");
    } else if let Some(rows) = status["row_count"].as_u64() {
        let rows = terminal::count(rows, "row");
        line += &match status["rejected_rows"].as_u64() {
            Some(bad @ 1..) => format!(" ({rows}, {} left out)", terminal::count(bad, "bad row")),
            _ => format!(" ({rows})"),
        };
    }
    if status["retracted"] == true {
        line += ", and since retracted";
    } else if let Some(correction) = status["superseded_by"].as_str() {
        line += &format!(", and since superseded by {correction}");
    } else if status["replaced"] == true {
        line += ", and all replaced by other uploads";
    }
    if status["failed"] == true {
        line += ", but Fleet failed, and its operator must see to it";
    }
    line
}
