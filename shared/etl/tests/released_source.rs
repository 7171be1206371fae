//! A source as one could write it against the first release, using the parts of the interface that Brink's does not.
//! If this stops compiling, the change has broken other people's sources. Mend the change, and not this file.

use fleet_etl::{Catalogs, Source};
use fleet_model::artifacts::RawManifest;
use fleet_model::paths::Batch;
use fleet_model::stage::SourceDescriptor;
use fleet_model::{Position, Status};
use fleet_store::records::EtlBatch;
use fleet_store::{Error, Key, Objects, Record, Result, Transaction};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct LoadedRows {
    tenant: String,
    rows: u64,
}

impl Record for LoadedRows {
    fn key(&self) -> Key {
        Key { partition: "till-rows".into(), sort: self.tenant.clone() }
    }
}

struct Tills {
    descriptor: fn() -> SourceDescriptor,
}

impl Source for Tills {
    fn descriptor(&self) -> SourceDescriptor {
        (self.descriptor)()
    }

    fn catalogs(&self, objects: &dyn Objects, batch: &Batch, manifest: &RawManifest) -> Result<Catalogs> {
        let is_rerun = manifest
            .order
            .as_ref()
            .is_some_and(|at| Position::is_rerun_of(at.sequence.as_str(), at.place.as_str()));
        if is_rerun || objects.head(&batch.raw("layout.json"))?.is_none() {
            return Err(Error::Fault("the package has no layout of its own".into()));
        }
        Ok(Catalogs::default())
    }

    fn reserved_entities(&self) -> Vec<String> {
        vec!["till_sales".into()]
    }

    fn follow(&self, batch: &EtlBatch, transaction: &mut Transaction) -> Result<()> {
        let mut loaded = LoadedRows { tenant: batch.batch.tenant().to_string(), rows: 0 };
        if batch.retraction.is_some() {
            transaction.delete(loaded.key());
        } else if batch.is_settled() && batch.status == Status::StandardEtlSucceeded {
            let known: Option<LoadedRows> = transaction.get(&loaded.key())?;
            loaded.rows = known.map_or(0, |known| known.rows) + batch.row_count.unwrap_or(0);
            transaction.put(&loaded);
        }
        Ok(())
    }
}

#[test]
fn a_released_source_is_still_a_source() {
    let source: Box<dyn Source> =
        Box::new(Tills { descriptor: || unreachable!("the test asks for no descriptor") });
    assert_eq!(source.reserved_entities(), ["till_sales"]);
}
