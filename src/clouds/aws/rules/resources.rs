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
    check_profile(machine, facts, report);
    for device in spec.block_devices.iter() {
        let key = &device.ebs.kms_key;
        if let Some(key) = key.id.if_non_empty().or(key.arn.if_non_empty()) {
            check_key(key, spec.region(), facts, report);
        }
    }
    let mut check_listed = |rule: &'static Rule, noun: &str, name: &Text, list: &Fact<Vec<String>>| {
        if let Some(known) = machine.look_up(noun, name, |_| list.get(), report)
            && !known.contains(name)
        {
            report.not_found(rule, noun, name, known.iter().map(String::as_str));
        }
    };
    for balancer in spec.load_balancers.iter().filter(|balancer| balancer.kind.is_present()) {
        let (noun, list) = match balancer.kind.value {
            LoadBalancerKind::Network => ("network load balancer", &facts.network_load_balancers),
            LoadBalancerKind::Classic => ("classic load balancer", &facts.classic_load_balancers),
        };
        check_listed(&LOAD_BALANCER_NOT_FOUND, noun, &balancer.name, list);
    }
    check_listed(&NOT_FOUND, "key pair", &spec.key_name, &facts.key_pairs);
    check_listed(&NOT_FOUND, "placement group", &spec.placement_group_name, &facts.placement_groups);
    check_listed(&NOT_FOUND, "capacity reservation", &spec.capacity_reservation_id, &facts.capacity_reservations);
    check_host(&spec.placement.host.dedicated_host.id, facts, report);
}

fn check_profile(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let name = &machine.spec.iam_instance_profile.id;
    let Some(roles) = machine.look_up("instance profile", name, |name| facts.profiles.get(name), report) else {
        return;
    };
    let fault = match roles {
        None => "does not exist",
        Some(roles) if roles.is_empty() => "holds no role",
        Some(_) => return,
    };
    report.add(&PROFILE_NOT_FOUND, name, format!("instance profile {name} {fault}"));
}

pub fn check_host(id: &Text, facts: &Facts, report: &mut Report) {
    if id.is_non_empty()
        && let Some(hosts) = report.require_fact(facts.hosts.get(), "dedicated host", id)
        && !hosts.contains_key(&id.value)
    {
        // Its zone decides which machines it gets.
        report.not_found(&NOT_FOUND, "dedicated host", id, hosts.keys().map(String::as_str)).unresolved();
    }
}

fn check_key(key: &Text, region: &str, facts: &Facts, report: &mut Report) {
    if let Some(key_region) = region_of_arn(key)
        && !region.is_empty()
        && key_region != region
    {
        report.add(&KMS_KEY, key, format!("KMS key {key} is in {key_region}, not in {region}")).nonexistent();
        return;
    }
    let Some(state) = report.require_fact(facts.keys.get(key), "KMS key", key) else { return };
    let Some(state) = state else {
        report.add(&KMS_KEY, key, format!("KMS key {key} does not exist")).nonexistent();
        return;
    };
    if state != "Enabled" {
        report.add(&KMS_KEY, key, format!("KMS key {key} is not enabled: its state is {state}"));
    }
}

/// An ARN reads `arn:partition:service:region:account:resource`.
fn region_of_arn(arn: &str) -> Option<&str> {
    arn.strip_prefix("arn:")?.split(':').nth(2)
}
