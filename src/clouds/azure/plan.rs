//! Turns the pools of an Azure install-config into machines.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Azure;
use super::config::{self, DiagnosticsKind, IdentityKind, Networking, Outbound, PoolConfig, PurchasePlan, SubnetRole};
use super::defaults::{self, Environment};
use super::facts::{Facts, Size};
use super::provider_spec::{
    BootDiagnostics, CustomerStorage, DataDisk, Diagnostics, DiskSecurity, FailureDomain, Image, ImageKind,
    ManagedDisk, OsDisk, ResourceId, SecurityProfile, SecurityType, Spec,
};
use super::rules::{image, install, pool};
use crate::finding::Report;
use crate::openshift::Role;
use crate::openshift::install_config::Architecture;
use crate::openshift::machine_api::SecretReference;
use crate::provider::stream::Stream;
use crate::provider::{
    ControlPlanePlan, Install, MachinePool, MachineType, Plan, PlannedMachineSet, Planner, ProviderSpec,
};
use crate::yaml::{Field, Text};

pub struct PoolPlanner<'a> {
    install: &'a Install<'a, Azure>,
    facts: &'a Facts,
    creates: BTreeSet<String>,
    lacks_boot_image: bool,
}

impl<'a> Planner<'a, Azure> for PoolPlanner<'a> {
    fn new(install: &'a Install<'a, Azure>, facts: &'a Facts, report: &mut Report) -> Self {
        install::check(install, facts, report);
        Self { install, facts, creates: BTreeSet::new(), lacks_boot_image: false }
    }

    fn control_plane(&mut self, pool: &MachinePool<Azure>, report: &mut Report) -> ControlPlanePlan<Azure> {
        let (mut template, zones) = self.pool(pool, report);
        let mut domains: Vec<FailureDomain> =
            zones.into_iter().map(|zone| FailureDomain { zone, ..FailureDomain::default() }).collect();
        // With one zone or none there are no failure domains, and the template keeps its zone.
        if let [only] = domains.as_slice() {
            template = template.in_domain(only);
            domains.clear();
        }
        let bootstrap_size = self.install.bootstrap_size.and_then(|size| self.facts.size(size));
        let fitting = domains.iter().find(|domain| bootstrap_size.is_some_and(|size| size.is_open_in(&domain.zone)));
        let mut bootstrap =
            fitting.or(domains.first()).map_or_else(|| template.clone(), |domain| template.in_domain(domain));
        bootstrap.data_disks = Field::default();
        bootstrap.accelerated_networking = Field::default();
        ControlPlanePlan { template, domains, bootstrap }
    }

    fn machine_sets(&mut self, pool: &MachinePool<Azure>, report: &mut Report) -> Vec<PlannedMachineSet<Spec>> {
        let platform = self.install.platform;
        let mut subnets = platform.subnets_for(SubnetRole::Node);
        subnets.sort_by_key(|name| name.as_str());
        let mut subnets_in_turn = subnets.into_iter().cycle();
        let (template, zones) = self.pool(pool, report);
        let mut named_specs = Vec::new();
        for zone in zones {
            let name = self.install.name(format_args!("{}-{}{}", pool.name, platform.region.value, zone.value));
            let subnet = subnets_in_turn.next().cloned().unwrap_or_default();
            named_specs.push((name, template.in_domain(&FailureDomain { zone, subnet })));
        }
        PlannedMachineSet::spread(pool.role, &pool.replicas, named_specs)
    }

    fn finish(
        self,
        control_plane: ControlPlanePlan<Azure>,
        sets: Vec<PlannedMachineSet<Spec>>,
        _: &mut Report,
    ) -> Plan<Azure> {
        Plan {
            control_plane,
            sets,
            creates: self.creates,
            quota_uses: Vec::new(),
            lacks_boot_image: self.lacks_boot_image,
        }
    }
}

