//! Runs the ports' conformance suite on the embedded adapters.

use std::sync::Arc;

use fleet_local::{Database, Folder, SqliteWarehouse};
use fleet_store::conformance;

#[test]
fn a_folder_is_a_bucket() {
    let home = tempfile::tempdir().unwrap();
    let folder = Folder::open(home.path().join("bucket"), home.path().join("tmp")).unwrap();
    conformance::objects(&folder, "scope").unwrap();
}

#[test]
fn sqlite_is_a_table() {
    let home = tempfile::tempdir().unwrap();
    let database = Database::open(&home.path().join("registry")).unwrap();
    conformance::metadata(&database, "scope").unwrap();
}

#[test]
fn a_stale_transaction_never_commits() {
    let home = tempfile::tempdir().unwrap();
    let database = Database::open(&home.path().join("registry")).unwrap();
    conformance::registry(Arc::new(database), "scope").unwrap();
}

#[test]
fn sqlite_is_a_warehouse() {
    let home = tempfile::tempdir().unwrap();
    let folder = Folder::open(home.path().join("bucket"), home.path().join("tmp")).unwrap();
    let warehouse = SqliteWarehouse::new(home.path().join("warehouse"), Arc::new(folder));
    fleet_etl::conformance::warehouse(&warehouse, "scope").unwrap();
}
