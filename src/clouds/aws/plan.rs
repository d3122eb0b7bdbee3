//! Turns the pools of an AWS install-config into machines.

use std::collections::{BTreeMap, BTreeSet};

use super::config::PoolConfig;
use super::facts::Facts;
use super::placement::{Placer, ZoneAndType};
use super::provider_spec::{
    BlockDevice, DedicatedHost, Ebs, FailureDomain, HostPlacement, LoadBalancer, LoadBalancerKind, Placement,
    Reference, Spec, Tag, Tenancy,
};
use super::rules::new_vpc::NewVpc;
use super::rules::subnets::{self, Network};
use super::rules::zones::check_region;
use super::rules::{account, image, install, pool, vpc_quota};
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
    new_vpc: NewVpc,
    lacks_boot_image: bool,
    /// The release has no image in the region.
    copies_boot_image: bool,
    master_count: i64,
    has_edge_pool: bool,
    /// That of the workers, or of the control plane if there are none.
    implied_edge_architecture: Field<Architecture>,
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
            new_vpc: NewVpc::default(),
            lacks_boot_image: false,
            copies_boot_image: false,
            master_count: 0,
            has_edge_pool: false,
            implied_edge_architecture: Field::default(),
        }
    }

    fn control_plane(&mut self, pool: &MachinePool<Aws>, report: &mut Report) -> ControlPlanePlan<Aws> {
        self.master_count = pool.replicas.value;
        self.implied_edge_architecture.inherit_if_absent(&pool.architecture);

        let merged = self.merge_and_check(pool, report);
        let places = self.placer.place(pool, &merged, report);
        let instance_type = places.first().map(|place| place.instance_type.clone()).unwrap_or_default();
        let template = self.template(pool, &merged, instance_type);
        let mut domains = Vec::new();
        for place in &places {
            domains.push(self.failure_domain(pool.role, &place.zone));
        }
        let bootstrap = self.bootstrap(&template, &places, report);
        ControlPlanePlan { template, domains, bootstrap }
    }

    fn machine_sets(&mut self, pool: &MachinePool<Aws>, report: &mut Report) -> Vec<PlannedMachineSet<Spec>> {
        if pool.role == Role::Edge {
            self.has_edge_pool = true;
        } else {
            self.implied_edge_architecture = pool.architecture.clone();
        }

        let merged = self.merge_and_check(pool, report);
        let mut named_specs = Vec::new();
        for place in self.placer.place(pool, &merged, report) {
            let name = self.placer.install.name(format_args!("{}-{}", pool.name, place.zone.value));
            named_specs.push((name, self.compute_spec(pool, &merged, place)));
        }
        if pool.role == Role::Edge {
            self.edge_sets(pool, named_specs)
        } else {
            PlannedMachineSet::spread(pool.role, &pool.replicas, named_specs)
        }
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
        let Self { placer, creates, new_vpc, lacks_boot_image, copies_boot_image, master_count, .. } = self;
        let mut plan = Plan { control_plane, sets, creates, quota_uses: Vec::new(), lacks_boot_image };
        match &placer.network {
            Network::Created => {
                new_vpc.check_range(&placer, report);
                let has_own_pool = !placer.install.platform.public_ipv4_pool.is_blank();
                plan.quota_uses = vpc_quota::uses(&new_vpc.zones(&placer), has_own_pool, placer.facts);
            }
            Network::Existing(vpc) => subnets::check_free_addresses(vpc, &plan, master_count, report),
            Network::Unknown => {}
        }
        account::check(&placer, &plan, report);
        if copies_boot_image {
            image::warn_of_copy(&placer.install.platform.region, report);
        }
        plan
    }
}

