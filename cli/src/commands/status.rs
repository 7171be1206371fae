//! `fleet status`, and how other commands say where an upload stands.

use anyhow::{Context, Result};
use clap::Args;
use fleet_model::stage::Diagnostics;
use fleet_model::{BatchId, CustomerStatus, Dataset, ReasonCode, TenantId, UploadId};
use fleet_pipeline::status::{Details, Summary};
use fleet_pipeline::{Filter, Pipeline, Target};
use fleet_store::records::{Tenant, Tombstone};
use jiff::civil::Date;

use crate::{Exit, Global, show};

/// A longer run says how many ended in each way, and names only those that need someone.
const MOST_LINES: usize = 40;

#[derive(Args)]
pub struct Subject {
    #[arg(long, required = true)]
    tenant: Option<TenantId>,
    #[arg(long, value_name = "ID", conflicts_with = "batch")]
    upload: Option<UploadId>,
    #[arg(long, value_name = "ID")]
    batch: Option<BatchId>,
}

impl Subject {
    pub fn tenant(&self) -> Result<&TenantId> {
        self.tenant.as_ref().context("Name a tenant with --tenant.")
    }

    /// None if neither an upload nor a batch is named.
    pub fn find(&self, pipeline: &Pipeline) -> Result<Option<Target>> {
        let tenant = self.tenant()?;
        let (found, name) = match (&self.upload, &self.batch) {
            (Some(id), _) => (pipeline.find_upload(tenant, id)?, format!("upload {id}")),
            (_, Some(id)) => (pipeline.find_batch(tenant, id)?, format!("batch {id}")),
            _ => return Ok(Tenant::require(&pipeline.services.registry, tenant).map(|_| None)?),
        };
        if Tombstone::exists(&pipeline.services.registry, tenant)? {
            return Err(Tombstone::refusal(tenant).into());
        }
        found.map(Some).with_context(|| format!("Tenant {tenant} has no {name}, or it has only just landed."))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Filters")]
#[group(id = "filter", multiple = true, conflicts_with_all = ["upload", "batch"])]
pub struct Filters {
    #[arg(long)]
    dataset: Option<Dataset>,
    /// Such as Loaded, Rejected or StandardEtlFailed
    #[arg(long, value_parser = status_name)]
    status: Option<String>,
    /// Such as RowValidationFailed
    #[arg(long, value_name = "CODE")]
    reason_code: Option<ReasonCode>,
    /// Received on this day or later
    #[arg(long, value_name = "DATE")]
    since: Option<Date>,
    /// Received on this day or earlier
    #[arg(long, value_name = "DATE")]
    until: Option<Date>,
}

fn status_name(name: &str) -> Result<String> {
    if name.parse::<CustomerStatus>().is_err() {
        name.parse::<fleet_model::Status>()?;
    }
    Ok(name.into())
}

impl From<Filters> for Filter {
    fn from(Filters { dataset, status, reason_code, since, until }: Filters) -> Self {
        Self { dataset, status, reason_code, since, until }
    }
}

#[derive(Args)]
#[command(
    after_help = "Examples:\n  fleet status --tenant acme-north --status Quarantined\n  fleet status --tenant acme-north --upload ID\n  fleet status --attention",
    mut_arg("tenant", |tenant| tenant.required(false).required_unless_present_any(["attention", "url"]))
)]
pub struct Status {
    #[command(flatten)]
    subject: Subject,
    /// List what is waiting, held, failed, overdue or lately refused, over all tenants
    #[arg(long, conflicts_with_all = ["upload", "batch", "filter"])]
    attention: bool,
    /// Ask the API at this address, with the key in $FLEET_KEY
    #[arg(long, conflicts_with_all = ["attention", "batch", "reason_code", "since", "until"])]
    url: Option<String>,
    #[command(flatten)]
    filters: Filters,
}

