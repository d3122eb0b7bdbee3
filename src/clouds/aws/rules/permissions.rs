//! Whether the caller could install, going by IAM's policy simulator.

use std::collections::BTreeMap;

use crate::clouds::aws::facts::{Facts, Refuser};
use crate::finding::{Lookup, Reason, Report, rules, suggest};
use crate::yaml::Text;

rules! {
    REFUSED = Warning "aws-permissions" {
        finds: "An action of the installer that the caller's policies, or the organization's, refuse in this region or for this instance type. Nothing is said of a caller that may create nothing.",
        breaks: "If the same identity installs, the install stops part of the way through.",
        fix: "Grant the actions, or install with another identity.",
    }
}

/// One action stands for each kind of thing that every install creates.
const OF_EVERY_INSTALL: [&str; 8] = [
    "ec2:CreateSecurityGroup",
    "ec2:CreateTags",
    "ec2:RunInstances",
    "elasticloadbalancing:CreateLoadBalancer",
    "elasticloadbalancing:CreateTargetGroup",
    "iam:PassRole",
    "s3:CreateBucket",
    "s3:PutObject",
];
pub const OF_A_NEW_VPC: [&str; 5] =
    ["ec2:AllocateAddress", "ec2:CreateInternetGateway", "ec2:CreateNatGateway", "ec2:CreateSubnet", "ec2:CreateVpc"];
pub const OF_DNS_RECORDS: [&str; 1] = ["route53:ChangeResourceRecordSets"];
pub const OF_NEW_PROFILES: [&str; 1] = ["iam:CreateInstanceProfile"];

#[cfg(feature = "aws")]
pub const REGION_KEY: &str = "aws:RequestedRegion";
#[cfg(feature = "aws")]
pub const TYPE_KEY: &str = "ec2:InstanceType";

pub fn all_actions() -> impl Iterator<Item = &'static str> {
    OF_EVERY_INSTALL.into_iter().chain(OF_A_NEW_VPC).chain(OF_DNS_RECORDS).chain(OF_NEW_PROFILES)
}

/// `further` are the actions that this install needs, and not every one does.
pub fn check(instance_types: &[&Text], further: &[&str], region: &Text, facts: &Facts, report: &mut Report) {
    const WHAT: &str = "whether the caller may install";
    let Some(principal) = report.optional_fact(principal(facts), WHAT) else { return };
    let mut refused_for: Vec<(&Text, BTreeMap<&str, Refuser>)> = Vec::new();
    for name in instance_types {
        let lookup = facts.refusals.get(&format!("{principal} {}", name.value));
        let Some(Some(refusals)) = report.optional_fact(lookup, WHAT) else { continue };
        // A role for reading is not the one that will install, but the organization's rules hold for that one too.
        let is_read_only = all_actions().all(|action| refusals.contains_key(action));
        let refused =
            OF_EVERY_INSTALL.iter().chain(further).filter_map(|action| Some((*action, *refusals.get(*action)?)));
        refused_for.push((name, refused.filter(|(_, by)| !is_read_only || *by == Refuser::Organization).collect()));
    }
    for (name, refused) in &refused_for {
        let is_general = |action: &str| refused_for.iter().all(|(_, others)| others.contains_key(action));
        let (general, own): (Vec<_>, Vec<_>) = refused.iter().partition(|(action, _)| is_general(action));
        for (refusals, at) in [(general, region), (own, *name)].into_iter().filter(|(some, _)| !some.is_empty()) {
            let actions = suggest::list(refusals.iter().map(|(action, _)| action));
            let draft =
                report.add(&REFUSED, at, format!("with {at}, IAM's simulator refuses {actions} to {principal}"));
            if refusals.iter().any(|(_, by)| **by == Refuser::Organization) {
                draft.help("a service control policy of the organization forbids it");
            }
        }
    }
}

/// The simulator takes a user or a role, and not a role's session, whose ARN also lacks the role's path.
fn principal(facts: &Facts) -> Lookup<&str> {
    const NO_PRINCIPAL: Reason = Reason::Limitation("IAM simulates only the users and roles of an account");
    let caller = facts.caller.get()?;
    if let Some((_, session)) = caller.split_once(":assumed-role/") {
        let (role, _) = session.split_once('/').unwrap_or((session, ""));
        return facts.roles.get(role)?.map(String::as_str).ok_or(NO_PRINCIPAL);
    }
    if caller.contains(":user/") { Ok(caller) } else { Err(NO_PRINCIPAL) }
}
