//! Turns the pools of a GCP install-config into machines.

use std::collections::{BTreeMap, BTreeSet};

use super::bootstrap::{self, ListedZones};
use super::facts::Facts;
use super::names::{image_path, regional_name};
use super::provider_spec::{Disk, FailureDomain, Interface, ServiceAccount, Shielding, Spec};
use super::rules::{install, network, pool, quota, zone};
use super::{Gcp, PoolConfig, defaults};
use crate::finding::Report;
use crate::openshift::Role;
use crate::openshift::install_config::Architecture;
use crate::openshift::machine_api::SecretReference;
use crate::provider::{ControlPlanePlan, Install, MachinePool, Plan, PlannedMachineSet, Planner, ProviderSpec};
use crate::yaml::{Field, List, StringMap, Text};

pub struct PoolPlanner<'a> {
    install: &'a Install<'a, Gcp>,
    facts: &'a Facts,
    listed_zones: ListedZones,
    creates: BTreeSet<String>,
    lacks_boot_image: bool,
}

impl<'a> Planner<'a, Gcp> for PoolPlanner<'a> {
    fn new(install: &'a Install<'a, Gcp>, facts: &'a Facts, report: &mut Report) -> Self {
        install::check(install, facts, report);
        pool::check_defaults(install, facts, report);
        let listed_zones = ListedZones::new(&install.platform.default_machine_platform);
        Self { install, facts, listed_zones, creates: BTreeSet::new(), lacks_boot_image: false }
    }

    /// Every zone is a failure domain, even a lone one, or one without a master.
    fn control_plane(&mut self, pool: &MachinePool<Gcp>, report: &mut Report) -> ControlPlanePlan<Gcp> {
        let (template, zones) = self.template_and_zones(pool, report);
        let domains = zones.into_iter().map(|zone| FailureDomain { zone }).collect();
        ControlPlanePlan { bootstrap: template.clone(), template, domains }
    }

    fn machine_sets(&mut self, pool: &MachinePool<Gcp>, report: &mut Report) -> Vec<PlannedMachineSet<Spec>> {
        let (template, zones) = self.template_and_zones(pool, report);
        let region_prefix = format!("{}-", template.region.value);
        let mut named_specs = Vec::new();
        for zone in zones {
            let suffix = zone.strip_prefix(&region_prefix).unwrap_or(&zone);
            named_specs.push((self.install.name(format_args!("{}-{suffix}", pool.name)), template.in_zone(zone)));
        }
        PlannedMachineSet::spread(pool.role, &pool.replicas, named_specs)
    }

    fn implied_bootstrap_zone(&self) -> Option<String> {
        (self.install.release >= defaults::CLUSTER_API).then(|| self.listed_zones.implied_zone(self.facts))
    }

    fn finish(
        self,
        mut control_plane: ControlPlanePlan<Gcp>,
        sets: Vec<PlannedMachineSet<Spec>>,
        report: &mut Report,
    ) -> Plan<Gcp> {
        let implied = self.implied_bootstrap_zone().unwrap_or_default();
        let zone = bootstrap::zone(self.install, &control_plane, &implied, self.facts, report);
        control_plane.bootstrap.zone = zone;
        let pools: Vec<&Spec> = sets.iter().map(|set| &set.spec).chain([&control_plane.template]).collect();
        pool::check_overridden(self.install, &pools, self.facts, report);
        network::check_room(self.install, &sets, self.facts, report);
        let quota_uses = quota::of_install(self.install, self.facts);
        let Self { creates, lacks_boot_image, .. } = self;
        Plan { control_plane, sets, creates, quota_uses, lacks_boot_image }
    }
}

