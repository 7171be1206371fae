//! Takes a file or a package through the same checks as the stages, in the same order.

use std::io::{self, Write};

use fleet_engine::drift;
use fleet_engine::profile::profile;
use fleet_engine::proposal::propose;
use fleet_engine::validate::{judge, validate};
use fleet_formats::{Input, SourceFile};
use fleet_model::contract::Contract;
use fleet_model::paths::{Landing, UPLOAD_MANIFEST};
use fleet_model::{Parsing, ReasonCode, Refusal, limits, manifest};
use fleet_store::records::Package;
use fleet_store::{Object, ObjectInput, Objects, PackageFiles, Result, read_or_refuse};

use super::verdict::DryRun;

/// Opens an empty place for rows. It is called once for each pass over the file.
pub type OpenRows<'a> = &'a mut dyn FnMut() -> io::Result<Box<dyn Write>>;

pub(super) fn discard() -> io::Result<Box<dyn Write>> {
    Ok(Box::new(io::sink()))
}

/// Without a contract, the file is held to the one that would be proposed for it.
pub fn on_file(
    input: &dyn Input,
    parsing: &Parsing,
    contract: Option<&Contract>,
    rejected: OpenRows,
) -> Result<DryRun> {
    if input.file()?.metadata()?.len() > limits::DATA_FILE_BYTES {
        return Ok(DryRun::refused(Refusal::too_large("The file", limits::DATA_FILE_BYTES)));
    }
    run(SourceFile { input, parsing, contract }, None, &mut discard, rejected)
}

/// Checks a whole package, from its manifest on. It knows nothing of the registry's tenants and uploads.
pub fn on_package(
    objects: &dyn Objects,
    landing: &Landing,
    contract: Option<&Contract>,
    rejected: OpenRows,
) -> Result<DryRun> {
    let Some(files) = PackageFiles::read(objects, landing)? else {
        let message = format!("The package has no {UPLOAD_MANIFEST}.");
        return Ok(DryRun::refused(ReasonCode::MissingUploadManifest.because(message)));
    };
    let manifest = match manifest::check(&files.manifest_bytes, landing).manifest {
        Ok(manifest) => manifest,
        Err(refusal) => return Ok(DryRun::refused(refusal)),
    };
    match files.pin(objects, landing, &manifest)? {
        Ok(package) => on_object(objects, &package.data.object, &package, contract, &mut discard, rejected),
        Err(refusal) => Ok(DryRun::refused(refusal)),
    }
}

/// Reads `object`, which holds the package's data file, as the package's manifest declares.
pub(super) fn on_object(
    objects: &dyn Objects,
    object: &Object,
    package: &Package,
    contract: Option<&Contract>,
    records: OpenRows,
    rejected: OpenRows,
) -> Result<DryRun> {
    let declared = &package.manifest.data_file;
    let source =
        SourceFile { input: &ObjectInput { objects, object }, parsing: &declared.parsing(), contract };
    run(source, declared.row_count, records, rejected)
}

fn run(
    source: SourceFile,
    declared_rows: Option<u64>,
    records: OpenRows,
    rejected: OpenRows,
) -> Result<DryRun> {
    let result = profile_and_validate(source, declared_rows, records, rejected);
    Ok(read_or_refuse(result)?.unwrap_or_else(DryRun::refused))
}

fn profile_and_validate(
    source: SourceFile,
    declared_rows: Option<u64>,
    records: OpenRows,
    rejected: OpenRows,
) -> fleet_formats::Result<DryRun> {
    let profile = profile(source)?;
    let contract = match source.contract {
        Some(contract) => match drift::refusal(&profile, contract) {
            Some(refusal) => return Ok(DryRun::refused(refusal)),
            None => contract.clone(),
        },
        None => propose(&profile, "file"),
    };
    let open_outputs = || Ok((records()?, rejected()?));
    let findings = validate(source.input, source.parsing, &contract, open_outputs)?.findings;
    let refusal = judge(&findings, &contract, declared_rows);
    Ok(DryRun { refusal, findings: Some(findings), contract: Some(contract) })
}
