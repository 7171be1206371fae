//! Tracks the least and the greatest of a column's values, and of their lengths.

/// The least and the greatest value of a column, as the file spells them.
pub struct TextRange {
    pub min: String,
    pub max: String,
}

struct Bounds<T> {
    min: T,
    max: T,
    min_text: String,
    max_text: String,
}

/// Compares values by their meaning, and remembers how the least and the greatest were spelled.
pub struct ValueRange<T> {
    bounds: Option<Bounds<T>>,
}

impl<T> Default for ValueRange<T> {
    fn default() -> Self {
        Self { bounds: None }
    }
}

impl<T: PartialOrd + Copy> ValueRange<T> {
    #[inline]
    pub fn add(&mut self, value: T, text: &str) {
        let Some(bounds) = &mut self.bounds else {
            self.bounds =
                Some(Bounds { min: value, max: value, min_text: text.into(), max_text: text.into() });
            return;
        };
        if value < bounds.min {
            bounds.min = value;
            text.clone_into(&mut bounds.min_text);
        } else if value > bounds.max {
            bounds.max = value;
            text.clone_into(&mut bounds.max_text);
        }
    }

    /// Widens the range to hold `other`. Where the two have an equal value, this one's spelling stays.
    pub fn include(&mut self, other: &Self) {
        if let Some(bounds) = &other.bounds {
            self.add(bounds.min, &bounds.min_text);
            self.add(bounds.max, &bounds.max_text);
        }
    }

    pub fn texts(&self) -> Option<TextRange> {
        let bounds = self.bounds.as_ref()?;
        Some(TextRange { min: bounds.min_text.clone(), max: bounds.max_text.clone() })
    }
}

/// The shortest and the longest length so far. Both read as 0 until a length is added.
#[derive(Clone, PartialEq)]
pub struct LengthRange {
    min: usize,
    max: usize,
}

impl Default for LengthRange {
    fn default() -> Self {
        Self { min: usize::MAX, max: 0 }
    }
}

impl LengthRange {
    #[inline]
    pub fn add(&mut self, length: usize) {
        self.min = self.min.min(length);
        self.max = self.max.max(length);
    }

    pub fn include(&mut self, other: &Self) {
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
    }

    pub fn min(&self) -> usize {
        self.min.min(self.max)
    }

    pub fn max(&self) -> usize {
        self.max
    }

    /// Whether there is at least one length, and all of them are equal.
    pub fn is_uniform(&self) -> bool {
        self.min == self.max
    }
}
