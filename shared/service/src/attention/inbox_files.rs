//! Lists the files in the inbox that no dataset takes, or whose intake has failed or stalled.

use fleet_model::TenantId;
use fleet_model::names::{file_name_of, quoted};
use fleet_store::Result;
use fleet_store::records::PendingFile;

use super::item::{Attention, Need};
use crate::fleet::Fleet;
use crate::sweep;

pub(super) fn items(fleet: &Fleet, only: Option<&TenantId>) -> Result<Vec<Attention>> {
    let mut items = Vec::new();
    for file in fleet.registry().all::<PendingFile>(&PendingFile::all_of(only))? {
        let item = |kind, detail| Attention::new(kind, &file.tenant_id, None, file.since, detail);
        let name = quoted(file_name_of(&file.object.key));
        if let Some(problem) = &file.problem {
            items.push(item(Need::Unmatched, problem.clone()));
        } else if let Some(fault) = &file.fault {
            items.push(item(Need::Failed, format!("taking {name} from the inbox failed")).caused_by(fault));
        } else if fleet.now().duration_since(file.since) > sweep::USUAL_PATIENCE {
            items.push(item(Need::Failed, format!("taking {name} from the inbox has stalled")));
        }
    }
    Ok(items)
}
