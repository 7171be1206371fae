//! Every kind of item in the registry. Partitions are per tenant wherever a tenant is known.

mod batch;
mod dataset;
mod event;
mod landing;
mod open;
mod schema;
mod tenant;
mod upload;

pub use batch::{BatchClaim, EtlBatch, Family};
pub use dataset::{Content, Delivery, Policy};
pub use event::{Event, EventDetail};
pub use landing::{Landed, Stray, TurnedAway};
pub use open::{Open, Slot, Work, WorkState};
pub use schema::{Entity, SchemaStatus, SchemaVersion};
pub use tenant::{Company, Tenant};
pub use upload::{Hold, Package, Profiled, Refused, StatusChange, Upload, Verdict};

/// Adds to a list that must not outgrow its item. The first entries and the latest are kept.
fn push_bounded<T>(list: &mut Vec<T>, entry: T, most: usize) {
    if list.len() >= most {
        list.remove(most / 4);
    }
    list.push(entry);
}
