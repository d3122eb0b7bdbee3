//! Hive on AWS: its blocks, and the machines that it makes of a pool. Doc comments become the schema's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::completions;
use super::facts::{Facts, Subnet};
use super::provider_spec::{BlockDevice, Ebs, Filter, MetadataService, Placement, Reference, Spec, SpotOptions, Tag};
use super::rules::network::SUBNET_NOT_FOUND;
use super::{Aws, PlatformConfig};
use crate::facts::Scope;
use crate::finding::{Report, suggest};
use crate::openshift::hive::Link;
use crate::openshift::hive::rules::{POOL_FAILS, REFUSED};
use crate::provider::hive::{
    HiveCluster, HivePlatform, HivePool, PlannedCluster, borrowed, check_listed_zones, image_override, zones_or,
};
use crate::yaml::{Field, Flag, Int, List, Opaque, StringMap, Text};

const EXTRA_GROUP_ANNOTATION: &str = "hive.openshift.io/extra-worker-security-group";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["region"]))]
pub struct Platform {
    /// The same as the install-config's.
    #[schemars(extend("examples" = completions::regions()))]
    region: Text,
    /// The Secret with the credentials, in the same namespace.
    credentials_secret_ref: Field<Link>,
    /// Instead of `credentialsSecretRef`.
    credentials_assume_role: Field<Opaque>,
    /// Tags for everything that is created.
    user_tags: StringMap,
    #[expect(dead_code, reason = "listed so that it counts as known")]
    private_link: Field<Opaque>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["type", "rootVolume"]))]
pub struct Pool {
    /// The instance type.
    #[serde(rename = "type")]
    #[schemars(extend("examples" = completions::types()))]
    instance_type: Text,
    /// The root disk.
    root_volume: Field<RootVolume>,
    /// Default: every zone of the region, whether or not it offers the type or has a subnet.
    zones: List<String>,
    /// One private subnet for each zone, with or without a public one. An existing VPC needs them.
    subnets: List<String>,
    /// Besides the cluster's own.
    #[serde(rename = "additionalSecurityGroupIDs")]
    additional_security_group_ids: List<String>,
    /// `{}` asks for spot instances.
    spot_market_options: Field<SpotOptions>,
    /// Whether IMDSv2 is required.
    metadata_service: Field<MetadataService>,
    /// Tags for the instances.
    user_tags: StringMap,
    /// Default: the first master's.
    #[serde(rename = "amiID")]
    ami_id: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("x-required" = ["size", "type"]))]
struct RootVolume {
    /// GiB.
    size: Int,
    /// The EBS volume type.
    #[serde(rename = "type")]
    #[schemars(extend("examples" = completions::DISK_TYPES))]
    kind: Text,
    /// For gp3, io1 and io2.
    iops: Int,
    /// The key that encrypts it.
    #[serde(rename = "kmsKeyARN")]
    kms_key_arn: Text,
}

impl HivePlatform<Aws> for Platform {
    fn check(&self, _: &Flag, report: &mut Report) {
        report.require(&self.region);
        let (secret, role) = (&self.credentials_secret_ref.name, &self.credentials_assume_role);
        if secret.is_non_empty() && role.is_present() {
            report.add(&REFUSED, role, "cannot stand beside `credentialsSecretRef`");
        } else if role.is_absent() {
            report.require_as(&REFUSED, secret, "unless there is a `credentialsAssumeRole`");
        }
    }

    fn regions<'a>(&'a self, config: &'a PlatformConfig) -> Option<[&'a Text; 2]> {
        Some([&self.region, &config.region])
    }

    fn scope(&self, config: Option<&PlatformConfig>, _: &str) -> Option<Scope> {
        let endpoints = config.map(PlatformConfig::endpoints).unwrap_or_default();
        Some(Scope { region: self.region.if_non_empty()?.value.clone(), endpoints, ..Scope::default() })
    }

    fn default_install_pool() -> Option<Value> {
        Self::default_machine_pool()
    }

    fn default_machine_pool() -> Option<Value> {
        Some(json!({"type": "m6a.xlarge", "rootVolume": {"size": 120, "type": "gp3"}}))
    }
}

impl HivePool<Aws> for Pool {
    fn check(&self, annotations: &StringMap, report: &mut Report) {
        report.require(&self.instance_type);
        if report.require_present(&self.root_volume) {
            report.require_present(&self.root_volume.size);
            report.require(&self.root_volume.kind);
            report.within(&REFUSED, &self.root_volume.size, 0, i64::MAX);
            report.within(&REFUSED, &self.root_volume.iops, 0, i64::MAX);
        }
        check_listed_zones(&self.zones, report);
        let (zones, subnets) = (self.zones.len(), self.subnets.len());
        if self.subnets.is_non_empty() && !self.zones.is_unread() && subnets != zones && subnets != 2 * zones {
            let text = format!(
                "has {subnets} for {}; Hive needs one or two for each zone",
                suggest::count(zones, "listed zone")
            );
            report.add(&POOL_FAILS, &self.subnets, text).unresolved();
        }
        if let Some(group) = annotations.get(EXTRA_GROUP_ANNOTATION).and_then(Text::if_non_empty) {
            if self.subnets.is_blank() {
                report.add(&POOL_FAILS, group, "needs `subnets`, from which Hive takes the group's VPC");
            } else if self.additional_security_group_ids.is_non_empty() {
                report.add(&POOL_FAILS, group, "cannot stand beside `additionalSecurityGroupIDs`");
            }
        }
    }

