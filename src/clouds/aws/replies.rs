//! From EC2's replies to facts.

use std::collections::BTreeMap;

use aws_sdk_ec2::types as ec2;

use super::facts::{Image, InstanceType, Reservation, RouteTable, SecurityGroup, Subnet, Tags, Zone};

pub const NOT_OPTED_IN: &str = "not-opted-in";

pub fn zone(zone: ec2::AvailabilityZone) -> Zone {
    Zone {
        name: zone.zone_name.unwrap_or_default(),
        kind: zone.zone_type.unwrap_or_else(|| "availability-zone".into()),
        available: zone.state.is_none_or(|state| state.as_str() == "available"),
        opted_in: zone.opt_in_status.is_none_or(|status| status.as_str() != NOT_OPTED_IN),
        group: zone.group_name.unwrap_or_default(),
        parent: zone.parent_zone_name.unwrap_or_default(),
    }
}

pub fn instance_types(
    described: Vec<ec2::InstanceTypeInfo>,
    offerings: Result<Vec<ec2::InstanceTypeOffering>, String>,
) -> BTreeMap<String, InstanceType> {
    let mut types = BTreeMap::new();
    for info in &described {
        if let Some(name) = info.instance_type() {
            let why_no_zones = offerings.as_ref().err().cloned();
            types.insert(name.as_str().to_owned(), InstanceType { why_no_zones, ..instance_type(info) });
        }
    }
    for offering in offerings.unwrap_or_default() {
        if let Some(name) = offering.instance_type
            && let Some(zone) = offering.location
            && let Some(offered) = types.get_mut(name.as_str())
        {
            offered.zones.push(zone);
        }
    }
    for offered in types.values_mut() {
        offered.zones.sort();
        offered.zones.dedup();
    }
    types
}

/// The zones come from another call.
fn instance_type(info: &ec2::InstanceTypeInfo) -> InstanceType {
    let processor = info.processor_info();
    let architectures = processor.map(ec2::ProcessorInfo::supported_architectures).unwrap_or_default();
    let features = processor.map(ec2::ProcessorInfo::supported_features).unwrap_or_default();
    let gpus = info.gpu_info().map(ec2::GpuInfo::gpus).unwrap_or_default();
    InstanceType {
        vcpus: info.v_cpu_info().and_then(|vcpus| vcpus.default_v_cpus).unwrap_or_default(),
        memory_mib: info.memory_info().and_then(|memory| memory.size_in_mib).unwrap_or_default(),
        architectures: architectures.iter().map(|name| name.as_str().to_owned()).collect(),
        zones: Vec::new(),
        sev_snp: features.iter().any(|feature| feature.as_str() == "amd-sev-snp"),
        why_no_zones: None,
        gpus: Some(gpus.iter().filter_map(|gpu| gpu.count).fold(0, i32::saturating_add)),
        gpu_model: gpus.first().map(|gpu| [gpu.manufacturer(), gpu.name()].map(Option::unwrap_or_default).join(" ")),
        efa: info.network_info().and_then(|network| network.efa_supported),
        ipv6: info.network_info().and_then(|network| network.ipv6_supported),
        usage_classes: info
            .supported_usage_classes
            .as_ref()
            .map(|all| names(all.iter().map(ToString::to_string).collect())),
    }
}

pub fn image(image: &ec2::Image) -> Image {
    let root = image.block_device_mappings().iter().find(|device| device.device_name == image.root_device_name);
    Image {
        root_gib: root.and_then(|device| device.ebs()?.volume_size).unwrap_or_default(),
        state: image.state().map(ToString::to_string).unwrap_or_default(),
        architecture: image.architecture().map(ToString::to_string).unwrap_or_default(),
        boot_mode: image.boot_mode().map(ToString::to_string),
        allowed: image.image_allowed,
    }
}

pub fn subnet(subnet: ec2::Subnet) -> Subnet {
    Subnet {
        ipv6: !subnet.ipv6_cidr_block_association_set().is_empty(),
        id: subnet.subnet_id.unwrap_or_default(),
        vpc: subnet.vpc_id.unwrap_or_default(),
        zone: subnet.availability_zone.unwrap_or_default(),
        cidr: subnet.cidr_block.and_then(|cidr| cidr.parse().ok()),
        gives_public_ips: subnet.map_public_ip_on_launch,
        free_addresses: subnet.available_ip_address_count,
        tags: tags(subnet.tags),
    }
}

