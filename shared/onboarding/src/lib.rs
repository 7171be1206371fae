//! Fleet's own stages, from a package in landing to a package in raw, and the review of schemas.

mod contracts;
pub mod intake;
mod job;
mod profile;
pub mod proposal;
mod publish;
mod quarantine;
pub mod resends;
mod resolve;
pub mod review;
pub mod send;
mod source;
pub mod templates;
mod tenants;
pub mod trial;
mod unusual;
mod uploads;
mod validate;

use fleet_store::Services;

pub use source::FleetSource;

#[derive(Clone)]
pub struct Onboarding {
    pub services: Services,
    /// The entities that other sources load, which no contract may name.
    pub reserved_entities: Vec<String>,
}
