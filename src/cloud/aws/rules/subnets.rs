//! The existing subnets that an install-config lists, and what each will be used for.

use std::collections::BTreeSet;

use super::network::SUBNET_NOT_FOUND;
use crate::cloud::aws::config::{self, Use};
use crate::cloud::aws::facts::{Facts, RouteTable, Subnet, Tags};
use crate::cloud::aws::{Aws, defaults};
use crate::finding::{Report, rules, suggest};
use crate::install_config::rules::{CONFLICT, check_in_machine_network};
use crate::machine_api::rules::machine::check_unique;
use crate::plan::{Install, Plan, Role};
use crate::source::{List, Text};

rules! {
    LAYOUT = Error "aws-subnet-layout" {
        finds: "Existing subnets that do not make a cluster: several VPCs, no private one, two of a kind in a zone, a missing public one, or roles that do not fit.",
        breaks: "The installer refuses them.",
        fix: "List one private subnet for each zone, and a public one beside it unless `publish` is Internal.",
    }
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

const CLUSTER_TAG: &str = "kubernetes.io/cluster/";

pub enum Network<'f> {
    /// The installer will create a VPC.
    Created,
    Existing(Existing<'f>),
    /// The subnets are wrong or could not be read, so nothing can be placed in them.
    Unknown,
}

pub struct Existing<'f> {
    subnets: Vec<Listed<'f>>,
    has_roles: bool,
    external: bool,
}

pub struct Listed<'f> {
    pub id: Text,
    pub facts: &'f Subnet,
    pub public: bool,
    edge: bool,
    written: config::Subnet,
}

impl<'f> Existing<'f> {
    /// The subnets with this role, or that the installer takes for it when there are no roles.
    pub fn with_use(&self, role: Use) -> impl Iterator<Item = &Listed<'f>> {
        self.subnets.iter().filter(move |it| match role {
            _ if self.has_roles => it.written.has(role),
            Use::EdgeNode => it.edge,
            other => !it.edge && Some(it.public) == self.must_be_public(other).or(Some(false)),
        })
    }

    fn must_be_public(&self, role: Use) -> Option<bool> {
        match role {
            Use::ClusterNode | Use::ControlPlaneInternalLB => Some(false),
            Use::ControlPlaneExternalLB => Some(true),
            Use::IngressControllerLB => Some(self.external),
            Use::BootstrapNode => self.external.then_some(true),
            Use::EdgeNode => None,
        }
    }

    pub fn node_subnets(&self, role: Role) -> impl Iterator<Item = &Listed<'f>> {
        self.with_use(if role == Role::Edge { Use::EdgeNode } else { Use::ClusterNode })
    }

    pub fn node_subnet(&self, role: Role, zone: &str) -> Option<&Listed<'f>> {
        self.node_subnets(role).find(|subnet| subnet.facts.zone == zone)
    }

    fn zones(&self, role: Use) -> BTreeSet<&str> {
        self.with_use(role).map(|subnet| subnet.facts.zone.as_str()).collect()
    }
}

pub fn check<'f>(install: &Install, facts: &'f Facts, report: &mut Report) -> Network<'f> {
    let list = written(install, report);
    if list.is_blank() {
        return Network::Created;
    }
    let roles_valid = check_roles(&list, install.config.is_external(), report);
    let Some(existing) = resolve(install, &list, facts, report).filter(|_| roles_valid) else {
        return Network::Unknown;
    };
    check_ranges(install, &existing, report);
    check_owners(install, &existing, &list, facts, report);
    if check_layout(&existing, &list, report) { Network::Existing(existing) } else { Network::Unknown }
}

fn written(install: &Install, report: &mut Report) -> List<config::Subnet> {
    let (new, old) = (&install.config.platform.aws.vpc.subnets, &install.config.platform.aws.subnets);
    install.require_release(defaults::SUBNET_ROLES, new, report);
    if new.is_given() && old.is_given() {
        report
            .add(&CONFLICT, old, "cannot stand beside `vpc.subnets`, which replaces it")
            .related(new, "the newer field");
    }
    let mut list = new.clone();
    list.inherit(
        &old.with(old.iter().map(|id| id.with(config::Subnet { id: id.clone(), ..Default::default() })).collect()),
    );
    list.iter().for_each(|subnet| _ = report.require(&subnet.id));
    check_unique(list.iter().map(|subnet| &subnet.id), report);
    list
}

