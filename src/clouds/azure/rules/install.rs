//! `platform.azure`: the cloud, the resource groups, the network and the tags.

use super::resources::{GROUP, REGION, check_region, find_group, find_network, find_subnet};
use crate::clouds::azure::Azure;
use crate::clouds::azure::config::{Outbound, SubnetRole};
use crate::clouds::azure::defaults::{self, CloudName, Environment, short_name};
use crate::clouds::azure::facts::{Facts, path};
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
use crate::finding::{Report, rules};
use crate::openshift::Release;
use crate::openshift::install_config::Publish;
use crate::openshift::install_config::rules::{CONFLICT, NOT_ON_PLATFORM, TOO_NEW, check_in_machine_network};
use crate::openshift::machine_api::rules::machine::check_unique;
use crate::provider::Install;
use crate::yaml::{StringMap, Text};

rules! {
    SUBNET = Error "azure-subnet-unusable" {
        finds: "A subnet outside `machineNetwork`, without IPv6 in a dual-stack cluster, or with a NAT gateway when the installer is to add its own.",
        breaks: "The installer refuses it.",
        fix: "Widen `machineNetwork`, or use another subnet.",
    }
    TAG = Error "azure-tag-invalid" {
        finds: "A user tag that is reserved or malformed, or more than 10 of them.",
        breaks: "The installer refuses the file.",
        fix: "Rename or remove the tag.",
    }
}

pub fn check(install: &Install<Azure>, facts: &Facts, report: &mut Report) {
    let (config, platform) = (install.config, install.platform);
    let (region, name) = (&platform.region, &config.metadata.name);
    if report.require(region) && region.value != short_name(region) {
        report
            .add(&REGION, region, format!("the installer takes only the short name, {:?}", short_name(region)))
            .fix(short_name(region));
    }
    let home = Environment::of_region(region).name;
    if home != platform.cloud_name.value && home != CloudName::AzurePublicCloud {
        report.add(&CONFLICT, region, format!("region {region} needs `cloudName: {home:?}`"));
    }
    let reserved = ["azure", "office", "xbox"].contains(&name.as_str())
        || name.starts_with("login")
        || ["microsoft", "windows"].iter().any(|word| name.contains(word));
    report.allow(name, !reserved, "free of the words that Azure reserves");
    for field in [&platform.arm_endpoint, &platform.cluster_os_image].into_iter().filter(|field| field.is_non_empty()) {
        report.add(&NOT_ON_PLATFORM, field, "is for Azure Stack only");
    }
    if platform.default_machine_platform.data_disks.is_non_empty() {
        report.add(&NOT_ALLOWED, &platform.default_machine_platform.data_disks, "belongs in a pool");
    }
    if platform.user_tags.is_non_empty() && platform.cloud_name.value == CloudName::AzureChinaCloud {
        report.add(&TAG, &platform.user_tags, "is for the public and US Government clouds only");
    }
    check_tags(&platform.user_tags, report);
    check_outbound(install, report);
    install.require_release(defaults::DUAL_STACK, &platform.ip_family, report);
    if config.publish.value == Publish::Mixed && install.release < defaults::MIXED_PUBLISHING {
        report.add(&TOO_NEW, &config.publish, format!("Mixed needs OpenShift {} or later", defaults::MIXED_PUBLISHING));
    }
    let dns_group = &platform.base_domain_resource_group_name;
    let public_dns = config.publish.value != Publish::Internal
        && report.require_as(&REQUIRED, dns_group, "unless `publish` is Internal");
    let complete = check_network_fields(install, report);
    if !region.is_non_empty() || !check_region(region, facts, report) {
        return;
    }
    if public_dns
        && matches!(
            report.optional_fact(
                facts.resources.get(&path(["resourceGroups", dns_group])),
                format_args!("resource group {dns_group}")
            ),
            Some(None)
        )
    {
        report.add(&GROUP, dns_group, format!("resource group {dns_group} does not exist")).nonexistent();
    }
    check_own_group(&platform.resource_group_name, &short_name(region), facts, report);
    if complete {
        check_subnets(install, facts, report);
    }
}

fn check_outbound(install: &Install<Azure>, report: &mut Report) {
    let platform = install.platform;
    let outbound = &platform.outbound_type;
    let fault = match outbound.value {
        Outbound::UserDefinedRouting if platform.virtual_network.is_blank() => "needs an existing `virtualNetwork`",
        Outbound::NatGateway if install.release >= Release(4, 20) => "is refused from 4.20; use NATGatewaySingleZone",
        Outbound::NATGatewaySingleZone if install.release < Release(4, 20) => "needs OpenShift 4.20 or later",
        Outbound::NATGatewaySingleZone if install.config.publish.value == Publish::Internal => {
            "cannot be used with `publish: Internal`"
        }
        Outbound::NATGatewaySingleZone if platform.subnets_for(SubnetRole::Node).len() > 1 => {
            "takes one subnet for nodes"
        }
        _ => return,
    };
    report.add(&CONFLICT, outbound, format!("{:?} {fault}", outbound.value));
}

