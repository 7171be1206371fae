//! Turns a cell into its column's type, whole or not at all.

use std::borrow::Cow;
use std::collections::HashMap;

use fleet_model::contract::{Case, Column, DataType};
use fleet_model::limits;
use fleet_model::names::quoted;
use jiff::civil::Time;
use jiff::tz::TimeZone;

use super::number::{Decimal, Grouping, Number, Style, group_class};
use super::pattern::{Moment, Pattern, parse_iso};
use super::rules::Rules;
use super::{Value, temporal, write_string};
use crate::Kind;

/// Why a cell cannot be accepted. It reads `"value" {problem} (expected {expected})`.
#[derive(Debug, Clone, PartialEq)]
pub struct Breach {
    pub rule: &'static str,
    pub problem: Cow<'static, str>,
    pub expected: String,
}

pub type Converted<'a> = Result<Value<'a>, Box<Breach>>;

#[cold]
pub fn breach<T>(
    rule: &'static str,
    problem: impl Into<Cow<'static, str>>,
    expected: impl Into<String>,
) -> Result<T, Box<Breach>> {
    Err(Box::new(Breach { rule, problem: problem.into(), expected: expected.into() }))
}

pub struct Converter {
    pub(super) column: Column,
    pub(super) data_type: DataType,
    /// In JSON a string is a string, even in a `json` column.
    from_json: bool,
    pub(super) has_hints: bool,
    pub(super) formats: Vec<Pattern>,
    pub(super) style: Style,
    /// The least number of units that a decimal cannot hold.
    pub(super) too_many_units: u128,
    pub(super) zone: Option<TimeZone>,
    mapped: HashMap<String, Value<'static>>,
    default: Value<'static>,
    rules: Option<Rules>,
}

impl Converter {
    /// The converter for all that is sound in `column`, and a fault for the rest.
    pub fn compile(column: &Column, from_json: bool) -> (Self, Vec<String>) {
        let mut faults = Vec::new();
        let grouping = column.thousands_separator.and_then(group_class);
        let mark = column.decimal_separator.unwrap_or(if grouping == Some('.') { ',' } else { '.' });
        let zone = column.time_zone.as_deref().and_then(|name| {
            let unknown =
                |_: &_| faults.push(format!("`time_zone` {} is not a zone like Europe/Oslo", quoted(name)));
            TimeZone::get(name).inspect_err(unknown).ok()
        });
        let mut converter = Self {
            column: column.clone(),
            data_type: column.data_type(),
            from_json,
            has_hints: column.trim
                || column.case.is_some()
                || !column.null_values.is_empty()
                || !column.value_map.is_empty(),
            formats: compile_formats(column, &mut faults),
            style: Style { mark: mark as u8, grouping: grouping.map_or(Grouping::None, Grouping::By) },
            too_many_units: 10_u128.pow(column.precision.unwrap_or(38).min(38).into()),
            zone,
            mapped: HashMap::new(),
            default: Value::Null,
            rules: None,
        };
        converter.rules = Rules::compile(column, &converter, &mut faults);
        let mut stand_in = |option: &str, json: &serde_json::Value| {
            let value = converter.literal(option, json, &mut faults);
            if let Err(breach) = converter.check(&value) {
                faults.push(format!("`{option}`: {json} {}", breach.problem));
            }
            value
        };
        let mapped =
            column.value_map.iter().map(|(from, to)| (from.clone(), stand_in("value_map", to))).collect();
        let default = column.default.as_ref().map_or(Value::Null, |json| stand_in("default", json));
        (Self { mapped, default, ..converter }, faults)
    }

