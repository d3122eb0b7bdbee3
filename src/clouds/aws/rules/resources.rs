//! The other things that a machine names: its profile, keys, load balancers and reservations.

use crate::clouds::aws::Spec;
use crate::clouds::aws::facts::Facts;
use crate::clouds::aws::provider_spec::LoadBalancerKind;
use crate::facts::Fact;
use crate::finding::{Report, Rule, rules};
use crate::provider::MachineRequest;
use crate::yaml::Text;

rules! {
    PROFILE_NOT_FOUND = Error "aws-instance-profile-not-found" {
        class: Existence,
        finds: "An instance profile or role that does not exist, or a profile without a role.",
        breaks: "The launch is refused, or the Node has no permissions.",
        fix: "Use a name from `aws iam list-instance-profiles`.",
    }
    KMS_KEY = Error "aws-kms-key-unusable" {
        finds: "A KMS key that does not exist, is not enabled, or is in another region.",
        breaks: "Instances terminate as soon as they start, with a vague error.",
        fix: "Use an enabled key of this region.",
    }
    LOAD_BALANCER_NOT_FOUND = Error "aws-load-balancer-not-found" {
        class: Existence,
        finds: "A load balancer that does not exist with that name and type.",
        breaks: "The machine is never registered, and a control-plane rollout sticks.",
        fix: "Use the name that the message suggests.",
    }
    NOT_FOUND = Error "aws-resource-not-found" {
        class: Existence,
        finds: "A key pair, placement group, capacity reservation or dedicated host that does not exist.",
        breaks: "The launch is refused.",
        fix: "Create it, or correct the name.",
    }
}

pub fn check(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    let profile = &spec.iam_instance_profile.id;
    match machine.look_up("instance profile", profile, |name| facts.profiles.get(name), report) {
        Some(None) => _ = report.add(&PROFILE_NOT_FOUND, profile, format!("instance profile {profile} does not exist")),
        Some(Some(roles)) if roles.is_empty() => {
            _ = report.add(&PROFILE_NOT_FOUND, profile, format!("instance profile {profile} holds no role"))
        }
        _ => {}
    }
    for key in spec
        .block_devices
        .iter()
        .filter_map(|device| device.ebs.kms_key.id.if_non_empty().or(device.ebs.kms_key.arn.if_non_empty()))
    {
        check_key(key, spec.region(), facts, report);
    }
    let mut listed = |rule: &'static Rule, noun: &str, name: &Text, list: &Fact<Vec<String>>| {
        if let Some(known) = machine.look_up(noun, name, |_| list.get(), report).filter(|known| !known.contains(name)) {
            report.not_found(rule, noun, name, known.iter().map(String::as_str));
        }
    };
    for balancer in spec.load_balancers.iter().filter(|balancer| balancer.kind.is_present()) {
        match balancer.kind.value {
            LoadBalancerKind::Network => {
                listed(&LOAD_BALANCER_NOT_FOUND, "network load balancer", &balancer.name, &facts.network_load_balancers)
            }
            LoadBalancerKind::Classic => {
                listed(&LOAD_BALANCER_NOT_FOUND, "classic load balancer", &balancer.name, &facts.classic_load_balancers)
            }
        }
    }
    listed(&NOT_FOUND, "key pair", &spec.key_name, &facts.key_pairs);
    listed(&NOT_FOUND, "placement group", &spec.placement_group_name, &facts.placement_groups);
    listed(&NOT_FOUND, "capacity reservation", &spec.capacity_reservation_id, &facts.capacity_reservations);
    check_host(&spec.placement.host.dedicated_host.id, facts, report);
}

pub fn check_host(id: &Text, facts: &Facts, report: &mut Report) {
    if let Some(hosts) = id
        .if_non_empty()
        .and_then(|id| report.require_fact(facts.hosts.get(), "dedicated host", id))
        .filter(|hosts| !hosts.contains_key(&id.value))
    {
        // Its zone decides which machines it gets.
        report.not_found(&NOT_FOUND, "dedicated host", id, hosts.keys().map(String::as_str)).unresolved();
    }
}

fn check_key(key: &Text, region: &str, facts: &Facts, report: &mut Report) {
    let elsewhere = key
        .strip_prefix("arn:")
        .and_then(|arn| arn.split(':').nth(2))
        .filter(|own| *own != region && !region.is_empty());
    if let Some(own) = elsewhere {
        report.add(&KMS_KEY, key, format!("KMS key {key} is in {own}, not in {region}")).nonexistent();
        return;
    }
    match report.require_fact(facts.keys.get(key), "KMS key", key) {
        Some(None) => _ = report.add(&KMS_KEY, key, format!("KMS key {key} does not exist")).nonexistent(),
        Some(Some(state)) if state != "Enabled" => {
            report.add(&KMS_KEY, key, format!("KMS key {key} is not enabled: its state is {state}"));
        }
        _ => {}
    }
}
