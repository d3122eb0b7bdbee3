//! Whether the existing subnets of an install-config, and their roles, make a cluster.

use std::collections::BTreeMap;

use super::subnets::{ExistingVpc, ListedSubnet};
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
pub fn check_roles(list: &List<config::Subnet>, is_external: bool, report: &mut Report) -> bool {
    if report.is_unresolved_at(list) {
        return false;
    }
    let is_unknown =
        |roles: &List<config::SubnetRole>| roles.is_unknown() || roles.iter().any(|role| role.kind.is_unknown());
    if list.iter().any(|subnet| is_unknown(&subnet.roles)) {
        return false;
    }
    if list.iter().all(|subnet| subnet.roles.is_empty()) {
        return true;
    }
    for subnet in list.iter() {
        check_roles_of_one(subnet, is_external, report);
    }
    if list.iter().filter(|subnet| subnet.has(Use::IngressControllerLB)).count() > 10 {
        report.add(&LAYOUT, list, "has more than 10 subnets with the role IngressControllerLB").about("ingress");
    }
    let mut missing = vec![Use::ClusterNode, Use::BootstrapNode, Use::IngressControllerLB, Use::ControlPlaneInternalLB];
    if is_external {
        missing.push(Use::ControlPlaneExternalLB);
    }
    missing.retain(|role| !list.iter().any(|subnet| subnet.has(*role)));
    if !missing.is_empty() {
        let names = suggest::list(missing.iter().map(|role| format!("{role:?}")));
        report.add(&LAYOUT, list, format!("no subnet has the role {names}")).unresolved();
    }
    !report.is_unresolved_at(list)
}

fn check_roles_of_one(subnet: &config::Subnet, is_external: bool, report: &mut Report) {
    let roles = &subnet.roles;
    let mut refuse = |text: &str| {
        report.add(&LAYOUT, roles, text).unresolved();
    };
    if roles.is_empty() {
        refuse("is missing; either every subnet has roles, or none");
    }
    if roles.iter().enumerate().any(|(index, role)| roles[..index].contains(role)) {
        refuse("lists a role twice");
    }
    if subnet.has(Use::EdgeNode) && roles.len() > 1 {
        refuse("EdgeNode cannot stand beside another role");
    }
    if subnet.has(Use::ControlPlaneExternalLB) && subnet.has(Use::ControlPlaneInternalLB) {
        refuse("cannot have both control-plane load balancers");
    }
    if subnet.has(Use::ControlPlaneExternalLB) && !is_external {
        refuse("ControlPlaneExternalLB needs `publish: External`");
    }
}

/// Returns whether machines can be placed.
pub fn check_layout(vpc: &ExistingVpc, list: &List<config::Subnet>, report: &mut Report) -> bool {
    if let Some(first) = vpc.subnets.first()
        && let Some(other) = vpc.subnets.iter().find(|subnet| subnet.facts.vpc != first.facts.vpc)
    {
        let text = format!(
            "subnet {} is in {}, but the first is in another VPC, {}",
            other.id, other.facts.vpc, first.facts.vpc
        );
        report.add(&LAYOUT, &other.id, text).related(&first.id, "the first subnet").unresolved();
        return false;
    }
    if vpc.zones(Use::ClusterNode).is_empty() {
        report.add(&LAYOUT, list, "has no private subnet for the nodes").unresolved();
        return false;
    }
    // Without roles these stand for the private, the edge and the public subnets, which are all that there are.
    let mut roles = vec![Use::ClusterNode, Use::EdgeNode, Use::ControlPlaneExternalLB];
    if vpc.has_roles {
        roles.extend([Use::ControlPlaneInternalLB, Use::IngressControllerLB, Use::BootstrapNode]);
    }
    for role in roles {
        check_subnets_with_role(vpc, role, report);
    }
    check_balancers(vpc, list, report);
    true
}