    /// A value that the contract itself gives, in the standard spelling or in the column's own.
    pub(super) fn literal(
        &self,
        option: &str,
        json: &serde_json::Value,
        faults: &mut Vec<String>,
    ) -> Value<'static> {
        let (kind, text) = match json {
            serde_json::Value::Null => return Value::Null,
            _ if self.data_type == DataType::Json => (Kind::Json, json.to_string()),
            serde_json::Value::String(text)
                if self.column.kind.is_temporal() && parse_iso(text).is_some() =>
            {
                (Kind::Timestamp, text.clone())
            }
            serde_json::Value::String(text) => (Kind::Text, text.clone()),
            serde_json::Value::Number(number) => (Kind::Number, number.to_string()),
            serde_json::Value::Bool(flag) => (Kind::Boolean, flag.to_string()),
            nested => (Kind::Json, nested.to_string()),
        };
        match self.read(kind, &text) {
            Ok(value) => value.into_owned(),
            Err(breach) => {
                faults.push(format!("`{option}`: {json} {} (expected {})", breach.problem, breach.expected));
                Value::Null
            }
        }
    }

    /// What an empty cell stands for.
    pub fn default(&self) -> &Value<'static> {
        &self.default
    }

    /// The cell's value, after the column's hints and before its rules.
    #[inline]
    pub fn convert<'a>(&self, kind: Kind, text: &'a str) -> Converted<'a> {
        if self.has_hints { self.convert_with_hints(kind, text) } else { self.read(kind, text) }
    }

    /// The same for a value in raw or in the warehouse. Its JSON was accepted once, and is not judged again.
    pub fn convert_stored<'a>(&self, kind: Kind, text: &'a str) -> Converted<'a> {
        match self.data_type {
            DataType::Json if kind != Kind::Text => fit_text(text).map(|()| Value::Json(text.into())),
            _ => self.convert(kind, text),
        }
    }

    pub fn has_rules(&self) -> bool {
        self.rules.is_some()
    }

    #[inline]
    pub fn check(&self, value: &Value) -> Result<(), Box<Breach>> {
        self.rules.as_ref().map_or(Ok(()), |rules| rules.check(value))
    }

    fn convert_with_hints<'a>(&self, kind: Kind, text: &'a str) -> Converted<'a> {
        let trims = self.column.trim || self.data_type != DataType::String;
        let text = if trims { text.trim() } else { text };
        let cased: Cow<str> = match self.column.case {
            Some(Case::Upper) if kind == Kind::Text => text.to_uppercase().into(),
            Some(Case::Lower) if kind == Kind::Text => text.to_lowercase().into(),
            _ => text.into(),
        };
        if text.is_empty() || self.column.null_values.iter().any(|null| null == text || *null == cased) {
            return Ok(Value::Null);
        }
        match (self.mapped.get(&*cased).or_else(|| self.mapped.get(text)), cased) {
            (Some(value), _) => Ok(value.clone()),
            (None, Cow::Borrowed(text)) => self.read(kind, text),
            (None, Cow::Owned(text)) => self.read(kind, &text).map(Value::into_owned),
        }
    }

    #[inline]
    fn read<'a>(&self, kind: Kind, text: &'a str) -> Converted<'a> {
        if kind == Kind::Broken {
            return breach("type", "is not a value", "a value, or an empty cell");
        }
        match self.data_type {
            DataType::String => fit_text(text).map(|()| Value::Text(text.into())),
            DataType::Json => self.read_json(kind, text),
            data_type => match (trimmed(text), data_type) {
                ("", _) => Ok(Value::Null),
                (text, DataType::Boolean) => self.read_boolean(kind, text),
                (text, DataType::Date | DataType::Time | DataType::Timestamp) => {
                    self.read_temporal(kind, text)
                }
                (text, _) => self.read_number(kind, text),
            },
        }
    }

    fn read_json<'a>(&self, kind: Kind, text: &'a str) -> Converted<'a> {
        let json: Cow<str> = match kind {
            Kind::Json | Kind::Number | Kind::Boolean => text.into(),
            Kind::Text if !self.from_json => match crate::read::compact_json(text) {
                Some(json) if json == "null" => return Ok(Value::Null),
                Some(json) => json.into(),
                None => return breach("type", "is not JSON", "a JSON value"),
            },
            _ => {
                let mut json = Vec::new();
                write_string(text, &mut json);
                String::from_utf8_lossy(&json).into_owned().into()
            }
        };
        if crate::read::scan::has_lone_surrogate(&json) {
            return breach(
                "type",
                "holds half of a surrogate pair",
                "JSON whose strings are whole characters",
            );
        }
        fit_text(&json).map(|()| Value::Json(json))
    }

    #[inline]
    fn read_boolean(&self, kind: Kind, text: &str) -> Converted<'static> {
        let Column { true_values, false_values, .. } = &self.column;
        for (listed, word, value) in [(true_values, "true", true), (false_values, "false", false)] {
            let is_standard = (listed.is_empty() || kind == Kind::Boolean) && text.eq_ignore_ascii_case(word);
            if is_standard || listed.iter().any(|known| known.to_lowercase() == text.to_lowercase()) {
                return Ok(Value::Boolean(value));
            }
        }
        let words =
            |listed: &[String], word: &str| if listed.is_empty() { word.into() } else { listed.join(", ") };
        breach(
            "type",
            "is not a boolean",
            format!("{} or {}", words(true_values, "true"), words(false_values, "false")),
        )
    }

    #[inline]
    fn read_number(&self, kind: Kind, text: &str) -> Converted<'static> {
        let Some(number) = Number::parse(text, if kind == Kind::Number { Style::PLAIN } else { self.style })
        else {
            return breach("type", "is not a number", self.number_example());
        };
        if number.is_padded && !self.column.allow_leading_zeros {
            return breach("type", "would lose its leading zero or plus sign", self.number_example());
        }
        if number.is_bare_exponent && kind == Kind::Text && self.data_type != DataType::Float {
            return breach("type", "looks like a code, not a number", self.number_example());
        }
        match self.data_type {
            DataType::Decimal { precision, scale } => match Decimal::new(number, scale) {
                Some(value) if value.units.unsigned_abs() < self.too_many_units => Ok(Value::Decimal(value)),
                _ if number.trimmed().scale > scale.into() => {
                    breach("scale", "would have to be rounded", format!("at most {scale} decimal places"))
                }
                _ => breach(
                    "precision",
                    "is too large",
                    format!("at most {} whole digits", precision.saturating_sub(scale)),
                ),
            },
            DataType::Float => match number.float() {
                Some(value) => Ok(Value::Float(value)),
                None => breach("precision", "would have to be rounded", "a 64-bit float, of about 15 digits"),
            },
            _ => match number.integer() {
                Some(value) => Ok(Value::Integer(value)),
                None if number.trimmed().scale > 0 => {
                    breach("type", "is not a whole number", self.number_example())
                }
                None => breach("precision", "is too large", "a whole number within 64 bits"),
            },
        }
    }

    fn number_example(&self) -> String {
        let group = if let Grouping::By(c) = self.style.grouping { c.to_string() } else { String::new() };
        match self.data_type {
            DataType::Integer => format!("a whole number like 1{group}234"),
            _ => format!("a number like 1{group}234{}5", char::from(self.style.mark)),
        }
    }

    #[inline]
    fn read_temporal(&self, kind: Kind, text: &str) -> Converted<'static> {
        let moment = match kind {
            Kind::Text | Kind::Number if !self.formats.is_empty() => {
                self.formats.iter().find_map(|format| format.parse(text))
            }
            _ => parse_iso(text),
        };
        match (self.data_type, moment) {
            (DataType::Date, Some(Moment { date: Some(date), time, offset })) => {
                if time.is_some_and(|time| time != Time::midnight())
                    || offset.is_some_and(|offset| offset != 0)
                {
                    return breach(
                        "type",
                        "has a time or a zone, which a date would lose",
                        self.expected_formats(),
                    );
                }
                Ok(Value::Date(date))
            }
            (DataType::Time, Some(Moment { date: None, time: Some(time), offset: None | Some(0) })) => {
                Ok(Value::Time(time))
            }
            (DataType::Timestamp, Some(Moment { date: Some(date), time, offset })) => {
                match temporal::to_utc(
                    date.to_datetime(time.unwrap_or(Time::midnight())),
                    offset,
                    self.zone.as_ref(),
                ) {
                    Ok(utc) => Ok(Value::Timestamp(utc)),
                    Err(problem) => breach("time_zone", problem, "a time with its offset, such as +01:00"),
                }
            }
            (data_type, _) => breach("type", format!("is not a {data_type}"), self.expected_formats()),
        }
    }

    fn expected_formats(&self) -> String {
        match self.data_type {
            _ if !self.formats.is_empty() => self.column.formats.join(" or "),
            DataType::Date => "yyyy-MM-dd".into(),
            DataType::Time => "HH:mm:ss, with up to six decimals".into(),
            _ => "yyyy-MM-ddTHH:mm:ss, with up to six decimals and an optional offset".into(),
        }
    }
}

