//! `fleet upload`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::Args;
use fleet_aws::Bucket;
use fleet_model::manifest::DeclaredSchema;
use fleet_model::paths::{self, Landing};
use fleet_model::{CompanyId, Dataset, Status, TenantId, UploadId, Version};
use fleet_onboarding::send::{Attachment, Declaration, Parcel, fresh_upload_id, send};
use fleet_pipeline::status::Details;
use fleet_store::Objects;
use fleet_store::records::{Landed, Tenant};
use fleet_tabular::Input;
use jiff::Timestamp;
use serde_json::json;

use super::status;
use crate::backend::{Backend, report_failures, watched};
use crate::files::{self, LocalFile, Reading};
use crate::remote::Remote;
use crate::{Exit, Global, show};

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
    #[arg(long, value_name = "TIME", value_parser = time)]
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
    reading: Reading,
}

fn time(text: &str) -> Result<Timestamp> {
    let spellings = [text.to_owned(), format!("{text}Z"), format!("{text}T00:00:00Z")];
    let time =
        paths::parse_received_at(text).ok().or_else(|| spellings.iter().find_map(|text| text.parse().ok()));
    time.context("expected a time like 2026-06-02T10:00:00Z")
}

fn fresh_id() -> UploadId {
    fresh_upload_id(Timestamp::now(), fastrand::u16(..))
}

/// A landing key for a package that is sent now.
pub fn landing(
    company_id: CompanyId,
    tenant_id: TenantId,
    dataset: Dataset,
    id: Option<UploadId>,
    at: Timestamp,
) -> Result<Landing> {
    let (upload_id, received_at) = (id.unwrap_or_else(fresh_id), Timestamp::from_second(at.as_second())?);
    let landing = Landing { company_id, tenant_id, dataset, upload_id, received_at };
    Landing::parse(&landing.manifest()).map_err(anyhow::Error::msg)?;
    Ok(landing)
}

impl Upload {
    fn send_to(&self, url: &str, global: &Global) -> Result<Exit> {
        let mut request = json!({
            "dataset": self.dataset, "schema_version": self.version, "received_at": self.received_at, "corrects": self.corrects,
            "correction_reason": self.reason, "previous_version": self.previous_version, "change_description": self.change_description,
        });
        self.reading
            .stated()
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| request[name] = value.clone());
        let id = self.upload_id.clone().unwrap_or_else(fresh_id);
        Remote::new(url)?.upload(global, &LocalFile::open(&self.file)?, request, &id, self.wait)
    }

    pub fn run(self, global: &Global) -> Result<Exit> {
        if let Some(url) = &self.url {
            return self.send_to(url, global);
        }
        let (tenant, version) = self.tenant.zip(self.version).context("Give --tenant and --version.")?;
        let backend = if self.bucket.is_some() { None } else { Some(global.backend()?) };
        let (pipeline, bucket) =
            (backend.as_ref().map(Backend::pipeline), self.bucket.as_deref().map(Bucket::new));
        let (objects, company): (&dyn Objects, CompanyId) = match (pipeline, &bucket, self.company.clone()) {
            (Some(pipeline), _, given) => {
                let tenant = Tenant::require(&pipeline.services.registry, &tenant)?;
                (&*pipeline.services.objects, given.unwrap_or(tenant.company_id))
            }
            (None, Some(bucket), Some(company)) => (bucket, company),
            _ => bail!("--bucket needs --company."),
        };
        let now = Timestamp::now();
        let landing = landing(
            company,
            tenant,
            self.dataset.clone(),
            self.upload_id.clone(),
            self.received_at.unwrap_or(now),
        )?;
        let known = pipeline
            .map(|pipeline| pipeline.onboarding.version(&landing.schema(&version)))
            .transpose()?
            .flatten();
        let given = files::contract(&self.contract)?.and_then(|contract| contract.source);
        let usual = given.or(known.map(|version| version.source));
        {
            let (file, schema_file) =
                (LocalFile::open(&self.file)?, self.schema_file.as_deref().map(LocalFile::open).transpose()?);
            let declaration = Declaration {
                landing: landing.clone(),
                parsing: self.reading.parsing(&file, usual.as_ref())?,
                schema: DeclaredSchema {
                    version,
                    previous_version: self.previous_version,
                    change_description: self.change_description,
                },
                corrects: self.corrects.map(|id| (id, self.reason)),
            };
            let parcel = Parcel {
                declaration,
                data: attach(&file)?,
                schema_file: schema_file.as_ref().map(attach).transpose()?,
            };
            send(objects, parcel, now)?;
        }
        let landing_path = objects.url(&landing.root());
        match backend.as_ref().filter(|_| self.wait) {
            Some(backend) => return report(global, backend, &landing),
            None if global.json => {
                show::json(&json!({"upload_id": landing.upload_id, "landing_path": landing_path}));
            }
            None if matches!(backend, Some(Backend::Embedded(_))) => {
                say!("Sent as {}. `{} run` processes it.", landing.upload_id, global.program())
            }
            None => say!("Sent as {} to {landing_path}", landing.upload_id),
        }
        Ok(Exit::Done)
    }
}

fn attach(file: &LocalFile) -> Result<Attachment<'_>> {
    Ok(Attachment { name: &file.name, content: file.stream()? })
}

fn report(global: &Global, backend: &Backend, landing: &Landing) -> Result<Exit> {
    let details = await_rest(backend, landing, Duration::MAX, true)?;
    let details =
        details.context("The upload has landed, but was not processed. `fleet run` tries again.")?;
    if global.json {
        show::json(&details);
    } else {
        status::print_outcomes(global, std::slice::from_ref(&details.summary));
        show::list("Warnings", &details.warnings);
    }
    let facts = &details.summary.facts;
    Ok(status::exit_at_rest(details.summary.customer_status, facts.held.is_some(), facts.fault.is_some()))
}

/// The package's status once nothing more will happen to it by itself, or when `patience` runs out.
/// `may_park` is false for an upload whose version has just been approved.
pub fn await_rest(
    backend: &Backend,
    landing: &Landing,
    patience: Duration,
    may_park: bool,
) -> Result<Option<Details>> {
    let pipeline = backend.pipeline();
    let look = || {
        Ok::<_, anyhow::Error>(
            pipeline.find_by_key(&landing.manifest())?.map(|target| pipeline.details(&target)).transpose()?,
        )
    };
    if let Backend::Embedded(home) = backend {
        report_failures(&watched(|progress| home.run_for(&landing.tenant_id, progress))?);
        return look();
    }
    let (bar, started) = (show::progress(""), Instant::now());
    let own_path = Some(pipeline.services.objects.url(&landing.root()));
    for pause in (200..).step_by(50) {
        // Under an id that was used before, the status is the earlier package's until this one is judged.
        let is_judged = pipeline.services.registry.get::<Landed>(&Landed::key_of(landing))?.is_none();
        let details = look()?;
        let is_at_rest = details.as_ref().is_some_and(|details| {
            let summary = &details.summary;
            bar.set_message(summary.status.to_string());
            let is_own =
                summary.facts.landing_path == own_path || started.elapsed() > Duration::from_secs(20);
            let rests =
                summary.facts.at_rest && (may_park || summary.status != Status::WaitingForSchemaApproval);
            is_own && is_judged && rests || summary.facts.fault.is_some()
        });
        if is_at_rest || started.elapsed() > patience {
            return Ok(details);
        }
        std::thread::sleep(Duration::from_millis(pause.min(3000)));
    }
    Ok(None)
}