impl Status {
    pub fn run(self, global: &Global) -> Result<Exit> {
        if let Some(url) = &self.url {
            let query = format!(
                "&dataset={}&status={}",
                show::or_blank(&self.filters.dataset),
                show::or_blank(&self.filters.status)
            );
            return crate::remote::Remote::new(url)?.status(global, self.subject.upload.as_ref(), &query);
        }
        let backend = global.backend()?;
        if self.attention {
            return super::attention::list(global, backend.pipeline(), self.subject.tenant.as_ref());
        }
        let (pipeline, tenant) = (backend.pipeline(), self.subject.tenant()?);
        if let Some(target) = self.subject.find(pipeline)? {
            let details = pipeline.details(&target)?;
            return Ok(if global.json { show::json(&details) } else { print_details(&details) });
        }
        let summaries = pipeline.summaries(tenant, &self.filters.into())?;
        if global.json {
            return Ok(show::json(&summaries));
        }
        let row = |summary: &Summary| {
            let Summary { dataset, schema_version, created_at_utc, .. } = summary;
            [
                name(summary),
                dataset.to_string(),
                show::or_blank(schema_version),
                show::time(*created_at_utc),
                standing(summary),
            ]
        };
        match summaries.is_empty() {
            true => say!("No uploads."),
            false => show::table(
                &["UPLOAD", "DATASET", "VERSION", "ARRIVED (UTC)", "STATUS"],
                summaries.iter().map(row),
            ),
        }
        Ok(Exit::Done)
    }
}

fn name(summary: &Summary) -> String {
    summary.upload_id.as_ref().map_or_else(|| show::or_blank(&summary.batch_id), UploadId::to_string)
}

/// The customer's status, and all that qualifies it.
fn standing(summary: &Summary) -> String {
    let facts = &summary.facts;
    let is_accepted = facts.error_code.is_none();
    let parts = [
        facts.error_code.map(|code| code.to_string()),
        facts.row_count.map(|rows| show::count(rows, "row")),
        facts
            .rejected_rows
            .filter(|rows| is_accepted && *rows > 0)
            .map(|rows| format!("{} left out", show::count(rows, "bad row"))),
        facts
            .held
            .as_ref()
            .map(|hold| format!("held, because it would replace {}", show::count(hold.replaced_rows, "row"))),
        facts.revision.filter(|revision| *revision > 1).map(|revision| format!("revision {revision}")),
        facts.retracted.then(|| "retracted".into()),
        facts.superseded_by.as_ref().map(|by| format!("superseded by {by}")),
        facts.fault.as_ref().map(|fault| format!("{} failed", fault.stage)),
    ];
    match parts.into_iter().flatten().collect::<Vec<_>>().join(", ") {
        parts if parts.is_empty() => summary.customer_status.to_string(),
        parts => format!("{} ({parts})", summary.customer_status),
    }
}

/// How `upload --wait` ends, whether it has the status from the registry or from the API.
pub fn exit_at_rest(status: CustomerStatus, is_held: bool, has_failed: bool) -> Exit {
    match status {
        _ if has_failed => Exit::Wrong,
        _ if is_held => Exit::Waiting,
        CustomerStatus::WaitingForSchemaApproval => Exit::Waiting,
        status => Exit::wrong_if(status == CustomerStatus::Rejected),
    }
}

pub fn print_outcomes(global: &Global, summaries: &[Summary]) {
    let is_routine = |summary: &&Summary| {
        summary.status.is_published() && summary.facts.fault.is_none() && summaries.len() > MOST_LINES
    };
    let (routine, rest): (Vec<&Summary>, Vec<&Summary>) = summaries.iter().partition(is_routine);
    for summary in rest.iter().take(MOST_LINES) {
        say!("{}: {}", name(summary), standing(summary));
        summary.facts.message.iter().for_each(|message| say!("  {message}"));
        summary
            .facts
            .errors_workbook_path
            .iter()
            .for_each(|path| say!("  The bad rows are marked in {path}"));
        if let (CustomerStatus::WaitingForSchemaApproval, Some(version)) =
            (summary.customer_status, &summary.schema_version)
        {
            say!(
                "  To review: {} schema show --tenant {} --dataset {} --version {version}",
                global.program(),
                summary.tenant_id,
                summary.dataset
            );
        }
    }
    if rest.len() > MOST_LINES {
        say!("{} more were not accepted. `fleet status` lists them.", rest.len() - MOST_LINES);
    }
    if !routine.is_empty() {
        say!("{} accepted.", show::count(routine.len(), "upload"));
    }
}

