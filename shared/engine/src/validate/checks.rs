//! Applies the checks that do not reject a row: those that only warn, and those of the whole file.
//!
//! Both see each row that `where` keeps and that is good by itself. Whether it repeats a key is not known by then.

use fleet_formats::{Place, RowChunk};
use fleet_model::ReasonCode::SchemaValidationFailed;
use fleet_model::Refusal;
use fleet_model::contract::{Check, Severity};
use fleet_model::names::{listed, printable, shortened};

use crate::expression::{Datum, Failure, Inputs, Running};
use crate::plan::{Formula, Role, RowPlan, TypedRows};

const MAX_LISTED_ROWS: usize = 3;
const MAX_LISTED_CHECKS: usize = 5;
const MAX_LISTED_AGGREGATES: usize = 5;
const MAX_SHOWN_CHARS: usize = 100;

/// What the checks have found in some rows. It has one entry for each check.
pub struct CheckTally {
    warnings: Vec<WarningTally>,
    of_file: Vec<FileTally>,
}

struct WarningTally {
    /// The check's index among the plan's formulas of rows.
    formula: usize,
    count: u64,
    first_rows: Vec<Place>,
}

struct FileTally {
    running: Vec<Running>,
    /// The first row for which the argument of an aggregate had no result.
    failed_at: Option<(Place, Failure)>,
}

#[derive(Default)]
pub struct CheckFindings {
    pub warnings: Vec<String>,
    pub refusal: Option<Refusal>,
}

impl CheckTally {
    pub fn new(plan: &RowPlan) -> Self {
        let mut warnings = Vec::new();
        for (index, formula) in plan.formulas.of_rows.iter().enumerate() {
            if only_warns(formula) {
                warnings.push(WarningTally { formula: index, count: 0, first_rows: Vec::new() });
            }
        }
        let mut of_file = Vec::new();
        for formula in &plan.formulas.of_file {
            let running = formula.expression.aggregates.iter().map(|aggregate| aggregate.start()).collect();
            of_file.push(FileTally { running, failed_at: None });
        }
        Self { warnings, of_file }
    }

    #[inline]
    pub fn has_checks(&self) -> bool {
        !self.warnings.is_empty() || !self.of_file.is_empty()
    }

    pub fn add_row<'a>(&mut self, plan: &'a RowPlan, chunk: &RowChunk, typed: &TypedRows<'a>, row: usize) {
        let inputs = typed.inputs(row, &plan.context.values);
        for tally in &mut self.warnings {
            let result = plan.formulas.of_rows[tally.formula].expression.test(&inputs);
            if matches!(result, Ok(Some(false)) | Err(_)) && !typed.is_delete(row) {
                tally.count += 1;
                if tally.first_rows.len() < MAX_LISTED_ROWS {
                    tally.first_rows.push(chunk.row(row).place);
                }
            }
        }
        for (tally, formula) in self.of_file.iter_mut().zip(&plan.formulas.of_file) {
            for (running, aggregate) in tally.running.iter_mut().zip(&formula.expression.aggregates) {
                if let Err(failure) = aggregate.add_row(running, &inputs) {
                    tally.failed_at.get_or_insert((chunk.row(row).place, failure));
                }
            }
        }
    }

    /// Adds the tally of rows that come after all those so far.
    pub fn append(&mut self, plan: &RowPlan, later: Self) {
        for (tally, later) in self.warnings.iter_mut().zip(later.warnings) {
            tally.count += later.count;
            tally.first_rows.extend(later.first_rows);
            tally.first_rows.truncate(MAX_LISTED_ROWS);
        }
        for ((tally, later), formula) in
            self.of_file.iter_mut().zip(later.of_file).zip(&plan.formulas.of_file)
        {
            tally.failed_at = tally.failed_at.or(later.failed_at);
            let pairs = tally.running.iter_mut().zip(later.running);
            for ((running, later), aggregate) in pairs.zip(&formula.expression.aggregates) {
                aggregate.merge(running, later);
            }
        }
    }

    /// Judges the whole file, of which this must be the tally.
    pub fn judge(&self, plan: &RowPlan) -> CheckFindings {
        let mut findings = CheckFindings::default();
        for tally in self.warnings.iter().filter(|tally| tally.count > 0) {
            let formula = &plan.formulas.of_rows[tally.formula];
            let mut rows = listed(tally.first_rows.iter().map(Place::to_string), MAX_LISTED_ROWS, ", ");
            if let more @ 1.. = tally.count - tally.first_rows.len() as u64 {
                rows += &format!(" and {more} more");
            }
            findings.warnings.push(format!("In {rows}, {}.", sentence(formula, &formula.failure_words())));
        }

        let mut errors = Vec::new();
        for (tally, formula) in self.of_file.iter().zip(&plan.formulas.of_file) {
            match tally.problem(formula, plan) {
                Some(problem) if only_warns(formula) => {
                    findings.warnings.push(format!("In this file, {problem}."))
                }
                Some(problem) => errors.push(problem),
                None => {}
            }
        }
        if !errors.is_empty() {
            let message = format!("In this file, {}.", listed(errors, MAX_LISTED_CHECKS, "; "));
            findings.refusal = Some(SchemaValidationFailed.because(message));
        }
        findings
    }
}

impl FileTally {
    fn problem(&self, formula: &Formula, plan: &RowPlan) -> Option<String> {
        if let Some((place, failure)) = self.failed_at {
            return Some(sentence(formula, &format!("{} in {place}", failure.problem())));
        }
        let aggregates = &formula.expression.aggregates;
        let results: Vec<Datum> = aggregates
            .iter()
            .zip(&self.running)
            .map(|(aggregate, running)| aggregate.finish(running))
            .collect();
        let inputs = Inputs { aggregates: &results, ..Inputs::of_row(&[], 0, &plan.context.values) };
        let mut problem = match formula.expression.test(&inputs) {
            Ok(Some(true) | None) => return None,
            Ok(Some(false)) => sentence(formula, &formula.failure_words()),
            Err(failure) => sentence(formula, failure.problem()),
        };
        if !formula.is_sensitive && !results.is_empty() {
            let figures = aggregates.iter().zip(&results);
            let figures = figures.map(|(aggregate, result)| {
                format!("{} is {}", shown(&aggregate.text), shown(&aggregate.show(result)))
            });
            problem += &format!(", since {}", listed(figures, MAX_LISTED_AGGREGATES, " and "));
        }
        Some(problem)
    }
}

fn only_warns(formula: &Formula) -> bool {
    matches!(
        formula.role,
        Role::Check(Check { severity: Severity::Warning, .. })
            | Role::FileCheck(Check { severity: Severity::Warning, .. })
    )
}

fn sentence(formula: &Formula, problem: &str) -> String {
    format!("{} {problem} (expected {})", formula.role.subject(), shown(formula.text))
}

fn shown(text: &str) -> String {
    printable(&shortened(text, MAX_SHOWN_CHARS))
}
