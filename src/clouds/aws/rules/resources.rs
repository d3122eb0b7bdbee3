//! The other things that a machine names: its profile, keys, load balancers and reservations.

use crate::clouds::aws::Spec;
use crate::clouds::aws::facts::Facts;
use crate::clouds::aws::provider_spec::{LoadBalancer, LoadBalancerKind, Reference};
use crate::facts::Fact;
use crate::finding::{Report, Rule, rules, suggest};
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
        finds: "A KMS key that does not exist, is not enabled, is not symmetric, or is in another region; also the account's default key, for an encrypted volume that names none.",
        breaks: "Instances terminate as soon as they start, with a vague error.",
        fix: "Use an enabled, symmetric key of this region.",
    }
    LOAD_BALANCER_NOT_FOUND = Error "aws-load-balancer-not-found" {
        class: Existence,
        finds: "A load balancer that does not exist with that name and type.",
        breaks: "The machine is never registered, and a control-plane rollout sticks.",
        fix: "Use the name that the message suggests.",
    }
    LOAD_BALANCER_ZONE = Error "aws-load-balancer-zone" {
        finds: "A machine, or a failure domain, in a zone in which its load balancer is not enabled.",
        breaks: "The machine is registered, and gets no traffic.",
        fix: "Give the load balancer a subnet in that zone, or use one of its zones.",
    }
    NOT_FOUND = Error "aws-resource-not-found" {
        class: Existence,
        finds: "A key pair, placement group, capacity reservation or dedicated host that does not exist.",
        breaks: "The launch is refused.",
        fix: "Create it, or correct the name.",
    }
}

/// `zones` are the usable zones that the machine may land in.
pub fn check(machine: &MachineRequest<Spec>, zones: &[Text], facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    check_profile(machine, facts, report);
    for ebs in spec.block_devices.iter().map(|device| &device.ebs) {
        let Reference { id, arn, .. } = &ebs.kms_key.value;
        if let Some(key) = id.if_non_empty().or(arn.if_non_empty()) {
            check_key(key, spec.region(), facts, report);
        } else if ebs.encrypted.value && id.is_blank() && arn.is_blank() {
            check_default_key(&spec.placement.region, facts, report);
        }
    }
    for balancer in spec.load_balancers.iter().filter(|balancer| balancer.kind.is_present()) {
        check_balancer_zones(machine, balancer, zones, facts, report);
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

fn check_balancer_zones(
    machine: &MachineRequest<Spec>,
    balancer: &LoadBalancer,
    zones: &[Text],
    facts: &Facts,
    report: &mut Report,
) {
    let (names, zones_by_name) = match balancer.kind.value {
        LoadBalancerKind::Network => (&facts.network_load_balancers, &facts.network_balancer_zones),
        LoadBalancerKind::Classic => (&facts.classic_load_balancers, &facts.classic_balancer_zones),
    };
    let is_found = |name: &&Text| names.peek().is_some_and(|names| names.contains(name));
    let (Some(name), [zone]) = (machine.existing(&balancer.name).filter(is_found), zones) else { return };
    let all = report.optional_fact(zones_by_name.get(), format_args!("the zones of load balancer {name}"));
    if let Some(enabled) = all.and_then(|all| all.get(name.as_str()))
        && !enabled.is_empty()
        && !enabled.contains(zone)
    {
        let text = format!("load balancer {name} is not enabled in {zone}, so a machine there gets no traffic");
        let help = format!("give it a subnet there; it has {}", suggest::list(enabled));
        report.add(&LOAD_BALANCER_ZONE, zone, text).about(name).related(name, "the load balancer").help(help);
    }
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
    if let Some(fault) = fault_of_key(key, state, facts, report) {
        report.add(&KMS_KEY, key, format!("KMS key {key} {fault}"));
    }
}

fn check_default_key(region: &Text, facts: &Facts, report: &mut Report) {
    const WHAT: &str = "the account's default key for EBS";
    // AWS's own key cannot be disabled, and does not exist until it is first used.
    let key = report.optional_fact(facts.default_key.get(), WHAT).filter(|key| !key.ends_with("alias/aws/ebs"));
    let Some(key) = key else { return };
    let fault = match report.optional_fact(facts.keys.get(key), WHAT) {
        Some(Some(state)) => fault_of_key(key, state, facts, report),
        Some(None) => Some("does not exist".to_owned()),
        None => None,
    };
    if let Some(fault) = fault {
        let help = "name a key for the volume, or run `aws ec2 reset-ebs-default-kms-key-id`";
        report.add(&KMS_KEY, region, format!("{WHAT} in this region, {key}, {fault}")).help(help);
    }
}

fn fault_of_key(key: &str, state: &str, facts: &Facts, report: &mut Report) -> Option<String> {
    if state != "Enabled" {
        return Some(format!("is not enabled: its state is {state}"));
    }
    let spec = report.optional_fact(facts.key_specs.get(key), format_args!("that KMS key {key:?} is symmetric"))??;
    let is_usable = spec.is_empty() || spec == "SYMMETRIC_DEFAULT";
    (!is_usable).then(|| format!("is {spec}, and EBS takes only a symmetric key for encryption"))
}

/// An ARN reads `arn:partition:service:region:account:resource`.
fn region_of_arn(arn: &str) -> Option<&str> {
    arn.strip_prefix("arn:")?.split(':').nth(2)
}