    fn zones(&self) -> Option<&List<String>> {
        Some(&self.zones)
    }

    fn has_own_image(&self, annotations: &StringMap) -> bool {
        !self.image(annotations).is_blank()
    }

    fn implied_platform(&self) -> Option<Platform> {
        let zone = self.zones.first()?.if_non_empty()?;
        let in_zone = Placement { availability_zone: zone.clone(), ..Placement::default() };
        let region = Spec { placement: Field::derived(in_zone), ..Spec::default() }.region().to_owned();
        Some(Platform { region: zone.with_default(region), ..Platform::default() })
    }

    fn expand(&self, cluster: &mut HiveCluster<Aws>, facts: &Facts, report: &mut Report) -> Vec<Spec> {
        let region = borrowed(&cluster.platform.region);
        let has_default_zones = self.zones.is_blank() && region.is_non_empty();
        let known = if has_default_zones {
            report.require_fact(facts.zones.get(), "the zones of region", &region)
        } else {
            None
        };
        let enabled = known.into_iter().flatten().filter(|zone| zone.opted_in).map(|zone| zone.name.as_str());
        let candidates = self.private_subnets(facts, report);
        let template = self.template(cluster);
        let in_zone = |zone: Text| Spec {
            subnet: self.subnet_in(&zone, candidates.as_deref(), cluster, report),
            placement: Field::derived(Placement {
                region: region.clone(),
                availability_zone: zone,
                ..Placement::default()
            }),
            ..template.clone()
        };
        zones_or(&self.zones, enabled).into_iter().map(in_zone).collect()
    }

    fn check_against(&self, set: &Spec, install: &PlannedCluster<Aws>, facts: &Facts, report: &mut Report) {
        let workers = || install.plan.sets.iter().map(|set| &set.spec);
        let own_profile = workers().map(|spec| &spec.iam_instance_profile.id).find(|id| id.is_written());
        if let Some(profile) = own_profile.filter(|_| !install.is_done) {
            let text = "a new set always names the profile <infraID>-worker-profile, which the installer will not make";
            report
                .add(&POOL_FAILS, report.subject, text)
                .about("profile")
                .related(profile, "since the workers have this one");
        }
        let config = install.config;
        let own_vpc = config.vpc.subnets.first().map(|subnet| &subnet.id).or(config.subnets.first());
        match own_vpc {
            _ if config.vpc.subnets.is_unread() || config.subnets.is_unread() => {}
            Some(subnet) if install.is_done => check_same_vpc(&set.subnet.id, subnet, facts, report),
            None if install.is_done => {}
            Some(subnet) if self.subnets.is_blank() => {
                let draft = report.add(&POOL_FAILS, &self.subnets, "is not set, but the cluster uses an existing VPC");
                draft.related(subnet, "one of its subnets").help("list `zones`, and a private subnet for each");
            }
            Some(subnet) => check_same_vpc(&set.subnet.id, subnet, facts, report),
            None if self.subnets.is_non_empty() => {
                report.add(
                    &POOL_FAILS,
                    &self.subnets,
                    "cannot be in the cluster's VPC, which the installer is yet to create",
                );
            }
            // The installer passes over a zone that lacks the type, which has been reported.
            None if facts
                .offered_zones(&set.instance_type)
                .is_some_and(|zones| !zones.contains(&set.placement.availability_zone)) => {}
            None => check_zone_gets_a_subnet(&set.placement.availability_zone, install, report),
        }
    }
}

impl Pool {
    fn image(&self, annotations: &StringMap) -> Text {
        if self.ami_id.is_blank() { image_override(annotations) } else { self.ami_id.clone() }
    }

    /// Without zone and subnet.
    fn template(&self, cluster: &mut HiveCluster<Aws>) -> Spec {
        let volume = &self.root_volume;
        let ebs = Ebs {
            volume_type: volume.kind.clone(),
            volume_size: volume.size.clone(),
            iops: volume.iops.clone(),
            encrypted: Field::derived(true),
            kms_key: Field::derived(Reference { arn: volume.kms_key_arn.clone(), ..Reference::default() }),
            ..Ebs::default()
        };
        let image = self.image(cluster.annotations);
        let ami =
            if image.is_blank() { Reference::by_name(cluster.copied("ami").value) } else { Reference::by_id(image) };
        // A cluster has the first two or the last, by its age.
        let mut groups = vec![named_one_of(["node", "lb", "worker-sg"].map(|suffix| cluster.name(suffix)))];
        groups.extend(self.additional_security_group_ids.iter().cloned().map(Reference::by_id));
        let mut tags = cluster.platform.user_tags.value.clone();
        tags.extend(self.user_tags.value.clone());
        Spec {
            ami: Field::derived(ami),
            instance_type: self.instance_type.clone(),
            block_devices: List::of([BlockDevice { ebs: Field::derived(ebs), ..BlockDevice::default() }]),
            security_groups: List::of(groups),
            iam_instance_profile: Field::derived(Reference::by_id(Text::derived(cluster.name("worker-profile")))),
            tags: List::of(tags.into_iter().map(|(name, value)| Tag { name: Text::derived(name), value })),
            spot_market_options: self.spot_market_options.clone(),
            metadata_service_options: self.metadata_service.clone(),
            ..Spec::default()
        }
    }

