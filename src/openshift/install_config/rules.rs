//! Rules about an install-config that hold on every cloud.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use ipnet::IpNet;

use super::{
    InstallConfig, InstallLimits, InstallTarget, InstallerRun, MAX_REPLICAS, Publish, TargetInstaller, capabilities,
    disk_setup, gates, ip_families, mirrors, network_plugin, proxy, ranges, releases, secrets,
};
use crate::error::{Result, refuse};
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
use crate::finding::{Reason, Report, Rule, Severity, rules, suggest};
use crate::openshift::machine_api::names::{MAX_SUBDOMAIN_LENGTH, is_subdomain};
use crate::openshift::platform::PLATFORM_KEYS;
use crate::openshift::{ADVISED_DISK_GIB, LEAST_DISK_GIB, Platform, Release, Role};
use crate::yaml::{Int, List, Node, Origin, State, Text};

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
        fix: "Use a number that the message gives. Every cloud takes 3 control-plane replicas.",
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
const MAX_NAME_LENGTH: usize = 54;

/// The cloud that `platform` names, or `None` when that is not known or a finding says why there is none.
pub fn named_platform(config: &InstallConfig, report: &mut Report) -> Result<Option<Platform>> {
    let platforms = &config.platform;
    // A placeholder names its cloud, but a block that a patch leaves out does not.
    let is_left_out = |block: Origin| block.state == State::Unknown && report.node(block).is_none();
    let is_named = |block: Origin| block.state != State::Absent && !is_left_out(block);
    let is_empty = |block: Origin| report.node(block).is_none_or(|node| node.entries().next().is_none());
    // Of several, an empty one is the leftover.
    let all_named = Platform::all().filter(|platform| is_named(platforms.block(*platform)));
    let named = all_named.min_by_key(|platform| is_empty(platforms.block(*platform)));
    if named.is_some() {
        return Ok(named);
    }
    let supported = suggest::list(Platform::all().map(Platform::key));
    let keys = keys_with_values(platforms.origin, report);
    if let Some(other) =
        keys.into_iter().find(|key| !key.is_unknown() && (key.value().scalar().is_none() || key.value().is_unknown()))
    {
        refuse!("{}: platform {:?} is not supported; shiftvet checks {supported}", report.locate(other), other.text());
    }
    if Platform::all().all(|platform| platforms.block(platform).state == State::Absent) {
        report.add(&REQUIRED, platforms, format!("must name one of {supported}, with its settings"));
    }
    Ok(None)
}

fn keys_with_values<'d>(mapping: Origin, report: &Report<'d>) -> Vec<Node<'d>> {
    let entries = report.node(mapping).into_iter().flat_map(Node::entries);
    entries.filter(|(_, value)| !value.is_null()).map(|(key, _)| key).collect()
}

pub fn refuse_unsupported(config: &InstallConfig, release: Release, report: &Report) -> Result<()> {
    if release >= releases::POOL_MANAGEMENT
        && let Some(pool) = config.pools().find(|pool| pool.management.as_str() == "ClusterAPI")
    {
        refuse!("{}: pools managed by Cluster API are a preview, and not supported", report.locate(&pool.management));
    }
    Ok(())
}

pub fn check(config: &InstallConfig, target: InstallTarget, report: &mut Report) {
    check_one_platform(config, target.platform, report);
    check_names(config, Some(target.limits()), report);
    check_master_count(&config.control_plane.replicas, target, report);
    check_compute_pools(config, target.limits().compute_pools, report);
    check_architectures(config, target, report);
    check_publishing(config, target, report);
    check_credentials_mode(config, target, report);
    check_on_any_platform(config, target.installer, report);
    ip_families::check(config, target.limits().assigns_ipv6_range, report);
    network_plugin::check_mtu(config, target, report);
    capabilities::check(config, target.installer.release, capabilities::Needs::Cloud, report);
}

/// For a platform that shiftvet cannot ask, such as bare metal.
pub fn check_for_other_platform(config: &InstallConfig, installer: TargetInstaller, report: &mut Report) {
    check_names(config, None, report);
    report.within(&REPLICAS, &config.control_plane.replicas, 1, MAX_MASTERS);
    check_compute_pools(config, &[Role::Worker], report);
    check_on_any_platform(config, installer, report);
    ip_families::check(config, false, report);
    capabilities::check(config, installer.release, capabilities::Needs::AnyPlatform, report);
    let why = Reason::OtherPlatform { supported: Platform::supported() };
    report.unverified("the references in install-configs for other platforms", why, &config.platform);
}

