//! Asks EC2, IAM, KMS, Elastic Load Balancing and Service Quotas. Every call only reads.

use std::collections::BTreeMap;
use std::sync::Arc;

use aws_sdk_ec2::types::{Filter, LocationType, Tag, Tenancy};
use tokio::sync::Mutex;

use super::client::{Regional, SignIn};
use super::facts::{Facts, Image, InstanceType, RouteTable, SecurityGroup, Subnet, Tags, Zone};
use super::sign_in::remember_environment;
use crate::facts::{Access, Account, Collect, Scope, fill_all};

pub struct Collector {
    access: Access,
    signed_in: SignIn,
    regions: Mutex<BTreeMap<Scope, Arc<Regional>>>,
}

impl Collect<Facts> for Collector {
    fn new(access: &Access) -> Self {
        remember_environment();
        Self { access: access.clone(), signed_in: SignIn::default(), regions: Mutex::default() }
    }

    async fn fill(&self, scope: &Scope, account: &mut Account<Facts>) -> bool {
        let new = || Arc::new(Regional::new(scope.clone(), self.access.clone(), self.signed_in.clone()));
        let aws = &self.regions.lock().await.entry(scope.clone()).or_insert_with(new).clone();
        let facts = &mut account.facts;
        // The whole list answers for the named types too.
        if facts.all_types.is_open() {
            facts.types.take_wanted();
        }
        let asked = fill_all!(
            facts.account.fill(aws.account()),
            facts.regions.fill(aws.regions()),
            facts.zones.fill(aws.zones()),
            facts.all_types.fill(aws.types(Vec::new())),
            facts.types.fill_together(|names| aws.types(names)),
            facts.images.fill_together(|ids| aws.images(ids)),
            facts.vpcs.fill(aws.vpcs()),
            facts.subnets.fill(aws.subnets(None)),
            facts.route_tables.fill(aws.route_tables()),
            facts.security_groups.fill(aws.security_groups(None)),
            facts.filtered_subnets.fill(|key| async move {
                Ok(Some(aws.subnets(decode(&key)).await?.into_iter().map(|it| it.id).collect()))
            }),
            facts.filtered_security_groups.fill(|key| async move {
                Ok(Some(aws.security_groups(decode(&key)).await?.into_iter().map(|it| it.id).collect()))
            }),
            facts.network_load_balancers.fill(aws.network_load_balancers()),
            facts.classic_load_balancers.fill(aws.classic_load_balancers()),
            facts.key_pairs.fill(aws.key_pairs()),
            facts.placement_groups.fill(aws.placement_groups()),
            facts.capacity_reservations.fill(aws.capacity_reservations()),
            facts.hosts.fill(aws.hosts()),
            facts.keys.fill(|id| aws.key_state(id)),
            facts.profiles.fill(|name| aws.profile(name)),
            facts.roles.fill(|name| aws.role(name)),
            facts.quotas.fill(|code| aws.quota(code)),
            facts.running.fill(aws.running()),
        );
        account.info.region = aws.region_name().unwrap_or_default();
        account.info.project = facts.account.peek().cloned().unwrap_or_default();
        asked
    }
}

/// Reads every page of a request whose pages are chained by `next_token`.
macro_rules! pages {
    ($self:ident, $call:literal, $request:expr, $items:ident) => {{
        let request = $request;
        $self
            .list($call, |token| request.clone().set_next_token(token).send(), |page| (page.$items, page.next_token))
            .await
    }};
}

impl Regional {
    async fn account(&self) -> Result<String, String> {
        let sts = self.sts().await?;
        let identity = self.find("sts:GetCallerIdentity", "", || sts.get_caller_identity().send()).await?;
        Ok(identity.and_then(|identity| identity.account).unwrap_or_default())
    }

    /// A region that does not exist has no endpoint, so the partition's first is asked.
    async fn regions(&self) -> Result<BTreeMap<String, bool>, String> {
        let home = [("us-gov-", "us-gov-west-1"), ("cn-", "cn-north-1"), ("us-iso", ""), ("eusc-", "")];
        let home =
            home.iter().find(|(prefix, _)| self.scope.region.starts_with(prefix)).map_or("us-east-1", |(_, home)| home);
        if [self.scope.region.as_str(), ""].contains(&home) {
            return Err("there is no other region to ask".into());
        }
        let request = self.in_region(home).ec2().await?.describe_regions().all_regions(true);
        let regions = self.list("ec2:DescribeRegions", |_| request.clone().send(), |page| (page.regions, None)).await?;
        Ok(regions
            .into_iter()
            .filter_map(|it| Some((it.region_name?, it.opt_in_status.as_deref() != Some("not-opted-in"))))
            .collect())
    }

