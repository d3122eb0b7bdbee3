//! Whether to admit a change. Every doubt counts in its favour.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::task::JoinError;
use tokio::time::{Instant, timeout_at};

use super::assessment::Assessment;
use super::body::MAX_OBJECT_BYTES;
use super::cache::{Cache, Generation, lock};
use super::heavy::{HeavyQueue, LIGHT_OBJECT_BYTES, Ticket};
use super::own_cluster::OwnCluster;
use super::review::{AdmissionRequest, Decision, ReviewScope, Subject};
use crate::check::{Baseline, Context, Counting, Policy, Sight, quota};
use crate::clouds::{FactSource, Facts};
use crate::finding::{Catalogue, Reason};
use crate::input::cluster::links::Linked;
use crate::openshift::Kind;
use crate::settings::Settings;

/// Advice is not worth slowing a controller for.
const ADVICE_TIME: Duration = Duration::from_millis(500);
/// Look-ups outlive the requests that started them, so they need a bound of their own.
const MAX_WAITING: usize = 256;

pub struct Decider {
    cache: Cache,
    cluster: Arc<OwnCluster>,
    context: Context,
    settings: Settings,
    catalogue: &'static Catalogue,
    /// One for each review that may wait for the cloud.
    permits: Arc<Semaphore>,
    heavy_queue: HeavyQueue,
}

struct PendingReview {
    new: Subject,
    old: Option<Subject>,
    /// The object of Hive's that it names.
    linked: Option<Subject>,
    scope: ReviewScope,
    context: Context,
    /// The machines that a set had, if it is to have more.
    grows_from: Option<i64>,
    began: Instant,
    /// The facts that it is waiting for. The request takes them away when it gives up.
    awaited: Mutex<Option<Arc<Generation>>>,
    /// Only of a heavy one. It lasts as long as its look-ups do.
    ticket: OnceLock<Ticket>,
}

impl PendingReview {
    fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.old.iter().chain([&self.new])
    }

    fn is_heavy(&self) -> bool {
        self.subjects().any(|subject| subject.bytes > LIGHT_OBJECT_BYTES)
    }

    fn bytes(&self) -> usize {
        self.subjects().map(|subject| subject.bytes).sum()
    }

    fn is_advice(&self) -> bool {
        self.scope == ReviewScope::Advise
    }

    fn wait_for(&self, generation: &Arc<Generation>) {
        *lock(&self.awaited) = Some(generation.clone());
    }

    /// Returns what it was waiting for until now.
    fn stop_waiting(&self) -> Option<Arc<Generation>> {
        lock(&self.awaited).take()
    }
}

impl Decider {
    pub fn new(
        cache: Cache,
        cluster: Arc<OwnCluster>,
        context: Context,
        settings: Settings,
        catalogue: &'static Catalogue,
    ) -> Arc<Self> {
        let context = Context { sight: Sight::OneObject, ..context };
        Arc::new(Self {
            cache,
            cluster,
            context,
            settings,
            catalogue,
            permits: Arc::new(Semaphore::new(MAX_WAITING)),
            heavy_queue: HeavyQueue::new(),
        })
    }

    /// Answers by `deadline`, whatever the cloud does.
    pub async fn decide(self: &Arc<Self>, request: AdmissionRequest, began: Instant, deadline: Instant) -> Decision {
        // The cloud needs the rest of the time.
        let halfway = began + (deadline - began) / 2;
        let Ok(request) = timeout_at(halfway, self.with_scaled_set(request)).await else { return Decision::default() };
        let scope = request.scope();
        if scope == ReviewScope::None {
            return Decision::default();
        }
        let Some(kind) = request.kind() else { return Decision::default() };
        let (linked, warning) = timeout_at(halfway, self.follow_link(&request)).await.unwrap_or_default();
        let mut cluster = self.cluster.described();
        if kind.provider_spec_path().is_some() && [ReviewScope::Full, ReviewScope::Warn].contains(&scope) {
            cluster = timeout_at(halfway, self.cluster.with_secrets_of(request.namespace())).await.unwrap_or(cluster);
        }
        let grows_from = request.grows_from();
        let counting = if grows_from.is_some() { Counting::Machines } else { Counting::Off };
        let context = Context { counting, ..self.context.clone().in_cluster(cluster) };
        let (new, old) = request.into_subjects(kind);
        let (awaited, ticket) = Default::default();
        let review = Arc::new(PendingReview { new, old, linked, scope, context, grows_from, began, awaited, ticket });
        let mut decision = self.decide_on(review, deadline).await;
        decision.warnings.extend(warning);
        decision
    }

