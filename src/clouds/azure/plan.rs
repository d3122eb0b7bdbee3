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
use super::rules::{addresses, image, install, layers, pool, quota};
use crate::finding::Report;
use crate::openshift::Role;
use crate::openshift::install_config::Architecture;
use crate::openshift::machine_api::SecretReference;
use crate::provider::stream::Stream;
use crate::provider::{
    ControlPlanePlan, Install, MachinePool, MachineType, Plan, PlannedMachineSet, Planner, ProviderSpec,
};
use crate::yaml::{Field, Flag, Text};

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
        let (mut template, zones) = self.template_and_zones(pool, report);
        let mut domains: Vec<FailureDomain> =
            zones.into_iter().map(|zone| FailureDomain { zone, ..FailureDomain::default() }).collect();
        // With one zone or none there are no failure domains, and the template keeps its zone.
        if let [only] = domains.as_slice() {
            template = template.in_domain(only);
            domains.clear();
        }
        let mut bootstrap = match self.bootstrap_domain(&domains) {
            Some(domain) => template.in_domain(domain),
            None => template.clone(),
        };
        bootstrap.data_disks = Field::default();
        bootstrap.accelerated_networking = Field::default();
        ControlPlanePlan { template, domains, bootstrap }
    }

    fn machine_sets(&mut self, pool: &MachinePool<Azure>, report: &mut Report) -> Vec<PlannedMachineSet<Spec>> {
        let platform = self.install.platform;
        let mut subnets = platform.subnets_for(SubnetRole::Node);
        subnets.sort_by_key(|name| name.as_str());
        let mut subnets_in_turn = subnets.into_iter().cycle();
        let (template, zones) = self.template_and_zones(pool, report);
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
        report: &mut Report,
    ) -> Plan<Azure> {
        let Self { install, facts, creates, lacks_boot_image } = self;
        for spec in sets.iter().map(|set| &set.spec).chain([&control_plane.template]) {
            image::refuse_latest(spec, facts, report);
        }
        addresses::check_install(install, &sets, facts, report);
        let quota_uses = quota::public_addresses(install, facts);
        Plan { control_plane, sets, creates, quota_uses, lacks_boot_image }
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

    /// The first domain in which the bootstrap machine's size is open, or else the first of all.
    fn bootstrap_domain<'d>(&self, domains: &'d [FailureDomain]) -> Option<&'d FailureDomain> {
        let size = self.install.bootstrap_size.and_then(|name| self.facts.size(name));
        let open = size.and_then(|size| domains.iter().find(|domain| size.is_open_in(&domain.zone)));
        open.or(domains.first())
    }

    /// A pool without zones has one without a name.
    fn template_and_zones(&mut self, pool: &MachinePool<Azure>, report: &mut Report) -> (Spec, Vec<Text>) {
        let install = self.install;
        let role = pool.role;
        let mut merged = pool.platform.clone().merged(&install.platform.default_machine_platform);
        merged.size.default_to(defaults::default_size(install.release, pool.architecture.value, role));
        merged.os_disk.size.default_to(defaults::default_disk_gib(role));
        merged.os_disk.disk_type.default_to("Premium_LRS");
        pool::check(install, role, &mut merged, self.facts, report);
        layers::check(install, &pool.platform, &merged, report);
        merged.drop_newer_than(install.release);
        let size = self.facts.size(&merged.size);
        let template = self.template(role, pool.architecture.value, &merged, size, report);
        let zones = pool::zones(install, role, &merged, size, report);
        (template, zones)
    }

    fn template(
        &mut self,
        role: Role,
        architecture: Architecture,
        pool: &PoolConfig,
        size: Option<&Size>,
        report: &mut Report,
    ) -> Spec {
        let install = self.install;
        let platform = install.platform;
        let resource_group = self.own_or_created(&platform.resource_group_name, "rg");
        let subnet_role = if role.is_control_plane() { SubnetRole::ControlPlane } else { SubnetRole::Node };
        let own_subnet = platform.subnets_for(subnet_role).first().map(|name| (*name).clone()).unwrap_or_default();
        let data_disks = pool.data_disks.iter().map(|disk| disk.with(data_disk(disk))).collect();
        let has_own_routing = platform.outbound_type.value == Outbound::UserDefinedRouting;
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
            data_disks: pool.data_disks.or_absent().with(data_disks),
            public_ip: Field::derived(false),
            public_load_balancer: if has_own_routing {
                Text::default()
            } else {
                self.created(install.infra_id.to_owned())
            },
            internal_load_balancer: if role.is_control_plane() {
                self.created(install.name("internal"))
            } else {
                Text::default()
            },
            managed_identity: self.identity(&pool.identity),
            accelerated_networking: accelerated_networking(&pool.vm_networking_type, size).or_absent(),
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
        if !pool.os_image.is_blank() {
            return pool.os_image.with(own_image(&pool.os_image, &self.install.platform.region, self.facts));
        }
        let install = self.install;
        let generation = Generation::for_size(size);
        let installer_choice =
            install.installer_choices(role).map(|choices| &choices.image).filter(|image| !image.is_null());
        let mut release_image = installer_choice;
        if release_image.is_none() && install.release >= defaults::MARKETPLACE_IMAGE {
            match install.stream {
                Some(stream) => release_image = published_image(stream, architecture, generation),
                None => self.lacks_boot_image = true,
            }
        }
        if let Some(image) = release_image
            && image["sku"].as_str().is_some_and(|sku| !sku.is_empty())
        {
            return marketplace_image(image, &pool.os_image);
        }
        Field::derived(self.gallery_image(group, generation, installer_choice))
    }

    /// The image in the gallery that the installer will create.
    fn gallery_image(&mut self, group: &str, generation: Generation, installer_choice: Option<&Value>) -> Image {
        let infra_id = self.install.infra_id;
        let gallery = format!("gallery_{}", infra_id.replace('-', "_"));
        let suffix = match generation {
            Generation::V1 => "",
            Generation::V2 => "-gen2",
        };
        let definition = format!(
            "/resourceGroups/{group}/providers/Microsoft.Compute/galleries/{gallery}/images/{infra_id}{suffix}"
        );
        let latest = format!("{definition}/versions/latest");
        let names_version = match installer_choice {
            Some(image) => image["resourceID"] != definition.as_str(),
            None => self.install.release < defaults::MARKETPLACE_IMAGE,
        };
        self.creates.extend([definition.clone(), latest.clone()]);
        Image { resource_id: Text::derived(if names_version { latest } else { definition }), ..Image::default() }
    }

    fn os_disk(&self, pool: &PoolConfig, report: &mut Report) -> OsDisk {
        let disk = &pool.os_disk;
        let security = DiskSecurity {
            disk_encryption_set: encryption_set(&disk.security_profile.disk_encryption_set, self.facts, report),
            security_encryption_type: disk.security_profile.security_encryption_type.clone(),
        };
        let managed = ManagedDisk {
            storage_account_type: disk.disk_type.clone(),
            disk_encryption_set: encryption_set(&disk.disk_encryption_set, self.facts, report),
            security_profile: Field::derived(security),
        };
        OsDisk {
            os_type: Text::derived("Linux"),
            size: disk.size.clone(),
            managed_disk: Field::derived(managed),
            ..OsDisk::default()
        }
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
        let mut boot = self.boot_diagnostics(role, &pool.boot_diagnostics);
        if boot.is_none()
            && self.install.release >= defaults::IDENTITY_AND_DIAGNOSTICS
            && let Some(inherited) = self.install.platform.default_machine_platform.if_present()
        {
            boot = self.boot_diagnostics(role, &inherited.boot_diagnostics);
        }
        boot.map(Field::derived).unwrap_or_default()
    }

    /// What one `bootDiagnostics` block yields by itself.
    fn boot_diagnostics(&self, role: Role, block: &Field<config::BootDiagnostics>) -> Option<BootDiagnostics> {
        let kind = if block.is_present() {
            block.kind.value
        } else if role.is_control_plane() && self.install.release >= defaults::IDENTITY_AND_DIAGNOSTICS {
            DiagnosticsKind::Managed
        } else {
            DiagnosticsKind::Disabled
        };
        match kind {
            DiagnosticsKind::Disabled => None,
            DiagnosticsKind::Managed => Some(BootDiagnostics {
                storage_account_type: Text::derived("AzureManaged"),
                ..BootDiagnostics::default()
            }),
            DiagnosticsKind::UserManaged => {
                let suffix = Environment::named(self.install.platform.cloud_name.value).storage_suffix;
                let uri = Text::derived(format!("https://{}.blob.{suffix}", block.storage_account_name.value));
                Some(BootDiagnostics {
                    storage_account_type: Text::derived("CustomerManaged"),
                    customer_managed: Field::derived(CustomerStorage { uri }),
                })
            }
        }
    }
}

