//! Recovers a home's registry from its bucket while no other work runs.

use fleet_model::artifacts::Actor;
use fleet_service::recovery::{self, Recovered, Recovery};
use fleet_store::Result;

use crate::home::Home;

pub fn recover(home: &Home, options: &Recovery, actor: &Actor) -> Result<Recovered> {
    let _lock = home.locks.pause_home()?;
    recovery::recover(&home.fleet, options, actor)
}
