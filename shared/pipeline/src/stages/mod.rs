//! One module for each stage from landing to raw. The two stages after raw serve every source, and are in `fleet_etl`.

mod auto_version;
pub(crate) mod manifest_check;
mod profile;
mod publish;
mod resolve_schema;
mod validate;

use fleet_model::stage::{Message, Outcome, Stage};
use fleet_store::Result;

use crate::pipeline::Pipeline;
use crate::{inbox, job};

pub fn run(pipeline: &Pipeline, stage: Stage, message: &Message) -> Result<Outcome> {
    let services = &pipeline.services;
    match stage {
        Stage::ManifestCheck if inbox::has_key(&message.key) => inbox::take_in(services, message),
        Stage::ManifestCheck => manifest_check::run(services, message),
        Stage::Profile => match job::run_without_version(services, stage, message, auto_version::choose)? {
            Outcome::Continue { .. } => job::run(services, stage, message, profile::run),
            other => Ok(other),
        },
        Stage::ResolveSchema => {
            let outcome = job::run(services, stage, message, |job| {
                Ok(resolve_schema::run(job, &pipeline.reserved_entities)?)
            })?;
            auto_version::start_again_if_left(services, message, outcome)
        }
        Stage::Validate => {
            let outcome = job::run(services, stage, message, validate::run)?;
            auto_version::start_again_if_left(services, message, outcome)
        }
        Stage::Publish => job::run(services, stage, message, |job| Ok(publish::run(job)?)),
        Stage::ConvertToParquet => fleet_etl::convert::convert_to_parquet(&pipeline.etl, message),
        Stage::LoadWarehouse => fleet_etl::load::load_warehouse(&pipeline.etl, message),
    }
}
