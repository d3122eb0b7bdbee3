//! Whether to admit a change. Every doubt counts in its favour.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::cache::{Cache, Generation};
use super::review::{Decision, Request, Scrutiny, Subject};
use crate::cluster::sentence;
use crate::facts::{Facts, NOT_ASKED, Oracle};
use crate::finding::{Finding, Unverified, suggest, suppress};
use crate::judge::{self, Options, Outcome};
use crate::settings::Settings;
use crate::source::secrets::one_line;

/// Advice is not worth slowing a controller for.
const ADVICE_TIME: Duration = Duration::from_millis(500);
/// Far above any real machine object. It bounds the look-ups that one request can cause.
const MAX_OBJECT_BYTES: usize = 128 << 10;
/// Look-ups outlive the requests that started them, so they need a bound of their own.
const MAX_WAITING: usize = 256;

pub struct Decider {
    cache: Cache,
    options: Options,
    settings: Settings,
    room: Arc<Semaphore>,
}

struct Case {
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
        let own = [NOT_ASKED, judge::UNSUPPORTED_PLATFORM, judge::SUPPRESSED];
        self.unverified.iter().any(|entry| entry.blocking && !own.contains(&entry.why.as_str()))
    }

    fn is_clear(&self) -> bool {
        self.introduced.is_empty() && !self.failed() && self.unverified.iter().all(|entry| entry.why != NOT_ASKED)
    }

    /// `unasked` says why a question was left open.
    fn decision(self, scrutiny: Scrutiny, unasked: &str) -> Decision {
        let mut causes = BTreeMap::<_, Vec<_>>::new();
        for entry in &self.unverified {
            let why = if entry.why == NOT_ASKED { unasked } else { &entry.why };
            causes.entry((!entry.blocking, why)).or_default().push(&entry.what);
        }
        let gaps =
            causes.into_iter().map(|((_, why), what)| format!("could not verify {}: {why}", suggest::list(what)));
        let before = |it: &Finding| if it.is_error() { "existing error: " } else { "" };
        let tolerated = self.tolerated.iter().map(|it| format!("{}{}", before(it), sentence(it)));
        let mut warnings: Vec<String> = gaps.map(|gap| one_line(&gap)).chain(tolerated).collect();
        let mut errors: Vec<String> = self.introduced.iter().map(sentence).collect();
        if scrutiny == Scrutiny::Advise {
            warnings.splice(..0, errors.drain(..));
        }
        Decision { errors, warnings, unverified: self.unverified.iter().any(|entry| entry.blocking) }
    }
}

impl Decider {
    pub fn new(cache: Cache, options: Options, settings: Settings) -> Arc<Self> {
        Arc::new(Self { cache, options, settings, room: Arc::new(Semaphore::new(MAX_WAITING)) })
    }

    /// Answers by `deadline`, whatever the cloud does.
    pub async fn decide(self: &Arc<Self>, request: Request, began: Instant, deadline: Instant) -> Decision {
        let scrutiny = request.scrutiny();
        if scrutiny == Scrutiny::None {
            return Decision::default();
        }
        let (new, old) = request.into_subjects();
        if old.iter().chain([&new]).any(|subject| subject.file.text.len() > MAX_OBJECT_BYTES) {
            return Decision::unchecked(&format!("the object is over {} KiB", MAX_OBJECT_BYTES >> 10));
        }
        let case = Arc::new(Case { new, old, began, awaited: Mutex::default() });
        if scrutiny == Scrutiny::Offline {
            return Assessment { unverified: Vec::new(), ..self.assess(&case, &Facts::default()) }
                .decision(scrutiny, "");
        }
        let advising = scrutiny == Scrutiny::Advise;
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
                assessment.decision(scrutiny, "the webhook does not ask that region or cloud; see its --region")
            }
            Ok(Ok(assessment)) => assessment.decision(scrutiny, NOT_ASKED),
            Ok(Err(_)) => Decision::unchecked("the webhook failed; see its log"),
            Err(_) => {
                let hung = case.wait_for(None).filter(|_| !advising);
                hung.iter().for_each(|generation| self.cache.abandon(generation));
                // The answers so far may prove an error, with only the catalogue for a suggestion still to come.
                let facts = hung.filter(|generation| generation.opens >= began).map(|generation| generation.facts());
                self.assess(&case, &facts.unwrap_or_default()).decision(scrutiny, "the cloud did not answer in time")
            }
        }
    }

    async fn investigate(&self, case: &Case, advising: bool) -> Assessment {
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
        case: &Case,
        generation: &Arc<Generation>,
        futile: impl Fn(&Assessment) -> bool,
    ) -> Assessment {
        case.wait_for(Some(generation.clone()));
        let weight = AtomicUsize::new(case.old.iter().chain([&case.new]).map(|it| it.file.text.len()).sum());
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

    fn assess(&self, case: &Case, facts: &Facts) -> Assessment {
        let refuses = |finding: &Finding| finding.is_error() || self.settings.strict;
        let (findings, mut unverified) = self.examine(&case.new, facts);
        let mut known = Vec::new();
        if let Some(old) = case.old.as_ref().filter(|_| findings.iter().any(refuses)) {
            let before = self.examine(old, facts).0;
            known.extend(before.iter().filter(|finding| refuses(finding)).map(|finding| old.identify(finding)));
        }
        unverified.sort_by_key(|entry| entry.location.as_ref().map(|at| at.column));
        let mut assessment = Assessment { unverified, ..Assessment::default() };
        for finding in findings {
            let identity = case.new.identify(&finding);
            // Each old error excuses one new one, so that a copy of a mistake is refused.
            let excused = known.iter().position(|other| *other == identity).map(|at| known.swap_remove(at));
            let list = match excused {
                None if refuses(&finding) => &mut assessment.introduced,
                _ => &mut assessment.tolerated,
            };
            list.push(finding);
        }
        assessment
    }

    fn examine(&self, subject: &Subject, facts: &Facts) -> (Vec<Finding>, Vec<Unverified>) {
        let verdict = judge::judge(std::slice::from_ref(&subject.file), &self.options, facts);
        let unreadable = |why| vec![Unverified { what: "the object".into(), why, blocking: true, location: None }];
        match Outcome::new(verdict, &self.options, &Oracle::offline(), &self.settings) {
            // The API server has read it, so the fault would be ours.
            Ok(outcome) if outcome.objects.is_empty() => (Vec::new(), unreadable("shiftvet cannot read it".into())),
            Ok(Outcome { mut findings, unverified, .. }) => {
                let about_settings = |it: &Finding| suppress::RULES.iter().any(|rule| rule.id == it.rule.id);
                findings.retain(|finding| finding.location.is_some() && !about_settings(finding));
                (findings, unverified)
            }
            Err(error) => (Vec::new(), unreadable(error.to_string())),
        }
    }
}

impl Case {
    /// Returns what it was waiting for until now.
    fn wait_for(&self, generation: Option<Arc<Generation>>) -> Option<Arc<Generation>> {
        std::mem::replace(&mut self.awaited.lock().unwrap_or_else(PoisonError::into_inner), generation)
    }
}
