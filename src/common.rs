//! Values that many definitions have alike. A fleet's are kept until the end of the run, so each is held once.

use std::collections::HashSet;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, PoisonError};

/// It is used like a `T`. Changing it leaves its other holders as they are.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Common<T>(Arc<T>);

/// The values that have been met.
pub struct Known<T>(Mutex<HashSet<Common<T>>>);

impl<T: Eq> Common<T> {
    pub fn share_if_equal(&mut self, other: &Self) {
        if self == other {
            self.0 = other.0.clone();
        }
    }
}

impl<T: Eq + Hash> Known<T> {
    /// Gives up `value`'s own copy, if an equal one has been met.
    pub fn share(&self, value: &mut Common<T>) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match known.get(value) {
            Some(earlier) => value.0 = earlier.0.clone(),
            None => _ = known.insert(Common(value.0.clone())),
        }
    }
}

impl<T> Default for Known<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> From<T> for Common<T> {
    fn from(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl From<&str> for Common<String> {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl<T> Deref for Common<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Clone> DerefMut for Common<T> {
    fn deref_mut(&mut self) -> &mut T {
        Arc::make_mut(&mut self.0)
    }
}

impl<T: fmt::Display> fmt::Display for Common<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: fmt::Debug> fmt::Debug for Common<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Stands for a value that is only compared, within one run.
pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_values_are_held_once_and_changed_apart() {
        let known = Known::default();
        let mut values: [Common<String>; 3] = ["a".into(), "a".into(), "b".into()];
        values.iter_mut().for_each(|value| known.share(value));
        assert!(Arc::ptr_eq(&values[0].0, &values[1].0));
        values[1].push('!');
        assert_eq!(format!("{values:?}"), r#"["a", "a!", "b"]"#);
    }
}
