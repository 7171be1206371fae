//! Lists uploads a page at a time, the latest first, at a cost that does not grow with history.

use fleet_model::paths::Landing;
use fleet_model::{TenantId, UploadId};
use fleet_store::records::{ApiUpload, ListEntry, Tenant, Upload};
use fleet_store::{Page, Record, Result};
use jiff::civil::{Date, Time};
use jiff::tz::Offset;

use crate::filter::Filter;
use crate::fleet::Fleet;
use crate::status::{self, Summary};
use crate::targets::{self, Target};

/// A filter that few uploads pass gives a short page, and not a slow one.
const MAX_RECORDS_READ: usize = 400;
/// An entry that the filter rules out by its place costs far less than a record.
const MAX_ENTRIES_READ: usize = 20_000;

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
    let mut cursor = after.map(str::to_owned).or_else(|| filter.until.and_then(cursor_at_end_of));
    let mut entries_read = 0;
    let mut records_read = 0;
    loop {
        let entries: Page<ListEntry> =
            fleet.registry().page(&ListEntry::all_of(tenant), cursor.as_deref())?;
        for entry in entries.items {
            if items.len() == limit || records_read == MAX_RECORDS_READ || entries_read == MAX_ENTRIES_READ {
                return Ok(Page { items, next: cursor });
            }
            if filter.since.is_some_and(|since| entry.landing.date() < since) {
                return Ok(Page { items, next: None });
            }
            cursor = Some(entry.key().sort);
            entries_read += 1;
            if !filter.may_pick(&entry.landing) {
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

fn cursor_at_end_of(day: Date) -> Option<String> {
    let end = Offset::UTC.to_timestamp(day.to_datetime(Time::MAX)).ok()?;
    Some(ListEntry::cursor_at(end))
}

/// Finds the uploads that have exactly this id, however old they are. It reads one record of each of the `tenants`.
pub fn with_id(fleet: &Fleet, tenants: &[Tenant], id: &UploadId, filter: &Filter) -> Result<Vec<Summary>> {
    let mut found = Vec::new();
    for tenant in tenants {
        let upload: Option<Upload> = fleet.registry().get(&Upload::key_of(&tenant.tenant_id, id))?;
        let Some(upload) = upload.filter(|upload| upload.reruns_upload.is_none()) else { continue };
        let may_be_picked = filter.may_pick(&upload.landing);
        let target = Target::from(upload);
        if may_be_picked && filter.picks(&target) {
            found.push(status::summary(fleet, &target)?);
        }
    }
    Ok(found)
}

/// Who or what sent the upload, as far as Fleet knows: a key or a link, the inbox, or its manifest's source system.
pub fn sender_of(fleet: &Fleet, summary: &Summary) -> Result<Option<String>> {
    let Some(id) = &summary.upload_id else { return Ok(None) };
    let started = ApiUpload::find(fleet.registry(), &summary.tenant_id, id)?;
    Ok(started.and_then(|started| started.sent_by).or_else(|| summary.facts.origin.clone()))
}
