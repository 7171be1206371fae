//! What an operator does with templates. The rules themselves are in `fleet_schemas`.

use fleet_model::TemplateName;
use fleet_model::artifacts::Actor;
use fleet_model::contract::Contract;
use fleet_schemas::templates;
use fleet_store::Result;
use fleet_store::records::{SchemaVersion, Template};

use crate::fleet::Fleet;

pub use fleet_schemas::templates::{Application, RolledOut, Rollout, RolloutResult, TemplateOutcome};

pub fn all(fleet: &Fleet) -> Result<Vec<Template>> {
    Template::all(fleet.registry())
}

pub fn contract(fleet: &Fleet, name: &TemplateName) -> Result<Contract> {
    templates::contract(fleet.services(), name)
}

pub fn save(fleet: &Fleet, name: &TemplateName, version: &SchemaVersion, actor: &Actor) -> Result<Template> {
    templates::save(fleet.services(), name, version, actor)
}

pub fn remove(fleet: &Fleet, name: &TemplateName, actor: &Actor) -> Result<Template> {
    templates::remove(fleet.services(), name, actor)
}

/// Tries the template on every pending version that it matches, and calls `report` for each.
pub fn apply(fleet: &Fleet, application: &Application, report: impl FnMut(TemplateOutcome)) -> Result<()> {
    templates::apply(fleet.services(), &fleet.pipeline().reserved_entities, application, report)
}

/// Amends every approved contract that came from the template, and calls `report` for each.
pub fn roll_out(fleet: &Fleet, rollout: &Rollout, report: impl FnMut(RolledOut)) -> Result<()> {
    templates::roll_out(fleet.services(), &fleet.pipeline().reserved_entities, rollout, report)
}
