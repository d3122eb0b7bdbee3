//! What an OpenStackMachine shares with a providerSpec.

use serde_json::Value;

use super::Spec;
use crate::provider::installer_files::{FieldMapping, InstallerFiles, indexes};

impl InstallerFiles for Spec {
    fn field_mappings(machine: &Value, spec: &Value) -> Vec<FieldMapping> {
        let has_volume = spec["rootVolume"].is_object();
        let mut mappings = vec![
            FieldMapping::new("flavor", "flavor"),
            FieldMapping::new("image.filter.name", if has_volume { "rootVolume.sourceUUID" } else { "image" }),
            FieldMapping { is_in_machine_file: true, ..FieldMapping::new("failureDomain", "availabilityZone") },
        ];
        if has_volume {
            mappings.extend([
                FieldMapping::new("rootVolume.sizeGiB", "rootVolume.diskSize"),
                FieldMapping::new("rootVolume.type", "rootVolume.volumeType"),
                FieldMapping::new("rootVolume.availabilityZone.name", "rootVolume.availabilityZone"),
            ]);
        } else {
            mappings.push(FieldMapping::new("rootVolume", "rootVolume"));
        }
        // The first port and group are the cluster's own; the rest are the pool's additional ones.
        for index in indexes(&machine["ports"], &spec["networks"]).skip(1) {
            mappings.push(FieldMapping::new(format!("ports.{index}.network.id"), format!("networks.{index}.uuid")));
        }
        for index in indexes(&machine["securityGroups"], &spec["securityGroups"]).skip(1) {
            mappings
                .push(FieldMapping::new(format!("securityGroups.{index}.id"), format!("securityGroups.{index}.uuid")));
        }
        if !machine["securityGroups"][0]["filter"].is_null() {
            mappings.push(FieldMapping::new("securityGroups.0.filter.name", "securityGroups.0.name"));
        }
        // The bootstrap has no server group.
        if !machine["serverGroup"].is_null() {
            mappings.push(FieldMapping::new("serverGroup.filter.name", "serverGroupName"));
        }
        mappings.extend(machine_network_mappings(&machine["ports"][0], &spec["networks"][0]));
        mappings
    }
}

/// Between the OpenStackMachine's first port and the providerSpec's first network.
fn machine_network_mappings(port: &Value, network: &Value) -> Vec<FieldMapping> {
    let mut mappings = Vec::new();
    // Only a subnet that the installer creates goes by its tag.
    if !port["fixedIPs"][0]["subnet"]["filter"]["tagsAny"].is_null() {
        mappings
            .push(FieldMapping::new("ports.0.fixedIPs.0.subnet.filter.tagsAny.0", "networks.0.subnets.0.filter.tags"));
    }
    if port["network"]["id"].is_string() && network["filter"]["id"].is_string() {
        mappings.push(FieldMapping::new("ports.0.network.id", "networks.0.filter.id"));
    }
    for index in indexes(&port["fixedIPs"], &network["subnets"]) {
        let subnet = format!("ports.0.fixedIPs.{index}.subnet");
        let filter = format!("networks.0.subnets.{index}.filter");
        if network["subnets"][index]["filter"]["id"].is_string() {
            mappings.push(FieldMapping::new(format!("{subnet}.id"), format!("{filter}.id")));
        } else if port["fixedIPs"][index]["subnet"]["filter"]["name"].is_string() {
            mappings.push(FieldMapping::new(format!("{subnet}.filter.name"), format!("{filter}.name")));
        }
    }
    mappings
}
