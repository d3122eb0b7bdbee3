//! Turns the pools of an Azure install-config into machines.

use std::collections::BTreeSet;

use super::config::{self, DiagnosticsKind, IdentityKind, Networking, Outbound, PoolConfig, PurchasePlan, SubnetRole};
use super::defaults::{self, Environment};
use super::facts::{Facts, Size};
use super::provider_spec::{
    BootDiagnostics, CustomerStorage, DataDisk, Diagnostics, DiskSecurity, Domain, Image, ImageKind, ManagedDisk,
    OsDisk, ResourceId, SecurityProfile, SecurityType, Spec,
};
use super::rules::{image, install, pool};
use super::{Azure, Cloud};
use crate::finding::Report;
use crate::install_config::Pool;
use crate::machine_api::SecretReference;
use crate::plan::{Install, Plan, Role, Set};
use crate::source::{Field, Text};

pub fn plan(install: &Install, facts: &Facts, report: &mut Report) -> Plan<Azure> {
    let config = install.config;
    let platform = &config.platform.azure;
    install::check(install, facts, report);
    let mut planner = Planner { install, facts, creates: BTreeSet::new(), lacks_boot_image: false };

    let (mut template, zones) = planner.pool(&config.control_plane, report);
    let mut domains: Vec<Domain> = zones.into_iter().map(|zone| Domain { zone, ..Domain::default() }).collect();
    // With one zone or none there are no failure domains, and the template keeps its zone.
    if let [only] = domains.as_slice() {
        template = only.inject(&template);
        domains.clear();
    }
    let fits = |domain: &&Domain| {
        install
            .bootstrap_size
            .and_then(|size| facts.size(size))
            .is_some_and(|size| size.open_zones().any(|zone| *zone == domain.zone.value))
    };
    let mut bootstrap = domains
        .iter()
        .find(fits)
        .or(domains.first())
        .map_or_else(|| template.clone(), |domain| domain.inject(&template));
    (bootstrap.data_disks, bootstrap.accelerated_networking) = Default::default();

    let mut subnets = platform.subnets_for(SubnetRole::Node);
    subnets.sort_by_key(|name| name.as_str());
    let mut sets = Vec::new();
    for pool in config.compute_pools() {
        let (template, zones) = planner.pool(pool, report);
        for (index, zone) in zones.iter().enumerate() {
            let subnet = subnets.iter().cycle().nth(index).map(|name| (*name).clone()).unwrap_or_default();
            let name = install.name(format_args!("{}-{}{}", pool.name.value, platform.region.value, zone.value));
            sets.push(Set::new(
                name,
                pool.role(),
                &pool.replicas,
                (index, zones.len()),
                Domain { zone: zone.clone(), subnet }.inject(&template),
            ));
        }
    }
    let Planner { creates, lacks_boot_image, .. } = planner;
    Plan { template, domains, bootstrap, sets, creates, charges: Vec::new(), lacks_boot_image }
}

struct Planner<'a> {
    install: &'a Install<'a>,
    facts: &'a Facts,
    creates: BTreeSet<String>,
    lacks_boot_image: bool,
}

impl Planner<'_> {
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
    fn pool(&mut self, pool: &Pool, report: &mut Report) -> (Spec, Vec<Text>) {
        let (install, role) = (self.install, pool.role());
        let mut merged =
            pool.platform.azure.value.clone().merged(&install.config.platform.azure.default_machine_platform);

        merged.size.default_to(defaults::default_size(install.release, pool.architecture.value, role));
        merged.os_disk.size.default_to(defaults::default_disk_gib(role));
        merged.os_disk.disk_type.default_to("Premium_LRS");
        pool::check(install, role, &mut merged, self.facts, report);
        let size = self.facts.size(&merged.size);
        (self.template(role, &merged, size, report), pool::zones(install, role, &merged, size, report))
    }

    fn template(&mut self, role: Role, pool: &PoolConfig, size: Option<&Size>, report: &mut Report) -> Spec {
        let (install, platform) = (self.install, &self.install.config.platform.azure);
        let resource_group = self.own_or_created(&platform.resource_group_name, "rg");
        let subnet_role = if role.is_control_plane() { SubnetRole::ControlPlane } else { SubnetRole::Node };
        let own_subnet = platform.subnets_for(subnet_role).first().map(|name| (*name).clone()).unwrap_or_default();
        let capable = size.is_some_and(|size| size.flag("AcceleratedNetworkingEnabled") == Some(true));
        let accelerated = pool
            .vm_networking_type
            .set()
            .map_or(Field::derived(capable), |kind| kind.with(kind.value == Networking::Accelerated));
        let routed = platform.outbound_type.value == Outbound::UserDefinedRouting;
        Spec {
            api_version: Text::derived("machine.openshift.io/v1beta1"),
            kind: Text::derived(Azure::SPEC_KIND),
            location: platform.region.clone(),
            vm_size: pool.size.clone(),
            network_resource_group: if platform.virtual_network.is_blank() {
                resource_group.clone()
            } else {
                platform.network_resource_group_name.clone()
            },
            vnet: self.own_or_created(&platform.virtual_network, "vnet"),
            subnet: self.own_or_created(&own_subnet, &format!("{}-subnet", role.base())),
            image: self.image(role, pool, size, &resource_group),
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

    fn image(&mut self, role: Role, pool: &PoolConfig, size: Option<&Size>, group: &str) -> Field<Image> {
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
                kind: plan.set().map_or(plan.standing_for(kind), |plan| plan.with(kind)),
                ..Image::default()
            };
            // Azure holds the plan's publisher to its own spelling.
            let found = self.facts.images.get(&image::marketplace_path(&own, &install.config.platform.azure.region));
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
            .and_then(|stream| stream.azure_marketplace(install.config.pool(role).architecture.value, generation));
        let earlier = install.precedent(role).map(|pool| &pool.image).filter(|image| !image.is_null());
        if let Some(known) =
            earlier.or(published).filter(|image| image["sku"].as_str().is_some_and(|sku| !sku.is_empty()))
        {
            let [publisher, offer, sku, version] = ["publisher", "offer", "sku", "version"]
                .map(|key| pool.os_image.standing_for(known[key].as_str().unwrap_or_default()));
            return pool.os_image.standing_for(Image {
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
        if !(set.is_set() && report.require(&set.resource_group) & report.require(&set.name)) {
            return Field::default();
        }
        let own = || report.need(self.facts.subscription.get(), "the subscription of disk encryption set", &set.name);
        let Some(subscription) = set.subscription_id.given().map(|id| &id.value).or_else(own) else {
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
        let platform = &self.install.config.platform.azure;
        let managed =
            BootDiagnostics { storage_account_type: Text::derived("AzureManaged"), ..BootDiagnostics::default() };
        let of = |layer: &Field<config::BootDiagnostics>| match layer.set().map(|layer| layer.kind.value) {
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
        let inherited = || of(&platform.default_machine_platform.set()?.boot_diagnostics);
        of(&pool.boot_diagnostics).or_else(inherited).map(Field::derived).unwrap_or_default()
    }
}

/// Always present, even when empty: to the control-plane operator that differs from absent.
fn security_profile(pool: &PoolConfig) -> SecurityProfile {
    let mut settings = pool.settings.clone();
    match settings.security_type.set().map(|kind| kind.value) {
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