    async fn zones(&self) -> Result<Vec<Zone>, String> {
        let request = self.ec2().await?.describe_availability_zones().all_availability_zones(true);
        let listed = self
            .list("ec2:DescribeAvailabilityZones", |_| request.clone().send(), |page| (page.availability_zones, None))
            .await?;
        let zones = listed.into_iter().map(|it| Zone {
            name: it.zone_name.unwrap_or_default(),
            kind: it.zone_type.unwrap_or_else(|| "availability-zone".into()),
            available: it.state.is_none_or(|state| state.as_str() == "available"),
            opted_in: it.opt_in_status.is_none_or(|status| status.as_str() != "not-opted-in"),
            group: it.group_name.unwrap_or_default(),
            parent: it.parent_zone_name.unwrap_or_default(),
        });
        Ok(distinct(zones, |zone| &zone.name))
    }

    /// The named types, or all if none is named. A filter, unlike a list of names, does not fail on an unknown one.
    async fn types(&self, names: Vec<String>) -> Result<BTreeMap<String, InstanceType>, String> {
        let (ec2, filters) = (self.ec2().await?, (!names.is_empty()).then(|| vec![filter("instance-type", names)]));
        let describe = ec2.describe_instance_types().set_filters(filters.clone()).max_results(100);
        let offerings = ec2
            .describe_instance_type_offerings()
            .location_type(LocationType::AvailabilityZone)
            .set_filters(filters)
            .max_results(1000);
        let (described, offered) =
            futures::try_join!(async { pages!(self, "ec2:DescribeInstanceTypes", describe, instance_types) }, async {
                pages!(self, "ec2:DescribeInstanceTypeOfferings", offerings, instance_type_offerings)
            },)?;
        let mut types = BTreeMap::new();
        for it in described {
            let processor = it.processor_info.as_ref();
            let found = InstanceType {
                vcpus: it.v_cpu_info.and_then(|info| info.default_v_cpus).unwrap_or_default(),
                memory_mib: it.memory_info.and_then(|info| info.size_in_mib).unwrap_or_default(),
                architectures: processor
                    .iter()
                    .flat_map(|info| info.supported_architectures())
                    .map(|name| name.as_str().to_owned())
                    .collect(),
                zones: Vec::new(),
                sev_snp: processor
                    .iter()
                    .flat_map(|info| info.supported_features())
                    .any(|feature| feature.as_str() == "amd-sev-snp"),
            };
            types.extend(it.instance_type.map(|name| (name.as_str().to_owned(), found)));
        }
        for offering in offered {
            if let Some(found) = offering.instance_type.and_then(|name| types.get_mut(name.as_str())) {
                found.zones = distinct(found.zones.drain(..).chain(offering.location), |zone| zone);
            }
        }
        Ok(types)
    }

    async fn images(&self, ids: Vec<String>) -> Result<BTreeMap<String, Image>, String> {
        // A deprecated image is left out by default, and launches all the same.
        let request = self.ec2().await?.describe_images().filters(filter("image-id", ids)).include_deprecated(true);
        let listed = pages!(self, "ec2:DescribeImages", request, images)?;
        let image = |it: aws_sdk_ec2::types::Image| {
            let root = it.block_device_mappings().iter().find(|device| device.device_name == it.root_device_name);
            let image = Image {
                root_gib: root.and_then(|device| device.ebs.as_ref()?.volume_size).unwrap_or_default(),
                state: it.state.map(|state| state.to_string()).unwrap_or_default(),
                architecture: it.architecture.map(|name| name.to_string()).unwrap_or_default(),
                boot_mode: it.boot_mode.map(|mode| mode.to_string()),
            };
            Some((it.image_id?, image))
        };
        Ok(listed.into_iter().filter_map(image).collect())
    }

    async fn vpcs(&self) -> Result<BTreeMap<String, Tags>, String> {
        let request = self.ec2().await?.describe_vpcs().max_results(1000);
        let listed = pages!(self, "ec2:DescribeVpcs", request, vpcs)?;
        Ok(listed.into_iter().filter_map(|it| Some((it.vpc_id?, tags(it.tags)))).collect())
    }

