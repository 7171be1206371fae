//! `fleet doctor`: sends canary uploads under a tenant of its own, and names the first thing that does not work.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use fleet_model::manifest::DeclaredSchema;
use fleet_model::paths::Landing;
use fleet_model::{CustomerStatus, FileType, Parsing, ReasonCode, UploadId};
use fleet_onboarding::review::Approval;
use fleet_onboarding::send::{Attachment, Declaration, Parcel, send};
use fleet_pipeline::Verified;
use fleet_pipeline::status::Details;
use fleet_store::records::{Event, Tenant};
use serde_json::json;

use super::{sql, upload};
use crate::backend::Backend;
use crate::{Exit, Global, show};

const TENANT: &str = "fleet-doctor";
const VERSION: &str = "1.0.0";
const HEADER: &str = "id,text,small,large,whole,float,flag,day,clock,moment,nested";
/// One value of each type, at the edges where a warehouse is most likely to change it.
const VALUES: &str = r#"007,Å'\ 🚚,-1234567890.12,12345678901234567890.123456,9223372036854775807,0.1,true,1899-12-31,23:59:59,2026-03-29T01:30:00.123456Z,"[1,""a""]""#;

#[derive(Args)]
#[command(after_help = "The canaries stay, under the tenant fleet-doctor. Exits 1 if a check fails.")]
pub struct Doctor {
    /// How long to wait for each step, in seconds
    #[arg(long, default_value = "300")]
    timeout: u64,
}

struct Canary<'a> {
    backend: &'a Backend,
    patience: Duration,
    /// Each visit has a dataset of its own, so that each goes through approval.
    dataset: String,
    first: Option<Landing>,
}

type Check = fn(&mut Canary) -> Result<()>;

const IN_THE_WAREHOUSE: &str = "every type arrives intact";

/// What is checked, and where to look if it fails.
const CHECKS: [(&str, Check, &str); 8] = [
    (
        "the registry takes a tenant",
        |canary| canary.register(),
        "Do your credentials have the operators' policy?",
    ),
    (
        "an upload is noticed, profiled and parked",
        |canary| canary.park(),
        "Does the bucket send its events to EventBridge? Look at the dead-letter queue and the trigger's log.",
    ),
    (
        "approval publishes it",
        |canary| canary.approve(),
        "For load-warehouse, check the loader's grants and the COPY role.",
    ),
    (
        IN_THE_WAREHOUSE,
        |canary| canary.compare(VALUES),
        "The operator's database user needs to read the tenant's schemas.",
    ),
    (
        "a correction takes its place",
        |canary| canary.correct(),
        "This step deletes, merges and removes an export.",
    ),
    ("a bad row is quarantined", |canary| canary.refuse(), "Look at the validate function's log."),
    (
        "registry, bucket and warehouse agree",
        |canary| canary.verify(),
        "Run `fleet verify --tenant fleet-doctor`.",
    ),
    ("events leave the outbox", |canary| canary.await_events(), "Look at the notify function's log."),
];

impl Doctor {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = global.backend()?;
        let dataset = format!("canary_{}", jiff::Timestamp::now().strftime("%Y%m%d_%H%M%S%3f"));
        let (mut canary, mut results) = (
            Canary { backend: &backend, patience: Duration::from_secs(self.timeout), dataset, first: None },
            Vec::new(),
        );
        if backend.pipeline().etl.warehouse.is_none() && !global.json {
            say!("The stack has no warehouse, so the checks end at Parquet.");
        }
        for (name, check, advice) in CHECKS
            .into_iter()
            .filter(|(name, ..)| *name != IN_THE_WAREHOUSE || backend.pipeline().etl.warehouse.is_some())
        {
            let problem = check(&mut canary).err().map(|error| format!("{error:#}"));
            match &problem {
                _ if global.json => {}
                None => say!("ok      {name}"),
                Some(problem) => say!("FAILED  {name}\n        {problem}\n        {advice}"),
            }
            results.push(json!({"check": name, "ok": problem.is_none(), "advice": problem.as_ref().map(|_| advice), "problem": problem}));
            if problem.is_some() {
                break;
            }
        }
        if global.json {
            show::json(&results);
        }
        Ok(Exit::wrong_if(results.iter().any(|result| result["ok"] == false)))
    }
}

