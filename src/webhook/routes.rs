//! The HTTP interface.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use tokio::time::{Instant, timeout_at};

use super::body::Bodies;
use super::decide::Decider;
use super::metrics::Metrics;
use super::review::{API_VERSION, Review, brief};
use crate::openshift::Kind;
use crate::yaml::secrets::one_line;

/// What an API server waits for a review unless it is told otherwise, and at the most.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
pub const MAX_TIMEOUT: Duration = Duration::from_secs(30);
/// The API server rounds its `timeout` up to whole seconds, so this is wide.
const TIMEOUT_MARGIN: Duration = Duration::from_millis(1500);
const MAX_LOGGED_BYTES: usize = 256;
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct App {
    pub bodies: Bodies,
    pub decider: Arc<Decider>,
    pub metrics: Metrics,
    pub stopping: AtomicBool,
}

pub fn router(app: Arc<App>) -> Router {
    Router::new()
        .route("/validate", post(validate))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .with_state(app)
}

async fn metrics(State(app): State<Arc<App>>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, OPEN_METRICS)], app.metrics.text())
}

/// The cloud has no say in this: without it, the webhook still warns and applies the other rules.
async fn ready(State(app): State<Arc<App>>) -> (StatusCode, &'static str) {
    if app.stopping.load(Ordering::Relaxed) {
        (StatusCode::SERVICE_UNAVAILABLE, "stopping\n")
    } else {
        (StatusCode::OK, "ok\n")
    }
}

/// The part of the API server's `timeout` that may be spent.
fn allowance(query: &str) -> Duration {
    let timeout = timeout_in(query).unwrap_or(DEFAULT_TIMEOUT).min(MAX_TIMEOUT);
    timeout.saturating_sub(TIMEOUT_MARGIN).clamp(timeout / 2, timeout * 4 / 5)
}

/// `None` unless the query has a `timeout` that is a positive duration.
fn timeout_in(query: &str) -> Option<Duration> {
    let (_, text) = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "timeout")?;
    let timeout: jiff::SignedDuration = text.parse().ok()?;
    if timeout.is_positive() { Some(timeout.unsigned_abs()) } else { None }
}

async fn validate(State(app): State<Arc<App>>, request: Request) -> Response {
    let began = Instant::now();
    let deadline = began + allowance(request.uri().query().unwrap_or_default());
    let review = match timeout_at(deadline, app.bodies.read(request.into_body())).await {
        Ok(Ok(body)) => serde_json::from_slice::<Review>(&body.bytes).ok(),
        Ok(Err((status, why))) => return reject(&app, status, why),
        Err(_timed_out) => return reject(&app, StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time"),
    };
    let Some(Review { request, .. }) = review.filter(|review| review.api_version == API_VERSION) else {
        return reject(&app, StatusCode::BAD_REQUEST, "expected an AdmissionReview of admission.k8s.io/v1");
    };
    let uid = request.uid.clone();
    let kind = request.kind().or(request.scales_a_set_up().then_some(Kind::MachineSet)).map_or("other", Kind::name);
    let operation = for_log(&request.operation);
    let name = for_log(request.name());
    let user = for_log(request.user());

    let decision = app.decider.decide(request, began, deadline).await;
    let outcome = decision.outcome();
    let seconds = began.elapsed().as_secs_f64();
    app.metrics.count_review(kind, outcome);
    app.metrics.seconds.observe(seconds);
    let errors = brief(&decision.errors).join("\n");
    let warnings = brief(&decision.warnings).join("\n");
    tracing::info!(uid = for_log(&uid), operation, kind, name, user, outcome, seconds, errors, warnings, "reviewed");
    Json(decision.reply(&uid)).into_response()
}

fn for_log(text: &str) -> String {
    one_line(&text[..text.floor_char_boundary(MAX_LOGGED_BYTES)])
}

fn reject(app: &App, status: StatusCode, why: &'static str) -> Response {
    app.metrics.count_review("other", "malformed");
    tracing::warn!(status = status.as_u16(), why, "not a review");
    (status, why).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn milliseconds(query: &str) -> u128 {
        allowance(query).as_millis()
    }

    #[test]
    fn the_allowance_leaves_a_margin_but_is_from_half_to_four_fifths_of_the_timeout() {
        assert_eq!(["timeout=1s", "timeout=5s", "a=b&timeout=20s"].map(milliseconds), [500, 3_500, 16_000]);
    }

    #[test]
    fn no_timeout_counts_for_more_than_thirty_seconds() {
        assert_eq!(["timeout=30s", "timeout=1h"].map(milliseconds), [24_000; 2]);
    }

    #[test]
    fn a_missing_or_unusable_timeout_is_taken_for_ten_seconds() {
        assert_eq!(["", "timeout=soon", "timeout=0s", "timeout=-5s"].map(milliseconds), [8_000; 4]);
    }
}