impl PoolPlanner<'_> {
    /// The user's own name for something, or else the one that the installer will create.
    fn own_or_created(&mut self, own: &Text, suffix: &str) -> Text {
        if !own.is_blank() {
            return own.clone();
        }
        let name = self.install.name(suffix);
        self.creates.insert(name.clone());
        Text::derived(name)
    }

    fn template_and_zones(&mut self, pool: &MachinePool<Gcp>, report: &mut Report) -> (Spec, Vec<Text>) {
        self.listed_zones.add(&pool.platform);
        let merged = defaults::complete(self.install, pool);
        pool::check(self.install, pool.role, &merged, report);
        let zones = zone::of_pool(self.install, pool.role, &merged, self.facts, report);
        (self.template(pool.role, pool.architecture.value, &merged), zones)
    }

    fn template(&mut self, role: Role, architecture: Architecture, pool: &PoolConfig) -> Spec {
        let Install { platform, release, .. } = *self.install;
        let user_tags = if release >= defaults::TAGS_ON_MACHINES { &platform.user_tags } else { &List::default() };
        Spec {
            api_version: Text::derived("machine.openshift.io/v1beta1"),
            kind: Text::derived(Spec::KIND),
            project: platform.project.clone(),
            region: platform.region.clone(),
            zone: Text::derived(""),
            machine_type: pool.machine_type.clone(),
            disks: List::of([self.boot_disk(role, architecture, pool)]),
            network_interfaces: List::of([self.interface(role)]),
            service_accounts: List::of([self.service_account(role, pool)]),
            target_pools: self.target_pools(role),
            tags: self.network_tags(role, pool),
            labels: self.labels().or_absent(),
            resource_manager_tags: user_tags.or_absent(),
            can_ip_forward: Field::derived(false),
            deletion_protection: Field::derived(false),
            on_host_maintenance: pool.on_host_maintenance.clone(),
            shielded_instance_config: Field::derived(Shielding {
                secure_boot: pool.secure_boot.or_absent(),
                ..Shielding::default()
            }),
            confidential_compute: pool.confidential_compute.clone(),
            user_data_secret: SecretReference::local(format!("{}-user-data", role.base())),
            credentials_secret: SecretReference::local("gcp-cloud-credentials"),
            ..Spec::default()
        }
    }

    fn boot_disk(&mut self, role: Role, architecture: Architecture, pool: &PoolConfig) -> Disk {
        Disk {
            boot: Field::derived(true),
            auto_delete: Field::derived(true),
            size: pool.os_disk.size.clone(),
            disk_type: pool.os_disk.disk_type.clone(),
            image: self.image(role, architecture, pool),
            labels: self.labels(),
            encryption_key: pool.os_disk.encryption_key.clone(),
        }
    }

    fn image(&mut self, role: Role, architecture: Architecture, pool: &PoolConfig) -> Text {
        let own = &pool.os_image;
        if !own.is_absent() {
            return own.path();
        }
        if let Some(chosen) = self.install.installer_choices(role).and_then(|choices| choices.image.as_str()) {
            return own.with_default(chosen);
        }
        let published = self.install.stream.map(|stream| &stream.of(architecture)["images"]["gcp"]);
        match published.and_then(|image| image["project"].as_str().zip(image["name"].as_str())) {
            Some((project, name)) => own.with_default(image_path(project, name)),
            None => {
                self.lacks_boot_image = true;
                Text::default()
            }
        }
    }

    fn interface(&mut self, role: Role) -> Interface {
        let platform = self.install.platform;
        let subnet = if role.is_control_plane() { &platform.control_plane_subnet } else { &platform.compute_subnet };
        let subnetwork = self.own_or_created(subnet, &format!("{}-subnet", role.base()));
        if subnet.is_blank() {
            self.creates.insert(regional_name(&platform.region, &subnetwork));
        }
        Interface {
            network: self.own_or_created(&platform.network, "network"),
            subnetwork,
            project: platform.network_project.or_absent(),
            ..Interface::default()
        }
    }

    fn service_account(&mut self, role: Role, pool: &PoolConfig) -> ServiceAccount {
        let project = self.install.platform.project.as_str();
        let domain = match project.split_once(':') {
            Some((organization, name)) if self.install.release >= defaults::ACCOUNT_OF_SCOPED_PROJECT => {
                format!("{name}.{organization}")
            }
            _ => project.to_owned(),
        };
        let letter = if role.is_control_plane() { 'm' } else { 'w' };
        let email = self.own_or_created(&pool.service_account, &format!("{letter}@{domain}.iam.gserviceaccount.com"));
        ServiceAccount { email, scopes: List::of([defaults::SCOPE.to_owned()]) }
    }

    fn target_pools(&mut self, role: Role) -> List<String> {
        let Install { config, release, .. } = *self.install;
        if role.is_control_plane() && release < defaults::CLUSTER_API && config.is_external() {
            List::of([self.own_or_created(&Text::default(), "api").value])
        } else {
            List::default()
        }
    }

    fn network_tags(&self, role: Role, pool: &PoolConfig) -> List<String> {
        let install = self.install;
        let of_cluster = if role.is_control_plane() && install.release >= defaults::CLUSTER_API {
            vec![install.name("control-plane"), install.infra_id.to_owned()]
        } else {
            vec![install.name(role.base())]
        };
        let tags = pool.tags.iter().cloned().chain(of_cluster.into_iter().map(Text::derived));
        Field::derived(tags.collect::<Vec<_>>())
    }

    /// Present even when empty: on a disk, the control-plane operator tells that from absent.
    fn labels(&self) -> StringMap {
        let labels = self.install.platform.user_labels.iter();
        let by_key: BTreeMap<String, Text> =
            labels.map(|label| (label.key.value.clone(), label.value.value.clone())).collect();
        Field::derived(by_key)
    }
}
