//! What one column's values add up to.

use fleet_model::contract::{Column, DataType};
use fleet_model::names::shortened;
use serde::Serialize;

use super::distinct::Distinct;
use super::infer::Inference;
use super::personal::Personal;
use super::uniqueness::{HashBudget, Uniqueness};
use crate::value::{Converter, Value};
use crate::{Issue, Kind, MASK, Place};

const SAMPLES: usize = 5;
/// With this many values and none that converts, a column has drifted. Fewer are bad rows.
const DRIFT_VALUES: u64 = 10;

/// A column of `data-profile.json`.
#[derive(Debug, Clone, Serialize)]
pub struct ColumnProfile {
    pub name: String,
    #[serde(rename = "type", serialize_with = "spelled")]
    pub data_type: DataType,
    pub values: u64,
    pub nulls: u64,
    /// Error cells, and formulas that were never calculated.
    pub broken: u64,
    pub distinct: u64,
    pub distinct_is_exact: bool,
    pub min: Option<String>,
    pub max: Option<String>,
    pub min_length: usize,
    pub max_length: usize,
    pub samples: Vec<String>,
    /// Empty for a masked column.
    pub chart: Vec<super::chart::Bar>,
    pub date_formats: Vec<String>,
    pub looks_personal: Option<&'static str>,
    pub masked: bool,
    pub key_candidate: bool,
    /// The type and reading options that fit every value.
    #[serde(skip)]
    pub inferred: Column,
    /// Types that would fit too, where the values cannot settle it.
    #[serde(skip)]
    pub choices: Vec<Column>,
    /// How the values differ from the contract's type or format, if none of them fits it.
    #[serde(skip)]
    pub drift: Option<String>,
}

fn spelled<S: serde::Serializer>(data_type: &DataType, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(data_type)
}

/// Tries the contract's column on each value until one converts.
struct Probe {
    converter: Converter,
    failures: u64,
    first: Option<(String, String)>,
}

pub struct Tracker {
    values: u64,
    broken: u64,
    first_broken: Option<(Place, String)>,
    lengths: (usize, usize),
    distinct: Distinct,
    uniqueness: Uniqueness,
    samples: Vec<String>,
    inference: Inference,
    personal: Personal,
    probe: Option<Box<Probe>>,
}

/// What the rest of the file says about reading a column.
pub struct Context {
    pub rows: u64,
    pub is_json: bool,
    pub has_decimal_commas: bool,
}

impl Tracker {
    pub fn new(number: usize, expected: Option<&Column>, is_json: bool) -> Self {
        let probe = |column| {
            Box::new(Probe { converter: Converter::compile(column, is_json).0, failures: 0, first: None })
        };
        Self {
            values: 0,
            broken: 0,
            first_broken: None,
            lengths: (usize::MAX, 0),
            // A very wide file gets smaller samples, so that all of them stay in the cache.
            distinct: Distinct::new(if number < 100 { 1700 } else { 200 }),
            uniqueness: Uniqueness::new(),
            samples: Vec::new(),
            inference: Inference::default(),
            personal: Personal::default(),
            probe: expected
                .filter(|column| !column.ignore && column.data_type() != DataType::String)
                .map(probe),
        }
    }

    #[inline]
    pub fn add(&mut self, kind: Kind, text: &str, place: Place, budget: &mut HashBudget) {
        if kind == Kind::Broken {
            self.broken += 1;
            self.first_broken.get_or_insert_with(|| (place, shortened(text, 60)));
            return;
        }
        self.values += 1;
        self.uniqueness.add(text, budget);
        if self.probe.is_some() {
            self.try_contract(kind, text);
        }
        // A repeated value can teach nothing more.
        if !self.distinct.add(text, kind as u64) {
            return;
        }
        let length = if text.is_ascii() { text.len() } else { text.chars().count() };
        self.lengths = (self.lengths.0.min(length), self.lengths.1.max(length));
        if self.samples.len() < SAMPLES {
            self.samples.push(shortened(text, 100));
        }
        self.personal.add(text);
        self.inference.add(kind, text, place);
    }

    fn try_contract(&mut self, kind: Kind, text: &str) {
        let Some(probe) = &mut self.probe else { return };
        match probe.converter.convert(kind, text) {
            Ok(Value::Null) => {}
            Ok(_) => self.probe = None,
            Err(breach) => {
                probe.failures += 1;
                probe.first.get_or_insert_with(|| (fleet_model::names::quoted(text), breach.expected));
            }
        }
    }

    pub fn proves_decimal_commas(&self) -> bool {
        self.inference.proves_decimal_commas()
    }

    pub fn finish(
        &self,
        name: &str,
        expected: Option<&Column>,
        context: &Context,
        issues: &mut Vec<Issue>,
    ) -> ColumnProfile {
        let looks_personal = self.personal.kind(name);
        let masked = expected.map_or(looks_personal.is_some(), |column| column.sensitive);
        let mask = |text: &String| if masked { MASK.to_owned() } else { shortened(text, 100) };
        let inferred = self.inference.settle(context.is_json, context.has_decimal_commas, masked);
        let mut own: Vec<Issue> = inferred.issue.into_iter().collect();
        own.extend(
            looks_personal
                .map(|kind| Issue::new("personal_data", format!("Looks like personal data: {kind}."))),
        );
        own.extend(self.first_broken.as_ref().map(|(place, text)| {
            Issue::new(
                "broken_cells",
                format!("{} cell(s) hold no usable value: {place} has {}.", self.broken, mask(text)),
            )
        }));
        issues.extend(own.into_iter().map(|issue| issue.about(name)));

        let data_type = inferred.column.data_type();
        let can_be_key =
            matches!(data_type, DataType::String | DataType::Integer | DataType::Date | DataType::Timestamp);
        let [min, max] = inferred.range.map_or([None, None], |ends| ends.map(|end| Some(mask(&end))));
        let drifted = self.probe.as_ref().filter(|probe| probe.failures >= DRIFT_VALUES);
        ColumnProfile {
            name: name.to_owned(),
            data_type,
            values: self.values,
            nulls: context.rows - self.values - self.broken,
            broken: self.broken,
            distinct: self.distinct.count().min(self.values),
            distinct_is_exact: self.distinct.is_exact(),
            min,
            max,
            min_length: self.lengths.0.min(self.lengths.1),
            max_length: self.lengths.1,
            samples: self.samples.iter().map(mask).collect(),
            chart: Vec::new(),
            date_formats: inferred
                .choices
                .iter()
                .chain([&inferred.column])
                .flat_map(|c| c.formats.clone())
                .collect(),
            looks_personal,
            masked,
            key_candidate: can_be_key
                && self.values == context.rows
                && self.values > 1
                && self.uniqueness.is_proven(),
            inferred: inferred.column,
            choices: inferred.choices,
            drift: drifted.and_then(|probe| probe.first.as_ref()).map(|(value, expected)| {
                format!("none of its values fits: the first is {} (expected {expected})", mask(value))
            }),
        }
    }
}