    async fn subnets(&self, filters: Option<Vec<Filter>>) -> Result<Vec<Subnet>, String> {
        let request = self.ec2().await?.describe_subnets().set_filters(filters).max_results(1000);
        let listed = pages!(self, "ec2:DescribeSubnets", request, subnets)?;
        let subnets = listed.into_iter().map(|it| Subnet {
            ipv6: !it.ipv6_cidr_block_association_set().is_empty(),
            id: it.subnet_id.unwrap_or_default(),
            vpc: it.vpc_id.unwrap_or_default(),
            zone: it.availability_zone.unwrap_or_default(),
            cidr: it.cidr_block.and_then(|cidr| cidr.parse().ok()),
            free_addresses: it.available_ip_address_count,
            tags: tags(it.tags),
        });
        Ok(distinct(subnets, |subnet| &subnet.id))
    }

    async fn route_tables(&self) -> Result<Vec<RouteTable>, String> {
        let request = self.ec2().await?.describe_route_tables().max_results(100);
        let listed = pages!(self, "ec2:DescribeRouteTables", request, route_tables)?;
        let mut tables: Vec<RouteTable> = listed
            .iter()
            .map(|it| RouteTable {
                vpc: it.vpc_id.clone().unwrap_or_default(),
                main: it.associations().iter().any(|association| association.main == Some(true)),
                subnets: distinct(
                    it.associations().iter().filter_map(|association| association.subnet_id.clone()),
                    |id| id,
                ),
                public: it.routes().iter().any(|route| {
                    route.gateway_id().is_some_and(|id| id.starts_with("igw")) || route.carrier_gateway_id.is_some()
                }),
            })
            .filter(|table| table.main || !table.subnets.is_empty())
            .collect();
        tables.sort_by(|a, b| (&a.vpc, &a.subnets).cmp(&(&b.vpc, &b.subnets)));
        Ok(tables)
    }

    async fn security_groups(&self, filters: Option<Vec<Filter>>) -> Result<Vec<SecurityGroup>, String> {
        let request = self.ec2().await?.describe_security_groups().set_filters(filters).max_results(1000);
        let listed = pages!(self, "ec2:DescribeSecurityGroups", request, security_groups)?;
        let groups = listed.into_iter().map(|it| SecurityGroup {
            id: it.group_id.unwrap_or_default(),
            name: it.group_name.unwrap_or_default(),
            vpc: it.vpc_id.unwrap_or_default(),
            tags: tags(it.tags),
        });
        Ok(distinct(groups, |group| &group.id))
    }

    async fn network_load_balancers(&self) -> Result<Vec<String>, String> {
        let elb = self.elb_v2().await?;
        let send = |marker| elb.describe_load_balancers().set_marker(marker).send();
        let listed = self
            .list("elasticloadbalancing:DescribeLoadBalancers", send, |page| (page.load_balancers, page.next_marker))
            .await?;
        Ok(distinct(listed.into_iter().filter_map(|it| it.load_balancer_name), |name| name))
    }

    async fn classic_load_balancers(&self) -> Result<Vec<String>, String> {
        let elb = self.elb().await?;
        let send = |marker| elb.describe_load_balancers().set_marker(marker).send();
        let listed = self
            .list("elasticloadbalancing:DescribeLoadBalancers", send, |page| {
                (page.load_balancer_descriptions, page.next_marker)
            })
            .await?;
        Ok(distinct(listed.into_iter().filter_map(|it| it.load_balancer_name), |name| name))
    }

    async fn key_pairs(&self) -> Result<Vec<String>, String> {
        let ec2 = self.ec2().await?;
        let listed = self
            .list("ec2:DescribeKeyPairs", |_| ec2.describe_key_pairs().send(), |page| (page.key_pairs, None))
            .await?;
        Ok(distinct(listed.into_iter().filter_map(|it| it.key_name), |name| name))
    }

    async fn placement_groups(&self) -> Result<Vec<String>, String> {
        let ec2 = self.ec2().await?;
        let listed = self
            .list(
                "ec2:DescribePlacementGroups",
                |_| ec2.describe_placement_groups().send(),
                |page| (page.placement_groups, None),
            )
            .await?;
        Ok(distinct(listed.into_iter().filter_map(|it| it.group_name), |name| name))
    }

    /// Ended reservations and released hosts stay listed for a while, and take no instance.
    async fn capacity_reservations(&self) -> Result<Vec<String>, String> {
        let request = self.ec2().await?.describe_capacity_reservations();
        let mut listed = pages!(self, "ec2:DescribeCapacityReservations", request, capacity_reservations)?;
        listed
            .retain(|it| it.state.as_ref().is_none_or(|it| !["expired", "cancelled", "failed"].contains(&it.as_str())));
        Ok(distinct(listed.into_iter().filter_map(|it| it.capacity_reservation_id), |id| id))
    }

