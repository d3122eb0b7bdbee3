//! `platform.azure`: the cloud, the resource groups, the network and the tags.

use super::resources::{GROUP, Group, REGION, check_region, find_group, find_network, find_subnet, group_path};
use super::{dns, subscription};
use crate::clouds::azure::config::{Outbound, StorageKey, SubnetRole};
use crate::clouds::azure::defaults::{self, CloudName, Environment, short_name};
use crate::clouds::azure::facts::Facts;
use crate::clouds::azure::{Azure, PlatformConfig};
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
use crate::finding::{Report, rules};
use crate::openshift::install_config::ip_families::{self, Family};
use crate::openshift::install_config::rules::{CONFLICT, NOT_ON_PLATFORM, TOO_NEW, check_in_machine_network};
use crate::openshift::install_config::{Publish, Toggle};
use crate::openshift::machine_api::rules::machine::check_unique;
use crate::provider::Install;
use crate::yaml::{Field, Text};

rules! {
    SUBNET = Error "azure-subnet-unusable" {
        finds: "A subnet outside `machineNetwork`, without IPv6 in a dual-stack cluster, with too few free addresses, or with a NAT gateway when the installer is to add its own.",
        breaks: "The installer refuses it.",
        fix: "Widen `machineNetwork`, or use another subnet.",
    }
    TAG = Error "azure-tag-invalid" {
        finds: "A user tag that is reserved or malformed, or more than 10 of them.",
        breaks: "The installer refuses the file.",
        fix: "Rename or remove the tag.",
    }
}

const MAX_TAGS: usize = 10;

pub fn check(install: &Install<Azure>, facts: &Facts, report: &mut Report) {
    let Install { config, platform, .. } = install;
    check_region_name(platform, report);
    let name = &config.metadata.name;
    let is_trademark = defaults::TRADEMARKS.split(' ').any(|word| word == name.as_str());
    let is_reserved = is_reserved_name(name) || (is_trademark && install.release >= defaults::TRADEMARKS_REFUSED);
    report.allow(name, !is_reserved, "free of the words that Azure reserves");
    check_misplaced_fields(platform, report);
    check_tags(install, report);
    check_outbound(install, report);
    check_release(install, report);
    check_ip_families(install, report);
    check_storage_key(&platform.customer_managed_key, report);
    let dns_group = &platform.base_domain_resource_group_name;
    let has_public_dns = config.publish.value != Publish::Internal;
    if has_public_dns {
        report.require_as(&REQUIRED, dns_group, "unless `publish` is Internal");
    }
    let names_network = check_network_fields(install, report);

    // The rest asks the cloud.
    let region = &platform.region;
    if !region.is_non_empty() || !check_region(region, facts, report) {
        return;
    }
    if has_public_dns && dns_group.is_non_empty() {
        dns::check(install, dns_group, facts, report);
    }
    subscription::check_providers(region, facts, report);
    if platform.resource_group_name.is_non_empty() {
        check_own_group(&platform.resource_group_name, &short_name(region), facts, report);
    }
    if names_network {
        check_subnets(install, facts, report);
    }
}

fn check_release(install: &Install<Azure>, report: &mut Report) {
    let Install { config, platform, .. } = install;
    let PlatformConfig { user_provisioned_dns: own_dns, ip_family, outbound_type: outbound, .. } = platform;
    install.require_release_if_present(defaults::STORAGE_KEY, &platform.customer_managed_key, report);
    install.require_release(defaults::OWN_DNS, own_dns, report);
    install.require_release_if_present(defaults::SHARED_KEY_CHOICE, &platform.allow_shared_key_access, report);
    install.require_release_if_present(defaults::DUAL_STACK, ip_family, report);
    if config.publish.value == Publish::Mixed && install.release < defaults::MIXED_PUBLISHING {
        report.add(&TOO_NEW, &config.publish, format!("Mixed needs OpenShift {} or later", defaults::MIXED_PUBLISHING));
    }

    install.require_gate(defaults::NAT_GATEWAY_GATES, outbound, outbound.value == Outbound::NatGateway, report);
    install.require_gate(defaults::OWN_DNS_GATES, own_dns, own_dns.value == Toggle::Enabled, report);
    install.require_gate(defaults::DUAL_STACK_GATES, ip_family, ip_family.is_dual_stack(), report);
}

