//! The convert-to-parquet stage as a function.

fn main() -> fleet_functions::Exit {
    fleet_functions::serve_stage(fleet_model::stage::Stage::ConvertToParquet)
}
