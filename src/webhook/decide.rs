//! Whether to admit a change. Every doubt counts in its favour.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::cache::{Cache, Generation};
use super::review::{AdmissionRequest, Decision, ReviewScope, Subject};
use crate::check::{Baseline, Context, Policy};
use crate::clouds::{FactSource, Facts};
use crate::finding::{Catalogue, Finding, Reason, Unverified, suggest};
use crate::output::sentence;
use crate::settings::Settings;
use crate::yaml::secrets::one_line;

/// Advice is not worth slowing a controller for.
const ADVICE_TIME: Duration = Duration::from_millis(500);
/// Far above any real machine object. It bounds the look-ups that one request can cause.
const MAX_OBJECT_BYTES: usize = 128 << 10;
/// Look-ups outlive the requests that started them, so they need a bound of their own.
const MAX_WAITING: usize = 256;

pub struct Decider {
    cache: Cache,
    context: Context,
    settings: Settings,
    catalogue: &'static Catalogue,
    room: Arc<Semaphore>,
}

struct PendingReview {
    new: Subject,
    old: Option<Subject>,
    began: Instant,
    /// The facts that it is waiting for. The request takes them away when it gives up.
    awaited: Mutex<Option<Arc<Generation>>>,
}

#[derive(Default)]
struct Assessment {
    /// Errors that the request introduces.
    introduced: Vec<Finding>,
    /// Warnings, and errors that were there before.
    tolerated: Vec<Finding>,
    unverified: Vec<Unverified>,
}

impl Assessment {
    /// Whether the cloud failed to answer for a reference.
    fn failed(&self) -> bool {
        let is_the_clouds_fault = |why: &Reason| *why != Reason::NotRecorded && !why.is_beyond_the_cloud();
        self.unverified.iter().any(|entry| entry.blocking && is_the_clouds_fault(&entry.why))
    }

    fn is_clear(&self) -> bool {
        self.introduced.is_empty()
            && !self.failed()
            && self.unverified.iter().all(|entry| entry.why != Reason::NotRecorded)
    }

    /// `unasked` says why a question was left open.
    fn decision(self, scope: ReviewScope, unasked: &str) -> Decision {
        let mut causes = BTreeMap::<_, Vec<_>>::new();
        for entry in &self.unverified {
            let why = if entry.why == Reason::NotRecorded { unasked.to_owned() } else { entry.why.to_string() };
            causes.entry((!entry.blocking, why)).or_default().push(&entry.what);
        }
        let gaps =
            causes.into_iter().map(|((_, why), what)| format!("could not verify {}: {why}", suggest::list(what)));
        let before = |it: &Finding| if it.is_error() { "existing error: " } else { "" };
        let tolerated = self.tolerated.iter().map(|it| format!("{}{}", before(it), sentence(it)));
        let mut warnings: Vec<String> = gaps.map(|gap| one_line(&gap)).chain(tolerated).collect();
        let mut errors: Vec<String> = self.introduced.iter().map(sentence).collect();
        if scope == ReviewScope::Advise {
            warnings.splice(..0, errors.drain(..));
        }
        Decision { errors, warnings, unverified: self.unverified.iter().any(|entry| entry.blocking) }
    }
}

impl Decider {
    pub fn new(cache: Cache, context: Context, settings: Settings, catalogue: &'static Catalogue) -> Arc<Self> {
        Arc::new(Self { cache, context, settings, catalogue, room: Arc::new(Semaphore::new(MAX_WAITING)) })
    }

