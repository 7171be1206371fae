//! Decides which dataset takes a file in the inbox.

use fleet_model::names::{file_name_of, listed, quoted};
use fleet_model::paths::InboxKey;
use fleet_model::{Dataset, limits};
use fleet_store::records::{Policy, Tenant};
use fleet_store::{Object, Registry, Result};

const MAX_NAMED_DATASETS: usize = 5;

/// The dataset, or else a sentence for the operator that says why there is none.
pub type Destination = std::result::Result<Dataset, String>;

pub fn find(registry: &Registry, key: &InboxKey, object: &Object) -> Result<Destination> {
    let tenant: Option<Tenant> = registry.get(&Tenant::key_of(&key.tenant_id))?;
    let found = if tenant.is_none_or(|tenant| tenant.company_id != key.company_id) {
        Err(format!("company {} has no tenant {}", key.company_id, key.tenant_id))
    } else if object.size > limits::DATA_FILE_BYTES {
        Err(format!("it is over the limit of {}", limits::describe(limits::DATA_FILE_BYTES)))
    } else if let Some(folder) = key.dataset_folder() {
        folder.parse::<Dataset>().map_err(|error| error.to_string())
    } else {
        by_name(file_name_of(key.path), &registry.all(&Policy::all_of(&key.tenant_id))?)
    };
    Ok(found.map_err(|cause| format!("{} was not taken from the inbox: {cause}", quoted(key.path))))
}

fn by_name(file_name: &str, policies: &[Policy]) -> Destination {
    let takes_it = |policy: &&Policy| policy.file_patterns.iter().any(|pattern| pattern.matches(file_name));
    let datasets: Vec<&Dataset> = policies.iter().filter(takes_it).map(|policy| &policy.dataset).collect();
    match datasets[..] {
        [dataset] => Ok(dataset.clone()),
        [] => Err("no dataset takes its name. Give one a pattern with `fleet dataset --match`".into()),
        _ => {
            let names = listed(datasets.iter().map(ToString::to_string), MAX_NAMED_DATASETS, ", ");
            Err(format!("several datasets take its name ({names}). Narrow their patterns"))
        }
    }
}
