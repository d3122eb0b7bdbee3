//! The existing subnets that an install-config lists, and what each will be used for.

use std::collections::{BTreeSet, HashMap};

use ipnet::IpNet;

use super::layout::{check_layout, check_roles};
use super::network::SUBNET_NOT_FOUND;
use crate::clouds::aws::config::{self, Use};
use crate::clouds::aws::defaults::CLUSTER_TAG;
use crate::clouds::aws::facts::{Facts, Subnet, Tags};
use crate::clouds::aws::{Aws, defaults};
use crate::finding::{Report, rules, suggest};
use crate::openshift::Role;
use crate::openshift::install_config::rules::{CONFLICT, check_in_machine_network};
use crate::openshift::machine_api::rules::machine::check_unique;
use crate::provider::{Install, Plan, share};
use crate::yaml::{List, Text};

rules! {
    RANGE = Error "aws-subnet-range" {
        finds: "A subnet outside `machineNetwork`, without IPv6 in a dual-stack cluster, or with too few free addresses.",
        breaks: "The installer refuses it, or machines get no address.",
        fix: "Widen `machineNetwork`, or use another subnet.",
    }
    OWNED = Error "aws-subnet-owned" {
        finds: "A VPC or subnet that another cluster owns, or an untagged subnet in the same VPC.",
        breaks: "Destroying that cluster would take this one's network. Load balancers spread into untagged subnets.",
        fix: "Use a VPC of your own; tag other subnets `kubernetes.io/cluster/unmanaged`, or give the subnets roles.",
    }
}

/// Elastic Load Balancing refuses a subnet with fewer.
const FREE_FOR_A_BALANCER: i64 = 8;

pub enum Network<'f> {
    /// The installer will create a VPC.
    Created,
    Existing(ExistingVpc<'f>),
    /// The subnets are wrong or could not be read, so nothing can be placed in them.
    Unknown,
}

pub struct ExistingVpc<'f> {
    pub subnets: Vec<ListedSubnet<'f>>,
    pub has_roles: bool,
    /// The cluster's API is published to the internet.
    pub is_external: bool,
}

/// A subnet of the install-config, with its routes and zone looked up.
pub struct ListedSubnet<'f> {
    pub id: Text,
    pub facts: &'f Subnet,
    pub public: bool,
    /// It is in a Local or Wavelength Zone.
    pub edge: bool,
    written: config::Subnet,
}

impl<'f> ExistingVpc<'f> {
    /// The subnets with this role, or that the installer takes for it when there are no roles.
    pub fn with_use(&self, role: Use) -> impl Iterator<Item = &ListedSubnet<'f>> {
        self.subnets.iter().filter(move |subnet| self.is_used_as(role, subnet))
    }

    fn is_used_as(&self, role: Use, subnet: &ListedSubnet) -> bool {
        if self.has_roles {
            subnet.written.has(role)
        } else if role == Use::EdgeNode {
            subnet.edge
        } else {
            !subnet.edge && subnet.public == self.must_be_public(role).unwrap_or(false)
        }
    }

    /// `Some(false)` if the role needs a private subnet, and `None` if either will do.
    pub fn must_be_public(&self, role: Use) -> Option<bool> {
        match role {
            Use::ClusterNode | Use::ControlPlaneInternalLB => Some(false),
            Use::ControlPlaneExternalLB => Some(true),
            Use::IngressControllerLB => Some(self.is_external),
            Use::BootstrapNode if self.is_external => Some(true),
            Use::BootstrapNode | Use::EdgeNode => None,
        }
    }

    pub fn node_subnets(&self, role: Role) -> impl Iterator<Item = &ListedSubnet<'f>> {
        self.with_use(if role == Role::Edge { Use::EdgeNode } else { Use::ClusterNode })
    }

    pub fn node_subnet(&self, role: Role, zone: &str) -> Option<&ListedSubnet<'f>> {
        self.node_subnets(role).find(|subnet| subnet.facts.zone == zone)
    }

    pub fn zones(&self, role: Use) -> BTreeSet<&str> {
        self.with_use(role).map(|subnet| subnet.facts.zone.as_str()).collect()
    }
}

/// A subnet of the install-config that the cloud has.
struct FoundSubnet<'l, 'f> {
    written: &'l config::Subnet,
    facts: &'f Subnet,
}