    /// Answers by `deadline`, whatever the cloud does.
    pub async fn decide(self: &Arc<Self>, request: AdmissionRequest, began: Instant, deadline: Instant) -> Decision {
        let scope = request.scope();
        let Some(kind) = request.kind().filter(|_| scope != ReviewScope::None) else { return Decision::default() };
        let (new, old) = request.into_subjects(kind);
        if old.iter().chain([&new]).any(|subject| subject.bytes > MAX_OBJECT_BYTES) {
            return Decision::unchecked(&format!("the object is over {} KiB", MAX_OBJECT_BYTES >> 10));
        }
        let case = Arc::new(PendingReview { new, old, began, awaited: Mutex::default() });
        if scope == ReviewScope::Offline {
            return Assessment { unverified: Vec::new(), ..self.assess(&case, &Facts::default()) }.decision(scope, "");
        }
        let advising = scope == ReviewScope::Advise;
        let finished = timeout_at(if advising { deadline.min(began + ADVICE_TIME) } else { deadline }, async {
            let (permit, decider, case) = (self.room.clone().acquire_owned().await, self.clone(), case.clone());
            // A task of its own goes on after the deadline, so that a slow cloud still warms the cache.
            tokio::spawn(async move {
                let _permit = permit;
                decider.investigate(&case, advising).await
            })
            .await
        });
        match finished.await {
            Ok(Ok(assessment)) if self.cache.is_live() => {
                assessment.decision(scope, "the webhook does not ask that region or cloud; see its --region")
            }
            Ok(Ok(assessment)) => assessment.decision(scope, &Reason::NotRecorded.to_string()),
            Ok(Err(_)) => Decision::unchecked("the webhook failed; see its log"),
            Err(_) => {
                let hung = case.wait_for(None).filter(|_| !advising);
                hung.iter().for_each(|generation| self.cache.abandon(generation));
                // The answers so far may prove an error, with only the catalogue for a suggestion still to come.
                let facts = hung.filter(|generation| generation.opens >= began).map(|generation| generation.facts());
                self.assess(&case, &facts.unwrap_or_default()).decision(scope, "the cloud did not answer in time")
            }
        }
    }

    async fn investigate(&self, case: &PendingReview, advising: bool) -> Assessment {
        let usual = self.cache.usual();
        let dated = usual.opens < case.began && self.cache.is_live();
        let doubtful = |it: &Assessment| {
            let refuses = !advising && !it.introduced.is_empty();
            let needs_answers = || it.introduced.len() > self.assess(case, &Facts::default()).introduced.len();
            dated && (it.failed() || refuses && needs_answers())
        };
        let first = self.consult(case, &usual, doubtful).await;
        if !doubtful(&first) {
            return first;
        }
        let again = self.cache.since(case.began);
        let second = self.consult(case, &again, |_| false).await;
        if !second.failed() && (first.failed() || second.introduced.len() < first.introduced.len()) {
            self.cache.prefer(&again);
        }
        second
    }

    /// Asks until nothing is open, or until `futile` says that more of this generation would not settle the case.
    async fn consult(
        &self,
        case: &PendingReview,
        generation: &Arc<Generation>,
        futile: impl Fn(&Assessment) -> bool,
    ) -> Assessment {
        case.wait_for(Some(generation.clone()));
        let weight = AtomicUsize::new(case.old.iter().chain([&case.new]).map(|it| it.bytes).sum());
        let judge = |facts: &Facts| self.assess(case, facts);
        let content = |it: &Assessment| {
            if !it.is_clear() {
                generation.weigh(weight.swap(0, Ordering::Relaxed));
            }
            it.is_clear() || futile(it)
        };
        let assessment = self.cache.settle(generation, judge, content).await;
        let given_up = case.wait_for(None).is_none();
        if assessment.failed() {
            generation.suspect();
        } else if given_up {
            self.cache.prefer(generation);
        }
        assessment
    }

    fn assess(&self, case: &PendingReview, facts: &Facts) -> Assessment {
        let check_earlier = || case.old.as_ref().map(|old| old.check(&self.context, facts)).unwrap_or_default();
        let baseline = case.old.as_ref().map(|old| Baseline {
            before: &old.value,
            after: &case.new.value,
            check_earlier: &check_earlier,
        });
        let policy = Policy::new(self.catalogue, &self.settings).for_one_object(baseline);
        match policy.apply(case.new.check(&self.context, facts), &self.context, &FactSource::offline()) {
            Ok(outcome) => {
                let (introduced, tolerated) =
                    outcome.findings().iter().cloned().partition(|finding| outcome.fails_the_run(finding));
                let mut unverified = outcome.unverified().to_vec();
                unverified.sort_by_key(|entry| entry.location.as_ref().map(|at| at.column));
                Assessment { introduced, tolerated, unverified }
            }
            // The API server has read it, so the fault would be ours.
            Err(error) => {
                let why = Reason::Refused(error.to_string());
                let unverified = vec![Unverified { what: "the object".into(), why, blocking: true, location: None }];
                Assessment { unverified, ..Assessment::default() }
            }
        }
    }
}

impl PendingReview {
    /// Returns what it was waiting for until now.
    fn wait_for(&self, generation: Option<Arc<Generation>>) -> Option<Arc<Generation>> {
        std::mem::replace(&mut self.awaited.lock().unwrap_or_else(PoisonError::into_inner), generation)
    }
}
