//! Defines one column of a contract: its names, its type, how it is read, and its rules.
//!
//! The doc comments on the fields are published in `docs/schemas/contract.json`. What follows each `=>` is
//! explained in `options.rs`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::options::Control::{self, Character, Choice, Count, Flag, List, OppositeFlag, Text};
use super::options::Topic::{Identity, Reading, Rule};
use super::options::{
    ContractOption, is_default, option, struct_with_options, variant_names, variant_names_or_none,
};
use super::types::{DataType, Type};
use crate::limits::DECIMAL_DIGITS;

struct_with_options! {
    #[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
    #[serde(deny_unknown_fields)]
    pub struct Column {
        /// The name in the file.
        pub source_name: String => option(Identity).used_when_ignored(),
        /// The name in the warehouse. An ignored column needs none.
        #[serde(default)]
        pub target_name: String => option(Identity).in_form("Name", Text).used_when_ignored(),
        #[serde(rename = "type")]
        pub kind: Type =>
            option(Reading).named("type").in_form("Type", Choice(variant_names::<Type>)).used_when_ignored(),
        #[serde(default, skip_serializing_if = "is_default")]
        pub precision: Option<u8> => option(Reading)
            .in_details("Digits", Count(DECIMAL_DIGITS as u64))
            .only_for(|kind| kind == Type::Decimal)
            .used_when_ignored(),
        #[serde(default, skip_serializing_if = "is_default")]
        pub scale: Option<u8> => option(Reading)
            .in_details("Decimal places", Count(DECIMAL_DIGITS as u64))
            .only_for(|kind| kind == Type::Decimal)
            .used_when_ignored(),
        #[serde(default)]
        pub required: bool => option(Rule).value_rule().in_form("Required", Flag).used_when_ignored(),
        /// Patterns such as `dd.MM.yyyy`. ISO 8601 unless set.
        #[serde(default, skip_serializing_if = "is_default")]
        pub formats: Vec<String> => option(Reading).in_details("Formats", List).only_for(Type::is_temporal),
        #[serde(default, skip_serializing_if = "is_default")]
        pub decimal_separator: Option<char> =>
            option(Reading).in_details("Decimal mark", Character).only_for(Type::is_numeric),
        #[serde(default, skip_serializing_if = "is_default")]
        pub thousands_separator: Option<char> =>
            option(Reading).in_details("Thousands mark", Character).only_for(Type::is_numeric),
        /// A symbol or code that may stand on either side of a number, such as `$` or `EUR`.
        #[serde(default, skip_serializing_if = "is_default")]
        pub currency: Option<String> =>
            option(Reading).in_details("Currency", Text).only_for(Type::is_numeric),
        /// How a negative number may be written, besides with a leading minus.
        #[serde(default, skip_serializing_if = "is_default")]
        pub negative: Option<Negative> => option(Reading)
            .in_details("Negatives", Choice(variant_names_or_none::<Negative>))
            .only_for(Type::is_numeric),
        /// Reads `12.5%` as 0.125.
        #[serde(default, skip_serializing_if = "is_default")]
        pub percent: bool => option(Reading)
            .in_details("Percent", Flag)
            .only_for(|kind| matches!(kind, Type::Decimal | Type::Float)),
        /// Rounds a number that has more decimal places than the type. Otherwise it is a bad value.
        #[serde(default, skip_serializing_if = "is_default")]
        pub round: Option<Rounding> => option(Reading)
            .in_details("Rounding", Choice(variant_names_or_none::<Rounding>))
            .only_for(|kind| matches!(kind, Type::Decimal | Type::Integer)),
        /// Reads `007` and `+7` as 7. Otherwise they are bad values in a numeric column.
        #[serde(default, skip_serializing_if = "is_default")]
        pub allow_leading_zeros: bool =>
            option(Reading).in_details("Drop leading zeros", Flag).only_for(Type::is_numeric),
        #[serde(default, skip_serializing_if = "is_default")]
        pub true_values: Vec<String> =>
            option(Reading).in_details("True values", List).only_for(|kind| kind == Type::Boolean),
        #[serde(default, skip_serializing_if = "is_default")]
        pub false_values: Vec<String> =>
            option(Reading).in_details("False values", List).only_for(|kind| kind == Type::Boolean),
        #[serde(default, skip_serializing_if = "is_default")]
        pub null_values: Vec<String> => option(Reading).in_details("Empty values", List),
        /// The zone of timestamps that carry no offset, such as `Europe/Oslo`. UTC unless set.
        #[serde(default, skip_serializing_if = "is_default")]
        pub time_zone: Option<String> =>
            option(Reading).in_details("Time zone", Text).only_for(|kind| kind == Type::Timestamp),
        /// Which of the two is meant by a time in the hour that `time_zone` repeats. Otherwise it is a bad value.
        #[serde(default, skip_serializing_if = "is_default")]
        pub ambiguous_time: Option<AmbiguousTime> => option(Reading)
            .in_details("Repeated hour", Choice(variant_names_or_none::<AmbiguousTime>))
            .only_for(|kind| kind == Type::Timestamp),
        /// Reads `="007"`, by which exports keep Excel from dropping zeros, as `007`.
        #[serde(default, skip_serializing_if = "is_default")]
        pub formula_text: bool => option(Reading).in_details("Unwrap =\"…\"", Flag),
        /// Gives an empty cell the value above it.
        #[serde(default, skip_serializing_if = "is_default")]
        pub fill_down: bool => option(Rule).in_details("Fill down", Flag),
        #[serde(default, skip_serializing_if = "is_default")]
        pub unique: bool => option(Rule).value_rule().in_form("Unique", Flag).only_for(|kind| kind != Type::Json),
        #[serde(default, skip_serializing_if = "is_default")]
        pub min: Option<Value> =>
            option(Rule).value_rule().in_details("Least", Control::Value).only_for(Type::is_ordered),
        #[serde(default, skip_serializing_if = "is_default")]
        pub max: Option<Value> =>
            option(Rule).value_rule().in_details("Greatest", Control::Value).only_for(Type::is_ordered),
        /// In characters.
        #[serde(default, skip_serializing_if = "is_default")]
        pub min_length: Option<usize> =>
            option(Rule).value_rule().in_details("Shortest", Count(u64::MAX)).only_for(|kind| kind == Type::String),
        #[serde(default, skip_serializing_if = "is_default")]
        pub max_length: Option<usize> =>
            option(Rule).value_rule().in_details("Longest", Count(u64::MAX)).only_for(|kind| kind == Type::String),
        /// A regular expression that the whole value must match.
        #[serde(default, skip_serializing_if = "is_default")]
        pub pattern: Option<String> =>
            option(Rule).value_rule().in_details("Pattern", Text).only_for(|kind| kind == Type::String),
        #[serde(default, skip_serializing_if = "is_default")]
        pub allowed_values: Option<Vec<Value>> =>
            option(Rule).value_rule().in_details("Allowed values", Control::Values).only_for(|kind| kind != Type::Json),
        #[serde(default, skip_serializing_if = "is_default")]
        pub trim: bool => option(Rule).in_details("Trim", Flag),
        #[serde(default, skip_serializing_if = "is_default")]
        pub case: Option<Case> => option(Rule).in_details("Letter case", Choice(variant_names_or_none::<Case>)),
        /// Replaces whole values, after `trim` and `case`.
        #[serde(default, skip_serializing_if = "is_default")]
        pub value_map: BTreeMap<String, Value> => option(Rule).in_details("Replacements", Control::ValueMap),
        /// Stands in for an empty value.
        #[serde(default, skip_serializing_if = "is_default")]
        pub default: Option<Value> => option(Rule).in_details("If empty", Control::Value),
        /// In the file, but never published.
        #[serde(default, skip_serializing_if = "is_default")]
        pub ignore: bool => option(Rule).in_form("Ignore", Flag).used_when_ignored(),
        /// With `false`, the column is read and checked for expressions to use, but is not published.
        #[serde(default, skip_serializing_if = "is_default")]
        pub load: Option<bool> =>
            option(Rule).in_details("Only for expressions", OppositeFlag),
        /// Masked in previews, profiles and messages.
        #[serde(default, skip_serializing_if = "is_default")]
        pub sensitive: bool => option(Rule).value_rule().in_form("Sensitive", Flag).used_when_ignored(),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Case {
    Upper,
    Lower,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Negative {
    /// `(75.25)`.
    Parentheses,
    /// `75.25-`.
    TrailingMinus,
    /// `75.25 CR` is negative, and `75.25 DR` is positive.
    Credit,
    /// `75.25 DR` is negative, and `75.25 CR` is positive.
    Debit,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rounding {
    /// A half goes away from zero.
    HalfUp,
    /// A half goes to the even digit.
    HalfEven,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AmbiguousTime {
    Earlier,
    Later,
}

impl Column {
    /// A column that has names and a type, and every other option at its default.
    pub fn new(source_name: &str, target_name: &str, data_type: DataType) -> Self {
        let mut column =
            Self { source_name: source_name.into(), target_name: target_name.into(), ..Self::default() };
        column.set_type(data_type);
        column
    }

    pub fn set_type(&mut self, data_type: DataType) {
        self.kind = data_type.kind();
        (self.precision, self.scale) = match data_type {
            DataType::Decimal { precision, scale } => (Some(precision), Some(scale)),
            _ => (None, None),
        };
    }

    /// The type together with its size. A decimal that lacks its size, which the checker refuses, gets the most
    /// digits and no decimal places.
    pub fn data_type(&self) -> DataType {
        match self.kind {
            Type::String => DataType::String,
            Type::Integer => DataType::Integer,
            Type::Decimal => DataType::Decimal {
                precision: self.precision.unwrap_or(DECIMAL_DIGITS),
                scale: self.scale.unwrap_or(0),
            },
            Type::Float => DataType::Float,
            Type::Boolean => DataType::Boolean,
            Type::Date => DataType::Date,
            Type::Time => DataType::Time,
            Type::Timestamp => DataType::Timestamp,
            Type::Json => DataType::Json,
        }
    }

    /// The names of the options that are rules for values, which derived columns and models have too.
    pub fn value_rule_names() -> impl Iterator<Item = &'static str> {
        Self::OPTIONS.iter().filter(|option| option.is_value_rule).map(|option| option.name)
    }

    /// Whether the column reaches the warehouse.
    pub fn is_published(&self) -> bool {
        !self.ignore && self.load != Some(false)
    }

    /// The names of the options that a column of type `kind` may not have.
    pub fn options_foreign_to(kind: Type) -> Vec<&'static str> {
        let mut names = Vec::new();
        for option in Self::OPTIONS {
            if !(option.applies_to)(kind) {
                names.push(option.name);
            }
        }
        names
    }

    /// The options that the column's stored form holds: those that are set, and the few that are always stored.
    pub(super) fn stored_options(&self) -> Vec<ContractOption> {
        let stored = serde_json::json!(self);
        let mut options = Vec::new();
        for option in Self::OPTIONS {
            if stored.get(option.name).is_some() {
                options.push(*option);
            }
        }
        options
    }
}
