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
        let dropped = UNDEFAULTED.iter().find(|key| !is_zero(&consumed[key]) && is_zero(member(own, key)));
        difference(own, &consumed, &schema_of(Kind::InstallConfig)).or(dropped.map(|key| (*key).to_owned()))
    }

    /// The secret in which `own` differs from what the directory would install. The values go no further.
    pub fn secret_difference(&self, own: &Value) -> Option<String> {
        let text = |value: &Value| value.as_str().unwrap_or_default().trim().to_owned();
        if text(member(own, "sshKey")) != text(&value_of(&self.config.text).ok()?["sshKey"]) {
            return Some("sshKey".into());
        }
        let stored = SourceFile::read(&self.path.join("manifests/openshift-config-secret-pull-secret.yaml")).ok()?;
        let stored =
            base64::prelude::BASE64_STANDARD.decode(text(&value_of(&stored.text).ok()?["data"][".dockerconfigjson"]));
        let stored: Value = serde_json::from_slice(&stored.ok()?).ok()?;
        (serde_json::from_str::<Value>(&text(member(own, "pullSecret"))).ok()? != stored).then(|| "pullSecret".into())
    }
}

/// A path at which `own` sets something else. Keys that shiftvet does not know may have been dropped by the installer.
fn difference(own: &Value, consumed: &Value, schema: &Value) -> Option<String> {
    let below = |step: &str, rest: String| if rest.is_empty() { step.to_owned() } else { format!("{step}.{rest}") };
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    match own {
        Value::Object(fields) => fields.iter().find_map(|(key, value)| {
            let known = Some(member(&schema["properties"], key)).filter(|it| !it.is_null());
            let known = known.or(schema.get("additionalProperties").filter(|it| it.is_object()))?;
            let compared = !SKIPPED.iter().any(|skipped| skipped.eq_ignore_ascii_case(key));
            Some(below(key, compared.then(|| difference(value, member(consumed, key), known))??))
        }),
        Value::Array(items) => items.iter().enumerate().find_map(|(index, item)| {
            Some(below(&index.to_string(), difference(item, &consumed[index], &schema["items"])?))
        }),
        _ => (!own.is_null() && text(own) != text(consumed) && !(is_zero(own) && (is_zero(consumed) || own == "")))
            .then(String::new),
    }
}

pub fn plan_difference(own: &InstallPlan, theirs: &InstallPlan) -> Option<String> {
    let control_plane = |plan: &InstallPlan| meaning(json!([plan.masters, plan.failure_domains]));
    let sets =
        |plan: &InstallPlan| meaning(plan.sets.iter().map(|set| json!([set.name, set.replicas, set.spec])).collect());
    let differing = (control_plane(own) != control_plane(theirs)).then_some("the control plane");
    differing.or((sets(own) != sets(theirs)).then_some("the compute pools")).map(str::to_owned)
}

/// The installer's copy spells out empty values that the user left out.
fn meaning(value: Value) -> Value {
    match value {
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (key, meaning(value))).filter(|(_, value)| !is_zero(value)).collect()
        }
        Value::Array(items) => items.into_iter().map(meaning).collect(),
        other => other,
    }
}
