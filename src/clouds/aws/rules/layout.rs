//! Whether the existing subnets of an install-config, and their roles, make a cluster.

use std::collections::BTreeMap;

use super::subnets::{Existing, Listed};
use crate::clouds::aws::config::{self, Use};
use crate::finding::{Report, rules, suggest};
use crate::yaml::List;

rules! {
    LAYOUT = Error "aws-subnet-layout" {
        finds: "Existing subnets that do not make a cluster: several VPCs, no private one, two of a kind in a zone, a missing public one, or roles that do not fit.",
        breaks: "The installer refuses them.",
        fix: "List one private subnet for each zone, and a public one beside it unless `publish` is Internal.",
    }
}

/// Returns whether the list is sound so far. If not, no machine gets a subnet.
pub fn check_roles(list: &List<config::Subnet>, external: bool, report: &mut Report) -> bool {
    if list.iter().all(|subnet| subnet.roles.is_empty()) || report.is_unresolved_at(list) {
        return !report.is_unresolved_at(list);
    }
    for subnet in list.iter() {
        let repeated = subnet.roles.iter().enumerate().any(|(index, role)| subnet.roles[..index].contains(role));
        let faults = [
            (subnet.roles.is_empty(), "is missing; either every subnet has roles, or none"),
            (repeated, "lists a role twice"),
            (subnet.has(Use::EdgeNode) && subnet.roles.len() > 1, "EdgeNode cannot stand beside another role"),
            (
                subnet.has(Use::ControlPlaneExternalLB) && subnet.has(Use::ControlPlaneInternalLB),
                "cannot have both control-plane load balancers",
            ),
            (subnet.has(Use::ControlPlaneExternalLB) && !external, "ControlPlaneExternalLB needs `publish: External`"),
        ];
        faults
            .into_iter()
            .filter(|(applies, _)| *applies)
            .for_each(|(_, text)| _ = report.add(&LAYOUT, &subnet.roles, text).unresolved());
    }
    if list.iter().filter(|subnet| subnet.has(Use::IngressControllerLB)).count() > 10 {
        report.add(&LAYOUT, list, "has more than 10 subnets with the role IngressControllerLB").about("ingress");
    }
    let needed = [Use::ClusterNode, Use::BootstrapNode, Use::IngressControllerLB, Use::ControlPlaneInternalLB];
    let needed = needed.into_iter().chain(external.then_some(Use::ControlPlaneExternalLB));
    let missing: Vec<String> =
        needed.filter(|role| !list.iter().any(|it| it.has(*role))).map(|role| format!("{role:?}")).collect();
    if !missing.is_empty() {
        report.add(&LAYOUT, list, format!("no subnet has the role {}", suggest::list(missing))).unresolved();
    }
    !report.is_unresolved_at(list)
}

/// Returns whether machines can be placed.
pub fn check_layout(existing: &Existing, list: &List<config::Subnet>, report: &mut Report) -> bool {
    let subnets = &existing.subnets;
    if let Some(stray) = subnets.iter().find(|it| it.facts.vpc != subnets[0].facts.vpc) {
        let text = format!(
            "subnet {} is in {}, but the first is in another VPC, {}",
            stray.id, stray.facts.vpc, subnets[0].facts.vpc
        );
        report.add(&LAYOUT, &stray.id, text).related(&subnets[0].id, "the first subnet").unresolved();
        return false;
    }
    if existing.zones(Use::ClusterNode).is_empty() {
        report.add(&LAYOUT, list, "has no private subnet for the nodes").unresolved();
        return false;
    }
    let roles = [
        Use::ClusterNode,
        Use::EdgeNode,
        Use::ControlPlaneExternalLB,
        Use::ControlPlaneInternalLB,
        Use::IngressControllerLB,
        Use::BootstrapNode,
    ];
    for role in roles.into_iter().take(if existing.has_roles { roles.len() } else { 3 }) {
        let kind = |subnet: &Listed| {
            if existing.has_roles {
                format!("{role:?}")
            } else {
                if subnet.public { "public" } else { "private" }.to_owned()
            }
        };
        let members: Vec<&Listed> = existing.with_use(role).collect();
        for (index, subnet) in members.iter().enumerate() {
            let (id, zone) = (&subnet.id, &subnet.facts.zone);
            if let Some(other) = members[..index].iter().find(|other| other.facts.zone == *zone) {
                report
                    .add(&LAYOUT, id, format!("subnet {id} is a second {} subnet in {zone}", kind(subnet)))
                    .related(&other.id, "the first");
            } else if subnet.edge != (role == Use::EdgeNode) {
                let why = "EdgeNode is for edge zones, and they take no other role";
                report.add(&LAYOUT, id, format!("subnet {id} in {zone} cannot be {role:?}: {why}"));
            } else if existing.must_be_public(role).is_some_and(|public| public != subnet.public) {
                let (is, needs) = if subnet.public { ("public", "private") } else { ("private", "public") };
                report.add(&LAYOUT, id, format!("subnet {id} is {is}, and the role {role:?} needs a {needs} one"));
            }
        }
    }
    check_balancers(existing, list, report);
    true
}

/// Each load balancer needs a subnet in exactly the zones of the nodes. Roles that go wrong together are told together.
fn check_balancers(existing: &Existing, list: &List<config::Subnet>, report: &mut Report) {
    let nodes = existing.zones(Use::ClusterNode);
    let mut roles = Vec::from_iter(existing.external.then_some(Use::ControlPlaneExternalLB));
    roles.extend([Use::ControlPlaneInternalLB, Use::IngressControllerLB].into_iter().filter(|_| existing.has_roles));
    let mut faults: BTreeMap<(bool, String), Vec<String>> = BTreeMap::new();
    for role in roles {
        let own = existing.zones(role);
        let name = if existing.has_roles { format!("{role:?}") } else { "public".into() };
        if !nodes.is_subset(&own) {
            faults.entry((true, suggest::list(nodes.difference(&own)))).or_default().push(name);
        } else if existing.has_roles && nodes != own {
            faults.entry((false, suggest::list(own.difference(&nodes)))).or_default().push(name);
        }
    }
    for ((lacking, zones), names) in faults {
        let names = suggest::list(names);
        let (text, help) = match (lacking, existing.has_roles) {
            (true, true) => {
                (format!("has no subnet for {names} in {zones}, where there are nodes"), "add one in each zone")
            }
            (true, false) => (
                format!("has no public subnet in {zones}, where there are nodes"),
                "add one in each zone; `publish: Internal` needs none",
            ),
            (false, _) => (
                format!("has a subnet for {names} in {zones}, where there are no nodes"),
                "remove it, or add a ClusterNode subnet there",
            ),
        };
        let draft = report.add(&LAYOUT, list, text).about(zones).help(help);
        // Without any public subnet, the bootstrap has no place.
        if existing.with_use(Use::BootstrapNode).next().is_none() {
            draft.unresolved();
        }
    }
}
