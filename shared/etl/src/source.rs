//! What a source gives the framework.

use fleet_model::artifacts::RawManifest;
use fleet_model::paths::Batch;
use fleet_model::stage::SourceDescriptor;
use fleet_model::{Order, TenantId};
use fleet_store::records::EtlBatch;
use fleet_store::{Objects, Registry, Result, Transaction};

use crate::Catalogs;

pub trait Source: Send + Sync {
    fn descriptor(&self) -> SourceDescriptor;

    /// Catalogs that cover this package. They may depend on raw, and on nothing else, so that raw
    /// alone can rebuild a warehouse.
    fn catalogs(&self, objects: &dyn Objects, batch: &Batch, manifest: &RawManifest) -> Result<Catalogs>;

    /// The entities that belong to this source in every tenant's warehouse.
    fn reserved_entities(&self) -> Vec<String> {
        Vec::new()
    }

    /// The published batches of a place in the order, if any of them is a correction. A source need only
    /// answer if a correction can load another entity than the batch that it corrects.
    fn corrected_batches(
        &self,
        _registry: &Registry,
        _tenant: &TenantId,
        _place: &Order,
    ) -> Result<Vec<Batch>> {
        Ok(Vec::new())
    }

    /// Brings the source's own records in step with the ETL's, in the same transaction.
    fn follow(&self, _batch: &EtlBatch, _transaction: &mut Transaction) -> Result<()> {
        Ok(())
    }
}
