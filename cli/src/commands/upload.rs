//! `fleet upload` sends a file: to a home or a stack, straight to a bucket, or through the API.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use fleet_formats::Input;
use fleet_model::manifest::DeclaredSchema;
use fleet_model::names::{listed, quoted};
use fleet_model::parsing::Guess;
use fleet_model::paths::{self, Landing};
use fleet_model::{CompanyId, Dataset, Parsing, TenantId, UploadId, Version};
use fleet_service::records::SchemaVersion;
use fleet_service::sending::{self, Attachment, Declaration, Destination};
use fleet_service::{tenants, versions};
use jiff::Timestamp;
use serde_json::json;

use crate::arguments::ReadingOptions;
use crate::backend::Backend;
use crate::exit::{Exit, Resting};
use crate::files::LocalFile;
use crate::global::Global;
use crate::remote::Remote;
use crate::waiting::{Until, await_rest};
use crate::{aws, print, terminal};

const EXAMPLES: &str = "\
Examples:
  fleet upload orders.csv --tenant acme-north --dataset orders --version 1.0.0 --wait
  fleet upload fixed.csv --tenant acme-north --dataset orders --version 1.0.0 --corrects upl_20260302_a
  fleet upload orders.csv --bucket NAME --company acme --tenant acme-north --dataset orders --version 1.0.0
  fleet upload orders.csv --url https://fleet.example.com --dataset orders --wait";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Upload {
    file: PathBuf,
    #[arg(long, required_unless_present = "url")]
    tenant: Option<TenantId>,
    #[arg(long)]
    dataset: Dataset,
    /// The version of the file's structure, such as 1.0.0. With --url, by default the one that matches
    #[arg(long, required_unless_present = "url")]
    version: Option<Version>,
    /// Send through the API at this address, with the key in $FLEET_KEY
    #[arg(long, conflicts_with_all = ["bucket", "company", "contract", "schema_file"])]
    url: Option<String>,
    /// Write straight to this S3 bucket, which needs only a customer's rights
    #[arg(long, value_name = "NAME", requires = "company", conflicts_with = "wait")]
    bucket: Option<String>,
    /// Needed with --bucket
    #[arg(long)]
    company: Option<CompanyId>,
    /// Sending the same file under the same id again is harmless [default: a new id]
    #[arg(long, value_name = "ID")]
    upload_id: Option<UploadId>,
    /// Places a backlog's file in the order, such as 2026-06-02T10:00:00Z [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    received_at: Option<Timestamp>,
    /// The upload whose place this one takes
    #[arg(long, value_name = "ID")]
    corrects: Option<UploadId>,
    /// Why it corrects that upload
    #[arg(long, requires = "corrects")]
    reason: Option<String>,
    /// The version's contract, which settles how the file is declared where its bytes leave that open
    #[arg(long, value_name = "FILE")]
    contract: Option<PathBuf>,
    /// A description of the columns, for a new version
    #[arg(long, value_name = "FILE")]
    schema_file: Option<PathBuf>,
    /// The version that a new one follows [default: the latest approved]
    #[arg(long, value_name = "VERSION")]
    previous_version: Option<Version>,
    /// What is different in a new version
    #[arg(long, value_name = "TEXT")]
    change_description: Option<String>,
    /// Wait for the verdict. Exits 1 if it is a refusal, and 3 if an operator must act
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    reading: ReadingOptions,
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
    pub fn run(self, global: &Global) -> Result<Exit> {
        if let Some(url) = &self.url {
            return self.send_through_api(global, url);
        }
        let (tenant, version) =
            self.tenant.as_ref().zip(self.version.as_ref()).context("Give --tenant and --version.")?;
        match &self.bucket {
            Some(bucket) => self.send_to_bucket(global, bucket, tenant, version),
            None => self.send_to_backend(global, tenant, version),
        }
    }

    fn send_through_api(&self, global: &Global, url: &str) -> Result<Exit> {
        let mut request = json!({
            "dataset": self.dataset,
            "schema_version": self.version,
            "received_at": self.received_at,
            "corrects": self.corrects,
            "correction_reason": self.reason,
            "previous_version": self.previous_version,
            "change_description": self.change_description,
        });
        self.reading.add_to_request(&mut request);
        let id = self.upload_id();
        let remote = Remote::new(url)?;
        let status = remote.upload(&LocalFile::open(&self.file)?, &id, request)?;
        if !self.wait {
            print::remote_status::one(global, &status);
            return Ok(Exit::Done);
        }

        let bar = terminal::progress("");
        let status = remote.await_rest(&id, status)?;
        drop(bar);
        print::remote_status::one(global, &status);
        Ok(Exit::of_upload(Resting {
            status: status["customer_status"]
                .as_str()
                .unwrap_or_default()
                .parse()
                .context("the API gave no status")?,
            is_held: status["held"] == true,
            has_failed: status["failed"] == true,
        }))
    }

    fn send_to_bucket(
        &self,
        global: &Global,
        bucket: &str,
        tenant: &TenantId,
        version: &Version,
    ) -> Result<Exit> {
        let destination = aws::bucket(bucket)?;
        let landing = self.landing(self.company.clone().context("--bucket needs --company.")?, tenant)?;
        self.send(&destination, &landing, version, None)?;
        print_sent(global, &destination, &landing);
        Ok(Exit::Done)
    }

    fn send_to_backend(&self, global: &Global, tenant: &TenantId, version: &Version) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let fleet = backend.fleet();
        let own_company = tenants::require(fleet, tenant)?.company_id;
        let landing = self.landing(self.company.clone().unwrap_or(own_company), tenant)?;
        let known = versions::find(fleet, &landing.schema(version))?;
        let destination = Destination::of(fleet);
        self.send(&destination, &landing, version, known)?;

        if self.wait {
            return await_verdict(global, &backend, &landing);
        }
        if matches!(backend, Backend::Embedded(_)) && !global.json {
            say!("Sent as {}. `{} run` processes it.", landing.upload_id, global.program());
        } else {
            print_sent(global, &destination, &landing);
        }
        Ok(Exit::Done)
    }

    fn upload_id(&self) -> UploadId {
        self.upload_id.clone().unwrap_or_else(|| sending::fresh_upload_id(Timestamp::now()))
    }

    fn landing(&self, company: CompanyId, tenant: &TenantId) -> Result<Landing> {
        let received_at = self.received_at.unwrap_or_else(Timestamp::now);
        sending::landing(company, tenant.clone(), self.dataset.clone(), self.upload_id(), received_at)
            .map_err(anyhow::Error::msg)
    }

    /// `known` is the registry's record of the version, which says how its files are read. `--contract` comes first.
    fn send(
        &self,
        destination: &Destination,
        landing: &Landing,
        version: &Version,
        known: Option<SchemaVersion>,
    ) -> Result<()> {
        let file = LocalFile::open(&self.file)?;
        let contract = self.reading.contract_for(&file, self.contract.as_deref())?;
        let is_settled =
            contract.is_some() || known.as_ref().is_some_and(|it| it.approved_contract().is_some());
        let usual = contract.and_then(|contract| contract.source).or(known.map(|known| known.source));
        let mut parsing = self.reading.parsing(&file, usual.as_ref())?;
        if usual.is_none_or(|usual| usual.sheet_name != parsing.sheet_name) {
            name_other_tables(&file, &parsing);
        }
        if is_settled {
            parsing.guessed.clear();
        }

        let schema_file = self.schema_file.as_deref().map(LocalFile::open).transpose()?;
        let declaration = Declaration {
            landing: landing.clone(),
            parsing,
            schema: DeclaredSchema {
                version: version.clone(),
                previous_version: self.previous_version.clone(),
                change_description: self.change_description.clone(),
            },
            corrects: self.corrects.clone(),
            correction_reason: self.reason.clone(),
        };
        let schema_attachment = schema_file.as_ref().map(attach).transpose()?;
        sending::send(destination, declaration, attach(&file)?, schema_attachment, Timestamp::now())?;
        Ok(())
    }
}

