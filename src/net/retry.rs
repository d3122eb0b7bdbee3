//! One policy for transient faults, on every cloud.

use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::time::{Instant, sleep, timeout};

use crate::yaml::credentials::hide_in_complaint;

const ATTEMPTS: u32 = 4;
/// Throttling passes for certain, so it is waited out for longer.
const ATTEMPTS_WHEN_THROTTLED: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(150);
const MAX_DETAIL_CHARS: usize = 300;
/// No list is this long; a server that pages on is going round in circles.
pub const MAX_PAGES: usize = 1000;

const NO_P521: &str = "its certificate or its CA may have an ECDSA P-521 key, which shiftvet cannot verify";

pub enum Failure {
    /// Trying again would change nothing.
    Permanent(String),
    /// Worth another try, after the pause that the server asked for, if it did.
    Transient(String, Option<Duration>),
    /// Like `Transient`, with more tries.
    Throttled(String, Option<Duration>),
}

impl Failure {
    pub fn from_status(status: u16, detail: &str, retry_after: Option<&str>) -> Self {
        let detail = Self::detail(detail);
        let reply = if detail.is_empty() { format!("HTTP {status}") } else { format!("HTTP {status}: {detail}") };
        let pause = retry_after.and_then(|seconds| seconds.trim().parse().ok()).map(Duration::from_secs);
        match status {
            401 => Self::Permanent(format!("the credentials were refused ({reply})")),
            403 => Self::Permanent(format!("access denied ({reply}); grant read access to this call")),
            429 => Self::Throttled(format!("throttled ({reply}); try again later"), pause),
            408 | 500 | 502..=504 => Self::Transient(reply, pause),
            _ => Self::Permanent(reply),
        }
    }

    /// A server's own words, fit to be shown.
    pub fn detail(words: &str) -> String {
        in_one_short_line(&hide_in_complaint(words))
    }

    /// A request that got no whole reply. `trust` says how to add a certificate authority.
    pub fn from_transport(error: &dyn std::error::Error, trust: &str) -> Self {
        let cause = root_cause(error).to_string();
        let shown = hide_in_complaint(&cause);
        // rustls is a dependency of the clients only, so its errors are known by their words.
        if cause.contains("HandshakeFailure") {
            let others = "or it may want a client certificate, or TLS older than 1.2";
            return Self::Permanent(format!("the server refused the TLS handshake ({shown}); {NO_P521}; {others}"));
        }
        if !cause.contains("certificate") {
            return Self::Transient(shown, None);
        }
        let fix = certificate_fix(&cause).unwrap_or(trust);
        Self::Permanent(format!("the server's certificate is not trusted ({shown}); {fix}"))
    }
}

fn in_one_short_line(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ").chars().take(MAX_DETAIL_CHARS).collect()
}

fn root_cause(mut error: &dyn std::error::Error) -> &dyn std::error::Error {
    while let Some(source) = error.source() {
        error = source;
    }
    error
}

/// For the faults that trusting another certificate authority would not cure.
fn certificate_fix(cause: &str) -> Option<&'static str> {
    let fixes = [
        ("CaUsedAsEndEntity", "it is marked CA:TRUE; the server needs one that such a CA has signed"),
        ("UnsupportedSignatureAlgorithm", NO_P521),
        ("not valid for name", "use a host name that it lists"),
        ("expired", "renew it, or correct this machine's clock"),
        ("not valid yet", "correct this machine's clock"),
    ];
    let (_, fix) = fixes.into_iter().find(|(words, _)| cause.contains(words))?;
    Some(fix)
}

/// Tries `attempt` until it works, fails for good, or `limit` has passed. The error names the `call`.
pub async fn retry<'a, T, F>(call: &str, limit: Duration, attempt: impl Fn() -> F + Sync) -> Result<T, String>
where
    F: Future<Output = Result<T, Failure>> + Send + 'a,
{
    // Boxed, so that the loop is not compiled again around every request.
    retry_boxed(call, limit, &|| attempt().boxed()).await
}

type Attempt<'a, T> = BoxFuture<'a, Result<T, Failure>>;

async fn retry_boxed<'a, T>(
    call: &str,
    limit: Duration,
    attempt: &(dyn Fn() -> Attempt<'a, T> + Sync),
) -> Result<T, String> {
    let start = Instant::now();
    let mut tries = 0;
    loop {
        let time_left = limit.saturating_sub(start.elapsed());
        let Ok(reply) = timeout(time_left, first_of_two(attempt, time_left / 2)).await else {
            return Err(format!("{call}: timed out after {limit:?}; --timeout allows more"));
        };
        let (why, asked_pause, max_tries) = match reply {
            Ok(value) => return Ok(value),
            Err(Failure::Permanent(why)) => return Err(format!("{call}: {why}")),
            Err(Failure::Transient(why, pause)) => (why, pause, ATTEMPTS),
            Err(Failure::Throttled(why, pause)) => (why, pause, ATTEMPTS_WHEN_THROTTLED),
        };
        let pause = asked_pause.unwrap_or(FIRST_PAUSE * 2_u32.pow(tries));
        tries += 1;
        let would_overrun = start.elapsed().saturating_add(pause) >= limit;
        if tries >= max_tries || would_overrun {
            return Err(format!("{call}: {why}"));
        }
        sleep(pause).await;
    }
}

/// A hung request cannot be told from a slow one, so after `delay` a second is sent beside it, not in its place.
async fn first_of_two<'a, T>(attempt: &(dyn Fn() -> Attempt<'a, T> + Sync), delay: Duration) -> Result<T, Failure> {
    let second = async {
        sleep(delay).await;
        attempt().await
    };
    tokio::select! {
        reply = attempt() => reply,
        reply = second => reply,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    /// The error, and the number of requests, from a server that always gives this reply.
    async fn always(status: u16, retry_after: &str) -> (String, u32) {
        let requests = AtomicU32::new(0);
        let attempt = || async {
            requests.fetch_add(1, Ordering::Relaxed);
            Err::<(), _>(Failure::from_status(status, " not\n now ", Some(retry_after)))
        };
        let error = retry("call", Duration::from_secs(60), attempt).await.unwrap_err();
        (error, requests.into_inner())
    }

    #[tokio::test]
    async fn the_status_decides_how_often_to_try() {
        assert_eq!(always(400, "0").await, ("call: HTTP 400: not now".into(), 1));
        assert_eq!(always(503, "0").await, ("call: HTTP 503: not now".into(), 4));
        assert_eq!(always(429, "0").await, ("call: throttled (HTTP 429: not now); try again later".into(), 6));
    }

    #[tokio::test]
    async fn a_pause_past_the_limit_is_not_waited_out() {
        let (_, requests) = always(503, &u64::MAX.to_string()).await;
        assert_eq!(requests, 1);
    }
}
