//! A file's structure: its fingerprint, and how it differs from a contract's.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::contract::{Contract, Type};
use crate::names::{comparable, listed, quoted};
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
    pub name: String,
    #[serde(rename = "type")]
    pub kind: Type,
}

impl Structure {
    pub fn new(parsing: &Parsing, columns: impl Iterator<Item = (String, Type)>, key: &[String]) -> Self {
        let mut columns: Vec<_> =
            columns.map(|(name, kind)| StructureColumn { name: comparable(&name), kind }).collect();
        if !parsing.file_type.is_grid() {
            columns.sort_by(|a, b| a.name.cmp(&b.name));
        }
        Self { source: parsing.normalized(), columns, primary_key: key.to_vec() }
    }

    pub fn hash(&self) -> Digest {
        let rules = rules(&self.source).map(|(_, value)| value);
        let columns =
            self.columns.iter().map(|column| format!("{} {}", hashed_name(column.kind), column.name));
        let key = self.primary_key.iter().map(|name| format!("key {name}"));
        Digest::of_parts(rules.into_iter().chain(columns).chain(key))
    }
}

/// How a type is spelled inside a `schema_hash`. Stored hashes depend on these names.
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

fn rules(parsing: &Parsing) -> [(&'static str, String); 6] {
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

/// Finds the contract's column for a name in a file.
pub struct Binding {
    exact: HashMap<String, usize>,
    loose: HashMap<String, usize>,
}

impl Binding {
    pub fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let (mut exact, mut loose) = (HashMap::new(), HashMap::new());
        for (index, name) in names.enumerate() {
            exact.entry(name.to_owned()).or_insert(index);
            loose.entry(comparable(name)).or_insert(index);
        }
        Self { exact, loose }
    }

    pub fn of(contract: &Contract) -> Self {
        Self::new(contract.columns.iter().map(|column| column.source_name.as_str()))
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact.get(name).or_else(|| self.loose.get(&comparable(name))).copied()
    }
}

/// Each way in which a file with these rules and column names is not what `contract` describes.
pub fn differences(contract: &Contract, parsing: &Parsing, names: &[&str], has_rows: bool) -> Vec<String> {
    let mut found = Vec::new();
    if let Some(approved) = &contract.source {
        let same_type = approved.file_type == parsing.file_type;
        for ((rule, was), (_, is)) in rules(approved).into_iter().zip(rules(parsing)) {
            let same = if rule == "sheet name" { comparable(&was) == comparable(&is) } else { was == is };
            if !same && (same_type || rule == "file type") {
                found.push(format!("the {rule} is {}, not {}", quoted(&is), quoted(&was)));
            }
        }
    }
    let binding = Binding::of(contract);
    let bound: Vec<_> = names.iter().map(|name| binding.find(name)).collect();
    let present: HashSet<usize> = bound.iter().flatten().copied().collect();
    // Only a header says which columns a file without rows would have had.
    let must_appear = |column: &crate::contract::Column| {
        if parsing.file_type.is_grid() {
            has_rows || !names.is_empty()
        } else {
            has_rows && contract.requires(column) && column.default.is_none()
        }
    };
    let mut report = |what: &str, names: Vec<String>| match names.len() {
        0 => {}
        1 => found.push(format!("column {} is {what}", names[0])),
        _ => found.push(format!("columns {} are {what}", listed(names, 200, ", "))),
    };
    report(
        "new",
        names.iter().zip(&bound).filter(|(_, at)| at.is_none()).map(|(name, _)| quoted(name)).collect(),
    );
    let columns = contract.columns.iter().enumerate();
    let missing = columns.filter(|(index, column)| !present.contains(index) && must_appear(column));
    report("missing", missing.map(|(_, column)| quoted(&column.source_name)).collect());

    let order: Vec<usize> = bound.into_iter().flatten().collect();
    if let Some(pair) =
        order.windows(2).find(|pair| pair[0] > pair[1]).filter(|_| parsing.file_type.is_grid())
    {
        let [early, late] = [pair[0], pair[1]].map(|index| quoted(&contract.columns[index].source_name));
        found.push(format!("the column order has changed: {early} now comes before {late}"));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FileType;
    use crate::contract::{Column, DataType};

    fn drift(file_type: FileType, names: &[&str]) -> Vec<String> {
        let mut columns = ["Id", "Full name"].map(|name| Column::new(name, "x", DataType::String));
        columns[0].required = true;
        let parsing = Parsing::of(file_type);
        let contract =
            Contract { source: Some(parsing.clone()), columns: columns.into(), ..Contract::default() };
        differences(&contract, &parsing, names, true)
    }

    #[test]
    fn a_grid_drifts_by_names_and_order_but_not_by_spelling() {
        assert!(drift(FileType::Csv, &["ID", "Full  Name"]).is_empty());
        assert_eq!(
            drift(FileType::Csv, &["Id", "Name"]),
            [r#"column "Name" is new"#, r#"column "Full name" is missing"#]
        );
        assert!(drift(FileType::Csv, &["Full name", "Id"])[0].contains("order"));
    }

    #[test]
    fn json_may_reorder_fields_and_leave_out_optional_ones() {
        assert!(drift(FileType::Json, &["Full name", "Id"]).is_empty());
        assert!(drift(FileType::Json, &["Id"]).is_empty());
        assert_eq!(drift(FileType::Json, &["Full name"]), [r#"column "Id" is missing"#]);
    }
}
