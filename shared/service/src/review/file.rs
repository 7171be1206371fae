//! The file that a review shows, and the other ways in which a reviewer can have it read.

use fleet_formats::{Input, SourceFile, sheet_names, sniff};
use fleet_model::contract::Contract;
use fleet_model::parsing::Stated;
use fleet_model::{Digest, FileType, Parsing, UploadId, limits};
use fleet_schemas::{contracts, proposing, versions};
use fleet_store::records::{Package, SchemaVersion, Upload};
use fleet_store::{Error, Object, Result, read_or_refuse};
use serde::{Deserialize, Serialize};

use super::sample::{self, Sample};
use crate::fleet::Fleet;

const MAX_DRAFTS_LEFT: usize = 20;

pub struct ReviewedFile {
    pub upload_id: UploadId,
    package: Package,
    object: Object,
}

/// How a reviewer wants the file read.
#[derive(Serialize, Deserialize)]
pub enum Reading {
    /// Fleet finds the table on this sheet.
    Sheet(String),
    HeaderRow(u64),
    NoHeader,
    /// As the contract's `source` says, which the reviewer has edited.
    AsWritten,
}

impl ReviewedFile {
    /// Takes the upload that is `preferred`, the one that proposed the version, or else the first that waits for
    /// the version and whose file Fleet still has.
    pub fn find(
        fleet: &Fleet,
        version: &SchemaVersion,
        preferred: Option<&UploadId>,
    ) -> Result<Option<Self>> {
        for id in preferred.into_iter().chain(&version.proposed_from) {
            let upload: Option<Upload> = fleet.registry().get(&Upload::key_of(&version.id.tenant_id, id))?;
            if let Some(upload) = upload
                && let Some(file) = Self::of(fleet, version, &upload)?
            {
                return Ok(Some(file));
            }
        }
        for upload in versions::parked_uploads(fleet.registry(), &version.id)? {
            if let Some(file) = Self::of(fleet, version, &upload)? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    fn of(fleet: &Fleet, version: &SchemaVersion, upload: &Upload) -> Result<Option<Self>> {
        let is_of_version = upload.batch().is_some_and(|batch| batch.schema == version.id);
        if !is_of_version || upload.withdrawal.is_some() {
            return Ok(None);
        }
        let located = versions::locate_package(fleet.objects(), upload)?;
        Ok(located.map(|(package, object)| Self { upload_id: upload.sent_as().clone(), package, object }))
    }

    pub fn name(&self) -> &str {
        &self.package.data_file().file_name
    }

    /// Whether all of the file can be read while a reviewer waits.
    fn is_small(&self) -> bool {
        self.object.size <= limits::REVIEWED_FILE_BYTES
    }

    /// `can_convert` says whether the contract is sound enough to be applied to rows. The inner error tells the
    /// reviewer why there are no rows to show.
    pub fn sample(
        &self,
        fleet: &Fleet,
        contract: &Contract,
        can_convert: bool,
    ) -> Result<std::result::Result<Sample, String>> {
        let declared = self.package.data_file();
        let parsing = declared.parsing();
        // In any other file, the first rows may lie anywhere.
        let starts_with_rows = parsing.file_type.is_delimited() || parsing.file_type == FileType::Jsonl;
        if !self.is_small() && (!starts_with_rows || declared.compression.is_some()) {
            return Ok(Err(too_large("for its rows to be shown here. Try checks them all")));
        }
        let read = self.package.content(fleet.objects(), &self.object).and_then(|input| {
            let source = SourceFile { input: &input, parsing: &parsing, contract: Some(contract) };
            let mut sample = sample::read(source, self.name(), contract, can_convert)?;
            if parsing.file_type.is_workbook() {
                sample.sheets = sheet_names(&input)?;
            }
            Ok(sample)
        });
        Ok(read_or_refuse(read)?.map_err(|refusal| refusal.message))
    }

    /// Returns `draft` with the `source` and the columns that the file has when it is read in this way. `left` has the
    /// hashes of the drafts that the reviewer has left for other readings, the latest first, and gets that of this one.
    pub fn read_again(
        &self,
        fleet: &Fleet,
        version: &SchemaVersion,
        draft: &Contract,
        left: &mut Vec<Digest>,
        reading: Reading,
    ) -> Result<Contract> {
        if !self.is_small() {
            return Err(Error::Invalid(too_large("to be read again here. Use `fleet schema edit`")));
        }
        let invalid = |refusal: fleet_model::Refusal| Error::Invalid(refusal.message);
        let input = read_or_refuse(self.package.content(fleet.objects(), &self.object))?.map_err(invalid)?;
        let written = draft.source.clone().unwrap_or_else(|| version.source.clone());
        let parsing = read_or_refuse(parsing_for(reading, written, &input))?.map_err(invalid)?;
        let declared =
            SourceFile { input: &input, parsing: &self.package.data_file().parsing(), contract: None };

        left.truncate(MAX_DRAFTS_LEFT);
        let mut drafts = vec![draft.clone()];
        for hash in left.iter().chain([&version.contract]) {
            drafts.push(contracts::load(fleet.objects(), &version.id, hash)?);
        }
        let contract = proposing::read_again(fleet.services(), version, &drafts, declared, &parsing)?;
        left.insert(0, contracts::store(fleet.objects(), &version.id, draft)?);
        Ok(contract)
    }
}

fn too_large(for_what: &str) -> String {
    format!(
        "The file has over {}, which is too large {for_what}.",
        limits::describe(limits::REVIEWED_FILE_BYTES)
    )
}

/// The rules that name columns do not outlast the header that gave those names.
fn parsing_for(reading: Reading, written: Parsing, input: &dyn Input) -> fleet_formats::Result<Parsing> {
    let of_other_header = Parsing {
        header_row: None,
        left_margin: None,
        total_row: None,
        skip_rows: Vec::new(),
        unpivot: None,
        ..written.clone()
    };
    Ok(match reading {
        Reading::Sheet(name) => {
            let stated = Stated { sheet_name: Some(name), ..Stated::default() };
            sniff(input, "", Some(written.file_type), stated, None)?
        }
        Reading::HeaderRow(row) => {
            Parsing { has_header: Some(true), header_row: Some(row), header_rows: None, ..of_other_header }
        }
        Reading::NoHeader => Parsing { has_header: Some(false), ..of_other_header }.normalized(),
        Reading::AsWritten => written,
    })
}
