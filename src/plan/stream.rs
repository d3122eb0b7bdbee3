//! The boot images of a release, as `openshift-install coreos print-stream-json` lists them.

use serde_json::Value;

use crate::error::{Result, refuse};
use crate::install_config::Architecture;

#[derive(Clone)]
pub struct Stream(Value);

impl Stream {
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        match serde_json::from_str::<Value>(text) {
            Ok(stream) if stream["architectures"].is_object() => Ok(Self(stream)),
            _ => refuse!("{name} is not the output of `openshift-install coreos print-stream-json`"),
        }
    }

    fn of(&self, architecture: Architecture) -> &Value {
        &self.0["architectures"][architecture.kernel_name()]
    }

    pub fn ami(&self, architecture: Architecture, region: &str) -> Option<&str> {
        self.of(architecture)["images"]["aws"]["regions"][region]["image"].as_str()
    }

    /// An object with `publisher`, `offer`, `sku` and `version`.
    pub fn azure_marketplace(&self, architecture: Architecture, generation: u8) -> Option<&Value> {
        let images = &self.of(architecture)["rhel-coreos-extensions"]["marketplace"]["azure"]["no-purchase-plan"];
        images.get(format!("hyperVGen{generation}"))
    }
}
