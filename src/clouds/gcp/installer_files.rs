//! GCP in an install directory, above all what a GCPMachine shares with a providerSpec.

use serde_json::{Value, json};

use super::Spec;
use super::names::key_path;
use super::series::{HYPERDISK, PD_BALANCED};
use crate::openshift::Release;
use crate::provider::installer_files::{FieldMapping, InstallerFiles, Translation};

impl InstallerFiles for Spec {
    // In 4.22, a pool that names its type loses the disk type of `defaultMachinePlatform`.
    const PINS_DEFAULT_TYPE: bool = false;

    fn field_mappings(own: &Value, spec: &Value) -> Vec<FieldMapping> {
        vec![
            FieldMapping { is_in_machine_file: true, ..FieldMapping::new("failureDomain", "zone") },
            FieldMapping::new("instanceType", "machineType"),
            FieldMapping::new("image", "disks.0.image"),
            FieldMapping::new("rootDeviceType", "disks.0.type"),
            FieldMapping::new("rootDeviceSize", "disks.0.sizeGb"),
            FieldMapping::new("subnet", "networkInterfaces.0.subnetwork"),
            FieldMapping::new("serviceAccounts.email", "serviceAccounts.0.email"),
            FieldMapping::new("onHostMaintenance", "onHostMaintenance"),
            FieldMapping::new("confidentialCompute", "confidentialCompute"),
            FieldMapping::new("resourceManagerTags", "resourceManagerTags"),
            encryption_key(own, spec),
            network_tags(own, spec),
            secure_boot(own, spec),
        ]
    }

    fn boot_image(own: &Value) -> Value {
        own["image"].clone()
    }

    /// The name has the zone without its region.
    fn zone_in_set_name(suffix: &str, spec: &Value) -> String {
        format!("{}-{suffix}", text(&spec["region"]))
    }

    fn is_like_a_default_zone(suffix: &str, _: &Value) -> bool {
        is_zone_letter(suffix)
    }

    fn is_generated_suffix(suffix: &str, _: &Value) -> bool {
        is_zone_letter(suffix)
    }

    fn old_release(has_cluster_api: bool, any_file_has: &dyn Fn(&str) -> bool) -> Option<Release> {
        // Only these releases give the masters a network tag that ends so.
        if !has_cluster_api && (any_file_has("-master\n") || any_file_has("-master\r")) {
            return Some(Release(4, 16));
        }
        // Taken for 4.22, a pool with a type of its own would lose a disk type that it has inherited.
        let may_need_newer_defaults = any_file_has(HYPERDISK) && !any_file_has(PD_BALANCED);
        (!may_need_newer_defaults).then_some(Release(4, 21))
    }
}

