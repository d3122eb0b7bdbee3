//! What a running cluster says of itself.

use std::collections::BTreeSet;

use serde_json::Value;

use super::install_config::Architecture;
use super::{Platform, Release};

pub const CONFIG_GROUP: &str = "config.openshift.io";
/// The kind and the name of each of the two objects that tell.
#[cfg_attr(not(feature = "cluster"), allow(dead_code))]
pub const INFRASTRUCTURE: (&str, &str) = ("Infrastructure", "cluster");
#[cfg_attr(not(feature = "cluster"), allow(dead_code))]
pub const CLUSTER_VERSION: (&str, &str) = ("ClusterVersion", "version");

/// Each part is `None` where it could not be read.
#[derive(Clone, Default, PartialEq)]
pub struct RunningCluster {
    pub infra_id: Option<String>,
    /// Also `None` on a platform that shiftvet does not know.
    pub platform: Option<Platform>,
    pub region: Option<String>,
    /// As it is written, such as `4.18.27`.
    pub version: Option<String>,
    pub payload: Option<Payload>,
    pub secrets: Option<Secrets>,
}

/// The machines that the release's images run on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Payload {
    Multi,
    Only(Architecture),
}

/// The names of all that one namespace has.
#[derive(Clone, PartialEq)]
pub struct Secrets {
    pub namespace: String,
    pub names: BTreeSet<String>,
}

impl RunningCluster {
    /// Takes what an Infrastructure or a ClusterVersion says. Any other object says nothing.
    pub fn learn(&mut self, object: &Value) {
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let status = &object["status"];
        if let Some(infra_id) = text(&status["infrastructureName"]) {
            let platform = text(&status["platformStatus"]["type"]).or(text(&status["platform"]));
            self.infra_id = Some(infra_id);
            self.platform = Platform::all().find(|known| Some(known.name()) == platform.as_deref());
            self.region = self.platform.and_then(|platform| text(&status["platformStatus"][platform.key()]["region"]));
        }
        if let Some(version) = text(&status["desired"]["version"]).or(text(&status["history"][0]["version"])) {
            self.version = Some(version);
            self.payload = payload_of(object);
        }
    }

    pub fn is_described(&self) -> bool {
        self.infra_id.is_some() || self.version.is_some()
    }

    /// The oldest that shiftvet knows stands in for an older one.
    pub fn release(&self) -> Option<Release> {
        let version = self.version.as_ref()?;
        version.parse().ok().or_else(|| version.starts_with("4.").then_some(Release::OLDEST))
    }

    /// Every OpenShift cluster has some, so a bare API server that has none is not held to them.
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    pub fn learn_secrets(&mut self, secrets: Secrets) {
        self.secrets = Some(secrets).filter(|secrets| self.is_described() || !secrets.names.is_empty());
    }
}

/// Only a condition's message names the one architecture: `Payload loaded version="4.18.27" … architecture="amd64"`.
fn payload_of(version: &Value) -> Option<Payload> {
    let conditions = version["status"]["conditions"].as_array().into_iter().flatten();
    let mut messages =
        conditions.filter(|one| one["type"] == "ReleaseAccepted").filter_map(|one| one["message"].as_str());
    let loaded = messages.find_map(|message| message.split_once("architecture=\"")?.1.split('"').next());
    let stated =
        [&version["spec"]["desiredUpdate"], &version["status"]["desired"]].map(|part| part["architecture"].as_str());
    if stated.into_iter().chain([loaded]).flatten().any(|name| name.eq_ignore_ascii_case("multi")) {
        return Some(Payload::Multi);
    }
    Architecture::parse(loaded?).map(Payload::Only)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_payload_is_single_only_if_the_cluster_says_so_and_is_not_leaving_it() {
        let loaded = json!([{"type": "ReleaseAccepted", "message": "Payload loaded architecture=\"amd64\""}]);
        let mut version = json!({"status": {"conditions": loaded}});
        assert_eq!(payload_of(&version), Some(Payload::Only(Architecture::Amd64)));
        version["spec"] = json!({"desiredUpdate": {"architecture": "Multi"}});
        assert_eq!(payload_of(&version), Some(Payload::Multi));
        assert_eq!(payload_of(&json!({"status": {"desired": {"version": "4.18.1"}}})), None);
    }
}
