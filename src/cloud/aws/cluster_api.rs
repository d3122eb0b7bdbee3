//! What an AWSMachine shares with a providerSpec.

use serde_json::Value;

use crate::facts::{Facts, Scope};
use crate::installer::cluster_api::Link;

pub fn links(own: &Value, spec: &Value) -> Vec<Link> {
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
        .map(|(own, spec)| Link::new(own, spec)),
    );
    links
        .extend(volume.map(|(own, spec)| Link::new(format!("rootVolume.{own}"), format!("blockDevices.0.ebs.{spec}"))));

    // The same groups stand in another order on each side, so only those without a counterpart are paired.
    let groups = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let (ours, theirs) = (groups(&own["additionalSecurityGroups"]), groups(&spec["securityGroups"]));
    let unmatched = |list: &[Value], other: &[Value]| -> Vec<usize> {
        (0..list.len()).filter(|index| list[*index]["id"].is_string() && !other.contains(&list[*index])).collect()
    };
    let (extra, missing) = (unmatched(&ours, &theirs), unmatched(&theirs, &ours));
    let count = extra.len().max(missing.len());
    let pairs = extra.into_iter().chain(ours.len()..).zip(missing.into_iter().chain(theirs.len()..)).take(count);
    links.extend(
        pairs.map(|(own, spec)| Link::new(format!("additionalSecurityGroups.{own}"), format!("securityGroups.{spec}"))),
    );
    links
}

/// An AWSMachine names no zone: it is wherever its subnet is.
pub fn zone_of_subnet(spec: &Value, facts: &Facts) -> Option<String> {
    let region = spec["placement"]["region"].as_str()?;
    let Some(id) = spec["subnet"]["id"].as_str() else {
        let name = spec["subnet"]["filters"][0]["values"][0].as_str()?;
        return name.rfind(region).map(|at| name[at..].to_owned());
    };
    let account = facts.aws.get(Scope { region: region.to_owned(), ..Scope::default() });
    account.facts.subnets.get().ok()?.iter().find(|subnet| subnet.id == id).map(|subnet| subnet.zone.clone())
}
