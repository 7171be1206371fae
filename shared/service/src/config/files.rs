//! Turns a configuration into the contents of its files, and back. The same configuration gives the same bytes.

use std::collections::BTreeMap;

use fleet_model::contract::Contract;
use fleet_model::models::Model;
use fleet_model::{SCHEMA_FIELD, json_schema, read_written_object, to_json};
use fleet_schemas::models::read_model;
use fleet_store::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::configuration::{Configuration, ContractText, DatasetFile, TenantFile};
use super::subject::Subject;
use crate::tenants;

/// The folders that hold a configuration.
pub const FOLDERS: [&str; 3] = ["models", "templates", "tenants"];
/// The folder of the JSON Schemas that the files name, for editors.
pub const SCHEMAS_FOLDER: &str = "schemas";

/// Gives each file's bytes by its path.
pub fn to_files(configuration: &Configuration) -> BTreeMap<String, Vec<u8>> {
    let schemas = [
        ("contract", json_schema::<Contract>()),
        ("model", json_schema::<Model>()),
        ("tenant", json_schema::<TenantFile>()),
        ("dataset", json_schema::<DatasetFile>()),
    ];
    let mut files = BTreeMap::from(
        schemas.map(|(kind, schema)| (format!("{SCHEMAS_FOLDER}/{kind}.json"), to_json(&schema))),
    );
    let mut add = |subject: Subject, kind: &str, bytes: &[u8]| {
        let path = subject.path();
        let to_root = "../".repeat(path.matches('/').count());
        let mut fields = Map::new();
        fields.insert(SCHEMA_FIELD.into(), format!("{to_root}{SCHEMAS_FOLDER}/{kind}.json").into());
        fields.extend(read_written_object(bytes).unwrap_or_default());
        files.insert(path, to_json(&fields));
    };

    for (name, model) in &configuration.models {
        add(Subject::Model(name.clone()), "model", &to_json(model));
    }
    for (name, template) in &configuration.templates {
        add(Subject::Template(name.clone()), "contract", &template.0);
    }
    for (id, tenant) in &configuration.tenants {
        add(Subject::Tenant(id.clone()), "tenant", &to_json(&tenant.file));
        for (name, dataset) in &tenant.datasets {
            add(Subject::Dataset(id.clone(), name.clone()), "dataset", &to_json(&dataset.file));
            for (version, contract) in &dataset.contracts {
                add(Subject::Contract(id.clone(), name.clone(), version.clone()), "contract", &contract.0);
            }
        }
    }
    files
}

/// `files` are those in [`FOLDERS`]. The error names each one that cannot be read.
pub fn from_files(files: BTreeMap<String, Vec<u8>>) -> Result<Configuration> {
    let mut configuration = Configuration::default();
    let mut faults = Vec::new();
    for (path, bytes) in files {
        if let Err(fault) =
            Subject::of_path(&path).and_then(|subject| add(&mut configuration, subject, bytes))
        {
            faults.push(format!("{path}: {fault}"));
        }
    }
    if faults.is_empty() { Ok(configuration) } else { Err(Error::Invalid(faults.join("\n"))) }
}

fn add(
    configuration: &mut Configuration,
    subject: Subject,
    bytes: Vec<u8>,
) -> std::result::Result<(), String> {
    let fields = read_written_object(&bytes)?;
    match subject {
        Subject::Model(name) => {
            let model = read_model(&bytes).map_err(|error| error.to_string())?;
            if model.name != name {
                return Err(format!("`name` is {}, but the file is called {name}.json", model.name));
            }
            configuration.models.insert(name, model);
        }
        Subject::Template(name) => {
            configuration.templates.insert(name, ContractText(bytes));
        }
        Subject::Tenant(id) => {
            let file: TenantFile = read(fields)?;
            if let Some(warehouse) = &file.warehouse {
                tenants::check_warehouse(warehouse).map_err(|error| format!("`warehouse`: {error}"))?;
            }
            configuration.tenants.entry(id).or_default().file = Some(file);
        }
        Subject::Dataset(id, name) => {
            let file: DatasetFile = read(fields)?;
            if let Some(fault) = file.fault() {
                return Err(fault.into());
            }
            configuration.tenants.entry(id).or_default().datasets.entry(name).or_default().file = Some(file);
        }
        Subject::Contract(id, name, version) => {
            let dataset = configuration.tenants.entry(id).or_default().datasets.entry(name).or_default();
            dataset.contracts.insert(version, ContractText(bytes));
        }
    }
    Ok(())
}

fn read<T: DeserializeOwned>(fields: Map<String, Value>) -> std::result::Result<T, String> {
    serde_json::from_value(Value::Object(fields)).map_err(|error| error.to_string())
}
