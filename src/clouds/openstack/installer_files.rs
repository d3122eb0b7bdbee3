//! What an OpenStackMachine shares with a providerSpec.

use serde_json::Value;

use super::Spec;
use crate::provider::installer_files::{FieldMapping, InstallerFiles, indexes};

impl InstallerFiles for Spec {
    fn field_mappings(own: &Value, spec: &Value) -> Vec<FieldMapping> {
        let has_volume = spec["rootVolume"].is_object();
        let mut links = vec![
            FieldMapping::new("flavor", "flavor"),
            FieldMapping::new("image.filter.name", if has_volume { "rootVolume.sourceUUID" } else { "image" }),
            FieldMapping { in_paired: true, ..FieldMapping::new("failureDomain", "availabilityZone") },
        ];
        if has_volume {
            let volume =
                [("sizeGiB", "diskSize"), ("type", "volumeType"), ("availabilityZone.name", "availabilityZone")];
            links.extend(
                volume.map(|(own, spec)| FieldMapping::new(format!("rootVolume.{own}"), format!("rootVolume.{spec}"))),
            );
        } else {
            links.push(FieldMapping::new("rootVolume", "rootVolume"));
        }
        // The first port and group are the cluster's own; the rest are the pool's additional ones.
        for index in indexes(&own["ports"], &spec["networks"]).skip(1) {
            links.push(FieldMapping::new(format!("ports.{index}.network.id"), format!("networks.{index}.uuid")));
        }
        for index in indexes(&own["securityGroups"], &spec["securityGroups"]).skip(1) {
            links.push(FieldMapping::new(format!("securityGroups.{index}.id"), format!("securityGroups.{index}.uuid")));
        }
        let port = &own["ports"][0];
        // The bootstrap has no server group, and an existing subnet has no tag.
        let optional = [
            (&own["securityGroups"][0]["filter"], "securityGroups.0.filter.name", "securityGroups.0.name"),
            (&own["serverGroup"], "serverGroup.filter.name", "serverGroupName"),
            (
                &port["fixedIPs"][0]["subnet"]["filter"]["tagsAny"],
                "ports.0.fixedIPs.0.subnet.filter.tagsAny.0",
                "networks.0.subnets.0.filter.tags",
            ),
        ];
        links.extend(
            optional
                .into_iter()
                .filter(|(present, ..)| !present.is_null())
                .map(|(_, own, spec)| FieldMapping::new(own, spec)),
        );
        if port["network"]["id"].is_string() && spec["networks"][0]["filter"]["id"].is_string() {
            links.push(FieldMapping::new("ports.0.network.id", "networks.0.filter.id"));
        }
        for index in indexes(&port["fixedIPs"], &spec["networks"][0]["subnets"]) {
            let (own, filter) =
                (format!("ports.0.fixedIPs.{index}.subnet"), format!("networks.0.subnets.{index}.filter"));
            if spec["networks"][0]["subnets"][index]["filter"]["id"].is_string() {
                links.push(FieldMapping::new(format!("{own}.id"), format!("{filter}.id")));
            } else if port["fixedIPs"][index]["subnet"]["filter"]["name"].is_string() {
                links.push(FieldMapping::new(format!("{own}.filter.name"), format!("{filter}.name")));
            }
        }
        links
    }
}
