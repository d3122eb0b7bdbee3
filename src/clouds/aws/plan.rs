//! Turns the pools of an AWS install-config into machines.

use std::collections::{BTreeMap, BTreeSet};

use super::config::PoolConfig;
use super::facts::Facts;
use super::placement::Placer;
use super::provider_spec::{
    BlockDevice, DedicatedHost, Ebs, FailureDomain, HostPlacement, LoadBalancer, LoadBalancerKind, Placement,
    Reference, Spec, Tag, Tenancy,
};
use super::rules::compute::{check_region, offered_zones};
use super::rules::subnets::{self, Network};
use super::rules::{install, pool};
use super::{Aws, defaults};
use crate::finding::Report;
use crate::openshift::Role;
use crate::openshift::install_config::Architecture;
use crate::openshift::machine_api::SecretReference;
use crate::provider::{ControlPlanePlan, Install, MachinePool, Plan, PlannedMachineSet, Planner, ProviderSpec};
use crate::yaml::{Field, Int, List, Text};

pub struct PoolPlanner<'a> {
    placer: Placer<'a>,
    /// `defaultMachinePlatform`.
    defaults: PoolConfig,
    creates: BTreeSet<String>,
    lacks_boot_image: bool,
}

impl<'a> Planner<'a, Aws> for PoolPlanner<'a> {
    fn new(install: &'a Install<'a, Aws>, facts: &'a Facts, report: &mut Report) -> Self {
        let platform = install::check(install, report);
        let region_exists = check_region(&platform.region, facts, report);
        let network = if region_exists { subnets::check(install, facts, report) } else { Network::Unknown };
        Self {
            placer: Placer { install, network, facts },
            defaults: platform.default_machine_platform.value,
            creates: BTreeSet::new(),
            lacks_boot_image: false,
        }
    }

    fn control_plane(&mut self, pool: &MachinePool<Aws>, report: &mut Report) -> ControlPlanePlan<Aws> {
        let merged = self.merged(pool, report);
        let places = self.placer.place(pool, &merged, report);
        let kind = places.first().map(|(_, kind)| kind.clone()).unwrap_or_default();
        let template = self.template(pool, &merged, kind);
        let domains: Vec<FailureDomain> =
            places.iter().map(|(zone, _)| FailureDomain::new(zone, &self.subnet(pool.role, zone))).collect();
        let bootstrap = self.bootstrap(&template, &domains, report);
        ControlPlanePlan { template, domains, bootstrap }
    }

    fn machine_sets(&mut self, pool: &MachinePool<Aws>, report: &mut Report) -> Vec<PlannedMachineSet<Spec>> {
        let merged = self.merged(pool, report);
        let mut named_specs = Vec::new();
        for (zone, kind) in self.placer.place(pool, &merged, report) {
            let domain = FailureDomain::new(&zone, &self.subnet(pool.role, &zone));
            let mut spec = self.template(pool, &merged, kind).in_domain(&domain);
            if let Network::Existing(existing) = &self.placer.network
                && existing.node_subnet(pool.role, &zone).is_some_and(|subnet| subnet.public)
            {
                spec.public_ip = Field::derived(true);
            }
            self.pin_to_host(&mut spec, &merged);
            named_specs.push((self.placer.install.name(format_args!("{}-{}", pool.role.name(), zone.value)), spec));
        }
        let mut replicas = pool.replicas.clone();
        if pool.role == Role::Edge && replicas.value == 0 {
            replicas.value = named_specs.len() as i64;
        }
        let mut sets = PlannedMachineSet::spread(pool.role, &replicas, named_specs);
        if pool.role == Role::Edge {
            for set in &mut sets {
                set.node_labels = self.edge_labels(&set.spec.placement.availability_zone);
            }
        }
        sets
    }

    fn finish(
        mut self,
        control_plane: ControlPlanePlan<Aws>,
        mut sets: Vec<PlannedMachineSet<Spec>>,
        report: &mut Report,
    ) -> Plan<Aws> {
        if let Some(pool) = self.implied_edge_pool() {
            sets.extend(self.machine_sets(&pool, report));
        }
        let Self { placer, creates, lacks_boot_image, .. } = self;
        let plan = Plan { control_plane, sets, creates, quota_uses: Vec::new(), lacks_boot_image };
        subnets::check_free_addresses(placer.install, &placer.network, &plan, report);
        plan
    }
}