    /// `oc scale` sends the count alone, so the set is read. One that cannot be is admitted as it is.
    async fn with_scaled_set(&self, request: AdmissionRequest) -> AdmissionRequest {
        if request.scales_a_set_up()
            && let Linked::Found(set) =
                self.cluster.links.get(Kind::MachineSet, request.namespace(), request.name()).await
        {
            return request.into_update_of(set);
        }
        request
    }

    /// The object to check it with, and a warning if its link leads nowhere.
    async fn follow_link(&self, request: &AdmissionRequest) -> (Option<Subject>, Option<String>) {
        let Some((kind, namespace, name)) = request.link() else { return (None, None) };
        match self.cluster.links.get(kind, namespace, name).await {
            Linked::Found(object) if kind.is_of_hive() => (Some(Subject::linked(kind, object)), None),
            // Hive's own rules tell of their links.
            Linked::Missing if !kind.is_of_hive() => (None, Some(format!("there is no {} {name:?} yet", kind.name()))),
            Linked::Found(_) | Linked::Missing | Linked::Unread => (None, None),
        }
    }

    async fn decide_on(self: &Arc<Self>, review: Arc<PendingReview>, deadline: Instant) -> Decision {
        let (scope, began) = (review.scope, review.began);
        if review.subjects().any(|subject| subject.bytes > MAX_OBJECT_BYTES) {
            return Decision::unchecked(&format!("the object is over {} KiB", MAX_OBJECT_BYTES >> 10));
        }
        if review.is_heavy() {
            let Some(ticket) = self.heavy_queue.wait(review.bytes(), deadline).await else {
                return Decision::unchecked("the webhook is busy with other large objects");
            };
            _ = review.ticket.set(ticket);
        }
        if scope == ReviewScope::Offline {
            let mut assessment = self.assess(&review, &Facts::default());
            assessment.unverified.clear();
            return assessment.decision(scope, "");
        }

        let deadline = if review.is_advice() { deadline.min(began + ADVICE_TIME) } else { deadline };
        match timeout_at(deadline, self.clone().look_up_in_task(review.clone())).await {
            Ok(Ok(assessment)) => assessment.decision(scope, &self.why_unasked()),
            Ok(Err(_panic)) => Decision::unchecked("the webhook failed; see its log"),
            Err(_timed_out) => self.give_up(&review).decision(scope, "the cloud did not answer in time"),
        }
    }

    /// Why a question is still open when there was time to ask it.
    fn why_unasked(&self) -> String {
        if self.cache.is_live() {
            "the webhook does not ask that region or cloud; see its --region".to_owned()
        } else {
            Reason::NotRecorded.to_string()
        }
    }

    /// A task of its own goes on after the deadline, so that a slow cloud still warms the cache.
    async fn look_up_in_task(self: Arc<Self>, review: Arc<PendingReview>) -> Result<Assessment, JoinError> {
        let permit = self.permits.clone().acquire_owned().await;
        let task = tokio::spawn(async move {
            let _permit = permit;
            self.look_up(&review).await
        });
        task.await
    }

