//! Turns the pools of an OpenStack install-config into machines.

use super::config::{IdOrName, PlatformConfig, PoolConfig};
use super::facts::Facts;
use super::provider_spec::{Domain, DomainVolume, Filter, Network, RootVolume, SecurityGroup, Spec, Subnet};
use super::rules::{install, pool};
use super::{Cloud, OpenStack};
use crate::finding::Report;
use crate::install_config::Pool;
use crate::machine_api::SecretReference;
use crate::plan::quota::Charge;
use crate::plan::{Install, Plan, Role, Set};
use crate::source::{Field, List, Text};

pub fn plan(install: &Install, facts: &Facts, report: &mut Report) -> Plan<OpenStack> {
    let config = install.config;
    let mut platform = install::upconvert(&config.platform.openstack, report);
    let subnets_network = install::check(install, &platform, facts, report);
    platform.default_machine_platform.value = pool::read_layer(&platform.default_machine_platform, report);
    let planner = Planner { install, platform: &platform, subnets_network };

    let (template, domains) = planner.pool(&config.control_plane, report);
    let mut sets = Vec::new();
    for pool in config.compute_pools() {
        let (template, domains) = planner.pool(pool, report);
        for (index, domain) in domains.iter().enumerate() {
            let mut spec = domain.inject(&template);
            if let Some(zone) = domain.availability_zone.given() {
                spec.server_group_name = Text::derived(install.name(format_args!("worker-{}", zone.value)));
            }
            let name = install.name(format_args!("{}-{index}", pool.name.value));
            sets.push(Set::new(name, pool.role(), &pool.replicas, (index, domains.len()), spec));
        }
    }
    let bootstrap = domains.first().map_or_else(|| template.clone(), |first| first.inject(&template));
    let is_empty = |domain: &Domain| !domain.availability_zone.is_set() && !domain.root_volume.is_set();
    let domains = if domains.iter().all(is_empty) { Vec::new() } else { domains };
    let mut creates: std::collections::BTreeSet<_> =
        ["master", "worker", "nodes"].map(|name| install.name(name)).into();
    creates.insert(planner.cluster_tag());
    creates.extend(planner.uploads_image().then(|| install.name("rhcos")));
    Plan { template, domains, bootstrap, sets, creates, charges: planner.charges(), lacks_boot_image: false }
}

struct Planner<'a> {
    install: &'a Install<'a>,
    platform: &'a PlatformConfig,
    /// The network of the control-plane port's first subnet, where the cloud has told.
    subnets_network: Option<String>,
}

impl Planner<'_> {
    fn pool(&self, pool: &Pool, report: &mut Report) -> (Spec, Vec<Domain>) {
        let merged = pool::read_layer(&pool.platform.openstack, report).merged(&self.platform.default_machine_platform);
        pool::check_merged(&merged, &self.platform.default_machine_platform, report);
        (self.template(pool.role(), &merged), domains(&merged))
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
            kind: Text::derived(OpenStack::SPEC_KIND),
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
    fn charges(&self) -> Vec<Charge> {
        let platform = self.platform;
        let (own_network, external) = (platform.control_plane_port.is_absent(), platform.external_network.is_given());
        let amounts = [
            ("port", 4),
            ("security_group", 2),
            ("security_group_rule", 56),
            ("floatingip", i64::from(external)),
            ("network", i64::from(own_network)),
            ("subnet", i64::from(own_network)),
            ("router", i64::from(own_network && external)),
        ];
        amounts.map(|(quota, amount)| Charge::new(quota, amount)).into()
    }
}

pub fn filter(reference: &Field<IdOrName>) -> Field<Filter> {
    reference.with(Filter { id: reference.id.or_absent(), name: reference.name.or_absent(), ..Filter::default() })
}

/// The three lists are zipped, not multiplied. A list of one applies to every domain.
fn domains(pool: &PoolConfig) -> Vec<Domain> {
    let volume = &pool.root_volume;
    let count = [&pool.zones, &volume.zones, &volume.types].iter().map(|list| list.len()).fold(1, usize::max);
    let nth =
        |list: &List<String>, index: usize| list.get(index).or(list.first()).map(Text::or_absent).unwrap_or_default();
    let domain = |index: usize| Domain {
        availability_zone: nth(&pool.zones, index),
        root_volume: match volume.set() {
            Some(_) => Field::derived(DomainVolume {
                availability_zone: nth(&volume.zones, index),
                volume_type: nth(&volume.types, index),
            }),
            None => Field::default(),
        },
    };
    (0..count).map(domain).collect()
}
