//! Describes a file from every one of its rows: types, counts, ranges, samples and trouble.

mod chart;
mod column;
mod dates;
mod distinct;
mod infer;
mod numbers;
mod personal;
mod range;
mod uniqueness;

use std::collections::HashMap;

use fleet_model::Parsing;
use fleet_model::contract::{Contract, LoadStrategy};
use fleet_model::names::{quoted, shortened};
use fleet_model::structure::{self, Binding, Structure};
use serde::Serialize;

pub use column::ColumnProfile;

use crate::error::{Result, unreadable};
use crate::read::{Source, Table, read};
use crate::{Batch, Issue, MASK, Place, Row};
use column::{Context, Tracker};
use uniqueness::HashBudget;

const PREVIEW_ROWS: usize = 20;

#[derive(Debug, Clone, Serialize)]
pub struct Profile {
    pub source: Parsing,
    /// With the malformed ones.
    pub rows: u64,
    pub invalid_rows: u64,
    pub key_candidates: Vec<String>,
    pub columns: Vec<ColumnProfile>,
    /// The first malformed rows.
    pub malformed: Vec<Malformed>,
    #[serde(skip)]
    pub preview: Vec<PreviewRow>,
    #[serde(skip)]
    pub issues: Vec<Issue>,
    #[serde(skip)]
    missing_records: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct PreviewRow {
    #[serde(flatten)]
    pub place: Place,
    /// One for each column.
    pub values: Vec<Option<String>>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Malformed {
    #[serde(flatten)]
    pub place: Place,
    pub problem: String,
    pub values: Vec<String>,
}

pub fn profile(source: Source) -> Result<Profile> {
    let profile = profile_as_pinned(source)?;
    if source.contract.is_none() && profile.columns.is_empty() {
        return unreadable("The file holds no table: it is empty, or has no field with a name or a value.");
    }
    // Records that have moved elsewhere in the document are drift, not an empty file.
    if profile.rows == 0 && source.contract.is_some() && profile.source.record_path.is_some() {
        match profile_as_pinned(Source { contract: None, ..source }) {
            Ok(moved) if moved.rows > 1 => return Ok(moved.all_masked()),
            Ok(_) | Err(crate::Error::Unreadable(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(profile)
}

fn profile_as_pinned(source: Source) -> Result<Profile> {
    let mut profiler = Profiler {
        contract: source.contract.map(|contract| (contract, Binding::of(contract))),
        is_json: source.parsing.file_type.is_json(),
        trackers: Vec::new(),
        preview: Vec::new(),
        malformed: Vec::new(),
        invalid_rows: 0,
        sample: chart::Sample::default(),
        hash_budget: match source.contract {
            Some(_) => HashBudget::for_routine_file(),
            None => HashBudget::for_proposal(),
        },
    };
    let table = read(source, |batch| {
        profiler.add(batch);
        Ok(())
    })?;
    Ok(profiler.finish(table))
}

struct Profiler<'a> {
    contract: Option<(&'a Contract, Binding)>,
    is_json: bool,
    trackers: Vec<Tracker>,
    preview: Vec<(Place, HashMap<usize, String>)>,
    malformed: Vec<Malformed>,
    invalid_rows: u64,
    sample: chart::Sample,
    hash_budget: HashBudget,
}

impl<'a> Profiler<'a> {
    fn expected(&self, name: &str) -> Option<&'a fleet_model::contract::Column> {
        let (contract, binding) = self.contract.as_ref()?;
        Some(&contract.columns[binding.find(name)?])
    }

    fn add(&mut self, batch: &Batch) {
        for (number, name) in batch.names().iter().enumerate().skip(self.trackers.len()) {
            self.trackers.push(Tracker::new(number, self.expected(name), self.is_json));
        }
        for row in batch.rows() {
            if let Some(problem) = row.fault {
                self.add_malformed(row, problem);
                continue;
            }
            if self.preview.len() < PREVIEW_ROWS {
                self.preview.push((
                    row.place,
                    row.cells().map(|(column, _, text)| (column, shortened(text, 200))).collect(),
                ));
            }
            self.sample.offer(row, self.trackers.len());
            for (column, kind, text) in row.cells() {
                self.trackers[column].add(kind, text, row.place, &mut self.hash_budget);
            }
        }
    }

    fn add_malformed(&mut self, row: Row, problem: &str) {
        self.invalid_rows += 1;
        if self.malformed.len() < PREVIEW_ROWS {
            let values = row.cells().take(50).map(|(.., text)| shortened(text, 60)).collect();
            self.malformed.push(Malformed { place: row.place, problem: problem.to_owned(), values });
        }
    }

    fn finish(mut self, table: Table) -> Profile {
        let context = Context {
            rows: table.rows - self.invalid_rows,
            is_json: self.is_json,
            has_decimal_commas: self.trackers.iter().any(Tracker::proves_decimal_commas),
        };
        let (mut issues, unused) = (table.issues, Tracker::new(0, None, false));
        let finish = |(number, name): &(usize, String)| {
            self.trackers.get(*number).unwrap_or(&unused).finish(
                name,
                self.expected(name),
                &context,
                &mut issues,
            )
        };
        let mut columns: Vec<ColumnProfile> = table.columns.iter().map(finish).collect();
        let sample = self.sample.into_columns();
        for (column, (number, _)) in
            columns.iter_mut().zip(&table.columns).filter(|(column, _)| !column.masked)
        {
            column.chart =
                sample.get(number).map_or(Vec::new(), |cells| chart::chart(cells, &column.inferred));
        }
        let preview = self.preview.into_iter().map(|(place, mut cells)| {
            let value = |((number, _), column): (&(usize, _), &ColumnProfile)| {
                cells.remove(number).map(|text| if column.masked { MASK.into() } else { text })
            };
            PreviewRow { place, values: table.columns.iter().zip(&columns).map(value).collect() }
        });
        let preview = preview.collect();
        // In a malformed row, a sensitive value may have slid into any column.
        if columns.iter().any(|column| column.masked) {
            self.malformed.iter_mut().for_each(|row| row.values.fill(MASK.into()));
        }
        if let Some(first) = self.malformed.first() {
            let message = format!(
                "{} row(s) are malformed. The first is {}: {}.",
                self.invalid_rows, first.place, first.problem
            );
            issues.push(Issue::new("invalid_rows", message));
        }
        Profile {
            source: table.parsing,
            rows: table.rows,
            invalid_rows: self.invalid_rows,
            key_candidates: columns
                .iter()
                .filter(|column| column.key_candidate)
                .map(|column| column.name.clone())
                .collect(),
            columns,
            malformed: self.malformed,
            preview,
            issues,
            missing_records: table.missing_records,
        }
    }
}

impl Profile {
    /// For a profile that was made without the contract, which alone knows what is sensitive.
    fn all_masked(mut self) -> Self {
        for column in &mut self.columns {
            (column.min, column.max, column.samples, column.masked) = (None, None, Vec::new(), true);
            column.chart.clear();
        }
        self.issues.retain(|issue| issue.column.is_none());
        Self { preview: Vec::new(), malformed: Vec::new(), ..self }
    }

    /// Hides the values of the columns whose names `is_sensitive` picks.
    pub fn mask(&mut self, is_sensitive: impl Fn(&str) -> bool) {
        let hide = |text: &mut String| *text = MASK.into();
        for (index, column) in self.columns.iter_mut().enumerate() {
            if column.masked || !is_sensitive(&column.name) {
                continue;
            }
            column.masked = true;
            column.chart.clear();
            column.samples.iter_mut().chain(&mut column.min).chain(&mut column.max).for_each(hide);
            self.preview.iter_mut().flat_map(|row| &mut row.values[index]).for_each(hide);
            self.malformed.iter_mut().flat_map(|row| &mut row.values).for_each(hide);
            for issue in self.issues.iter_mut().filter(|issue| issue.column.as_ref() == Some(&column.name)) {
                issue.message = "The details are hidden, because the column is sensitive.".into();
            }
        }
    }

    /// Each way in which the file has drifted from `contract`, which it was profiled with.
    pub fn drift(&self, contract: &Contract) -> Vec<String> {
        let names: Vec<&str> = self.columns.iter().map(|column| column.name.as_str()).collect();
        let mut found = structure::differences(contract, &self.source, &names, self.rows > self.invalid_rows);
        let retyped = self.columns.iter().filter_map(|column| {
            Some(format!(
                "column {} has changed its type or format, and {}",
                quoted(&column.name),
                column.drift.as_ref()?
            ))
        });
        found.extend(retyped);
        // Some exporters leave out an empty list, which is harmless unless the file would empty the table.
        if contract.load_strategy == LoadStrategy::Replace {
            found.extend(self.missing_records.clone());
        }
        found
    }

    /// The structure that the file has by itself.
    pub fn structure(&self) -> Structure {
        Structure::new(
            &self.source,
            self.columns.iter().map(|column| (column.name.clone(), column.inferred.kind)),
            &[],
        )
    }
}
