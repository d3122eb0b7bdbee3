//! What an install needs of the account as a whole, once all its pools are known.

use super::subnets::Network;
use super::{compute, dns, new_vpc, permissions};
use crate::clouds::aws::placement::Placer;
use crate::clouds::aws::{Aws, Spec};
use crate::finding::Report;
use crate::openshift::install_config::Toggle;
use crate::provider::Plan;
use crate::yaml::Text;

pub fn check(placer: &Placer, plan: &Plan<Aws>, report: &mut Report) {
    let Placer { install, facts, network } = placer;
    let region = &install.platform.region;
    if !region.is_non_empty() || report.is_unresolved_at(region) {
        return;
    }
    let vpc = if let Network::Existing(vpc) = network { Some(vpc) } else { None };
    dns::check(install, vpc, facts, report);
    new_vpc::check_address_pool(placer, report);

    let specs: Vec<&Spec> = plan.sets.iter().map(|set| &set.spec).chain([&plan.control_plane.template]).collect();
    let mut instance_types: Vec<&Text> = specs.iter().filter_map(|spec| spec.instance_type.if_non_empty()).collect();
    instance_types.dedup_by_key(|name| (name.origin, &name.value));
    if install.platform.is_dual_stack() {
        instance_types.iter().for_each(|name| compute::check_ipv6(name, facts, report));
    }

    let mut actions = Vec::new();
    if matches!(network, Network::Created) {
        actions.extend(permissions::OF_A_NEW_VPC);
    }
    if install.platform.user_provisioned_dns.value == Toggle::Disabled && install.platform.hosted_zone_role.is_blank() {
        actions.extend(permissions::OF_DNS_RECORDS);
    }
    if specs.iter().any(|spec| !spec.iam_instance_profile.id.is_written()) {
        actions.extend(permissions::OF_NEW_PROFILES);
    }
    instance_types.retain(|name| matches!(facts.instance_type(name), Ok(Some(_))));
    permissions::check(&instance_types, &actions, region, facts, report);
}
