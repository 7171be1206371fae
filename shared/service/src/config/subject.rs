//! Names each thing that has a file, and spells and reads that file's path.

use std::fmt;

use fleet_model::{Dataset, ModelName, TemplateName, TenantId, Version};

const DATASET_FILE: &str = "dataset";
const TENANT_FILE: &str = "tenant";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Model(ModelName),
    Template(TemplateName),
    Tenant(TenantId),
    Dataset(TenantId, Dataset),
    Contract(TenantId, Dataset, Version),
}

impl Subject {
    /// The file's path in the folder, with `/` between its parts.
    pub fn path(&self) -> String {
        match self {
            Self::Model(name) => format!("models/{name}.json"),
            Self::Template(name) => format!("templates/{name}.json"),
            Self::Tenant(tenant) => format!("tenants/{tenant}/{TENANT_FILE}.json"),
            Self::Dataset(tenant, dataset) => {
                format!("tenants/{tenant}/datasets/{dataset}/{DATASET_FILE}.json")
            }
            Self::Contract(tenant, dataset, version) => {
                format!("tenants/{tenant}/datasets/{dataset}/{version}.json")
            }
        }
    }

    pub fn of_path(path: &str) -> Result<Self, String> {
        let parts: Vec<&str> = path.strip_suffix(".json").unwrap_or_default().split('/').collect();
        match parts[..] {
            ["models", name] => Ok(Self::Model(id(name)?)),
            ["templates", name] => Ok(Self::Template(id(name)?)),
            ["tenants", tenant, TENANT_FILE] => Ok(Self::Tenant(id(tenant)?)),
            ["tenants", tenant, "datasets", dataset, DATASET_FILE] => Ok(Self::Dataset(id(tenant)?, id(dataset)?)),
            ["tenants", tenant, "datasets", dataset, version] => Ok(Self::Contract(id(tenant)?, id(dataset)?, id(version)?)),
            _ => Err("no file belongs there (expected models/NAME.json, templates/NAME.json, tenants/TENANT/tenant.json, \
                      or dataset.json or VERSION.json in tenants/TENANT/datasets/DATASET/)"
                .into()),
        }
    }

    pub fn tenant(&self) -> Option<&TenantId> {
        match self {
            Self::Model(_) | Self::Template(_) => None,
            Self::Tenant(tenant) | Self::Dataset(tenant, _) | Self::Contract(tenant, ..) => Some(tenant),
        }
    }
}

fn id<T: std::str::FromStr<Err: fmt::Display>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Model(name) => write!(f, "model {name}"),
            Self::Template(name) => write!(f, "template {name}"),
            Self::Tenant(tenant) => write!(f, "tenant {tenant}"),
            Self::Dataset(tenant, dataset) => write!(f, "policies of {tenant} {dataset}"),
            Self::Contract(tenant, dataset, version) => write!(f, "contract {tenant} {dataset} {version}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_names_one_thing_or_is_refused() {
        let sound = [
            "models/staff.json",
            "templates/till.v2.json",
            "tenants/north/tenant.json",
            "tenants/north/datasets/tenant.json/dataset.json",
            "tenants/north/datasets/orders/1.10.0.json",
        ];
        for path in sound {
            assert_eq!(Subject::of_path(path).unwrap().path(), path);
        }
        let unsound = [
            "models/staff.yaml",
            "tenants/north.json",
            "tenants/north/datasets/orders/v1.json",
            "models/Staff.json",
        ];
        for path in unsound {
            assert!(Subject::of_path(path).is_err(), "{path}");
        }
    }
}
