//! Prints where uploads stand.

use fleet_model::CustomerStatus;
use fleet_model::stage::Diagnostics;
use fleet_service::status::{self, Details, Summary};

use super::notes;
use crate::global::Global;
use crate::terminal;

/// A run of more uploads than this names only those that need someone, and counts the rest.
const MAX_OUTCOMES: usize = 40;

pub fn table(summaries: &[Summary]) {
    if summaries.is_empty() {
        return say!("No uploads.");
    }
    let row = |summary: &Summary| {
        [
            summary.name().to_owned(),
            summary.dataset.to_string(),
            terminal::or_blank(&summary.schema_version),
            terminal::time(summary.created_at_utc),
            standing(summary),
        ]
    };
    terminal::table(&["UPLOAD", "DATASET", "VERSION", "ARRIVED (UTC)", "STATUS"], summaries.iter().map(row));
}

/// Prints how each of the uploads that a command has run came out.
pub fn outcomes(global: &Global, summaries: &[Summary]) {
    let is_only_counted = |summary: &&Summary| {
        summaries.len() > MAX_OUTCOMES && summary.status.is_published() && summary.facts.fault.is_none()
    };
    let (counted, named): (Vec<&Summary>, Vec<&Summary>) = summaries.iter().partition(is_only_counted);
    for summary in named.iter().take(MAX_OUTCOMES) {
        outcome(global, summary);
    }
    if named.len() > MAX_OUTCOMES {
        say!("{} more were not accepted. `fleet status` lists them.", named.len() - MAX_OUTCOMES);
    }
    if !counted.is_empty() {
        say!("{} accepted.", terminal::count(counted.len(), "upload"));
    }
}

pub fn outcome(global: &Global, summary: &Summary) {
    headline(summary);
    if let Some(path) = &summary.facts.errors_workbook_path {
        say!("  The bad rows are marked in {path}");
    }
    if summary.customer_status == CustomerStatus::WaitingForSchemaApproval
        && let Some(version) = &summary.schema_version
    {
        say!(
            "  To review: {} schema show --tenant {} --dataset {} --version {version}",
            global.program(),
            summary.tenant_id,
            summary.dataset
        );
    }
}

pub fn details(details: &Details) {
    let summary = &details.summary;
    headline(summary);
    if let Some(fault) = &summary.facts.fault {
        say!("  {}", fault.message);
    }
    if let Some(cause) = &details.warehouse_error {
        say!("  The warehouse said: {cause}");
    }
    say!("");
    fields(summary);
    notes::errors(&details.errors);
    terminal::list("Warnings", &details.warnings);
    if !details.stages.is_empty() {
        say!("\nTimeline (UTC)");
        terminal::table(&[], details.stages.iter().map(timeline_row));
    }
    notes::audit(&details.audit);
    terminal::list("Runs, of which the last accepted one counts", details.runs.iter().map(describe_run));
    let describe_other =
        |other: &Summary| format!("{}: {}", standing(other), terminal::or_blank(&other.facts.landing_path));
    terminal::list("Other packages under this id", details.turned_away.iter().map(describe_other));
}

fn headline(summary: &Summary) {
    say!("{}: {}", summary.name(), standing(summary));
    if let Some(message) = &summary.facts.message {
        say!("  {message}");
    }
}

/// The customer's status, and in brackets all that qualifies it.
fn standing(summary: &Summary) -> String {
    let facts = &summary.facts;
    let mut remarks = Vec::new();
    if facts.withdrawn {
        remarks.push("withdrawn by its sender".into());
    } else if let Some(code) = facts.error_code {
        remarks.push(code.to_string());
    }
    if let Some(rows) = facts.row_count {
        remarks.push(terminal::count(rows, "row"));
    }
    if let Some(rows @ 1..) = facts.rejected_rows
        && facts.error_code.is_none()
    {
        remarks.push(format!("{} left out", terminal::count(rows, "bad row")));
    }
    if let Some(hold) = &facts.held {
        remarks.push(format!("held, because it would {}", hold.effect()));
    }
    if let Some(revision @ 2..) = facts.revision {
        remarks.push(format!("revision {revision}"));
    }
    if facts.retracted {
        remarks.push("retracted".into());
    }
    if let Some(correction) = &facts.superseded_by {
        remarks.push(format!("superseded by {correction}"));
    }
    if facts.replaced {
        remarks.push("all replaced by other uploads".into());
    }
    if let Some(fault) = &facts.fault {
        remarks.push(format!("{} failed", fault.stage));
    }

    if remarks.is_empty() {
        return summary.customer_status.to_string();
    }
    format!("{} ({})", summary.customer_status, remarks.join(", "))
}

/// These are not printed as a table, which would wrap a path and make it hard to copy.
fn fields(summary: &Summary) {
    let facts = &summary.facts;
    let fields = [
        ("Status", Some(summary.status.to_string())),
        ("Dataset", Some(format!("{} {}", summary.dataset, terminal::or_blank(&summary.schema_version)))),
        ("Batch", summary.batch_id.as_ref().map(ToString::to_string)),
        ("Corrects", facts.corrects.as_ref().map(ToString::to_string)),
        ("Load", facts.changes.map(|changes| changes.to_string())),
        ("Retraction", facts.retraction_changes.map(|changes| changes.to_string())),
        ("Landing", facts.landing_path.clone()),
        ("Raw", facts.raw_path.clone()),
        ("Quarantine", facts.quarantine_path.clone()),
        ("Bad rows", facts.rejected_rows_path.clone()),
        ("Workbook", facts.errors_workbook_path.clone()),
    ];
    for (label, value) in fields {
        if let Some(value) = value {
            say!("  {label:<11} {value}");
        }
    }
}

fn describe_run(run: &Summary) -> String {
    let mut line = format!("{}: {}", terminal::or_blank(&run.batch_id), standing(run));
    if let Some(message) = &run.facts.message {
        line += &format!(" {message}");
    }
    line
}

fn timeline_row(diagnostics: &Diagnostics) -> [String; 5] {
    let facts = status::stage_facts(diagnostics.details());
    let pairs: Vec<String> = facts.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let Diagnostics::Envelope(run) = diagnostics else {
        return [String::new(), String::new(), String::new(), String::new(), pairs.join(" ")];
    };
    let seconds = run.completed_at.duration_since(run.started_at).as_secs_f64();
    [
        terminal::time(run.started_at),
        run.pipeline_stage.to_string(),
        run.status.to_string(),
        format!("{seconds:.2} s"),
        pairs.join(" "),
    ]
}
