//! What `/metrics` reports. No label takes its value from a request, so their number is fixed.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub struct Metrics {
    reviews: Family<[(&'static str, &'static str); 2], Counter>,
    pub seconds: Histogram,
    pub rounds: Counter,
    pub reload_failures: Counter,
    registry: Registry,
}

impl Metrics {
    pub fn new() -> Self {
        let reviews = Family::default();
        let rounds = Counter::default();
        let reload_failures = Counter::default();
        let seconds = Histogram::new(exponential_buckets(0.001, 2.0, 15));
        let mut registry = Registry::with_prefix("shiftvet");
        registry.register("reviews", "Admission reviews, by kind and outcome", reviews.clone());
        registry.register("review_duration_seconds", "Time taken to answer a review", seconds.clone());
        registry.register("cloud_rounds", "Rounds of look-ups in the cloud", rounds.clone());
        registry.register(
            "certificate_reload_failures",
            "Changed certificates that did not load",
            reload_failures.clone(),
        );
        Self { reviews, seconds, rounds, reload_failures, registry }
    }

    pub fn count_review(&self, kind: &'static str, outcome: &'static str) {
        self.reviews.get_or_create(&[("kind", kind), ("outcome", outcome)]).inc();
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
