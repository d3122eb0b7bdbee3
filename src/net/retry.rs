//! One policy for passing faults, on every cloud.

use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::time::{Instant, sleep, timeout};

use crate::yaml::credentials::hide_in_complaint;

const ATTEMPTS: u32 = 4;
/// Throttling passes for certain, so it is waited out for longer.
const ATTEMPTS_WHEN_THROTTLED: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(150);
/// No list is this long; a server that pages on is going round in circles.
pub const MAX_PAGES: usize = 1000;

pub enum Failure {
    /// Trying again would change nothing.
    Permanent(String),
    /// Worth another try, after the pause that the server asked for, if it did.
    Transient(String, Option<Duration>),
    Throttled(String, Option<Duration>),
}

impl Failure {
    pub fn from_status(status: u16, detail: &str, retry_after: Option<&str>) -> Self {
        let detail = hide_in_complaint(detail);
        let detail: String = detail.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(300).collect();
        let said = if detail.is_empty() { format!("HTTP {status}") } else { format!("HTTP {status}: {detail}") };
        let pause = retry_after.and_then(|seconds| seconds.trim().parse().ok()).map(Duration::from_secs);
        match status {
            401 => Self::Permanent(format!("the credentials were refused ({said})")),
            403 => Self::Permanent(format!("access denied ({said}); grant read access to this call")),
            429 => Self::Throttled(format!("throttled ({said}); try again later"), pause),
            408 | 500 | 502..=504 => Self::Transient(said, pause),
            _ => Self::Permanent(said),
        }
    }

    /// A request that got no whole reply. `trust` says how to add a certificate authority.
    pub fn from_transport(error: &dyn std::error::Error, trust: &str) -> Self {
        let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string();
        if !cause.contains("certificate") {
            return Self::Transient(hide_in_complaint(&cause), None);
        }
        // rustls is a dependency of the clients only, so its errors are known by their words.
        let fixes = [
            ("CaUsedAsEndEntity", "it is marked CA:TRUE; the server needs one that such a CA has signed"),
            ("not valid for name", "use a host name that it lists"),
            ("expired", "renew it, or correct this machine's clock"),
            ("not valid yet", "correct this machine's clock"),
        ];
        let fix = fixes.iter().find(|(words, _)| cause.contains(words)).map_or(trust, |(_, fix)| fix);
        let cause = hide_in_complaint(&cause);
        Self::Permanent(format!("the server's certificate is not trusted ({cause}); {fix}"))
    }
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
        let left = limit.saturating_sub(start.elapsed());
        // A hung request cannot be told from a slow one, so a second is sent beside it, not in its place.
        let either = async {
            tokio::select! {
                reply = attempt() => reply,
                reply = async { sleep(left / 2).await; attempt().await } => reply,
            }
        };
        let (why, asked, attempts) = match timeout(left, either).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(Failure::Permanent(why))) => return Err(format!("{call}: {why}")),
            Ok(Err(Failure::Transient(why, asked))) => (why, asked, ATTEMPTS),
            Ok(Err(Failure::Throttled(why, asked))) => (why, asked, ATTEMPTS_WHEN_THROTTLED),
            Err(_) => return Err(format!("{call}: timed out after {limit:?}; --timeout allows more")),
        };
        let pause = asked.unwrap_or(FIRST_PAUSE * 2_u32.pow(tries));
        tries += 1;
        if tries >= attempts || start.elapsed().saturating_add(pause) >= limit {
            return Err(format!("{call}: {why}"));
        }
        sleep(pause).await;
    }
}
