//! What an AzureMachine shares with a providerSpec.

use serde_json::Value;

use crate::installer::Entry;
use crate::installer::cluster_api::Link;

pub fn links(own: &Value, _: &Value) -> Vec<Link> {
    let alike = [
        "vmSize",
        "osDisk.diskSizeGB",
        "osDisk.managedDisk.storageAccountType",
        "osDisk.managedDisk.diskEncryptionSet",
        "osDisk.managedDisk.securityProfile.securityEncryptionType",
        "securityProfile.encryptionAtHost",
    ];
    let mut links = Vec::from(alike.map(|path| Link::new(path, path)));
    links.extend([
        Link::new("failureDomain", "zone"),
        Link::new("securityProfile.securityType", "securityProfile.settings.securityType"),
    ]);
    // The installer leaves these out where the thing is of its own making.
    if own["image"]["marketplace"].is_object() {
        links.extend(
            ["offer", "sku", "version"]
                .map(|key| Link::new(format!("image.marketplace.{key}"), format!("image.{key}"))),
        );
    }
    if own["networkInterfaces"][0].is_object() {
        links.push(Link::new("networkInterfaces.0.acceleratedNetworking", "acceleratedNetworking"));
    }
    if own["networkInterfaces"][0]["subnetName"].as_str().is_some_and(|name| !name.is_empty()) {
        links.push(Link::new("networkInterfaces.0.subnetName", "subnet"));
    }
    links
}

/// The id that the machine should give for the providerSpec's gallery image, unless it has it. Unlike the
/// providerSpec's it starts with the subscription, and may leave the version out.
pub fn gallery_image(machine: &Entry, spec: &Value) -> Option<String> {
    let definition = spec["image"]["resourceID"]
        .as_str()
        .filter(|id| id.starts_with("/resourceGroups/"))?
        .trim_end_matches("/versions/latest");
    let own = machine.value["spec"]["image"]["id"].as_str()?.trim_end_matches("/versions/latest");
    let subscription = machine.file.text.split("/subscriptions/").nth(1)?.split('/').next()?;
    (!own.ends_with(definition)).then(|| format!("/subscriptions/{subscription}{definition}"))
}