impl PoolPlanner<'_> {
    /// The name of something that the installer will create.
    fn created(&mut self, name: String) -> Text {
        self.creates.insert(name.clone());
        Text::derived(name)
    }

    /// The user's own name for something, or else the one that the installer will create.
    fn own_or_created(&mut self, own: &Text, suffix: &str) -> Text {
        if own.is_blank() { self.created(self.install.name(suffix)) } else { own.clone() }
    }

    /// The pool's template and its zones. A pool without zones has one without a name.
    fn pool(&mut self, pool: &MachinePool<Azure>, report: &mut Report) -> (Spec, Vec<Text>) {
        let (install, role) = (self.install, pool.role);
        let mut merged = pool.platform.clone().merged(&install.platform.default_machine_platform);

        merged.size.default_to(defaults::default_size(install.release, pool.architecture.value, role));
        merged.os_disk.size.default_to(defaults::default_disk_gib(role));
        merged.os_disk.disk_type.default_to("Premium_LRS");
        pool::check(install, role, &mut merged, self.facts, report);
        let size = self.facts.size(&merged.size);
        (
            self.template(role, pool.architecture.value, &merged, size, report),
            pool::zones(install, role, &merged, size, report),
        )
    }

    fn template(
        &mut self,
        role: Role,
        architecture: Architecture,
        pool: &PoolConfig,
        size: Option<&Size>,
        report: &mut Report,
    ) -> Spec {
        let (install, platform) = (self.install, self.install.platform);
        let resource_group = self.own_or_created(&platform.resource_group_name, "rg");
        let subnet_role = if role.is_control_plane() { SubnetRole::ControlPlane } else { SubnetRole::Node };
        let own_subnet = platform.subnets_for(subnet_role).first().map(|name| (*name).clone()).unwrap_or_default();
        let capable = size.is_some_and(|size| size.flag("AcceleratedNetworkingEnabled") == Some(true));
        let accelerated = pool
            .vm_networking_type
            .if_present()
            .map_or(Field::derived(capable), |kind| kind.with(kind.value == Networking::Accelerated));
        let routed = platform.outbound_type.value == Outbound::UserDefinedRouting;
        Spec {
            api_version: Text::derived("machine.openshift.io/v1beta1"),
            kind: Text::derived(Spec::KIND),
            location: platform.region.clone(),
            vm_size: pool.size.clone(),
            network_resource_group: if platform.virtual_network.is_blank() {
                resource_group.clone()
            } else {
                platform.network_resource_group_name.clone()
            },
            vnet: self.own_or_created(&platform.virtual_network, "vnet"),
            subnet: self.own_or_created(&own_subnet, &format!("{}-subnet", role.base())),
            image: self.image(role, architecture, pool, size, &resource_group),
            os_disk: Field::derived(self.os_disk(pool, report)),
            data_disks: pool
                .data_disks
                .or_absent()
                .with(pool.data_disks.iter().map(|disk| disk.with(data_disk(disk))).collect()),
            public_ip: Field::derived(false),
            public_load_balancer: if routed { Text::default() } else { self.created(install.infra_id.to_owned()) },
            internal_load_balancer: if role.is_control_plane() {
                self.created(install.name("internal"))
            } else {
                Text::default()
            },
            managed_identity: self.identity(&pool.identity),
            accelerated_networking: accelerated.or_absent(),
            ultra_ssd_capability: pool.ultra_ssd_capability.clone(),
            security_profile: Field::derived(security_profile(pool)),
            diagnostics: Field::derived(Diagnostics { boot: self.diagnostics(role, pool) }),
            tags: platform.user_tags.or_absent(),
            user_data_secret: SecretReference::local(format!("{}-user-data", role.base())),
            credentials_secret: SecretReference::in_machine_api("azure-cloud-credentials"),
            resource_group,
            ..Spec::default()
        }
    }

    fn image(
        &mut self,
        role: Role,
        architecture: Architecture,
        pool: &PoolConfig,
        size: Option<&Size>,
        group: &str,
    ) -> Field<Image> {
        let install = self.install;
        if !pool.os_image.is_blank() {
            let config::OsImage { publisher, offer, sku, version, plan } = pool.os_image.value.clone();
            let kind = if plan.value == PurchasePlan::NoPurchasePlan {
                ImageKind::MarketplaceNoPlan
            } else {
                ImageKind::MarketplaceWithPlan
            };
            let mut own = Image {
                publisher,
                offer,
                sku,
                version,
                kind: plan.if_present().map_or(plan.with_default(kind), |plan| plan.with(kind)),
                ..Image::default()
            };
            // Azure holds the plan's publisher to its own spelling.
            let found = self.facts.images.get(&image::marketplace_path(&own, &install.platform.region));
            if let Some([publisher, ..]) = found
                .ok()
                .flatten()
                .and_then(|found| found.plan.as_ref())
                .filter(|plan| plan[0].eq_ignore_ascii_case(&own.publisher))
            {
                own.publisher.value = publisher.clone();
            }
            return pool.os_image.with(own);
        }
        let generation = if size.and_then(|size| size.boots("V2")) == Some(false) { 1 } else { 2 };
        let marketplace = install.release >= defaults::MARKETPLACE_IMAGE;
        let published = install
            .stream
            .filter(|_| marketplace)
            .and_then(|stream| marketplace_image(stream, architecture, generation));
        let earlier = install.installer_choices(role).map(|pool| &pool.image).filter(|image| !image.is_null());
        if let Some(known) =
            earlier.or(published).filter(|image| image["sku"].as_str().is_some_and(|sku| !sku.is_empty()))
        {
            let [publisher, offer, sku, version] = ["publisher", "offer", "sku", "version"]
                .map(|key| pool.os_image.with_default(known[key].as_str().unwrap_or_default()));
            return pool.os_image.with_default(Image {
                publisher,
                offer,
                sku,
                version,
                kind: Field::derived(ImageKind::MarketplaceNoPlan),
                ..Image::default()
            });
        }
        self.lacks_boot_image |= marketplace && install.stream.is_none() && earlier.is_none();
        let (id, suffix) = (install.infra_id, if generation == 2 { "-gen2" } else { "" });
        let definition = format!(
            "/resourceGroups/{group}/providers/Microsoft.Compute/galleries/gallery_{}/images/{id}{suffix}",
            id.replace('-', "_")
        );
        let latest = format!("{definition}/versions/latest");
        let versioned = earlier.map_or(!marketplace, |image| image["resourceID"] != definition.as_str());
        self.creates.extend([definition.clone(), latest.clone()]);
        Field::derived(Image {
            resource_id: Text::derived(if versioned { latest } else { definition }),
            ..Image::default()
        })
    }

    fn os_disk(&self, pool: &PoolConfig, report: &mut Report) -> OsDisk {
        let disk = &pool.os_disk;
        let security = DiskSecurity {
            disk_encryption_set: self.encryption_set(&disk.security_profile.disk_encryption_set, report),
            security_encryption_type: disk.security_profile.security_encryption_type.clone(),
        };
        let managed = ManagedDisk {
            storage_account_type: disk.disk_type.clone(),
            disk_encryption_set: self.encryption_set(&disk.disk_encryption_set, report),
            security_profile: Field::derived(security),
        };
        OsDisk {
            os_type: Text::derived("Linux"),
            size: disk.size.clone(),
            managed_disk: Field::derived(managed),
            ..OsDisk::default()
        }
    }

    fn encryption_set(&self, set: &Field<config::EncryptionSet>, report: &mut Report) -> Field<ResourceId> {
        if !(set.is_present() && report.require(&set.resource_group) & report.require(&set.name)) {
            return Field::default();
        }
        let own =
            || report.require_fact(self.facts.subscription.get(), "the subscription of disk encryption set", &set.name);
        let Some(subscription) = set.subscription_id.if_non_empty().map(|id| &id.value).or_else(own) else {
            return Field::default();
        };
        let id = format!(
            "/subscriptions/{subscription}/resourceGroups/{}/providers/Microsoft.Compute/diskEncryptionSets/{}",
            set.resource_group.value, set.name.value
        );
        set.with(ResourceId { id: set.name.with(id) })
    }

    fn identity(&mut self, identity: &config::Identity) -> Text {
        match identity.user_assigned_identities.first() {
            Some(first) => pool::identity_id(first),
            None if identity.kind.value == IdentityKind::None => Text::default(),
            None => self.created(self.install.name("identity")),
        }
    }

    /// As in the installer, a pool's `Disabled` does not cancel what `defaultMachinePlatform` yields.
    fn diagnostics(&self, role: Role, pool: &PoolConfig) -> Field<BootDiagnostics> {
        let platform = self.install.platform;
        let managed =
            BootDiagnostics { storage_account_type: Text::derived("AzureManaged"), ..BootDiagnostics::default() };
        let of = |layer: &Field<config::BootDiagnostics>| match layer.if_present().map(|layer| layer.kind.value) {
            None => (role.is_control_plane() && self.install.release >= defaults::IDENTITY_AND_DIAGNOSTICS)
                .then(|| managed.clone()),
            Some(DiagnosticsKind::Disabled) => None,
            Some(DiagnosticsKind::Managed) => Some(managed.clone()),
            Some(DiagnosticsKind::UserManaged) => {
                let suffix = Environment::find(|it| it.name == platform.cloud_name.value).storage_suffix;
                let uri = Text::derived(format!("https://{}.blob.{suffix}", layer.storage_account_name.value));
                Some(BootDiagnostics {
                    storage_account_type: Text::derived("CustomerManaged"),
                    customer_managed: Field::derived(CustomerStorage { uri }),
                })
            }
        };
        let inherited = || of(&platform.default_machine_platform.if_present()?.boot_diagnostics);
        of(&pool.boot_diagnostics).or_else(inherited).map(Field::derived).unwrap_or_default()
    }
}

