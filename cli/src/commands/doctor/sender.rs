//! Sends the canaries of `fleet doctor` as a customer would, approves them, and waits for what becomes of them.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use fleet_model::contract::{Column, Contract, LoadStrategy};
use fleet_model::manifest::{DataFile, DeclaredSchema};
use fleet_model::paths::Landing;
use fleet_model::{CustomerStatus, Dataset, FileType, Parsing, TenantId, UploadId, to_json};
use fleet_service::Fleet;
use fleet_service::sending::{self, Declaration, Destination};
use fleet_service::status::Details;
use fleet_service::versions::{self, Approval, BreakingConsent};
use jiff::Timestamp;

use crate::backend::Backend;
use crate::terminal;
use crate::waiting::{Until, await_rest};

/// This is the id of both the tenant and its company.
pub const TENANT: &str = fleet_service::tenants::CANARY;
const VERSION: &str = "1.0.0";

pub struct Sender<'a> {
    pub backend: &'a Backend,
    pub patience: Duration,
    pub tenant: TenantId,
}

impl Sender<'_> {
    pub fn fleet(&self) -> &Fleet {
        self.backend.fleet()
    }

    pub fn send(&self, dataset: &Dataset, csv: &str, corrects: Option<UploadId>) -> Result<Landing> {
        let now = Timestamp::now();
        let upload_id = sending::fresh_upload_id(now);
        let landing = sending::landing(TENANT.parse()?, self.tenant.clone(), dataset.clone(), upload_id, now)
            .map_err(anyhow::Error::msg)?;
        let declaration = Declaration {
            landing: landing.clone(),
            schema: DeclaredSchema {
                version: VERSION.parse()?,
                previous_version: None,
                change_description: Some("A canary of fleet doctor.".into()),
            },
            data_file: DataFile::named("canary.csv").read_by(Parsing {
                delimiter: Some(",".into()),
                encoding: Some("UTF-8".into()),
                has_header: Some(true),
                ..Parsing::of(FileType::Csv)
            }),
            corrects,
            correction_reason: None,
        };

        sending::send(&Destination::of(self.fleet()), declaration, csv.as_bytes(), None, now)?;
        Ok(landing)
    }

    /// Approves the dataset with these columns, merged on the first of them.
    pub fn approve(&self, dataset: &Dataset, columns: Vec<Column>) -> Result<()> {
        let given = Contract {
            entity: dataset.to_string(),
            load_strategy: LoadStrategy::Merge,
            primary_key: columns.iter().take(1).map(|column| column.target_name.clone()).collect(),
            columns,
            ..Contract::default()
        };
        let version = versions::require(self.fleet(), &self.tenant, dataset, &VERSION.parse()?)?;
        let approval = Approval {
            contract: &versions::draft(self.fleet(), &version, Some(&to_json(&given)))?,
            seen: &version.contract,
            breaking: BreakingConsent::by_flag(false),
            actor: &self.backend.actor(None)?,
        };
        versions::approve(self.fleet(), &version, &approval)?;
        Ok(())
    }

    pub fn await_rest(&self, landing: &Landing, until: Until) -> Result<Details> {
        await_rest(self.backend, landing, until, self.patience)?
            .with_context(|| format!("No execution took up upload {}.", landing.upload_id))
    }

    /// Without a warehouse, an upload that has its Parquet counts as loaded.
    pub fn expect(&self, landing: &Landing, wanted: CustomerStatus) -> Result<Details> {
        let until = if wanted == CustomerStatus::WaitingForSchemaApproval {
            Until::AtRest
        } else {
            Until::AtRestAfterApproval
        };
        let details = self.await_rest(landing, until)?;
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
            wanted == CustomerStatus::Loaded && !self.fleet().has_warehouse() && details.has_parquet();
        ensure!(
            summary.customer_status == wanted || is_as_good_as_loaded,
            "Upload {} is {}. {}",
            landing.upload_id,
            summary.status,
            terminal::or_blank(&summary.facts.message)
        );
        Ok(details)
    }
}
