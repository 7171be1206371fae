//! Lists uploads a page at a time, the latest first, at a cost that does not grow with history.

use fleet_model::TenantId;
use fleet_model::paths::Landing;
use fleet_store::records::ListEntry;
use fleet_store::{Page, Record, Result};

use crate::filter::Filter;
use crate::fleet::Fleet;
use crate::status::{self, Summary};
use crate::targets;

/// A filter that few uploads pass gives a short page, and not a slow one.
const MAX_RECORDS_READ: usize = 400;

/// Lists one tenant's uploads, or everyone's. `after` is the `next` of the page before.
pub fn page(
    fleet: &Fleet,
    tenant: Option<&TenantId>,
    filter: &Filter,
    after: Option<&str>,
    limit: usize,
) -> Result<Page<Summary>> {
    page_of(fleet, tenant, filter, after, limit, |listed| match listed {
        Listed::Checked(summary) => Ok(Some(*summary)),
        Listed::Started(_) => Ok(None),
    })
}

pub(crate) enum Listed {
    Checked(Box<Summary>),
    /// A package that has been previewed, and has no record as an upload yet.
    Started(Landing),
}

/// Does as [`page`], and lets `describe` make an item of each package or leave it out.
pub(crate) fn page_of<T>(
    fleet: &Fleet,
    tenant: Option<&TenantId>,
    filter: &Filter,
    after: Option<&str>,
    limit: usize,
    describe: impl Fn(Listed) -> Result<Option<T>>,
) -> Result<Page<T>> {
    let mut items = Vec::new();
    let mut cursor = after.map(str::to_owned);
    let mut records_read = 0;
    loop {
        let entries: Page<ListEntry> =
            fleet.registry().page(&ListEntry::all_of(tenant), cursor.as_deref())?;
        for entry in entries.items {
            if items.len() == limit || records_read == MAX_RECORDS_READ {
                return Ok(Page { items, next: cursor });
            }
            cursor = Some(entry.key().sort);
            if filter.dataset.as_ref().is_some_and(|wanted| *wanted != entry.landing.dataset) {
                continue;
            }
            records_read += 1;
            let Some(target) = targets::find_record(fleet, &entry.landing)? else {
                items.extend(describe(Listed::Started(entry.landing))?);
                continue;
            };
            // The same upload sent again under another time is listed only where its record is.
            let is_listed_elsewhere =
                target.as_upload().is_some_and(|upload| upload.landing != entry.landing);
            if filter.picks(&target) && !is_listed_elsewhere {
                items.extend(describe(Listed::Checked(Box::new(status::summary(fleet, &target)?)))?);
            }
        }
        cursor = entries.next;
        if cursor.is_none() {
            return Ok(Page { items, next: None });
        }
    }
}
