//! Describes a file from every one of its rows: types, counts, ranges, samples and issues.
//!
//! A worker `scan`s each column of its part. Then, in the file's order, `profiler` merges each scan into that
//! `column`'s tracker, which holds the statistics and the type inference (`infer`). The result is the `Profile` of
//! `report`. It is the same however the file is divided, and memory does not grow with the number of rows.

mod adornments;
mod chart;
mod column;
mod counted_times;
mod date_formats;
mod dates;
mod distinct;
mod guessed_encoding;
mod infer;
mod numbers;
mod obstacles;
mod personal;
mod probe;
mod profiler;
mod range;
mod report;
mod scan;
mod total_signs;
mod totals;
mod uniqueness;
mod verdict;

use fleet_formats::parallel::Gate;
use fleet_formats::{
    Error, ErrorKind, Extent, Parallelism, Position, Result, RowChunk, SourceFile, Table, read_in_parts,
};
use fleet_model::Parsing;
use fleet_model::contract::Contract;

pub(crate) use distinct::DistinctCounter;
pub use report::{ColumnProfile, Malformed, PreviewRow, Profile, Unconverted};
pub use verdict::Doubt;

use crate::drift;
use profiler::Profiler;
use scan::ColumnScanner;
use total_signs::TotalSigns;
use totals::TotalsFinder;

/// The rows that show a file's structure well enough to go on with.
const HEAD: Extent = Extent::Head { rows: 1000 };

/// Reads the whole file and describes it.
///
/// If the contract's record path leads to no records but the document has some elsewhere, the profile
/// describes those, with every value hidden.
///
/// A file without a contract is read again if it seems to have totals, or a column that nearly has a type.
pub fn profile(source: SourceFile, parallelism: Parallelism) -> Result<Profile> {
    let mut profile = profile_once(source, parallelism)?;
    if source.contract.is_some() {
        return Ok(profile);
    }

    let profile_by = |parsing: &Parsing| profile_once(SourceFile { parsing, ..source }, parallelism);
    let finder = TotalsFinder { source, parallelism, profile_by: &profile_by };
    if profile.layout.is_none_or(|layout| layout.total.is_none()) {
        profile.source.total_row = None;
        match finder.without_totals(&profile)? {
            Some(without_totals) => profile = without_totals,
            None => profile.issues.extend(totals::unproven_total(&profile)),
        }
    }
    let Parsing { total_row, skip_rows, .. } = profile.source.clone();
    let parsing = Parsing { total_row, skip_rows, ..source.parsing.clone() };
    obstacles::report(&mut profile, SourceFile { parsing: &parsing, ..source }, parallelism)?;
    Ok(profile)
}

fn profile_once(source: SourceFile, parallelism: Parallelism) -> Result<Profile> {
    let profiling = Profiling::new(source);
    let table = profiling.read(parallelism, Extent::Whole)?;
    profiling.finish(&table, parallelism)
}

/// Does as [`profile`], but returns `None` for a long file whose head fits `contract`, the one that `source` has.
///
/// Validation describes such a file in its own pass. A head that does not fit proves nothing yet, since a later
/// record may bring the missing field, so then the whole file is read.
pub fn profile_unless_head_fits(
    source: SourceFile,
    contract: &Contract,
    parallelism: Parallelism,
) -> Result<Option<Profile>> {
    let (head, is_whole) = profile_head(source, parallelism)?;
    if is_whole {
        return Ok(Some(head));
    }
    if drift::differences(&head, contract).is_empty() {
        return Ok(None);
    }
    profile(source, parallelism).map(Some)
}

/// Describes the head of the file, and says whether that is all of it.
pub fn profile_head(source: SourceFile, parallelism: Parallelism) -> Result<(Profile, bool)> {
    let profiling = Profiling::new(source);
    let table = profiling.read(parallelism, HEAD)?;
    Ok((profiling.finish(&table, parallelism)?, table.is_whole))
}

/// The profile of one pass, which its workers share.
pub(crate) struct Profiling<'a> {
    source: SourceFile<'a>,
    profiler: Gate<Profiler<'a>>,
}

/// One worker's share of a [`Profiling`].
pub(crate) struct PartProfiler<'p, 'a> {
    source: SourceFile<'a>,
    profiler: &'p Gate<Profiler<'a>>,
    /// One scanner for each column met so far, by the column's number.
    scanners: Vec<ColumnScanner>,
}

impl<'a> Profiling<'a> {
    pub fn new(source: SourceFile<'a>) -> Self {
        Self { source, profiler: Gate::new(Profiler::new(source.parsing, source.contract)) }
    }

    pub fn worker(&self) -> PartProfiler<'_, 'a> {
        PartProfiler { source: self.source, profiler: &self.profiler, scanners: Vec::new() }
    }

    /// Makes a pass that does nothing but profile.
    fn read(&self, parallelism: Parallelism, extent: Extent) -> Result<Table> {
        read_in_parts(self.source, parallelism, extent, || {
            let mut worker = self.worker();
            move |chunk: &RowChunk| worker.add(chunk)
        })
    }

    /// Returns the profile of a pass that ended with `table`.
    pub fn finish(self, table: &Table, parallelism: Parallelism) -> Result<Profile> {
        let source = self.source;
        let profile = self.profiler.into_inner().finish(table);

        if source.contract.is_none() && profile.columns.is_empty() {
            let message = "The file holds no table: it is empty, or has no field with a name or a value.";
            return Err(Error::unreadable(ErrorKind::NotFound, Position::WholeFile, message));
        }
        if source.contract.is_some()
            && drift::records_may_have_moved(&profile)
            && let Some(moved) = profile_moved_records(source, parallelism)?
        {
            return Ok(moved);
        }
        Ok(profile)
    }
}

impl PartProfiler<'_, '_> {
    pub fn add(&mut self, chunk: &RowChunk) -> Result<()> {
        let mut turn = self.profiler.turn(chunk.part());
        self.scanners.extend((self.scanners.len()..chunk.names().len()).map(ColumnScanner::new));

        let mut scans = Vec::with_capacity(self.scanners.len());
        for (column, scanner) in self.scanners.iter_mut().enumerate() {
            scans.push(scanner.scan(chunk, column));
        }
        let mut total_signs = TotalSigns::default();
        if self.source.parsing.file_type.is_grid() {
            total_signs = TotalSigns::of(chunk, self.source.contract.is_none());
        }
        turn.wait()?.add(chunk, scans, total_signs);
        turn.end()
    }
}

/// Reads the file again without its contract, so that the reader looks for the records by itself.
fn profile_moved_records(source: SourceFile, parallelism: Parallelism) -> Result<Option<Profile>> {
    let mut profile = match profile_once(SourceFile { contract: None, ..source }, parallelism) {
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
