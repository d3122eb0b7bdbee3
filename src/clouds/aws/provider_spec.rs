//! AWSMachineProviderConfig, and AWS's failure domains. Doc comments become the schemas' descriptions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::completions;
use super::facts::Facts;
use crate::facts::Scope;
use crate::openshift::machine_api::{ObjectMeta, SecretReference};
use crate::provider::compare::Comparison;
use crate::provider::rollout::{domain_key, key_members};
use crate::provider::{ProviderSpec, Shape, Traits};
use crate::yaml::{Field, Flag, Int, List, Text};

const COMPARISON: Comparison = Comparison {
    presence_matters: &[
        "ami.arn",
        "ami.id",
        "blockDevices.deviceName",
        "blockDevices.ebs",
        "blockDevices.ebs.deleteOnTermination",
        "blockDevices.ebs.encrypted",
        "blockDevices.ebs.iops",
        "blockDevices.ebs.kmsKey.arn",
        "blockDevices.ebs.kmsKey.id",
        "blockDevices.ebs.throughputMib",
        "blockDevices.ebs.volumeSize",
        "blockDevices.ebs.volumeType",
        "blockDevices.noDevice",
        "blockDevices.virtualName",
        "cpuOptions",
        "credentialsSecret",
        "iamInstanceProfile",
        "iamInstanceProfile.arn",
        "iamInstanceProfile.id",
        "keyName",
        "placement.host",
        "placementGroupPartition",
        "publicIp",
        "securityGroups.arn",
        "securityGroups.id",
        "spotMarketOptions",
        "spotMarketOptions.maxPrice",
        "subnet.arn",
        "subnet.id",
        "userDataSecret",
    ],
    maps: &["metadata.labels", "metadata.annotations"],
    boot_image: Some("ami"),
};

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// `machine.openshift.io/v1beta1`, or an older group.
    pub api_version: Text,
    /// `AWSMachineProviderConfig`.
    pub kind: Text,
    pub metadata: Field<ObjectMeta>,
    /// The boot image, by `id`.
    pub ami: Field<Reference>,
    /// Such as `m6i.xlarge`.
    #[schemars(extend("examples" = completions::types()))]
    pub instance_type: Text,
    /// Region, zone and tenancy.
    pub placement: Field<Placement>,
    /// By `id` or `filters`. It must lie in the machine's zone.
    pub subnet: Field<Reference>,
    /// Each by `id` or `filters`.
    pub security_groups: List<Reference>,
    /// `id` holds the profile's name.
    pub iam_instance_profile: Field<Reference>,
    /// Load balancers to register with.
    pub load_balancers: List<LoadBalancer>,
    /// An EC2 key pair.
    pub key_name: Text,
    /// Default: the subnet's setting.
    pub public_ip: Flag,
    pub device_index: Int,
    /// Default: ENA.
    pub network_interface_type: Field<InterfaceType>,
    /// The entry without a `deviceName` is the root disk.
    pub block_devices: List<BlockDevice>,
    /// Tags for the instance.
    pub tags: List<Tag>,
    /// Even empty, this asks for a spot instance.
    pub spot_market_options: Field<SpotOptions>,
    /// Default: OnDemand.
    pub market_type: Field<MarketType>,
    /// Such as `cr-0123456789abcdef0`.
    pub capacity_reservation_id: Text,
    /// An existing placement group.
    pub placement_group_name: Text,
    /// 1 to 7.
    pub placement_group_partition: Int,
    /// Whether IMDSv2 is required.
    pub metadata_service_options: Field<MetadataService>,
    /// Confidential computing.
    pub cpu_options: Field<CpuOptions>,
    /// The Secret that holds the Ignition config. Default: worker-user-data.
    pub user_data_secret: Field<SecretReference>,
    /// The Secret that holds the controller's credentials.
    pub credentials_secret: Field<SecretReference>,
}

