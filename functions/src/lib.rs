//! What the Lambda functions share. Each function in `bin/` decodes its event, calls a library, and encodes the answer.

mod function;
mod metrics;
mod stage;
mod table_stream;

pub use function::{Exit, Function, serve, start};
pub use metrics::{Metrics, Unit};
pub use stage::serve_stage;
pub use table_stream::changed_keys;
