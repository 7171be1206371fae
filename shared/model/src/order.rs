//! Says where a batch stands among the other batches of its entity.
//!
//! An order is text, so that the registry and the warehouse sort batches alike by comparing bytes:
//!
//! ```text
//! CLAIMED-STORED-ID    one link: the time that the sender claims, the time of storing, and the upload's id
//! LINK+LINK            a correction that is dated before what it corrects, with its own link last
//! SEQUENCE!000002      a rerun of a batch, under revision 2 of its contract
//! ```
//!
//! Invariants:
//!
//! - Orders are stored in raw manifests, registry keys and the ledger, so their spelling must not change.
//! - An upload, its corrections and their reruns have the same `place`, and differ in `sequence`.
//! - A correction sorts after the batch that it corrects, whatever time it claims.
//! - A rerun sorts after the batch that it repeats, and before any correction of that batch. This holds
//!   because `!` sorts before `+`, and both sort before every character of an id.
//! - Each link of a sequence is earlier than the link before it.

use jiff::Timestamp;
use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use crate::{UploadId, limits};

/// Stands between the sequence of a batch and the revision of its rerun.
const RERUN_MARK: char = '!';
const LINK_SEPARATOR: &str = "+";

/// Spells a time as 20 digits, down to the microsecond.
const TIME_FORMAT: &str = "%Y%m%d%H%M%S%6f";
/// The length of the two times at the start of a link, with the hyphen between them.
const TIMES_BYTES: usize = 41;

/// Text that sorts, byte by byte, in batch order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Order(String);