fn check_ip_families(install: &Install<Azure>, report: &mut Report) {
    let ip_family = &install.platform.ip_family;
    if install.release < defaults::IPV6_RANGES {
        let why = format!("the installer takes none on Azure before {}", defaults::IPV6_RANGES);
        ip_families::refuse_ipv6(install.config, &why, report);
    } else if ip_family.is_blank() {
        ip_families::refuse_ipv6(install.config, "`platform.azure.ipFamily` is not dual-stack", report);
    } else if install.config.networking.services().lacks(Family::IPv4) {
        ip_families::refuse_ipv6(install.config, "Azure needs IPv4 beside it", report);
    }
}

fn check_storage_key(key: &Field<StorageKey>, report: &mut Report) {
    if key.is_present() {
        let vault = &key.key_vault;
        for field in [&vault.resource_group, &vault.name, &vault.key_name, &key.user_assigned_identity_key] {
            report.require_as(&REQUIRED, field, "in `customerManagedKey`");
        }
    }
}

fn check_region_name(platform: &PlatformConfig, report: &mut Report) {
    let region = &platform.region;
    let short = short_name(region);
    if report.require(region) && region.value != short {
        report.add(&REGION, region, format!("the installer takes only the short name, {short:?}")).fix(short);
    }
    let cloud = Environment::of_region(region).name;
    if cloud != platform.cloud_name.value && cloud != CloudName::AzurePublicCloud {
        report.add(&CONFLICT, region, format!("region {region} needs `cloudName: {cloud}`"));
    }
}

fn is_reserved_name(name: &str) -> bool {
    ["azure", "office", "xbox"].contains(&name)
        || name.starts_with("login")
        || ["microsoft", "windows"].iter().any(|word| name.contains(word))
}

fn check_misplaced_fields(platform: &PlatformConfig, report: &mut Report) {
    for field in [&platform.arm_endpoint, &platform.cluster_os_image] {
        if field.is_non_empty() {
            report.add(&NOT_ON_PLATFORM, field, "is for Azure Stack only");
        }
    }
    if platform.default_machine_platform.data_disks.is_non_empty() {
        report.add(&NOT_ALLOWED, &platform.default_machine_platform.data_disks, "belongs in a pool");
    }
}

fn check_outbound(install: &Install<Azure>, report: &mut Report) {
    let platform = install.platform;
    let outbound = &platform.outbound_type;
    let has_single_zone_nat = install.release >= defaults::SINGLE_ZONE_NAT_GATEWAY;
    let fault = match outbound.value {
        Outbound::UserDefinedRouting if platform.virtual_network.is_blank() => "needs an existing `virtualNetwork`",
        Outbound::NatGateway if has_single_zone_nat => "is refused from 4.20; use NATGatewaySingleZone",
        Outbound::NATGatewaySingleZone if !has_single_zone_nat => "needs OpenShift 4.20 or later",
        Outbound::NATGatewaySingleZone
            if platform.virtual_network.is_non_empty() && install.release < defaults::NAT_IN_EXISTING_NETWORK =>
        {
            "cannot be used with an existing `virtualNetwork` before 4.21"
        }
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
    // The installer turns these two into the list, in which no name stands twice.
    let PlatformConfig { control_plane_subnet: for_masters, compute_subnet: for_workers, .. } = platform;
    if install.release >= defaults::SUBNET_LIST && for_workers.is_non_empty() && for_workers == for_masters {
        let text =
            format!("{for_workers} is the control plane's subnet too; from {} they differ", defaults::SUBNET_LIST);
        report.add(&CONFLICT, for_workers, text).related(for_masters, "used here");
    }
    let masters = platform.subnets_for(SubnetRole::ControlPlane);
    let nodes = platform.subnets_for(SubnetRole::Node);
    if let [first, second, ..] = masters.as_slice() {
        report.add(&CONFLICT, *second, "is a second subnet for the control plane").related(*first, "the first");
    }
    let network = &platform.virtual_network;
    let group = &platform.network_resource_group_name;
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
    let has_network = report.require_as(&REQUIRED, network, why);
    let has_group = report.require_as(&REQUIRED, group, why);
    has_network && has_group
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
            let has_ipv6 = subnet.prefixes.iter().any(|prefix| prefix.addr().is_ipv6());
            if platform.ip_family.is_dual_stack() && !has_ipv6 {
                let text = format!("subnet {name} has no IPv6 range, and the cluster is dual-stack");
                report.add(&SUBNET, name, text).about("ipv6");
            }
            if subnet.nat_gateway
                && role == SubnetRole::Node
                && platform.outbound_type.value == Outbound::NATGatewaySingleZone
            {
                report.add(&SUBNET, name, format!("subnet {name} already has a NAT gateway")).about("nat").may_be_own();
            }
        }
    }
}

