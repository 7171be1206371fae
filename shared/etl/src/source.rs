//! The interface through which a source of data plugs into the standard ETL.

use fleet_model::artifacts::RawManifest;
use fleet_model::entity::LoadOptions;
use fleet_model::paths::Batch;
use fleet_model::stage::SourceDescriptor;
use fleet_model::{Order, TenantId};
use fleet_store::records::EtlBatch;
use fleet_store::{Objects, Registry, Result, Transaction};

use crate::Catalogs;

/// A source of raw packages, such as Fleet's own uploads or an extractor for another system's API.
///
/// **This is an offered interface.** A source that compiles against a release keeps compiling: the trait and
/// every type that it reaches keep their paths, fields, variants and methods, and a new method comes with a
/// default. Of the registry's records, the trait reaches only [`EtlBatch`], and a source defines its own with
/// [`Record`](fleet_store::Record). The other items of Fleet's crates are internal.
///
/// # Writing a source
///
/// A source only describes its data. Some other program extracts the data, and the ETL converts, loads and
/// exports it. `shared/brink/src/lib.rs` is a complete example.
///
/// 1. Implement [`descriptor`](Self::descriptor) and [`catalogs`](Self::catalogs). Implement
///    [`reserved_entities`](Self::reserved_entities) too, if the source's entities are known in advance.
/// 2. Test that [`Catalogs::faults`] finds nothing in the catalogs.
/// 3. Add the source to the list that the `fleet-pipeline` crate puts in
///    [`Etl::sources`](crate::Etl::sources).
/// 4. Register the tenant, and have the extractor write each batch as a raw package.
///
/// # A raw package
///
/// A package is a folder in the bucket:
///
/// ```text
/// raw/company_id=C/tenant_id=T/source_type=S/dataset=D/schema_version=V/dt=2026-03-09/batch_id=B/
///     data/records.jsonl
///     manifest.json
/// ```
///
/// - The records are one JSON object a line, keyed by the names of the contract's fields, with ISO 8601
///   dates. A value that does not fit its field fails the batch. `""` is read as null, unless the manifest
///   names a `validation_report`.
/// - The manifest is a [`RawManifest`], and must be written last, because the package exists from then on.
///   Its ids must equal those in the path, and its `data_file` gives the records' path, row count and
///   SHA-256.
/// - Batches are ordered by the manifest's `created_at_utc`, unless it has an `order`.
/// - A batch id must be unique within the tenant, across all sources, and a package must never change.
pub trait Source: Send + Sync {
    /// Names the source. It is given the packages whose path has its `source_type`.
    fn descriptor(&self) -> SourceDescriptor;

    /// Returns catalogs that cover at least this package's dataset and version.
    ///
    /// This is called each time that a package is read, and must always give a package the same route. The
    /// catalogs may depend on what raw holds and on nothing else, so that raw alone can rebuild a warehouse.
    /// A source whose schemas are fixed can ignore the arguments.
    ///
    /// Return [`Error::Fault`](fleet_store::Error::Fault) if the package is at fault, and
    /// [`Error::Outage`](fleet_store::Error::Outage) if a retry may succeed.
    fn catalogs(&self, objects: &dyn Objects, batch: &Batch, manifest: &RawManifest) -> Result<Catalogs>;

    /// Returns the catalogs, and the options of the rule by which they load this package. A source needs this only
    /// for partitions or history. The ETL calls it in place of [`catalogs`](Self::catalogs), on the same terms.
    fn catalogs_and_options(
        &self,
        objects: &dyn Objects,
        batch: &Batch,
        manifest: &RawManifest,
    ) -> Result<(Catalogs, LoadOptions)> {
        Ok((self.catalogs(objects, batch, manifest)?, LoadOptions::default()))
    }

    /// Whether no two records of one package ever have the same primary key, trailing spaces aside. A merge into
    /// SQLite or PostgreSQL is then faster, because it does not rank the records of new keys against each other.
    fn has_unique_keys(&self) -> bool {
        false
    }

    /// The entities that belong to this source in every tenant's warehouse. No upload's contract that loads
    /// one of them can be approved.
    fn reserved_entities(&self) -> Vec<String> {
        Vec::new()
    }

    /// The published batches that share a place in the batch order, if any of them is a correction.
    ///
    /// A source needs this only if a correction can load another entity than the batch that it corrects. The
    /// ETL then uses it to take the corrected rows out of the first entity.
    fn corrected_batches(
        &self,
        _registry: &Registry,
        _tenant: &TenantId,
        _place: &Order,
    ) -> Result<Vec<Batch>> {
        Ok(Vec::new())
    }

    /// Brings the source's own records in the registry in step with the ETL's record of a batch.
    ///
    /// This is called in the transaction that writes the ETL's record, so both are written or neither is. The
    /// transaction is run again if it conflicts with another, so this must have no effect outside it. A
    /// source that keeps no records needs none of this.
    fn follow(&self, _batch: &EtlBatch, _transaction: &mut Transaction) -> Result<()> {
        Ok(())
    }
}
