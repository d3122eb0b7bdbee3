//! What a cloud's client has to provide, and what it is given.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Account, Scope};
use crate::files::read_input;
use crate::openshift::Platform;

/// How to reach the clouds.
#[derive(Clone, Debug)]
pub struct Access {
    /// The longest that one request may take, retries included.
    pub timeout: Duration,
    /// A cluster's cloud-credential Secret, mounted as a folder. It replaces the usual files and variables.
    pub secret: Option<PathBuf>,
    pub logins: Logins,
}

/// The profile or the key file that the settings name for a cloud. It wins over the environment, but not over a Secret.
pub type Logins = BTreeMap<Platform, String>;

/// One key of a mounted Secret, unless it is missing or empty.
pub fn secret_key(folder: &Path, key: &str) -> Option<String> {
    let value = String::from_utf8(read_input(folder.join(key)).ok()?).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// One cloud's client. It signs in at most once, and only when there is something to ask.
pub trait Collect<F>: Sync {
    fn new(access: &Access) -> Self;

    /// Answers what is wanted. Returns whether anything was.
    fn fill(&self, scope: &Scope, account: &mut Account<F>) -> impl Future<Output = bool> + Send;
}

/// Stands where a collector was left out of the build. Its questions stay open.
#[allow(dead_code, reason = "a full build omits no collector")]
pub struct Omitted;

impl<F: Send> Collect<F> for Omitted {
    fn new(_: &Access) -> Self {
        Self
    }

    async fn fill(&self, _: &Scope, _: &mut Account<F>) -> bool {
        false
    }
}