impl Canary<'_> {
    fn register(&mut self) -> Result<()> {
        let actor = self.backend.actor(&None)?;
        Ok(self
            .backend
            .pipeline()
            .onboarding
            .add_tenant(&TENANT.parse()?, &TENANT.parse()?, None, &actor)
            .map(drop)?)
    }

    fn send(&self, row: &str, corrects: Option<UploadId>) -> Result<Landing> {
        let (now, text) = (jiff::Timestamp::now(), format!("{HEADER}\n{row}\n"));
        let landing = upload::landing(TENANT.parse()?, TENANT.parse()?, self.dataset.parse()?, None, now)?;
        let declaration = Declaration {
            landing: landing.clone(),
            schema: DeclaredSchema {
                version: VERSION.parse()?,
                previous_version: None,
                change_description: Some("A canary of fleet doctor.".into()),
            },
            parsing: Parsing {
                delimiter: Some(",".into()),
                encoding: Some("UTF-8".into()),
                has_header: Some(true),
                ..Parsing::of(FileType::Csv)
            },
            corrects: corrects.map(|id| (id, None)),
        };
        let parcel = Parcel {
            declaration,
            data: Attachment { name: "canary.csv", content: Box::new(text.as_bytes()) },
            schema_file: None,
        };
        send(&*self.backend.pipeline().services.objects, parcel, now)?;
        Ok(landing)
    }

    fn expect(&self, landing: &Landing, wanted: CustomerStatus) -> Result<Details> {
        let details = upload::await_rest(
            self.backend,
            landing,
            self.patience,
            wanted == CustomerStatus::WaitingForSchemaApproval,
        )?;
        let details =
            details.with_context(|| format!("No execution took up upload {}.", landing.upload_id))?;
        let (summary, facts) = (&details.summary, &details.summary.facts);
        if let Some(fault) = &facts.fault {
            bail!("{} failed: {} {}", fault.stage, fault.message, show::or_blank(&details.warehouse_error));
        }
        let rests = wanted == CustomerStatus::Loaded
            && self.backend.pipeline().etl.warehouse.is_none()
            && details.has_parquet();
        ensure!(
            summary.customer_status == wanted || rests,
            "Upload {} is {}. {}",
            landing.upload_id,
            summary.status,
            show::or_blank(&facts.message)
        );
        Ok(details)
    }

    fn park(&mut self) -> Result<()> {
        let landing = self.send(VALUES, None)?;
        self.first = Some(landing.clone());
        self.expect(&landing, CustomerStatus::WaitingForSchemaApproval).map(drop)
    }

    fn approve(&mut self) -> Result<()> {
        let (onboarding, first) =
            (&self.backend.pipeline().onboarding, self.first.as_ref().context("no canary was sent")?);
        let types = [
            "string",
            "string",
            "decimal",
            "decimal",
            "integer",
            "float",
            "boolean",
            "date",
            "time",
            "timestamp",
            "json",
        ];
        let column = |(name, kind): (&str, &str)| {
            let size = [("small", 12, 2), ("large", 28, 6)].into_iter().find(|(sized, ..)| *sized == name);
            let (precision, scale) = size.map(|(_, precision, scale)| (precision, scale)).unzip();
            json!({"source_name": name, "target_name": name, "type": kind, "precision": precision, "scale": scale})
        };
        let columns: Vec<_> = HEADER.split(',').zip(types).map(column).collect();
        let given = json!({"entity": self.dataset, "load_strategy": "merge", "primary_key": ["id"], "columns": columns});
        let version = onboarding.require_version(&first.tenant_id, &first.dataset, &VERSION.parse()?)?;
        let (contract, actor) =
            (&onboarding.draft(&version, Some(given.to_string().as_bytes()))?, &self.backend.actor(&None)?);
        onboarding
            .approve(&version, &Approval { contract, seen: &version.contract, breaking: false, actor })?;
        self.expect(first, CustomerStatus::Loaded).map(drop)
    }

    fn compare(&self, row: &str) -> Result<()> {
        if self.backend.pipeline().etl.warehouse.is_none() {
            return Ok(());
        }
        let names: Vec<String> = HEADER.split(',').map(fleet_etl::sql::quote).collect();
        let query = format!("SELECT {} FROM curated.{}", names.join(", "), self.dataset);
        let rows = sql::query(self.backend.pipeline(), &TENANT.parse()?, &query)?.values;
        let found: Vec<String> = rows
            .concat()
            .iter()
            .map(|value| value.as_str().map_or(value.to_string(), str::to_owned))
            .collect();
        let sent = row.splitn(names.len(), ',').map(|value| value.trim_matches('"').replace("\"\"", "\""));
        ensure!(rows.len() == 1, "The table has {} rows, and should have one.", rows.len());
        for ((name, sent), found) in HEADER.split(',').zip(sent).zip(found) {
            ensure!(sent == found, "Column {name} was sent as {sent}, and came back as {found}.");
        }
        Ok(())
    }

    fn correct(&mut self) -> Result<()> {
        let row = VALUES.replacen("007", "008", 1);
        self.expect(
            &self.send(&row, self.first.as_ref().map(|first| first.upload_id.clone()))?,
            CustomerStatus::Loaded,
        )?;
        self.compare(&row)
    }

    fn refuse(&mut self) -> Result<()> {
        let details = self.expect(
            &self.send(&VALUES.replace("1899-12-31", "1899-02-31"), None)?,
            CustomerStatus::Rejected,
        )?;
        ensure!(
            details.summary.facts.error_code == Some(ReasonCode::RowValidationFailed),
            "{}",
            show::or_blank(&details.summary.facts.message)
        );
        Ok(())
    }

    fn verify(&mut self) -> Result<()> {
        let (pipeline, mut found) = (self.backend.pipeline(), Verified::default());
        pipeline.verify(&Tenant::require(&pipeline.services.registry, &TENANT.parse()?)?, &mut found)?;
        ensure!(found.mismatches.is_empty(), "{}", found.mismatches.join("; "));
        Ok(())
    }

    fn await_events(&mut self) -> Result<()> {
        let (registry, started) = (&self.backend.pipeline().services.registry, std::time::Instant::now());
        while !registry.first(&Event::all_of(&TENANT.parse()?), 1, |_: &Event| true)?.is_empty() {
            ensure!(started.elapsed() < self.patience, "Events are still in the outbox.");
            std::thread::sleep(Duration::from_millis(500));
        }
        Ok(())
    }
}
