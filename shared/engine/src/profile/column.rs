//! Gathers the statistics of one column, part by part.

use fleet_formats::{Issue, Kind, Place, RowChunk};
use fleet_model::contract::{Column, DataType};
use fleet_model::names::shortened;

use super::counted_times;
use super::distinct::{DistinctCounter, Novelty, hash_of};
use super::infer::{FileContext, Inference, Inferred};
use super::personal::{PersonalDataDetector, PersonalKind};
use super::probe::ContractProbe;
use super::range::LengthRange;
use super::report::{ColumnProfile, Unconverted};
use super::scan::ColumnScan;
use super::uniqueness::Uniqueness;
use crate::MASK;

const MAX_SAMPLES: usize = 5;
const MAX_SHOWN_CHARS: usize = 100;
const MAX_BROKEN_CELL_CHARS: usize = 60;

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
    pub uniqueness: Uniqueness,
    samples: Vec<String>,
    inference: Inference,
    /// A malformed row has a list here. Its values count for nothing, but only a `json` column keeps it in one cell.
    pub has_json_in_malformed_row: bool,
    personal_data: PersonalDataDetector,
    /// The probe is present only while no value has converted under the contract.
    probe: Option<Box<ContractProbe>>,
}

impl ColumnTracker {
    pub fn new(column_number: usize, probe: Option<Box<ContractProbe>>) -> Self {
        Self {
            values: 0,
            broken: 0,
            first_broken: None,
            lengths: LengthRange::default(),
            distinct: DistinctCounter::for_column(column_number),
            uniqueness: Uniqueness::new(),
            samples: Vec::new(),
            inference: Inference::default(),
            has_json_in_malformed_row: false,
            personal_data: PersonalDataDetector::default(),
            probe,
        }
    }

    /// Adds the part that comes next in the file. `scan` is what a worker found in this `column` of it.
    pub fn add(&mut self, chunk: &RowChunk, column: usize, scan: ColumnScan) {
        self.values += scan.values;
        self.lengths.include(scan.lengths);
        for (hash, text) in scan.new_values {
            // A counter holds more values than the samples and the detector need, so those see each value once.
            if self.distinct.add(hash) == Novelty::New {
                if self.samples.len() < MAX_SAMPLES {
                    self.samples.push(shortened(text, MAX_SHOWN_CHARS));
                }
                self.personal_data.add(text);
            }
        }

        if self.broken == 0 && scan.broken > 0 {
            let first = chunk.column(column).find(|&(_, kind, _)| kind == Kind::Broken);
            self.first_broken = first.map(|(row, _, text)| BrokenCell {
                place: chunk.row(row).place,
                text: shortened(text, MAX_BROKEN_CELL_CHARS),
            });
        }
        self.broken += scan.broken;

        let values = chunk.column(column).filter(|&(_, kind, _)| kind != Kind::Broken);
        self.probe.take_if(|probe| values.clone().any(|(_, kind, text)| probe.try_convert(kind, text)));
        self.inference.merge(scan.inference, |inference| {
            for (row, kind, text) in values {
                inference.add(kind, text, hash_of(kind, text), || chunk.row(row).place);
            }
        });
    }

    /// Whether the column holds numbers that can only be read with a decimal comma.
    pub fn proves_decimal_commas(&self) -> bool {
        self.inference.proves_decimal_commas()
    }

    /// Describes the column without its chart, and adds its issues to `issues`. `own_type` is the one that the file
    /// itself gives it.
    pub fn finish(
        &self,
        number: usize,
        name: &str,
        own_type: Option<DataType>,
        contract_column: Option<&Column>,
        file: &FileContext,
        issues: &mut Vec<Issue>,
    ) -> ColumnProfile {
        let personal_kind = self.personal_data.kind(name);
        let masked = match contract_column {
            Some(column) => column.sensitive,
            None => personal_kind.is_some(),
        };
        let inferred = if self.has_json_in_malformed_row {
            Inferred { column: Column::new("", "", DataType::Json), ..Inferred::default() }
        } else {
            self.inference.settle(file, masked).overruled_by(own_type, self.values > 0)
        };
        for issue in self.issues(&inferred, personal_kind, masked) {
            issues.push(issue.about(name));
        }
        if contract_column.is_none() {
            issues.extend(counted_times::issue(name, &inferred).map(|issue| issue.about(name)));
        }

        let data_type = inferred.column.data_type();
        ColumnProfile {
            name: name.to_owned(),
            number,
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
            nearest_type: inferred.nearest_type,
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
