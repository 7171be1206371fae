//! Runs the warehouse port's conformance suite on the server in `FLEET_POSTGRES_URL`.

use std::sync::Arc;

use fleet_local::{Folder, PostgresWarehouse};

#[test]
#[ignore = "needs a server: make test-postgres"]
fn postgres_is_a_warehouse() {
    let home = tempfile::tempdir().unwrap();
    let folder = Folder::open(home.path().join("bucket"), home.path().join("tmp")).unwrap();
    let warehouse = PostgresWarehouse::from_environment(Arc::new(folder));
    fleet_etl::conformance::warehouse(&warehouse, &format!("conformance{}", fastrand::u32(..))).unwrap();
}
