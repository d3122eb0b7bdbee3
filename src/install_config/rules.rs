//! Rules about an install-config that hold on every cloud.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use ipnet::IpNet;

use super::{Architecture, CredentialsMode, InstallConfig, MAX_REPLICAS, Publish};
use crate::cloud::Platform;
use crate::error::{Result, refuse};
use crate::finding::{Report, Rule, rules, suggest};
use crate::machine_api::names::is_subdomain;
use crate::plan::{ADVISED_DISK_GIB, LEAST_DISK_GIB, Role};
use crate::source::read::{NOT_ALLOWED, REQUIRED};
use crate::source::{Int, List, Node, Text};

rules! {
    CONFLICT = Error "config-conflict" {
        finds: "Settings that exclude each other, or one that needs another.",
        breaks: "The installer refuses the file.",
        fix: "Change one of the fields that the message names.",
    }
    NOT_ON_PLATFORM = Error "config-not-on-platform" {
        finds: "A setting that the cluster's cloud does not have.",
        breaks: "The installer refuses the file.",
        fix: "Remove it.",
    }
    TOO_NEW = Error "config-field-too-new" {
        finds: "A field that the chosen OpenShift release does not have yet.",
        breaks: "The installer ignores it, and builds something other than what was asked for.",
        fix: "Use the older spelling, or the right `--openshift-version`.",
    }
    REPLICAS = Error "config-replicas" {
        finds: "A number of machines that the installer or the ControlPlaneMachineSet refuses.",
        breaks: "The installer stops, or the cluster rejects its own ControlPlaneMachineSet.",
        fix: "Use 3 control-plane replicas. AWS and Azure also take 1 and 5.",
    }
    NETWORK_OVERLAP = Error "config-network-overlap" {
        finds: "Machine, pod and service ranges that overlap.",
        breaks: "The installer refuses the file.",
        fix: "Move one of the ranges.",
    }
    ARCHITECTURE = Error "config-architecture" {
        finds: "A pool whose architecture the release, the cloud or the other pools rule out.",
        breaks: "The machines start, and cannot run the release's images.",
        fix: "Change `architecture`, or use a multi-architecture installer.",
    }
    DUPLICATE_ZONE = Error "zone-duplicate" {
        finds: "A zone listed twice. On OpenStack, where it only skews the spread, this is a warning.",
        breaks: "Two MachineSets get one name, and machines crowd into one zone.",
        fix: "List each zone once.",
    }
    DISK_TOO_SMALL = Error "disk-too-small" {
        finds: "A root disk under 25 GiB or smaller than its image. Under 100 GiB is a warning.",
        breaks: "The machine cannot be created, or its disk fills up.",
        fix: "Give it at least 100 GiB.",
    }
    IGNORED_DOCUMENT = Warning "config-extra-document" {
        finds: "A second install-config in one file.",
        breaks: "The installer reads the first document only, and so does shiftvet.",
        fix: "Give each install-config a file of its own.",
    }
}

const MAX_MASTERS: i64 = 5;