impl PoolPlanner<'_> {
    /// Notes that the installer will create something, and returns its whole name.
    fn will_create(&mut self, suffix: impl std::fmt::Display) -> String {
        let name = self.placer.install.name(suffix);
        self.creates.insert(name.clone());
        name
    }

    fn merge_and_check(&mut self, pool: &MachinePool<Aws>, report: &mut Report) -> PoolConfig {
        let mut merged = pool.platform.clone().merged(&self.defaults);
        pool::check(&self.placer, pool, &merged, report);
        merged.drop_newer_than(self.placer.install.release);
        self.new_vpc.add_pool(pool.role, &merged.zones);
        merged
    }

    fn compute_spec(&mut self, pool: &MachinePool<Aws>, merged: &PoolConfig, place: ZoneAndType) -> Spec {
        let domain = self.failure_domain(pool.role, &place.zone);
        let mut spec = self.template(pool, merged, place.instance_type).in_domain(&domain);
        if let Network::Existing(vpc) = &self.placer.network
            && vpc.node_subnet(pool.role, &place.zone).is_some_and(|subnet| subnet.public)
        {
            spec.public_ip = Field::derived(true);
        }
        self.pin_to_host(&mut spec, merged);
        spec
    }

    /// Edge subnets bring an edge pool with them.
    fn implied_edge_pool(&self) -> Option<MachinePool<Aws>> {
        let Network::Existing(vpc) = &self.placer.network else { return None };
        let has_edge_subnets = vpc.node_subnets(Role::Edge).next().is_some();
        if self.has_edge_pool || !has_edge_subnets {
            return None;
        }
        Some(MachinePool {
            role: Role::Edge,
            name: Role::Edge.name().to_owned(),
            replicas: Int::default(),
            architecture: self.implied_edge_architecture.clone(),
            platform: PoolConfig::default(),
        })
    }

    /// An edge pool without replicas gets one machine in each zone.
    fn edge_sets(&self, pool: &MachinePool<Aws>, named_specs: Vec<(String, Spec)>) -> Vec<PlannedMachineSet<Spec>> {
        let mut replicas = pool.replicas.clone();
        if replicas.value == 0 {
            replicas.value = named_specs.len() as i64;
        }
        let mut sets = PlannedMachineSet::spread(pool.role, &replicas, named_specs);
        for set in &mut sets {
            set.node_labels = self.edge_labels(&set.spec.placement.availability_zone);
        }
        sets
    }

    fn edge_labels(&self, zone_name: &str) -> BTreeMap<String, String> {
        let mut labels = BTreeMap::from([("node-role.kubernetes.io/edge".to_owned(), String::new())]);
        if let Some(zone) = self.placer.facts.peek_zone(zone_name) {
            labels.insert("machine.openshift.io/zone-type".into(), zone.kind.clone());
            labels.insert("machine.openshift.io/zone-group".into(), zone.group.clone());
            labels.insert("machine.openshift.io/parent-zone-name".into(), zone.parent.clone());
        }
        labels
    }

    /// Puts the machine on the pool's dedicated host in its zone, if there is one.
    fn pin_to_host(&self, spec: &mut Spec, merged: &PoolConfig) {
        let zone = spec.placement.availability_zone.as_str();
        let mut hosts = merged.host_placement.dedicated_host.iter();
        let Some(host) = hosts.find(|host| self.placer.facts.peek_host_zone(&host.id) == Some(zone)) else { return };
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

    fn failure_domain(&mut self, role: Role, zone: &Text) -> FailureDomain {
        let install = self.placer.install;
        let subnet = match &self.placer.network {
            Network::Created => {
                if install.config.is_external() {
                    self.will_create(defaults::public_subnet_name(install.release, zone));
                }
                Reference::by_name(self.will_create(defaults::private_subnet_name(install.release, zone)))
            }
            Network::Existing(vpc) => {
                vpc.node_subnet(role, zone).map(|subnet| Reference::by_id(subnet.id.clone())).unwrap_or_default()
            }
            Network::Unknown => Reference::default(),
        };
        FailureDomain::new(zone, &subnet)
    }

    /// The control plane's size, disk, image, profile and groups, in a subnet whose zone offers that size.
    fn bootstrap(&mut self, template: &Spec, masters: &[ZoneAndType], report: &mut Report) -> Spec {
        let install = self.placer.install;
        let instance_type = install.bootstrap_size.unwrap_or(&template.instance_type);
        let mut zone = self.placer.bootstrap_zone(instance_type, masters);
        let mut subnet = Reference::default();
        match &self.placer.network {
            Network::Created => {
                let suffix = if install.config.is_external() {
                    defaults::public_subnet_name(install.release, &zone)
                } else {
                    defaults::private_subnet_name(install.release, &zone)
                };
                subnet = Reference::by_name(self.will_create(suffix));
            }
            Network::Existing(vpc) => {
                if let Some(chosen) = self.placer.bootstrap_subnet(vpc, instance_type, &zone, report) {
                    subnet = Reference::by_id(chosen.id.clone());
                    if chosen.facts.zone != zone.value {
                        zone = chosen.id.with(chosen.facts.zone.clone());
                    }
                }
            }
            Network::Unknown => {}
        }
        template.in_domain(&FailureDomain::new(&zone, &subnet))
    }

    /// The providerSpec of a pool's machines, without zone and subnet.
    fn template(&mut self, pool: &MachinePool<Aws>, merged: &PoolConfig, instance_type: Text) -> Spec {
        let role = pool.role;
        let region = self.placer.install.platform.region.clone();
        let mut profile = merged.iam_profile.clone();
        profile.default_to(self.will_create(format_args!("{}-profile", role.base())));
        let root_device = BlockDevice { ebs: Field::derived(root_volume(role, merged)), ..BlockDevice::default() };
        Spec {
            api_version: Text::derived("machine.openshift.io/v1beta1"),
            kind: Text::derived(Spec::KIND),
            ami: Field::derived(self.ami(pool, merged)),
            instance_type,
            placement: Field::derived(Placement { region, ..Placement::default() }),
            subnet: Field::derived(Reference::default()),
            security_groups: self.security_groups(role, merged),
            iam_instance_profile: Field::derived(Reference::by_id(profile)),
            load_balancers: if role.is_control_plane() { self.api_load_balancers() } else { List::default() },
            device_index: Int::derived(0),
            block_devices: List::of([root_device]),
            tags: self.tags(),
            metadata_service_options: Field::derived(merged.metadata_service.value.clone()),
            cpu_options: merged.cpu_options.clone(),
            user_data_secret: SecretReference::local(format!("{}-user-data", role.base())),
            credentials_secret: SecretReference::local("aws-cloud-credentials"),
            ..Spec::default()
        }
    }

    /// The pool's own image, else the release's, else the copy of that which the installer will make in this region.
    fn ami(&mut self, pool: &MachinePool<Aws>, merged: &PoolConfig) -> Reference {
        if !merged.ami_id.is_blank() {
            return Reference::by_id(merged.ami_id.clone());
        }
        let install = self.placer.install;
        let region = install.platform.region.as_str();
        let installers_image =
            install.installer_choices(pool.role).map(|choices| &choices.image).filter(|image| !image.is_null());
        let release_ami = match (installers_image, install.stream) {
            (Some(image), _) => image["id"].as_str(),
            (None, Some(stream)) => {
                stream.of(pool.architecture.value)["images"]["aws"]["regions"][region]["image"].as_str()
            }
            (None, None) => None,
        };
        if let Some(id) = release_ami {
            return Reference::by_id(merged.ami_id.with_default(id));
        }
        let knows_release_images = installers_image.is_some() || install.stream.is_some();
        if !knows_release_images || !defaults::is_standard_partition(region) {
            self.lacks_boot_image = true;
        } else {
            self.copies_boot_image = true;
        }
        Reference::by_name(self.will_create(format_args!("ami-{region}")))
    }

    fn security_groups(&mut self, role: Role, merged: &PoolConfig) -> List<Reference> {
        let mut groups = Vec::new();
        for suffix in defaults::security_groups(self.placer.install.release, role) {
            groups.push(Reference::by_name(self.will_create(suffix)));
        }
        let mut additional_ids = merged.additional_security_group_ids.value.clone();
        additional_ids.sort_by(|a, b| a.value.cmp(&b.value));
        groups.extend(additional_ids.into_iter().map(Reference::by_id));
        List::of(groups)
    }

    fn api_load_balancers(&mut self) -> List<LoadBalancer> {
        let mut names = vec![self.will_create("int")];
        if self.placer.install.config.is_external() {
            names.push(self.will_create("ext"));
        }
        let balancer =
            |name: String| LoadBalancer { name: Text::derived(name), kind: Field::derived(LoadBalancerKind::Network) };
        List::of(names.into_iter().map(balancer))
    }

    fn tags(&self) -> List<Tag> {
        let install = self.placer.install;
        let cluster_tag = format!("{}{}", defaults::CLUSTER_TAG, install.infra_id);
        let mut tags = vec![Tag { name: Text::derived(cluster_tag), value: Text::derived("owned") }];
        for (name, value) in install.platform.user_tags.iter() {
            tags.push(Tag { name: Text::derived(name), value: value.clone() });
        }
        List::of(tags)
    }
}

/// `iops: 0` and `arn: ""` are written as the installer writes them: to the control-plane operator they are values.
fn root_volume(role: Role, merged: &PoolConfig) -> Ebs {
    let mut volume = merged.root_volume.value.clone();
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
