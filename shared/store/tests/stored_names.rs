//! Holds the names, keys and hashes that Fleet has stored or sent to the values of the first release.
//! A change that fails here would break what users have, so mend the change and never the expected value.

use std::fmt::Display;

use fleet_model::artifacts::{Action, Audit};
use fleet_model::contract::{LoadStrategy, Type};
use fleet_model::paths::Landing;
use fleet_model::stage::StageStatus;
use fleet_model::structure::Structure;
use fleet_model::{CustomerStatus, Digest, FileType, Parsing, ReasonCode, Status};
use fleet_store::records::{
    Channel, EtlBatch, Event, EventDetail, PendingNotification, SchemaStatus, SchemaVersion,
};
use fleet_store::{Cause, Object, Record};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::json;

const MANIFEST: &str = "fleet/landing/company_id=acme/tenant_id=north/dataset=orders/upload_id=may.1/\
                        received_at=2026-05-04T10-00-00Z/metadata/upload-manifest.json";

fn landing() -> Landing {
    Landing::parse(MANIFEST).unwrap().0
}

fn noon() -> Timestamp {
    "2026-05-04T12:00:00.25Z".parse().unwrap()
}

fn stored<T: DeserializeOwned>(name: &str) -> T {
    serde_json::from_value(json!(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

fn assert_names<T: DeserializeOwned + Display>(names: &str) {
    for name in names.split_whitespace() {
        assert_eq!(stored::<T>(name).to_string(), name);
    }
}

const STATUSES: &str = "Uploaded ManifestValidated Profiled WaitingForSchemaApproval SchemaApproved \
                        SchemaDriftDetected ValidationRunning ValidationFailed Validated ReadyToPublish \
                        PublishedToRaw StandardEtlQueued StandardEtlFailed StandardEtlSucceeded Quarantined Rejected";
const TYPES: &str = "string integer decimal float boolean date time timestamp json";

#[test]
fn every_stored_name_is_read_and_shown_as_it_was() {
    assert_names::<Status>(STATUSES);
    assert_names::<CustomerStatus>("Uploaded Rejected WaitingForSchemaApproval AcceptedForEtl Loaded");
    assert_names::<ReasonCode>(
        "MissingUploadManifest InvalidUploadManifest UnknownCompanyId UnknownTenantId CompanyTenantMismatch \
         UnsupportedFileType UnreadableFile MissingDataFile MultipleDataFilesNotSupported MissingSchemaVersion \
         SchemaVersionNotApproved SchemaDriftDetected SchemaValidationFailed RowValidationFailed \
         FileHashMismatch DuplicateUploadId DuplicateBatchId",
    );
    assert_names::<SchemaStatus>("Pending Approved Rejected Deprecated");
    assert_names::<StageStatus>("Succeeded Parked Refused Failed");
    assert_names::<LoadStrategy>("append merge replace");
    assert_names::<FileType>("excel csv json jsonl xml");
    assert_names::<Type>(TYPES);
    assert_eq!(
        [Action::Edit, Action::Reopen, Action::Discard].map(String::from),
        ["edit", "reopen", "discard"]
    );
}

#[test]
fn a_schema_hash_keeps_its_value() {
    let parsing =
        Parsing { delimiter: Some(";".into()), has_header: Some(true), ..Parsing::of(FileType::Csv) };
    let columns = TYPES.split(' ').map(|name| (format!("A {name}"), stored::<Type>(name)));
    let structure = Structure::new(&parsing, columns, &["a_string".into()]);
    assert_eq!(structure.hash().as_str(), "1b00a6ac488cc8e981dc50b171c8c626a4d5a5751aeea5d63ca96bc47bfbf831");
}

#[test]
fn an_events_id_and_its_notifications_keys_keep_their_values() {
    for (number, name) in (0..).zip(STATUSES.split_whitespace()) {
        assert_eq!(stored::<Status>(name).event_number(), number, "{name}");
    }
    let detail = EventDetail::SchemaProposed { upload_id: landing().upload_id };
    let event = Event::of_upload(&landing(), None, "may.1#0000#13", detail, noon());
    assert_eq!(event.event_id, "20260504T120000250-25f7b9f67a318a37");

    for (channel, ending) in [(Channel::Webhook, "#Webhook"), (Channel::Email, "#Email")] {
        let key =
            PendingNotification { event: event.clone(), channel, attempts: 0, due: noon(), problem: None }
                .key();
        assert_eq!(key.partition, "letters#north");
        assert_eq!(key.sort, format!("{}{ending}", event.event_id));
    }
}

fn approved_version() -> SchemaVersion {
    let record = json!({
        "company_id": "acme", "tenant_id": "north", "dataset": "orders", "schema_version": "1.0.0",
        "status": "Approved", "contract": "ab".repeat(32), "source": {"file_type": "csv"},
        "target_entity": "orders", "load_strategy": "append", "primary_key": [], "proposed_from": "may.1",
        "notes": [], "created_at_utc": noon(), "audit": [], "announced": true,
    });
    serde_json::from_value(record).unwrap()
}

#[test]
fn each_cause_gives_an_execution_the_name_that_it_had() {
    let object = Object { key: "k".into(), etag: "e1".into(), version: None, size: 1, modified: noon() };
    let versioned = Object { version: Some("v.1".into()), ..object.clone() };
    let plain = Audit { action: "replay".into(), by: "ops".into(), at_utc: noon(), reason: None };
    let awkward = Audit { reason: Some("it's \"Å\"\t\\ e\u{301}".into()), ..plain.clone() };
    let version = approved_version();
    let decision = format!("Approved {} attempt 2", version.contract);
    let batch = EtlBatch::queued(landing().batch(&version.id.schema_version), None, noon());
    let cases = [
        (Cause::NewObject(&object), "k e1 None"),
        (Cause::NewObject(&versioned), r#"k e1 Some("v.1")"#),
        (Cause::TakenBatchId, "landed"),
        (Cause::VersionLeft { attempt: 2 }, "version left attempt 2"),
        (Cause::Decision { version: &version, attempt: 2 }, &decision),
        (
            Cause::FollowUp { audit: &plain, attempt: 1 },
            r#"Audit { action: "replay", by: "ops", at_utc: 2026-05-04T12:00:00.25Z, reason: None } attempt 1"#,
        ),
        (Cause::LastAction(&[]), "0 None"),
        (
            Cause::LastAction(std::slice::from_ref(&awkward)),
            r#"1 Some(Audit { action: "replay", by: "ops", at_utc: 2026-05-04T12:00:00.25Z, reason: Some("it's \"Å\"\t\\ e\u{301}") })"#,
        ),
        (Cause::Replay { at: noon() }, "replay at 2026-05-04T12:00:00.25Z"),
        (Cause::Restart { count: 3, at: noon() }, "restart 3 at 2026-05-04T12:00:00.25Z"),
        (Cause::BatchRequest(&batch), "request 1 restart 0 of 2026-05-04T12:00:00.25Z"),
    ];
    for (cause, spelling) in cases {
        let hash = Digest::of_parts([MANIFEST, spelling]);
        assert_eq!(cause.execution_name(MANIFEST), format!("may_1-{}", hash.prefix(32)), "{spelling}");
    }
    assert_eq!(Cause::TakenBatchId.execution_name(MANIFEST), "may_1-d2409a8e9f91300411f6f9720d424172");
}
