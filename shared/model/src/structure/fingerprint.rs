//! Computes the fingerprint of a file's structure, which is stored as `schema_hash`.
//!
//! Stored hashes must still match in later releases. So the parts of the hash, their order and their spelling
//! must not change.

use serde::{Deserialize, Serialize};

use crate::contract::Type;
use crate::names::comparable;
use crate::{Digest, Parsing};

/// All that a fingerprint is made from, in normalized spelling.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Structure {
    pub source: Parsing,
    pub columns: Vec<StructureColumn>,
    pub primary_key: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StructureColumn {
    /// The name in the file, in the form in which names are compared.
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Type,
}

impl Structure {
    pub fn new(parsing: &Parsing, columns: impl Iterator<Item = (String, Type)>, key: &[String]) -> Self {
        let mut normalized_columns = Vec::new();
        for (name, kind) in columns {
            normalized_columns.push(StructureColumn { name: comparable(&name), kind });
        }

        // The fields of JSON and XML have no positions, so their order must not change the fingerprint.
        if !parsing.file_type.is_grid() {
            normalized_columns.sort_by(|a, b| a.name.cmp(&b.name));
        }
        Self { source: parsing.normalized(), columns: normalized_columns, primary_key: key.to_vec() }
    }

    /// The fingerprint.
    pub fn hash(&self) -> Digest {
        let mut parts = Vec::new();
        for (_, value) in rules(&self.source) {
            parts.push(value);
        }
        for column in &self.columns {
            parts.push(format!("{} {}", hashed_name(column.kind), column.name));
        }
        for name in &self.primary_key {
            parts.push(format!("key {name}"));
        }
        Digest::of_parts(parts)
    }
}

/// How a type is spelled inside a `schema_hash`.
fn hashed_name(kind: Type) -> &'static str {
    match kind {
        Type::String => "String",
        Type::Integer => "Integer",
        Type::Decimal => "Decimal",
        Type::Float => "Float",
        Type::Boolean => "Boolean",
        Type::Date => "Date",
        Type::Time => "Time",
        Type::Timestamp => "Timestamp",
        Type::Json => "Json",
    }
}

/// The parsing rules that a fingerprint covers. Each is given as its name in messages, and its value.
pub fn rules(parsing: &Parsing) -> [(&'static str, String); 6] {
    let parsing = parsing.normalized();
    [
        ("file type", parsing.file_type.to_string()),
        ("sheet name", parsing.sheet_name.unwrap_or_default()),
        ("delimiter", parsing.delimiter.unwrap_or_default()),
        ("encoding", parsing.encoding.unwrap_or_else(|| "UTF-8".into())),
        ("has_header", parsing.has_header.map(|flag| flag.to_string()).unwrap_or_default()),
        ("record path", parsing.record_path.unwrap_or_default()),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FileType;

    fn fingerprint(file_type: FileType, names: [&str; 2]) -> Digest {
        let columns = names.into_iter().map(|name| (name.to_owned(), Type::String));
        Structure::new(&Parsing::of(file_type), columns, &[]).hash()
    }

    #[test]
    fn the_order_of_columns_counts_only_in_a_grid_and_their_case_never_does() {
        let cases = [
            (FileType::Csv, ["A", " b"], true),
            (FileType::Csv, ["b", "a"], false),
            (FileType::Json, ["b", "a"], true),
            (FileType::Json, ["a", "c"], false),
        ];
        for (file_type, names, expected) in cases {
            let is_same = fingerprint(file_type, names) == fingerprint(file_type, ["a", "b"]);
            assert_eq!(is_same, expected, "{file_type} {names:?}");
        }
    }
}
