//! The existing subnets that an install-config lists, and what each will be used for.

use std::collections::BTreeSet;

use super::layout::{check_layout, check_roles};
use super::network::SUBNET_NOT_FOUND;
use crate::clouds::aws::config::{self, Use};
use crate::clouds::aws::facts::{Facts, RouteTable, Subnet, Tags};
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

const CLUSTER_TAG: &str = "kubernetes.io/cluster/";

pub enum Network<'f> {
    /// The installer will create a VPC.
    Created,
    Existing(Existing<'f>),
    /// The subnets are wrong or could not be read, so nothing can be placed in them.
    Unknown,
}

pub struct Existing<'f> {
    pub subnets: Vec<Listed<'f>>,
    pub has_roles: bool,
    pub external: bool,
}

pub struct Listed<'f> {
    pub id: Text,
    pub facts: &'f Subnet,
    pub public: bool,
    pub edge: bool,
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

    pub fn must_be_public(&self, role: Use) -> Option<bool> {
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

    pub fn zones(&self, role: Use) -> BTreeSet<&str> {
        self.with_use(role).map(|subnet| subnet.facts.zone.as_str()).collect()
    }
}

pub fn check<'f>(install: &Install<Aws>, facts: &'f Facts, report: &mut Report) -> Network<'f> {
    let list = written(install, report);
    if list.is_blank() {
        return Network::Created;
    }
    let roles_valid = check_roles(&list, install.config.is_external(), report);
    let found = find(&list, facts, report);
    check_ranges(install, &found, report);
    check_owners(install, &found, &list, facts, report);
    match classify(install, &found, facts, report) {
        Some(existing) if roles_valid && found.len() == list.len() && check_layout(&existing, &list, report) => {
            Network::Existing(existing)
        }
        _ => Network::Unknown,
    }
}

fn written(install: &Install<Aws>, report: &mut Report) -> List<config::Subnet> {
    let (new, old) = (&install.platform.vpc.subnets, &install.platform.subnets);
    install.require_release(defaults::SUBNET_ROLES, new, report);
    if new.is_non_empty() && old.is_non_empty() {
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

/// A listed subnet, and what the cloud says of it.
type Found<'l, 'f> = (&'l config::Subnet, &'f Subnet);

fn find<'l, 'f>(list: &'l List<config::Subnet>, facts: &'f Facts, report: &mut Report) -> Vec<Found<'l, 'f>> {
    facts.route_tables.want();
    facts.vpcs.want();
    let mut found = Vec::new();
    for written in list.iter().filter(|subnet| subnet.id.is_non_empty()) {
        let Some(all) = report.require_fact(facts.subnets.get(), "subnet", &written.id) else { continue };
        match all.iter().find(|subnet| subnet.id == written.id.value) {
            Some(subnet) => found.push((&written.value, subnet)),
            None => _ = report.not_found(&SUBNET_NOT_FOUND, "subnet", &written.id, all.iter().map(|it| it.id.as_str())),
        }
    }
    found
}

fn classify<'f>(
    install: &Install<Aws>,
    found: &[Found<'_, 'f>],
    facts: &'f Facts,
    report: &mut Report,
) -> Option<Existing<'f>> {
    let known = facts.route_tables.get().and_then(|tables| Ok((tables, facts.zones.get()?)));
    let (tables, zones) = report.require_fact(known, "the routes and zone of subnet", &found.first()?.0.id)?;
    let listed = |(written, subnet): &Found<'_, 'f>| Listed {
        id: written.id.clone(),
        facts: subnet,
        public: is_public(subnet, tables),
        edge: zones.iter().any(|zone| zone.name == subnet.zone && zone.is_edge()),
        written: (*written).clone(),
    };
    Some(Existing {
        subnets: found.iter().map(listed).collect(),
        has_roles: found.iter().any(|(written, _)| !written.roles.is_empty()),
        external: install.config.is_external(),
    })
}

pub fn is_public(subnet: &Subnet, tables: &[RouteTable]) -> bool {
    let own = tables.iter().find(|table| table.subnets.contains(&subnet.id));
    own.or_else(|| tables.iter().find(|table| table.main && table.vpc == subnet.vpc)).is_some_and(|table| table.public)
}

