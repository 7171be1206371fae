//! What must hold for any bytes that are sent as a file. The fuzz targets call [`check`], which panics if it does not.
//!
//! - The file is read, or is refused as unreadable. Fleet never faults or panics.
//! - Its proposal is a sound contract, from which the file has not drifted.
//! - Its records and rejected rows are the same for any size of part, and with any reshaping.

mod workbook;

use fleet_engine::contract_faults;
use fleet_engine::profile::profile;
use fleet_engine::proposal::propose;
use fleet_engine::validate::{Outcome, Validation, validate};
use fleet_formats::{Error, ErrorKind, Parallelism, Result, SourceFile, sniff};
use fleet_model::contract::{Contract, Type};
use fleet_model::parsing::{Stated, Unpivot};
use fleet_model::{FileType, Parsing};

const WHOLE: Parallelism = Parallelism { workers: 1, part_bytes: 1 << 20 };
const IN_PIECES: Parallelism = Parallelism { workers: 1, part_bytes: 23 };

pub fn check(file_type: FileType, input: &[u8]) {
    let bytes = if file_type == FileType::Excel { workbook::around(input) } else { input.to_vec() };
    match check_file(file_type, &bytes) {
        Ok(()) => {}
        Err(Error::Unreadable(problem)) => assert_ne!(problem.kind, ErrorKind::ReaderPanic),
        Err(error) => panic!("{error}"),
    }
}

fn check_file(file_type: FileType, bytes: &[u8]) -> Result<()> {
    let mut parsing = sniff(&bytes, "file", Some(file_type), Stated::default(), None)?;
    let contract = check_proposal(bytes, &parsing)?;

    // A list is exploded, and names that are years are unpivoted, so that the fuzzer reaches those steps too.
    let list = contract.columns.iter().find(|column| column.kind == Type::Json);
    parsing.explode = list.map(|column| column.source_name.clone());
    if contract.columns.iter().any(|column| column.source_name == "2025") {
        let unpivot =
            Unpivot { columns: "202[0-9]".into(), names_to: "§year".into(), values_to: "§value".into() };
        parsing.unpivot = Some(unpivot);
    }
    if parsing.explode.is_some() || parsing.unpivot.is_some() {
        check_proposal(bytes, &parsing)?;
    }
    Ok(())
}

fn check_proposal(bytes: &[u8], parsing: &Parsing) -> Result<Contract> {
    let contract = propose(&profile(SourceFile { input: &bytes, parsing, contract: None }, WHOLE)?, "file");
    assert_eq!(contract_faults(&contract), []);

    let output = |parallelism: Parallelism| -> Result<(Vec<u8>, Vec<u8>)> {
        let mut records = Vec::new();
        let mut rejected = Vec::new();
        let validation = Validation {
            input: &bytes,
            file_name: "",
            parsing,
            contract: &contract,
            declared_rows: None,
            parallelism,
        };
        if let Outcome::Drifted(refusal) = validate(validation, &mut records, &mut rejected)?.outcome {
            panic!("{}", refusal.message);
        }
        Ok((records, rejected))
    };
    assert_eq!(output(WHOLE)?, output(IN_PIECES)?);
    Ok(contract)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    #[test]
    fn every_seed_passes_and_each_reader_can_read_one() {
        // Parquet is parsed by its own crate, and has no fuzz target here.
        for file_type in FileType::ALL.into_iter().filter(|file_type| *file_type != FileType::Parquet) {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(file_type.name());
            let mut readable = 0;
            for entry in fs::read_dir(folder).unwrap() {
                let seed = fs::read(entry.unwrap().path()).unwrap();
                check(file_type, &seed);
                let bytes = if file_type == FileType::Excel { workbook::around(&seed) } else { seed };
                readable += usize::from(check_file(file_type, &bytes).is_ok());
            }
            assert!(readable > 0, "{file_type}");
        }
    }
}
