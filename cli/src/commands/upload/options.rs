//! The arguments of `fleet upload`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use fleet_model::manifest::DeclaredVersion;
use fleet_model::{CompanyId, Dataset, TenantId, UploadId, Version, paths};
use fleet_service::sending;
use jiff::Timestamp;

use crate::arguments::ReadingOptions;

const EXAMPLES: &str = "\
Examples:
  fleet upload exports/ --tenant acme-north --dataset orders --version auto --wait
  fleet upload orders.csv --tenant acme-north --dataset orders --version 1.0.0 --wait
  fleet upload fixed.csv --tenant acme-north --dataset orders --version 1.0.0 --corrects upl_20260302_a
  fleet upload orders.csv --bucket NAME --company acme --tenant acme-north --dataset orders --version 1.0.0
  fleet upload orders.csv --url https://fleet.example.com --dataset orders --wait";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Upload {
    /// Files, or folders of them. Several are sent in order of name
    #[arg(required = true, value_name = "FILE")]
    pub(super) files: Vec<PathBuf>,
    #[arg(long, required_unless_present = "url")]
    pub(super) tenant: Option<TenantId>,
    #[arg(long)]
    pub(super) dataset: Dataset,
    /// The version of the file's structure, such as 1.0.0, or auto. With --url, by default the approved one that matches
    #[arg(long, required_unless_present = "url")]
    pub(super) version: Option<DeclaredVersion>,
    /// Send through the API at this address, with the key in $FLEET_KEY
    #[arg(long, conflicts_with_all = ["bucket", "company", "contract", "schema_file"])]
    pub(super) url: Option<String>,
    /// Write straight to this S3 bucket, which needs only a customer's rights
    #[arg(long, value_name = "NAME", requires = "company", conflicts_with = "wait")]
    pub(super) bucket: Option<String>,
    /// Needed with --bucket
    #[arg(long)]
    pub(super) company: Option<CompanyId>,
    /// Sending the same file under the same id again is harmless [default: a new id]
    #[arg(long, value_name = "ID")]
    pub(super) upload_id: Option<UploadId>,
    /// Places a backlog's file in the order, such as 2026-06-02T10:00:00Z [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub(super) received_at: Option<Timestamp>,
    /// The upload whose place this one takes
    #[arg(long, value_name = "ID")]
    pub(super) corrects: Option<UploadId>,
    /// Why it corrects that upload
    #[arg(long, requires = "corrects")]
    pub(super) reason: Option<String>,
    /// The version's contract, which settles how the file is declared where its bytes leave that open
    #[arg(long, value_name = "FILE")]
    pub(super) contract: Option<PathBuf>,
    /// A description of the columns, for a new version
    #[arg(long, value_name = "FILE")]
    pub(super) schema_file: Option<PathBuf>,
    /// The version that a new one follows [default: the latest approved]
    #[arg(long, value_name = "VERSION")]
    pub(super) previous_version: Option<Version>,
    /// What is different in a new version
    #[arg(long, value_name = "TEXT")]
    pub(super) change_description: Option<String>,
    /// Wait for each verdict. Exits 1 if any is a refusal, and else 3 if an operator must act
    #[arg(long)]
    pub(super) wait: bool,
    #[command(flatten)]
    pub(super) reading: ReadingOptions,
}

/// Takes a time as a key spells it, or in ISO 8601. A time without a zone, and a bare date, are in UTC.
fn parse_time(text: &str) -> Result<Timestamp> {
    if let Ok(time) = paths::parse_received_at(text) {
        return Ok(time);
    }
    let spellings = [text.to_owned(), format!("{text}Z"), format!("{text}T00:00:00Z")];
    spellings.iter().find_map(|text| text.parse().ok()).context("expected a time like 2026-06-02T10:00:00Z")
}

impl Upload {
    /// The id that was given, or else a new one each time.
    pub(super) fn upload_id(&self) -> UploadId {
        self.upload_id.clone().unwrap_or_else(|| sending::fresh_upload_id(Timestamp::now()))
    }
}
