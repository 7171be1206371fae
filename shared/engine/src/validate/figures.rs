//! Holds a file's total row to the rows above it, and counts the values that were rounded.

use fleet_formats::{RowChunk, Table};
use fleet_model::ReasonCode::SchemaValidationFailed;
use fleet_model::Refusal;
use fleet_model::contract::{Column, Contract};
use fleet_model::names::{listed, quoted};
use fleet_model::structure::Binding;

use crate::sums::{Adder, Sum};

const MAX_LISTED_COLUMNS: usize = 5;

/// The contract's columns that are summed or rounded.
pub struct Figures<'c> {
    columns: Vec<WatchedColumn<'c>>,
    adder: Adder,
}

struct WatchedColumn<'c> {
    column: &'c Column,
    is_summed: bool,
}

#[derive(Default)]
pub struct FigureFindings {
    pub warnings: Vec<String>,
    pub refusal: Option<Refusal>,
}

impl<'c> Figures<'c> {
    pub fn of(contract: &'c Contract) -> Self {
        let total_row = contract.source.as_ref().and_then(|source| source.total_row.as_ref());
        let summed = Binding::new(total_row.iter().flat_map(|total| &total.sums).map(String::as_str));
        let mut columns = Vec::new();
        for column in &contract.columns {
            let is_summed = summed.find(&column.source_name).is_some();
            if is_summed || (column.round.is_some() && !column.ignore) {
                columns.push(WatchedColumn { column, is_summed });
            }
        }
        Self { adder: Adder::new(columns.iter().map(|watched| watched.column)), columns }
    }

    pub fn zero(&self) -> Vec<Sum> {
        self.adder.zero()
    }

    pub fn sums_of(&self, chunk: &RowChunk) -> Vec<Sum> {
        self.adder.sums_of(chunk)
    }

    /// `sums` are those of all of `table`, which has `malformed_rows`.
    pub fn judge(&self, sums: &[Sum], table: &Table, malformed_rows: u64) -> FigureFindings {
        let mut findings = FigureFindings::default();
        for (watched, sum) in self.columns.iter().zip(sums).filter(|(_, sum)| sum.rounded > 0) {
            let name = quoted(&watched.column.source_name);
            findings.warnings.push(format!("Rounded {} value(s) in column {name}.", sum.rounded));
        }

        let Some(rule) = &table.parsing.total_row else { return findings };
        let Some(total_row) = table.layout.and_then(|layout| layout.total) else {
            if table.rows > 0 {
                findings.refusal = Some(SchemaValidationFailed.because(format!(
                    "The table does not end with its total, a row whose {} matches {}. Is the file cut short, or does \
                     a record follow the total?",
                    quoted(&rule.column),
                    quoted(&rule.pattern)
                )));
            }
            return findings;
        };

        let mut differences = Vec::new();
        let stated = self.adder.stated_in(&table.totals);
        for ((watched, sum), stated) in self.columns.iter().zip(sums).zip(stated) {
            if !watched.is_summed || sum.agrees_with(&stated.clone().unwrap_or_default()) {
                continue;
            }
            let name = quoted(&watched.column.source_name);
            if sum.unreadable + malformed_rows > 0 {
                findings
                    .warnings
                    .push(format!("The total of {name} could not be checked, because of bad rows."));
            } else if watched.column.sensitive {
                differences.push(format!("{name} is not the sum of its rows"));
            } else {
                let stated = stated.map_or("no number".to_owned(), |stated| stated.to_plain_string());
                differences.push(format!(
                    "{name} has {stated}, but its rows come to {}",
                    sum.total.to_plain_string()
                ));
            }
        }
        if !differences.is_empty() {
            findings.refusal = Some(SchemaValidationFailed.because(format!(
                "The total in {total_row} does not add up: {}. Is a row missing, or was one changed?",
                listed(differences, MAX_LISTED_COLUMNS, "; ")
            )));
        }
        findings
    }
}
