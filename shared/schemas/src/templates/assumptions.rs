//! Finds what a template takes for granted about a tenant's files: a date order or a decimal mark that no value shows.

use fleet_engine::ambiguity::{self, Support};
use fleet_formats::Input;
use fleet_model::Parsing;
use fleet_model::contract::Contract;
use fleet_model::names::quoted;
use fleet_store::records::{SchemaVersion, Upload};
use fleet_store::{Error, Objects, Result, Services, read_or_refuse};

use crate::proposal::Previous;
use crate::versions;

/// Gives a sentence for each column that `contract` would read in one of two ways, with nothing to bear it out.
pub(super) fn describe(contract: &Contract, support: &[Support]) -> Vec<String> {
    let mut sentences = Vec::new();
    for (column, support) in contract.columns.iter().zip(support) {
        if *support != Support::Assumed {
            continue;
        }
        let doubt = if column.kind.is_temporal() {
            "whether the day or the month comes first"
        } else {
            "whether its separator is a decimal mark"
        };
        let name = quoted(&column.source_name);
        sentences
            .push(format!("No value of column {name} shows {doubt}, and the template assumes its own way."));
    }
    sentences
}

/// Describes what some waiting file leaves open, and neither another of them nor the tenant's own contract settles.
pub(super) fn open_for_version(
    services: &Services,
    version: &SchemaVersion,
    contract: &Contract,
    previous: Option<&Previous>,
) -> Result<Vec<String>> {
    let mut support = Vec::new();
    for column in &contract.columns {
        let was_approved_before = previous.is_some_and(|own| own.contract.columns.contains(column));
        support.push(if was_approved_before { Support::Proven } else { Support::Unneeded });
    }
    for upload in versions::parked_uploads(&services.registry, &version.id)? {
        let shown = support_in_upload(&*services.objects, &upload, contract)?;
        for (strongest, shown) in support.iter_mut().zip(shown) {
            *strongest = shown.max(*strongest);
        }
    }
    Ok(describe(contract, &support))
}

fn support_in_upload(objects: &dyn Objects, upload: &Upload, contract: &Contract) -> Result<Vec<Support>> {
    let gone = || Error::Invalid(format!("The file of {} is no longer in landing.", upload.sent_as()));
    let package = upload.package.as_ref().ok_or_else(gone)?;
    let object = package.data.locate(objects)?.ok_or_else(gone)?;
    let Ok(content) = read_or_refuse(package.content(objects, &object))? else { return Ok(Vec::new()) };
    support_in_file(&content, &package.data_file().parsing(), contract)
}

/// A file that the contract cannot read shows nothing. That is a matter for its verdict.
pub(super) fn support_in_file(
    input: &dyn Input,
    parsing: &Parsing,
    contract: &Contract,
) -> Result<Vec<Support>> {
    Ok(read_or_refuse(ambiguity::support(input, parsing, contract))?.unwrap_or_default())
}
