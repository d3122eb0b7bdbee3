//! What the clients share: retries, JSON over HTTP, and signed assertions.

// A build without some clients leaves their plumbing unused.
#![cfg_attr(not(feature = "default"), allow(dead_code))]

#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "azure")]
pub mod jwt;
pub mod retry;

use tokio::runtime::{Builder, Runtime};

use crate::error::{Error, Result};

/// For a command that waits for its answers.
pub fn runtime() -> Result<Runtime> {
    let runtime = Builder::new_current_thread().enable_all().build();
    runtime.map_err(|cause| Error::Refused(format!("cannot start the network client: {cause}")))
}
