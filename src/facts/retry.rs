//! One policy for passing faults, on every cloud.

use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(150);
/// No list is this long; a server that pages on is going round in circles.
pub const MAX_PAGES: usize = 1000;

pub enum Failure {
    /// Trying again would change nothing.
    Lasting(String),
    /// Worth another try, after the pause that the server asked for, if it did.
    Passing(String, Option<Duration>),
}

impl Failure {
    pub fn from_status(status: u16, detail: &str, retry_after: Option<&str>) -> Self {
        let detail: String = detail.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(300).collect();
        let said = if detail.is_empty() { format!("HTTP {status}") } else { format!("HTTP {status}: {detail}") };
        match status {
            401 => Self::Lasting(format!("the credentials were refused ({said})")),
            403 => Self::Lasting(format!("access denied ({said}); grant read access to this call")),
            408 | 429 | 500 | 502..=504 => Self::Passing(
                said,
                retry_after.and_then(|seconds| seconds.trim().parse().ok()).map(Duration::from_secs),
            ),
            _ => Self::Lasting(said),
        }
    }

    /// A request that got no whole reply. `trust` says how to add a certificate authority.
    pub fn from_transport(error: &dyn std::error::Error, trust: &str) -> Self {
        let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string();
        if cause.contains("certificate") {
            Self::Lasting(format!("the server's certificate is not trusted ({cause}); {trust}"))
        } else {
            Self::Passing(cause, None)
        }
    }
}

/// Tries `attempt` until it works, fails for good, or `limit` has passed. The error names the `call`.
pub async fn retry<T, F>(call: &str, limit: Duration, attempt: impl Fn() -> F) -> Result<T, String>
where
    F: Future<Output = Result<T, Failure>>,
{
    let start = Instant::now();
    let mut tries = 0;
    loop {
        // Half the time each, so that one hung request leaves room for another.
        let (why, pause) = match timeout(limit.saturating_sub(start.elapsed()).min(limit / 2), attempt()).await {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(Failure::Lasting(why))) => return Err(format!("{call}: {why}")),
            Ok(Err(Failure::Passing(why, asked))) => (why, asked.unwrap_or(FIRST_PAUSE * 2_u32.pow(tries))),
            Err(_) => (format!("timed out after {limit:?}; --timeout allows more"), Duration::ZERO),
        };
        tries += 1;
        if tries == ATTEMPTS || start.elapsed().saturating_add(pause) >= limit {
            return Err(format!("{call}: {why}"));
        }
        sleep(pause).await;
    }
}
