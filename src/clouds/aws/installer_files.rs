//! AWS in an install directory, above all what an AWSMachine shares with a providerSpec.

use serde_json::Value;

use super::Spec;
use super::facts::Facts;
use crate::facts::{Accounts, Scope};
use crate::openshift::Release;
use crate::provider::installer_files::{FieldMapping, InstallerFiles, is_region_and_one_more};

/// Each field's path in an AWSMachine, and in a providerSpec.
const SHARED_FIELDS: [(&str, &str); 10] = [
    ("instanceType", "instanceType"),
    ("subnet", "subnet"),
    ("ami.id", "ami.id"),
    ("iamInstanceProfile", "iamInstanceProfile.id"),
    ("rootVolume.size", "blockDevices.0.ebs.volumeSize"),
    ("rootVolume.type", "blockDevices.0.ebs.volumeType"),
    ("rootVolume.iops", "blockDevices.0.ebs.iops"),
    ("rootVolume.throughput", "blockDevices.0.ebs.throughputMib"),
    ("rootVolume.encrypted", "blockDevices.0.ebs.encrypted"),
    ("rootVolume.encryptionKey", "blockDevices.0.ebs.kmsKey.arn"),
];

impl InstallerFiles for Spec {
    const CONVERTED_FIELDS: &'static [(&'static str, &'static str)] = &[("vpc.subnets", "subnets")];
    const BOOTSTRAPS_OWN: &'static [(&'static str, &'static str)] = &[("publicIP", "publicIp")];

    fn field_mappings(aws_machine: &Value, spec: &Value) -> Vec<FieldMapping> {
        let mut mappings =
            Vec::from(SHARED_FIELDS.map(|(in_aws_machine, in_spec)| FieldMapping::new(in_aws_machine, in_spec)));
        mappings.extend(security_group_mappings(aws_machine, spec));
        mappings
    }

    /// An AWSMachine names no zone: it is wherever its subnet is.
    fn derive_zone(spec: &mut Value, accounts: &Accounts<Facts>) -> Option<FieldMapping> {
        if !spec["placement"].is_object() {
            return None;
        }
        spec["placement"]["availabilityZone"] = zone_of_subnet(spec, accounts).into();
        Some(FieldMapping::new("subnet", "placement.availabilityZone"))
    }

    fn boot_image(aws_machine: &Value) -> Value {
        aws_machine["ami"].clone()
    }

    fn is_like_a_default_zone(suffix: &str, spec: &Value) -> bool {
        is_region_and_one_more(suffix, &spec["placement"]["region"])
    }

    fn is_generated_suffix(suffix: &str, spec: &Value) -> bool {
        spec["placement"]["availabilityZone"] == suffix || suffix.bytes().all(|byte| byte.is_ascii_digit())
    }

    fn old_release(has_cluster_api: bool, any_file_has: &dyn Fn(&str) -> bool) -> Option<Release> {
        if !has_cluster_api && any_file_has("-master-sg") { Some(Release(4, 15)) } else { None }
    }
}

/// The same groups stand in another order on each side, so only those without a counterpart are mapped.
fn security_group_mappings(aws_machine: &Value, spec: &Value) -> Vec<FieldMapping> {
    let machine_groups = aws_machine["additionalSecurityGroups"].as_array().map(Vec::as_slice).unwrap_or_default();
    let spec_groups = spec["securityGroups"].as_array().map(Vec::as_slice).unwrap_or_default();
    let mut machine_indexes = unmatched_groups(machine_groups, spec_groups);
    let mut spec_indexes = unmatched_groups(spec_groups, machine_groups);
    // The side with fewer goes on past the end of its list.
    let count = machine_indexes.len().max(spec_indexes.len());
    machine_indexes.extend((machine_groups.len()..).take(count - machine_indexes.len()));
    spec_indexes.extend((spec_groups.len()..).take(count - spec_indexes.len()));

    let mapping = |(in_aws_machine, in_spec)| {
        FieldMapping::new(format!("additionalSecurityGroups.{in_aws_machine}"), format!("securityGroups.{in_spec}"))
    };
    machine_indexes.into_iter().zip(spec_indexes).map(mapping).collect()
}

/// The indexes of the groups, given by id, that `others` lacks.
fn unmatched_groups(groups: &[Value], others: &[Value]) -> Vec<usize> {
    let is_unmatched = |group: &Value| group["id"].is_string() && !others.contains(group);
    (0..groups.len()).filter(|index| is_unmatched(&groups[*index])).collect()
}

fn zone_of_subnet(spec: &Value, accounts: &Accounts<Facts>) -> Option<String> {
    let region = spec["placement"]["region"].as_str()?;
    let Some(id) = spec["subnet"]["id"].as_str() else {
        // The name of a created subnet ends in its zone.
        let name = spec["subnet"]["filters"][0]["values"][0].as_str()?;
        return name.rfind(region).map(|start| name[start..].to_owned());
    };
    let account = accounts.get(Scope { region: region.to_owned(), ..Scope::default() });
    account.facts.subnets.get().ok()?.iter().find(|subnet| subnet.id == id).map(|subnet| subnet.zone.clone())
}