/// The cluster's cloud, or `None` when a finding says why there is none.
pub fn platform(config: &InstallConfig, report: &mut Report) -> Result<Option<Platform>> {
    let named = |node: Node<'_>| -> Vec<u32> {
        node.entries().filter(|(_, value)| !value.is_null()).map(|(key, _)| key.id).collect()
    };
    let document = report.document;
    let keys = |origin: u32| {
        document.node(origin).map(named).unwrap_or_default().into_iter().filter_map(|id| document.node(id))
    };
    let platforms = &config.platform;
    let known = [
        (Platform::Aws, platforms.aws.origin),
        (Platform::Azure, platforms.azure.origin),
        (Platform::OpenStack, platforms.openstack.origin),
    ];
    let mut chosen = known.into_iter().filter(|(_, origin)| origin.state != crate::source::State::Absent);
    let Some((platform, origin)) = chosen.next() else {
        if let Some(other) = keys(platforms.origin.id).find(|key| key.value().scalar().is_none()) {
            let place = report.locate(other);
            refuse!("{place}: platform {:?} is not supported; shiftvet checks aws, azure and openstack", other.text());
        }
        if !platforms.is_invalid() {
            report.add(&REQUIRED, platforms, "must name one of aws, azure and openstack, with its settings");
        }
        return Ok(None);
    };
    if origin.state == crate::source::State::Invalid {
        return Ok(None);
    }
    let is_other_cloud = |key: &Node| {
        const OTHERS: [&str; 10] =
            ["baremetal", "external", "gcp", "ibmcloud", "none", "nutanix", "ovirt", "powervc", "powervs", "vsphere"];
        Platform::from_key(key.text())
            .map_or_else(|| OTHERS.contains(&key.text().to_ascii_lowercase().as_str()), |it| it != platform)
    };
    for block in config.pools().map(|pool| pool.platform.origin).chain([platforms.origin]) {
        for key in keys(block.id).filter(is_other_cloud) {
            report.add(&NOT_ON_PLATFORM, key, format!("cannot stand beside platform {}", platform.key())).unresolved();
        }
    }
    if let Some(pool) = config.pools().find(|pool| pool.management.as_str() == "ClusterAPI") {
        refuse!("{}: pools managed by Cluster API are a preview, and not supported", report.locate(&pool.management));
    }
    Ok(Some(platform))
}

/// `release_architecture` is `None` for a multi-architecture release, or one that is not known.
pub fn check(
    config: &InstallConfig,
    platform: Platform,
    release_architecture: Option<Architecture>,
    report: &mut Report,
) {
    check_names(config, platform, report);
    check_pools(config, platform, report);
    check_architectures(config, platform, release_architecture, report);
    super::ranges::check(config, report);
    check_modes(config, platform, report);
    check_capabilities(config, report);
}

fn check_names(config: &InstallConfig, platform: Platform, report: &mut Report) {
    let (version, name, domain) = (&config.api_version, &config.metadata.name, &config.base_domain);
    if report.require(version) {
        report.allow(version, ["v1", "v1beta3", "v1beta4"].contains(&version.as_str()), "v1");
    }
    if report.require(name) && report.allow(name, is_subdomain(name), "a lower-case DNS name") {
        match platform {
            Platform::Aws => true,
            Platform::Azure => {
                report.allow(name, name.starts_with(char::is_alphabetic), "a name that starts with a letter")
            }
            Platform::OpenStack => report.allow(name, !name.contains('.'), "a name without dots"),
        };
    }
    if report.require(domain) {
        let bare = domain.strip_suffix('.').unwrap_or(domain);
        report.allow(domain, is_subdomain(bare) && name.len() + bare.len() < 253, "a lower-case DNS domain");
    }
}

fn check_pools(config: &InstallConfig, platform: Platform, report: &mut Report) {
    let masters = &config.control_plane.replicas;
    let (allowed, words): (&[i64], _) =
        if platform == Platform::OpenStack { (&[3], "3") } else { (&[1, 3, 5], "1, 3 or 5") };
    if masters.is_set() && !allowed.contains(masters) {
        let text = format!("{masters} control-plane replicas cannot be installed on {}", platform.name());
        let draft = report.add(&REPLICAS, masters, text).help(format!("use {words}"));
        if !(1..=MAX_MASTERS).contains(&masters.value) {
            // No release installs that many, so their quota is not worked out.
            draft.unresolved();
        }
    }
    for (index, pool) in config.compute.iter().enumerate() {
        if !(0..=MAX_REPLICAS).contains(&pool.replicas.value) {
            let text = format!("{} is not allowed; it must be from 0 to {MAX_REPLICAS}", pool.replicas);
            report.add(&REPLICAS, &pool.replicas, text).unresolved();
        }
        let (names, words): (&[&str], _) =
            if platform == Platform::Aws { (&["worker", "edge"], "worker or edge") } else { (&["worker"], "worker") };
        if report.require(&pool.name)
            && report.allow(&pool.name, names.contains(&pool.name.as_str()), words)
            && let Some(first) = config.compute[..index].iter().find(|other| other.name == pool.name)
        {
            // Only the first is planned.
            report
                .add(&CONFLICT, &pool.name, format!("there are two pools named {}", pool.name))
                .related(&first.name, "the other one")
                .unresolved();
        }
    }
    if config.arbiter.is_set() {
        report.add(&NOT_ON_PLATFORM, &config.arbiter, "is for bare metal only").unresolved();
    }
}

