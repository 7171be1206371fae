//! The faults of a contract that show in its names and options, before any value is read.

use std::collections::HashSet;

use super::{Column, Contract, Duplicates, LoadStrategy, Type};
use crate::names::{comparable, quoted};
use crate::paths::SchemaKey;
use crate::{FileType, Parsing, delimiter_named, encoding_named, limits};

/// Names that Redshift keeps for itself, even in quotes.
pub fn is_system_name(name: &str) -> bool {
    const NAMES: [&str; 10] =
        ["oid", "tableoid", "xmin", "xmax", "cmin", "cmax", "ctid", "insertxid", "deletexid", "rowid"];
    NAMES.contains(&name)
}

fn name_fault(name: &str) -> Option<String> {
    let well_formed = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'_')
        && name.len() <= limits::NAME_BYTES;
    if !well_formed {
        let most = limits::NAME_BYTES;
        return Some(format!(
            "{} must be up to {most} of a-z, 0-9 and `_`, starting with a letter",
            quoted(name)
        ));
    }
    is_system_name(name).then(|| format!("{} is a system column in the warehouse", quoted(name)))
}

impl Contract {
    /// Where the contract names another version than the one that it is given for.
    pub fn identity_faults(&self, key: &SchemaKey) -> Vec<String> {
        let stated = [
            ("company_id", self.company_id.as_ref().map(|id| id.as_str()), key.company_id.as_str()),
            ("tenant_id", self.tenant_id.as_ref().map(|id| id.as_str()), key.tenant_id.as_str()),
            ("dataset", self.dataset.as_ref().map(|id| id.as_str()), key.dataset.as_str()),
            (
                "schema_version",
                self.schema_version.as_ref().map(|id| id.as_str()),
                key.schema_version.as_str(),
            ),
        ];
        let fault = |(name, stated, actual): (&str, Option<&str>, &str)| {
            let stated = stated.filter(|stated| *stated != actual)?;
            Some(format!("`{name}` is {stated}, but this is {actual}: correct it or leave it out"))
        };
        stated.into_iter().filter_map(fault).collect()
    }

    pub fn form_faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        faults.extend(name_fault(&self.entity).map(|fault| format!("entity {fault}")));
        if self.entity.contains("__")
            || self.entity.starts_with("sqlite_")
            || self.entity.ends_with("_current")
        {
            faults.push("entity may not contain `__`, start with `sqlite_` or end with `_current`".into());
        }
        faults.extend(self.source.iter().flat_map(source_faults));
        self.check_columns(&mut faults);
        self.check_key(&mut faults);
        if self.max_rejected_ratio.is_some_and(|ratio| !(0.0..=1.0).contains(&ratio)) {
            faults.push("`max_rejected_ratio` must be from 0 to 1".into());
        }
        faults
    }

    fn check_columns(&self, faults: &mut Vec<String>) {
        if self.published().next().is_none() {
            faults.push("there is no column to publish".into());
        }
        if self.columns.len() > limits::COLUMNS {
            faults.push(format!(
                "there are {} columns, and the limit is {}",
                self.columns.len(),
                limits::COLUMNS
            ));
        }
        if self.published().map(|column| column.target_name.len()).sum::<usize>() > limits::ALL_NAMES_BYTES {
            faults.push(format!("the target names together exceed {} bytes", limits::ALL_NAMES_BYTES));
        }
        // JSON and XML may really have two fields that differ only in case.
        let in_grid = self.source.as_ref().is_some_and(|source| source.file_type.is_grid());
        let (mut sources, mut targets) = (HashSet::new(), HashSet::new());
        for column in &self.columns {
            let mut own = column.option_faults();
            if !sources.insert(if in_grid {
                comparable(&column.source_name)
            } else {
                column.source_name.clone()
            }) {
                own.push("an earlier column has this source_name".into());
            }
            if !column.ignore && column.target_name.is_empty() {
                own.push("`target_name` is missing".into());
            } else if !column.ignore {
                own.extend(name_fault(&column.target_name).map(|fault| format!("target_name {fault}")));
                if !targets.insert(&column.target_name) {
                    own.push(format!(
                        "an earlier column has the target_name {}",
                        quoted(&column.target_name)
                    ));
                }
            }
            faults.extend(own.iter().map(|fault| format!("column {}: {fault}", quoted(&column.source_name))));
        }
    }

    fn check_key(&self, faults: &mut Vec<String>) {
        let kind_of = |name: &String| self.published().find(|c| c.target_name == *name).map(|c| c.kind);
        for (index, name) in self.primary_key.iter().enumerate() {
            let fault = match kind_of(name) {
                None => "is not the target_name of a published column",
                Some(Type::Json) => "is json, which cannot be compared",
                Some(_) if self.primary_key[..index].contains(name) => "is listed twice",
                Some(_) => continue,
            };
            faults.push(format!("primary_key: {} {fault}", quoted(name)));
        }
        if self.primary_key.is_empty() && self.load_strategy == LoadStrategy::Merge {
            faults.push("load_strategy `merge` needs a primary_key".into());
        }
        if self.primary_key.is_empty() && self.duplicates != Duplicates::Reject {
            faults.push("`duplicates` needs a primary_key".into());
        }
        if let Some(name) = &self.event_time_column {
            let fault = match kind_of(name) {
                None => "is not the target_name of a published column",
                Some(Type::Date | Type::Timestamp | Type::Integer | Type::Decimal) => return,
                Some(_) => "must be a timestamp, date, integer or decimal",
            };
            faults.push(format!("event_time_column: {} {fault}", quoted(name)));
        }
    }
}

