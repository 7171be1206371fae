//! The verdict that the stages would give a file under a contract, with nothing published or recorded.

use std::io::{self, Write};

use fleet_etl::ObjectInput;
use fleet_model::contract::Contract;
use fleet_model::manifest;
use fleet_model::names::{listed, shortened};
use fleet_model::paths::{Landing, UPLOAD_MANIFEST};
use fleet_model::report::Findings;
use fleet_model::{Parsing, ReasonCode, Refusal, limits};
use fleet_store::Objects;
use fleet_tabular::profile::profile;
use fleet_tabular::read::Source;
use fleet_tabular::validate::{drift_refusal, judge, validate};
use fleet_tabular::{Error, Input};
use serde::Serialize;

use crate::intake::Snapshot;

#[derive(Debug, Clone, Serialize)]
pub struct Trial {
    pub refusal: Option<Refusal>,
    /// None if the rows were never reached.
    pub findings: Option<Findings>,
    /// What the rows were held to.
    #[serde(skip)]
    pub contract: Option<Contract>,
}

pub fn unreadable(problem: &str) -> Refusal {
    ReasonCode::UnreadableFile.because(shortened(problem, 4000))
}

pub(crate) fn too_large(name: &str, limit: u64) -> Refusal {
    unreadable(&format!("{name} is over the limit of {}. {}", limits::describe(limit), limits::ADVICE))
}

/// Opens a place for rows, empty, once for each pass over the file.
pub type Opener<'a> = &'a mut dyn FnMut() -> io::Result<Box<dyn Write>>;

pub(crate) fn discard() -> io::Result<Box<dyn Write>> {
    Ok(Box::new(io::sink()))
}

/// Without a contract, the file is held to the one that would be proposed for it.
pub(crate) fn trial(
    input: &dyn Input,
    parsing: &Parsing,
    declared_rows: Option<u64>,
    contract: Option<&Contract>,
    records: Opener,
    rejected: Opener,
) -> io::Result<Trial> {
    let mut run = || {
        let profile = profile(Source { input, parsing, contract })?;
        if let Some(refusal) = contract.and_then(|contract| drift_refusal(profile.drift(contract))) {
            return Ok(Trial::refused(refusal));
        }
        let contract =
            contract.cloned().unwrap_or_else(|| fleet_tabular::proposal::propose(&profile, "file"));
        let open = || Ok((records()?, rejected()?));
        let findings = validate(input, parsing, &contract, open)?.findings;
        Ok(Trial {
            refusal: judge(&findings, &contract, declared_rows),
            findings: Some(findings),
            contract: Some(contract),
        })
    };
    run().or_else(|error| match error {
        Error::Io(error) => Err(error),
        Error::Fault(fault) => Err(fleet_store::Error::Fault(fault).into()),
        Error::Unreadable(problem) => Ok(Trial::refused(unreadable(&problem))),
    })
}

/// The same for a file that is in no package.
pub fn file_trial(
    input: &dyn Input,
    parsing: &Parsing,
    contract: Option<&Contract>,
    rejected: Opener,
) -> io::Result<Trial> {
    match input.file()?.metadata()?.len() > limits::DATA_FILE_BYTES {
        true => Ok(Trial::refused(too_large("The file", limits::DATA_FILE_BYTES))),
        false => trial(input, parsing, None, contract, &mut discard, rejected),
    }
}

/// The same for a whole package, from its manifest on. It cannot know of the registry's tenants and uploads.
pub fn package_trial(
    objects: &dyn Objects,
    landing: &Landing,
    contract: Option<&Contract>,
    rejected: Opener,
) -> fleet_store::Result<Trial> {
    let Some(snapshot) = Snapshot::take(objects, landing)? else {
        let message = format!("The package has no {UPLOAD_MANIFEST}.");
        return Ok(Trial::refused(ReasonCode::MissingUploadManifest.because(message)));
    };
    let package = match manifest::check(&snapshot.manifest_bytes, landing).manifest {
        Ok(manifest) => snapshot.pin(objects, landing, &manifest)?,
        Err(refusal) => Err(refusal),
    };
    let package = match package {
        Ok(package) => package,
        Err(refusal) => return Ok(Trial::refused(refusal)),
    };
    let (input, declared) =
        (ObjectInput { objects, object: &package.data.object }, &package.manifest.data_file);
    Ok(trial(&input, &declared.parsing(), declared.row_count, contract, &mut discard, rejected)?)
}

impl Trial {
    pub fn refused(refusal: Refusal) -> Self {
        Self { refusal: Some(refusal), findings: None, contract: None }
    }

    /// One line: `1,518 of 1,520 rows pass; 2 fail on Employment date`.
    pub fn summary(&self) -> String {
        let Some(findings) = &self.findings else { return "no row is checked".into() };
        let Findings { total_rows, accepted_rows, rejected_rows, duplicates_dropped, .. } = *findings;
        let mut line = format!(
            "{} of {} {}",
            grouped(accepted_rows),
            grouped(total_rows),
            if total_rows == 1 { "row passes" } else { "rows pass" }
        );
        if rejected_rows > 0 {
            let mut places: Vec<String> = Vec::new();
            for group in &findings.errors {
                let place = group
                    .column
                    .as_deref()
                    .map_or("the shape of the row".into(), fleet_model::names::printable);
                places.extend(Some(place).filter(|place| !places.contains(place)));
            }
            let verb = if rejected_rows == 1 { "fails" } else { "fail" };
            line += &format!("; {} {verb} on {}", grouped(rejected_rows), listed(places, 5, ", "));
        }
        if duplicates_dropped > 0 {
            line += &format!("; {} dropped as duplicates", grouped(duplicates_dropped));
        }
        line
    }
}

/// `1,520`.
pub fn grouped(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}