/// The existing group that the cluster is to be installed into.
fn check_own_group(name: &Text, region: &str, facts: &Facts, report: &mut Report) {
    let Group::Found(group) = find_group(name, facts, report) else { return };
    let fault = if group.location != region {
        format!("is in {}, not in {region}", group.location)
    } else if let Some(tag) = group.cluster_tags.first() {
        format!("belongs to a cluster: it has the tag {tag}")
    } else if is_known_to_be_in_use(name, facts, report) {
        "is not empty, and destroying the cluster would delete all that is in it".to_owned()
    } else {
        return;
    };
    report.add(&GROUP, name, format!("resource group {name} {fault}")).may_be_own_if(group.location == region);
}

fn is_known_to_be_in_use(group: &Text, facts: &Facts, report: &mut Report) -> bool {
    let lookup = facts.group_in_use.get(&group_path(group));
    let in_use = report.optional_fact(lookup, format_args!("that resource group {group} is empty"));
    matches!(in_use, Some(Some(true)))
}

fn check_tags(install: &Install<Azure>, report: &mut Report) {
    let tags = &install.platform.user_tags;
    let cloud = install.platform.cloud_name.value;
    let since = defaults::TAGS_IN_GOVERNMENT_CLOUD;
    if tags.is_non_empty() && cloud == CloudName::AzureChinaCloud {
        report.add(&TAG, tags, "is for the public and US Government clouds only");
    } else if tags.is_non_empty() && cloud == CloudName::AzureUSGovernmentCloud && install.release < since {
        report.add(&TAG, tags, format!("cannot be set in the US Government cloud before {since}"));
    }
    if tags.len() > MAX_TAGS {
        report.add(&TAG, tags, format!("has {} tags; the most is {MAX_TAGS}", tags.len()));
    }
    for (key, value) in tags.iter().filter(|(_, value)| value.is_present()) {
        if is_reserved_tag_key(key) {
            report.add(&TAG, value, format!("the tag key {key:?} is reserved"));
        } else if !is_tag_key(key) {
            let text = "a tag's key takes up to 128 letters, digits and `_.-`, from a letter to a letter, digit or `_`";
            report.add(&TAG, value, text);
        } else if !is_tag_value(value) {
            report.add(&TAG, value, "a tag's value takes 1 to 256 of letters, digits and `_+,-./:;<=>?@`");
        } else if tags.keys().any(|other| other < key && other.eq_ignore_ascii_case(key)) {
            report.add(&TAG, value, "differs from another tag's key only in letter case");
        }
    }
}

fn is_reserved_tag_key(key: &str) -> bool {
    const PREFIXES: [&str; 5] = ["kubernetes.io", "openshift.io", "microsoft", "azure", "windows"];
    let key = key.to_ascii_lowercase();
    key == "name" || PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

fn is_tag_key(key: &str) -> bool {
    key.len() <= 128
        && is_alphanumeric_or(key, "_.-")
        && key.starts_with(char::is_alphabetic)
        && !key.ends_with(['.', '-'])
}

fn is_tag_value(value: &str) -> bool {
    (1..=256).contains(&value.len()) && is_alphanumeric_or(value, "_+,-./:;<=>?@")
}

fn is_alphanumeric_or(text: &str, punctuation: &str) -> bool {
    text.chars().all(|character| character.is_ascii_alphanumeric() || punctuation.contains(character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reserved_word_counts_as_the_whole_name_as_its_start_or_anywhere() {
        for name in ["azure", "login-eu", "my-windows-nodes"] {
            assert!(is_reserved_name(name), "{name}");
        }
        for name in ["azure-eu", "my-login"] {
            assert!(!is_reserved_name(name), "{name}");
        }
    }

    #[test]
    fn tag_keys_are_reserved_in_any_letter_case() {
        assert!(is_reserved_tag_key("Name"));
        assert!(is_reserved_tag_key("Kubernetes.io_cluster"));
        assert!(!is_reserved_tag_key("namespace"));
    }

    #[test]
    fn a_tags_key_is_held_to_more_than_its_value() {
        for text in ["1st", "team-", "a@b", &"a".repeat(129)] {
            assert!(!is_tag_key(text) && is_tag_value(text), "{text}");
        }
        for text in ["", "a b", "é", &"a".repeat(257)] {
            assert!(!is_tag_key(text) && !is_tag_value(text), "{text}");
        }
        assert!(is_tag_key("cost.centre_"));
    }
}
