//! Takes a file or a package through the same checks as the stages, in the same order.

use std::io;

use fleet_engine::drift;
use fleet_engine::profile::{profile, profile_unless_head_fits};
use fleet_engine::proposal::propose;
use fleet_engine::validate::{Outcome, RowFile, Validation, validate};
use fleet_formats::{Input, Parallelism, SourceFile, Unpacked};
use fleet_model::contract::Contract;
use fleet_model::paths::{Landing, UPLOAD_MANIFEST};
use fleet_model::{Parsing, ReasonCode, Refusal, limits, manifest};
use fleet_store::records::Package;
use fleet_store::{Object, ObjectInput, Objects, PackageFiles, Result, read_or_refuse};

use super::verdict::DryRun;
use crate::matching::AutoFile;

/// What the sender says of a file, besides how it is parsed.
#[derive(Clone, Copy)]
struct Declared<'a> {
    file_name: &'a str,
    rows: Option<u64>,
}

/// Without a contract, the file is held to the one that would be proposed for it.
pub fn on_file(
    input: &Unpacked<impl Input>,
    file_name: &str,
    parsing: &Parsing,
    contract: Option<&Contract>,
    rejected: &mut dyn RowFile,
) -> Result<DryRun> {
    if input.sent().file()?.metadata()?.len() > limits::DATA_FILE_BYTES {
        return Ok(DryRun::refused(Refusal::too_large("The file", limits::DATA_FILE_BYTES)));
    }
    run(
        SourceFile { input, parsing, contract },
        Declared { file_name, rows: None },
        &mut io::sink(),
        rejected,
    )
}

/// Checks a file whose reading is settled, and writes its records too.
pub fn on_content(
    source: SourceFile,
    file_name: &str,
    records: &mut dyn RowFile,
    rejected: &mut dyn RowFile,
) -> Result<DryRun> {
    run(source, Declared { file_name, rows: None }, records, rejected)
}

/// Checks a whole package, from its manifest on. It knows nothing of the registry's tenants and uploads.
pub fn on_package(
    objects: &dyn Objects,
    landing: &Landing,
    contract: Option<&Contract>,
    rejected: &mut dyn RowFile,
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
        Ok(mut package) => {
            if package.is_unsettled()
                && let Err(refusal) = read_or_refuse(settle(objects, &mut package, contract))?
            {
                return Ok(DryRun::refused(refusal));
            }
            on_object(objects, &package.data.object, &package, contract, &mut io::sink(), rejected)
        }
        Err(refusal) => Ok(DryRun::refused(refusal)),
    }
}

/// Works out how the file of a package whose version is `auto` is read, if it is held to `contract`.
pub fn settle(
    objects: &dyn Objects,
    package: &mut Package,
    contract: Option<&Contract>,
) -> fleet_formats::Result<()> {
    let sent = ObjectInput { objects, object: &package.data.object };
    let file = AutoFile::open(&sent, &package.manifest.data_file)?;
    let parsing = file.parsing_like(contract.and_then(|contract| contract.source.as_ref()))?;
    let data_file = file.described_by(parsing);
    package.settle(data_file);
    Ok(())
}

/// Reads `object`, which holds the package's data file, by the package's own rules.
pub(super) fn on_object(
    objects: &dyn Objects,
    object: &Object,
    package: &Package,
    contract: Option<&Contract>,
    records: &mut dyn RowFile,
    rejected: &mut dyn RowFile,
) -> Result<DryRun> {
    let declared = package.data_file();
    let content = match read_or_refuse(package.content(objects, object))? {
        Ok(content) => content,
        Err(refusal) => return Ok(DryRun::refused(refusal)),
    };
    let source = SourceFile { input: &content, parsing: &declared.parsing(), contract };
    run(source, Declared { file_name: &declared.file_name, rows: declared.row_count }, records, rejected)
}

fn run(
    source: SourceFile,
    declared: Declared,
    records: &mut dyn RowFile,
    rejected: &mut dyn RowFile,
) -> Result<DryRun> {
    let result = profile_and_validate(source, declared, records, rejected);
    Ok(read_or_refuse(result)?.unwrap_or_else(DryRun::refused))
}

fn profile_and_validate(
    source: SourceFile,
    declared: Declared,
    records: &mut dyn RowFile,
    rejected: &mut dyn RowFile,
) -> fleet_formats::Result<DryRun> {
    let SourceFile { input, parsing, contract } = source;
    let parallelism = Parallelism::default();
    let contract = match contract {
        Some(contract) => {
            if let Some(profile) = profile_unless_head_fits(source, contract, parallelism)?
                && let Some(refusal) = drift::refusal(&profile, contract)
            {
                return Ok(DryRun::refused(refusal));
            }
            contract.clone()
        }
        None => propose(&profile(source, parallelism)?, "file"),
    };

    let validation = Validation {
        input,
        file_name: declared.file_name,
        parsing,
        contract: &contract,
        declared_rows: declared.rows,
        parallelism,
    };
    match validate(validation, records, rejected)?.outcome {
        Outcome::Drifted(refusal) => Ok(DryRun::refused(refusal)),
        Outcome::Checked(checked) => Ok(DryRun {
            fingerprint: Some(checked.fingerprint()),
            refusal: checked.refusal,
            findings: Some(checked.findings),
            contract: Some(contract),
        }),
    }
}