fn check_on_any_platform(config: &InstallConfig, installer: TargetInstaller, report: &mut Report) {
    releases::check_new_fields(config, installer.release, report);
    ranges::check(config, report);
    network_plugin::check(config, installer.release, report);
    disk_setup::check(config, report);
    proxy::check(config, installer.run, report);
    mirrors::check(config, report);
    secrets::check(config, installer, report);
    // What the installer wrote back has defaults of its own, which need no gate.
    if installer.run != InstallerRun::Done {
        gates::check(config, installer, report);
    }
}

fn check_one_platform(config: &InstallConfig, platform: Platform, report: &mut Report) {
    for block in config.pools().map(|pool| pool.platform.origin).chain([config.platform.origin]) {
        for key in keys_with_values(block, report) {
            let name = key.text().to_ascii_lowercase();
            if name != platform.key() && PLATFORM_KEYS.contains(&name.as_str()) {
                let text = format!("cannot stand beside platform {}", platform.key());
                report.add(&NOT_ON_PLATFORM, key, text).unresolved();
            }
        }
    }
    if config.arbiter.is_present() {
        report.add(&NOT_ON_PLATFORM, &config.arbiter, "is for bare metal only").unresolved();
    }
    if config.control_plane.fencing.is_present() {
        report.add(&NOT_ON_PLATFORM, &config.control_plane.fencing, "is for bare metal only");
    }
}

fn check_names(config: &InstallConfig, limits: Option<&InstallLimits>, report: &mut Report) {
    let version = &config.api_version;
    if report.require(version) {
        report.allow(version, ["v1", "v1beta3", "v1beta4"].contains(&version.as_str()), "v1");
    }
    let name = &config.metadata.name;
    if report.require(name)
        && report.allow(name, is_subdomain(name), "a lower-case DNS name")
        && report.allow(name, name.len() <= MAX_NAME_LENGTH, &format!("at most {MAX_NAME_LENGTH} characters long"))
        && let Some(rule) = limits.and_then(|limits| limits.cluster_name.as_ref())
    {
        report.allow(name, (rule.allows)(name), rule.expected);
    }
    let domain = &config.base_domain;
    if report.require(domain) {
        let bare = domain.strip_suffix('.').unwrap_or(domain);
        let fits_after_name = name.len() + ".".len() + bare.len() <= MAX_SUBDOMAIN_LENGTH;
        report.allow(domain, is_subdomain(bare) && fits_after_name, "a lower-case DNS domain");
    }
}

fn check_master_count(masters: &Int, target: InstallTarget, report: &mut Report) {
    let allowed = target.limits().master_counts;
    if !masters.is_present() || allowed.contains(masters) {
        return;
    }
    let text = format!("{masters} control-plane replicas cannot be installed on {}", target.platform.name());
    let draft = report.add(&REPLICAS, masters, text).help(format!("use {}", suggest::alternatives(allowed)));
    if !(1..=MAX_MASTERS).contains(&masters.value) {
        // No release installs that many, so their quota is not worked out.
        draft.unresolved();
    }
}

fn check_compute_pools(config: &InstallConfig, roles: &[Role], report: &mut Report) {
    let names: Vec<&str> = roles.iter().map(|role| role.name()).collect();
    for (index, pool) in config.compute.iter().enumerate() {
        if !(0..=MAX_REPLICAS).contains(&pool.replicas.value) {
            let text = format!("{} is not allowed; it must be from 0 to {MAX_REPLICAS}", pool.replicas);
            report.add(&REPLICAS, &pool.replicas, text).unresolved();
        }
        if pool.fencing.is_present() {
            report.add(&CONFLICT, &pool.fencing, "is for the control plane only");
        }
        let name = &pool.name;
        let is_known = names.contains(&name.as_str());
        if !report.require(name) || !report.allow(name, is_known, &suggest::alternatives(&names)) {
            continue;
        }
        if let Some(first) = config.compute[..index].iter().find(|other| other.name == *name) {
            let draft = report.add(&CONFLICT, name, format!("there are two pools named {name}"));
            // Only the first is planned.
            draft.related(&first.name, "the other one").unresolved();
        }
    }
}

fn check_architectures(config: &InstallConfig, target: InstallTarget, report: &mut Report) {
    let limits = target.limits();
    // What the compute pools must match.
    let wanted = match config.compute_pools().next() {
        Some(first) if limits.mixes_architectures.contains(target.installer.release) => &first.architecture,
        _ => &config.control_plane.architecture,
    };
    for pool in config.pools().filter(|pool| pool.architecture.is_present()) {
        let own = &pool.architecture;
        let name = own.name();
        let differs_from_others = pool.role() != Role::Master && wanted.is_present() && wanted != own;
        if let Some(release) = target.release_architecture.filter(|release| *release != own.value) {
            let text = format!("the pool is {name}, but the installer's release is {}", release.name());
            report.add(&ARCHITECTURE, own, text);
        } else if !limits.architectures.contains(own) {
            report.add(&ARCHITECTURE, own, format!("{} has no {name} machines", target.platform.name()));
        } else if differs_from_others && target.release_architecture.is_none() {
            let text =
                format!("the pool is {name}, but must match `{}`, which is {}", report.path(wanted), wanted.name());
            report.add(&ARCHITECTURE, own, text).related(wanted, "set here");
        }
    }
}

