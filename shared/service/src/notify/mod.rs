//! Empties the outbox, and tells customers of what they must act on. No message holds a cell's value.
//!
//! Invariants:
//! - An event leaves the outbox only after it has been sent to the bus, so it is sent at least once.
//! - The write that takes it out also addresses it to the tenant, once for each channel, so no notification is lost.
//! - A notification is deleted once it has arrived, or has been tried for three days.

mod delivery;
mod outbox;
mod wording;

pub use delivery::{Attempt, deliver};
pub use outbox::{has_unsent_events, send_event, send_events};
