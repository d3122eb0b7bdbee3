//! Turns the pools of an OpenStack install-config into machines.

use std::collections::BTreeSet;

use super::OpenStack;
use super::config::{IdOrName, PlatformConfig, PoolConfig};
use super::facts::Facts;
use super::provider_spec::{DomainVolume, FailureDomain, Filter, Network, RootVolume, SecurityGroup, Spec, Subnet};
use super::rules::{install, pool};
use crate::finding::Report;
use crate::openshift::Role;
use crate::openshift::machine_api::SecretReference;
use crate::provider::quota::QuotaUse;
use crate::provider::{ControlPlanePlan, Install, MachinePool, Plan, PlannedMachineSet, Planner, ProviderSpec};
use crate::yaml::{Field, List, Text};

pub struct PoolPlanner<'a> {
    install: &'a Install<'a, OpenStack>,
    /// With its deprecated fields converted.
    platform: PlatformConfig,
    /// The network of the control-plane port's first subnet, where the cloud has told.
    subnets_network: Option<String>,
}

impl<'a> Planner<'a, OpenStack> for PoolPlanner<'a> {
    fn new(install: &'a Install<'a, OpenStack>, facts: &'a Facts, report: &mut Report) -> Self {
        let mut platform = install::upconvert(install.platform, report);
        let subnets_network = install::check(install, &platform, facts, report);
        platform.default_machine_platform.value = pool::read_layer(&platform.default_machine_platform, report);
        Self { install, platform, subnets_network }
    }

    fn control_plane(&mut self, pool: &MachinePool<OpenStack>, report: &mut Report) -> ControlPlanePlan<OpenStack> {
        let (template, mut domains) = self.pool(pool, report);
        let bootstrap = domains.first().map_or_else(|| template.clone(), |first| template.in_domain(first));
        if domains.iter().all(|domain| !domain.availability_zone.is_present() && !domain.root_volume.is_present()) {
            domains.clear();
        }
        ControlPlanePlan { template, domains, bootstrap }
    }

    fn machine_sets(&mut self, pool: &MachinePool<OpenStack>, report: &mut Report) -> Vec<PlannedMachineSet<Spec>> {
        let (template, domains) = self.pool(pool, report);
        let mut named_specs = Vec::new();
        for (index, domain) in domains.iter().enumerate() {
            let mut spec = template.in_domain(domain);
            if let Some(zone) = domain.availability_zone.if_non_empty() {
                spec.server_group_name = Text::derived(self.install.name(format_args!("worker-{}", zone.value)));
            }
            named_specs.push((self.install.name(format_args!("{}-{index}", pool.name)), spec));
        }
        PlannedMachineSet::spread(pool.role, &pool.replicas, named_specs)
    }

    fn finish(
        self,
        control_plane: ControlPlanePlan<OpenStack>,
        sets: Vec<PlannedMachineSet<Spec>>,
        _: &mut Report,
    ) -> Plan<OpenStack> {
        let mut creates = BTreeSet::from(["master", "worker", "nodes"].map(|name| self.install.name(name)));
        creates.insert(self.cluster_tag());
        if self.uploads_image() {
            creates.insert(self.install.name("rhcos"));
        }
        Plan { control_plane, sets, creates, quota_uses: self.quota_uses(), lacks_boot_image: false }
    }
}

