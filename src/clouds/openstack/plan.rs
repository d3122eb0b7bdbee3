//! Turns the pools of an OpenStack install-config into machines.

use std::collections::BTreeSet;

use super::config::{PlatformConfig, PoolConfig};
use super::facts::{self, Facts};
use super::provider_spec::{DomainVolume, FailureDomain, Filter, Network, RootVolume, SecurityGroup, Spec, Subnet};
use super::rules::{addresses, control_plane_port, deprecated, install, pool, server_groups};
use super::{OpenStack, defaults};
use crate::finding::Report;
use crate::openshift::Role;
use crate::openshift::machine_api::SecretReference;
use crate::provider::quota::QuotaUse;
use crate::provider::{ControlPlanePlan, Install, MachinePool, Plan, PlannedMachineSet, Planner, ProviderSpec};
use crate::yaml::{Field, Flag, List, Text};

pub struct PoolPlanner<'a> {
    install: &'a Install<'a, OpenStack>,
    facts: &'a Facts,
    /// With its deprecated fields converted.
    platform: PlatformConfig,
    /// Those of the control-plane port that were found.
    subnets: Vec<&'a facts::Subnet>,
    makes_trunks: bool,
}

impl<'a> Planner<'a, OpenStack> for PoolPlanner<'a> {
    fn new(install: &'a Install<'a, OpenStack>, facts: &'a Facts, report: &mut Report) -> Self {
        let mut platform = deprecated::upconvert(install.platform, report);
        control_plane_port::require_uuids(&mut platform.control_plane_port, report);
        let subnets = install::check(install, &platform, facts, report);
        platform.default_machine_platform.value = pool::read_layer(&platform.default_machine_platform, report);
        let makes_trunks = install.release < defaults::NO_TRUNKS
            && report.optional_fact(facts.trunks.get(), "whether the machines' ports are trunks") == Some(&true);
        Self { install, facts, platform, subnets, makes_trunks }
    }

    fn control_plane(&mut self, pool: &MachinePool<OpenStack>, report: &mut Report) -> ControlPlanePlan<OpenStack> {
        let (template, mut domains) = self.read_pool(pool, report);
        let bootstrap = domains.first().map_or_else(|| template.clone(), |first| template.in_domain(first));
        if domains.iter().all(|domain| !domain.availability_zone.is_present() && !domain.root_volume.is_present()) {
            domains.clear();
        }
        ControlPlanePlan { template, domains, bootstrap }
    }

    fn machine_sets(&mut self, pool: &MachinePool<OpenStack>, report: &mut Report) -> Vec<PlannedMachineSet<Spec>> {
        let (template, domains) = self.read_pool(pool, report);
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
        report: &mut Report,
    ) -> Plan<OpenStack> {
        let masters = &self.install.config.control_plane.replicas;
        addresses::check_install(&self.platform, &self.subnets, masters, &sets, self.facts, report);
        server_groups::check_install(masters, &sets, self.facts, report);
        let mut quota_uses = self.quota_uses();
        quota_uses.push(server_groups::made_by_install(&sets));
        let mut creates = BTreeSet::from(["master", "worker", "nodes"].map(|name| self.install.name(name)));
        creates.insert(self.cluster_tag());
        if self.uploads_image() {
            creates.insert(self.install.name("rhcos"));
        }
        Plan { control_plane, sets, creates, quota_uses, lacks_boot_image: false }
    }
}

