//! Facts that requests share.
//!
//! Answers are never updated in place. They belong to a generation, which knows a time before which none of them was
//! fetched; looking again, expiry and the bound on memory all come down to starting another one.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use tokio::time::{Instant, sleep_until};

use crate::clouds::{Collectors, Facts, Listed, on_cloud};
use crate::facts::Access;
use crate::openshift::Platform;
use crate::provider::{AccountFacts, Cloud};

/// A second look waits this long for other requests that need one,
const GATHER: Duration = Duration::from_millis(20);
/// and this long after the one before, which bounds the load that bad requests put on the cloud.
const SPACING: Duration = Duration::from_millis(200);
/// Well inside the life of any cloud's token.
const SIGN_IN_FOR: Duration = Duration::from_secs(300);
const RETRY_SIGN_IN_AFTER: Duration = Duration::from_secs(1);
/// A generation is full when objects of this many bytes have put questions to it, or it holds this many regions.
const MAX_WEIGHT: usize = 1 << 20;
const MAX_ACCOUNTS: usize = 8;

pub enum Source {
    Cloud { access: Access, regions: Vec<String> },
    Recording(Box<Facts>),
}

pub struct Cache {
    source: Source,
    lifetime: Duration,
    rounds: Counter,
    slots: Mutex<Slots>,
}

#[derive(Default)]
struct Slots {
    usual: Option<Arc<Generation>>,
    /// The latest second look. It is kept apart, so that a bad request does not cost good ones their warm facts.
    again: Option<Arc<Generation>>,
    session: Option<Arc<Session>>,
}

/// Collectors remember their sign-in, whether it worked or not.
struct Session {
    collectors: Collectors,
    started: Instant,
    suspect: AtomicBool,
}

pub struct Generation {
    /// Nothing is fetched before this.
    pub opens: Instant,
    facts: Mutex<Arc<Facts>>,
    session: Option<Arc<Session>>,
    /// Held while asking. Those who wait have marked their questions, which the next holder asks together.
    turn: tokio::sync::Mutex<()>,
    weight: AtomicUsize,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cache {
    pub fn new(source: Source, lifetime: Duration, rounds: Counter) -> Self {
        Self { source, lifetime, rounds, slots: Mutex::default() }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.source, Source::Cloud { .. })
    }

    /// The facts at hand.
    pub fn usual(&self) -> Arc<Generation> {
        let mut slots = lock(&self.slots);
        let kept = slots.usual.clone().filter(|it| it.opens.elapsed() < self.lifetime && !it.is_full());
        let generation = kept.unwrap_or_else(|| self.start(&mut slots, Instant::now()));
        slots.usual.insert(generation).clone()
    }

    /// Facts of which none was fetched before `moment`.
    pub fn since(&self, moment: Instant) -> Arc<Generation> {
        let mut slots = lock(&self.slots);
        let soon = Instant::now() + GATHER;
        let generation = match slots.again.clone() {
            Some(last) if last.opens >= moment && !last.is_full() => last,
            last => self.start(&mut slots, last.map_or(soon, |last| soon.max(last.opens + SPACING))),
        };
        slots.again.insert(generation).clone()
    }

    /// Makes `generation` the usual one, since it has proved better.
    pub fn prefer(&self, generation: &Arc<Generation>) {
        lock(&self.slots).usual = Some(generation.clone());
    }

    /// Keeps later requests from queueing behind a look-up that hangs.
    pub fn abandon(&self, generation: &Arc<Generation>) {
        generation.suspect();
        lock(&self.slots).usual.take_if(|usual| Arc::ptr_eq(usual, generation));
    }

    fn start(&self, slots: &mut Slots, opens: Instant) -> Arc<Generation> {
        let facts = match &self.source {
            Source::Recording(facts) => fork(facts),
            Source::Cloud { access, .. } => {
                slots.session.take_if(|it| {
                    it.started.elapsed() > if it.suspect.load(Relaxed) { RETRY_SIGN_IN_AFTER } else { SIGN_IN_FOR }
                });
                slots.session.get_or_insert_with(|| {
                    Arc::new(Session {
                        collectors: Collectors::new(access),
                        started: Instant::now(),
                        suspect: false.into(),
                    })
                });
                Facts::default()
            }
        };
        let (facts, session) = (Mutex::new(Arc::new(facts)), slots.session.clone());
        Arc::new(Generation { opens, facts, session, turn: Default::default(), weight: 0.into() })
    }

    /// Runs `judge` until it is content, or has no question left that could be answered.
    pub async fn settle<T>(
        &self,
        generation: &Generation,
        judge: impl Fn(&Facts) -> T,
        content: impl Fn(&T) -> bool,
    ) -> T {
        loop {
            let facts = generation.facts();
            let results = judge(&facts);
            if content(&results) {
                return results;
            }
            let (Source::Cloud { regions, .. }, Some(session)) = (&self.source, &generation.session) else {
                return results;
            };
            let _turn = generation.turn.lock().await;
            if !Arc::ptr_eq(&facts, &generation.facts()) {
                continue;
            }
            sleep_until(generation.opens).await;
            let mut next = Facts::clone(&facts);
            if drop_unsafe_accounts(&mut next, regions) >= MAX_ACCOUNTS {
                generation.weigh(MAX_WEIGHT);
            }
            if !session.collectors.fill(&mut next).await {
                return results;
            }
            self.rounds.inc();
            *lock(&generation.facts) = Arc::new(next);
        }
    }
}

impl Generation {
    pub fn facts(&self) -> Arc<Facts> {
        lock(&self.facts).clone()
    }

    /// Notes that a look-up failed, perhaps for an expired token, so that later generations sign in anew.
    pub fn suspect(&self) {
        self.session.iter().for_each(|session| session.suspect.store(true, Relaxed));
    }

    /// Counts an object that may have left questions here.
    pub fn weigh(&self, bytes: usize) {
        self.weight.fetch_add(bytes, Relaxed);
    }

    fn is_full(&self) -> bool {
        self.weight.load(Relaxed) >= MAX_WEIGHT
    }
}

/// Drops the accounts that must not be asked, open questions and all. Returns how many remain.
fn drop_unsafe_accounts(facts: &mut Facts, listed_regions: &[String]) -> usize {
    let mut remaining = 0;
    for platform in Platform::all() {
        on_cloud!(platform, C => {
            let accounts = C::accounts_mut(facts).in_use_mut();
            accounts.retain(|scope, _| scope.endpoints.is_empty() && <C as Cloud>::Facts::is_safe_to_ask(scope, listed_regions));
            remaining += accounts.len();
        });
    }
    remaining
}

/// The recordings alone, so that no open question is left behind in `recorded`.
fn fork(recorded: &Facts) -> Facts {
    let mut facts = Facts::default();
    for platform in Platform::all() {
        on_cloud!(platform, C => *C::accounts_mut(&mut facts) = C::accounts(recorded).fork());
    }
    facts
}
