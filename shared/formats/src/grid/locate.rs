//! Decides which of a grid's first rows are its header: by a contract's names, as declared, or by a guess.

use std::collections::HashSet;
use std::ops::Range;

use fleet_model::Parsing;
use fleet_model::contract::Contract;
use fleet_model::parsing::MAX_HEADER_ROWS;
use fleet_model::structure::Binding;

use super::body::Body;
use super::guess;
use super::head::HeldRow;
use super::header::{distinct_names, is_generated_name, joined_names};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::source::SourceFile;
use crate::text_pattern::TextPattern;

/// So many labels just above a header, each with a value of its column's kind, are sparse records.
const MIN_PAIRS_OF_RECORDS: usize = 3;

/// Returns the indexes of the header's rows in `head`, which is not empty.
pub fn header(head: &[HeldRow], source: SourceFile) -> Result<Range<usize>> {
    let parsing = source.parsing;
    if let Some(rows) = by_names(head, source)? {
        return Ok(rows);
    }

    let height = parsing.header_rows;
    if let Some(number) = parsing.header_row {
        match head.iter().position(|row| row.number == number) {
            Some(start) => return Ok(start..head.len().min(start + height.unwrap_or(1))),
            // A file that lacks its contract's names is refused for that, wherever its header is.
            None if source.contract.is_some() => {}
            None => return Err(no_such_row(number)),
        }
    }
    let guessed = guess::header(head);
    // The guess must not bring back a header that was passed over for the records above it.
    if let Some(contract) = source.contract {
        let expected = ExpectedNames::new(contract, parsing)?;
        if expected.compare(&head[guessed.clone()]).is_whole
            && has_pairs_above(head, guessed.clone(), parsing)
        {
            return Ok(0..1);
        }
    }
    Ok(match height {
        Some(height) => with_height(head, guessed, height),
        None => guessed,
    })
}

pub fn no_such_row(number: u64) -> Error {
    let message = format!(
        "The header is said to be in row {number}, but no row with values starts there. Name another row, or none \
         (`data_file.header_row`, `--header-row`)."
    );
    Error::unreadable(ErrorKind::NotFound, Position::WholeFile, message)
}

/// A guessed header that is too low grows upwards, if the row below it is a record.
fn with_height(head: &[HeldRow], guessed: Range<usize>, height: usize) -> Range<usize> {
    let mut start = guessed.start;
    if let [next, rest @ ..] = &head[guessed.end..]
        && Body::of(rest).is_surely_record(next)
    {
        while guessed.end - start < height && start > 0 && !head[start].follows_blank {
            start -= 1;
        }
    }
    start..head.len().min(start + height)
}

/// Finds the rows that have all of the contract's names, or else those that have the most and at least half.
pub fn by_names(head: &[HeldRow], source: SourceFile) -> Result<Option<Range<usize>>> {
    let Some(contract) = source.contract else { return Ok(None) };
    let parsing = source.parsing;
    let expected = ExpectedNames::new(contract, parsing)?;

    let pinned = head.iter().position(|row| Some(row.number) == parsing.header_row);
    // Only a copy of the header in its usual row comes before it. The one in that row is then a repeat.
    let pinned_header = pinned.filter(|&start| {
        let end = head.len().min(start + parsing.header_rows.unwrap_or(1));
        expected.compare(&head[start..end]).is_whole
    });
    let heights = parsing.header_rows.into_iter().chain(1..=MAX_HEADER_ROWS);
    let mut best = None;
    let mut most_found = expected.required.div_ceil(2).saturating_sub(1);
    for start in 0..head.len() {
        for end in heights.clone().map(|height| start + height).filter(|&end| end <= head.len()) {
            let matched = expected.compare(&head[start..end]);
            if !matched.is_whole && matched.found <= most_found {
                continue;
            }
            if Some(start) != pinned && has_records_above(head, start..end, &expected, parsing) {
                continue;
            }
            if pinned_header
                .is_some_and(|pinned| start < pinned && !head[start].has_same_text_as(&head[pinned]))
            {
                continue;
            }
            if matched.is_whole {
                let has_all_fields = expected.columns == 1 || head[start].has_several_fields();
                let is_usual = start == pinned.unwrap_or(0) && has_all_fields;
                return Ok(Some(if is_usual {
                    start..end
                } else {
                    below_titles(head, start..end, &expected)
                }));
            }
            most_found = matched.found;
            best = Some(start..end);
        }
    }
    Ok(best)
}

