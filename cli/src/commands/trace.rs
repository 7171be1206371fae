//! `fleet trace` leads from a row of a table back to the files that it came from.

use anyhow::Result;
use clap::Args;
use fleet_model::{BatchId, TenantId};
use fleet_service::masking::Masking;
use fleet_service::trace::{self, Line, Step, Wanted};
use fleet_service::warehouse::cell_text;

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::terminal;

#[derive(Args)]
#[command(
    after_help = "It reads each of the files again as far as the row, and exits 1 if no batch has had such a row.

Examples:
  fleet trace --tenant acme-north --entity orders --key 00042
  fleet trace --tenant acme-north --entity stock --key Graz --key 2026-03-02 --last 5
  fleet trace --tenant acme-north --entity visits --batch batch_20260302_9f3c --row 17"
)]
pub struct Trace {
    #[arg(long)]
    tenant: TenantId,
    /// The curated table
    #[arg(long)]
    entity: String,
    /// The key's value as the table has it. Repeat it for each column of the key, in the key's order
    #[arg(
        long,
        value_name = "VALUE",
        allow_hyphen_values = true,
        required_unless_present = "batch",
        conflicts_with = "batch"
    )]
    key: Vec<String>,
    /// The row's _batch_id, for a table with no key
    #[arg(long, value_name = "ID", requires = "row")]
    batch: Option<BatchId>,
    /// The row's _row
    #[arg(long, value_name = "N", requires = "batch", conflicts_with = "key")]
    row: Option<u64>,
    /// Only this many of the latest rows
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    last: Option<u32>,
}

impl Trace {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let request = trace::Trace {
            tenant: &self.tenant,
            entity: self.entity.strip_prefix("curated.").unwrap_or(&self.entity),
            wanted: self
                .batch
                .zip(self.row)
                .map_or(Wanted::Key(self.key), |(batch, row)| Wanted::Row(batch, row)),
            last: self.last.map(|count| count as usize),
            max_read_bytes: u64::MAX,
            masking: &Masking::default(),
        };
        let bar = terminal::progress("reading the files");
        let steps = trace::trace(backend.fleet(), &request)?;
        drop(bar);

        if global.json {
            terminal::json(&steps);
        } else if steps.is_empty() {
            say!(
                "No batch of {} has had such a row. One that was refused, filtered or dropped is in none.",
                request.entity
            );
        } else {
            for (index, step) in steps.iter().enumerate() {
                say!("{}{}", if index == 0 { "" } else { "\n" }, heading_of(step));
                terminal::table(
                    &["IN THE FILE", "AS SENT", "IN THE TABLE", "AS LOADED"],
                    step.lines().iter().map(cells_of),
                );
            }
        }
        Ok(Exit::wrong_if(steps.is_empty()))
    }
}

fn heading_of(step: &Step) -> String {
    let name = step.upload_id.as_ref().map_or(step.batch_id.as_str(), |id| id.as_str());
    let file_name = step.file_name.as_deref().map(fleet_model::names::printable);
    let whereabouts: Vec<String> = [file_name, step.place()].into_iter().flatten().collect();
    let deletes = if step.deletes { ", deletes the key" } else { "" };
    let mut heading = format!("{name} ({}{deletes}): {}", step.standing, whereabouts.join(", "));
    if let Some((received_at, revision)) = step.received_at_utc.zip(step.revision) {
        heading += &format!(
            "\n  received {} UTC, read by {} {} revision {revision}",
            terminal::time(received_at),
            step.dataset,
            step.schema_version
        );
    }
    if let Some(cause) = &step.unread {
        heading += &format!("\n  The row as it was sent is not known. {cause}");
    }
    heading
}

fn cells_of(line: &Line) -> [String; 4] {
    let mut sent = terminal::or_blank(&line.sent);
    if let Some(edited) = line.edited {
        sent += &format!(" (edited to \"{edited}\")");
    }
    let (name, value) = line.loaded.unzip();
    let loaded = value.map(|value| cell_text(value.clone()).unwrap_or("NULL".into()));
    [terminal::or_blank(&line.source_name), sent, terminal::or_blank(&name), loaded.unwrap_or_default()]
}
