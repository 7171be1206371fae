//! Every kind of item in the registry. Partitions are per tenant wherever a tenant is known.

mod batch;
mod contact;
mod corrections;
mod dataset;
mod deployment;
mod event;
mod landing;
mod open;
mod rebuild;
mod schema;
mod tenant;
mod upload;
mod web;

pub use batch::{BatchClaim, EtlBatch};
pub use contact::{Channel, Contact, Letter, Webhook};
pub use corrections::{Correction, CorrectionChain};
pub use dataset::{Arrival, Content, Delivery, Expectation, Policy};
pub use deployment::{Retention, Template};
pub use event::{Event, EventDetail};
pub use landing::{Landed, LatelyRefused, Listed, Stray, TurnedAway};
pub use open::{Open, Slot, Work, WorkState};
pub use rebuild::{Rebuilds, SplitChain};
pub use schema::{Entity, FollowUp, SchemaStatus, SchemaVersion};
pub use tenant::{Company, Remains, Tenant, Tombstone};
pub use upload::{Hold, Package, Profiled, Refused, StatusChange, Upload, Verdict};
pub use web::{Credential, Download, Grant, Rate, Rehearsal, Started, Tried};

/// Each is followed by `#` and a tenant's id. A purge empties them all.
pub const TENANT_PARTITIONS: [&str; 23] = [
    "credentials",
    "downloads",
    "listed",
    "rates",
    "rehearsals",
    "started",
    "open",
    "events",
    "letters",
    "contacts",
    "arrivals",
    "batch-ids",
    "contents",
    "corrections",
    "deliveries",
    "entities",
    "etl-batches",
    "policies",
    "rebuilds",
    "schemas",
    "slots",
    "turned-away",
    "uploads",
];

/// Adds to a list that must not outgrow its item. The first entries and the latest are kept.
fn push_bounded<T>(list: &mut Vec<T>, entry: T, most: usize) {
    if list.len() >= most {
        list.remove(most / 4);
    }
    list.push(entry);
}