impl PoolPlanner<'_> {
    /// The name of something that the installer will create.
    fn created(&mut self, suffix: impl std::fmt::Display) -> String {
        let name = self.placer.install.name(suffix);
        self.creates.insert(name.clone());
        name
    }

    fn merged(&self, pool: &MachinePool<Aws>, report: &mut Report) -> PoolConfig {
        let merged = pool.platform.clone().merged(&self.defaults);
        pool::check(&self.placer, pool.role, &pool.platform, &merged, report);
        merged
    }

    /// Edge subnets bring an edge pool with them, of the workers' architecture.
    fn implied_edge_pool(&self) -> Option<MachinePool<Aws>> {
        let Network::Existing(existing) = &self.placer.network else { return None };
        let nearest = self.placer.install.config.pool(Role::Edge);
        if existing.node_subnets(Role::Edge).next().is_none() || nearest.role() == Role::Edge {
            return None;
        }
        Some(MachinePool {
            role: Role::Edge,
            name: Role::Edge.name().to_owned(),
            replicas: Int::default(),
            architecture: nearest.architecture.clone(),
            platform: PoolConfig::default(),
        })
    }

    fn edge_labels(&self, zone: &str) -> BTreeMap<String, String> {
        let known = self.placer.facts.zones.peek().and_then(|zones| zones.iter().find(|it| it.name == zone));
        let about = known
            .into_iter()
            .flat_map(|it| [("zone-type", &it.kind), ("zone-group", &it.group), ("parent-zone-name", &it.parent)]);
        let labels = about.map(|(key, value)| (format!("machine.openshift.io/{key}"), value.clone()));
        labels.chain([("node-role.kubernetes.io/edge".to_owned(), String::new())]).collect()
    }

    fn pin_to_host(&self, spec: &mut Spec, pool: &PoolConfig) {
        let zone_of = |id: &Text| self.placer.facts.hosts.peek()?.get(&id.value);
        let zone = &spec.placement.availability_zone.value;
        if let Some(host) = pool.host_placement.dedicated_host.iter().find(|host| zone_of(&host.id) == Some(zone)) {
            let host = DedicatedHost {
                allocation_strategy: Text::derived("UserProvided"),
                id: host.id.clone(),
                ..DedicatedHost::default()
            };
            spec.placement.tenancy = Field::derived(Tenancy::Host);
            spec.placement.host = Field::derived(HostPlacement {
                affinity: Text::derived("DedicatedHost"),
                dedicated_host: Field::derived(host),
            });
        }
    }

    fn subnet(&mut self, role: Role, zone: &Text) -> Reference {
        match &self.placer.network {
            Network::Created => {
                let install = self.placer.install;
                self.created(defaults::subnet_name(install.release, install.config.is_external(), zone));
                Reference::by_name(self.created(defaults::subnet_name(install.release, false, zone)))
            }
            Network::Existing(existing) => {
                existing.node_subnet(role, zone).map(|it| Reference::by_id(it.id.clone())).unwrap_or_default()
            }
            Network::Unknown => Reference::default(),
        }
    }

    /// The control plane's size, disk, image, profile and groups, in a subnet whose zone offers that size.
    fn bootstrap(&mut self, template: &Spec, domains: &[FailureDomain], report: &mut Report) -> Spec {
        let install = self.placer.install;
        let kind = install.bootstrap_size.unwrap_or(&template.instance_type);
        let offered = offered_zones(kind, self.placer.facts);
        let zones = || domains.iter().map(|domain| &domain.placement.availability_zone);
        let fitting = zones().filter(|zone| offered.is_some_and(|offered| offered.contains(zone)));
        let earlier = install.installer_choices.bootstrap_subnet.as_deref().unwrap_or_default();
        let fitting = fitting.min_by_key(|zone| !earlier.ends_with(zone.as_str()));
        let zone = fitting.or(zones().next()).cloned().unwrap_or_default();
        let (subnet, zone) = match &self.placer.network {
            Network::Created => (
                Reference::by_name(self.created(defaults::subnet_name(
                    install.release,
                    install.config.is_external(),
                    &zone,
                ))),
                zone,
            ),
            Network::Existing(existing) => match self.placer.bootstrap_subnet(existing, kind, &zone, report) {
                Some((id, own_zone)) => (Reference::by_id(id), if own_zone == zone { zone } else { own_zone }),
                None => (Reference::default(), zone),
            },
            Network::Unknown => (Reference::default(), zone),
        };
        template.in_domain(&FailureDomain::new(&zone, &subnet))
    }

    fn ami(&mut self, role: Role, architecture: Architecture, pool: &PoolConfig) -> Reference {
        let install = self.placer.install;
        let region = &install.platform.region;
        let earlier = install.installer_choices(role).map(|pool| &pool.image).filter(|image| !image.is_null());
        let published = install
            .stream
            .and_then(|stream| stream.of(architecture)["images"]["aws"]["regions"][&region.value]["image"].as_str());
        if !pool.ami_id.is_blank() {
            Reference::by_id(pool.ami_id.clone())
        } else if let Some(id) = earlier.map_or(published, |image| image["id"].as_str()) {
            Reference::by_id(pool.ami_id.with_default(id))
        } else {
            self.lacks_boot_image |=
                install.stream.is_none() && earlier.is_none() || !defaults::is_standard_partition(region);
            Reference::by_name(self.created(format_args!("ami-{}", region.value)))
        }
    }

    fn template(&mut self, pool: &MachinePool<Aws>, merged: &PoolConfig, instance_type: Text) -> Spec {
        let role = pool.role;
        let config = self.placer.install.config;
        let platform = self.placer.install.platform;
        let mut extra_groups = merged.additional_security_group_ids.value.clone();
        extra_groups.sort_by(|a, b| a.value.cmp(&b.value));
        let own_groups = defaults::security_groups(self.placer.install.release, role);
        let mut groups: Vec<Reference> = own_groups.iter().map(|name| Reference::by_name(self.created(name))).collect();
        groups.extend(extra_groups.into_iter().map(Reference::by_id));
        let mut profile = merged.iam_profile.clone();
        profile.default_to(self.created(format_args!("{}-profile", role.base())));
        let balancers = ["int", "ext"].into_iter().take(1 + usize::from(config.is_external()));
        let balancers = balancers.map(|name| LoadBalancer {
            name: Text::derived(self.created(name)),
            kind: Field::derived(LoadBalancerKind::Network),
        });
        let load_balancers = if role.is_control_plane() { List::of(balancers) } else { List::default() };
        let owned = Tag {
            name: Text::derived(format!("kubernetes.io/cluster/{}", self.placer.install.infra_id)),
            value: Text::derived("owned"),
        };
        let user_tags =
            platform.user_tags.iter().map(|(name, value)| Tag { name: Text::derived(name), value: value.clone() });
        Spec {
            api_version: Text::derived("machine.openshift.io/v1beta1"),
            kind: Text::derived(Spec::KIND),
            ami: Field::derived(self.ami(role, pool.architecture.value, merged)),
            instance_type,
            placement: Field::derived(Placement { region: platform.region.clone(), ..Placement::default() }),
            subnet: Field::derived(Reference::default()),
            security_groups: List::of(groups),
            iam_instance_profile: Field::derived(Reference::by_id(profile)),
            load_balancers,
            device_index: Int::derived(0),
            block_devices: List::of([BlockDevice {
                ebs: Field::derived(root_volume(role, merged)),
                ..BlockDevice::default()
            }]),
            tags: List::of(std::iter::once(owned).chain(user_tags)),
            metadata_service_options: Field::derived(merged.metadata_service.value.clone()),
            cpu_options: merged.cpu_options.clone(),
            user_data_secret: SecretReference::local(format!("{}-user-data", role.base())),
            credentials_secret: SecretReference::local("aws-cloud-credentials"),
            ..Spec::default()
        }
    }
}

/// `iops: 0` and `arn: ""` are written as the installer writes them: to the control-plane operator they are values.
fn root_volume(role: Role, pool: &PoolConfig) -> Ebs {
    let mut volume = pool.root_volume.value.clone();
    volume.size.default_to(defaults::ROOT_GIB);
    volume.kind.default_to(defaults::volume_type(role));
    volume.iops.default_to(0);
    volume.kms_key_arn.default_to("");
    Ebs {
        volume_type: volume.kind,
        volume_size: volume.size,
        iops: volume.iops,
        throughput_mib: volume.throughput.or_absent(),
        encrypted: Field::derived(true),
        kms_key: Field::derived(Reference { arn: volume.kms_key_arn, ..Reference::default() }),
        ..Ebs::default()
    }
}