fn print_details(details: &Details) -> Exit {
    let (summary, facts) = (&details.summary, &details.summary.facts);
    say!("{}: {}", name(summary), standing(summary));
    facts
        .message
        .iter()
        .chain(facts.fault.as_ref().map(|fault| &fault.message))
        .for_each(|message| say!("  {message}"));
    details.warehouse_error.iter().for_each(|cause| say!("  The warehouse said: {cause}"));
    let fields = [
        ("Status", Some(summary.status.to_string())),
        ("Dataset", Some(format!("{} {}", summary.dataset, show::or_blank(&summary.schema_version)))),
        ("Batch", summary.batch_id.as_ref().map(BatchId::to_string)),
        ("Corrects", facts.corrects.as_ref().map(UploadId::to_string)),
        ("Landing", facts.landing_path.clone()),
        ("Raw", facts.raw_path.clone()),
        ("Quarantine", facts.quarantine_path.clone()),
        ("Bad rows", facts.rejected_rows_path.clone()),
        ("Workbook", facts.errors_workbook_path.clone()),
    ];
    say!("");
    // Not a table, which would wrap a path and make it hard to copy.
    fields
        .into_iter()
        .filter_map(|(label, value)| Some((label, value?)))
        .for_each(|(label, value)| say!("  {label:<11} {value}"));
    print_errors(&details.errors);
    show::list("Warnings", &details.warnings);
    if !details.stages.is_empty() {
        say!("\nTimeline (UTC)");
        show::table(&[], details.stages.iter().map(timeline_row));
    }
    print_audit(&details.audit);
    let others = details
        .turned_away
        .iter()
        .map(|other| format!("{}: {}", standing(other), show::or_blank(&other.facts.landing_path)));
    let run = |run: &Summary| {
        let why = run.facts.message.as_ref().map_or(String::new(), |message| format!(" {message}"));
        format!("{}: {}{why}", show::or_blank(&run.batch_id), standing(run))
    };
    show::list(
        "Runs, of which the last accepted one counts",
        &details.runs.iter().map(run).collect::<Vec<_>>(),
    );
    show::list("Other packages under this id", &others.collect::<Vec<_>>());
    Exit::Done
}

pub fn print_errors(groups: &[fleet_model::report::ErrorGroup]) {
    if !groups.is_empty() {
        say!("\nErrors");
        let row = |group: &fleet_model::report::ErrorGroup| {
            [
                group.column.clone().unwrap_or("(the whole row)".into()),
                group.rule.clone(),
                group.count.to_string(),
                show::or_blank(&group.examples.first()),
            ]
        };
        show::table(&["COLUMN", "RULE", "COUNT", "FIRST"], groups.iter().map(row));
    }
}

pub fn print_audit(audit: &[fleet_model::artifacts::Audit]) {
    let line = |audit: &fleet_model::artifacts::Audit| {
        let why = audit.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
        format!("{} {} by {}{why}", show::time(audit.at_utc), audit.action, audit.by)
    };
    show::list("Audit", &audit.iter().map(line).collect::<Vec<_>>());
}

fn timeline_row(diagnostics: &Diagnostics) -> [String; 5] {
    let pairs = diagnostics.details().as_object().into_iter().flatten().filter(|(name, _)| *name != "sha256");
    let details = pairs
        .map(|(name, value)| format!("{name}={}", value.as_str().map_or(value.to_string(), str::to_owned)));
    let details = details.collect::<Vec<_>>().join(" ");
    let Diagnostics::Envelope(run) = diagnostics else {
        return [String::new(), String::new(), String::new(), String::new(), details];
    };
    let took = format!("{:.2} s", run.completed_at.duration_since(run.started_at).as_secs_f64());
    [show::time(run.started_at), run.pipeline_stage.to_string(), format!("{:?}", run.status), took, details]
}