/// A title may equal the only name of a header whose other columns have none. The lowest such row is the header.
fn below_titles(head: &[HeldRow], found: Range<usize>, expected: &ExpectedNames) -> Range<usize> {
    let Some(first_wide) = head.iter().position(HeldRow::has_several_values) else { return found };
    let lowest = (found.end..first_wide).rfind(|&index| expected.compare(&head[index..=index]).is_whole);
    lowest.map_or(found, |index| index..index + 1)
}

/// A header that was sorted in among its records must not turn those above it into a preamble.
fn has_records_above(
    head: &[HeldRow],
    header: Range<usize>,
    expected: &ExpectedNames,
    parsing: &Parsing,
) -> bool {
    if header.start == 0 {
        return false;
    }
    let is_set_apart = head[header.start].follows_blank;
    if expected.columns == 1 {
        return !is_set_apart;
    }
    // Labels and their values look like the records of two columns.
    if expected.columns == 2 && is_set_apart && had_preamble(parsing) {
        return false;
    }

    // With no blank row between, even a sparse or faulty record counts. A label with its value beside it does not.
    let body = Body::of(&head[header.end..]);
    let first_adjacent = first_adjacent(head, header.start);
    let is_record = |index: usize| {
        let row = &head[index];
        let is_full = row.value_count() >= head[header.end - 1].value_count().max(2);
        let is_pair = row.value_count() == 2 && row.cells[1].column == row.cells[0].column + 1;
        let has_typed_value = row.has_several_values() && !is_pair && body.contrast(row).values > 0;
        let is_adjacent = index >= first_adjacent;
        body.fits(row) || (is_full && (is_adjacent || body.rows == 0)) || (has_typed_value && is_adjacent)
    };
    (0..header.start).any(|index| is_record(index) && !guess::is_remark(head, index))
        || has_pairs_above(head, header, parsing)
}

/// Whether several rows just above the header may be sparse records, in a version that has had no preamble.
fn has_pairs_above(head: &[HeldRow], header: Range<usize>, parsing: &Parsing) -> bool {
    let body = Body::of(&head[header.end..]);
    let is_record = |&index: &usize| body.may_be_record(&head[index]) && !guess::is_remark(head, index);
    let adjacent = first_adjacent(head, header.start)..header.start;
    !had_preamble(parsing) && adjacent.filter(is_record).count() >= MIN_PAIRS_OF_RECORDS
}

fn had_preamble(parsing: &Parsing) -> bool {
    parsing.header_row.is_some_and(|row| row > 1)
}

/// Returns the index of the first row that no blank one parts from the row at `index`.
fn first_adjacent(head: &[HeldRow], index: usize) -> usize {
    (0..=index).rfind(|&index| head[index].follows_blank).unwrap_or(0)
}

/// The names that a contract expects in a header.
struct ExpectedNames {
    binding: Binding,
    unpivoted: Option<TextPattern>,
    columns: usize,
    /// For each column of the contract, whether its name must stand in the header.
    is_required: Vec<bool>,
    required: usize,
}

struct Match {
    /// How many of the required names are there.
    found: usize,
    /// Every required name is there, and no unknown one.
    is_whole: bool,
}

impl ExpectedNames {
    fn new(contract: &Contract, parsing: &Parsing) -> Result<Self> {
        let binding = Binding::of(contract);
        let mut is_required: Vec<bool> =
            contract.columns.iter().map(|column| !is_generated_name(&column.source_name)).collect();
        let mut unpivoted = None;
        if let Some(unpivot) = &parsing.unpivot {
            unpivoted = Some(TextPattern::of_contract(&unpivot.columns)?);
            for index in
                [&unpivot.names_to, &unpivot.values_to].into_iter().filter_map(|name| binding.find(name))
            {
                is_required[index] = false;
            }
        }
        let required = is_required.iter().filter(|&&is_required| is_required).count();
        Ok(Self { binding, unpivoted, columns: contract.columns.len(), is_required, required })
    }

    fn compare(&self, rows: &[HeldRow]) -> Match {
        let (names, _repeats) = distinct_names(joined_names(rows));
        let mut found = HashSet::new();
        let mut has_unknown = false;
        for name in names.iter().filter(|name| !name.is_empty()) {
            match self.binding.find(name) {
                Some(index) if self.is_required[index] => {
                    found.insert(index);
                }
                Some(_) => {}
                None => has_unknown |= !self.unpivoted.as_ref().is_some_and(|pattern| pattern.is_match(name)),
            }
        }
        Match {
            found: found.len(),
            is_whole: found.len() == self.required && !has_unknown && !names.is_empty(),
        }
    }
}