pub fn check<'f>(install: &Install<Aws>, facts: &'f Facts, report: &mut Report) -> Network<'f> {
    let list = written_subnets(install, report);
    if list.is_blank() {
        return Network::Created;
    }
    let roles_are_valid = check_roles(&list, install.config.is_external(), report);
    let found = find(&list, facts, report);
    let Some(first) = found.first() else { return Network::Unknown };
    // The subnet that a wrong id was meant for would look like one that is not listed.
    let all_are_found = found.len() == list.len();
    let has_roles = list.iter().any(|subnet| !subnet.roles.is_empty());

    check_ranges(install, &found, report);
    check_owners(install, &first.facts.vpc, &found, &list, facts, report);
    if all_are_found && !has_roles && install.release >= defaults::SUBNET_ROLES {
        check_unlisted_are_tagged(&first.facts.vpc, &list, facts, report);
    }
    let Some(subnets) = classify(&found, facts, report) else { return Network::Unknown };
    if !roles_are_valid || !all_are_found {
        return Network::Unknown;
    }
    let vpc = ExistingVpc { subnets, has_roles, is_external: install.config.is_external() };
    if check_layout(&vpc, &list, report) { Network::Existing(vpc) } else { Network::Unknown }
}

/// `vpc.subnets`, or else the deprecated `subnets` in the same form.
fn written_subnets(install: &Install<Aws>, report: &mut Report) -> List<config::Subnet> {
    let mut list = install.platform.vpc.subnets.clone();
    let deprecated = &install.platform.subnets;
    install.require_release(defaults::SUBNET_ROLES, &list, report);
    if list.is_non_empty() && deprecated.is_non_empty() {
        let text = "cannot stand beside `vpc.subnets`, which replaces it";
        report.add(&CONFLICT, deprecated, text).related(&list, "the newer field");
    }
    let without_roles = |id: &Text| id.with(config::Subnet { id: id.clone(), roles: List::default() });
    list.inherit(&deprecated.with(deprecated.iter().map(without_roles).collect()));
    for id in list.iter_mut().map(|subnet| &mut subnet.id) {
        if report.require(id) && id.parse::<IpNet>().is_ok() {
            let draft =
                report.add(&SUBNET_NOT_FOUND, &*id, format!("{id} is an address range, and this field takes ids"));
            draft.help(
                "give an existing subnet's id; to have a VPC created, put its range in `networking.machineNetwork`",
            );
            id.invalidate();
        }
    }
    check_unique(list.iter().map(|subnet| &subnet.id), report);
    list
}

fn find<'l, 'f>(list: &'l List<config::Subnet>, facts: &'f Facts, report: &mut Report) -> Vec<FoundSubnet<'l, 'f>> {
    // Asking for these beside the subnets, not after them, saves a round trip.
    facts.route_tables.want();
    facts.vpcs.want();
    let mut found = Vec::new();
    for written in list.iter().filter(|subnet| subnet.id.is_non_empty()) {
        let Some(all) = report.require_fact(facts.subnets.get(), "subnet", &written.id) else { continue };
        if let Some(subnet) = all.iter().find(|subnet| subnet.id == written.id.value) {
            found.push(FoundSubnet { written, facts: subnet });
        } else {
            report.not_found(&SUBNET_NOT_FOUND, "subnet", &written.id, all.iter().map(|subnet| subnet.id.as_str()));
        }
    }
    found
}

/// Finds out which subnets are public, and which are in edge zones.
fn classify<'f>(found: &[FoundSubnet<'_, 'f>], facts: &'f Facts, report: &mut Report) -> Option<Vec<ListedSubnet<'f>>> {
    let first_id = &found.first()?.written.id;
    let noun = "the routes and zone of subnet";
    let tables = report.require_fact(facts.route_tables.get(), noun, first_id)?;
    let zones = report.require_fact(facts.zones.get(), noun, first_id)?;
    let classified = found.iter().map(|subnet| ListedSubnet {
        id: subnet.written.id.clone(),
        facts: subnet.facts,
        public: subnet.facts.is_public(tables),
        edge: zones.iter().any(|zone| zone.name == subnet.facts.zone && zone.is_edge()),
        written: subnet.written.clone(),
    });
    Some(classified.collect())
}

fn check_ranges(install: &Install<Aws>, found: &[FoundSubnet], report: &mut Report) {
    for subnet in found {
        // Edge subnets are exempt. Only their zones have more than one letter after the region's name.
        if subnet.facts.zone.len() > install.platform.region.len() + 1 {
            continue;
        }
        let id = &subnet.written.id;
        if let Some(cidr) = subnet.facts.cidr {
            check_in_machine_network(&RANGE, install.config, id, cidr, report);
        }
        if install.platform.is_dual_stack() && !subnet.facts.ipv6 {
            let text = format!("subnet {id} has no IPv6 range, and the cluster is dual-stack");
            report.add(&RANGE, id, text).about("ipv6");
        }
    }
}