/// Returns whether an existing network is named in full.
fn check_network_fields(install: &Install<Azure>, report: &mut Report) -> bool {
    let platform = install.platform;
    install.require_release(defaults::SUBNET_LIST, &platform.subnets, report);
    for subnet in platform.subnets.iter() {
        report.require(&subnet.name);
        report.require_present(&subnet.role);
    }
    check_unique(platform.subnets.iter().map(|subnet| &subnet.name), report);
    let (masters, nodes) = (platform.subnets_for(SubnetRole::ControlPlane), platform.subnets_for(SubnetRole::Node));
    if let [first, second, ..] = masters.as_slice() {
        report.add(&CONFLICT, *second, "is a second subnet for the control plane").related(*first, "the first");
    }
    let (network, group) = (&platform.virtual_network, &platform.network_resource_group_name);
    if network.is_blank() && group.is_blank() && masters.is_empty() && nodes.is_empty() {
        return false;
    }
    let subnets = [
        masters.first().copied().unwrap_or(&platform.control_plane_subnet),
        nodes.first().copied().unwrap_or(&platform.compute_subnet),
    ];
    let why = "with an existing network: its group, its name and both subnets come together";
    if !report.is_unresolved_at(&platform.subnets) {
        for subnet in subnets {
            report.require_as(&REQUIRED, subnet, why);
        }
    }
    report.require_as(&REQUIRED, network, why) & report.require_as(&REQUIRED, group, why)
}

fn check_subnets(install: &Install<Azure>, facts: &Facts, report: &mut Report) {
    let platform = install.platform;
    let network = find_network(&platform.network_resource_group_name, &platform.virtual_network, facts, report);
    let Some(network) = network.filter(|network| network.location == short_name(&platform.region)) else { return };
    for role in [SubnetRole::ControlPlane, SubnetRole::Node] {
        for name in platform.subnets_for(role) {
            let Some(subnet) = find_subnet(network, name, report) else { continue };
            if let Some(prefix) = subnet.prefixes.first() {
                check_in_machine_network(&SUBNET, install.config, name, *prefix, report);
            }
            if platform.ip_family.starts_with("DualStack") && !subnet.prefixes.iter().any(|it| it.addr().is_ipv6()) {
                let text = format!("subnet {name} has no IPv6 range, and the cluster is dual-stack");
                report.add(&SUBNET, name, text).about("ipv6");
            }
            if subnet.nat_gateway
                && role == SubnetRole::Node
                && platform.outbound_type.value == Outbound::NATGatewaySingleZone
            {
                report.add(&SUBNET, name, format!("subnet {name} already has a NAT gateway")).about("nat");
            }
        }
    }
}

fn check_own_group(name: &Text, region: &str, facts: &Facts, report: &mut Report) {
    let Some(group) = name.if_non_empty().and_then(|name| find_group(name, facts, report)).flatten() else { return };
    let fault = match group.cluster_tags.first() {
        _ if group.location != region => format!("is in {}, not in {region}", group.location),
        Some(tag) => format!("belongs to a cluster: it has the tag {tag}"),
        None => match report.optional_fact(
            facts.group_in_use.get(&path(["resourceGroups", name])),
            format_args!("that resource group {name} is empty"),
        ) {
            Some(Some(true)) => "is not empty, and destroying the cluster would delete all that is in it".to_owned(),
            _ => return,
        },
    };
    report.add(&GROUP, name, format!("resource group {name} {fault}"));
}

fn check_tags(tags: &StringMap, report: &mut Report) {
    if tags.len() > 10 {
        report.add(&TAG, tags, format!("has {} tags; the most is 10", tags.len()));
    }
    let made_of = |text: &str, longest: usize, more: &str| {
        (1..=longest).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || more.contains(c))
    };
    for (key, value) in tags.iter().filter(|(_, value)| value.is_present()) {
        let lower = key.to_ascii_lowercase();
        if lower == "name"
            || ["kubernetes.io", "openshift.io", "microsoft", "azure", "windows"]
                .iter()
                .any(|prefix| lower.starts_with(prefix))
        {
            report.add(&TAG, value, format!("the tag key {key:?} is reserved"));
        } else if !made_of(key, 128, "_.-") || !key.starts_with(char::is_alphabetic) || key.ends_with(['.', '-']) {
            report.add(
                &TAG,
                value,
                "a tag's key takes up to 128 letters, digits and `_.-`, from a letter to a letter, digit or `_`",
            );
        } else if !made_of(value, 256, "_+,-./:;<=>?@") {
            report.add(&TAG, value, "a tag's value takes 1 to 256 of letters, digits and `_+,-./:;<=>?@`");
        } else if tags.keys().any(|other| other < key && other.eq_ignore_ascii_case(key)) {
            report.add(&TAG, value, "differs from another tag's key only in letter case");
        }
    }
}