fn source_faults(source: &Parsing) -> Vec<String> {
    let csv = source.file_type == FileType::Csv;
    let rules = [
        (source.encoding.as_deref().map_or(csv, |name| encoding_named(name).is_none()), "a known `encoding`"),
        (csv && source.delimiter.as_deref().and_then(delimiter_named).is_none(), "a usable `delimiter`"),
        (source.file_type.is_grid() && source.has_header.is_none(), "`has_header`"),
        (source.file_type == FileType::Excel && source.sheet_name.is_none(), "`sheet_name`"),
    ];
    rules.iter().filter(|(broken, _)| *broken).map(|(_, needed)| format!("`source` needs {needed}")).collect()
}

impl Type {
    /// The fields that a column of this type may not have.
    pub fn foreign_options(self) -> Vec<&'static str> {
        let groups: [(&[&str], bool); 8] = [
            (&["precision", "scale"], self == Self::Decimal),
            (&["formats"], self.is_temporal()),
            (&["decimal_separator", "thousands_separator", "allow_leading_zeros"], self.is_numeric()),
            (&["true_values", "false_values"], self == Self::Boolean),
            (&["time_zone"], self == Self::Timestamp),
            (&["min", "max"], self.is_numeric() || self.is_temporal()),
            (&["min_length", "max_length", "pattern"], self == Self::String),
            (&["unique", "allowed_values"], self != Self::Json),
        ];
        groups.into_iter().filter(|(_, applies)| !applies).flat_map(|(names, _)| names).copied().collect()
    }
}

impl Column {
    fn option_faults(&self) -> Vec<String> {
        let kind = self.kind;
        let given = serde_json::json!(self);
        let is_given = |name: &&&str| given.get(**name).is_some();
        let mut faults: Vec<String> = kind
            .foreign_options()
            .iter()
            .filter(is_given)
            .map(|name| format!("`{name}` does not apply to {}", self.data_type()))
            .collect();
        let sized = matches!((self.precision, self.scale), (Some(p @ 1..=38), Some(s @ ..=37)) if s <= p);
        let same = |a: &String, b: &String| a.to_lowercase() == b.to_lowercase();
        let rules = [
            (
                kind == Type::Decimal && !sized,
                "a decimal needs a `precision` from 1 to 38, and a `scale` from 0 to the precision (at most 37)",
            ),
            (
                self.decimal_separator.is_some_and(|c| !".,".contains(c)),
                "`decimal_separator` must be `.` or `,`",
            ),
            (
                self.thousands_separator.is_some_and(|c| !".,'’ \u{a0}\u{202f}".contains(c)),
                "`thousands_separator` must be `.`, `,`, `'` or a space",
            ),
            (
                self.thousands_separator.is_some() && self.thousands_separator == self.decimal_separator,
                "`thousands_separator` and `decimal_separator` are the same",
            ),
            (
                self.true_values.iter().any(|t| self.false_values.iter().any(|f| same(t, f))),
                "a value is in both `true_values` and `false_values`",
            ),
            (
                self.min_length.zip(self.max_length).is_some_and(|(a, b)| a > b),
                "`min_length` is above `max_length`",
            ),
            (self.allowed_values.as_ref().is_some_and(Vec::is_empty), "`allowed_values` allows nothing"),
            (self.ignore && (self.required || self.unique), "an ignored column cannot be required or unique"),
        ];
        faults.extend(rules.iter().filter(|(broken, _)| *broken).map(|(_, fault)| fault.to_string()));
        faults
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn every_fault_of_a_contract_is_named() {
        let json = json!({
            "entity": "Staff", "load_strategy": "merge", "primary_key": ["badge"], "max_rejects": 1,
            "columns": [
                {"source_name": "A", "target_name": "xmin", "type": "decimal", "requried": true},
                {"source_name": "B", "target_name": "b", "type": "text"},
                {"source_name": "C", "target_name": "b", "type": "integer", "formats": ["yyyy"]},
            ],
        });
        let (contract, mut faults) = crate::contract::read(json.to_string().as_bytes());
        faults.extend(contract.form_faults());
        let named =
            ["max_rejects", "requried", "`text`", "Staff", "precision", "xmin", "formats", "\"b\"", "badge"];
        assert_eq!(faults.len(), named.len(), "{faults:#?}");
        for (fault, named) in faults.iter().zip(named) {
            assert!(fault.contains(named), "{named} in {fault}");
        }
    }
}
