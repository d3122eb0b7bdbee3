//! Answers from a cloud: found, absent, or unknown.
//!
//! Looking up something that has not been asked marks it as wanted. A collector then asks for exactly that, and the
//! rules run again. So the rules alone decide which requests are made, and none is made twice.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::source::credentials;

pub const NOT_ASKED: &str = "it is not in the facts file";

/// Why there is no answer. It never means that the thing does not exist.
#[derive(Clone, Copy, Debug)]
pub struct Unknown<'a>(pub &'a str);

pub type Lookup<'a, T> = Result<T, Unknown<'a>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer<T> {
    Found(Arc<T>),
    Absent,
    Unknown(String),
}

/// Every reply of every cloud becomes an answer here, so no rule, report or facts file sees a credential in one.
impl<T: Serialize + DeserializeOwned> From<Result<Option<T>, String>> for Answer<T> {
    fn from(reply: Result<Option<T>, String>) -> Self {
        match reply.and_then(credentials::hide_in_answer) {
            Ok(Some(found)) => Self::Found(found.into()),
            Ok(None) => Self::Absent,
            Err(why) => Self::Unknown(credentials::hide(&why).into_owned()),
        }
    }
}

/// The answer to a question without arguments, such as a whole list.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fact<T> {
    answer: Option<Answer<T>>,
    #[serde(skip)]
    wanted: AtomicBool,
}

impl<T> Fact<T> {
    pub fn get(&self) -> Lookup<'_, &T> {
        match &self.answer {
            Some(Answer::Found(value)) => Ok(value),
            Some(Answer::Unknown(why)) => Err(Unknown(why)),
            Some(Answer::Absent) | None => {
                self.want();
                Err(Unknown(NOT_ASKED))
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

    /// Whether the answer is wanted and missing.
    pub fn is_open(&self) -> bool {
        self.answer.is_none() && self.wanted.load(Ordering::Relaxed)
    }

    /// Asks if the answer is wanted and missing. Returns whether it asked.
    pub async fn fill(&mut self, ask: impl Future<Output = Result<T, String>>) -> bool
    where
        T: Serialize + DeserializeOwned,
    {
        let open = self.is_open();
        if open {
            self.answer = Some(ask.await.map(Some).into());
        }
        open
    }
}

/// Answers to one question for several names.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Table<T> {
    answers: BTreeMap<String, Answer<T>>,
    #[serde(skip)]
    wanted: Mutex<BTreeSet<String>>,
}

impl<T> Table<T> {
    /// `Ok(None)` means that the cloud said there is no such thing.
    pub fn get(&self, key: &str) -> Lookup<'_, Option<&T>> {
        match self.answers.get(key) {
            Some(Answer::Found(value)) => Ok(Some(value)),
            Some(Answer::Absent) => Ok(None),
            Some(Answer::Unknown(why)) => Err(Unknown(why)),
            None => {
                self.wanted.lock().unwrap_or_else(PoisonError::into_inner).insert(key.to_owned());
                Err(Unknown(NOT_ASKED))
            }
        }
    }

    /// Closes the open questions. The rules ask again for those that they still need.
    pub fn take_wanted(&mut self) -> Vec<String> {
        std::mem::take(self.wanted.get_mut().unwrap_or_else(PoisonError::into_inner)).into_iter().collect()
    }

    /// Asks for each wanted name, side by side. Returns whether there was any.
    pub async fn fill<F>(&mut self, ask: impl Fn(String) -> F) -> bool
    where
        T: Serialize + DeserializeOwned,
        F: Future<Output = Result<Option<T>, String>>,
    {
        use futures::StreamExt;
        const AT_ONCE: usize = 16;
        let keys = self.take_wanted();
        let replies: Vec<_> = futures::stream::iter(keys.clone()).map(ask).buffered(AT_ONCE).collect().await;
        let asked = !keys.is_empty();
        self.answers.extend(keys.into_iter().zip(replies.into_iter().map(Answer::from)));
        asked
    }

    /// Asks for the wanted names a hundred to a request. A name that the reply lacks is absent.
    pub async fn fill_together<F>(&mut self, ask: impl Fn(Vec<String>) -> F) -> bool
    where
        T: Serialize + DeserializeOwned,
        F: Future<Output = Result<BTreeMap<String, T>, String>>,
    {
        let keys = self.take_wanted();
        let replies = futures::future::join_all(keys.chunks(100).map(|batch| ask(batch.to_vec()))).await;
        for (batch, mut reply) in keys.chunks(100).zip(replies) {
            for key in batch {
                let answer = reply.as_mut().map(|found| found.remove(key)).map_err(|why| why.clone());
                self.answers.insert(key.clone(), answer.into());
            }
        }
        !keys.is_empty()
    }
}

/// Runs `fill` calls side by side, and says whether any of them asked.
macro_rules! fill_all {
    ($($fill:expr),+ $(,)?) => {
        futures::future::join_all([$(futures::FutureExt::boxed($fill)),+]).await.contains(&true)
    };
}
pub(crate) use fill_all;

impl<T> Default for Fact<T> {
    fn default() -> Self {
        Self { answer: None, wanted: AtomicBool::new(false) }
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { answers: BTreeMap::new(), wanted: Mutex::default() }
    }
}

impl<T: Clone> Clone for Fact<T> {
    fn clone(&self) -> Self {
        Self { answer: self.answer.clone(), wanted: self.wanted.load(Ordering::Relaxed).into() }
    }
}

impl<T: Clone> Clone for Table<T> {
    fn clone(&self) -> Self {
        let wanted = self.wanted.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Self { answers: self.answers.clone(), wanted: wanted.into() }
    }
}
