//! Decides from validation's counts whether the file as a whole is accepted.

use fleet_model::ReasonCode::{RowValidationFailed, SchemaValidationFailed};
use fleet_model::Refusal;
use fleet_model::contract::Contract;
use fleet_model::names::listed;
use fleet_model::report::{ErrorGroup, Findings};

const DEFAULT_MIN_ROWS: u64 = 1;
const MAX_EXAMPLES: usize = 5;
/// Without this margin, a ratio of 0.29 of 100 rows would be 28.999… and allow only 28.
const ROUNDING_MARGIN: f64 = 1e-6;

/// What is known of a file besides its rows' findings.
#[derive(Default)]
pub struct WholeFile<'a> {
    /// The file's own rows of data, before any reshaping.
    pub source_rows: u64,
    pub skipped_rows: u64,
    /// The manifest's `row_count`.
    pub declared_rows: Option<u64>,
    /// A sentence for each value that an expression needs from above the table, and that is not there.
    pub missing_context: &'a [String],
    /// The refusal for a total that does not add up, or for a file check that fails.
    pub wrong_figures: Option<Refusal>,
}

/// The refusal for the file, or `None` if it is accepted.
pub fn judge(findings: &Findings, contract: &Contract, file: WholeFile) -> Option<Refusal> {
    // A sender cannot know which rows the contract leaves out, and so may have counted them.
    if let Some(declared) = file.declared_rows
        && declared != file.source_rows
        && declared != file.source_rows + file.skipped_rows
    {
        return Some(wrong_row_count(declared, file.source_rows));
    }

    if !file.missing_context.is_empty() {
        return Some(SchemaValidationFailed.because(listed(
            file.missing_context.to_vec(),
            MAX_EXAMPLES,
            " ",
        )));
    }

    // Under `replace`, a file of which the filter keeps nothing would empty the table as surely as an empty one.
    let min_rows = contract.min_rows.unwrap_or(DEFAULT_MIN_ROWS);
    let kept_rows = findings.total_rows - findings.filtered_rows;
    if kept_rows < min_rows {
        let kind =
            if findings.filtered_rows > 0 { "rows that the dataset's filter keeps" } else { "data rows" };
        return Some(too_few_rows(kept_rows, kind, min_rows));
    }

    let allowed = allowed_bad_rows(contract, kept_rows);
    if findings.rejected_rows > allowed {
        return Some(too_many_bad_rows(findings, allowed));
    }

    // Dropped duplicates alone do not make a file too short.
    if findings.rejected_rows > 0 && findings.accepted_rows < min_rows {
        return Some(too_few_rows(findings.accepted_rows, "acceptable rows", min_rows));
    }
    file.wrong_figures
}

/// The stricter of the contract's two tolerances. A contract with neither allows no bad row.
fn allowed_bad_rows(contract: &Contract, total_rows: u64) -> u64 {
    let by_ratio =
        contract.max_rejected_ratio.map(|ratio| (ratio * total_rows as f64 + ROUNDING_MARGIN) as u64);
    match (contract.max_rejected_rows, by_ratio) {
        (Some(by_count), Some(by_ratio)) => by_count.min(by_ratio),
        (Some(allowed), None) | (None, Some(allowed)) => allowed,
        (None, None) => 0,
    }
}

fn wrong_row_count(declared: u64, total_rows: u64) -> Refusal {
    SchemaValidationFailed.because(format!(
        "The file was said to have {declared} rows (`row_count`), but it has {total_rows} data rows. If the file is \
         whole, correct the count: it leaves out the header and blank rows."
    ))
}

fn too_few_rows(count: u64, kind_of_rows: &str, min_rows: u64) -> Refusal {
    SchemaValidationFailed.because(format!(
        "The file has {count} {kind_of_rows}, and the dataset asks for at least {min_rows}."
    ))
}

fn too_many_bad_rows(findings: &Findings, allowed: u64) -> Refusal {
    let Findings { rejected_rows, total_rows, .. } = *findings;
    let verb = if rejected_rows == 1 { "is" } else { "are" };
    let tolerance = if allowed == 0 { String::new() } else { format!(", and {allowed} may be") };
    let examples = examples(&findings.errors).join("; ");
    RowValidationFailed
        .because(format!("{rejected_rows} of {total_rows} rows {verb} bad{tolerance}: {examples}."))
}

/// All the examples of a lone group of errors, or else the first example of each of the largest groups.
fn examples(groups: &[ErrorGroup]) -> Vec<&str> {
    if let [only] = groups {
        return only.examples.iter().map(String::as_str).collect();
    }
    let first_of_each = groups.iter().filter_map(|group| group.examples.first());
    first_of_each.take(MAX_EXAMPLES).map(String::as_str).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn findings(accepted_rows: u64, rejected_rows: u64, duplicates_dropped: u64) -> Findings {
        let total_rows = accepted_rows + rejected_rows + duplicates_dropped;
        Findings { total_rows, accepted_rows, rejected_rows, duplicates_dropped, ..Findings::default() }
    }

    #[test]
    fn the_stricter_tolerance_for_bad_rows_applies() {
        let cases = [
            (None, None, 0),
            (Some(5), None, 5),
            (None, Some(0.29), 29),
            (Some(5), Some(0.29), 5),
            (Some(50), Some(0.29), 29),
        ];
        for (max_rejected_rows, max_rejected_ratio, expected) in cases {
            let contract = Contract { max_rejected_rows, max_rejected_ratio, ..Contract::default() };
            assert_eq!(allowed_bad_rows(&contract, 100), expected);
        }
    }

    #[test]
    fn the_first_rule_that_a_file_breaks_gives_its_refusal() {
        let contract = Contract { min_rows: Some(3), max_rejected_rows: Some(1), ..Contract::default() };
        let cases = [
            (findings(3, 1, 0), Some(4), None),
            (findings(1, 0, 2), None, None),
            (findings(0, 2, 0), Some(5), Some(wrong_row_count(5, 2))),
            (findings(0, 2, 0), None, Some(too_few_rows(2, "data rows", 3))),
            (findings(1, 2, 0), None, Some(too_many_bad_rows(&findings(1, 2, 0), 1))),
            (findings(2, 1, 0), None, Some(too_few_rows(2, "acceptable rows", 3))),
        ];
        for (findings, declared_rows, expected) in cases {
            let file = WholeFile { source_rows: findings.total_rows, declared_rows, ..WholeFile::default() };
            assert_eq!(judge(&findings, &contract, file), expected, "{findings:?}");
        }
    }
}