/// The marketplace image that the pool names.
pub(super) fn own_image(os_image: &config::OsImage, region: &str, facts: &Facts) -> Image {
    let config::OsImage { publisher, offer, sku, version, plan } = os_image.clone();
    let kind = match plan.value {
        PurchasePlan::NoPurchasePlan => ImageKind::MarketplaceNoPlan,
        PurchasePlan::WithPurchasePlan => ImageKind::MarketplaceWithPlan,
    };
    let kind = if plan.is_present() || plan.is_unknown() { plan.with(kind) } else { plan.with_default(kind) };
    let mut own = Image { publisher, offer, sku, version, kind, ..Image::default() };
    // Azure holds the plan's publisher to its own spelling.
    if let Ok(Some(found)) = facts.images.get(&image::marketplace_path(&own, region))
        && let Some([publisher, ..]) = &found.plan
        && publisher.eq_ignore_ascii_case(&own.publisher)
    {
        own.publisher.value = publisher.clone();
    }
    own
}

pub(super) fn encryption_set(
    set: &Field<config::EncryptionSet>,
    facts: &Facts,
    report: &mut Report,
) -> Field<ResourceId> {
    if !set.is_present() {
        return Field::default();
    }
    let has_group = report.require(&set.resource_group);
    let has_name = report.require(&set.name);
    if !has_group || !has_name {
        return Field::default();
    }
    let subscription = match set.subscription_id.if_non_empty() {
        Some(written) => Some(&written.value),
        None => report.require_fact(facts.subscription.get(), "the subscription of disk encryption set", &set.name),
    };
    let Some(subscription) = subscription else { return Field::default() };
    let id = format!(
        "/subscriptions/{subscription}/resourceGroups/{}/providers/Microsoft.Compute/diskEncryptionSets/{}",
        set.resource_group.value, set.name.value
    );
    set.with(ResourceId { id: set.name.with(id) })
}