impl PoolPlanner<'_> {
    /// The template of its machines, and their failure domains.
    fn read_pool(&self, pool: &MachinePool<OpenStack>, report: &mut Report) -> (Spec, Vec<FailureDomain>) {
        let merged = pool::read_layer(&pool.platform, report).merged(&self.platform.default_machine_platform);
        pool::check_merged(&merged, &self.platform.default_machine_platform, report);
        (self.template(pool.role, &merged), failure_domains(&merged))
    }

    fn cluster_tag(&self) -> String {
        format!("openshiftClusterID={}", self.install.infra_id)
    }

    fn uploads_image(&self) -> bool {
        let image = &self.platform.cluster_os_image;
        image.is_empty() || image.starts_with('/') || install::image_url(image).is_some()
    }

    fn image(&self) -> Text {
        if self.uploads_image() {
            Text::derived(self.install.name("rhcos"))
        } else {
            self.platform.cluster_os_image.clone()
        }
    }

    fn template(&self, role: Role, pool: &PoolConfig) -> Spec {
        // The security group and the server group share a name.
        let group = self.install.name(role.base());
        let volume =
            RootVolume { source: self.image(), disk_size: pool.root_volume.size.clone(), ..RootVolume::default() };
        let first_fixed_ip = self.platform.control_plane_port.fixed_ips.first();
        let metadata = [("Name", group.as_str()), ("openshiftClusterID", self.install.infra_id)];
        Spec {
            api_version: Text::derived("machine.openshift.io/v1alpha1"),
            kind: Text::derived(Spec::KIND),
            clouds_secret: SecretReference::in_machine_api("openstack-cloud-credentials"),
            cloud_name: Text::derived("openstack"),
            flavor: pool.flavor.clone(),
            image: if pool.root_volume.is_absent() { self.image() } else { Text::derived("") },
            root_volume: pool.root_volume.with(volume),
            networks: self.networks(pool),
            primary_subnet: first_fixed_ip.map(|fixed_ip| fixed_ip.subnet.id.or_absent()).unwrap_or_default(),
            security_groups: security_groups(&group, pool),
            server_group_name: Text::derived(&group),
            server_metadata: Field::derived(metadata.map(|(key, value)| (key.to_owned(), Text::derived(value)))),
            trunk: Flag::derived(self.makes_trunks).or_absent(),
            config_drive: self.config_drive(),
            tags: List::of([self.cluster_tag()]),
            user_data_secret: SecretReference::local(format!("{}-user-data", role.base())),
            ..Spec::default()
        }
    }

    /// Without IPv4, a machine cannot reach the metadata service.
    fn config_drive(&self) -> Flag {
        if self.install.release < defaults::IPV6_ONLY {
            return Flag::default();
        }
        Flag::derived(install::is_ipv6_only(self.install.config))
    }

    fn networks(&self, pool: &PoolConfig) -> List<Network> {
        let mut networks = vec![self.machine_network()];
        for id in pool.additional_network_ids.iter() {
            networks.push(Network {
                uuid: id.clone(),
                no_allowed_address_pairs: Field::derived(true),
                ..Network::default()
            });
        }
        List::of(networks)
    }

    fn machine_network(&self) -> Network {
        let port = &self.platform.control_plane_port;
        let subnet = |filter: Field<Filter>| Subnet { filter, ..Subnet::default() };
        if port.is_absent() {
            let mut tagged = Filter { tags: Text::derived(self.cluster_tag()), ..Filter::default() };
            if self.install.release < defaults::SUBNET_BY_TAG_ALONE {
                tagged.name = Text::derived(self.install.name("nodes"));
            }
            return Network { subnets: List::of([subnet(Field::derived(tagged))]), ..Network::default() };
        }
        let mut network = port.network.to_filter();
        // Without a network, two subnets would make two ports.
        if port.network.is_blank()
            && port.fixed_ips.len() == 2
            && let Some(id) = self.subnets.first().map(|subnet| &subnet.network)
        {
            network = Field::derived(Filter { id: Text::derived(id), ..Filter::default() });
        }
        let subnets = List::of(port.fixed_ips.iter().map(|fixed_ip| subnet(fixed_ip.subnet.to_filter())));
        Network { filter: network, subnets, ..Network::default() }
    }

    /// The installer's own estimate, and the bootstrap's floating IP.
    fn quota_uses(&self) -> Vec<QuotaUse> {
        let creates_network = self.platform.control_plane_port.is_absent();
        let has_external_network = self.platform.external_network.is_non_empty();
        let amounts = [
            ("port", 4),
            ("security_group", 2),
            ("security_group_rule", 56),
            ("floatingip", i64::from(has_external_network)),
            ("network", i64::from(creates_network)),
            ("subnet", i64::from(creates_network)),
            ("router", i64::from(creates_network && has_external_network)),
        ];
        amounts.map(|(quota, amount)| QuotaUse::new(quota, amount)).into()
    }
}

fn security_groups(own_group: &str, pool: &PoolConfig) -> List<SecurityGroup> {
    let mut groups = vec![SecurityGroup { name: Text::derived(own_group), ..SecurityGroup::default() }];
    for id in pool.additional_security_group_ids.iter() {
        groups.push(SecurityGroup { uuid: id.clone(), ..SecurityGroup::default() });
    }
    List::of(groups)
}

/// The three lists are zipped, not multiplied. There is always at least one domain.
fn failure_domains(pool: &PoolConfig) -> Vec<FailureDomain> {
    let volume = &pool.root_volume;
    let count = pool.zones.len().max(volume.zones.len()).max(volume.types.len()).max(1);
    let mut domains = Vec::new();
    for index in 0..count {
        let mut domain =
            FailureDomain { availability_zone: nth_or_first(&pool.zones, index), ..FailureDomain::default() };
        if volume.is_present() {
            domain.root_volume = Field::derived(DomainVolume {
                availability_zone: nth_or_first(&volume.zones, index),
                volume_type: nth_or_first(&volume.types, index),
            });
        }
        domains.push(domain);
    }
    domains
}

/// A list of one applies to every domain.
fn nth_or_first(list: &List<String>, index: usize) -> Text {
    list.get(index).or(list.first()).map(Text::or_absent).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clouds::openstack::config;

    fn list(names: &[&str]) -> List<String> {
        List::of(names.iter().map(|name| name.to_string()))
    }

    /// Each domain as `compute zone/volume zone/volume type`.
    fn zipped(zones: &[&str], volume_zones: &[&str], types: &[&str]) -> Vec<String> {
        let volume = config::RootVolume { zones: list(volume_zones), types: list(types), ..Default::default() };
        let mut pool = PoolConfig::default();
        pool.zones = list(zones);
        pool.root_volume = Field::derived(volume);
        let describe = |domain: &FailureDomain| {
            let volume = &domain.root_volume;
            [&domain.availability_zone, &volume.availability_zone, &volume.volume_type]
                .map(|text| text.as_str())
                .join("/")
        };
        failure_domains(&pool).iter().map(describe).collect()
    }

    #[test]
    fn lists_are_zipped_by_position() {
        assert_eq!(zipped(&["a", "b"], &["va", "vb"], &["fast", "slow"]), ["a/va/fast", "b/vb/slow"]);
    }

    #[test]
    fn a_list_of_one_applies_to_every_domain() {
        assert_eq!(zipped(&["a", "b"], &["nova"], &["fast"]), ["a/nova/fast", "b/nova/fast"]);
    }

    #[test]
    fn volume_types_alone_make_domains() {
        assert_eq!(zipped(&[], &[], &["fast", "slow"]), ["//fast", "//slow"]);
    }

    #[test]
    fn a_pool_without_zones_or_a_volume_has_one_empty_domain() {
        let domains = failure_domains(&PoolConfig::default());
        assert_eq!(domains.len(), 1);
        assert!(domains[0].availability_zone.is_absent() && domains[0].root_volume.is_absent());
    }
}