fn is_zone_letter(suffix: &str) -> bool {
    matches!(suffix.as_bytes(), [b'a'..=b'z'])
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A GCPMachine has the key's whole path, and a providerSpec its parts.
fn encryption_key(own: &Value, spec: &Value) -> FieldMapping {
    let for_machine = key_for_machine(&spec["disks"][0]["encryptionKey"], text(&spec["projectID"]));
    let for_provider_spec = key_for_provider_spec(&own["rootDiskEncryptionKey"]);
    let translation = Some(Translation { for_machine, for_provider_spec });
    FieldMapping { translation, ..FieldMapping::new("rootDiskEncryptionKey", "disks.0.encryptionKey") }
}

fn key_for_machine(encryption: &Value, own_project: &str) -> Value {
    let key = &encryption["kmsKey"];
    if !key.is_object() {
        return Value::Null;
    }
    let project = key["projectID"].as_str().filter(|project| !project.is_empty()).unwrap_or(own_project);
    let path = key_path(project, text(&key["location"]), text(&key["keyRing"]), text(&key["name"]));
    with_key_account(json!({"keyType": "Managed", "managedKey": {"kmsKeyName": path}}), encryption)
}

fn key_for_provider_spec(encryption: &Value) -> Value {
    let Some(path) = encryption["managedKey"]["kmsKeyName"].as_str() else { return Value::Null };
    let key = match path.split('/').collect::<Vec<_>>()[..] {
        ["projects", project, "locations", location, "keyRings", ring, "cryptoKeys", name] => {
            json!({"projectID": project, "location": location, "keyRing": ring, "name": name})
        }
        // It is then reported for the parts that it lacks.
        _ => json!({"name": path}),
    };
    with_key_account(json!({"kmsKey": key}), encryption)
}

/// Both spell this member alike.
fn with_key_account(mut translated: Value, original: &Value) -> Value {
    if let Some(account) = original.get("kmsKeyServiceAccount") {
        translated["kmsKeyServiceAccount"] = account.clone();
    }
    translated
}

/// `Disabled` and absent mean the same. Where a pool says `Disabled`, the installer itself makes the two sides differ.
fn secure_boot(own: &Value, spec: &Value) -> FieldMapping {
    let [of_machine, of_spec] = [own, spec].map(|side| &side["shieldedInstanceConfig"]["secureBoot"]);
    let is_off = |setting: &Value| setting.is_null() || setting == "Disabled";
    let for_machine = if is_off(of_machine) && is_off(of_spec) { of_machine } else { of_spec };
    let translation = Some(Translation { for_machine: for_machine.clone(), for_provider_spec: of_machine.clone() });
    let path = "shieldedInstanceConfig.secureBoot";
    FieldMapping { translation, ..FieldMapping::new(path, path) }
}

/// A GCPMachine leaves out the cluster's own two tags, which its controller adds.
fn network_tags(own: &Value, spec: &Value) -> FieldMapping {
    let list = |tags: &Value| tags.as_array().cloned().unwrap_or_default();
    let mut pool_tags = list(&spec["tags"]);
    let first_of_cluster = pool_tags.iter().rposition(|tag| text(tag).ends_with("-control-plane"));
    let cluster_tags = pool_tags.split_off(first_of_cluster.unwrap_or(pool_tags.len()));
    let all_tags = [list(&own["additionalNetworkTags"]), cluster_tags].concat();
    let translation = Some(Translation { for_machine: pool_tags.into(), for_provider_spec: all_tags.into() });
    FieldMapping { translation, ..FieldMapping::new("additionalNetworkTags", "tags") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_survives_the_way_there_and_back() {
        let key = json!({"projectID": "keys", "location": "global", "keyRing": "ring", "name": "disks"});
        let encryption = json!({"kmsKey": key, "kmsKeyServiceAccount": "a@b"});
        assert_eq!(key_for_provider_spec(&key_for_machine(&encryption, "own")), encryption);
    }

    #[test]
    fn a_release_is_guessed_from_tags_and_disks_not_from_a_subnets_name() {
        let guess = |has_cluster_api, text: &str| Spec::old_release(has_cluster_api, &|mark| text.contains(mark));
        assert_eq!(guess(false, "subnetwork: shared-control-plane\n- demo-master\n"), Some(Release(4, 16)));
        assert_eq!(guess(true, "dataSecretName: demo-master\n"), Some(Release(4, 21)));
        assert_eq!(guess(true, "hyperdisk-balanced pd-balanced"), Some(Release(4, 21)));
        assert_eq!(guess(true, "hyperdisk-balanced pd-ssd"), None);
    }

    #[test]
    fn the_clusters_network_tags_stay_out_of_a_gcp_machine() {
        let spec = json!({"tags": ["web", "demo-control-plane", "demo"]});
        let translation = network_tags(&json!({"additionalNetworkTags": ["db"]}), &spec).translation.unwrap();
        assert_eq!(translation.for_machine, json!(["web"]));
        assert_eq!(translation.for_provider_spec, json!(["db", "demo-control-plane", "demo"]));
    }
}