    /// The listed subnets that Hive keeps. `None` unless all are known.
    fn private_subnets<'a>(&'a self, facts: &'a Facts, report: &mut Report) -> Option<Vec<(&'a Text, &'a Subnet)>> {
        let first = self.subnets.first()?.if_non_empty().filter(|_| !report.is_unresolved_at(&self.subnets))?;
        facts.route_tables.want();
        let all = report.require_fact(facts.subnets.get(), "subnet", first)?;
        let mut found = Vec::new();
        for id in self.subnets.iter().filter_map(Text::if_non_empty) {
            match all.iter().find(|subnet| subnet.id == id.value) {
                Some(subnet) => found.push((id, subnet)),
                None => {
                    _ = report.not_found(&SUBNET_NOT_FOUND, "subnet", id, all.iter().map(|subnet| subnet.id.as_str()))
                }
            }
        }
        if found.len() < self.subnets.len() {
            return None;
        }
        if found.len() > self.zones.len() {
            let tables = report.require_fact(facts.route_tables.get(), "the routes of subnet", first)?;
            found
                .retain(|(_, subnet)| !subnet.is_public(tables) && !subnet.tags.contains_key("kubernetes.io/role/elb"));
        }
        Some(found)
    }

    fn subnet_in(
        &self,
        zone: &Text,
        candidates: Option<&[(&Text, &Subnet)]>,
        cluster: &mut HiveCluster<Aws>,
        report: &mut Report,
    ) -> Field<Reference> {
        if self.subnets.is_blank() && zone.is_non_empty() {
            let suffixes = [format!("subnet-private-{}", zone.value), format!("private-{}", zone.value)];
            return self.subnets.with_default(named_one_of(suffixes.map(|suffix| cluster.name(suffix))));
        }
        if let Some(candidates) = candidates.filter(|_| zone.is_non_empty()) {
            let in_zone: Vec<&Text> =
                candidates.iter().filter(|(_, subnet)| subnet.zone == zone.value).map(|(id, _)| *id).collect();
            if let [only] = in_zone[..] {
                return only.with(Reference::by_id(only.clone()));
            }
            let text = format!(
                "has {} in {}; Hive needs exactly one",
                suggest::count(in_zone.len(), "private subnet"),
                zone.value
            );
            report.add(&POOL_FAILS, &self.subnets, text).related(zone, "the zone").unresolved();
        }
        let mut unknown = Field::<Reference>::default();
        unknown.invalidate();
        unknown
    }
}

fn named_one_of(names: impl IntoIterator<Item = String>) -> Reference {
    let filter = Filter { name: Text::derived("tag:Name"), values: List::of(names) };
    Reference { filters: List::of([filter]), ..Reference::default() }
}

fn check_same_vpc(own: &Text, clusters: &Text, facts: &Facts, report: &mut Report) {
    let vpc_of =
        |id: &Text| facts.subnets.peek()?.iter().find(|subnet| subnet.id == id.value).map(|subnet| &subnet.vpc);
    if let Some((own_vpc, clusters_vpc)) = vpc_of(own).zip(vpc_of(clusters)).filter(|(a, b)| a != b) {
        let text = format!("subnet {own} is in {own_vpc}, but the cluster is in {clusters_vpc}");
        report.add(&POOL_FAILS, own, text).related(clusters, "one of the cluster's subnets");
    }
}

/// The installer makes subnets in the zones of its own pools only.
fn check_zone_gets_a_subnet(zone: &Text, install: &PlannedCluster<Aws>, report: &mut Report) {
    let masters = install.plan.control_plane.specs_by_domain();
    let machines = masters.iter().chain(install.plan.sets.iter().map(|set| &set.spec));
    let mut zones: Vec<&str> = machines.map(|spec| spec.placement.availability_zone.as_str()).collect();
    zones.sort_unstable();
    zones.dedup();
    // A zone that the machine's own rules refuse has been reported.
    let is_reported = zone.is_written() && report.has_errors_at(zone);
    let are_all_known = zone.is_non_empty() && !zones.contains(&"");
    if are_all_known && !zones.contains(&zone.as_str()) && !is_reported {
        let text = format!("the installer will make no subnet in {}", zone.value);
        report
            .add(&POOL_FAILS, zone, text)
            .about(zone)
            .help(format!("give the pool `zones` among {}", suggest::list(zones)));
    }
}
