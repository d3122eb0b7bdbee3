//! Asking the clouds from a command that waits for their answers.

use super::Facts;
use crate::error::Result;
use crate::facts::Access;

/// Runs a round of questions, and shows the user that it is under way.
pub type Progress = fn(&mut dyn FnMut() -> bool) -> bool;

#[cfg(feature = "net")]
pub(super) struct LiveClouds {
    collectors: super::Collectors,
    runtime: tokio::runtime::Runtime,
    progress: Progress,
}

#[cfg(feature = "net")]
impl LiveClouds {
    pub fn new(access: &Access, progress: Progress) -> Result<Self> {
        Ok(Self { collectors: super::Collectors::new(access), runtime: crate::net::runtime()?, progress })
    }

    /// Answers every open question. Returns whether there was any.
    pub fn answer(&self, facts: &mut Facts) -> bool {
        (self.progress)(&mut || self.runtime.block_on(self.collectors.fill(facts)))
    }
}

/// A build without any client leaves every question open.
#[cfg(not(feature = "net"))]
pub(super) struct LiveClouds;

#[cfg(not(feature = "net"))]
impl LiveClouds {
    pub fn new(_: &Access, _: Progress) -> Result<Self> {
        Ok(Self)
    }

    pub fn answer(&self, _: &mut Facts) -> bool {
        false
    }
}
