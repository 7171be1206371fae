//! `fleet check`.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use fleet_local::Folder;
use fleet_model::contract::Contract;
use fleet_model::paths::{self, Landing};
use fleet_onboarding::trial::{self, Trial};
use serde_json::{Value, json};

use super::status::print_errors;
use crate::files::{self, LocalFile, Reading};
use crate::{Exit, Global, show};

#[derive(Args)]
#[command(after_help = "Examples:
  fleet check orders.csv --contract orders.json --errors errors.xlsx
  fleet check path/to/package

Exit codes: 0 it would be accepted, 1 it would be refused, 2 it could not be checked.")]
pub struct Check {
    /// A data file, or a package: a folder with source/ and metadata/
    path: PathBuf,
    /// The approved contract. Without it, only the file's form is checked
    #[arg(long, value_name = "FILE")]
    contract: Option<PathBuf>,
    /// Write the bad rows to this workbook, with each bad cell marked
    #[arg(long, value_name = "FILE.xlsx")]
    errors: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

type Rejected<'a> = &'a mut dyn FnMut() -> io::Result<Box<dyn Write>>;

impl Check {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let (contract, scratch) = (files::contract(&self.contract)?, tempfile::tempdir()?);
        contract.iter().for_each(show::contract_warnings);
        let rejected = scratch.path().join(paths::REJECTED_ROWS);
        let open = &mut || {
            Ok(if self.errors.is_some() {
                Box::new(File::create(&rejected)?) as Box<dyn Write>
            } else {
                Box::new(io::sink())
            })
        };
        let trial = match self.path.is_dir() {
            true => package(&self.path, scratch.path(), contract.as_ref(), open)?,
            false => self.file(contract.as_ref(), open)?,
        };
        let bad_rows = trial
            .findings
            .as_ref()
            .filter(|findings| findings.rejected_rows > 0)
            .zip(trial.contract.as_ref());
        let workbook = self.errors.as_ref().zip(bad_rows);
        if let Some((path, (findings, contract))) = workbook {
            files::write(path, &fleet_tabular::workbook::errors(&rejected, contract, findings)?)?;
        }
        if global.json {
            show::json(&verdict(&trial));
        } else {
            print_trial(&self.path.display().to_string(), &trial);
            workbook.iter().for_each(|(path, _)| say!("\nThe bad rows are marked in {}", path.display()));
            if contract.is_none() && trial.refusal.is_none() {
                say!("\nOnly the form was checked. --contract also checks the columns and their values.");
            }
        }
        Ok(Exit::wrong_if(trial.refusal.is_some()))
    }

    fn file(&self, contract: Option<&Contract>, rejected: Rejected) -> Result<Trial> {
        let file = LocalFile::open(&self.path)?;
        Ok(match self.reading.parsing(&file, contract.and_then(|contract| contract.source.as_ref())) {
            Err(fleet_tabular::Error::Unreadable(problem)) => Trial::refused(trial::unreadable(&problem)),
            parsing => trial::file_trial(&file, &parsing?, contract, rejected)?,
        })
    }
}

/// The folder is linked into an empty bucket, where the stages' own code reads it.
fn package(folder: &Path, scratch: &Path, contract: Option<&Contract>, rejected: Rejected) -> Result<Trial> {
    let folder = folder.canonicalize()?;
    let (landing, bucket) = (landing_of(&folder)?, scratch.join("bucket"));
    let link = bucket.join(landing.root().trim_end_matches('/'));
    std::fs::create_dir_all(link.parent().context("a landing key has folders")?)?;
    std::os::unix::fs::symlink(&folder, link)?;
    let _bar = show::progress("");
    Ok(trial::package_trial(&Folder::open(bucket, scratch.join("tmp"))?, &landing, contract, rejected)?)
}

/// From the folder's path if it mirrors landing, and else from the manifest's word.
fn landing_of(folder: &Path) -> Result<Landing> {
    let path = format!("{}/", folder.display());
    if let Some(Ok((landing, ""))) = path
        .rfind("company_id=")
        .map(|at| format!("{}{}", paths::LANDING, &path[at..]))
        .as_deref()
        .map(Landing::parse)
    {
        return Ok(landing);
    }
    let manifest = std::fs::read(folder.join(paths::UPLOAD_MANIFEST)).unwrap_or_default();
    let manifest = fleet_model::manifest::parse(&manifest).unwrap_or(Value::Null);
    let id = |name: &str| {
        manifest[name]
            .as_str()
            .filter(|id| id.parse::<fleet_model::UploadId>().is_ok())
            .unwrap_or("valid-id")
            .to_owned()
    };
    let (company, tenant, dataset) =
        (id("company_id").parse()?, id("tenant_id").parse()?, id("dataset").parse()?);
    super::upload::landing(company, tenant, dataset, Some(id("upload_id").parse()?), jiff::Timestamp::now())
}

pub fn verdict(trial: &Trial) -> Value {
    json!({
        "accepted": trial.refusal.is_none(),
        "error_code": trial.refusal.as_ref().map(|refusal| refusal.code),
        "message": trial.refusal.as_ref().map(|refusal| &refusal.message),
        "summary": trial.summary(),
        "report": trial.findings,
    })
}

pub fn verdict_of(upload: &fleet_model::UploadId, trial: &Trial) -> Value {
    let mut verdict = verdict(trial);
    verdict["upload_id"] = json!(upload);
    verdict
}

pub fn print_trial(name: &str, trial: &Trial) {
    let errors = trial.findings.as_ref().map_or(&[][..], |findings| &findings.errors);
    match &trial.refusal {
        None => say!("{name} would be accepted: {}.", trial.summary()),
        Some(refusal) if refusal.code == fleet_model::ReasonCode::RowValidationFailed => {
            say!("{name} would be refused ({}): {}.", refusal.code, trial.summary());
        }
        Some(refusal) => say!("{name} would be refused ({}).\n  {}", refusal.code, refusal.message),
    }
    print_errors(errors);
    trial.findings.iter().for_each(|findings| show::list("Warnings", &findings.warnings));
}
