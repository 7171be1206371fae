//! Sends events to EventBridge, tells operators by SNS when a schema needs review, and mails customers by SES.

use aws_sdk_eventbridge::types::PutEventsRequestEntry;
use aws_sdk_sesv2::types::{Body, Content, Destination, EmailContent, Message};
use fleet_store::records::{Event, EventDetail};
use fleet_store::{Error, Mail, Notices, Result};

use crate::sdk::{CONFIG, block_on, failed, malformed};

pub struct Bus {
    events: aws_sdk_eventbridge::Client,
    topics: aws_sdk_sns::Client,
    stack: String,
    bus: String,
    review_topic: String,
    mail_from: Option<String>,
}

impl Bus {
    pub fn new(stack: &str, bus: &str, review_topic: &str, mail_from: Option<&str>) -> Self {
        let (events, topics) = (aws_sdk_eventbridge::Client::new(&CONFIG), aws_sdk_sns::Client::new(&CONFIG));
        Self {
            events,
            topics,
            stack: stack.into(),
            bus: bus.into(),
            review_topic: review_topic.into(),
            mail_from: mail_from.map(str::to_owned),
        }
    }
}

impl Notices for Bus {
    fn mail(&self, mail: &Mail) -> Result<()> {
        let from = self
            .mail_from
            .as_ref()
            .ok_or_else(|| Error::Fault("the stack's settings have no mailFrom".into()))?;
        let content = |text: &str| Content::builder().data(text).charset("UTF-8").build().map_err(malformed);
        let body = Body::builder().text(content(&mail.text)?).build();
        let message = Message::builder().subject(content(&mail.subject)?).body(body).build();
        let request = aws_sdk_sesv2::Client::new(&CONFIG)
            .send_email()
            .from_email_address(from)
            .destination(Destination::builder().to_addresses(&mail.to).build())
            .content(EmailContent::builder().simple(message).build());
        block_on(request.send()).map(drop).map_err(|error| failed("sending mail", error))
    }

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