fn check_subnets_with_role(vpc: &ExistingVpc, role: Use, report: &mut Report) {
    let subnets: Vec<&ListedSubnet> = vpc.with_use(role).collect();
    for (index, subnet) in subnets.iter().enumerate() {
        let id = &subnet.id;
        let zone = &subnet.facts.zone;
        if let Some(first) = subnets[..index].iter().find(|earlier| earlier.facts.zone == *zone) {
            let kind = if vpc.has_roles { format!("{role:?}") } else { visibility(subnet.public).to_owned() };
            let text = format!("subnet {id} is a second {kind} subnet in {zone}");
            report.add(&LAYOUT, id, text).related(&first.id, "the first");
        } else if subnet.edge != (role == Use::EdgeNode) {
            let why = "EdgeNode is for edge zones, and they take no other role";
            report.add(&LAYOUT, id, format!("subnet {id} in {zone} cannot be {role:?}: {why}"));
        } else if let Some(must_be_public) = vpc.must_be_public(role)
            && must_be_public != subnet.public
        {
            let actual = visibility(subnet.public);
            let needed = visibility(must_be_public);
            report.add(&LAYOUT, id, format!("subnet {id} is {actual}, and the role {role:?} needs a {needed} one"));
        }
    }
}

fn visibility(is_public: bool) -> &'static str {
    if is_public { "public" } else { "private" }
}

/// How a load balancer's zones differ from the nodes'. It holds the zones, as a list in words.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum ZoneMismatch {
    WithoutNodes(String),
    WithoutSubnet(String),
}

/// Each load balancer needs a subnet in exactly the zones of the nodes. Roles that go wrong together are told together.
fn check_balancers(vpc: &ExistingVpc, list: &List<config::Subnet>, report: &mut Report) {
    for (mismatch, roles) in balancer_mismatches(vpc) {
        let roles = suggest::list(roles.iter().map(|role| format!("{role:?}")));
        let draft = match mismatch {
            ZoneMismatch::WithoutSubnet(zones) if vpc.has_roles => {
                let text = format!("has no subnet for {roles} in {zones}, where there are nodes");
                report.add(&LAYOUT, list, text).about(zones).help("add one in each zone")
            }
            ZoneMismatch::WithoutSubnet(zones) => {
                let text = format!("has no public subnet in {zones}, where there are nodes");
                report
                    .add(&LAYOUT, list, text)
                    .about(zones)
                    .help("add one in each zone; `publish: Internal` needs none")
            }
            ZoneMismatch::WithoutNodes(zones) => {
                let text = format!("has a subnet for {roles} in {zones}, where there are no nodes");
                report.add(&LAYOUT, list, text).about(zones).help("remove it, or add a ClusterNode subnet there")
            }
        };
        // Without any public subnet, the bootstrap has no place.
        if vpc.with_use(Use::BootstrapNode).next().is_none() {
            draft.unresolved();
        }
    }
}

fn balancer_mismatches(vpc: &ExistingVpc) -> BTreeMap<ZoneMismatch, Vec<Use>> {
    let mut roles = Vec::new();
    if vpc.is_external {
        roles.push(Use::ControlPlaneExternalLB);
    }
    if vpc.has_roles {
        roles.extend([Use::ControlPlaneInternalLB, Use::IngressControllerLB]);
    }
    let node_zones = vpc.zones(Use::ClusterNode);
    let mut mismatches: BTreeMap<ZoneMismatch, Vec<Use>> = BTreeMap::new();
    for role in roles {
        let zones = vpc.zones(role);
        let mismatch = if !node_zones.is_subset(&zones) {
            ZoneMismatch::WithoutSubnet(suggest::list(node_zones.difference(&zones)))
        } else if vpc.has_roles && node_zones != zones {
            ZoneMismatch::WithoutNodes(suggest::list(zones.difference(&node_zones)))
        } else {
            continue;
        };
        mismatches.entry(mismatch).or_default().push(role);
    }
    mismatches
}
