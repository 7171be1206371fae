//! Reads the customer's optional schema file. It is advice, so whatever is wrong in it is only a note.

use fleet_engine::profile::Profile;
use fleet_model::contract::{Column, DataType, Type};
use fleet_model::names::{listed, quoted};
use fleet_model::structure::Binding;
use serde_json::Value;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// A decimal gets this size if neither the schema file nor the values give it one.
const USUAL_DECIMAL: DecimalSize = DecimalSize { precision: 28, scale: 6 };

/// What the schema file says of one column.
#[derive(Debug, Clone, Default)]
pub(super) struct Declared {
    pub required: Option<bool>,
    kind: Option<Type>,
    size: Option<DecimalSize>,
    formats: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
struct DecimalSize {
    precision: u8,
    scale: u8,
}

impl Declared {
    pub fn is_type_alone(&self) -> bool {
        self.size.is_none() && self.formats.is_empty()
    }

    /// The declared type, with the spelling that the values have where the schema file gives none.
    pub fn reading(&self, inferred: &Column) -> Option<Column> {
        let kind = self.kind?;
        let is_like_inferred = kind == inferred.kind || (kind.is_numeric() && inferred.kind.is_numeric());
        let spelling = if is_like_inferred { inferred.clone() } else { Column::default() };
        let mut column = Column { kind, precision: None, scale: None, ..spelling };
        if kind == Type::Decimal {
            let size = self.size.unwrap_or(match inferred.data_type() {
                DataType::Decimal { precision, scale } => DecimalSize { precision, scale },
                _ => USUAL_DECIMAL,
            });
            column.precision = Some(size.precision);
            column.scale = Some(size.scale);
        }
        if kind.is_temporal() && !self.formats.is_empty() {
            column.formats = self.formats.clone();
        }
        Some(column)
    }
}

/// Gives one declaration for each column of the profile, which is empty where the schema file says nothing.
pub(super) fn declarations(
    bytes: Option<&[u8]>,
    profile: &Profile,
    notes: &mut Vec<String>,
) -> Vec<Declared> {
    let mut declared = vec![Declared::default(); profile.columns.len()];
    let Some(bytes) = bytes else { return declared };
    let entries = match column_entries(bytes) {
        Ok(entries) => entries,
        Err(cause) => {
            notes.push(format!("The schema file was not used: {cause}."));
            return declared;
        }
    };

    let binding = Binding::new(profile.columns.iter().map(|column| column.name.as_str()));
    let mut absent = Vec::new();
    for entry in &entries {
        let name = entry["name"].as_str().or(entry["source_name"].as_str()).unwrap_or_default();
        match binding.find(name) {
            Some(index) => declared[index] = read_entry(name, entry, notes),
            None => absent.push(quoted(name)),
        }
    }
    if !absent.is_empty() {
        notes.push(format!(
            "The schema file names columns that the file lacks: {}.",
            listed(absent, 10, ", ")
        ));
    }
    declared
}

fn column_entries(bytes: &[u8]) -> Result<Vec<Value>, String> {
    let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let json: Value = serde_json::from_slice(bytes).map_err(|error| format!("it is not JSON ({error})"))?;
    json["columns"].as_array().cloned().ok_or_else(|| "it has no list of `columns`".into())
}

fn read_entry(name: &str, entry: &Value, notes: &mut Vec<String>) -> Declared {
    let mut declared = Declared { required: entry["required"].as_bool(), ..Declared::default() };
    if let Some(type_name) = entry["type"].as_str() {
        declared.kind = type_named(type_name);
        if declared.kind.is_none() {
            notes.push(format!(
                "The schema file gives {} the unknown type {}.",
                quoted(name),
                quoted(type_name)
            ));
        }
    }
    if let Some(precision) = digit_count(&entry["precision"]) {
        declared.size = Some(DecimalSize { precision, scale: digit_count(&entry["scale"]).unwrap_or(0) });
    }
    let listed_formats = entry["formats"].as_array().into_iter().flatten();
    for format in listed_formats.chain([&entry["format"]]) {
        if let Some(format) = format.as_str() {
            declared.formats.push(format.to_owned());
        }
    }
    declared
}

fn digit_count(value: &Value) -> Option<u8> {
    u8::try_from(value.as_u64()?).ok()
}

/// Takes the names that SQL and common tools use, with or without a size such as `varchar(20)`.
fn type_named(name: &str) -> Option<Type> {
    let without_size = name.split('(').next()?;
    match without_size.trim().to_ascii_lowercase().as_str() {
        "string" | "text" | "varchar" | "char" => Some(Type::String),
        "integer" | "int" | "bigint" | "long" => Some(Type::Integer),
        "decimal" | "numeric" | "number" | "money" => Some(Type::Decimal),
        "float" | "double" | "real" => Some(Type::Float),
        "boolean" | "bool" => Some(Type::Boolean),
        "date" => Some(Type::Date),
        "time" => Some(Type::Time),
        "timestamp" | "datetime" => Some(Type::Timestamp),
        "json" | "array" => Some(Type::Json),
        _ => None,
    }
}
