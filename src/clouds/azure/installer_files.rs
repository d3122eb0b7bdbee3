//! Azure in an install directory, above all what an AzureMachine shares with a providerSpec.

use serde_json::Value;

use super::Spec;
use crate::openshift::Release;
use crate::provider::installer_files::{FieldMapping, InstallerFiles, is_region_and_one_more};

const LATEST_VERSION: &str = "/versions/latest";

impl InstallerFiles for Spec {
    const CONVERTED_FIELDS: &'static [(&'static str, &'static str)] =
        &[("subnets", "controlPlaneSubnet"), ("subnets", "computeSubnet")];

    fn field_mappings(machine_spec: &Value, _: &Value) -> Vec<FieldMapping> {
        let same_paths = [
            "vmSize",
            "osDisk.diskSizeGB",
            "osDisk.managedDisk.storageAccountType",
            "osDisk.managedDisk.diskEncryptionSet",
            "osDisk.managedDisk.securityProfile.securityEncryptionType",
            "securityProfile.encryptionAtHost",
        ];
        let mut mappings = Vec::from(same_paths.map(|path| FieldMapping::new(path, path)));
        mappings.extend([
            FieldMapping::new("failureDomain", "zone"),
            FieldMapping::new("securityProfile.securityType", "securityProfile.settings.securityType"),
        ]);
        // The installer leaves these out where the thing is of its own making.
        if machine_spec["image"]["marketplace"].is_object() {
            for key in ["offer", "sku", "version"] {
                mappings.push(FieldMapping::new(format!("image.marketplace.{key}"), format!("image.{key}")));
            }
        }
        let interface = &machine_spec["networkInterfaces"][0];
        if interface.is_object() {
            mappings.push(FieldMapping::new("networkInterfaces.0.acceleratedNetworking", "acceleratedNetworking"));
        }
        if interface["subnetName"].as_str().is_some_and(|name| !name.is_empty()) {
            mappings.push(FieldMapping::new("networkInterfaces.0.subnetName", "subnet"));
        }
        mappings
    }

    fn references(machine: &Value, text: &str, spec: &Value) -> Vec<(&'static str, String)> {
        match corrected_image_id(machine, text, spec) {
            Some(id) => vec![("spec.image.id", id)],
            None => Vec::new(),
        }
    }

    /// The name has the region before the zone.
    fn zone_in_set_name(suffix: &str, spec: &Value) -> String {
        spec["location"].as_str().and_then(|region| suffix.strip_prefix(region)).unwrap_or(suffix).to_owned()
    }

    fn is_like_a_default_zone(suffix: &str, spec: &Value) -> bool {
        is_region_and_one_more(suffix, &spec["location"])
    }

    fn old_release(has_cluster_api: bool, any_file_has: &dyn Fn(&str) -> bool) -> Option<Release> {
        if !has_cluster_api && !any_file_has("AzureManaged") {
            return Some(Release(4, 16));
        }
        if any_file_has(LATEST_VERSION) { Some(Release(4, 20)) } else { None }
    }
}

/// The id that the machine should give for the providerSpec's gallery image, unless it has it. Unlike the
/// providerSpec's it starts with the subscription, and may leave the version out.
fn corrected_image_id(machine: &Value, text: &str, spec: &Value) -> Option<String> {
    let wanted = spec["image"]["resourceID"].as_str()?.trim_end_matches(LATEST_VERSION);
    let written = machine["spec"]["image"]["id"].as_str()?.trim_end_matches(LATEST_VERSION);
    if !wanted.starts_with("/resourceGroups/") || written.ends_with(wanted) {
        return None;
    }
    let (_, from_subscription) = text.split_once("/subscriptions/")?;
    let subscription = from_subscription.split('/').next()?;
    Some(format!("/subscriptions/{subscription}{wanted}"))
}