/// Tells the sender which tables of a workbook are not read, if its sheet was guessed.
fn name_other_tables(file: &LocalFile, parsing: &Parsing) {
    let Some(sheet) = parsing.sheet_name.as_ref().filter(|_| parsing.guessed.contains(&Guess::SheetName))
    else {
        return;
    };
    // The pipeline says what is wrong with a workbook that cannot be read.
    let others = fleet_formats::other_sheets_with_tables(file, parsing).unwrap_or_default();
    if !others.is_empty() {
        let others = listed(others.iter().map(|name| quoted(name)), 10, ", ");
        terminal::warn(&format!(
            "Only the sheet {} is read. There are tables in {others} too, and --sheet picks another.",
            quoted(sheet)
        ));
    }
}

fn attach(file: &LocalFile) -> Result<Attachment<'_>> {
    Ok(Attachment { name: &file.name, content: file.stream()? })
}

fn print_sent(global: &Global, destination: &Destination, landing: &Landing) {
    let landing_path = destination.url(landing);
    if global.json {
        terminal::json(&json!({"upload_id": landing.upload_id, "landing_path": landing_path}));
    } else {
        say!("Sent as {} to {landing_path}", landing.upload_id);
    }
}

fn await_verdict(global: &Global, backend: &Backend, landing: &Landing) -> Result<Exit> {
    let details = await_rest(backend, landing, Until::AtRest, Duration::MAX)?
        .context("The upload has landed, but was not processed. `fleet run` tries again.")?;
    let summary = &details.summary;
    if global.json {
        terminal::json(&details);
    } else {
        print::status::outcome(global, summary);
        terminal::list("Warnings", &details.warnings);
    }
    Ok(Exit::of_upload(Resting {
        status: summary.customer_status,
        is_held: summary.facts.held.is_some(),
        has_failed: summary.facts.fault.is_some(),
    }))
}