pub fn route_table(table: &ec2::RouteTable) -> RouteTable {
    let associations = table.associations();
    let leads_outside = |route: &ec2::Route| {
        route.gateway_id().is_some_and(|id| id.starts_with("igw")) || route.carrier_gateway_id.is_some()
    };
    RouteTable {
        vpc: table.vpc_id.clone().unwrap_or_default(),
        main: associations.iter().any(|association| association.main == Some(true)),
        subnets: names(associations.iter().filter_map(|association| association.subnet_id.clone()).collect()),
        public: table.routes().iter().any(leads_outside),
    }
}

pub fn security_group(group: ec2::SecurityGroup) -> SecurityGroup {
    SecurityGroup {
        id: group.group_id.unwrap_or_default(),
        name: group.group_name.unwrap_or_default(),
        vpc: group.vpc_id.unwrap_or_default(),
        tags: tags(group.tags),
    }
}

pub fn reservation(listed: ec2::CapacityReservation) -> Option<(String, Reservation)> {
    let terms = Reservation {
        state: listed.state.map(|state| state.to_string()).unwrap_or_default(),
        instance_type: listed.instance_type.unwrap_or_default(),
        zone: listed.availability_zone.unwrap_or_default(),
        tenancy: listed.tenancy.map(|tenancy| tenancy.to_string()).unwrap_or_default(),
        places: listed.total_instance_count.unwrap_or_default(),
        free_places: listed.available_instance_count.unwrap_or_default(),
    };
    Some((listed.capacity_reservation_id?, terms))
}

/// A host that serves a whole family names no type.
pub fn host_type(host: &ec2::Host) -> Option<(String, String)> {
    let properties = host.host_properties()?;
    Some((host.host_id.clone()?, properties.instance_type().or(properties.instance_family())?.to_owned()))
}

/// The quota is for addresses that the account itself took from Amazon's pool.
pub fn counts_as_elastic_ip(address: &ec2::Address) -> bool {
    address.service_managed.is_none() && address.public_ipv4_pool().is_none_or(|pool| pool == "amazon")
}

/// Such a reservation stays listed for a while, and takes no instance.
pub fn has_ended(reservation: &ec2::CapacityReservation) -> bool {
    reservation.state().is_some_and(|state| ["expired", "cancelled", "failed"].contains(&state.as_str()))
}

/// Such a host stays listed for a while, and takes no instance.
pub fn is_released(host: &ec2::Host) -> bool {
    host.state().is_some_and(|state| state.as_str().starts_with("released"))
}

/// How many instances there are of each type.
#[derive(Clone)]
pub struct Running {
    pub on_demand: BTreeMap<String, i32>,
    pub spot: BTreeMap<String, i32>,
}

pub fn running(reservations: &[ec2::Reservation]) -> Running {
    let is_spot = |instance: &ec2::Instance| instance.instance_lifecycle == Some(ec2::InstanceLifecycleType::Spot);
    Running { on_demand: counts_by_type(reservations, is_on_demand), spot: counts_by_type(reservations, is_spot) }
}

fn counts_by_type(reservations: &[ec2::Reservation], is_counted: fn(&ec2::Instance) -> bool) -> BTreeMap<String, i32> {
    // An instance may be on two pages.
    let mut type_by_id = BTreeMap::new();
    for instance in reservations.iter().flat_map(ec2::Reservation::instances) {
        if is_counted(instance)
            && let Some(id) = instance.instance_id()
            && let Some(instance_type) = instance.instance_type()
        {
            type_by_id.insert(id, instance_type.as_str());
        }
    }
    let mut counts = BTreeMap::new();
    for instance_type in type_by_id.into_values() {
        *counts.entry(instance_type.to_owned()).or_default() += 1;
    }
    counts
}

/// Spot instances and dedicated hosts have quotas of their own.
fn is_on_demand(instance: &ec2::Instance) -> bool {
    let tenancy = instance.placement().and_then(ec2::Placement::tenancy);
    instance.instance_lifecycle.is_none() && tenancy != Some(&ec2::Tenancy::Host)
}

pub fn tags(listed: Option<Vec<ec2::Tag>>) -> Tags {
    let listed = listed.unwrap_or_default();
    listed.into_iter().filter_map(|tag| Some((tag.key?, tag.value.unwrap_or_default()))).collect()
}

/// Sorted and without repeats, whatever order and pages the cloud answers in.
pub fn distinct<T>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> &String) -> Vec<T> {
    let by_key: BTreeMap<String, T> = items.map(|item| (key(&item).clone(), item)).collect();
    by_key.into_values().collect()
}

/// [`distinct`], for plain names.
pub fn names(mut names: Vec<String>) -> Vec<String> {
    names.sort();
    names.dedup();
    names
}
