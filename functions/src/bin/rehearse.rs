//! Tries a contract for the console, when the table's stream reports that someone has asked.

use fleet_functions::{Exit, keys_in, serve};
use fleet_store::records::Rehearsal;

fn main() -> Exit {
    serve(|function, batch: serde_json::Value| {
        keys_in(&batch, Rehearsal::PARTITION)
            .try_for_each(|key| fleet_console::rehearse(&function.pipeline, &key))
    })
}