/// Always present, even when empty: to the control-plane operator that differs from absent.
fn security_profile(pool: &PoolConfig) -> SecurityProfile {
    let mut settings = pool.settings.clone();
    match settings.security_type.if_present().map(|kind| kind.value) {
        Some(SecurityType::ConfidentialVM) => settings.trusted_launch = Field::default(),
        Some(SecurityType::TrustedLaunch) => settings.confidential_vm = Field::default(),
        None => (settings.trusted_launch, settings.confidential_vm) = Default::default(),
    }
    SecurityProfile { encryption_at_host: pool.encryption_at_host.or_absent(), settings }
}

fn data_disk(disk: &config::DataDisk) -> DataDisk {
    let config::DataDisk { name_suffix, size, mut lun, caching_type, managed_disk } = disk.clone();
    lun.default_to(0);
    DataDisk { name_suffix, size, lun, deletion_policy: Text::derived("Delete"), caching_type, managed_disk }
}

/// An object with `publisher`, `offer`, `sku` and `version`.
fn marketplace_image(stream: &Stream, architecture: Architecture, generation: u8) -> Option<&Value> {
    let images = &stream.of(architecture)["rhel-coreos-extensions"]["marketplace"]["azure"]["no-purchase-plan"];
    images.get(format!("hyperVGen{generation}"))
}
