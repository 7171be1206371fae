//! Writes the files that describe a profiled upload.

use fleet_engine::profile::{ColumnProfile, Profile};
use fleet_model::paths::{self, Landing};
use fleet_model::structure::Structure;
use fleet_store::{Objects, Result};
use serde_json::{Value, json};

/// These options of an inferred column are choices for a contract, and no facts about the file.
const CONTRACT_ONLY_OPTIONS: [&str; 3] = ["source_name", "target_name", "required"];

/// Returns the keys that were written.
pub fn write(
    objects: &dyn Objects,
    landing: &Landing,
    profile: &Profile,
    structure: &Structure,
) -> Result<Vec<String>> {
    let inferred: Vec<Value> = profile.columns.iter().map(inferred_column).collect();
    let names: Vec<&str> = profile.columns.iter().map(|column| column.name.as_str()).collect();
    let artifacts = [
        (paths::INFERRED_SCHEMA, json!({"source": profile.source, "columns": inferred})),
        (paths::DATA_PROFILE, json!(profile)),
        (paths::SAMPLE_PREVIEW, json!({"columns": names, "rows": profile.preview})),
        (paths::ISSUES, json!({"issues": profile.issues})),
        (paths::SCHEMA_FINGERPRINT, json!({"schema_hash": structure.hash(), "structure": structure})),
    ];
    let mut keys = Vec::new();
    for (name, artifact) in artifacts {
        let key = landing.profiling(name);
        objects.put_json(&key, &artifact)?;
        keys.push(key);
    }
    Ok(keys)
}

fn inferred_column(column: &ColumnProfile) -> Value {
    let mut entry = json!({"name": column.name, "nullable": column.nulls > 0});
    if let Value::Object(options) = json!(column.inferred) {
        for (name, value) in options {
            if !CONTRACT_ONLY_OPTIONS.contains(&name.as_str()) {
                entry[name] = value;
            }
        }
    }
    entry
}