fn check_owners(
    install: &Install<Aws>,
    vpc: &str,
    found: &[FoundSubnet],
    list: &List<config::Subnet>,
    facts: &Facts,
    report: &mut Report,
) {
    // Earlier installers go ahead.
    let tolerated = install.release < defaults::OWNED_VPC_REFUSED;
    if let Some(vpcs) = report.optional_fact(facts.vpcs.get(), format_args!("the owner of {vpc}"))
        && let Some(cluster) = vpcs.get(vpc).and_then(owning_cluster)
    {
        report.add(&OWNED, list, format!("their VPC, {vpc}, is owned by cluster {cluster:?}")).warning_if(tolerated);
        return;
    }
    for subnet in found {
        if let Some(cluster) = owning_cluster(&subnet.facts.tags) {
            let id = &subnet.written.id;
            report.add(&OWNED, id, format!("subnet {id} is owned by cluster {cluster:?}")).warning_if(tolerated);
        }
    }
}

fn owning_cluster(tags: &Tags) -> Option<&str> {
    tags.iter().filter(|(_, value)| *value == "owned").find_map(|(key, _)| key.strip_prefix(CLUSTER_TAG))
}

/// Without roles, load balancers spread into every subnet of the VPC that no cluster has tagged.
fn check_unlisted_are_tagged(vpc: &str, list: &List<config::Subnet>, facts: &Facts, report: &mut Report) {
    let Some(all) = facts.subnets.peek() else { return };
    let is_listed = |subnet: &Subnet| list.iter().any(|listed| listed.id.value == subnet.id);
    let is_tagged = |subnet: &Subnet| subnet.tags.keys().any(|key| key.starts_with(CLUSTER_TAG));
    let untagged: Vec<&String> = all
        .iter()
        .filter(|subnet| subnet.vpc == vpc && !is_listed(subnet) && !is_tagged(subnet))
        .map(|subnet| &subnet.id)
        .collect();
    if !untagged.is_empty() {
        let text = format!("the VPC also has {}, without a {CLUSTER_TAG} tag", suggest::list(untagged));
        let help = "tag them kubernetes.io/cluster/unmanaged=true, or give the listed subnets roles";
        report.add(&OWNED, list, text).about("untagged").help(help);
    }
}

pub fn check_free_addresses(vpc: &ExistingVpc, plan: &Plan<Aws>, master_count: i64, report: &mut Report) {
    let masters = plan.control_plane.specs_by_domain();
    let mut count_by_subnet: HashMap<&str, i64> = HashMap::new();
    let master_counts =
        masters.iter().enumerate().map(|(index, spec)| (spec, share(master_count, index, masters.len())));
    let set_counts = plan.sets.iter().map(|set| (&set.spec, set.replicas.value));
    for (spec, count) in master_counts.chain([(&plan.control_plane.bootstrap, 1)]).chain(set_counts) {
        let total = count_by_subnet.entry(spec.subnet.id.as_str()).or_default();
        *total = total.saturating_add(count);
    }
    let balancer_roles = [Use::ControlPlaneInternalLB, Use::ControlPlaneExternalLB, Use::IngressControllerLB];
    let balancer_roles =
        balancer_roles.into_iter().filter(|role| vpc.is_external || *role != Use::ControlPlaneExternalLB);
    for subnet @ ListedSubnet { id, facts, .. } in &vpc.subnets {
        let machines = count_by_subnet.get(id.as_str()).copied().unwrap_or(0);
        let has_balancer = balancer_roles.clone().any(|role| vpc.is_used_as(role, subnet));
        let needed = machines.saturating_add(if has_balancer { FREE_FOR_A_BALANCER } else { 0 });
        if let Some(free) = facts.free_addresses
            && i64::from(free) < needed
        {
            let balancer = format!(", and a load balancer needs {FREE_FOR_A_BALANCER}");
            let balancer = if has_balancer { balancer.as_str() } else { "" };
            let text = format!("subnet {id} has {free} free addresses; {machines} machines need one{balancer}");
            report.add(&RANGE, id, text).about("free").may_be_own_if(facts.usable_addresses() >= Some(needed));
        }
    }
}
