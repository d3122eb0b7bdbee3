//! What an AzureMachine shares with a providerSpec.

use serde_json::Value;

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
    if own["networkInterfaces"][0]["subnetName"].as_str().is_some_and(|name| !name.is_empty()) {
        links.push(Link::new("networkInterfaces.0.subnetName", "subnet"));
    }
    links
}