    async fn hosts(&self) -> Result<BTreeMap<String, String>, String> {
        let mut listed = pages!(self, "ec2:DescribeHosts", self.ec2().await?.describe_hosts(), hosts)?;
        listed.retain(|it| it.state.as_ref().is_none_or(|state| !state.as_str().starts_with("released")));
        Ok(listed.into_iter().filter_map(|it| it.host_id.zip(it.availability_zone)).collect())
    }

    async fn key_state(&self, id: String) -> Result<Option<String>, String> {
        let (kms, call) = (self.kms().await?, "kms:DescribeKey");
        let found = self.find(call, "NotFoundException", || kms.describe_key().key_id(&id).send()).await?;
        member(call, found, |reply| Some(reply.key_metadata?.key_state?.to_string()))
    }

    async fn profile(&self, name: String) -> Result<Option<Vec<String>>, String> {
        let (iam, call) = (self.iam().await?, "iam:GetInstanceProfile");
        let found =
            self.find(call, "NoSuchEntity", || iam.get_instance_profile().instance_profile_name(&name).send()).await?;
        member(call, found, |reply| {
            Some(reply.instance_profile?.roles.into_iter().map(|role| role.role_name).collect())
        })
    }

    async fn role(&self, name: String) -> Result<Option<String>, String> {
        let (iam, call) = (self.iam().await?, "iam:GetRole");
        let found = self.find(call, "NoSuchEntity", || iam.get_role().role_name(&name).send()).await?;
        member(call, found, |reply| Some(reply.role?.arn))
    }

    async fn quota(&self, code: String) -> Result<Option<i64>, String> {
        const ABSENT: &str = "NoSuchResourceException";
        let (quotas, call) = (self.service_quotas().await?, "servicequotas:GetServiceQuota");
        let applied =
            self.find(call, ABSENT, || quotas.get_service_quota().service_code("ec2").quota_code(&code).send()).await?;
        if applied.is_some() {
            return member(call, applied, |reply| Some(reply.quota?.value? as i64));
        }
        // A quota that was never changed may have only a default.
        let call = "servicequotas:GetAWSDefaultServiceQuota";
        let default = self
            .find(call, ABSENT, || quotas.get_aws_default_service_quota().service_code("ec2").quota_code(&code).send())
            .await?;
        member(call, default, |reply| Some(reply.quota?.value? as i64))
    }

    async fn running(&self) -> Result<BTreeMap<String, i32>, String> {
        let states = filter("instance-state-name", vec!["pending".into(), "running".into()]);
        let request = self.ec2().await?.describe_instances().filters(states).max_results(1000);
        let listed = pages!(self, "ec2:DescribeInstances", request, reservations)?;
        // Spot instances and dedicated hosts have quotas of their own.
        let on_demand = listed.iter().flat_map(|it| it.instances()).filter(|it| {
            it.instance_lifecycle.is_none() && it.placement().and_then(|at| at.tenancy()) != Some(&Tenancy::Host)
        });
        let by_id = on_demand.filter_map(|it| Some((it.instance_id.clone()?, it.instance_type.as_ref()?.to_string())));
        let mut counts = BTreeMap::new();
        for (_, kind) in distinct(by_id, |(id, _)| id) {
            *counts.entry(kind).or_default() += 1;
        }
        Ok(counts)
    }
}

/// A reply without its one member says nothing; it does not say "absent".
fn member<R, T>(call: &str, reply: Option<R>, take: impl FnOnce(R) -> Option<T>) -> Result<Option<T>, String> {
    reply.map(|reply| take(reply).ok_or_else(|| format!("{call}: the reply is empty"))).transpose()
}

fn filter(name: &str, values: Vec<String>) -> Filter {
    Filter::builder().name(name).set_values(Some(values)).build()
}

fn decode(key: &str) -> Option<Vec<Filter>> {
    let pairs: Vec<(String, Vec<String>)> = serde_json::from_str(key).ok()?;
    Some(pairs.into_iter().map(|(name, values)| filter(&name, values)).collect())
}

fn tags(listed: Option<Vec<Tag>>) -> Tags {
    listed.into_iter().flatten().filter_map(|tag| Some((tag.key?, tag.value.unwrap_or_default()))).collect()
}

/// Sorted and without repeats, whatever order and pages the cloud answers in.
fn distinct<T>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> &String) -> Vec<T> {
    items.map(|item| (key(&item).clone(), item)).collect::<BTreeMap<_, _>>().into_values().collect()
}
