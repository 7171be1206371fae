//! The least and greatest value of a column, as they were written.

pub struct Range<T> {
    ends: Option<[(T, String); 2]>,
}

impl<T> Default for Range<T> {
    fn default() -> Self {
        Self { ends: None }
    }
}

impl<T: PartialOrd + Copy> Range<T> {
    #[inline]
    pub fn add(&mut self, value: T, text: &str) {
        let end = match &mut self.ends {
            Some([least, _]) if value < least.0 => least,
            Some([_, greatest]) if value > greatest.0 => greatest,
            Some(_) => return,
            None => return self.ends = Some([(value, text.into()), (value, text.into())]),
        };
        end.0 = value;
        text.clone_into(&mut end.1);
    }

    pub fn texts(&self) -> Option<[String; 2]> {
        self.ends.clone().map(|ends| ends.map(|(_, text)| text))
    }
}
