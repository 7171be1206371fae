//! Decides from validation's counts whether the file as a whole is accepted.

use fleet_model::ReasonCode::{RowValidationFailed, SchemaDriftDetected, SchemaValidationFailed};
use fleet_model::Refusal;
use fleet_model::contract::Contract;
use fleet_model::names::{listed, shortened};
use fleet_model::report::Findings;

/// The refusal for a file that differs from its contract in these ways, if in any.
pub fn drift_refusal(differences: Vec<String>) -> Option<Refusal> {
    (!differences.is_empty()).then(|| {
        SchemaDriftDetected.because(format!(
            "The file does not have the structure that was approved for its schema.version: {}. Restore the \
             structure, or send the file under a new schema.version.",
            shortened(&listed(differences, 100, "; "), 20_000)
        ))
    })
}

pub fn judge(findings: &Findings, contract: &Contract, declared_rows: Option<u64>) -> Option<Refusal> {
    let Findings { total_rows, accepted_rows, rejected_rows, .. } = *findings;
    if let Some(declared) = declared_rows.filter(|declared| *declared != total_rows) {
        return Some(SchemaValidationFailed.because(format!(
            "The manifest's row_count is {declared}, but the file has {total_rows} data rows. If the file is whole, \
             correct the count: it leaves out the header and blank rows."
        )));
    }
    let least = contract.min_rows.unwrap_or(1);
    let too_few = |count: u64, what: &str| {
        let message =
            format!("The file has {count} {what} rows, and the contract asks for at least {least}.");
        (count < least).then(|| SchemaValidationFailed.because(message))
    };
    too_few(total_rows, "data")
        .or_else(|| too_many_bad(findings, contract))
        .or_else(|| too_few(accepted_rows, "acceptable").filter(|_| rejected_rows > 0))
}

fn too_many_bad(findings: &Findings, contract: &Contract) -> Option<Refusal> {
    // The margin keeps 0.29 of 100 rows from being 28.999….
    let by_ratio =
        contract.max_rejected_ratio.map(|ratio| (ratio * findings.total_rows as f64 + 1e-6) as u64);
    let allowed = [contract.max_rejected_rows, by_ratio].into_iter().flatten().min().unwrap_or(0);
    if findings.rejected_rows <= allowed {
        return None;
    }
    let first_of_each = findings.errors.iter().filter_map(|group| group.examples.first()).take(5);
    let examples: Vec<&str> = match &findings.errors[..] {
        [only] => only.examples.iter().map(String::as_str).collect(),
        _ => first_of_each.map(String::as_str).collect(),
    };
    let tolerance = if allowed == 0 { String::new() } else { format!(", and {allowed} may be") };
    Some(RowValidationFailed.because(format!(
        "{} of {} rows {} bad{tolerance}: {}.",
        findings.rejected_rows,
        findings.total_rows,
        if findings.rejected_rows == 1 { "is" } else { "are" },
        examples.join("; ")
    )))
}
