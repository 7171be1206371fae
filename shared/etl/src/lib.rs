//! The standard ETL: from a raw package to Parquet, the tenant's warehouse and curated exports.
//! It owns the shape of the catalogs. A source owns their content, and none is named here.

mod audit;
pub mod batches;
mod catalog;
mod convert;
mod ledger;
mod load;
mod object_input;
mod package;
mod plan;
mod rebuild;
mod rules;
mod source;
mod split_chains;
pub mod sql;
mod warehouse;

use std::sync::Arc;

use fleet_model::SourceType;
use fleet_store::{Error, Result, Services};

pub use audit::Expected;
pub use catalog::{Catalogs, CuratedTarget, ExtractOperation, NormalizationContract, Route, StagingTable};
pub use ledger::{Entry, Export};
pub use object_input::ObjectInput;
pub use package::RawPackage;
pub use rules::apply_amended_rule;
pub use source::Source;
pub use warehouse::{ExportTable, Failure, Progress, Rows, Step, Warehouse, await_rows};

#[derive(Clone)]
pub struct Etl {
    pub services: Services,
    pub sources: Vec<Arc<dyn Source>>,
    /// Without one, a batch rests once its Parquet is written.
    pub warehouse: Option<Arc<dyn Warehouse>>,
}

impl Etl {
    pub fn source(&self, source_type: &SourceType) -> Result<&dyn Source> {
        let source = self.sources.iter().find(|source| source.descriptor().source_type == *source_type);
        source.map(Arc::as_ref).ok_or_else(|| Error::Fault(format!("no source is called {source_type}")))
    }
}
