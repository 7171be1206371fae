//! Records the fault that the state machine caught.

use fleet_functions::{Exit, Unit, serve};
use fleet_model::stage::Failure;

fn main() -> Exit {
    serve(|function, failure: Failure| {
        tracing::error!(stage = %failure.stage, key = failure.message.key, error = failure.error.error, "a stage failed for good");
        function.metrics.of_stage(failure.stage, "StageFailures", 1, Unit::Count);
        fleet_pipeline::record_failure(&function.pipeline, &failure)
    })
}
