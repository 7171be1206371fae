//! Where a batch stands among the others of its entity.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{UploadId, limits};

/// Text that sorts, byte by byte, in batch order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Order(String);

impl Order {
    /// `claimed` is the sender's word, so it can move a batch earlier but never into the future.
    pub fn new(claimed: Timestamp, stored: Timestamp, id: &str) -> Self {
        let digits = |time: Timestamp| time.strftime("%Y%m%d%H%M%S%6f").to_string();
        Self(format!("{}-{}-{id}", digits(claimed.min(stored)), digits(stored)))
    }

    /// Text that sorts the other way, as far as the times go. It is part of a registry key.
    pub fn reversed(&self) -> String {
        let mut links = self.links().map(reversed_times);
        let first = links.next().unwrap_or_default();
        let further: String = links.collect();
        if further.is_empty() {
            // A stored sequence may end in bare `+` signs, each of which makes it later.
            return format!("{first}{:03}", 999_usize.saturating_sub(self.0.matches('+').count()));
        }
        // `~` sorts after every digit, so a sequence comes after those that continue it.
        format!("{first}000{further}~")
    }

    /// The id of the upload that a place was made for.
    pub fn upload_id(&self) -> Option<UploadId> {
        self.0.splitn(3, '-').nth(2)?.parse().ok()
    }

    /// The orders that a sequence is made of, each earlier than the one before it.
    fn links(&self) -> impl Iterator<Item = &str> {
        self.0.split('+').filter(|link| link.starts_with(|c: char| c.is_ascii_digit()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn reversed_times(order: &str) -> String {
    let digits = order.bytes().take(41).filter(u8::is_ascii_digit);
    digits.map(|digit| char::from(b'9' - (digit - b'0'))).collect()
}

/// An upload and its corrections share one `place`, and the last by `sequence` is the live one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub place: Order,
    pub sequence: Order,
}

impl Position {
    pub fn original(order: Order) -> Self {
        Self { place: order.clone(), sequence: order }
    }

    /// Just after this batch, and before any correction of it.
    pub fn rerun(&self, revision: u32) -> Self {
        Self { place: self.place.clone(), sequence: Order(format!("{}!{revision:06}", self.sequence.0)) }
    }

    /// A correction follows what it corrects, even if it claims an earlier time. Among those that do, the
    /// claims still decide, so no two corrections tie.
    pub fn correcting(target: &Position, order: Order) -> Self {
        let mut links: Vec<&str> =
            target.sequence.links().take_while(|link| *link > order.as_str()).collect();
        links.push(order.as_str());
        Self { place: target.place.clone(), sequence: Order(links.join("+")) }
    }

    /// Whether more corrections in a row are dated before what they correct than the ledger has room for.
    pub fn is_backdated_too_often(&self) -> bool {
        self.sequence.links().count() > 1 + limits::BACKDATED_CORRECTIONS
    }
}

/// What decides whether one of the batches that share a place is the live one.
#[derive(Debug, Clone, Copy)]
pub struct Standing<'a> {
    pub sequence: &'a str,
    pub batch_id: &'a str,
    pub retracted: bool,
}

impl Standing<'_> {
    pub fn comes_after(&self, other: &Standing) -> bool {
        (self.sequence, self.batch_id) > (other.sequence, other.batch_id)
    }

    fn is_rerun_of(&self, other: &Standing) -> bool {
        self.sequence.strip_prefix(other.sequence).is_some_and(|rest| rest.starts_with('!'))
    }
}

/// The index of the live one among the published batches of one place: the last that is not retracted.
/// Retracting an upload also retracts its reruns. The registry and the warehouse both decide by this.
pub fn live_batch(batches: &[Standing]) -> Option<usize> {
    let is_retracted = |batch: &Standing| {
        batch.retracted || batches.iter().any(|other| other.retracted && batch.is_rerun_of(other))
    };
    let mut live: Option<usize> = None;
    for (index, batch) in batches.iter().enumerate() {
        if live.is_none_or(|live| batch.comes_after(&batches[live])) && !is_retracted(batch) {
            live = Some(index);
        }
    }
    live
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn a_backlog_is_ordered_by_its_claims_but_none_may_claim_the_future() {
        assert!(Order::new(at(1), at(90), "b") < Order::new(at(2), at(80), "a"));
        assert!(Order::new(at(9999), at(80), "b") < Order::new(at(85), at(90), "a"));
    }

    fn correction(target: &Position, claimed: i64, id: &str) -> Position {
        Position::correcting(target, Order::new(at(claimed), at(100), id))
    }

    #[test]
    fn corrections_follow_their_targets_and_then_their_own_dates() {
        let original = Position::original(Order::new(at(50), at(50), "z"));
        let stored = Position { sequence: Order(format!("{}+", original.sequence.0)), ..original.clone() };
        let first = correction(&original, 10, "y");
        let in_order = [
            original.clone(),
            original.rerun(2),
            stored.clone(),
            correction(&stored, 1, "x"),
            first.clone(),
            first.rerun(2),
            correction(&first, 5, "w"),
            correction(&original, 20, "v"),
            correction(&first, 30, "u"),
            correction(&first, 60, "t"),
        ];
        for pair in in_order.windows(2) {
            assert!(pair[0].sequence < pair[1].sequence && pair[0].place == pair[1].place, "{pair:?}");
            assert!(pair[0].sequence.reversed() >= pair[1].sequence.reversed(), "{pair:?}");
        }
    }

    #[test]
    fn every_sequence_that_is_allowed_fits_in_the_ledger() {
        let id = "x".repeat(64);
        let mut position = Position::original(Order::new(at(50), at(50), &id));
        for claimed in (0..limits::BACKDATED_CORRECTIONS).rev() {
            position = correction(&position, claimed as i64 + 1, &id);
        }
        assert!(!position.is_backdated_too_often() && position.rerun(2).sequence.0.len() <= 1024);
        assert!(correction(&position, 0, &id).is_backdated_too_often());
    }

    #[test]
    fn the_last_batch_that_is_not_retracted_is_live() {
        let cases: [(&[(&str, bool)], _); 5] = [
            (&[("b", false), ("a", false)], Some(0)),
            (&[("a", false), ("b", true)], Some(0)),
            (&[("a", false), ("a!2", false)], Some(1)),
            (&[("a", false), ("b", true), ("b!2", false)], Some(0)),
            (&[("a", true)], None),
        ];
        for (batches, live) in cases {
            let standing = |&(sequence, retracted)| Standing { sequence, batch_id: sequence, retracted };
            assert_eq!(live_batch(&batches.iter().map(standing).collect::<Vec<_>>()), live, "{batches:?}");
        }
    }
}
