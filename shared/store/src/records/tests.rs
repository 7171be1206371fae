//! Holds the records' keys to their stored spelling, and makes the sample values that the records' own tests share.

use fleet_model::artifacts::Audit;
use fleet_model::paths::Landing;
use fleet_model::{Digest, Order};
use jiff::{SignedDuration, Timestamp};

use super::{
    Correction, Credential, DryRunJob, InboxFile, KnownRecords, ListEntry, OpenWork, OpeningVersion,
    PendingFile, SchemaVersion, Slot, Stray, UnclaimedRefusal, Upload, Work,
};
use crate::{Key, Record};

pub(super) fn noon() -> Timestamp {
    "2026-05-04T12:00:00Z".parse().unwrap()
}

pub(super) fn audit() -> Audit {
    Audit { action: "replay".into(), by: "ops".into(), at_utc: noon(), reason: None }
}

pub(super) fn landing() -> Landing {
    Landing {
        company_id: "acme".parse().unwrap(),
        tenant_id: "north".parse().unwrap(),
        dataset: "orders".parse().unwrap(),
        upload_id: "may.1".parse().unwrap(),
        received_at: noon(),
    }
}

/// Makes an upload that has only just claimed `id`. Such uploads are in the order of their ids.
pub(super) fn new_upload(id: &str) -> Upload {
    let package = Landing { upload_id: id.parse().unwrap(), ..landing() };
    Upload::claim(package, Order::new(noon(), noon(), id), noon())
}

#[test]
fn a_key_keeps_its_stored_spelling() {
    let package = landing();
    let tenant = &package.tenant_id;
    let version = package.schema(&"1.0.0".parse().unwrap());
    let correction = Correction {
        tenant_id: tenant.clone(),
        position: new_upload("a").position,
        upload_id: package.upload_id.clone(),
    };
    let hash = Digest::of(b"k");
    let cases = [
        (Upload::key_at(&package), "uploads#north", "may.1"),
        (SchemaVersion::key_of(&version), "schemas#north", "orders#1.0.0"),
        (DryRunJob::key_of(&version, "7"), "rehearsals#north", "orders#1.0.0#7"),
        (OpenWork::key_of(tenant, &Work::Schema(version.clone())), "open#north", "schema#orders#1.0.0"),
        (Slot::key_of(tenant, 3), "slots#north", "0003"),
        (Credential::key_of(Some(tenant), "7"), "credentials#north", "7"),
        (Credential::key_of(None, "7"), "sessions", "7"),
        (UnclaimedRefusal::key_of(&package), "turned-away#north", "may.1#2026-05-04T12:00:00Z#acme#orders"),
        (OpeningVersion::key_of(tenant, &package.dataset), "opening#north", "orders"),
        (InboxFile::key_of(tenant, "k"), "inbox#north", hash.as_str()),
        (PendingFile::key_of(tenant, "k"), "dropped", &format!("north#{hash}")),
        (
            KnownRecords::key_of(tenant, &package.dataset, &hash),
            "contents#north",
            &format!("orders#records#{hash}"),
        ),
        (correction.key(), "corrections#north", "20260504120000000000-20260504120000000000-a#may.1"),
    ];
    for (key, partition, sort) in cases {
        assert_eq!(key, Key::new(partition, sort));
    }
}

#[test]
fn a_stray_is_found_by_the_hash_of_its_key() {
    let stray = Stray { key: "fleet/landing/notes.txt".into(), problem: String::new(), stored_at: noon() };
    assert_eq!(stray.key(), Key::new("strays", Digest::of(b"fleet/landing/notes.txt")));
}

#[test]
fn each_list_of_uploads_puts_the_latest_first() {
    let later_package = Landing { received_at: noon() + SignedDuration::from_secs(1), ..landing() };
    for (is_in_own_list, partition) in [(true, "listed#north"), (false, "listed")] {
        let earlier = ListEntry { landing: landing(), is_in_own_list }.key();
        let later = ListEntry { landing: later_package.clone(), is_in_own_list }.key();
        assert_eq!(later.partition, partition);
        assert!(later < earlier);
    }
}
