//! Where a batch stands among the others of its entity.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Text that sorts, byte by byte, in batch order.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Order(String);

impl Order {
    /// `claimed` is the sender's word, so it can move a batch earlier but never into the future.
    pub fn new(claimed: Timestamp, stored: Timestamp, id: &str) -> Self {
        let digits = |time: Timestamp| time.strftime("%Y%m%d%H%M%S%6f").to_string();
        Self(format!("{}-{}-{id}", digits(claimed.min(stored)), digits(stored)))
    }

    /// Text that sorts the other way, as far as the times go.
    pub fn reversed(&self) -> String {
        let digits = self.0.bytes().take(41).filter(u8::is_ascii_digit);
        let times: String = digits.map(|digit| char::from(b'9' - (digit - b'0'))).collect();
        format!("{times}{:03}", 999_usize.saturating_sub(self.0.matches('+').count()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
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

    /// Whether the first sequence is that of the second's upload, run again under a later revision.
    pub fn is_rerun_of(sequence: &str, original: &str) -> bool {
        sequence.strip_prefix(original).is_some_and(|rest| rest.starts_with('!'))
    }

    /// A correction follows what it corrects, even if it claims an earlier time.
    pub fn correcting(target: &Position, order: Order) -> Self {
        let just_after = Order(format!("{}+", target.sequence.0));
        Self { place: target.place.clone(), sequence: order.max(just_after) }
    }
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

    #[test]
    fn a_backdated_correction_still_follows_its_target() {
        let target = Position::original(Order::new(at(50), at(50), "a"));
        let correction = Position::correcting(&target, Order::new(at(1), at(60), "b"));
        assert!(correction.sequence > target.sequence && correction.place == target.place);
    }
}
