//! Sends notices: events to EventBridge, requests for review to operators by SNS, and mail to customers by
//! SES.

use aws_sdk_eventbridge::types::PutEventsRequestEntry;
use aws_sdk_sesv2::types::{Body, Content, Destination, EmailContent, Message};
use fleet_store::records::{Event, EventDetail};
use fleet_store::{Error, Mail, Notices, Result};

use crate::errors::{builder_error, request_error};
use crate::sdk::{CONFIG, block_on};

pub struct AwsNotices {
    eventbridge: aws_sdk_eventbridge::Client,
    sns: aws_sdk_sns::Client,
    stack: String,
    event_bus: String,
    review_topic_arn: String,
    mail_from: Option<String>,
}

impl AwsNotices {
    pub fn new(stack: &str, event_bus: &str, review_topic_arn: &str, mail_from: Option<&str>) -> Self {
        Self {
            eventbridge: aws_sdk_eventbridge::Client::new(&CONFIG),
            sns: aws_sdk_sns::Client::new(&CONFIG),
            stack: stack.into(),
            event_bus: event_bus.into(),
            review_topic_arn: review_topic_arn.into(),
            mail_from: mail_from.map(str::to_owned),
        }
    }

    fn put_event(&self, event: &Event) -> Result<()> {
        let entry = PutEventsRequestEntry::builder()
            .event_bus_name(&self.event_bus)
            .source("fleet")
            .detail_type(event.title())
            .detail(serde_json::json!(event).to_string())
            .build();
        let request = self.eventbridge.put_events().entries(entry);
        let response = block_on(request.send()).map_err(|error| request_error("sending an event", error))?;

        // PutEvents reports a refused entry inside a successful response.
        for entry in response.entries() {
            if let Some(code) = entry.error_code() {
                return Err(Error::Outage(format!("sending an event: {code}")));
            }
        }
        Ok(())
    }

    /// Returns the text that asks operators for a review, or `None` if the event proposes no schema.
    fn review_request(&self, event: &Event) -> Option<String> {
        let EventDetail::SchemaProposed { upload_id } = &event.detail else { return None };
        let version = event.schema_version.as_ref()?;
        let Event { tenant_id, dataset, .. } = event;
        Some(format!(
            "Upload {upload_id} of tenant {tenant_id} brings version {version} of {dataset}, which is new. To review it:\n\n\
             fleet --stack {} schema show --tenant {tenant_id} --dataset {dataset} --version {version}\n",
            self.stack
        ))
    }

    fn ask_for_review(&self, text: String) -> Result<()> {
        let request = self
            .sns
            .publish()
            .topic_arn(&self.review_topic_arn)
            .subject("Fleet: a schema needs review")
            .message(text);
        block_on(request.send()).map_err(|error| request_error("telling the operators", error))?;
        Ok(())
    }
}

impl Notices for AwsNotices {
    fn send(&self, event: &Event) -> Result<()> {
        self.put_event(event)?;
        if let Some(text) = self.review_request(event) {
            self.ask_for_review(text)?;
        }
        Ok(())
    }

    fn mail(&self, mail: &Mail) -> Result<()> {
        let Some(from) = &self.mail_from else {
            return Err(Error::Fault("the stack's settings have no mailFrom".into()));
        };

        let body = Body::builder().text(utf8_content(&mail.text)?).build();
        let message = Message::builder().subject(utf8_content(&mail.subject)?).body(body).build();
        let request = aws_sdk_sesv2::Client::new(&CONFIG)
            .send_email()
            .from_email_address(from)
            .destination(Destination::builder().to_addresses(&mail.to).build())
            .content(EmailContent::builder().simple(message).build());
        block_on(request.send()).map_err(|error| request_error("sending mail", error))?;
        Ok(())
    }
}

fn utf8_content(text: &str) -> Result<Content> {
    Content::builder().data(text).charset("UTF-8").build().map_err(builder_error)
}