fn check_architectures(config: &InstallConfig, platform: Platform, release: Option<Architecture>, report: &mut Report) {
    let first_compute = config.compute_pools().next().map(|pool| &pool.architecture);
    for pool in config.pools().filter(|pool| pool.architecture.is_set()) {
        let (field, name) = (&pool.architecture, pool.architecture.name());
        // Only on AWS may the workers differ from the control plane.
        let peer = match (pool.role(), platform) {
            (Role::Master, _) => None,
            (_, Platform::Aws) => first_compute,
            _ => Some(&config.control_plane.architecture),
        };
        if let Some(release) = release.filter(|release| *release != field.value) {
            report.add(
                &ARCHITECTURE,
                field,
                format!("the pool is {name}, but the installer's release is {}", release.name()),
            );
        } else if platform != Platform::OpenStack && !matches!(field.value, Architecture::Amd64 | Architecture::Arm64) {
            report.add(&ARCHITECTURE, field, format!("{} has no {name} machines", platform.name()));
        } else if let Some(peer) = peer.filter(|peer| peer.is_set() && *peer != field && release.is_none()) {
            let text = format!("the pool is {name}, but must match `{}`, which is {}", report.path(peer), peer.name());
            report.add(&ARCHITECTURE, field, text).related(peer, "set here");
        }
    }
}

fn check_modes(config: &InstallConfig, platform: Platform, report: &mut Report) {
    let (publish, strategy, mode) = (&config.publish, &config.operator_publishing_strategy, &config.credentials_mode);
    match (publish.value, platform) {
        (Publish::Internal, Platform::OpenStack) => {
            _ = report.add(&NOT_ON_PLATFORM, publish, "Internal is not available on OpenStack")
        }
        (Publish::Mixed, Platform::Aws | Platform::OpenStack) => {
            _ = report.add(&NOT_ON_PLATFORM, publish, "Mixed is available on Azure only")
        }
        (Publish::Mixed, Platform::Azure) => check_mixed_publishing(config, report),
        _ if strategy.is_set() && !publish.is_invalid() => {
            _ = report.add(&CONFLICT, strategy, "needs `publish: Mixed`")
        }
        _ => {}
    }
    let available = match platform {
        Platform::Aws => true,
        Platform::Azure => mode.value != CredentialsMode::Mint,
        Platform::OpenStack => mode.value == CredentialsMode::Passthrough,
    };
    if mode.is_set() && !available {
        report.add(&NOT_ON_PLATFORM, mode, format!("{:?} is not available on {}", mode.value, platform.name()));
    }
    if config.feature_gates.is_given() && config.feature_set.as_str() != "CustomNoUpgrade" {
        report.add(&CONFLICT, &config.feature_gates, "needs `featureSet: CustomNoUpgrade`");
    }
}

fn check_mixed_publishing(config: &InstallConfig, report: &mut Report) {
    let strategy = &config.operator_publishing_strategy;
    report.require_present(strategy);
    let endpoints = [&strategy.apiserver, &strategy.ingress];
    // One that is left empty is External.
    for endpoint in endpoints.into_iter().filter_map(Text::given) {
        report.allow(endpoint, ["Internal", "External"].contains(&endpoint.as_str()), "Internal or External");
    }
    if endpoints.iter().all(|endpoint| endpoint.as_str() == "Internal") {
        report.add(&CONFLICT, strategy, "makes both internal; use `publish: Internal` for that");
    }
}

