//! Turns the pools of an AWS install-config into machines.

use std::collections::{BTreeMap, BTreeSet};

use super::config::PoolConfig;
use super::facts::Facts;
use super::placement::Placer;
use super::provider_spec::{
    BlockDevice, DedicatedHost, Domain, Ebs, HostPlacement, LoadBalancer, LoadBalancerKind, Placement, Reference, Spec,
    Tag, Tenancy,
};
use super::rules::compute::{check_region, offered_zones};
use super::rules::subnets::{self, Network};
use super::rules::{install, pool};
use super::{Aws, Cloud, defaults};
use crate::finding::Report;
use crate::machine_api::SecretReference;
use crate::plan::{Install, Plan, Role, Set};
use crate::source::{Field, Int, List, Text};

pub fn plan(install: &Install, facts: &Facts, report: &mut Report) -> Plan<Aws> {
    let config = install.config;
    let platform = install::check(install, report);
    let network = match check_region(&platform.region, facts, report) {
        true => subnets::check(install, facts, report),
        false => Network::Unknown,
    };
    let placer = Placer { install, network: &network, facts };
    let mut planner = Planner {
        placer,
        defaults: &platform.default_machine_platform,
        creates: BTreeSet::new(),
        lacks_boot_image: false,
    };

    let pool = planner.merged(Role::Master, &config.control_plane.platform.aws, report);
    let places = planner.placer.place(Role::Master, &pool, report);
    let kind = places.first().map(|(_, kind)| kind.clone()).unwrap_or_default();
    let template = planner.template(Role::Master, &pool, kind);
    let domains: Vec<Domain> =
        places.iter().map(|(zone, _)| Domain::new(zone, &planner.subnet(Role::Master, zone))).collect();
    let bootstrap = planner.bootstrap(&template, &domains, report);

    let mut sets = Vec::new();
    for pool in config.compute_pools() {
        sets.extend(planner.sets(pool.role(), &pool.platform.aws, &pool.replicas, report));
    }
    // Edge subnets bring an edge pool with them.
    let has_edge_subnets =
        matches!(&network, Network::Existing(existing) if existing.node_subnets(Role::Edge).next().is_some());
    if has_edge_subnets && config.pool(Role::Edge).role() != Role::Edge {
        sets.extend(planner.sets(Role::Edge, &PoolConfig::default(), &Int::default(), report));
    }
    let Planner { creates, lacks_boot_image, .. } = planner;
    let plan = Plan { template, domains, bootstrap, sets, creates, charges: Vec::new(), lacks_boot_image };
    subnets::check_free_addresses(install, &network, &plan, report);
    plan
}

struct Planner<'a> {
    placer: Placer<'a>,
    defaults: &'a PoolConfig,
    creates: BTreeSet<String>,
    lacks_boot_image: bool,
}

impl Planner<'_> {
    /// The name of something that the installer will create.
    fn created(&mut self, suffix: impl std::fmt::Display) -> String {
        let name = self.placer.install.name(suffix);
        self.creates.insert(name.clone());
        name
    }

    fn merged(&self, role: Role, own: &PoolConfig, report: &mut Report) -> PoolConfig {
        let merged = own.clone().merged(self.defaults);
        pool::check(&self.placer, role, own, &merged, report);
        merged
    }

    fn sets(&mut self, role: Role, own: &PoolConfig, replicas: &Int, report: &mut Report) -> Vec<Set<Spec>> {
        let pool = self.merged(role, own, report);
        let places = self.placer.place(role, &pool, report);
        let total = if role == Role::Edge && replicas.value == 0 {
            replicas.with(places.len() as i64)
        } else {
            replicas.clone()
        };
        let mut sets = Vec::new();
        for (index, (zone, kind)) in places.iter().enumerate() {
            let mut spec =
                Domain::new(zone, &self.subnet(role, zone)).inject(&self.template(role, &pool, kind.clone()));
            if matches!(self.placer.network, Network::Existing(existing) if existing.node_subnet(role, zone).is_some_and(|it| it.public))
            {
                spec.public_ip = Field::derived(true);
            }
            self.pin_to_host(&mut spec, &pool);
            let name = self.placer.install.name(format_args!("{}-{}", role.name(), zone.value));
            let node_labels = if role == Role::Edge { self.edge_labels(zone) } else { BTreeMap::new() };
            sets.push(Set { node_labels, ..Set::new(name, role, &total, (index, places.len()), spec) });
        }
        sets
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
        match self.placer.network {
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
    fn bootstrap(&mut self, template: &Spec, domains: &[Domain], report: &mut Report) -> Spec {
        let install = self.placer.install;
        let kind = install.bootstrap_size.unwrap_or(&template.instance_type);
        let offered = offered_zones(kind, self.placer.facts);
        let zones = || domains.iter().map(|domain| &domain.placement.availability_zone);
        let fitting = zones().filter(|zone| offered.is_some_and(|offered| offered.contains(zone)));
        let earlier = install.precedent.bootstrap_subnet.as_deref().unwrap_or_default();
        let fitting = fitting.min_by_key(|zone| !earlier.ends_with(zone.as_str()));
        let zone = fitting.or(zones().next()).cloned().unwrap_or_default();
        let (subnet, zone) = match self.placer.network {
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
        Domain::new(&zone, &subnet).inject(template)
    }

    fn ami(&mut self, role: Role, pool: &PoolConfig) -> Reference {
        let install = self.placer.install;
        let (region, architecture) =
            (&install.config.platform.aws.region, install.config.pool(role).architecture.value);
        let earlier = install.precedent(role).map(|pool| &pool.image).filter(|image| !image.is_null());
        let published = install.stream.and_then(|stream| stream.ami(architecture, region));
        if !pool.ami_id.is_blank() {
            Reference::by_id(pool.ami_id.clone())
        } else if let Some(id) = earlier.map_or(published, |image| image["id"].as_str()) {
            Reference::by_id(pool.ami_id.standing_for(id))
        } else {
            self.lacks_boot_image |=
                install.stream.is_none() && earlier.is_none() || !defaults::is_standard_partition(region);
            Reference::by_name(self.created(format_args!("ami-{}", region.value)))
        }
    }

    fn template(&mut self, role: Role, pool: &PoolConfig, instance_type: Text) -> Spec {
        let config = self.placer.install.config;
        let platform = &config.platform.aws;
        let mut extra_groups = pool.additional_security_group_ids.value.clone();
        extra_groups.sort_by(|a, b| a.value.cmp(&b.value));
        let own_groups = defaults::security_groups(self.placer.install.release, role);
        let mut groups: Vec<Reference> = own_groups.iter().map(|name| Reference::by_name(self.created(name))).collect();
        groups.extend(extra_groups.into_iter().map(Reference::by_id));
        let mut profile = pool.iam_profile.clone();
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
            kind: Text::derived(Aws::SPEC_KIND),
            ami: Field::derived(self.ami(role, pool)),
            instance_type,
            placement: Field::derived(Placement { region: platform.region.clone(), ..Placement::default() }),
            subnet: Field::derived(Reference::default()),
            security_groups: List::of(groups),
            iam_instance_profile: Field::derived(Reference::by_id(profile)),
            load_balancers,
            device_index: Int::derived(0),
            block_devices: List::of([BlockDevice {
                ebs: Field::derived(root_volume(role, pool)),
                ..BlockDevice::default()
            }]),
            tags: List::of(std::iter::once(owned).chain(user_tags)),
            metadata_service_options: Field::derived(pool.metadata_service.value.clone()),
            cpu_options: pool.cpu_options.clone(),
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
