//! `fleet export` writes the current rows of an entity or a model to a file.

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum};
use fleet_model::{ModelName, TenantId};
use fleet_service::export::{self, Subject};
use serde_json::json;

use crate::backend::Backend;
use crate::csv_file::CsvFile;
use crate::exit::Exit;
use crate::global::Global;
use crate::terminal;

/// Excel reads a CSV file as UTF-8 only if it begins with this.
const BYTE_ORDER_MARK: &str = "\u{feff}";
/// The user's umask applies to this, as it does to any new file.
const FILE_MODE: u32 = 0o666;

#[derive(Args)]
#[command(after_help = "Examples:
  fleet export --tenant acme-north --entity orders --out orders.csv
  fleet export --all-tenants --model staff --out staff.parquet")]
pub struct Export {
    #[arg(long, required_unless_present = "all_tenants")]
    tenant: Option<TenantId>,
    /// Export the rows of every tenant, with company_id and tenant_id
    #[arg(long, conflicts_with = "tenant")]
    all_tenants: bool,
    /// Export curated.ENTITY
    #[arg(long, required_unless_present = "model")]
    entity: Option<String>,
    /// Export serving.MODEL
    #[arg(long, conflicts_with = "entity")]
    model: Option<ModelName>,
    /// The file to write. An existing one is replaced once the export is complete
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// [default: by the file's extension]
    #[arg(long)]
    format: Option<Format>,
    /// In CSV, put no apostrophe before text that a spreadsheet would run as a formula
    #[arg(long)]
    verbatim: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Csv,
    Parquet,
}

impl Export {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let path = &self.out;
        let format = self.format.or_else(|| Format::from_str(path.extension()?.to_str()?, true).ok());
        let format = format.context("End the file's name in .csv or .parquet, or give --format.")?;
        let subject = match (self.entity, self.model) {
            (Some(entity), _) => Subject::Entity(entity),
            (_, Some(model)) => Subject::Model(model),
            (None, None) => bail!("Give --entity or --model."),
        };
        ensure!(path.is_file() || !path.exists(), "{} is not a regular file.", path.display());

        let backend = Backend::open(global)?;
        let export = export::Export::of(backend.fleet(), &subject, self.tenant.as_ref())?;
        // A link is followed, and a file that is replaced keeps its permissions.
        let target = path.canonicalize().unwrap_or_else(|_| path.clone());
        let folder = target.parent().unwrap_or(Path::new("."));
        let unfinished =
            tempfile::Builder::new().permissions(Permissions::from_mode(FILE_MODE)).tempfile_in(folder);
        let mut unfinished = unfinished.with_context(|| format!("{} cannot be written", path.display()))?;
        if let Ok(earlier) = target.metadata() {
            unfinished.as_file().set_permissions(earlier.permissions())?;
        }
        let rows = match format {
            Format::Csv => write_csv(&export, unfinished.as_file_mut(), self.verbatim)?,
            Format::Parquet => export.write_parquet(unfinished.as_file_mut())?,
        };
        unfinished.persist(&target).with_context(|| path.display().to_string())?;

        if global.json {
            terminal::json(&json!({"path": path.to_string_lossy(), "rows": rows}));
        } else {
            say!("Wrote {} to {}.", terminal::count(rows, "row"), path.display());
        }
        Ok(Exit::Done)
    }
}

fn write_csv(export: &export::Export, out: &mut File, is_verbatim: bool) -> Result<u64> {
    out.write_all(BYTE_ORDER_MARK.as_bytes())?;
    let mut file = CsvFile::new(out, is_verbatim);
    file.write_row(export.fields().iter().map(|field| &field.name))?;
    let rows = export.each_row(|cells| {
        Ok(file.write_row(cells.iter().map(|cell| cell.as_deref().unwrap_or_default()))?)
    })?;
    file.finish()?;
    Ok(rows)
}
