//! The ports' conformance suite on the embedded adapters.

use fleet_local::{Database, Folder};
use fleet_store::conformance;

#[test]
fn a_folder_is_a_bucket() {
    let home = tempfile::tempdir().unwrap();
    conformance::objects(
        &Folder::open(home.path().join("bucket"), home.path().join("tmp")).unwrap(),
        "scope",
    )
    .unwrap();
}

#[test]
fn sqlite_is_a_table() {
    let home = tempfile::tempdir().unwrap();
    conformance::metadata(&Database::open(&home.path().join("registry")).unwrap(), "scope").unwrap();
}

#[test]
fn a_stale_transaction_never_commits() {
    let home = tempfile::tempdir().unwrap();
    let database = Database::open(&home.path().join("registry")).unwrap();
    conformance::registry(std::sync::Arc::new(database), "scope").unwrap();
}
