//! The boot images of a release, as `openshift-install coreos print-stream-json` lists them.

use serde_json::Value;

use crate::error::{Result, refuse};
use crate::openshift::install_config::Architecture;

#[derive(Clone)]
pub struct Stream(Value);

impl Stream {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        match serde_json::from_str::<Value>(text) {
            Ok(stream) if stream["architectures"].is_object() => Ok(Self(stream)),
            _ => refuse!("{name} is not the output of `openshift-install coreos print-stream-json`"),
        }
    }

    /// Each cloud finds its own images in this.
    pub fn of(&self, architecture: Architecture) -> &Value {
        &self.0["architectures"][architecture.kernel_name()]
    }
}