fn check_capabilities(config: &InstallConfig, report: &mut Report) {
    let capabilities = &config.capabilities;
    let extra = &capabilities.additional_enabled_capabilities;
    if capabilities.baseline_capability_set.as_str() == "None"
        && !extra.is_invalid()
        && !extra.iter().any(|name| name.as_str() == "MachineAPI")
    {
        let text = "\"None\" leaves out MachineAPI, without which the installer creates no machines";
        report
            .add(&CONFLICT, &capabilities.baseline_capability_set, text)
            .help("add MachineAPI to `additionalEnabledCapabilities`");
    }
}

/// Returns the zones without repeats.
pub fn distinct_zones(zones: &List<String>, harmless: bool, report: &mut Report) -> Vec<Text> {
    let mut seen = HashMap::new();
    let mut distinct = Vec::new();
    for zone in zones.iter() {
        match seen.entry(zone.as_str()) {
            Entry::Occupied(first) => {
                let draft = report.add(&DUPLICATE_ZONE, zone, format!("zone {zone} is listed twice"));
                draft.related(*first.get(), "first here").warning_if(harmless);
            }
            Entry::Vacant(place) => distinct.push(Text::clone(place.insert(zone))),
        }
    }
    distinct
}

/// `image_gib` is the size of the boot image, or 0 where it is not known.
pub fn check_disk_size(size: &Int, image_gib: i64, report: &mut Report) {
    let least = image_gib.max(LEAST_DISK_GIB);
    if size.is_set() && size.value < least.max(ADVISED_DISK_GIB) {
        let works = size.value >= least;
        let text = match works {
            true => format!("{size} GiB is less than the {ADVISED_DISK_GIB} GiB that OpenShift advises"),
            false if image_gib > size.value => {
                format!("{size} GiB is too small for the image, which needs {image_gib} GiB")
            }
            false => format!("{size} GiB is too small; a machine needs at least {least} GiB"),
        };
        report
            .add(&DISK_TOO_SMALL, size, text)
            .help(format!("use {} or more", least.max(ADVISED_DISK_GIB)))
            .warning_if(works);
    }
}

/// Reports a subnet whose first address lies in no machine network.
pub fn check_in_machine_network(
    rule: &'static Rule,
    config: &InstallConfig,
    subnet: &Text,
    cidr: IpNet,
    report: &mut Report,
) {
    let networks = config.machine_networks();
    if let Some(first) = networks.first().filter(|_| !networks.iter().any(|network| network.contains(&cidr.addr()))) {
        let known = suggest::list(networks.iter().map(|network| network.value));
        let draft =
            report.add(rule, subnet, format!("subnet {subnet} has the range {cidr}, outside machineNetwork ({known})"));
        draft
            .related(first, "the machine network")
            .help(format!("add `- cidr: {cidr}` to `networking.machineNetwork`"));
    }
}

/// Reports two spellings of one setting that disagree, and otherwise lets the old one stand in for the new.
pub fn upconvert(new: &mut Text, old: &Text, report: &mut Report) {
    if new.is_given() && old.is_given() && new != old {
        let text = format!("{old} differs from {new} in `{}`, which replaces it", report.path(&*new));
        report.add(&CONFLICT, old, text).related(&*new, "the newer field").help("remove the deprecated field");
    }
    new.inherit(old);
}

/// Reports text that is not an IP address.
pub fn address(field: &Text, report: &mut Report) -> Option<std::net::IpAddr> {
    let parsed = field.given()?.parse().ok();
    if parsed.is_none() {
        report.add(&NOT_ALLOWED, field, format!("{field} is not an IP address"));
    }
    parsed
}
