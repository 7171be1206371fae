//! Takes S3's events from the queue. A message that fails comes again, and the others in its batch do not.

use aws_lambda_events::sqs::{SqsBatchResponse, SqsEvent};
use fleet_functions::{Exit, Function, serve};
use fleet_pipeline::{Triggered, trigger};
use fleet_store::{Error, Result};

fn main() -> Exit {
    serve(|function, event: SqsEvent| {
        let mut response = SqsBatchResponse::default();
        for record in event.records {
            if let Err(error) = handle(function, record.body.as_deref().unwrap_or_default()) {
                tracing::error!(%error, "the event will come again");
                response.add_failure(record.message_id.unwrap_or_default());
            }
        }
        Ok(response)
    })
}

fn handle(function: &Function, body: &str) -> Result<()> {
    let event: serde_json::Value = serde_json::from_str(body).unwrap_or_default();
    // EventBridge gives the key as it is, with nothing to decode.
    let key = event["detail"]["object"]["key"]
        .as_str()
        .ok_or_else(|| Error::Fault("the message is not an S3 event".into()))?;
    let triggered = trigger(&function.pipeline, key)?;
    tracing::info!(key, ?triggered);
    if triggered == Triggered::Stray {
        function.metrics.count("StrayLandingKeys", 1);
    }
    Ok(())
}
