//! Proves that no value of a column repeats, where that can be done in bounded memory.

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

/// How many more hashes the columns of one file may hold together.
pub struct HashBudget(usize);

impl HashBudget {
    /// A key is chosen when a contract is drafted, so only then is the memory worth spending.
    pub fn for_proposal() -> Self {
        Self(400_000)
    }

    pub fn for_routine_file() -> Self {
        Self(20_000)
    }
}

/// Two proofs, each of which is None once it has failed or has been given up.
pub struct Uniqueness {
    /// The hash of every value so far.
    hashes: Option<HashTable<u64>>,
    /// The last value, while each has been greater than the one before it.
    greatest: Option<String>,
}

impl Uniqueness {
    pub fn new() -> Self {
        Self { hashes: Some(HashTable::new()), greatest: Some(String::new()) }
    }

    #[inline]
    pub fn add(&mut self, text: &str, budget: &mut HashBudget) {
        if self.is_proven() {
            self.add_while_proven(crate::value::trimmed(text), budget);
        }
    }

    fn add_while_proven(&mut self, text: &str, budget: &mut HashBudget) {
        // Shorter values come first, so that whole numbers ascend too.
        match &mut self.greatest {
            Some(greatest)
                if (text.len(), text) > (greatest.len(), greatest.as_str()) && text.len() <= 256 =>
            {
                text.clone_into(greatest);
            }
            _ => self.greatest = None,
        }
        let Some(hashes) = &mut self.hashes else { return };
        let hash = xxh3_64(text.as_bytes());
        if budget.0 == 0 || hashes.find(hash, |known| *known == hash).is_some() {
            budget.0 += hashes.len();
            self.hashes = None;
        } else {
            budget.0 -= 1;
            hashes.insert_unique(hash, hash, |hash| *hash);
        }
    }

    pub fn is_proven(&self) -> bool {
        self.hashes.is_some() || self.greatest.is_some()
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
            let mut budget = HashBudget(3);
            values.iter().for_each(|value| uniqueness.add(value, &mut budget));
            assert_eq!(uniqueness.is_proven(), is_proven, "{values:?}");
        }
    }
}
