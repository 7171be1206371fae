//! Lists uploads a page at a time, the latest first, at a cost that does not grow with history.

use fleet_model::TenantId;
use fleet_store::records::Listed;
use fleet_store::{Page, Record, Result};

use crate::status::Summary;
use crate::{Filter, Pipeline, Target};

/// A filter that few uploads pass gives a short page, not a slow one.
const MOST_LOOKED_AT: usize = 400;

impl Pipeline {
    pub fn list(
        &self,
        tenant: Option<&TenantId>,
        filter: &Filter,
        after: Option<&str>,
        most: usize,
    ) -> Result<Page<Summary>> {
        let (registry, mut items, mut after, mut looked_at) =
            (&self.services.registry, Vec::new(), after.map(str::to_owned), 0);
        loop {
            let page: Page<Listed> = registry.page(&Listed::all_of(tenant), after.as_deref())?;
            for entry in page.items {
                if items.len() == most || looked_at == MOST_LOOKED_AT {
                    return Ok(Page { items, next: after });
                }
                after = Some(entry.key().sort);
                if filter.dataset.as_ref().is_some_and(|wanted| *wanted != entry.landing.dataset) {
                    continue;
                }
                looked_at += 1;
                let Some(target) = self.find_record(&entry.landing)?.filter(|target| filter.picks(target))
                else {
                    continue;
                };
                // A resend under another time is the same upload, and is listed where that is.
                if !matches!(&target, Target::Upload(upload) if upload.landing != entry.landing) {
                    items.push(self.summary(&target)?);
                }
            }
            after = page.next;
            if after.is_none() {
                return Ok(Page { items, next: None });
            }
        }
    }
}