fn check_publishing(config: &InstallConfig, target: InstallTarget, report: &mut Report) {
    let publish = &config.publish;
    let is_available_on = |platform: Platform| (target.limits_of)(platform).publish.contains(publish);
    if !is_available_on(target.platform) {
        let text = if publish.value == Publish::Mixed {
            let elsewhere = Platform::all().filter(|platform| is_available_on(*platform));
            format!("Mixed is available on {} only", suggest::list(elsewhere.map(Platform::name)))
        } else {
            format!("{:?} is not available on {}", publish.value, target.platform.name())
        };
        report.add(&NOT_ON_PLATFORM, publish, text);
    } else if publish.value == Publish::Mixed {
        check_mixed_publishing(config, report);
    } else if config.operator_publishing_strategy.is_present() && !publish.is_unread() {
        report.add(&CONFLICT, &config.operator_publishing_strategy, "needs `publish: Mixed`");
    }
}

fn check_credentials_mode(config: &InstallConfig, target: InstallTarget, report: &mut Report) {
    let Some(mode) = config.credentials_mode.if_present() else { return };
    let unavailable = format!("{:?} is not available on {}", mode.value, target.platform.name());
    match target.limits().credentials_modes.iter().find(|(known, _)| *known == mode.value) {
        // Late builds of the release before write it as their default.
        Some(_) if target.installer.run == InstallerRun::Done => {}
        Some((_, releases)) if releases.contains(target.installer.release) => {}
        Some((_, releases)) => {
            report.add(&NOT_ON_PLATFORM, mode, format!("{unavailable} before {}", releases.first)).help("remove it");
        }
        None => {
            report.add(&NOT_ON_PLATFORM, mode, unavailable);
        }
    }
}

fn check_mixed_publishing(config: &InstallConfig, report: &mut Report) {
    let strategy = &config.operator_publishing_strategy;
    report.require_present(strategy);
    let endpoints = [&strategy.apiserver, &strategy.ingress];
    // One that is left empty is External.
    for endpoint in endpoints.into_iter().filter_map(Text::if_non_empty) {
        report.allow(endpoint, ["Internal", "External"].contains(&endpoint.as_str()), "Internal or External");
    }
    if endpoints.iter().all(|endpoint| endpoint.as_str() == "Internal") {
        report.add(&CONFLICT, strategy, "makes both internal; use `publish: Internal` for that");
    }
}

/// Returns the zones without repeats. Where a repeat is `harmless`, it is only a warning.
pub fn distinct_zones(zones: &List<String>, severity: Severity, report: &mut Report) -> Vec<Text> {
    let mut seen = HashMap::new();
    let mut distinct = Vec::new();
    for zone in zones.iter() {
        match seen.entry(zone.as_str()) {
            Entry::Occupied(_) if zone.is_unknown() => distinct.push(zone.clone()),
            Entry::Occupied(first) => {
                let draft = report.add(&DUPLICATE_ZONE, zone, format!("zone {zone} is listed twice"));
                draft.related(*first.get(), "first here").warning_if(severity == Severity::Warning);
            }
            Entry::Vacant(place) => {
                place.insert(zone);
                distinct.push(zone.clone());
            }
        }
    }
    distinct
}

/// `image_gib` is the size of the boot image, or 0 where it is not known.
pub fn check_disk_size(size: &Int, image_gib: i64, report: &mut Report) {
    let least = image_gib.max(LEAST_DISK_GIB);
    let advised = least.max(ADVISED_DISK_GIB);
    if !size.is_present() || size.value >= advised {
        return;
    }
    let works = size.value >= least;
    let text = if works {
        format!("{size} GiB is less than the {ADVISED_DISK_GIB} GiB that OpenShift advises")
    } else if (1..image_gib).contains(&size.value) {
        format!("{size} GiB is too small for the image, which needs {image_gib} GiB")
    } else {
        format!("{size} GiB is too small; a machine needs at least {least} GiB")
    };
    report.add(&DISK_TOO_SMALL, size, text).help(format!("use {advised} or more")).warning_if(works);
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
    let Some(first) = networks.first() else { return };
    let any_is_unknown = config.networking.machine_network.iter().any(|network| network.cidr.is_unknown());
    if any_is_unknown || networks.iter().any(|network| network.contains(&cidr.addr())) {
        return;
    }
    let known = suggest::list(networks.iter().map(|network| network.value));
    let text = format!("subnet {subnet} has the range {cidr}, outside machineNetwork ({known})");
    let help = format!("add `- cidr: {cidr}` to `networking.machineNetwork`");
    report.add(rule, subnet, text).related(first, "the machine network").help(help);
}

