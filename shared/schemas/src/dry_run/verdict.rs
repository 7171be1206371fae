//! The result of a dry run on one file.

use fleet_model::contract::Contract;
use fleet_model::names::{grouped, listed, printable};
use fleet_model::report::Findings;
use fleet_model::{Digest, Refusal};

#[derive(Debug, Clone)]
pub struct DryRun {
    pub refusal: Option<Refusal>,
    /// There are no findings if the file was refused before its rows were reached.
    pub findings: Option<Findings>,
    /// The contract that the rows were held to.
    pub contract: Option<Contract>,
    /// The hash by which uploads with the same records are found.
    pub fingerprint: Option<Digest>,
}

impl DryRun {
    pub fn refused(refusal: Refusal) -> Self {
        Self { refusal: Some(refusal), findings: None, contract: None, fingerprint: None }
    }

    pub fn is_refused(&self) -> bool {
        self.refusal.is_some()
    }

    /// Says in one line how the rows fared, such as `1,518 of 1,520 rows pass; 2 fail on Employment date`.
    pub fn summary(&self) -> String {
        let Some(findings) = &self.findings else { return "no row is checked".into() };
        let rows_pass = if findings.total_rows == 1 { "row passes" } else { "rows pass" };
        let mut line =
            format!("{} of {} {rows_pass}", grouped(findings.accepted_rows), grouped(findings.total_rows));
        if findings.delete_rows > 0 {
            line += &format!(" ({} as deletes)", grouped(findings.delete_rows));
        }
        if findings.rejected_rows > 0 {
            let fail = if findings.rejected_rows == 1 { "fails" } else { "fail" };
            let columns = listed(failing_columns(findings), 5, ", ");
            line += &format!("; {} {fail} on {columns}", grouped(findings.rejected_rows));
        }
        if findings.duplicates_dropped > 0 {
            line += &format!("; {} dropped as duplicates", grouped(findings.duplicates_dropped));
        }
        if findings.filtered_rows > 0 {
            line += &format!("; {} filtered out", grouped(findings.filtered_rows));
        }
        if findings.skipped_rows > 0 {
            line += &format!("; {} more skipped", grouped(findings.skipped_rows));
        }
        line
    }
}

fn failing_columns(findings: &Findings) -> Vec<String> {
    let mut names = Vec::new();
    for group in &findings.errors {
        let name = match group.subject() {
            Some(column) => printable(column),
            None => "the shape of the row".into(),
        };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