pub(super) fn accelerated_networking(chosen: &Field<Networking>, size: Option<&Size>) -> Flag {
    match chosen.if_present() {
        Some(chosen) => chosen.with(chosen.value == Networking::Accelerated),
        None => Field::derived(size.is_some_and(|size| size.flag("AcceleratedNetworkingEnabled") == Some(true))),
    }
}

/// Always present, even when empty: to the control-plane operator that differs from absent.
fn security_profile(pool: &PoolConfig) -> SecurityProfile {
    let mut settings = pool.settings.clone();
    match settings.security_type.if_present().map(|kind| kind.value) {
        Some(SecurityType::ConfidentialVM) => settings.trusted_launch = Field::default(),
        Some(SecurityType::TrustedLaunch) => settings.confidential_vm = Field::default(),
        None => {
            settings.trusted_launch = Field::default();
            settings.confidential_vm = Field::default();
        }
    }
    SecurityProfile { encryption_at_host: pool.encryption_at_host.or_absent(), settings }
}

fn data_disk(disk: &config::DataDisk) -> DataDisk {
    let config::DataDisk { name_suffix, size, mut lun, caching_type, managed_disk } = disk.clone();
    lun.default_to(0);
    DataDisk { name_suffix, size, lun, deletion_policy: Text::derived("Delete"), caching_type, managed_disk }
}

/// Of Hyper-V.
#[derive(Clone, Copy)]
pub(super) enum Generation {
    V1,
    V2,
}

impl Generation {
    /// The newer one, unless the size is known not to boot it.
    fn for_size(size: Option<&Size>) -> Self {
        if size.and_then(|size| size.boots("V2")) == Some(false) { Self::V1 } else { Self::V2 }
    }
}

/// An object with `publisher`, `offer`, `sku` and `version`.
pub(super) fn published_image(stream: &Stream, architecture: Architecture, generation: Generation) -> Option<&Value> {
    let images = &stream.of(architecture)["rhel-coreos-extensions"]["marketplace"]["azure"]["no-purchase-plan"];
    match generation {
        Generation::V1 => images.get("hyperVGen1"),
        Generation::V2 => images.get("hyperVGen2"),
    }
}

/// The release's marketplace image, as the default of the pool's `os_image`.
fn marketplace_image(release_image: &Value, os_image: &Field<config::OsImage>) -> Field<Image> {
    let part = |key: &str| -> Text { os_image.with_default(release_image[key].as_str().unwrap_or_default()) };
    os_image.with_default(Image {
        publisher: part("publisher"),
        offer: part("offer"),
        sku: part("sku"),
        version: part("version"),
        kind: Field::derived(ImageKind::MarketplaceNoPlan),
        ..Image::default()
    })
}
