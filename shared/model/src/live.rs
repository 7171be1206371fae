//! Decides which batch is live. This is the one place where that is decided: the registry and the warehouse's
//! ledger both call [`live_batch`].
//!
//! An upload, its corrections and their reruns share one place in the batch order. The live batch is the one
//! of them whose rows count in curated. The rule is:
//!
//! 1. Only published batches take part. The caller leaves out the others.
//! 2. A batch is out if it is retracted, or if it is a rerun of a batch that is retracted.
//! 3. Of the batches that remain, the one with the last sequence is live. If sequences are equal, the greater
//!    batch id wins, so the answer does not depend on the order in which the batches are listed.
//! 4. If none remains, the place has no live batch.
//!
//! `order.rs` makes the sequences. It puts a rerun just after the batch that it repeats, and a correction after
//! the batch that it corrects.

use crate::order::Position;

/// The facts about one published batch that decide whether it is live.
#[derive(Debug, Clone, Copy)]
pub struct BatchFacts<'a> {
    /// The text of the batch's `Position::sequence`.
    pub sequence: &'a str,
    pub batch_id: &'a str,
    pub retracted: bool,
}

impl BatchFacts<'_> {
    /// Whether this batch is later than another of the same place.
    pub fn comes_after(&self, other: &BatchFacts) -> bool {
        (self.sequence, self.batch_id) > (other.sequence, other.batch_id)
    }

    fn is_rerun_of(&self, other: &BatchFacts) -> bool {
        Position::is_rerun_of(self.sequence, other.sequence)
    }
}

/// Returns the index of the live batch among the published batches of one place, if any is live.
pub fn live_batch(batches: &[BatchFacts]) -> Option<usize> {
    let mut live: Option<usize> = None;
    for (index, batch) in batches.iter().enumerate() {
        let is_latest_so_far = match live {
            Some(live_index) => batch.comes_after(&batches[live_index]),
            None => true,
        };
        if is_latest_so_far && !counts_as_retracted(batch, batches) {
            live = Some(index);
        }
    }
    live
}

/// Retracting an upload also retracts its reruns.
fn counts_as_retracted(batch: &BatchFacts, batches: &[BatchFacts]) -> bool {
    batch.retracted || batches.iter().any(|other| other.retracted && batch.is_rerun_of(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn published(sequence: &'static str) -> BatchFacts<'static> {
        BatchFacts { sequence, batch_id: sequence, retracted: false }
    }

    fn retracted(sequence: &'static str) -> BatchFacts<'static> {
        BatchFacts { retracted: true, ..published(sequence) }
    }

    #[test]
    fn the_last_batch_that_is_not_retracted_is_live() {
        let cases = [
            ("the last sequence wins", vec![published("b"), published("a")], Some(0)),
            ("a retraction brings back the batch before", vec![published("a"), retracted("b")], Some(0)),
            ("a rerun replaces its batch", vec![published("a"), published("a!2")], Some(1)),
            ("a correction replaces a rerun", vec![published("a!2"), published("b")], Some(1)),
            (
                "a retraction takes its batch's reruns with it",
                vec![published("a"), retracted("b"), published("b!2")],
                Some(0),
            ),
            ("a retraction leaves a correction", vec![retracted("a"), published("b")], Some(1)),
            ("a retraction leaves a backdated correction", vec![retracted("b"), published("b+a")], Some(1)),
            ("a longer id is no rerun", vec![retracted("a"), published("a2")], Some(1)),
            ("every batch is retracted", vec![retracted("a")], None),
            ("nothing is published", vec![], None),
        ];
        for (case, batches, live) in cases {
            assert_eq!(live_batch(&batches), live, "{case}");
        }
    }

    #[test]
    fn the_batch_id_decides_between_equal_sequences() {
        let lesser = BatchFacts { batch_id: "batch_1", ..published("a") };
        let greater = BatchFacts { batch_id: "batch_2", ..published("a") };
        assert_eq!(live_batch(&[lesser, greater]), Some(1));
        assert_eq!(live_batch(&[greater, lesser]), Some(0));
    }
}
