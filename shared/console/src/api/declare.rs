//! Writes the manifest for a customer who sent only a file: how it is read, and which version it is.

use std::collections::HashSet;
use std::io::{self, Read};

use fleet_etl::ObjectInput;
use fleet_model::contract::Contract;
use fleet_model::manifest::{DeclaredSchema, Manifest};
use fleet_model::paths::Landing;
use fleet_model::structure::{Binding, differences};
use fleet_model::{FileType, Parsing, Version};
use fleet_onboarding::send::{Declaration, declare};
use fleet_store::Object;
use fleet_store::records::{SchemaStatus, SchemaVersion};
use fleet_tabular::read::{Source, read, sniff};
use fleet_tabular::{Error, Input};
use jiff::Timestamp;

use super::send::NewUpload;
use crate::call::Call;
use crate::problem::{Problem, Result};

/// A request has seconds, so it looks no further into a text file than this.
const HEAD_BYTES: u64 = 32 << 20;
const MOST_VERSIONS_TRIED: usize = 5;

/// A workbook is fetched once, however often it is opened.
struct Head<'a>(ObjectInput<'a>, std::sync::OnceLock<std::fs::File>);

impl Input for Head<'_> {
    fn stream(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.0.stream()?.take(HEAD_BYTES)))
    }

    fn file(&self) -> io::Result<std::fs::File> {
        if let Some(file) = self.1.get() {
            return file.try_clone();
        }
        let file = self.0.file()?;
        self.1.get_or_init(|| file).try_clone()
    }
}

/// What the customer stated, then what was found, then whatever lets the pipeline say what is wrong.
fn parsing_of(request: &NewUpload, found: Parsing) -> Parsing {
    let is_csv = found.file_type == FileType::Csv;
    let parsing = Parsing {
        delimiter: request.delimiter.clone().or(found.delimiter).or(Some(",".into())),
        encoding: request.encoding.clone().or(found.encoding).or(is_csv.then(|| "UTF-8".into())),
        sheet_name: request.sheet_name.clone().or(found.sheet_name).or(Some("Sheet1".into())),
        has_header: request.has_header.or(found.has_header).or(Some(true)),
        record_path: request.record_path.clone(),
        ..found
    };
    parsing.normalized()
}

fn written(
    landing: &Landing,
    request: &NewUpload,
    version: Option<Version>,
    parsing: Parsing,
    now: Timestamp,
) -> Result<Manifest> {
    let version = version.map_or_else(|| "1.0.0".parse(), Ok).map_err(Problem::invalid)?;
    let (previous_version, change_description) =
        (request.previous_version.clone(), request.change_description.clone());
    let declaration = Declaration {
        landing: landing.clone(),
        schema: DeclaredSchema { version, previous_version, change_description },
        parsing,
        corrects: request.corrects.clone().map(|id| (id, request.correction_reason.clone())),
    };
    // The caller has written a request, not a manifest.
    let reworded = |error: fleet_store::Error| {
        error.to_string().replace("Fix the manifest: ", "").replace("data_file.", "")
    };
    let mut manifest =
        declare(declaration, &request.file_name, None, now).map_err(reworded).map_err(Problem::invalid)?;
    (manifest.source_system, manifest.data_file.sha256) = (Some("fleet-api".into()), request.sha256.clone());
    Ok(manifest)
}

/// Refuses a request that can give no manifest, before its file is sent.
pub fn check(landing: &Landing, request: &NewUpload, now: Timestamp) -> Result<()> {
    let parsing = parsing_of(request, Parsing::of(request.file_type.unwrap_or(FileType::Csv)));
    written(landing, request, request.schema_version.clone(), parsing, now).map(drop)
}

pub fn manifest(call: &Call, landing: &Landing, request: &NewUpload, object: &Object) -> Result<Manifest> {
    let head = Head(ObjectInput { objects: &*call.pipeline().services.objects, object }, Default::default());
    let parsing_like = |usual: Option<&SchemaVersion>| match sniff(
        &head,
        &request.file_name,
        request.file_type,
        usual.map(|v| &v.source),
    ) {
        Ok(found) => Ok(parsing_of(request, found)),
        // Only a workbook can fail to be recognized.
        Err(Error::Unreadable(_)) => Ok(parsing_of(request, Parsing::of(FileType::Excel))),
        Err(Error::Io(error)) => Err(error),
        Err(Error::Fault(fault)) => Err(fleet_store::Error::Fault(fault).into()),
    };
    let mut versions = super::read::versions(call, Some(&landing.dataset))?;
    versions.retain(|version| {
        request.schema_version.as_ref().is_none_or(|stated| *stated == version.id.schema_version)
    });
    let is_approved = |version: &&SchemaVersion| version.status == SchemaStatus::Approved;
    let mut chosen = versions.iter().find(is_approved).or(versions.first());
    for version in
        versions.iter().filter(is_approved).filter(|_| versions.len() > 1).take(MOST_VERSIONS_TRIED)
    {
        if begins_like(
            &head,
            &parsing_like(Some(version))?,
            &call.pipeline().onboarding.contract(&version.id, &version.contract)?,
        ) {
            chosen = Some(version);
            break;
        }
    }
    let version = request.schema_version.clone().or(chosen.map(|version| version.id.schema_version.clone()));
    written(landing, request, version, parsing_like(chosen)?, call.registry().now())
}

/// Whether the file's first rows show no drift from `contract`.
fn begins_like(input: &dyn Input, parsing: &Parsing, contract: &Contract) -> bool {
    let (binding, mut fits) = (Binding::of(contract), false);
    let pinned = Parsing {
        record_path: contract.source.as_ref().and_then(|source| source.record_path.clone()),
        ..parsing.clone()
    };
    let stopped = read(Source { input, parsing, contract: Some(contract) }, |batch| {
        let filled: HashSet<usize> =
            batch.rows().flat_map(|row| row.cells().map(|(column, ..)| column)).collect();
        let is_column = |(number, name): &(usize, &String)| {
            filled.contains(number)
                || binding.find(name).is_some()
                || parsing.file_type.is_grid()
                    && !name.starts_with("column_")
                    && !name.starts_with("unnamed ")
        };
        let names: Vec<&str> =
            batch.names().iter().enumerate().filter(is_column).map(|(_, name)| name.as_str()).collect();
        fits = differences(contract, &pinned, &names, true).is_empty();
        Err(io::Error::from(io::ErrorKind::Interrupted).into())
    });
    drop(stopped);
    fits
}
