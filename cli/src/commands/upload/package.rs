//! Writes a package to landing for each file: in a home or a stack, or straight to a bucket.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fleet_formats::Input;
use fleet_model::manifest::{DataFile, DeclaredSchema, DeclaredVersion};
use fleet_model::names::{listed, quoted};
use fleet_model::parsing::Guess;
use fleet_model::paths::Landing;
use fleet_model::{CompanyId, Parsing, TenantId};
use fleet_service::records::SchemaVersion;
use fleet_service::sending::{self, Attachment, Declaration, Destination};
use fleet_service::{tenants, versions};
use jiff::Timestamp;
use serde_json::json;

use super::answers::Answers;
use super::options::Upload;
use crate::backend::Backend;
use crate::exit::{Exit, Resting};
use crate::files::LocalFile;
use crate::global::Global;
use crate::waiting::{Until, await_rest};
use crate::{aws, print, terminal};

struct Sender<'a> {
    upload: &'a Upload,
    company: CompanyId,
    tenant: &'a TenantId,
    version: &'a DeclaredVersion,
    destination: Destination,
    /// A sender who writes straight to a bucket has none.
    backend: Option<Backend>,
}

/// With `--wait`, each file has its verdict before the next is sent.
pub fn send(upload: &Upload, global: &Global, files: &[PathBuf], answers: &mut Answers) -> Result<()> {
    let sender = Sender::new(upload, global)?;
    for path in files {
        let landing = sender.send(path)?;
        if let Some(backend) = sender.backend.as_ref().filter(|_| upload.wait) {
            await_verdict(backend, &landing, path, answers)?;
            continue;
        }
        let landing_path = sender.destination.url(&landing);
        let sent = json!({"upload_id": landing.upload_id, "landing_path": landing_path});
        answers.add(path, Exit::Done, &sent, || match sender.backend {
            Some(Backend::Embedded(_)) => {
                say!("Sent as {}. `{} run` processes it.", landing.upload_id, global.program())
            }
            _ => say!("Sent as {} to {landing_path}", landing.upload_id),
        });
    }
    Ok(())
}

impl<'a> Sender<'a> {
    fn new(upload: &'a Upload, global: &Global) -> Result<Self> {
        let (tenant, version) =
            upload.tenant.as_ref().zip(upload.version.as_ref()).context("Give --tenant and --version.")?;
        ensure!(
            version.fixed().is_some() || upload.contract.is_none(),
            "--contract belongs to one version, and cannot go with `auto`."
        );
        if let Some(bucket) = &upload.bucket {
            let destination = aws::bucket(bucket)?;
            let company = upload.company.clone().context("--bucket needs --company.")?;
            return Ok(Self { upload, company, tenant, version, destination, backend: None });
        }
        let backend = Backend::open(global)?;
        let own_company = tenants::require(backend.fleet(), tenant)?.company_id;
        let company = upload.company.clone().unwrap_or(own_company);
        let destination = Destination::of(backend.fleet());
        Ok(Self { upload, company, tenant, version, destination, backend: Some(backend) })
    }

    fn send(&self, path: &Path) -> Result<Landing> {
        let upload = self.upload;
        let received_at = upload.received_at.unwrap_or_else(Timestamp::now);
        let landing = sending::landing(
            self.company.clone(),
            self.tenant.clone(),
            upload.dataset.clone(),
            upload.upload_id(),
            received_at,
        )
        .map_err(anyhow::Error::msg)?;
        let file = LocalFile::open(path)?;
        let declaration = Declaration {
            landing: landing.clone(),
            data_file: self.declare(&file, &landing).with_context(|| file.name.clone())?,
            schema: DeclaredSchema {
                version: self.version.clone(),
                previous_version: upload.previous_version.clone(),
                change_description: upload.change_description.clone(),
            },
            corrects: upload.corrects.clone(),
            correction_reason: upload.reason.clone(),
        };
        let schema_file = upload.schema_file.as_deref().map(LocalFile::open).transpose()?;
        let schema_attachment = schema_file.as_ref().map(attach).transpose()?;
        sending::send(
            &self.destination,
            declaration,
            file.bytes().stream()?,
            schema_attachment,
            Timestamp::now(),
        )?;
        Ok(landing)
    }

    /// Under `auto`, it is the pipeline that works out how the file is read.
    fn declare(&self, file: &LocalFile, landing: &Landing) -> Result<DataFile> {
        let named = DataFile { compression: file.content.compression(), ..DataFile::named(&file.name) };
        let Some(version) = self.version.fixed() else { return Ok(self.upload.reading.state_in(named)) };
        let known = match &self.backend {
            Some(backend) => versions::find(backend.fleet(), &landing.schema(version))?,
            None => None,
        };
        Ok(named.read_by(self.parsing_of(file, known)?))
    }

    /// `known` is the registry's record of the version, which says how its files are read. `--contract` comes first.
    fn parsing_of(&self, file: &LocalFile, known: Option<SchemaVersion>) -> Result<Parsing> {
        let reading = &self.upload.reading;
        let contract = reading.contract_for(file, self.upload.contract.as_deref())?;
        let is_settled =
            contract.is_some() || known.as_ref().is_some_and(|it| it.approved_contract().is_some());
        let usual = contract.and_then(|contract| contract.source).or(known.map(|known| known.source));
        let mut parsing = reading.parsing(file, usual.as_ref())?;
        if usual.is_none_or(|usual| usual.sheet_name != parsing.sheet_name) {
            name_other_tables(file, &parsing);
        }
        if is_settled {
            parsing.guessed.clear();
        }
        Ok(parsing)
    }
}

/// Tells the sender which tables of a workbook are not read, if its sheet was guessed.
fn name_other_tables(file: &LocalFile, parsing: &Parsing) {
    let Some(sheet) = parsing.sheet_name.as_ref().filter(|_| parsing.guessed.contains(&Guess::SheetName))
    else {
        return;
    };
    // The pipeline says what is wrong with a workbook that cannot be read.
    let others = fleet_formats::other_sheets_with_tables(&file.content, parsing).unwrap_or_default();
    if !others.is_empty() {
        let others = listed(others.iter().map(|name| quoted(name)), 10, ", ");
        terminal::warn(&format!(
            "Only the sheet {} is read. There are tables in {others} too, and --sheet picks another.",
            quoted(sheet)
        ));
    }
}

fn attach(file: &LocalFile) -> Result<Attachment<'_>> {
    Ok(Attachment { name: &file.name, content: file.bytes().stream()? })
}

fn await_verdict(backend: &Backend, landing: &Landing, path: &Path, answers: &mut Answers) -> Result<()> {
    let details = await_rest(backend, landing, Until::AtRest, Duration::MAX)?
        .context("The upload has landed, but was not processed. `fleet run` tries again.")?;
    let summary = &details.summary;
    let exit = Exit::of_upload(Resting {
        status: summary.customer_status,
        is_held: summary.facts.held.is_some(),
        has_failed: summary.facts.fault.is_some(),
    });
    let global = answers.global;
    answers.add(path, exit, &details, || {
        print::status::outcome(global, summary);
        terminal::list("Warnings", &details.warnings);
    });
    Ok(())
}
