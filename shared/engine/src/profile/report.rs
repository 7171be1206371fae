//! The finished profile of a file, as `data-profile.json` stores it, and the masking of its values.

use fleet_formats::{Issue, Place, RowLayout};
use fleet_model::Parsing;
use fleet_model::contract::{Column, DataType};
use fleet_model::structure::Structure;
use serde::Serialize;

use super::chart::Bar;
use super::total_signs::TotalSigns;
use crate::MASK;

/// What a file holds, worked out from all of its rows.
#[derive(Debug, Clone, Serialize)]
pub struct Profile {
    /// How the file was read.
    pub source: Parsing,
    /// Which rows of a CSV file or a worksheet are what.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<RowLayout>,
    /// The number of rows, including the malformed ones.
    pub rows: u64,
    /// The number of malformed rows.
    pub invalid_rows: u64,
    /// The names of the columns that could be the primary key.
    pub key_candidates: Vec<String>,
    pub columns: Vec<ColumnProfile>,
    /// The first malformed rows.
    pub malformed: Vec<Malformed>,
    /// The first well-formed rows.
    #[serde(skip)]
    pub preview: Vec<PreviewRow>,
    #[serde(skip)]
    pub issues: Vec<Issue>,
    /// For a JSON or XML document without records, how it differs from one that holds an empty list.
    #[serde(skip)]
    pub(crate) missing_records: Option<String>,
    /// The issues that the values gave rise to, and that the sender is told of as well.
    #[serde(skip)]
    pub warnings: Vec<Issue>,
    #[serde(skip)]
    pub(super) total_signs: TotalSigns,
}

/// A column of `data-profile.json`.
#[derive(Debug, Clone, Serialize)]
pub struct ColumnProfile {
    pub name: String,
    /// The number that the column's cells carry.
    #[serde(skip)]
    pub(super) number: usize,
    #[serde(rename = "type", serialize_with = "serialize_as_text")]
    pub data_type: DataType,
    /// The number of cells that hold a value.
    pub values: u64,
    pub nulls: u64,
    /// The number of error cells and of formulas that were never calculated.
    pub broken: u64,
    pub distinct: u64,
    pub distinct_is_exact: bool,
    pub min: Option<String>,
    pub max: Option<String>,
    pub min_length: usize,
    pub max_length: usize,
    pub samples: Vec<String>,
    /// How the values are spread. A masked column has no chart.
    pub chart: Vec<Bar>,
    pub date_formats: Vec<String>,
    /// The kind of personal data that the values resemble, such as `email`.
    pub looks_personal: Option<&'static str>,
    pub masked: bool,
    pub key_candidate: bool,
    /// The type and reading options that fit every value.
    #[serde(skip)]
    pub inferred: Column,
    /// The other types that would fit, where the values cannot settle the type.
    #[serde(skip)]
    pub choices: Vec<Column>,
    /// For a column that stays text, the type that several of its values fit.
    #[serde(skip)]
    pub nearest_type: Option<Column>,
    /// The values that the contract's column refused. This is absent as soon as one value converts.
    #[serde(skip)]
    pub unconverted: Option<Unconverted>,
}

/// The values of a column of which none converts to the contract's type and format.
#[derive(Debug, Clone)]
pub struct Unconverted {
    pub count: u64,
    /// The first of the values, quoted or masked for use in a message.
    pub first_value: String,
    /// What the contract expected in place of the first value.
    pub expected: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct PreviewRow {
    #[serde(flatten)]
    pub place: Place,
    /// One entry for each column of the profile.
    pub values: Vec<Option<String>>,
}

/// A row that cannot be divided among the columns, such as one with too many fields.
#[derive(Debug, Clone, Serialize)]
pub struct Malformed {
    #[serde(flatten)]
    pub place: Place,
    pub problem: String,
    pub values: Vec<String>,
}

fn serialize_as_text<S: serde::Serializer>(data_type: &DataType, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(data_type)
}

impl Profile {
    /// The structure that the file has by itself, whatever a contract says.
    pub fn structure(&self) -> Structure {
        let columns = self.columns.iter().map(|column| (column.name.clone(), column.inferred.kind));
        Structure::new(&self.source, columns, &[])
    }

    /// Hides the values of the columns whose names `is_sensitive` picks.
    pub fn mask(&mut self, is_sensitive: impl Fn(&str) -> bool) {
        for index in 0..self.columns.len() {
            let column = &self.columns[index];
            if !column.masked && is_sensitive(&column.name) {
                self.mask_column(index);
            }
        }
    }

    fn mask_column(&mut self, index: usize) {
        self.columns[index].mask();
        self.mask_malformed_rows();
        for row in &mut self.preview {
            mask_if_present(&mut row.values[index]);
        }

        let name = &self.columns[index].name;
        for issue in &mut self.issues {
            if issue.column.as_ref() == Some(name) {
                issue.message = "The details are hidden, because the column is sensitive.".into();
                issue.choices.retain(|choice| choice.get("null_values").is_none());
            }
        }
    }

    /// Hides every value of the malformed rows, since a sensitive value may have slid into any column.
    pub(super) fn mask_malformed_rows(&mut self) {
        for row in &mut self.malformed {
            row.values.fill(MASK.into());
        }
    }

    /// Removes everything that could show a value, and keeps the names, types and counts.
    pub(super) fn remove_all_values(&mut self) {
        for column in &mut self.columns {
            column.masked = true;
            column.min = None;
            column.max = None;
            column.samples.clear();
            column.chart.clear();
        }
        self.issues.retain(|issue| issue.column.is_none());
        self.preview.clear();
        self.malformed.clear();
    }
}

impl ColumnProfile {
    /// The share of the column's cells that are empty, rounded down.
    pub fn percent_empty(&self) -> u8 {
        (self.nulls * 100 / (self.nulls + self.values).max(1)) as u8
    }

    fn mask(&mut self) {
        self.masked = true;
        self.chart.clear();
        self.samples.fill(MASK.into());
        mask_if_present(&mut self.min);
        mask_if_present(&mut self.max);
    }
}

fn mask_if_present(value: &mut Option<String>) {
    if let Some(text) = value {
        *text = MASK.into();
    }
}
