//! Puts the open questions to the clouds.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use super::{Account, Accounts, Facts, Scope, fill_all};
use crate::cloud::{Cloud, aws, azure, openstack};
use crate::files::read_input;
use crate::source::credentials;

/// How to reach the clouds.
#[derive(Clone, Debug)]
pub struct Access {
    /// The longest that one request may take, retries included.
    pub timeout: Duration,
    /// A cluster's cloud-credential Secret, mounted as a folder. It replaces the usual files and variables.
    pub secret: Option<PathBuf>,
}

/// One key of a mounted Secret, unless it is missing or empty.
pub fn secret_key(folder: &std::path::Path, key: &str) -> Option<String> {
    let value = String::from_utf8(read_input(folder.join(key)).ok()?).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// One cloud's client. It signs in at most once, and only when there is something to ask.
pub trait Collect<F>: Sync {
    /// Answers what is wanted. Returns whether anything was.
    fn fill(&self, scope: &Scope, account: &mut Account<F>) -> impl Future<Output = bool> + Send;
}

pub struct Collectors {
    aws: aws::Collector,
    azure: azure::Collector,
    openstack: openstack::Collector,
}

impl Collectors {
    pub fn new(access: &Access) -> Self {
        credentials::remember_environment();
        Self {
            aws: aws::Collector::new(access),
            azure: azure::Collector::new(access),
            openstack: openstack::Collector::new(access),
        }
    }

    /// Answers every open question, all accounts side by side. Returns whether there was any.
    pub async fn fill(&self, facts: &mut Facts) -> bool {
        fill_all!(facts.aws.fill(&self.aws), facts.azure.fill(&self.azure), facts.openstack.fill(&self.openstack))
    }
}

impl<C: Cloud> Accounts<C> {
    async fn fill(&mut self, collector: &impl Collect<C::Facts>) -> bool {
        let mut fills = Vec::new();
        for (scope, account) in self.in_use.get_mut().unwrap_or_else(PoisonError::into_inner) {
            let account = Arc::make_mut(account);
            fills.push(async move {
                let asked = collector.fill(scope, account).await;
                // These two come from the reply to the sign-in.
                for text in [&mut account.stamp.region, &mut account.stamp.project] {
                    *text = credentials::hide(text).into_owned();
                }
                asked
            });
        }
        futures::future::join_all(fills).await.contains(&true)
    }
}

/// Stands where a collector was left out of the build. Its questions stay open.
#[cfg(not(all(feature = "aws", feature = "azure", feature = "openstack")))]
pub struct Omitted;

#[cfg(not(all(feature = "aws", feature = "azure", feature = "openstack")))]
impl Omitted {
    pub fn new(_: &Access) -> Self {
        Self
    }
}

#[cfg(not(all(feature = "aws", feature = "azure", feature = "openstack")))]
impl<F: Send> Collect<F> for Omitted {
    async fn fill(&self, _: &Scope, _: &mut Account<F>) -> bool {
        false
    }
}
