//! Gathers the statistics of one column, cell by cell.

use fleet_formats::{Issue, Kind, Place};
use fleet_model::contract::{Column, DataType};
use fleet_model::names::shortened;

use super::distinct::DistinctCounter;
use super::infer::{FileContext, Inference, Inferred};
use super::personal::{PersonalDataDetector, PersonalKind};
use super::probe::ContractProbe;
use super::range::LengthRange;
use super::report::{ColumnProfile, Unconverted};
use super::uniqueness::{HashBudget, Uniqueness};
use crate::MASK;

const MAX_SAMPLES: usize = 5;
const MAX_SHOWN_CHARS: usize = 100;
const MAX_BROKEN_CELL_CHARS: usize = 60;

/// Columns after this many keep fewer hashes, so that the tables of a very wide file stay in the cache.
const LEADING_COLUMNS: usize = 100;
const LEADING_COLUMN_HASHES: usize = 1700;
const LATER_COLUMN_HASHES: usize = 200;

/// A cell that holds an error, such as `#DIV/0!`, or a formula that was never calculated.
struct BrokenCell {
    place: Place,
    text: String,
}

pub struct ColumnTracker {
    values: u64,
    broken: u64,
    first_broken: Option<BrokenCell>,
    /// The lengths are counted in characters.
    lengths: LengthRange,
    distinct: DistinctCounter,
    uniqueness: Uniqueness,
    samples: Vec<String>,
    inference: Inference,
    personal_data: PersonalDataDetector,
    /// The probe is present only while no value has converted under the contract.
    probe: Option<Box<ContractProbe>>,
}

impl ColumnTracker {
    pub fn new(column_number: usize, probe: Option<Box<ContractProbe>>) -> Self {
        let max_hashes =
            if column_number < LEADING_COLUMNS { LEADING_COLUMN_HASHES } else { LATER_COLUMN_HASHES };
        Self {
            values: 0,
            broken: 0,
            first_broken: None,
            lengths: LengthRange::default(),
            distinct: DistinctCounter::new(max_hashes),
            uniqueness: Uniqueness::new(),
            samples: Vec::new(),
            inference: Inference::default(),
            personal_data: PersonalDataDetector::default(),
            probe,
        }
    }

    #[inline]
    pub fn add(&mut self, kind: Kind, text: &str, place: Place, budget: &mut HashBudget) {
        if kind == Kind::Broken {
            self.add_broken(text, place);
            return;
        }

        self.values += 1;
        self.uniqueness.add(text, budget);
        if let Some(probe) = &mut self.probe
            && probe.try_convert(kind, text)
        {
            self.probe = None;
        }

        // A known repeat is skipped, so the samples and tallies below count distinct values.
        let may_be_new = self.distinct.add(kind, text);
        if !may_be_new {
            return;
        }

        let length = if text.is_ascii() { text.len() } else { text.chars().count() };
        self.lengths.add(length);
        if self.samples.len() < MAX_SAMPLES {
            self.samples.push(shortened(text, MAX_SHOWN_CHARS));
        }
        self.personal_data.add(text);
        self.inference.add(kind, text, place);
    }

    fn add_broken(&mut self, text: &str, place: Place) {
        self.broken += 1;
        if self.first_broken.is_none() {
            self.first_broken = Some(BrokenCell { place, text: shortened(text, MAX_BROKEN_CELL_CHARS) });
        }
    }

    /// Whether the column holds numbers that can only be read with a decimal comma.
    pub fn proves_decimal_commas(&self) -> bool {
        self.inference.proves_decimal_commas()
    }

    /// Describes the column without its chart, and adds its issues to `issues`.
    pub fn finish(
        &self,
        name: &str,
        contract_column: Option<&Column>,
        file: &FileContext,
        issues: &mut Vec<Issue>,
    ) -> ColumnProfile {
        let personal_kind = self.personal_data.kind(name);
        let masked = match contract_column {
            Some(column) => column.sensitive,
            None => personal_kind.is_some(),
        };
        let inferred = self.inference.settle(file, masked);
        for issue in self.issues(&inferred, personal_kind, masked) {
            issues.push(issue.about(name));
        }

        let data_type = inferred.column.data_type();
        ColumnProfile {
            name: name.to_owned(),
            data_type,
            values: self.values,
            nulls: file.well_formed_rows - self.values - self.broken,
            broken: self.broken,
            distinct: self.distinct.count().min(self.values),
            distinct_is_exact: self.distinct.is_exact(),
            min: inferred.range.as_ref().map(|range| shown(&range.min, masked)),
            max: inferred.range.as_ref().map(|range| shown(&range.max, masked)),
            min_length: self.lengths.min(),
            max_length: self.lengths.max(),
            samples: self.samples.iter().map(|sample| shown(sample, masked)).collect(),
            chart: Vec::new(),
            date_formats: inferred.date_formats(),
            looks_personal: personal_kind.map(PersonalKind::name),
            masked,
            key_candidate: self.is_key_candidate(data_type, file),
            inferred: inferred.column,
            choices: inferred.choices,
            unconverted: self.unconverted(masked),
        }
    }

    fn issues(&self, inferred: &Inferred, personal_kind: Option<PersonalKind>, masked: bool) -> Vec<Issue> {
        let mut issues = Vec::new();
        if let Some(issue) = &inferred.issue {
            issues.push(issue.clone());
        }
        if let Some(kind) = personal_kind {
            issues.push(Issue::new("personal_data", format!("Looks like personal data: {}.", kind.name())));
        }
        if let Some(BrokenCell { place, text }) = &self.first_broken {
            let text = shown(text, masked);
            let message = format!("{} cell(s) hold no usable value: {place} has {text}.", self.broken);
            issues.push(Issue::new("broken_cells", message));
        }
        issues
    }

    fn is_key_candidate(&self, data_type: DataType, file: &FileContext) -> bool {
        let has_key_type =
            matches!(data_type, DataType::String | DataType::Integer | DataType::Date | DataType::Timestamp);
        let is_always_filled = self.values == file.well_formed_rows;
        has_key_type && is_always_filled && self.values > 1 && self.uniqueness.is_proven()
    }

    fn unconverted(&self, masked: bool) -> Option<Unconverted> {
        let mut unconverted = self.probe.as_ref()?.unconverted()?.clone();
        unconverted.first_value = shown(&unconverted.first_value, masked);
        Some(unconverted)
    }
}

/// A value as the profile may show it.
fn shown(text: &str, masked: bool) -> String {
    if masked { MASK.to_owned() } else { shortened(text, MAX_SHOWN_CHARS) }
}
