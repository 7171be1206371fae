//! Proves that no value of a column repeats, where that can be done in bounded memory.
//!
//! Two proofs run side by side, and either is enough: no two values have the same hash, or each value is
//! greater than the one before it. A unique column that neither proof covers is not offered as a key.

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

use crate::value::trimmed;

/// A longer value ends the proof by order, which has to keep a copy of the last value.
const MAX_ASCENDING_VALUE_BYTES: usize = 256;

/// How many more hashes the columns of one file may hold together.
pub struct HashBudget {
    remaining: usize,
}

impl HashBudget {
    /// A key is chosen when a contract is drafted, so only then is the memory worth spending.
    pub fn for_proposal() -> Self {
        Self { remaining: 400_000 }
    }

    pub fn for_routine_file() -> Self {
        Self { remaining: 20_000 }
    }
}

/// The state of the two proofs. Each becomes `None` once it has failed or has been given up.
pub struct Uniqueness {
    /// The hash of every value so far.
    hashes: Option<HashTable<u64>>,
    /// The last value, as long as each has been greater than the one before it.
    last_ascending: Option<String>,
}

impl Uniqueness {
    pub fn new() -> Self {
        Self { hashes: Some(HashTable::new()), last_ascending: Some(String::new()) }
    }

    #[inline]
    pub fn add(&mut self, text: &str, budget: &mut HashBudget) {
        if self.is_proven() {
            self.extend_proofs(trimmed(text), budget);
        }
    }

    /// Whether the column still takes from the budget that all columns share.
    pub fn keeps_hashes(&self) -> bool {
        self.hashes.is_some()
    }

    pub fn is_proven(&self) -> bool {
        self.hashes.is_some() || self.last_ascending.is_some()
    }

    fn extend_proofs(&mut self, text: &str, budget: &mut HashBudget) {
        self.extend_proof_by_order(text);
        self.extend_proof_by_hash(text, budget);
    }

    fn extend_proof_by_order(&mut self, text: &str) {
        let Some(last) = &mut self.last_ascending else { return };

        // Shorter values sort first, so that whole numbers ascend too.
        let ascends = (text.len(), text) > (last.len(), last.as_str());
        if ascends && text.len() <= MAX_ASCENDING_VALUE_BYTES {
            text.clone_into(last);
        } else {
            self.last_ascending = None;
        }
    }

    fn extend_proof_by_hash(&mut self, text: &str, budget: &mut HashBudget) {
        let Some(hashes) = &mut self.hashes else { return };

        let hash = xxh3_64(text.as_bytes());
        if budget.remaining == 0 || hashes.find(hash, |known| *known == hash).is_some() {
            // The other columns may use what this one gives up.
            budget.remaining += hashes.len();
            self.hashes = None;
            return;
        }
        budget.remaining -= 1;
        hashes.insert_unique(hash, hash, |hash| *hash);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_proof_makes_a_column_unique() {
        let cases: [(&[&str], bool); 6] = [
            (&["b", "a", "c"], true),
            (&["b", "a", "b "], false),
            (&["8", "9", "10", "11", "12"], true),
            (&["8", "9", "10", "11", "9"], false),
            (&["8", "9", "10", "11", "11"], false),
            (&["e", "d", "c", "b", "a"], false),
        ];
        for (values, is_proven) in cases {
            let mut uniqueness = Uniqueness::new();
            let mut budget = HashBudget { remaining: 3 };
            for value in values {
                uniqueness.add(value, &mut budget);
            }
            assert_eq!(uniqueness.is_proven(), is_proven, "{values:?}");
        }
    }
}
