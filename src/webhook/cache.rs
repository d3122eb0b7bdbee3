//! Facts that requests share.
//!
//! Answers are never updated in place. They belong to a generation, which knows a time before which none of them was
//! fetched; looking again, expiry and the bound on memory all come down to starting another one.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use tokio::time::{Instant, sleep_until};

use super::catalogues::Catalogues;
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
    catalogues: Mutex<Catalogues>,
}

#[derive(Default)]
struct Slots {
    usual: Option<Arc<Generation>>,
    /// The latest second look. It is kept apart, so that a bad request does not cost good ones their warm facts.
    second_look: Option<Arc<Generation>>,
    session: Option<Arc<Session>>,
}

/// Collectors remember their sign-in, whether it worked or not.
struct Session {
    collectors: Collectors,
    started: Instant,
    /// A look-up failed, so the sign-in may be bad.
    suspect: AtomicBool,
}

impl Session {
    fn new(access: &Access) -> Self {
        Self { collectors: Collectors::new(access), started: Instant::now(), suspect: AtomicBool::new(false) }
    }

    fn has_expired(&self) -> bool {
        let lifetime = if self.suspect.load(Relaxed) { RETRY_SIGN_IN_AFTER } else { SIGN_IN_FOR };
        self.started.elapsed() > lifetime
    }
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

/// A panic in one request must not stop the others.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Cache {
    pub fn new(source: Source, lifetime: Duration, rounds: Counter) -> Self {
        Self { source, lifetime, rounds, slots: Mutex::default(), catalogues: Mutex::default() }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.source, Source::Cloud { .. })
    }

    /// The facts at hand.
    pub fn usual(&self) -> Arc<Generation> {
        let mut slots = lock(&self.slots);
        if let Some(usual) = &slots.usual
            && usual.opens.elapsed() < self.lifetime
            && !usual.is_full()
        {
            return usual.clone();
        }
        let generation = self.start(&mut slots, Instant::now());
        slots.usual = Some(generation.clone());
        generation
    }

    /// Facts of which none was fetched before `moment`.
    pub fn since(&self, moment: Instant) -> Arc<Generation> {
        let mut slots = lock(&self.slots);
        let mut opens = Instant::now() + GATHER;
        if let Some(last) = &slots.second_look {
            if last.opens >= moment && !last.is_full() {
                return last.clone();
            }
            opens = opens.max(last.opens + SPACING);
        }
        let generation = self.start(&mut slots, opens);
        slots.second_look = Some(generation.clone());
        generation
    }

    /// Makes `generation` the usual one, since it has proved better.
    pub fn prefer(&self, generation: &Arc<Generation>) {
        lock(&self.slots).usual = Some(generation.clone());
    }

    /// `facts`, with the last known sizes and zones where they have none.
    pub fn with_catalogues(&self, facts: &Facts) -> Facts {
        lock(&self.catalogues).complete(facts)
    }

    /// Keeps later requests from queueing behind a look-up that hangs.
    pub fn abandon(&self, generation: &Arc<Generation>) {
        generation.suspect_sign_in();
        let mut slots = lock(&self.slots);
        if slots.usual.as_ref().is_some_and(|usual| Arc::ptr_eq(usual, generation)) {
            slots.usual = None;
        }
    }

    fn start(&self, slots: &mut Slots, opens: Instant) -> Arc<Generation> {
        let facts = match &self.source {
            Source::Recording(facts) => fork(facts),
            Source::Cloud { access, .. } => {
                if slots.session.as_ref().is_none_or(|session| session.has_expired()) {
                    slots.session = Some(Arc::new(Session::new(access)));
                }
                Facts::default()
            }
        };
        Arc::new(Generation {
            opens,
            facts: Mutex::new(Arc::new(facts)),
            session: slots.session.clone(),
            turn: tokio::sync::Mutex::default(),
            weight: AtomicUsize::new(0),
        })
    }

    /// Runs `check` until its results are final, or it has no question left that could be answered.
    pub async fn settle<T>(
        &self,
        generation: &Generation,
        check: impl Fn(&Facts) -> T,
        is_final: impl Fn(&T) -> bool,
    ) -> T {
        loop {
            let facts = generation.facts();
            let results = check(&facts);
            if is_final(&results) {
                return results;
            }
            let (Source::Cloud { regions, .. }, Some(session)) = (&self.source, &generation.session) else {
                return results;
            };
            let _turn = generation.turn.lock().await;
            let answers_came_meanwhile = !Arc::ptr_eq(&facts, &generation.facts());
            if answers_came_meanwhile {
                continue;
            }
            sleep_until(generation.opens).await;
            let mut next = Facts::clone(&facts);
            let accounts_left = drop_unsafe_accounts(&mut next, regions);
            if accounts_left >= MAX_ACCOUNTS {
                generation.add_weight(MAX_WEIGHT);
            }
            let asked_anything = session.collectors.fill(&mut next).await;
            if !asked_anything {
                return results;
            }
            self.rounds.inc();
            lock(&self.catalogues).renew(&next);
            *lock(&generation.facts) = Arc::new(next);
        }
    }
}

impl Generation {
    pub fn facts(&self) -> Arc<Facts> {
        lock(&self.facts).clone()
    }

    /// Notes that a look-up failed, perhaps for an expired token, so that later generations sign in anew.
    pub fn suspect_sign_in(&self) {
        if let Some(session) = &self.session {
            session.suspect.store(true, Relaxed);
        }
    }

    /// Counts an object that may have left questions here.
    pub fn add_weight(&self, bytes: usize) {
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
            accounts.retain(|scope, _| {
                scope.endpoints.is_empty() && <C as Cloud>::Facts::is_safe_to_ask(scope, listed_regions)
            });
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
