//! Defines the types that a column can have.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The boolean field that marks a record as the deletion of its key. It is no column of the curated table.
pub const DELETED: &str = "_fleet_deleted";

// This is a column's type as a contract names it. A doc comment here would become part of the published schema.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Type {
    #[default]
    String,
    Integer,
    Decimal,
    Float,
    Boolean,
    Date,
    Time,
    Timestamp,
    Json,
}

/// A column's type together with its size, as Parquet and the warehouse store it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DataType {
    String,
    Integer,
    Decimal { precision: u8, scale: u8 },
    Float,
    Boolean,
    Date,
    Time,
    Timestamp,
    Json,
}

/// A published column, as the warehouse sees it: under its target name, and without its rules for reading.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub data_type: DataType,
    pub required: bool,
}

impl Type {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal | Self::Float)
    }

    pub fn is_temporal(self) -> bool {
        matches!(self, Self::Date | Self::Time | Self::Timestamp)
    }

    /// Whether a column of this type can have a least and a greatest value.
    pub fn is_ordered(self) -> bool {
        self.is_numeric() || self.is_temporal()
    }
}

impl DataType {
    /// The type without its size.
    pub fn kind(self) -> Type {
        match self {
            Self::String => Type::String,
            Self::Integer => Type::Integer,
            Self::Decimal { .. } => Type::Decimal,
            Self::Float => Type::Float,
            Self::Boolean => Type::Boolean,
            Self::Date => Type::Date,
            Self::Time => Type::Time,
            Self::Timestamp => Type::Timestamp,
            Self::Json => Type::Json,
        }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            other => other.kind().fmt(f),
        }
    }
}

crate::display_as_stored!(Type);