    /// What can be said at the deadline.
    fn give_up(&self, review: &PendingReview) -> Assessment {
        let awaited = review.stop_waiting();
        if let Some(hung) = awaited
            && !review.is_advice()
        {
            self.cache.abandon(&hung);
            // The answers so far may prove an error, with only the catalogue for a suggestion still to come.
            if hung.opens >= review.began {
                return self.assess(review, &self.cache.with_catalogues(&hung.facts()));
            }
        }
        self.assess(review, &self.cache.with_catalogues(&Facts::default()))
    }

    /// Facts from before the request may admit it. A refusal or a failure that rests on them gets a second look.
    async fn look_up(&self, review: &PendingReview) -> Assessment {
        let usual = self.cache.usual();
        let may_be_stale = usual.opens < review.began && self.cache.is_live();
        let needs_second_look = |assessment: &Assessment| {
            may_be_stale && (assessment.cloud_failed() || self.refuses_because_of_facts(review, assessment))
        };
        let first = self.assess_with(review, &usual, needs_second_look).await;
        if !needs_second_look(&first) {
            return first;
        }
        let fresh = self.cache.since(review.began);
        let second = self.assess_with(review, &fresh, |_| false).await;
        if second.is_better_than(&first) {
            self.cache.prefer(&fresh);
        }
        second
    }

    /// Whether it refuses for an error that does not show without the cloud's answers.
    fn refuses_because_of_facts(&self, review: &PendingReview, assessment: &Assessment) -> bool {
        if review.is_advice() || assessment.introduced.is_empty() {
            return false;
        }
        let without_facts = self.assess(review, &Facts::default());
        assessment.introduced.len() > without_facts.introduced.len()
    }

    /// Asks until nothing is open, or until more of this generation would not settle the review.
    async fn assess_with(
        &self,
        review: &PendingReview,
        generation: &Arc<Generation>,
        needs_second_look: impl Fn(&Assessment) -> bool,
    ) -> Assessment {
        review.wait_for(generation);
        // The objects count against the generation once, and only if they may have left questions in it.
        let uncounted_bytes = AtomicUsize::new(review.bytes());
        let assess = |facts: &Facts| {
            let assessment = self.assess(review, facts);
            if !assessment.is_clear() {
                generation.add_weight(uncounted_bytes.swap(0, Ordering::Relaxed));
            }
            assessment
        };
        let is_final = |assessment: &Assessment| assessment.is_clear() || needs_second_look(assessment);
        let assessment = self.cache.settle(generation, assess, is_final).await;

        let request_gave_up = review.stop_waiting().is_none();
        if assessment.cloud_failed() {
            generation.suspect_sign_in();
        } else if request_gave_up {
            // The cloud was only slow, so the next request can use its answers.
            self.cache.prefer(generation);
        }
        assessment
    }

    fn assess(&self, review: &PendingReview, facts: &Facts) -> Assessment {
        match review.ticket.get() {
            Some(ticket) => ticket.run(|| self.judge(review, facts)),
            None => self.judge(review, facts),
        }
    }

    fn judge(&self, review: &PendingReview, facts: &Facts) -> Assessment {
        let check_earlier = || {
            review.old.as_ref().map(|old| old.check(review.linked.as_ref(), &review.context, facts)).unwrap_or_default()
        };
        let baseline = review.old.as_ref().map(|old| Baseline {
            before: &old.value,
            after: &review.new.value,
            check_earlier: &check_earlier,
        });
        let policy = Policy::new(self.catalogue, &self.settings).for_one_object(baseline);
        let mut results = review.new.check(review.linked.as_ref(), &review.context, facts);
        if let Some(before) = review.grows_from {
            quota::warn_of_growth(&mut results, before, facts);
        }
        match policy.apply(results, &review.context, &FactSource::offline()) {
            Ok(outcome) => Assessment::of(&outcome),
            // The API server has read it, so the fault would be ours.
            Err(error) => Assessment::unchecked(&error),
        }
    }
}
