//! The standard ETL, which takes a raw package to Parquet, to the tenant's warehouse and to curated exports.
//!
//! The ETL names no source. It defines the form of the [`Catalogs`], and each [`Source`] fills them in.
//! `Source` and the types that it reaches are an offered interface. Everything else here is internal to
//! Fleet.
//!
//! | To find | Read |
//! |---|---|
//! | The two stages | `convert`, `load` |
//! | Why a batch is loaded exactly once | `ledger` |
//! | What a load does next | `plan` |
//! | What `append`, `merge` and `replace` do | `strategy`, `sql::moved` |
//! | The table of a key's states | `history` |
//! | What a load did, and which batches still have rows | `sql::load_log`, `load::results` |
//! | The statements, and how warehouses differ | `sql`, `sql::dialect` |
//! | Replay, retraction, `fleet rebuild` and `fleet verify` | `batches`, `rebuild`, `audit` |
//! | Which batches had a row for a key | `trace` |
//! | The views of models, and orphans | `load::serving`, `sql::serving` |
//! | Who may read the tables | `sql::grants`, `load::grants`, `regrant` |

mod address;
pub mod audit;
pub mod batches;
mod catalog;
pub mod conformance;
mod contracts;
pub mod convert;
#[cfg(test)]
mod fixtures;
mod history;
mod ledger;
pub mod load;
pub mod package;
mod plan;
pub mod rebuild;
pub mod regrant;
mod route;
mod rules;
mod source;
mod split_chains;
pub mod sql;
mod step;
mod strategy;
mod tables;
pub mod trace;
mod warehouse;

use std::sync::Arc;

use fleet_model::SourceType;
use fleet_store::{Error, Result, Services};

pub use address::WarehouseAddress;
pub use audit::ExpectedBatch;
pub use catalog::{Catalogs, CuratedTarget, ExtractOperation, NormalizationContract, StagingTable};
pub use ledger::{Entry, Export};
pub use package::RawPackage;
pub use route::{LoadRoute, Route};
pub use rules::apply_amended_rule;
pub use source::Source;
pub use step::{LoadFile, RedshiftAccess, Step};
pub use tables::{EntityColumns, is_loaded};
pub use warehouse::{
    Capacity, DatabaseRoles, ExportTable, Failure, ModelPart, Progress, QuerySummary, RowVisitor, Rows,
    Warehouse, await_rows, cell_text, collect_rows, with_standard_fraction,
};

/// What the ETL works with.
#[derive(Clone)]
pub struct Etl {
    pub services: Services,
    pub sources: Vec<Arc<dyn Source>>,
    /// Without a warehouse, a batch comes to rest once its Parquet is written.
    pub warehouse: Option<Arc<dyn Warehouse>>,
}

impl Etl {
    /// The source of this name. It is a fault if none is compiled in.
    pub fn source(&self, source_type: &SourceType) -> Result<&dyn Source> {
        for source in &self.sources {
            if source.descriptor().source_type == *source_type {
                return Ok(source.as_ref());
            }
        }
        Err(Error::Fault(format!("no source is called {source_type}")))
    }
}