/// `text` without white space at its ends. Nearly every value has none.
#[inline]
pub fn trimmed(text: &str) -> &str {
    let is_plain = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_plain(text.as_bytes().first()) && is_plain(text.as_bytes().last()) { text } else { text.trim() }
}

#[inline]
fn fit_text(text: &str) -> Result<(), Box<Breach>> {
    if text.len() > limits::TEXT_BYTES {
        let problem = format!("is {} bytes long", text.len());
        return breach(
            "max_length",
            problem,
            format!("at most {}, the warehouse's limit", limits::TEXT_BYTES),
        );
    }
    if crate::read::first_special(text.as_bytes()).is_some_and(|at| text.as_bytes()[at..].contains(&0)) {
        return breach(
            "type",
            "holds a NUL character, at which the warehouse would cut it",
            "text without one",
        );
    }
    Ok(())
}

fn compile_formats(column: &Column, faults: &mut Vec<String>) -> Vec<Pattern> {
    let mut compiled: Vec<Pattern> = Vec::new();
    for format in &column.formats {
        let fault = match Pattern::compile(format) {
            Err(fault) => fault,
            Ok(pattern)
                if column.kind.is_temporal()
                    && pattern.has_date == (column.data_type() == DataType::Time) =>
            {
                format!("does not describe a {}", column.data_type())
            }
            Ok(pattern) if compiled.iter().any(|earlier| earlier.conflicts_with(&pattern)) => {
                "reads the same text as an earlier format, with the parts swapped".into()
            }
            Ok(pattern) => {
                compiled.push(pattern);
                continue;
            }
        };
        faults.push(format!("the format {} {fault}", quoted(format)));
    }
    compiled
}