/// Names an AWS resource in one of three ways.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Reference {
    /// The resource's id. Give one of `id`, `arn` and `filters`.
    pub id: Text,
    /// The resource's ARN.
    pub arn: Text,
    /// EC2 filters, all of which must match.
    pub filters: List<Filter>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Filter {
    /// Such as `tag:Name`.
    pub name: Text,
    /// Any of these matches. `*` and `?` are wildcards.
    pub values: List<String>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Placement {
    /// Default: the cluster's.
    #[schemars(extend("examples" = completions::regions()))]
    pub region: Text,
    /// Such as `us-east-1a`.
    pub availability_zone: Text,
    /// Whether the hardware is shared.
    pub tenancy: Field<Tenancy>,
    /// With tenancy `host`.
    pub host: Field<HostPlacement>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HostPlacement {
    /// `AnyAvailable` or `DedicatedHost`.
    pub affinity: Text,
    pub dedicated_host: Field<DedicatedHost>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DedicatedHost {
    /// `UserProvided` or `Dynamic`.
    pub allocation_strategy: Text,
    pub id: Text,
    pub dynamic_host_allocation: Field<serde_json::Value>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
pub struct LoadBalancer {
    /// Its name in AWS.
    pub name: Text,
    /// `network` or `classic`.
    #[serde(rename = "type")]
    pub kind: Field<LoadBalancerKind>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BlockDevice {
    /// Leave it out for the root disk.
    pub device_name: Text,
    /// The volume.
    pub ebs: Field<Ebs>,
    pub no_device: Text,
    pub virtual_name: Text,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Ebs {
    /// Such as gp3.
    #[schemars(extend("examples" = completions::DISK_TYPES))]
    pub volume_type: Text,
    /// GiB. Default: the snapshot's size.
    pub volume_size: Int,
    /// For gp3, io1 and io2.
    pub iops: Int,
    /// MiB/s, for gp3.
    pub throughput_mib: Int,
    /// Whether the volume is encrypted.
    pub encrypted: Flag,
    /// By `arn` or `id`. Default: the account's key for EBS.
    pub kms_key: Field<Reference>,
    /// Ignored.
    pub delete_on_termination: Flag,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
pub struct Tag {
    /// The tag's key.
    pub name: Text,
    /// The tag's value.
    pub value: Text,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SpotOptions {
    /// Dollars an hour, in quotes. Default: the on-demand price.
    pub max_price: Text,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
pub struct MetadataService {
    /// `Required` allows IMDSv2 only.
    pub authentication: Field<Authentication>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CpuOptions {
    /// AMD SEV-SNP, or off.
    pub confidential_compute: Field<ConfidentialCompute>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum ConfidentialCompute {
    #[default]
    Disabled,
    #[serde(rename = "AMDEncryptedVirtualizationNestedPaging")]
    SevSnp,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
pub enum Authentication {
    #[default]
    Optional,
    Required,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tenancy {
    #[default]
    Default,
    Dedicated,
    Host,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum InterfaceType {
    #[default]
    Ena,
    Efa,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum MarketType {
    #[default]
    OnDemand,
    Spot,
    CapacityBlock,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LoadBalancerKind {
    #[default]
    Network,
    Classic,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[schemars(extend("minProperties" = 1))]
pub struct FailureDomain {
    /// The zone.
    pub placement: Field<DomainPlacement>,
    /// A subnet in that zone.
    pub subnet: Field<DomainSubnet>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["availabilityZone"]))]
pub struct DomainPlacement {
    /// Such as `us-east-1a`.
    pub availability_zone: Text,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[schemars(extend("x-required" = ["type"]))]
pub struct DomainSubnet {
    /// Which one of the other keys is set.
    #[serde(rename = "type")]
    pub kind: Field<ReferenceKind>,
    /// With type `ID`.
    pub id: Text,
    /// With type `ARN`.
    pub arn: Text,
    /// With type `Filters`.
    pub filters: List<Filter>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum ReferenceKind {
    #[default]
    #[serde(rename = "ID")]
    Id,
    #[serde(rename = "ARN")]
    Arn,
    Filters,
}

impl Reference {
    pub fn by_id(id: Text) -> Self {
        Self { id, ..Self::default() }
    }

    pub fn by_name(name: String) -> Self {
        Self {
            filters: List::of([Filter { name: Text::derived("tag:Name"), values: List::of([name]) }]),
            ..Self::default()
        }
    }

    /// The value that tells most about what is selected, and so stands for the reference in findings.
    pub fn identifier(&self) -> Option<&Text> {
        let values = self.filters.iter().flat_map(|filter| filter.values.iter());
        let names = self.filters.iter().map(|filter| &filter.name);
        std::iter::once(&self.id).chain(values).chain(names).find_map(Text::if_non_empty)
    }

    /// As the control-plane operator prints it.
    fn operator_text(&self) -> String {
        if self.id.is_present() {
            key_members(&[("Type", "ID"), ("Value", &self.id)])
        } else if self.filters.is_present() {
            let filters: Vec<String> = self.filters.iter().map(|filter| filter.operator_text()).collect();
            key_members(&[("Type", "Filters"), ("Value", &format!("&[{}]", filters.join(" ")))])
        } else if self.arn.is_present() {
            key_members(&[("Type", "ARN"), ("Value", &self.arn)])
        } else {
            String::new()
        }
    }
}

impl Filter {
    fn operator_text(&self) -> String {
        let values: Vec<&str> = self.values.iter().map(|value| value.as_str()).collect();
        format!("{{Name:{} Values:[{}]}}", self.name.value, values.join(" "))
    }
}

impl Ebs {
    /// Such as "120 GiB gp3", at the size unless only the type is written.
    fn summary(&self) -> Text {
        let Self { volume_size: size, volume_type, .. } = self;
        let origin = if volume_type.is_written() && !size.is_written() { volume_type.origin } else { size.origin };
        Text { value: format!("{size} GiB {}", volume_type.value), origin }
    }
}

impl FailureDomain {
    pub fn new(zone: &Text, subnet: &Reference) -> Self {
        let kind = Field::derived(if subnet.id.is_present() { ReferenceKind::Id } else { ReferenceKind::Filters });
        let Reference { id, arn, filters } = subnet.clone();
        Self {
            placement: Field::derived(DomainPlacement { availability_zone: zone.clone() }),
            subnet: Field::derived(DomainSubnet { kind, id, arn, filters }),
        }
    }
}

impl Spec {
    /// The region, or what the zone's name says of it: all up to the end of the first number.
    pub fn region(&self) -> &str {
        if let Some(region) = self.placement.region.if_non_empty() {
            return region;
        }
        let zone = self.placement.availability_zone.as_str();
        let from_number = zone.trim_start_matches(|c: char| !c.is_ascii_digit());
        let after_number = from_number.trim_start_matches(|c: char| c.is_ascii_digit());
        zone.strip_suffix(after_number).unwrap_or(zone)
    }

    /// The root disk's place in `blockDevices`: the entry without a name, or else the one with RHCOS's root device.
    pub fn root_device(&self) -> Option<usize> {
        let names = || self.block_devices.iter().map(|device| &device.device_name);
        names().position(|name| name.is_blank()).or_else(|| names().position(|name| name.value == "/dev/xvda"))
    }

    pub fn root_volume(&self) -> Option<&Field<Ebs>> {
        self.block_devices.get(self.root_device()?).map(|device| &device.ebs)
    }
}

impl ProviderSpec for Spec {
    const KIND: &'static str = "AWSMachineProviderConfig";
    const SIZE_KEY: &'static str = "instanceType";
    const DOMAIN_FIELDS: &'static [&'static str] = &["placement.availabilityZone", "subnet"];
    const COMPARISON: Comparison = COMPARISON;

    type FailureDomain = FailureDomain;
    type Facts = Facts;

    fn has_unknown_scope(&self) -> bool {
        self.region().is_empty()
            && (self.placement.region.is_unknown() || self.placement.availability_zone.is_unknown())
    }

    fn scope(&self, _: &str) -> Scope {
        Scope { region: self.region().to_owned(), ..Scope::default() }
    }

    fn shape(&self) -> Shape {
        Shape {
            size: self.instance_type.clone(),
            zone: self.placement.availability_zone.clone(),
            disk: self.root_volume().map(|volume| volume.summary()).unwrap_or_default(),
        }
    }

    fn traits(&self) -> Traits {
        Traits { starts_slowly: self.instance_type.contains(".metal"), ..Traits::default() }
    }

    fn user_data(&self) -> &Text {
        &self.user_data_secret.name
    }

    fn set_size(&mut self, size: Text) {
        self.instance_type = size;
    }

    fn in_domain(&self, domain: &FailureDomain) -> Self {
        let mut spec = self.clone();
        spec.placement.availability_zone.overlay(&domain.placement.availability_zone);
        if spec.placement.is_absent() && domain.placement.is_present() {
            spec.placement = spec.placement.with_default(spec.placement.value.clone());
        }
        if !domain.subnet.is_absent() {
            let DomainSubnet { id, arn, filters, .. } = domain.subnet.value.clone();
            spec.subnet = domain.subnet.with(Reference { id, arn, filters });
        }
        spec
    }

    fn domain_key(&self) -> String {
        let subnet = self.subnet.operator_text();
        domain_key("AWS", &[("AvailabilityZone", &self.placement.availability_zone), ("Subnet", &subnet)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_zone(zone: &str, subnet: Reference) -> Spec {
        Spec::default().in_domain(&FailureDomain::new(&Text::derived(zone), &subnet))
    }

    #[test]
    fn the_zone_tells_the_region() {
        for (zone, region) in [
            ("us-east-1a", "us-east-1"),
            ("us-gov-west-1b", "us-gov-west-1"),
            ("us-west-2-lax-1a", "us-west-2"),
            ("ap-southeast-12", "ap-southeast-12"),
            ("nowhere", "nowhere"),
            ("", ""),
        ] {
            assert_eq!(in_zone(zone, Reference::default()).region(), region);
        }
    }

    #[test]
    fn a_written_region_wins_over_the_zone() {
        let mut spec = in_zone("us-east-1a", Reference::default());
        spec.placement.region = Text::derived("eu-west-1");
        assert_eq!(spec.region(), "eu-west-1");
    }

    #[test]
    fn the_domain_key_is_the_operators_text() {
        let key = |subnet| in_zone("us-east-1a", subnet).domain_key();
        assert_eq!(key(Reference::default()), "AWSFailureDomain{AvailabilityZone:us-east-1a}");
        assert_eq!(
            key(Reference::by_id(Text::derived("subnet-1"))),
            "AWSFailureDomain{AvailabilityZone:us-east-1a, Subnet:{Type:ID, Value:subnet-1}}"
        );
        assert_eq!(
            key(Reference::by_name("private-a".into())),
            "AWSFailureDomain{AvailabilityZone:us-east-1a, Subnet:{Type:Filters, Value:&[{Name:tag:Name Values:[private-a]}]}}"
        );
        assert_eq!(Spec::default().domain_key(), "<unknown>");
    }
}
