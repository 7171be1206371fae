//! Puts one deployment's ports and sources together.

use std::sync::Arc;

use fleet_brink::BrinkPos;
use fleet_etl::{Etl, Source, Warehouse};
use fleet_store::Services;

use crate::source::FleetSource;

#[derive(Clone)]
pub struct Pipeline {
    pub services: Services,
    pub etl: Etl,
    /// The entities that other sources load, which no contract may name.
    pub reserved_entities: Vec<String>,
}

impl Pipeline {
    /// Without a warehouse, each batch rests once its Parquet is written.
    pub fn new(services: Services, warehouse: Option<Arc<dyn Warehouse>>) -> Self {
        // A new source is added to this list, and nowhere else.
        let sources: Vec<Arc<dyn Source>> = vec![Arc::new(FleetSource), Arc::new(BrinkPos)];
        let reserved_entities = sources.iter().flat_map(|source| source.reserved_entities()).collect();
        let etl = Etl { services: services.clone(), sources, warehouse };
        Self { services, etl, reserved_entities }
    }
}
