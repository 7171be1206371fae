//! Reads the customer's optional schema file. It is advice, so whatever is wrong in it is only a note.

use fleet_model::contract::{Column, DataType, Type};
use fleet_model::names::{listed, quoted};
use fleet_model::structure::Binding;
use fleet_tabular::profile::Profile;
use serde_json::Value;

/// What the schema file says of one column.
#[derive(Debug, Clone, Default)]
pub struct Declared {
    pub required: Option<bool>,
    kind: Option<Type>,
    size: Option<(u8, u8)>,
    formats: Vec<String>,
}

impl Declared {
    pub fn is_type_alone(&self) -> bool {
        self.size.is_none() && self.formats.is_empty()
    }

    /// The declared type, with the spelling that the values have where the file gives none.
    pub fn reading(&self, inferred: &Column) -> Option<Column> {
        let kind = self.kind?;
        let is_alike = kind == inferred.kind || kind.is_numeric() && inferred.kind.is_numeric();
        let mut column = Column { kind, ..if is_alike { inferred.clone() } else { Column::default() } };
        let inferred_size = match inferred.data_type() {
            DataType::Decimal { precision, scale } => (precision, scale),
            _ => (28, 6),
        };
        (column.precision, column.scale) =
            (kind == Type::Decimal).then(|| self.size.unwrap_or(inferred_size)).unzip();
        if kind.is_temporal() && !self.formats.is_empty() {
            column.formats = self.formats.clone();
        }
        Some(column)
    }
}

fn kind_named(name: &str) -> Option<Type> {
    Some(match name.split('(').next()?.trim().to_ascii_lowercase().as_str() {
        "string" | "text" | "varchar" | "char" => Type::String,
        "integer" | "int" | "bigint" | "long" => Type::Integer,
        "decimal" | "numeric" | "number" | "money" => Type::Decimal,
        "float" | "double" | "real" => Type::Float,
        "boolean" | "bool" => Type::Boolean,
        "date" => Type::Date,
        "time" => Type::Time,
        "timestamp" | "datetime" => Type::Timestamp,
        "json" | "array" => Type::Json,
        _ => return None,
    })
}

/// One for each column of the profile.
pub fn declarations(bytes: Option<&[u8]>, profile: &Profile, notes: &mut Vec<String>) -> Vec<Declared> {
    let mut declared = vec![Declared::default(); profile.columns.len()];
    let Some(bytes) = bytes else { return declared };
    let json = serde_json::from_slice::<Value>(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes));
    let Some(entries) = json.as_ref().ok().and_then(|json| json["columns"].as_array()) else {
        let cause = json
            .err()
            .map_or("it has no list of `columns`".into(), |error| format!("it is not JSON ({error})"));
        notes.push(format!("The schema file was not used: {cause}."));
        return declared;
    };
    let binding = Binding::new(profile.columns.iter().map(|column| column.name.as_str()));
    let mut absent = Vec::new();
    for entry in entries {
        let name = entry["name"].as_str().or(entry["source_name"].as_str()).unwrap_or_default();
        let Some(index) = binding.find(name) else {
            absent.push(quoted(name));
            continue;
        };
        let kind = entry["type"].as_str().and_then(kind_named);
        if let Some(unknown) = entry["type"].as_str().filter(|_| kind.is_none()) {
            notes.push(format!(
                "The schema file gives {} the unknown type {}.",
                quoted(name),
                quoted(unknown)
            ));
        }
        let digits = |field: &str| entry[field].as_u64().and_then(|digits| u8::try_from(digits).ok());
        let formats = entry["formats"].as_array().into_iter().flatten().chain([&entry["format"]]);
        declared[index] = Declared {
            required: entry["required"].as_bool(),
            kind,
            size: digits("precision").map(|precision| (precision, digits("scale").unwrap_or(0))),
            formats: formats.filter_map(Value::as_str).map(str::to_owned).collect(),
        };
    }
    if !absent.is_empty() {
        notes.push(format!(
            "The schema file names columns that the file lacks: {}.",
            listed(absent, 10, ", ")
        ));
    }
    declared
}
