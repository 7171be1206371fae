//! Puts the stages and the sources together. Lambda and the embedded runner call the same functions here.

mod admission;
mod attention;
mod contact;
mod listing;
mod notify;
mod overdue;
mod purge;
mod replay;
pub mod routing;
mod stages;
pub mod status;
mod sweep;
mod trigger;
mod verify;

use std::sync::Arc;

use fleet_brink::BrinkPos;
use fleet_etl::{Etl, Source, Warehouse};
use fleet_onboarding::{FleetSource, Onboarding};
use fleet_store::Services;

pub use attention::{Attention, Need};
pub use contact::is_email;
pub use replay::{Filter, From, Target};
pub use stages::Ids;
pub use sweep::{Sweep, Swept};
pub use trigger::Triggered;
pub use verify::Verified;

#[derive(Clone)]
pub struct Pipeline {
    pub services: Services,
    pub onboarding: Onboarding,
    pub etl: Etl,
}

impl Pipeline {
    pub fn new(services: Services, warehouse: Option<Arc<dyn Warehouse>>) -> Self {
        let sources: Vec<Arc<dyn Source>> = vec![Arc::new(FleetSource), Arc::new(BrinkPos)];
        let reserved_entities = sources.iter().flat_map(|source| source.reserved_entities()).collect();
        Self {
            onboarding: Onboarding { services: services.clone(), reserved_entities },
            etl: Etl { services: services.clone(), sources, warehouse },
            services,
        }
    }
}
