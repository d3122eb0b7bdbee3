//! Whether a directory was made from a given install-config. The installer's copy has defaults filled in, deprecated
//! fields converted and the pull secret blanked, so the two are never equal as text.

use base64::Engine;
use serde_json::{Value, json};

use super::directory::Directory;
use crate::check::schema_of;
use crate::openshift::Kind;
use crate::provider::InstallPlan;
use crate::yaml::edit::value_of;
use crate::yaml::{SourceFile, is_zero, member};

const PULL_SECRET_FILE: &str = "manifests/openshift-config-secret-pull-secret.yaml";
/// Compared through the plan, rewritten by the installer, or left blank in a copy that is kept in version control.
const SKIPPED: [&str; 10] = [
    "apiVersion",
    "compute",
    "computeSubnet",
    "controlPlane",
    "controlPlaneSubnet",
    "defaultMachinePlatform",
    "kind",
    "pullSecret",
    "sshKey",
    "subnets",
];
/// These have no default, so the installer's copy has them only if its input did.
const UNDEFAULTED: [&str; 6] =
    ["additionalTrustBundle", "capabilities", "featureSet", "fips", "imageDigestSources", "proxy"];

impl Directory {
    /// The first setting, apart from the pools and the secrets, in which `own` differs from the consumed config.
    pub fn setting_difference(&self, own: &Value) -> Option<String> {
        let consumed = value_of(&self.config.text).ok()?;
        if let Some(steps) = first_difference(own, &consumed, &schema_of(Kind::InstallConfig)) {
            return Some(steps.join("."));
        }
        let dropped = UNDEFAULTED.into_iter().find(|key| !is_zero(&consumed[key]) && is_zero(member(own, key)));
        dropped.map(str::to_owned)
    }

    /// The secret in which `own` differs from what the directory would install. The values go no further.
    pub fn secret_difference(&self, own: &Value) -> Option<String> {
        let consumed = value_of(&self.config.text).ok()?;
        if trimmed(member(own, "sshKey")) != trimmed(&consumed["sshKey"]) {
            return Some("sshKey".into());
        }
        let stored = self.stored_pull_secret()?;
        let own_pull_secret: Value = serde_json::from_str(trimmed(member(own, "pullSecret"))).ok()?;
        (own_pull_secret != stored).then(|| "pullSecret".into())
    }

    fn stored_pull_secret(&self) -> Option<Value> {
        let file = SourceFile::read(&self.path.join(PULL_SECRET_FILE)).ok()?;
        let secret = value_of(&file.text).ok()?;
        let json = base64::prelude::BASE64_STANDARD.decode(trimmed(&secret["data"][".dockerconfigjson"])).ok()?;
        serde_json::from_slice(&json).ok()
    }
}

fn trimmed(value: &Value) -> &str {
    value.as_str().unwrap_or_default().trim()
}

/// The keys and indexes that lead to a value which `own` sets otherwise.
fn first_difference(own: &Value, consumed: &Value, schema: &Value) -> Option<Vec<String>> {
    let below = |step: String, rest: Vec<String>| [vec![step], rest].concat();
    match own {
        Value::Object(fields) => fields.iter().find_map(|(key, value)| {
            let rest = first_difference(value, member(consumed, key), schema_if_compared(schema, key)?)?;
            Some(below(key.clone(), rest))
        }),
        Value::Array(items) => items.iter().enumerate().find_map(|(index, item)| {
            let rest = first_difference(item, &consumed[index], &schema["items"])?;
            Some(below(index.to_string(), rest))
        }),
        scalar if scalar_agrees(scalar, consumed) => None,
        _ => Some(Vec::new()),
    }
}

/// A key that shiftvet does not know is not compared, since the installer may have dropped it.
fn schema_if_compared<'s>(schema: &'s Value, key: &str) -> Option<&'s Value> {
    if SKIPPED.iter().any(|skipped| skipped.eq_ignore_ascii_case(key)) {
        return None;
    }
    match member(&schema["properties"], key) {
        Value::Null => schema.get("additionalProperties").filter(|of_any_key| of_any_key.is_object()),
        known => Some(known),
    }
}

fn scalar_agrees(own: &Value, consumed: &Value) -> bool {
    let as_text = |value: &Value| if value.is_string() { trimmed(value).to_owned() } else { value.to_string() };
    let takes_the_default = own.is_null() || own == "";
    takes_the_default || (is_zero(own) && is_zero(consumed)) || as_text(own) == as_text(consumed)
}

/// The machines in which the plan of the user's config differs from that of the consumed one.
pub fn plan_difference(own: &InstallPlan, consumed: &InstallPlan) -> Option<String> {
    let control_plane = |plan: &InstallPlan| without_empty_values(json!([plan.masters, plan.failure_domains]));
    let sets = |plan: &InstallPlan| {
        without_empty_values(plan.sets.iter().map(|set| json!([set.name, set.replicas, set.spec])).collect())
    };
    if control_plane(own) != control_plane(consumed) {
        Some("the control plane".into())
    } else if sets(own) != sets(consumed) {
        Some("the compute pools".into())
    } else {
        None
    }
}

/// The installer's copy spells out empty values that the user left out.
fn without_empty_values(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            let fields = fields.into_iter().map(|(key, value)| (key, without_empty_values(value)));
            fields.filter(|(_, value)| !is_zero(value)).collect()
        }
        Value::Array(items) => items.into_iter().map(without_empty_values).collect(),
        scalar => scalar,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn difference(own: Value, consumed: &str) -> Option<String> {
        let mut directory = Directory::in_memory(&[]);
        directory.config.text = consumed.into();
        directory.setting_difference(&own)
    }

    #[test]
    fn defaults_secrets_and_unknown_keys_are_no_difference() {
        let own = json!({"publish": "", "fips": false, "pullSecret": "secret", "notYetKnown": 1});
        assert_eq!(difference(own, "{publish: External, baseDomain: example.com}"), None);
    }

    #[test]
    fn a_changed_or_dropped_setting_is_named() {
        let own = json!({"networking": {"serviceNetwork": ["10.1.0.0/16"]}});
        let changed = difference(own, "networking: {serviceNetwork: [10.2.0.0/16]}");
        assert_eq!(changed.as_deref(), Some("networking.serviceNetwork.0"));
        assert_eq!(difference(json!({}), "fips: true").as_deref(), Some("fips"));
    }
}