/// Reports two spellings of one setting that disagree, and otherwise lets the old one stand in for the new.
pub fn upconvert(new: &mut Text, old: &Text, report: &mut Report) {
    if new.is_non_empty() && old.is_non_empty() && new != old {
        let text = format!("{old} differs from {new} in `{}`, which replaces it", report.path(&*new));
        report.add(&CONFLICT, old, text).related(&*new, "the newer field").help("remove the deprecated field");
    }
    new.inherit(old);
}

/// Reports text that is not an IP address.
pub fn address(field: &Text, report: &mut Report) -> Option<std::net::IpAddr> {
    let parsed = field.if_non_empty()?.parse().ok();
    if parsed.is_none() {
        report.add(&NOT_ALLOWED, field, format!("{field} is not an IP address"));
    }
    parsed
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::Strictness::Installer;
    use crate::decode::testing::Input;
    use crate::openshift::Releases;
    use crate::openshift::install_config::Architecture;
    use crate::yaml::Field;

    static LIMITS: InstallLimits = InstallLimits {
        master_counts: &[3],
        compute_pools: &[Role::Worker],
        cluster_name: None,
        architectures: &[Architecture::Amd64],
        mixes_architectures: Releases::NONE,
        publish: &[Publish::External],
        credentials_modes: &[],
        cluster_mtu: None,
        assigns_ipv6_range: false,
        uses_coreos_stream: false,
        cluster_api_since: Release::OLDEST,
        sorts_failure_domains: Releases::NONE,
        labels_sets_with_role: false,
    };

    fn check_patch(text: &str) -> Vec<String> {
        let installer = TargetInstaller { release: Release::OLDEST, run: InstallerRun::Later };
        let target =
            InstallTarget { platform: Platform::Aws, installer, limits_of: |_| &LIMITS, release_architecture: None };
        Input::new(text, Installer).patch().check(|config: &Field<InstallConfig>, report| check(config, target, report))
    }

    #[test]
    fn a_patch_lacks_only_what_it_sets_to_null() {
        assert_eq!(check_patch("compute: [{replicas: 2}]\nmetadata: {}"), [""; 0]);
        assert_eq!(check_patch("baseDomain: null\nmetadata: null"), ["`name` is required", "`baseDomain` is required"]);
    }

    #[test]
    fn a_setting_that_another_needs_may_be_unknown() {
        assert_eq!(check_patch("featureGates: [A=true]"), [""; 0]);
        assert_eq!(check_patch("featureGates: [A=true]\nfeatureSet: null").len(), 1);
        let capabilities = |extra: &str| {
            check_patch(&format!(
                "capabilities: {{baselineCapabilitySet: None, additionalEnabledCapabilities: [{extra}]}}"
            ))
        };
        assert_eq!(capabilities("$NAME"), [""; 0]);
        assert_eq!(capabilities("Console").len(), 1);
    }

    #[test]
    fn a_patch_is_for_the_platform_that_it_writes() {
        for (text, expected, findings) in [
            ("platform: {azure: {}}", Some(Platform::Azure), 0),
            ("platform: {openstack: $BLOCK}", Some(Platform::OpenStack), 0),
            ("platform: {aws: null}", None, 0),
            ("baseDomain: a", None, 0),
            ("platform: null", None, 1),
        ] {
            let messages = Input::new(text, Installer).patch().check(|config: &Field<InstallConfig>, report| {
                assert_eq!(named_platform(config, report).unwrap(), expected, "{text}");
            });
            assert_eq!(messages.len(), findings, "{text}");
        }
    }

    #[test]
    fn a_subnet_may_lie_in_a_machine_network_that_is_unknown() {
        for (second, findings) in [("$RANGE", 0), ("10.1.0.0/16", 1)] {
            let text = format!("networking: {{machineNetwork: [{{cidr: 10.0.0.0/16}}, {{cidr: {second}}}]}}");
            let messages = Input::new(&text, Installer).check(|config: &Field<InstallConfig>, report| {
                check_in_machine_network(
                    &CONFLICT,
                    config,
                    &Text::derived("a"),
                    "10.9.0.0/24".parse().unwrap(),
                    report,
                );
            });
            assert_eq!(messages.len(), findings);
        }
    }
}
