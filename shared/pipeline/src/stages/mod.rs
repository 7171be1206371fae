//! One module for each stage from landing to raw. The two stages after raw serve every source, and are in `fleet_etl`.

mod manifest_check;
mod profile;
mod publish;
mod resolve_schema;
mod validate;

use fleet_model::stage::{Message, Outcome, Stage};
use fleet_store::Result;

use crate::job;
use crate::pipeline::Pipeline;

pub fn run(pipeline: &Pipeline, stage: Stage, message: &Message) -> Result<Outcome> {
    let services = &pipeline.services;
    match stage {
        Stage::ManifestCheck => manifest_check::run(services, message),
        Stage::Profile => job::run(services, stage, message, profile::run),
        Stage::ResolveSchema => job::run(services, stage, message, |job| {
            Ok(resolve_schema::run(job, &pipeline.reserved_entities)?)
        }),
        Stage::Validate => job::run(services, stage, message, validate::run),
        Stage::Publish => job::run(services, stage, message, |job| Ok(publish::run(job)?)),
        Stage::ConvertToParquet => fleet_etl::convert::convert_to_parquet(&pipeline.etl, message),
        Stage::LoadWarehouse => fleet_etl::load::load_warehouse(&pipeline.etl, message),
    }
}
