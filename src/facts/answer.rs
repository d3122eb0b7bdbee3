//! Answers from a cloud: found, absent, or unknown.
//!
//! Looking up something that has not been asked marks it as wanted. A collector then asks for exactly that, and the
//! rules run again. So the rules alone decide which requests are made, and none is made twice.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::index::Index;
use crate::finding::{Lookup, Reason};
use crate::yaml::credentials;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Answer<T> {
    Found(Arc<T>),
    Absent,
    Unknown(Arc<str>),
}

/// Every reply of every cloud becomes an answer here, so no rule, report or facts file sees a credential in one.
impl<T: Serialize + DeserializeOwned> From<Result<Option<T>, String>> for Answer<T> {
    fn from(reply: Result<Option<T>, String>) -> Self {
        match reply.and_then(credentials::hide_in_answer) {
            Ok(Some(found)) => Self::Found(found.into()),
            Ok(None) => Self::Absent,
            Err(why) => Self::Unknown(credentials::hide(&why).into()),
        }
    }
}

/// The answer to a question without arguments, such as a whole list.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fact<T> {
    pub(super) answer: Option<Answer<T>>,
    #[serde(skip)]
    wanted: AtomicBool,
    /// Of a list that has been found, once it is searched.
    #[serde(skip)]
    pub(super) index: OnceLock<Arc<Index>>,
}

impl<T> Fact<T> {
    pub fn get(&self) -> Lookup<&T> {
        match &self.answer {
            Some(Answer::Found(value)) => Ok(value),
            Some(Answer::Unknown(why)) => Err(Reason::Failed(why.clone())),
            Some(Answer::Absent) | None => {
                self.want();
                Err(Reason::NotRecorded)
            }
        }
    }

    /// The answer if it is at hand, without asking for it.
    pub fn peek(&self) -> Option<&T> {
        if let Some(Answer::Found(value)) = &self.answer { Some(value) } else { None }
    }

    pub fn want(&self) {
        self.wanted.store(true, Ordering::Relaxed);
    }

    /// Takes what `other` has found, unless it has found something itself.
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    pub fn or_from(&mut self, other: &Self) {
        if let (None, Some(Answer::Found(value))) = (self.peek(), &other.answer) {
            self.answer = Some(Answer::Found(value.clone()));
        }
    }

    /// Whether the answer is wanted and missing.
    pub fn is_open(&self) -> bool {
        self.answer.is_none() && self.wanted.load(Ordering::Relaxed)
    }
}

/// Answers to one question for several names.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Table<T> {
    pub(super) answers: BTreeMap<String, Answer<T>>,
    #[serde(skip)]
    wanted: Mutex<BTreeSet<String>>,
}

impl<T> Table<T> {
    /// `Ok(None)` means that the cloud said there is no such thing.
    pub fn get(&self, key: &str) -> Lookup<Option<&T>> {
        match self.answers.get(key) {
            Some(Answer::Found(value)) => Ok(Some(value)),
            Some(Answer::Absent) => Ok(None),
            Some(Answer::Unknown(why)) => Err(Reason::Failed(why.clone())),
            None => {
                self.wanted.lock().unwrap_or_else(PoisonError::into_inner).insert(key.to_owned());
                Err(Reason::NotRecorded)
            }
        }
    }

    /// What was found if it is at hand, without asking for it.
    pub fn peek(&self, key: &str) -> Option<&T> {
        if let Some(Answer::Found(value)) = self.answers.get(key) { Some(value) } else { None }
    }

    pub fn first_wanted(&self) -> Option<String> {
        self.wanted.lock().unwrap_or_else(PoisonError::into_inner).first().cloned()
    }

    /// Closes the open questions. The rules ask again for those that they still need.
    pub fn take_wanted(&mut self) -> Vec<String> {
        std::mem::take(self.wanted.get_mut().unwrap_or_else(PoisonError::into_inner)).into_iter().collect()
    }
}

impl<T> Default for Fact<T> {
    fn default() -> Self {
        Self { answer: None, wanted: AtomicBool::new(false), index: OnceLock::new() }
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { answers: BTreeMap::new(), wanted: Mutex::default() }
    }
}

impl<T: Clone> Clone for Fact<T> {
    fn clone(&self) -> Self {
        Self {
            answer: self.answer.clone(),
            wanted: self.wanted.load(Ordering::Relaxed).into(),
            index: self.index.clone(),
        }
    }
}

impl<T: Clone> Clone for Table<T> {
    fn clone(&self) -> Self {
        let wanted = self.wanted.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Self { answers: self.answers.clone(), wanted: wanted.into() }
    }
}
