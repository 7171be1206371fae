//! The contract: how one schema version is read, checked and loaded.

mod check;
mod read;
mod warnings;

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::paths::SchemaKey;
use crate::structure::Structure;
use crate::{CompanyId, Dataset, Digest, Parsing, TenantId, Version};

pub use check::is_system_name;
pub use read::read;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// How one version of a dataset is read, checked and loaded. Approval fills in the ids, the hash
/// and `source` where they are left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Contract {
    #[serde(default, skip_serializing_if = "is_default")]
    pub internal_contract_id: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub company_id: Option<CompanyId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tenant_id: Option<TenantId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub dataset: Option<Dataset>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub schema_version: Option<Version>,
    /// Computed at approval. A value given here is ignored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub schema_hash: Option<String>,
    /// Set by an amendment, from 2 on. A value given here is ignored.
    #[serde(default, skip_serializing_if = "is_default")]
    pub revision: Option<u32>,
    /// The curated table.
    pub entity: String,
    #[serde(default)]
    pub format: NormalizedFormat,
    #[serde(default, skip_serializing_if = "is_default")]
    pub source: Option<Parsing>,
    #[serde(default)]
    pub load_strategy: LoadStrategy,
    /// Target names. Their columns are required.
    #[serde(default)]
    pub primary_key: Vec<String>,
    /// In a merge, the row with the greatest value here wins.
    #[serde(default, skip_serializing_if = "is_default")]
    pub event_time_column: Option<String>,
    /// What happens to rows of one file that share a primary key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub duplicates: Duplicates,
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_rejected_rows: Option<u64>,
    /// From 0 to 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_rejected_ratio: Option<f64>,
    /// 1 unless set.
    #[serde(default, skip_serializing_if = "is_default")]
    pub min_rows: Option<u64>,
    pub columns: Vec<Column>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NormalizedFormat {
    #[default]
    Jsonl,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LoadStrategy {
    #[default]
    Append,
    Merge,
    Replace,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Duplicates {
    #[default]
    Reject,
    KeepFirst,
    KeepLast,
}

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

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Case {
    Upper,
    Lower,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Column {
    /// The name in the file.
    pub source_name: String,
    /// The name in the warehouse. An ignored column needs none.
    #[serde(default)]
    pub target_name: String,
    #[serde(rename = "type")]
    pub kind: Type,
    #[serde(default, skip_serializing_if = "is_default")]
    pub precision: Option<u8>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scale: Option<u8>,
    #[serde(default)]
    pub required: bool,
    /// Patterns such as `dd.MM.yyyy`. ISO 8601 unless set.
    #[serde(default, skip_serializing_if = "is_default")]
    pub formats: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub decimal_separator: Option<char>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub thousands_separator: Option<char>,
    /// Reads `007` and `+7` as 7. Otherwise they are bad values in a numeric column.
    #[serde(default, skip_serializing_if = "is_default")]
    pub allow_leading_zeros: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub true_values: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub false_values: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub null_values: Vec<String>,
    /// The zone of timestamps that carry no offset, such as `Europe/Oslo`. UTC unless set.
    #[serde(default, skip_serializing_if = "is_default")]
    pub time_zone: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub unique: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub min: Option<Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub max: Option<Value>,
    /// In characters.
    #[serde(default, skip_serializing_if = "is_default")]
    pub min_length: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub max_length: Option<usize>,
    /// A regular expression that the whole value must match.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pattern: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub allowed_values: Option<Vec<Value>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub trim: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub case: Option<Case>,
    /// Replaces whole values, after `trim` and `case`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub value_map: BTreeMap<String, Value>,
    /// Stands in for an empty value.
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: Option<Value>,
    /// In the file, but never published.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignore: bool,
    /// Masked in previews, profiles and messages.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sensitive: bool,
}

/// A column's type with its size: what Parquet and the warehouse store.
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

/// A published column.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub data_type: DataType,
    pub required: bool,
}

impl Column {
    pub fn new(source_name: &str, target_name: &str, data_type: DataType) -> Self {
        let mut column = Self {
            source_name: source_name.into(),
            target_name: target_name.into(),
            kind: data_type.kind(),
            ..Self::default()
        };
        if let DataType::Decimal { precision, scale } = data_type {
            column.precision = Some(precision);
            column.scale = Some(scale);
        }
        column
    }

    pub fn data_type(&self) -> DataType {
        match self.kind {
            Type::String => DataType::String,
            Type::Integer => DataType::Integer,
            Type::Decimal => DataType::Decimal {
                precision: self.precision.unwrap_or(crate::limits::DECIMAL_DIGITS),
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
}

impl Type {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal | Self::Float)
    }

    pub fn is_temporal(self) -> bool {
        matches!(self, Self::Date | Self::Time | Self::Timestamp)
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

crate::display_as_stored!(Type, LoadStrategy);

impl Contract {
    pub fn published(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().filter(|column| !column.ignore)
    }

    pub fn requires(&self, column: &Column) -> bool {
        column.required || self.primary_key.contains(&column.target_name)
    }

    pub fn fields(&self) -> Vec<Field> {
        let field = |column: &Column| Field {
            name: column.target_name.clone(),
            data_type: column.data_type(),
            required: self.requires(column),
        };
        self.published().map(field).collect()
    }

    /// The structure that files of this version have, read by `parsing`.
    pub fn structure(&self, parsing: &Parsing) -> Structure {
        let columns = self.columns.iter().map(|column| (column.source_name.clone(), column.kind));
        Structure::new(parsing, columns, &self.primary_key)
    }

    /// Fills in what the registry knows.
    pub fn identify(&mut self, key: &SchemaKey, parsing: &Parsing) {
        self.internal_contract_id = Some(key.contract_id());
        self.company_id = Some(key.company_id.clone());
        self.tenant_id = Some(key.tenant_id.clone());
        self.dataset = Some(key.dataset.clone());
        self.schema_version = Some(key.schema_version.clone());
        self.schema_hash = Some(self.structure(parsing).hash().to_string());
        (self.source, self.revision) = (Some(parsing.normalized()), None);
    }

    /// Whatever their revisions.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        Self { revision: other.revision, ..self.clone() } == *other
    }

    /// Without all that says whose it is.
    pub fn anonymous(self) -> Self {
        let (internal_contract_id, company_id, tenant_id, dataset, schema_version, revision) =
            Default::default();
        Self { internal_contract_id, company_id, tenant_id, dataset, schema_version, revision, ..self }
    }

    /// The contract's stored bytes, and the hash that names them.
    pub fn sealed(&self) -> (Vec<u8>, Digest) {
        let bytes = crate::to_json(self);
        let hash = Digest::of(&bytes);
        (bytes, hash)
    }
}
