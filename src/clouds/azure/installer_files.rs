//! Azure in an install directory, above all what an AzureMachine shares with a providerSpec.

use serde_json::Value;

use super::Spec;
use crate::openshift::Release;
use crate::provider::installer_files::{FieldMapping, InstallerFiles};

impl InstallerFiles for Spec {
    const CONVERTED_FIELDS: &'static [(&'static str, &'static str)] =
        &[("subnets", "controlPlaneSubnet"), ("subnets", "computeSubnet")];
    const REGION_PATH: Option<&'static str> = Some("location");

    fn field_mappings(own: &Value, _: &Value) -> Vec<FieldMapping> {
        let alike = [
            "vmSize",
            "osDisk.diskSizeGB",
            "osDisk.managedDisk.storageAccountType",
            "osDisk.managedDisk.diskEncryptionSet",
            "osDisk.managedDisk.securityProfile.securityEncryptionType",
            "securityProfile.encryptionAtHost",
        ];
        let mut links = Vec::from(alike.map(|path| FieldMapping::new(path, path)));
        links.extend([
            FieldMapping::new("failureDomain", "zone"),
            FieldMapping::new("securityProfile.securityType", "securityProfile.settings.securityType"),
        ]);
        // The installer leaves these out where the thing is of its own making.
        if own["image"]["marketplace"].is_object() {
            links.extend(
                ["offer", "sku", "version"]
                    .map(|key| FieldMapping::new(format!("image.marketplace.{key}"), format!("image.{key}"))),
            );
        }
        if own["networkInterfaces"][0].is_object() {
            links.push(FieldMapping::new("networkInterfaces.0.acceleratedNetworking", "acceleratedNetworking"));
        }
        if own["networkInterfaces"][0]["subnetName"].as_str().is_some_and(|name| !name.is_empty()) {
            links.push(FieldMapping::new("networkInterfaces.0.subnetName", "subnet"));
        }
        links
    }

    fn references(machine: &Value, text: &str, spec: &Value) -> Vec<(&'static str, String)> {
        Vec::from_iter(gallery_image(machine, text, spec).map(|id| ("spec.image.id", id)))
    }

    /// The name has the region before the zone.
    fn zone_in_set_name<'n>(suffix: &'n str, spec: &Value) -> &'n str {
        spec["location"].as_str().and_then(|region| suffix.strip_prefix(region)).unwrap_or(suffix)
    }

    fn old_release(has_cluster_api: bool, any_file_has: &dyn Fn(&str) -> bool) -> Option<Release> {
        if !has_cluster_api && !any_file_has("AzureManaged") {
            return Some(Release(4, 16));
        }
        any_file_has("/versions/latest").then_some(Release(4, 20))
    }
}

/// The id that the machine should give for the providerSpec's gallery image, unless it has it. Unlike the
/// providerSpec's it starts with the subscription, and may leave the version out.
fn gallery_image(machine: &Value, text: &str, spec: &Value) -> Option<String> {
    let definition = spec["image"]["resourceID"]
        .as_str()
        .filter(|id| id.starts_with("/resourceGroups/"))?
        .trim_end_matches("/versions/latest");
    let own = machine["spec"]["image"]["id"].as_str()?.trim_end_matches("/versions/latest");
    let subscription = text.split("/subscriptions/").nth(1)?.split('/').next()?;
    (!own.ends_with(definition)).then(|| format!("/subscriptions/{subscription}{definition}"))
}
