//! Every kind of item in the registry.
//!
//! By convention, a record's `key_of` gives the key of one record, and its `all_of` gives a prefix by which
//! several are listed. A partition belongs to one tenant, unless its items are looked up across tenants.
//!
//! The keys, and the names of fields and variants, are stored. They must stay as they are, even where the type has
//! another name.

mod api_upload;
mod batch;
mod bounded_list;
mod contact;
mod corrections;
mod credential;
mod dataset_history;
mod download;
mod dry_run;
mod full_sweep;
mod inbox;
mod landing;
mod listing;
mod model;
mod open_work;
mod opening_version;
mod outbox;
mod policy;
mod rebuild;
mod request_rate;
mod retention;
mod schema;
mod serving;
mod slot;
mod table_rows;
mod template;
mod tenant;
#[cfg(test)]
mod tests;
mod upload;
mod version_uploads;
mod warehouse;

pub use api_upload::{ApiUpload, PreviewJob, PreviewRequest};
pub use batch::{BatchClaim, EtlBatch};
pub use contact::{Channel, Contact, PendingNotification, Webhook};
pub use corrections::{Correction, CorrectionChain};
pub use credential::{Credential, Grant};
pub use dataset_history::{KnownContent, KnownRecords, LastArrival, UploadStats};
pub use download::Download;
pub use dry_run::{CombinedRows, DryRunJob, DryRunResult, DryRunTotals, TableForecast};
pub use full_sweep::FullSweep;
pub use inbox::{InboxFile, PendingFile};
pub use landing::{PendingPackage, Stray, UnclaimedRefusal};
pub use listing::{ListEntry, RecentRefusal, VersionUpload};
pub use model::{CurrentModel, LearntNames, ModelRevision};
pub use open_work::{OpenWork, Work, WorkState};
pub use opening_version::OpeningVersion;
pub use outbox::{Event, EventDetail};
pub use policy::{Expectation, Policy};
pub use rebuild::{Rebuilds, SplitChain};
pub use request_rate::RequestRate;
pub use retention::Retention;
pub use schema::{Entity, FollowUp, SchemaStatus, SchemaVersion, TemplateOrigin};
pub use serving::{LastLoad, ModelTable, Orphans};
pub use slot::Slot;
pub use table_rows::{BatchRows, Presence, TableRows};
pub use template::Template;
pub use tenant::{Company, Remains, Tenant, Tombstone};
pub use upload::{
    Hold, HoldCause, Package, Profiled, Recovery, Refused, Review, RowPeriod, StatusChange, Upload, Verdict,
    VersionChoice,
};
pub use version_uploads::VersionsListed;
pub use warehouse::{GrantedRoles, HomeRoles, WarehouseAdditions};

/// The partitions that each tenant has to itself, with the records that they hold. In a key, the name is followed
/// by `#` and the tenant's id. A purge empties exactly these, so a new partition of this kind must be added here.
pub const TENANT_PARTITIONS: [&str; 32] = [
    "credentials",     // Credential
    "downloads",       // Download
    "listed",          // ListEntry
    "rates",           // RequestRate
    "rehearsals",      // DryRunJob
    "started",         // ApiUpload
    "open",            // OpenWork
    "events",          // Event
    "letters",         // PendingNotification
    "contacts",        // Contact
    "arrivals",        // LastArrival
    "batch-ids",       // BatchClaim
    "contents",        // KnownContent and KnownRecords
    "corrections",     // Correction
    "deliveries",      // UploadStats
    "entities",        // Entity
    "etl-batches",     // EtlBatch
    "grants",          // GrantedRoles
    "inbox",           // InboxFile
    "load-slots",      // Slot
    "model-tables",    // ModelTable
    "opening",         // OpeningVersion
    "orphans",         // Orphans
    "policies",        // Policy
    "previews",        // PreviewJob
    "rebuilds",        // Rebuilds and SplitChain
    "schemas",         // SchemaVersion
    "slots",           // Slot
    "table-rows",      // BatchRows and TableRows
    "turned-away",     // UnclaimedRefusal
    "uploads",         // Upload
    "version-uploads", // VersionUpload and VersionsListed
];
