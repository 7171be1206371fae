//! `fleet check` gives a file or a package the pipeline's verdict, with no home and no stack.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use clap::Args;
use fleet_engine::validate::{RowFile, ScratchFile};
use fleet_local::Folder;
use fleet_model::contract::Contract;
use fleet_model::paths::{self, Landing};
use fleet_model::{Refusal, UploadId, manifest};
use fleet_service::dry_runs::{self, DryRun};
use fleet_service::sending;
use jiff::Timestamp;

use crate::arguments::ReadingOptions;
use crate::exit::Exit;
use crate::files::{self, LocalFile};
use crate::global::Global;
use crate::{print, terminal};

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
    reading: ReadingOptions,
}

impl Check {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let contract = if self.path.is_file() {
            self.reading.contract_for(&LocalFile::open(&self.path)?, self.contract.as_deref())?
        } else {
            files::read_contract(self.contract.as_deref())?
        };
        if let Some(contract) = &contract {
            print::notes::contract_warnings(contract);
        }
        let scratch = tempfile::tempdir()?;
        let mut rejected_rows = ScratchFile::new()?;
        let rejected: &mut dyn RowFile =
            if self.errors.is_some() { &mut rejected_rows } else { &mut io::sink() };
        let dry_run = if self.path.is_dir() {
            check_package(&self.path, scratch.path(), contract.as_ref(), rejected)?
        } else {
            self.check_file(contract.as_ref(), rejected)?
        };
        let workbook_path = self.write_workbook(&dry_run, &rejected_rows)?;

        if global.json {
            terminal::json(&print::dry_run::to_json(&dry_run));
        } else {
            print::dry_run::verdict(&self.path.display().to_string(), &dry_run);
            if let Some(path) = workbook_path {
                say!("\nThe bad rows are marked in {}", path.display());
            }
            if contract.is_none() && !dry_run.is_refused() {
                say!("\nOnly the form was checked. --contract also checks the columns and their values.");
            }
        }
        Ok(Exit::wrong_if(dry_run.is_refused()))
    }

    fn check_file(&self, contract: Option<&Contract>, rejected: &mut dyn RowFile) -> Result<DryRun> {
        let file = LocalFile::open(&self.path)?;
        let usual = contract.and_then(|contract| contract.source.as_ref());
        match self.reading.parsing(&file, usual) {
            // What agrees with the contract is no guess.
            Ok(parsing) if usual.is_some() => {
                Ok(dry_runs::on_file(&file.content, &file.name, &parsing.normalized(), contract, rejected)?)
            }
            Ok(parsing) => Ok(dry_runs::on_file(&file.content, &file.name, &parsing, contract, rejected)?),
            Err(fleet_formats::Error::Unreadable(problem)) => {
                Ok(DryRun::refused(Refusal::unreadable(&problem.message)))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Returns the workbook's path, if one was asked for and there are bad rows.
    fn write_workbook(&self, dry_run: &DryRun, rejected_rows: &ScratchFile) -> Result<Option<&Path>> {
        if let Some(path) = &self.errors
            && let Some(findings) = &dry_run.findings
            && let Some(contract) = &dry_run.contract
            && findings.rejected_rows > 0
        {
            files::write(path, &fleet_engine::workbook::errors(rejected_rows, contract, findings)?)?;
            return Ok(Some(path));
        }
        Ok(None)
    }
}

/// The folder is linked into an empty bucket, where the stages' own code reads it.
fn check_package(
    folder: &Path,
    scratch: &Path,
    contract: Option<&Contract>,
    rejected: &mut dyn RowFile,
) -> Result<DryRun> {
    let folder = folder.canonicalize()?;
    let landing = match landing_in_path(&folder) {
        Some(landing) => landing,
        None => landing_from_manifest(&folder)?,
    };
    let bucket_path = scratch.join("bucket");
    let link = bucket_path.join(landing.root().trim_end_matches('/'));
    fs::create_dir_all(link.parent().context("a landing key has folders")?)?;
    std::os::unix::fs::symlink(&folder, link)?;

    let _bar = terminal::progress("");
    let bucket = Folder::open(bucket_path, scratch.join("tmp"))?;
    Ok(dry_runs::on_package(&bucket, &landing, contract, rejected)?)
}

/// A folder whose path mirrors landing is checked against the ids in that path.
fn landing_in_path(folder: &Path) -> Option<Landing> {
    let path = format!("{}/", folder.display());
    let key = format!("{}{}", paths::LANDING, &path[path.rfind("company_id=")?..]);
    match Landing::parse(&key) {
        Ok((landing, "")) => Some(landing),
        _ => None,
    }
}

/// Where the manifest gives no valid id, any valid one will do, since the check then reports the manifest's fault.
fn landing_from_manifest(folder: &Path) -> Result<Landing> {
    let bytes = fs::read(folder.join(paths::UPLOAD_MANIFEST)).unwrap_or_default();
    let manifest = manifest::parse(&bytes).unwrap_or_default();
    let id = |name: &str| {
        manifest[name].as_str().filter(|id| id.parse::<UploadId>().is_ok()).unwrap_or("valid-id")
    };
    sending::landing(
        id("company_id").parse()?,
        id("tenant_id").parse()?,
        id("dataset").parse()?,
        id("upload_id").parse()?,
        Timestamp::now(),
    )
    .map_err(anyhow::Error::msg)
}
