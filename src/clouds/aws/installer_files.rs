//! AWS in an install directory, above all what an AWSMachine shares with a providerSpec.

use serde_json::Value;

use super::Spec;
use super::facts::Facts;
use crate::facts::{Accounts, Scope};
use crate::openshift::Release;
use crate::provider::installer_files::{FieldMapping, InstallerFiles};

impl InstallerFiles for Spec {
    const CONVERTED_FIELDS: &'static [(&'static str, &'static str)] = &[("vpc.subnets", "subnets")];
    const REGION_PATH: Option<&'static str> = Some("placement.region");

    fn field_mappings(own: &Value, spec: &Value) -> Vec<FieldMapping> {
        let volume = [
            ("size", "volumeSize"),
            ("type", "volumeType"),
            ("iops", "iops"),
            ("throughput", "throughputMib"),
            ("encrypted", "encrypted"),
            ("encryptionKey", "kmsKey.arn"),
        ];
        let mut links = Vec::from(
            [
                ("instanceType", "instanceType"),
                ("subnet", "subnet"),
                ("ami.id", "ami.id"),
                ("iamInstanceProfile", "iamInstanceProfile.id"),
            ]
            .map(|(own, spec)| FieldMapping::new(own, spec)),
        );
        links.extend(
            volume.map(|(own, spec)| {
                FieldMapping::new(format!("rootVolume.{own}"), format!("blockDevices.0.ebs.{spec}"))
            }),
        );

        // The same groups stand in another order on each side, so only those without a counterpart are paired.
        let groups = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let (ours, theirs) = (groups(&own["additionalSecurityGroups"]), groups(&spec["securityGroups"]));
        let unmatched = |list: &[Value], other: &[Value]| -> Vec<usize> {
            (0..list.len()).filter(|index| list[*index]["id"].is_string() && !other.contains(&list[*index])).collect()
        };
        let (extra, missing) = (unmatched(&ours, &theirs), unmatched(&theirs, &ours));
        let count = extra.len().max(missing.len());
        let pairs = extra.into_iter().chain(ours.len()..).zip(missing.into_iter().chain(theirs.len()..)).take(count);
        links.extend(pairs.map(|(own, spec)| {
            FieldMapping::new(format!("additionalSecurityGroups.{own}"), format!("securityGroups.{spec}"))
        }));
        links
    }

    /// An AWSMachine names no zone: it is wherever its subnet is.
    fn derive_zone(spec: &mut Value, accounts: &Accounts<Facts>) -> Option<FieldMapping> {
        if !spec["placement"].is_object() {
            return None;
        }
        spec["placement"]["availabilityZone"] = zone_of_subnet(spec, accounts).into();
        Some(FieldMapping::new("subnet", "placement.availabilityZone"))
    }

    fn boot_image(own: &Value) -> Value {
        own["ami"].clone()
    }

    fn is_generated_suffix(suffix: &str, spec: &Value) -> bool {
        spec["placement"]["availabilityZone"] == suffix || suffix.bytes().all(|byte| byte.is_ascii_digit())
    }

    fn old_release(has_cluster_api: bool, any_file_has: &dyn Fn(&str) -> bool) -> Option<Release> {
        (!has_cluster_api && any_file_has("-master-sg")).then_some(Release(4, 15))
    }
}

fn zone_of_subnet(spec: &Value, accounts: &Accounts<Facts>) -> Option<String> {
    let region = spec["placement"]["region"].as_str()?;
    let Some(id) = spec["subnet"]["id"].as_str() else {
        let name = spec["subnet"]["filters"][0]["values"][0].as_str()?;
        return name.rfind(region).map(|at| name[at..].to_owned());
    };
    let account = accounts.get(Scope { region: region.to_owned(), ..Scope::default() });
    account.facts.subnets.get().ok()?.iter().find(|subnet| subnet.id == id).map(|subnet| subnet.zone.clone())
}
