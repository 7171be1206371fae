//! Describes a file from every one of its rows: types, counts, ranges, samples and issues.
//!
//! `profiler` takes the rows and hands each cell to the `column` tracker, which feeds the statistics and
//! the type inference (`infer`). The result is the `Profile` of `report`. Memory does not grow with the
//! number of rows.

mod chart;
mod column;
mod date_formats;
mod dates;
mod distinct;
mod infer;
mod numbers;
mod personal;
mod probe;
mod profiler;
mod range;
mod report;
mod uniqueness;
mod verdict;

use fleet_formats::{Error, ErrorKind, Position, Result, SourceFile, read};

pub use report::{ColumnProfile, Malformed, PreviewRow, Profile, Unconverted};

use crate::drift;
use profiler::Profiler;

/// Reads the whole file and describes it.
///
/// If the contract's record path leads to no records but the document has some elsewhere, the profile
/// describes those, with every value hidden.
pub fn profile(source: SourceFile) -> Result<Profile> {
    let profile = read_profile(source)?;

    if source.contract.is_none() && profile.columns.is_empty() {
        let message = "The file holds no table: it is empty, or has no field with a name or a value.";
        return Err(Error::unreadable(ErrorKind::NotFound, Position::WholeFile, message));
    }
    if source.contract.is_some()
        && drift::records_may_have_moved(&profile)
        && let Some(moved) = profile_moved_records(source)?
    {
        return Ok(moved);
    }
    Ok(profile)
}

/// Reads the file again without its contract, so that the reader looks for the records by itself.
fn profile_moved_records(source: SourceFile) -> Result<Option<Profile>> {
    let without_contract = SourceFile { contract: None, ..source };
    let mut profile = match read_profile(without_contract) {
        Ok(profile) => profile,
        Err(Error::Unreadable(_)) => return Ok(None),
        Err(error) => return Err(error),
    };
    if !drift::are_moved_records(&profile) {
        return Ok(None);
    }

    // Only the contract says which columns are sensitive, and this profile was made without it.
    profile.remove_all_values();
    Ok(Some(profile))
}

fn read_profile(source: SourceFile) -> Result<Profile> {
    let mut profiler = Profiler::new(source.parsing, source.contract);
    let table = read(source, |chunk| {
        profiler.add(chunk);
        Ok(())
    })?;
    Ok(profiler.finish(table))
}