impl Order {
    /// The order of a batch that its sender dates at `claimed`, and that was stored at `stored`.
    ///
    /// Nothing proves the claim, so it can move a batch earlier but never into the future.
    pub fn new(claimed: Timestamp, stored: Timestamp, id: &str) -> Self {
        let claimed_digits = claimed.min(stored).strftime(TIME_FORMAT);
        let stored_digits = stored.strftime(TIME_FORMAT);
        Self(format!("{claimed_digits}-{stored_digits}-{id}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The time, in UTC, that puts the order of this text where it is.
    pub fn time_of(text: &str) -> Option<DateTime> {
        let (digits, _) = text.split_once('-')?;
        DateTime::strptime(TIME_FORMAT, digits).ok()
    }

    /// Text that sorts the other way round, by the times alone: ids and reruns are left out. It is part of a
    /// registry key, by which the latest batch is listed first.
    pub fn reversed(&self) -> String {
        let mut links = self.links();
        let first = links.next().map(reversed_times).unwrap_or_default();
        let further: String = links.map(reversed_times).collect();

        if further.is_empty() {
            // A sequence that an earlier release stored may end in bare `+` signs. Each of them makes the
            // sequence later, so each lowers this number.
            let bare_separators = self.0.matches(LINK_SEPARATOR).count();
            return format!("{first}{:03}", 999_usize.saturating_sub(bare_separators));
        }

        // `000` puts the sequence ahead of its first link alone. `~` sorts after every digit, so it puts the
        // sequence behind those that add links to it.
        format!("{first}000{further}~")
    }

    /// The upload id in an order of one link, such as a `place`. A longer sequence, or a rerun's, gives `None`.
    pub fn upload_id(&self) -> Option<UploadId> {
        let after_times = self.0.splitn(3, '-').nth(2)?;
        after_times.parse().ok()
    }

    /// The links of a sequence. A bare `+` sign is not followed by a time, and so adds no link.
    fn links(&self) -> impl Iterator<Item = &str> {
        self.0.split(LINK_SEPARATOR).filter(|link| link.starts_with(|c: char| c.is_ascii_digit()))
    }
}

/// The digits of a link's two times, each taken from 9, so that a later time sorts first.
fn reversed_times(link: &str) -> String {
    let mut reversed = String::new();
    for byte in link.bytes().take(TIMES_BYTES) {
        if byte.is_ascii_digit() {
            let digit = byte - b'0';
            reversed.push(char::from(b'9' - digit));
        }
    }
    reversed
}

/// Where a batch stands, both among all batches and among those that it can replace.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Position {
    /// Orders the batch among all batches of its entity. An upload and its corrections share one place.
    pub place: Order,
    /// Orders the batches of one place, of which `live.rs` chooses the live one.
    pub sequence: Order,
}

impl Position {
    /// The position of an upload that corrects no other, and so begins a place.
    pub fn original(order: Order) -> Self {
        Self { place: order.clone(), sequence: order }
    }

    /// The position of a rerun of this batch: just after it, and before any correction of it.
    pub fn rerun(&self, revision: u32) -> Self {
        let sequence = Order(format!("{}{RERUN_MARK}{revision:06}", self.sequence.0));
        Self { place: self.place.clone(), sequence }
    }

    /// Whether `sequence` is that of a rerun of the batch whose sequence is `original`.
    pub fn is_rerun_of(sequence: &str, original: &str) -> bool {
        sequence.strip_prefix(original).is_some_and(|suffix| suffix.starts_with(RERUN_MARK))
    }

    /// The position of a correction of `target`, whose own order is `order`.
    ///
    /// A correction follows what it corrects, even if it claims an earlier time. Among the corrections that
    /// make such a claim, the claimed times still decide, so no two corrections tie.
    pub fn correcting(target: &Position, order: Order) -> Self {
        // The correction keeps those links of its target that it would otherwise sort before.
        let mut links = Vec::new();
        for link in target.sequence.links() {
            if link <= order.as_str() {
                break;
            }
            links.push(link);
        }
        links.push(order.as_str());

        Self { place: target.place.clone(), sequence: Order(links.join(LINK_SEPARATOR)) }
    }

    /// Whether the sequence has more links than the ledger has room for. That happens when too many
    /// corrections in a row are each dated before the upload that they correct.
    pub fn is_backdated_too_often(&self) -> bool {
        self.sequence.links().count() > 1 + limits::BACKDATED_CORRECTIONS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn correction(target: &Position, claimed: i64, id: &str) -> Position {
        Position::correcting(target, Order::new(at(claimed), at(100), id))
    }

    #[test]
    fn an_order_is_spelled_as_its_two_times_and_its_id() {
        let order = Order::new(at(1), at(2), "may-1");
        assert_eq!(order.as_str(), "19700101000001000000-19700101000002000000-may-1");
        assert_eq!(order.reversed(), "8029989899999899999980299898999997999999999");
        assert_eq!(order.upload_id().unwrap().as_str(), "may-1");
    }

    #[test]
    fn a_backlog_is_ordered_by_its_claims_but_none_may_claim_the_future() {
        assert!(Order::new(at(1), at(90), "b") < Order::new(at(2), at(80), "a"));
        assert!(Order::new(at(9999), at(80), "b") < Order::new(at(85), at(90), "a"));
    }

    #[test]
    fn corrections_follow_their_targets_and_then_their_own_dates() {
        let original = Position::original(Order::new(at(50), at(50), "z"));
        let with_bare_separator =
            Position { sequence: Order(format!("{}+", original.sequence.0)), ..original.clone() };
        let first = correction(&original, 10, "y");
        let in_order = [
            original.clone(),
            original.rerun(2),
            with_bare_separator.clone(),
            correction(&with_bare_separator, 1, "x"),
            first.clone(),
            first.rerun(2),
            correction(&first, 5, "w"),
            correction(&original, 20, "v"),
            correction(&first, 30, "u"),
            correction(&first, 60, "t"),
        ];

        for pair in in_order.windows(2) {
            let earlier = &pair[0];
            let later = &pair[1];
            assert_eq!(earlier.place, later.place);
            assert!(earlier.sequence < later.sequence, "{pair:?}");
            assert!(earlier.sequence.reversed() >= later.sequence.reversed(), "{pair:?}");
        }
    }

    #[test]
    fn every_sequence_that_is_allowed_fits_in_the_ledger() {
        let id = "x".repeat(64);
        let mut position = Position::original(Order::new(at(50), at(50), &id));
        for claimed in (1..=limits::BACKDATED_CORRECTIONS).rev() {
            position = correction(&position, claimed as i64, &id);
        }

        assert!(!position.is_backdated_too_often());
        assert!(position.rerun(2).sequence.0.len() <= 1024);
        assert!(correction(&position, 0, &id).is_backdated_too_often());
    }
}
