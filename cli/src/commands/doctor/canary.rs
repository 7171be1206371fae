//! The canary uploads of `fleet doctor`, and what must become of each.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fleet_model::contract::{Column, Contract, DataType, LoadStrategy};
use fleet_model::manifest::DeclaredSchema;
use fleet_model::paths::Landing;
use fleet_model::{CustomerStatus, Dataset, FileType, Parsing, ReasonCode, TenantId, UploadId, to_json};
use fleet_service::sending::{self, Attachment, Declaration, Destination};
use fleet_service::status::Details;
use fleet_service::verify::{self, Verified};
use fleet_service::versions::{self, Approval, BreakingConsent};
use fleet_service::{Fleet, notify, tenants, warehouse};
use jiff::Timestamp;

use crate::backend::Backend;
use crate::terminal;
use crate::waiting::{Until, await_rest};

/// This is the id of both the tenant and its company.
const TENANT: &str = "fleet-doctor";
const VERSION: &str = "1.0.0";
const OUTBOX_POLL_PAUSE: Duration = Duration::from_millis(500);

/// One value of each type, at the edges where a warehouse is most likely to change it.
const CELLS: [(&str, DataType, &str); 11] = [
    ("id", DataType::String, "007"),
    ("text", DataType::String, r"Å'\ 🚚"),
    ("small", DataType::Decimal { precision: 12, scale: 2 }, "-1234567890.12"),
    ("large", DataType::Decimal { precision: 28, scale: 6 }, "12345678901234567890.123456"),
    ("whole", DataType::Integer, "9223372036854775807"),
    ("float", DataType::Float, "0.1"),
    ("flag", DataType::Boolean, "true"),
    ("day", DataType::Date, "1899-12-31"),
    ("clock", DataType::Time, "23:59:59"),
    ("moment", DataType::Timestamp, "2026-03-29T01:30:00.123456Z"),
    ("nested", DataType::Json, r#"[1,"a"]"#),
];

type Row = [&'static str; CELLS.len()];

fn first_row() -> Row {
    CELLS.map(|(_, _, value)| value)
}

fn row_with(column: &str, changed: &'static str) -> Row {
    CELLS.map(|(name, _, value)| if name == column { changed } else { value })
}

fn csv_file(row: &Row) -> String {
    let quote = |value: &str| {
        if value.contains([',', '"']) { format!("\"{}\"", value.replace('"', "\"\"")) } else { value.into() }
    };
    format!("{}\n{}\n", CELLS.map(|(name, ..)| name).join(","), row.map(quote).join(","))
}

pub struct Canary<'a> {
    backend: &'a Backend,
    fleet: &'a Fleet,
    patience: Duration,
    tenant: TenantId,
    /// Each visit has a dataset of its own, so that each goes through approval.
    dataset: Dataset,
    first: Option<Landing>,
}

impl<'a> Canary<'a> {
    pub fn new(backend: &'a Backend, patience: Duration) -> Result<Self> {
        let dataset = format!("canary_{}", Timestamp::now().strftime("%Y%m%d_%H%M%S%3f")).parse()?;
        Ok(Self { backend, fleet: backend.fleet(), patience, tenant: TENANT.parse()?, dataset, first: None })
    }

    pub fn register(&self) -> Result<()> {
        tenants::add(self.fleet, &TENANT.parse()?, &self.tenant, None, &self.backend.actor(None)?)?;
        Ok(())
    }

    pub fn send_first(&mut self) -> Result<()> {
        let landing = self.send(&first_row(), None)?;
        self.expect(&landing, CustomerStatus::WaitingForSchemaApproval)?;
        self.first = Some(landing);
        Ok(())
    }

    pub fn approve(&self) -> Result<()> {
        let given = Contract {
            entity: self.dataset.to_string(),
            load_strategy: LoadStrategy::Merge,
            primary_key: vec!["id".into()],
            columns: CELLS.map(|(name, data_type, _)| Column::new(name, name, data_type)).into(),
            ..Contract::default()
        };
        let version = versions::require(self.fleet, &self.tenant, &self.dataset, &VERSION.parse()?)?;
        let approval = Approval {
            contract: &versions::draft(self.fleet, &version, Some(&to_json(&given)))?,
            seen: &version.contract,
            breaking: BreakingConsent::by_flag(false),
            actor: &self.backend.actor(None)?,
        };
        versions::approve(self.fleet, &version, &approval)?;
        self.expect(self.first()?, CustomerStatus::Loaded)?;
        Ok(())
    }

    pub fn compare_first(&self) -> Result<()> {
        self.compare_table_with(&first_row())
    }

    pub fn send_correction(&self) -> Result<()> {
        let row = row_with("id", "008");
        let landing = self.send(&row, Some(self.first()?.upload_id.clone()))?;
        self.expect(&landing, CustomerStatus::Loaded)?;
        if self.fleet.has_warehouse() {
            self.compare_table_with(&row)?;
        }
        Ok(())
    }

    pub fn send_bad_row(&self) -> Result<()> {
        let landing = self.send(&row_with("day", "1899-02-31"), None)?;
        let facts = self.expect(&landing, CustomerStatus::Rejected)?.summary.facts;
        ensure!(
            facts.error_code == Some(ReasonCode::RowValidationFailed),
            "{}",
            terminal::or_blank(&facts.message)
        );
        Ok(())
    }

    pub fn verify(&self) -> Result<()> {
        let mut found = Verified::default();
        verify::tenant(self.fleet, &tenants::require(self.fleet, &self.tenant)?, &mut found)?;
        ensure!(found.mismatches.is_empty(), "{}", found.mismatches.join("; "));
        Ok(())
    }

    pub fn await_events(&self) -> Result<()> {
        let started = Instant::now();
        while notify::has_unsent_events(self.fleet, &self.tenant)? {
            ensure!(started.elapsed() < self.patience, "Events are still in the outbox.");
            std::thread::sleep(OUTBOX_POLL_PAUSE);
        }
        Ok(())
    }

    fn first(&self) -> Result<&Landing> {
        self.first.as_ref().context("no canary was sent")
    }

    fn send(&self, row: &Row, corrects: Option<UploadId>) -> Result<Landing> {
        let now = Timestamp::now();
        let upload_id = sending::fresh_upload_id(now);
        let landing =
            sending::landing(TENANT.parse()?, self.tenant.clone(), self.dataset.clone(), upload_id, now)
                .map_err(anyhow::Error::msg)?;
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
            corrects,
            correction_reason: None,
        };
        let text = csv_file(row);
        let data = Attachment { name: "canary.csv", content: Box::new(text.as_bytes()) };
        sending::send(&Destination::of(self.fleet), declaration, data, None, now)?;
        Ok(landing)
    }

    /// Without a warehouse, an upload that has its Parquet counts as loaded.
    fn expect(&self, landing: &Landing, wanted: CustomerStatus) -> Result<Details> {
        let until = if wanted == CustomerStatus::WaitingForSchemaApproval {
            Until::AtRest
        } else {
            Until::AtRestAfterApproval
        };
        let details = await_rest(self.backend, landing, until, self.patience)?
            .with_context(|| format!("No execution took up upload {}.", landing.upload_id))?;
        let summary = &details.summary;
        if let Some(fault) = &summary.facts.fault {
            bail!(
                "{} failed: {} {}",
                fault.stage,
                fault.message,
                terminal::or_blank(&details.warehouse_error)
            );
        }
        let is_as_good_as_loaded =
            wanted == CustomerStatus::Loaded && !self.fleet.has_warehouse() && details.has_parquet();
        ensure!(
            summary.customer_status == wanted || is_as_good_as_loaded,
            "Upload {} is {}. {}",
            landing.upload_id,
            summary.status,
            terminal::or_blank(&summary.facts.message)
        );
        Ok(details)
    }

    fn compare_table_with(&self, sent: &Row) -> Result<()> {
        let columns = CELLS.map(|(name, ..)| warehouse::quote(name)).join(", ");
        let query = format!("SELECT {columns} FROM curated.{}", self.dataset);
        let rows = warehouse::query(self.fleet, &self.tenant, &query)?.values;
        ensure!(rows.len() == 1, "The table has {} rows, and should have one.", rows.len());
        for (index, found) in rows[0].iter().enumerate() {
            let (name, ..) = CELLS[index];
            let found = found.as_str().map_or(found.to_string(), str::to_owned);
            ensure!(
                sent[index] == found,
                "Column {name} was sent as {}, and came back as {found}.",
                sent[index]
            );
        }
        Ok(())
    }
}
