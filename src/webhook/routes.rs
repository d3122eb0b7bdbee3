//! The HTTP interface.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use tokio::time::{Instant, timeout_at};

use super::decide::Decider;
use super::metrics::Metrics;
use super::review::{API_VERSION, Review, brief};
use crate::openshift::Kind;
use crate::yaml::secrets::one_line;

/// An update holds two objects, and etcd takes 1.5 MiB of each.
const MAX_BODY_BYTES: usize = 4 << 20;
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct App {
    pub decider: Arc<Decider>,
    pub metrics: Metrics,
    pub stopping: AtomicBool,
}

pub fn router(app: Arc<App>) -> Router {
    let metrics = async |State(app): State<Arc<App>>| ([(header::CONTENT_TYPE, OPEN_METRICS)], app.metrics.text());
    Router::new()
        .route("/validate", post(validate))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(app)
}

/// The cloud has no say in this: without it, the webhook still warns and applies the other rules.
async fn ready(State(app): State<Arc<App>>) -> (StatusCode, &'static str) {
    if app.stopping.load(Ordering::Relaxed) {
        (StatusCode::SERVICE_UNAVAILABLE, "stopping\n")
    } else {
        (StatusCode::OK, "ok\n")
    }
}

/// The part of the API server's `timeout` that may be spent. It rounds up to whole seconds, so the margin is wide.
fn allowance(query: &str) -> Duration {
    let given = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "timeout");
    let given = given.and_then(|(_, text)| Duration::try_from(text.parse::<jiff::SignedDuration>().ok()?).ok());
    let timeout = given.filter(|it| !it.is_zero()).unwrap_or(Duration::from_secs(10)).min(Duration::from_secs(30));
    timeout.saturating_sub(Duration::from_millis(1500)).clamp(timeout / 2, timeout * 4 / 5)
}

async fn validate(State(app): State<Arc<App>>, request: Request) -> Response {
    let began = Instant::now();
    let deadline = began + allowance(request.uri().query().unwrap_or_default());
    let review = match timeout_at(deadline, Bytes::from_request(request, &())).await {
        Ok(Ok(body)) => serde_json::from_slice::<Review>(&body).ok(),
        Ok(Err(rejection)) => return reject(&app, rejection.status(), "the body is cut short, or over 4 MiB"),
        Err(_) => return reject(&app, StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time"),
    };
    let Some(Review { request, .. }) = review.filter(|review| review.api_version == API_VERSION) else {
        return reject(&app, StatusCode::BAD_REQUEST, "expected an AdmissionReview of admission.k8s.io/v1");
    };
    let (uid, kind) = (request.uid.clone(), request.kind().map_or("other", Kind::name));
    let logged = |text: &str| one_line(&text[..text.floor_char_boundary(256)]);
    let [operation, name, user] = [&request.operation, request.name(), request.user()].map(logged);

    let decision = app.decider.decide(request, began, deadline).await;
    let outcome = match &decision {
        it if !it.errors.is_empty() => "refused",
        it if it.unverified => "unverified",
        it if !it.warnings.is_empty() => "warned",
        _ => "admitted",
    };
    let seconds = began.elapsed().as_secs_f64();
    app.metrics.reviews.get_or_create(&[("kind", kind), ("outcome", outcome)]).inc();
    app.metrics.seconds.observe(seconds);
    let [errors, warnings] = [&decision.errors, &decision.warnings].map(|it| brief(it).collect::<Vec<_>>().join("\n"));
    tracing::info!(uid = logged(&uid), operation, kind, name, user, outcome, seconds, errors, warnings, "reviewed");
    Json(decision.reply(&uid)).into_response()
}

fn reject(app: &App, status: StatusCode, why: &'static str) -> Response {
    app.metrics.reviews.get_or_create(&[("kind", "other"), ("outcome", "malformed")]).inc();
    tracing::warn!(status = status.as_u16(), why, "not a review");
    (status, why).into_response()
}