impl PoolPlanner<'_> {
    fn pool(&self, pool: &MachinePool<OpenStack>, report: &mut Report) -> (Spec, Vec<FailureDomain>) {
        let merged = pool::read_layer(&pool.platform, report).merged(&self.platform.default_machine_platform);
        pool::check_merged(&merged, &self.platform.default_machine_platform, report);
        (self.template(pool.role, &merged), domains(&merged))
    }

    fn cluster_tag(&self) -> String {
        format!("openshiftClusterID={}", self.install.infra_id)
    }

    fn uploads_image(&self) -> bool {
        let image = &self.platform.cluster_os_image;
        image.is_empty() || image.starts_with('/') || url::Url::parse(image).is_ok_and(|url| !url.cannot_be_a_base())
    }

    fn template(&self, role: Role, pool: &PoolConfig) -> Spec {
        let (install, port) = (self.install, &self.platform.control_plane_port);
        let group = install.name(role.base());
        let image = if self.uploads_image() {
            Text::derived(install.name("rhcos"))
        } else {
            self.platform.cluster_os_image.clone()
        };
        let volume =
            RootVolume { source: image.clone(), disk_size: pool.root_volume.size.clone(), ..RootVolume::default() };
        let extra_networks = pool.additional_network_ids.iter().map(|id| Network {
            uuid: id.clone(),
            no_allowed_address_pairs: Field::derived(true),
            ..Network::default()
        });
        let own_group = SecurityGroup { name: Text::derived(&group), ..SecurityGroup::default() };
        let extra_groups = pool
            .additional_security_group_ids
            .iter()
            .map(|id| SecurityGroup { uuid: id.clone(), ..SecurityGroup::default() });
        let metadata = [("Name", group.as_str()), ("openshiftClusterID", install.infra_id)];
        let ipv6_only = matches!(install.config.machine_networks().as_slice(), [only] if only.addr().is_ipv6());
        Spec {
            api_version: Text::derived("machine.openshift.io/v1alpha1"),
            kind: Text::derived(Spec::KIND),
            clouds_secret: SecretReference::in_machine_api("openstack-cloud-credentials"),
            cloud_name: Text::derived("openstack"),
            flavor: pool.flavor.clone(),
            image: if pool.root_volume.is_absent() { image } else { Text::derived("") },
            root_volume: pool.root_volume.with(volume),
            networks: List::of(std::iter::once(self.machine_network()).chain(extra_networks)),
            primary_subnet: port.fixed_ips.first().map(|first| first.subnet.id.or_absent()).unwrap_or_default(),
            security_groups: List::of(std::iter::once(own_group).chain(extra_groups)),
            server_group_name: Text::derived(&group),
            server_metadata: Field::derived(metadata.map(|(key, value)| (key.to_owned(), Text::derived(value)))),
            config_drive: Field::derived(ipv6_only),
            tags: List::of([self.cluster_tag()]),
            user_data_secret: SecretReference::local(format!("{}-user-data", role.base())),
            ..Spec::default()
        }
    }

    fn machine_network(&self) -> Network {
        let port = &self.platform.control_plane_port;
        let subnet = |filter: Field<Filter>| Subnet { filter, ..Subnet::default() };
        if port.is_absent() {
            let tagged = Filter { tags: Text::derived(self.cluster_tag()), ..Filter::default() };
            return Network { subnets: List::of([subnet(Field::derived(tagged))]), ..Network::default() };
        }
        let mut network = filter(&port.network);
        // Without a network, two subnets would make two ports.
        if let (Some(id), true, 2) = (&self.subnets_network, port.network.is_blank(), port.fixed_ips.len()) {
            network = Field::derived(Filter { id: Text::derived(id), ..Filter::default() });
        }
        let subnets = List::of(port.fixed_ips.iter().map(|fixed| subnet(filter(&fixed.subnet))));
        Network { filter: network, subnets, ..Network::default() }
    }

    /// The installer's own estimate, and the bootstrap's floating IP.
    fn quota_uses(&self) -> Vec<QuotaUse> {
        let platform = &self.platform;
        let (own_network, external) =
            (platform.control_plane_port.is_absent(), platform.external_network.is_non_empty());
        let amounts = [
            ("port", 4),
            ("security_group", 2),
            ("security_group_rule", 56),
            ("floatingip", i64::from(external)),
            ("network", i64::from(own_network)),
            ("subnet", i64::from(own_network)),
            ("router", i64::from(own_network && external)),
        ];
        amounts.map(|(quota, amount)| QuotaUse::new(quota, amount)).into()
    }
}

pub fn filter(reference: &Field<IdOrName>) -> Field<Filter> {
    reference.with(Filter { id: reference.id.or_absent(), name: reference.name.or_absent(), ..Filter::default() })
}

/// The three lists are zipped, not multiplied. A list of one applies to every domain.
fn domains(pool: &PoolConfig) -> Vec<FailureDomain> {
    let volume = &pool.root_volume;
    let count = [&pool.zones, &volume.zones, &volume.types].iter().map(|list| list.len()).fold(1, usize::max);
    let nth =
        |list: &List<String>, index: usize| list.get(index).or(list.first()).map(Text::or_absent).unwrap_or_default();
    let domain = |index: usize| FailureDomain {
        availability_zone: nth(&pool.zones, index),
        root_volume: match volume.if_present() {
            Some(_) => Field::derived(DomainVolume {
                availability_zone: nth(&volume.zones, index),
                volume_type: nth(&volume.types, index),
            }),
            None => Field::default(),
        },
    };
    (0..count).map(domain).collect()
}
