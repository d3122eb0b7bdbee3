//! Puts the open questions to a cloud, side by side.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::future::{BoxFuture, join_all};
use futures::{FutureExt, StreamExt};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::answer::Answer;
use super::{Account, Accounts, Collect, Fact, Scope, Table};
use crate::yaml::credentials;

const REQUESTS_AT_ONCE: usize = 16;
const NAMES_IN_A_REQUEST: usize = 100;

type Reply<'a, T> = BoxFuture<'a, Result<T, String>>;

impl<T: Serialize + DeserializeOwned> Fact<T> {
    /// Asks if the answer is wanted and missing. Returns whether it asked.
    pub async fn fill(&mut self, ask: impl Future<Output = Result<T, String>>) -> bool {
        let is_open = self.is_open();
        if is_open {
            self.answer = Some(ask.await.map(Some).into());
        }
        is_open
    }

    /// For one request that answers two questions. A facts file may hold the first alone.
    pub async fn fill_both<U: Serialize + DeserializeOwned>(
        &mut self,
        other: &mut Fact<U>,
        ask: impl Future<Output = Result<(T, U), String>>,
    ) -> bool {
        let is_open = self.is_open() || other.is_open();
        if is_open {
            let (first, second) = split(ask.await.map(Some));
            (self.answer, other.answer) = (Some(first.into()), Some(second.into()));
        }
        is_open
    }
}

type Outcome<T> = Result<Option<T>, String>;

fn split<T, U>(reply: Outcome<(T, U)>) -> (Outcome<T>, Outcome<U>) {
    match reply.map(Option::unzip) {
        Ok((first, second)) => (Ok(first), Ok(second)),
        Err(why) => (Err(why.clone()), Err(why)),
    }
}

async fn ask_each<'a, T, F>(names: &[String], ask: impl Fn(String) -> F) -> Vec<Outcome<T>>
where
    F: Future<Output = Outcome<T>> + Send + 'a,
{
    // Boxed, so that the stream is not compiled again around every request.
    let requests: Vec<Reply<'a, Option<T>>> = names.iter().map(|name| ask(name.clone()).boxed()).collect();
    futures::stream::iter(requests).buffered(REQUESTS_AT_ONCE).collect().await
}

impl<T: Serialize + DeserializeOwned> Table<T> {
    /// Asks for each wanted name. Returns whether there was any.
    pub async fn fill<'a, F>(&mut self, ask: impl Fn(String) -> F) -> bool
    where
        F: Future<Output = Result<Option<T>, String>> + Send + 'a,
    {
        let names = self.take_wanted();
        let replies = ask_each(&names, ask).await;
        let asked = !names.is_empty();
        self.answers.extend(names.into_iter().zip(replies.into_iter().map(Answer::from)));
        asked
    }

    /// Like [`Fact::fill_both`].
    pub async fn fill_both<'a, U, F>(&mut self, other: &mut Table<U>, ask: impl Fn(String) -> F) -> bool
    where
        U: Serialize + DeserializeOwned,
        F: Future<Output = Result<Option<(T, U)>, String>> + Send + 'a,
    {
        let names: BTreeSet<String> = self.take_wanted().into_iter().chain(other.take_wanted()).collect();
        let names = Vec::from_iter(names);
        for (name, reply) in names.iter().zip(ask_each(&names, ask).await) {
            let (first, second) = split(reply);
            self.answers.insert(name.clone(), first.into());
            other.answers.insert(name.clone(), second.into());
        }
        !names.is_empty()
    }

    /// Asks for many wanted names in each request. A name that the reply lacks is absent.
    pub async fn fill_together<F>(&mut self, ask: impl Fn(Vec<String>) -> F) -> bool
    where
        F: Future<Output = Result<BTreeMap<String, T>, String>>,
    {
        let names = self.take_wanted();
        let replies = join_all(names.chunks(NAMES_IN_A_REQUEST).map(|batch| ask(batch.to_vec()))).await;
        for (batch, mut reply) in names.chunks(NAMES_IN_A_REQUEST).zip(replies) {
            for name in batch {
                let answer = reply.as_mut().map(|found| found.remove(name)).map_err(|why| why.clone());
                self.answers.insert(name.clone(), answer.into());
            }
        }
        !names.is_empty()
    }
}

impl<F: Clone + Default> Accounts<F> {
    /// Answers the open questions of every account. Returns whether there was any.
    pub async fn fill(&mut self, collector: &impl Collect<F>) -> bool {
        let mut fills = Vec::new();
        for (scope, account) in self.in_use_mut() {
            fills.push(fill_account(scope, Arc::make_mut(account), collector));
        }
        join_all(fills).await.contains(&true)
    }
}

async fn fill_account<F>(scope: &Scope, account: &mut Account<F>, collector: &impl Collect<F>) -> bool {
    let asked = collector.fill(scope, account).await;
    // These two come from the reply to the sign-in.
    for text in [&mut account.info.region, &mut account.info.project] {
        *text = credentials::hide(text).into_owned();
    }
    asked
}

/// Runs `fill` calls side by side, and says whether any of them asked.
macro_rules! fill_all {
    ($($fill:expr),+ $(,)?) => {
        futures::future::join_all([$(futures::FutureExt::boxed($fill)),+]).await.contains(&true)
    };
}
pub(crate) use fill_all;