fn check_ranges(install: &Install<Aws>, found: &[Found], report: &mut Report) {
    let platform = install.platform;
    let dual_stack = platform.ip_family.starts_with("DualStack");
    // Edge subnets are exempt. Only their zones have more than one letter after the region's name.
    for (config::Subnet { id, .. }, facts) in found.iter().filter(|(_, it)| it.zone.len() <= platform.region.len() + 1)
    {
        if let Some(cidr) = facts.cidr {
            check_in_machine_network(&RANGE, install.config, id, cidr, report);
        }
        if dual_stack && !facts.ipv6 {
            report
                .add(&RANGE, id, format!("subnet {id} has no IPv6 range, and the cluster is dual-stack"))
                .about("ipv6");
        }
    }
}

fn check_owners(
    install: &Install<Aws>,
    found: &[Found],
    list: &List<config::Subnet>,
    facts: &Facts,
    report: &mut Report,
) {
    let Some((_, Subnet { vpc, .. })) = found.first() else { return };
    let owner = |tags: &Tags| {
        tags.iter()
            .find(|(key, value)| key.starts_with(CLUSTER_TAG) && *value == "owned")
            .map(|(key, _)| key[CLUSTER_TAG.len()..].to_owned())
    };
    // Earlier installers go ahead.
    let tolerated = install.release < defaults::OWNED_VPC_REFUSED;
    let vpcs = report.optional_fact(facts.vpcs.get(), format_args!("the owner of {vpc}"));
    if let Some(cluster) = vpcs.and_then(|vpcs| owner(vpcs.get(vpc)?)) {
        report.add(&OWNED, list, format!("their VPC, {vpc}, is owned by cluster {cluster:?}")).warning_if(tolerated);
    } else {
        for (config::Subnet { id, .. }, subnet) in found {
            if let Some(cluster) = owner(&subnet.tags) {
                report.add(&OWNED, id, format!("subnet {id} is owned by cluster {cluster:?}")).warning_if(tolerated);
            }
        }
    }
    // The subnet that a wrong id was meant for would look like a stranger.
    if found.len() < list.len()
        || list.iter().any(|it| !it.roles.is_empty())
        || install.release < defaults::SUBNET_ROLES
    {
        return;
    }
    let others = facts
        .subnets
        .peek()
        .into_iter()
        .flatten()
        .filter(|it| it.vpc == *vpc && !list.iter().any(|own| own.id.value == it.id));
    let untagged: Vec<&String> =
        others.filter(|it| !it.tags.keys().any(|key| key.starts_with(CLUSTER_TAG))).map(|it| &it.id).collect();
    if !untagged.is_empty() {
        let text = format!("the VPC also has {}, without a {CLUSTER_TAG} tag", suggest::list(untagged));
        report
            .add(&OWNED, list, text)
            .about("untagged")
            .help("tag them kubernetes.io/cluster/unmanaged=true, or give the listed subnets roles");
    }
}

pub fn check_free_addresses(install: &Install<Aws>, network: &Network, plan: &Plan<Aws>, report: &mut Report) {
    let Network::Existing(existing) = network else { return };
    let masters = plan.control_plane.specs_by_domain();
    let replicas = install.config.control_plane.replicas.value;
    let control_plane = masters.iter().enumerate().map(|(index, spec)| (spec, share(replicas, index, masters.len())));
    let compute = plan.sets.iter().map(|set| (&set.spec, set.replicas.value));
    let machines: Vec<_> = control_plane.chain([(&plan.control_plane.bootstrap, 1)]).chain(compute).collect();
    for Listed { id, facts, .. } in &existing.subnets {
        let own = machines.iter().filter(|(spec, _)| spec.subnet.id == *id);
        let needed = own.map(|(_, count)| *count).fold(0, i64::saturating_add);
        if let Some(free) = facts.free_addresses.filter(|free| i64::from(*free) < needed) {
            report
                .add(&RANGE, id, format!("subnet {id} has {free} free addresses, and {needed} machines need one"))
                .about("free");
        }
    }
}