fn check_roles(list: &List<config::Subnet>, external: bool, report: &mut Report) -> bool {
    if list.iter().all(|subnet| subnet.roles.is_empty()) || report.has_errors_at(list) {
        return !report.has_errors_at(list);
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
            .for_each(|(_, text)| _ = report.add(&LAYOUT, &subnet.roles, text));
    }
    let needed = [Use::ClusterNode, Use::BootstrapNode, Use::IngressControllerLB, Use::ControlPlaneInternalLB];
    let needed = needed.into_iter().chain(external.then_some(Use::ControlPlaneExternalLB));
    let missing: Vec<String> =
        needed.filter(|role| !list.iter().any(|it| it.has(*role))).map(|role| format!("{role:?}")).collect();
    if !missing.is_empty() {
        report.add(&LAYOUT, list, format!("no subnet has the role {}", suggest::list(missing)));
    }
    !report.has_errors_at(list)
}

fn resolve<'f>(
    install: &Install,
    list: &List<config::Subnet>,
    facts: &'f Facts,
    report: &mut Report,
) -> Option<Existing<'f>> {
    let (tables, zones) = (facts.route_tables.get(), facts.zones.get());
    facts.vpcs.want();
    let mut subnets = Vec::new();
    for written in list.iter().filter(|subnet| subnet.id.is_given()) {
        let id = &written.id;
        let Some(all) = report.need(facts.subnets.get(), "subnet", id) else { continue };
        let Some(found) = all.iter().find(|subnet| subnet.id == id.value) else {
            report.not_found(&SUBNET_NOT_FOUND, "subnet", id, all.iter().map(|subnet| subnet.id.as_str()));
            continue;
        };
        let Some((tables, zones)) =
            report.need(tables.and_then(|tables| Ok((tables, zones?))), "the routes and zone of subnet", id)
        else {
            continue;
        };
        let edge = zones.iter().any(|zone| zone.name == found.zone && zone.is_edge());
        subnets.push(Listed {
            id: id.clone(),
            facts: found,
            public: is_public(found, tables),
            edge,
            written: written.value.clone(),
        });
    }
    let has_roles = list.iter().any(|subnet| !subnet.roles.is_empty());
    (!list.is_empty() && subnets.len() == list.len()).then_some(Existing {
        subnets,
        has_roles,
        external: install.config.is_external(),
    })
}

pub fn is_public(subnet: &Subnet, tables: &[RouteTable]) -> bool {
    let own = tables.iter().find(|table| table.subnets.contains(&subnet.id));
    own.or_else(|| tables.iter().find(|table| table.main && table.vpc == subnet.vpc)).is_some_and(|table| table.public)
}

/// Returns whether machines can be placed.
fn check_layout(existing: &Existing, list: &List<config::Subnet>, report: &mut Report) -> bool {
    let subnets = &existing.subnets;
    if let Some(stray) = subnets.iter().find(|it| it.facts.vpc != subnets[0].facts.vpc) {
        let text = format!(
            "subnet {} is in {}, but the first is in another VPC, {}",
            stray.id, stray.facts.vpc, subnets[0].facts.vpc
        );
        report.add(&LAYOUT, &stray.id, text).related(&subnets[0].id, "the first subnet");
        return false;
    }
    let nodes = existing.zones(Use::ClusterNode);
    if nodes.is_empty() {
        report.add(&LAYOUT, list, "has no private subnet for the nodes");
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
                report.add(&LAYOUT, id, format!("subnet {id} in {zone} cannot be {role:?}: EdgeNode is for edge zones, and they take no other role"));
            } else if existing.must_be_public(role).is_some_and(|public| public != subnet.public) {
                let (is, needs) = if subnet.public { ("public", "private") } else { ("private", "public") };
                report.add(&LAYOUT, id, format!("subnet {id} is {is}, and the role {role:?} needs a {needs} one"));
            }
        }
        let own = existing.zones(role);
        let balances = !matches!(role, Use::ClusterNode | Use::EdgeNode | Use::BootstrapNode)
            && (existing.external || role != Use::ControlPlaneExternalLB);
        if balances && !nodes.is_subset(&own) {
            let kind = if existing.has_roles { format!("{role:?}") } else { "public".into() };
            let text =
                format!("has no {kind} subnet in {}, where there are nodes", suggest::list(nodes.difference(&own)));
            report
                .add(&LAYOUT, list, text)
                .about(kind)
                .help("add one in each zone; `publish: Internal` needs no public ones");
        } else if balances && existing.has_roles && nodes != own {
            report
                .add(
                    &LAYOUT,
                    list,
                    format!(
                        "has a {role:?} subnet in {}, where there are no nodes",
                        suggest::list(own.difference(&nodes))
                    ),
                )
                .about(format!("{role:?}"));
        }
    }
    true
}

