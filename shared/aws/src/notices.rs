//! Sends events to EventBridge, and tells operators by SNS when a schema needs review.

use aws_sdk_eventbridge::types::PutEventsRequestEntry;
use fleet_store::records::{Event, EventDetail};
use fleet_store::{Error, Notices, Result};

use crate::sdk::{CONFIG, block_on, failed};

pub struct Bus {
    events: aws_sdk_eventbridge::Client,
    topics: aws_sdk_sns::Client,
    stack: String,
    bus: String,
    review_topic: String,
}

impl Bus {
    pub fn new(stack: &str, bus: &str, review_topic: &str) -> Self {
        let (events, topics) = (aws_sdk_eventbridge::Client::new(&CONFIG), aws_sdk_sns::Client::new(&CONFIG));
        Self { events, topics, stack: stack.into(), bus: bus.into(), review_topic: review_topic.into() }
    }
}

impl Notices for Bus {
    fn send(&self, event: &Event) -> Result<()> {
        let entry = PutEventsRequestEntry::builder()
            .event_bus_name(&self.bus)
            .source("fleet")
            .detail_type(event.title());
        let sent = block_on(
            self.events
                .put_events()
                .entries(entry.detail(serde_json::json!(event).to_string()).build())
                .send(),
        );
        // PutEvents reports a refused entry inside a successful answer.
        if let Some(code) = sent
            .map_err(|error| failed("sending an event", error))?
            .entries()
            .iter()
            .find_map(|e| e.error_code())
        {
            return Err(Error::Outage(format!("sending an event: {code}")));
        }
        let (EventDetail::SchemaProposed { upload_id }, Some(version)) =
            (&event.detail, &event.schema_version)
        else {
            return Ok(());
        };
        let Event { tenant_id, dataset, .. } = event;
        let text = format!(
            "Upload {upload_id} of tenant {tenant_id} brings version {version} of {dataset}, which is new. To review it:\n\n\
             fleet --stack {} schema show --tenant {tenant_id} --dataset {dataset} --version {version}\n",
            self.stack
        );
        let request =
            self.topics.publish().topic_arn(&self.review_topic).subject("Fleet: a schema needs review");
        block_on(request.message(text).send())
            .map(drop)
            .map_err(|error| failed("telling the operators", error))
    }
}
