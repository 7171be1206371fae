//! Settles a column's type from all of its values. A type is dropped once values rule it out.

use fleet_model::contract::{Column, DataType};
use fleet_model::names::quoted;

use super::dates::Dates;
use super::numbers::Numbers;
use crate::value::trimmed;
use crate::{Issue, Kind, Place};

/// A type survives this many misfits, only so that the operator can be told about a near miss.
const MISFITS: u32 = 3;

pub enum Verdict {
    /// The column's type and reading options, with its least and greatest value.
    Typed(Box<Column>, Option<[String; 2]>),
    /// The issue's kind, what is in doubt, and the ways to settle it.
    Unsettled(&'static str, &'static str, Vec<Column>),
    No,
}

#[derive(Default)]
struct Trial {
    fits: u64,
    misfits: u32,
    first_misfit: Option<(Place, String)>,
}

impl Trial {
    #[inline]
    fn run(&mut self, place: Place, text: &str, fits: impl FnOnce() -> bool) {
        if self.misfits > MISFITS {
            return;
        }
        if fits() {
            self.fits += 1;
        } else {
            self.misfits += 1;
            self.first_misfit.get_or_insert_with(|| (place, quoted(text)));
        }
    }

    fn passed(&self) -> bool {
        self.misfits == 0 && self.fits > 0
    }

    fn near_miss(&self, what: &str, masked: bool) -> Option<Issue> {
        let (place, value) =
            self.first_misfit.as_ref().filter(|_| self.misfits <= MISFITS && self.fits >= 8)?;
        let value = if masked { crate::MASK } else { value };
        let message =
            format!("Nearly all values are {what}, but {place} has {value}, so the column stays text.");
        Some(Issue::new("mixed_types", message))
    }
}

#[derive(Default)]
pub struct Inference {
    boolean: Trial,
    number: Trial,
    date: Trial,
    numbers: Numbers,
    dates: Dates,
    has_json: bool,
    /// Some value is a number or a boolean by the file's own syntax.
    has_native: bool,
}

/// What inference concluded.
pub struct Inferred {
    pub column: Column,
    pub range: Option<[String; 2]>,
    pub choices: Vec<Column>,
    pub issue: Option<Issue>,
}

impl Inference {
    #[inline]
    pub fn add(&mut self, kind: Kind, text: &str, place: Place) {
        self.has_json |= kind == Kind::Json;
        if self.number.misfits > MISFITS && self.date.misfits > MISFITS && self.boolean.misfits > MISFITS {
            return;
        }
        let text = trimmed(text);
        if text.is_empty() {
            return;
        }
        self.has_native |= matches!(kind, Kind::Number | Kind::Boolean);
        self.boolean
            .run(place, text, || text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false"));
        self.number.run(place, text, || self.numbers.add(text, kind == Kind::Number));
        self.date.run(place, text, || self.dates.add(text, kind != Kind::Text));
    }

    pub fn proves_decimal_commas(&self) -> bool {
        self.number.passed() && self.numbers.proves_decimal_commas()
    }

    /// `quotes_mean_text` is for JSON, where a sender who wanted a number could have written one.
    pub fn settle(&self, quotes_mean_text: bool, file_has_decimal_commas: bool, masked: bool) -> Inferred {
        let plain = |data_type| Verdict::Typed(Box::new(Column::new("", "", data_type)), None);
        let may_be_scalar = self.has_native || !quotes_mean_text;
        let verdict = match () {
            _ if self.has_json => plain(DataType::Json),
            _ if self.boolean.passed() && may_be_scalar => plain(DataType::Boolean),
            _ if self.number.passed() => match self.numbers.settle(file_has_decimal_commas) {
                Verdict::Typed(column, _) if !may_be_scalar => Verdict::Unsettled(
                    "quoted_numbers",
                    "The values look like numbers, but are in quotes",
                    vec![*column],
                ),
                verdict => verdict,
            },
            _ if self.date.passed() => self.dates.settle(),
            _ => Verdict::No,
        };
        let text = Inferred { column: Column::default(), range: None, choices: Vec::new(), issue: None };
        match verdict {
            Verdict::Typed(column, range) => Inferred { column: *column, range, ..text },
            Verdict::Unsettled(kind, doubt, choices) => {
                let mut issue = Issue::new(kind, format!("{doubt}, so the column stays text."));
                issue.choices = choices.iter().map(settings).collect();
                Inferred { choices, issue: Some(issue), ..text }
            }
            Verdict::No => {
                let issue = self
                    .number
                    .near_miss("numbers", masked)
                    .or_else(|| self.date.near_miss("dates or times", masked));
                Inferred { issue, ..text }
            }
        }
    }
}

/// A column's type and reading options alone.
fn settings(column: &Column) -> serde_json::Value {
    let mut json = serde_json::to_value(column).unwrap_or_default();
    if let Some(fields) = json.as_object_mut() {
        fields.retain(|name, _| !["source_name", "target_name", "required"].contains(&name.as_str()));
    }
    json
}