fn check_ranges(install: &Install, existing: &Existing, report: &mut Report) {
    let dual_stack = install.config.platform.aws.ip_family.starts_with("DualStack");
    for Listed { id, facts, .. } in existing.subnets.iter().filter(|subnet| !subnet.edge) {
        if let Some(cidr) = facts.cidr {
            check_in_machine_network(&RANGE, install.config, id, cidr, report);
        }
        if dual_stack && !facts.ipv6 {
            report.add(&RANGE, id, format!("subnet {id} has no IPv6 range, and the cluster is dual-stack"));
        }
    }
}

fn check_owners(
    install: &Install,
    existing: &Existing,
    list: &List<config::Subnet>,
    facts: &Facts,
    report: &mut Report,
) {
    let Some(first) = existing.subnets.first() else { return };
    let vpc = &first.facts.vpc;
    let owner = |tags: &Tags| {
        tags.iter()
            .find(|(key, value)| key.starts_with(CLUSTER_TAG) && *value == "owned")
            .map(|(key, _)| key[CLUSTER_TAG.len()..].to_owned())
    };
    // Earlier installers go ahead.
    let tolerated = install.release < defaults::OWNED_VPC_REFUSED;
    let vpcs = report.consult(facts.vpcs.get(), format_args!("the owner of {vpc}"));
    if let Some(cluster) = vpcs.and_then(|vpcs| owner(vpcs.get(vpc)?)) {
        report.add(&OWNED, list, format!("their VPC, {vpc}, is owned by cluster {cluster:?}")).warning_if(tolerated);
        return;
    }
    for subnet in &existing.subnets {
        if let Some(cluster) = owner(&subnet.facts.tags) {
            report
                .add(&OWNED, &subnet.id, format!("subnet {} is owned by cluster {cluster:?}", subnet.id))
                .warning_if(tolerated);
        }
    }
    let others = facts
        .subnets
        .peek()
        .into_iter()
        .flatten()
        .filter(|it| it.vpc == *vpc && !list.iter().any(|own| own.id.value == it.id));
    let untagged: Vec<&String> =
        others.filter(|it| !it.tags.keys().any(|key| key.starts_with(CLUSTER_TAG))).map(|it| &it.id).collect();
    if !untagged.is_empty() && !existing.has_roles && install.release >= defaults::SUBNET_ROLES {
        let text = format!("the VPC also has {}, without a {CLUSTER_TAG} tag", suggest::list(untagged));
        report
            .add(&OWNED, list, text)
            .help("tag them kubernetes.io/cluster/unmanaged=true, or give the listed subnets roles");
    }
}

pub fn check_free_addresses(install: &Install, network: &Network, plan: &Plan<Aws>, report: &mut Report) {
    let Network::Existing(existing) = network else { return };
    let masters = plan.master_variants();
    let control_plane = masters
        .iter()
        .cycle()
        .take(install.config.control_plane.replicas.clamp(0, 5) as usize)
        .chain([&plan.bootstrap]);
    let machines: Vec<_> = control_plane
        .map(|spec| (spec, 1))
        .chain(plan.sets.iter().map(|set| (&set.spec, set.replicas.value)))
        .collect();
    for Listed { id, facts, .. } in &existing.subnets {
        let needed: i64 = machines.iter().filter(|(spec, _)| spec.subnet.id == *id).map(|(_, count)| count).sum();
        if let Some(free) = facts.free_addresses.filter(|free| i64::from(*free) < needed) {
            report
                .add(&RANGE, id, format!("subnet {id} has {free} free addresses, and {needed} machines need one"))
                .about("free");
        }
    }
}
