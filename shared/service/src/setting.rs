//! A change to an optional setting.

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Setting<T> {
    #[default]
    Keep,
    Remove,
    Set(T),
}

impl<T: Clone> Setting<T> {
    pub fn apply_to(&self, value: &mut Option<T>) {
        match self {
            Self::Keep => {}
            Self::Remove => *value = None,
            Self::Set(new) => *value = Some(new.clone()),
        }
    }
}
