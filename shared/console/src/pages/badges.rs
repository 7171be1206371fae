//! The small coloured labels that show a status.

use fleet_model::CustomerStatus;
use fleet_service::records::SchemaStatus;
use fleet_service::status::Summary;
use maud::{Markup, Render, html};

/// A colour of the style sheet. It renders as its class.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tone {
    Good,
    Bad,
    Wait,
    Plain,
}

impl Render for Tone {
    fn render_to(&self, buffer: &mut String) {
        buffer.push_str(match self {
            Self::Good => "good",
            Self::Bad => "bad",
            Self::Wait => "wait",
            Self::Plain => "plain",
        });
    }
}

pub fn badge(tone: Tone, text: &str) -> Markup {
    html! { span.badge.(tone) { (text) } }
}

pub fn held() -> Markup {
    badge(Tone::Wait, "Held")
}

pub fn withdrawn() -> Markup {
    badge(Tone::Plain, "Withdrawn")
}

pub fn customer_status(status: CustomerStatus) -> Markup {
    match status {
        CustomerStatus::Uploaded => badge(Tone::Plain, "Checking"),
        CustomerStatus::WaitingForSchemaApproval => badge(Tone::Wait, "Waiting for approval"),
        CustomerStatus::AcceptedForEtl => badge(Tone::Plain, "Accepted"),
        CustomerStatus::Loaded => badge(Tone::Good, "Loaded"),
        CustomerStatus::Rejected => badge(Tone::Bad, "Refused"),
    }
}

/// An upload's status, and all that qualifies it for an operator.
pub fn of_summary(summary: &Summary) -> Markup {
    let facts = &summary.facts;
    html! {
        @if facts.held.is_some() {
            (held())
        } @else if facts.withdrawn {
            (withdrawn())
        } @else {
            (customer_status(summary.customer_status))
        }
        @if facts.fault.is_some() { (badge(Tone::Bad, "Failed")) }
        @if facts.retracted { (badge(Tone::Plain, "Retracted")) }
        @if facts.superseded { (badge(Tone::Plain, "Superseded")) }
        @if facts.replaced { (badge(Tone::Plain, "Replaced")) }
    }
}

pub fn schema_status(status: SchemaStatus) -> Markup {
    let tone = match status {
        SchemaStatus::Pending => Tone::Wait,
        SchemaStatus::Approved => Tone::Good,
        SchemaStatus::Rejected => Tone::Bad,
        SchemaStatus::Deprecated => Tone::Plain,
    };
    badge(tone, &status.to_string())
}
