//! Asks EC2, IAM, KMS, Elastic Load Balancing and Service Quotas. Every call only reads.

use std::collections::BTreeMap;
use std::sync::Arc;

use aws_sdk_ec2::types::{Filter, LocationType};
use futures::{FutureExt, TryFutureExt};
use tokio::sync::Mutex;

use super::client::{Regional, SignIn};
use super::facts::{Facts, Image, InstanceType, RouteTable, SecurityGroup, Subnet, Tags, Zone};
use super::replies::{self, distinct};
use super::sign_in::remember_environment;
use crate::facts::{Access, Account, Collect, Scope, fill_all};

pub struct Collector {
    access: Access,
    signed_in: SignIn,
    regions: Mutex<BTreeMap<Scope, Arc<Regional>>>,
}

impl Collector {
    async fn regional(&self, scope: &Scope) -> Arc<Regional> {
        let new = || Arc::new(Regional::new(scope.clone(), self.access.clone(), self.signed_in.clone()));
        self.regions.lock().await.entry(scope.clone()).or_insert_with(new).clone()
    }
}

impl Collect<Facts> for Collector {
    fn new(access: &Access) -> Self {
        remember_environment();
        Self { access: access.clone(), signed_in: SignIn::default(), regions: Mutex::default() }
    }

    async fn fill(&self, scope: &Scope, account: &mut Account<Facts>) -> bool {
        let aws = &*self.regional(scope).await;
        let facts = &mut account.facts;
        // The whole list answers for the named types too.
        if facts.all_types.is_open() {
            facts.types.take_wanted();
        }
        // One list of instances answers both.
        if facts.running.is_open() || facts.running_spot.is_open() {
            facts.running.want();
            facts.running_spot.want();
        }
        let running = aws.running().boxed().shared();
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
            facts.filtered_subnets.fill(|filters| aws.subnet_ids(filters)),
            facts.filtered_security_groups.fill(|filters| aws.security_group_ids(filters)),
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
            facts.running.fill(running.clone().map_ok(|running| running.on_demand)),
            facts.running_spot.fill(running.map_ok(|running| running.spot)),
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
        let identity = self.find("sts:GetCallerIdentity", None, || sts.get_caller_identity().send()).await?;
        Ok(identity.and_then(|identity| identity.account).unwrap_or_default())
    }

    /// A region that does not exist has no endpoint, so the partition's first is asked.
    async fn regions(&self) -> Result<BTreeMap<String, bool>, String> {
        let other_region = first_of_partition(&self.scope.region).filter(|first| *first != self.scope.region);
        let other_region = other_region.ok_or("there is no other region to ask")?;
        let request = self.in_region(other_region).ec2().await?.describe_regions().all_regions(true);
        let listed = self.list("ec2:DescribeRegions", |_| request.clone().send(), |page| (page.regions, None)).await?;
        let mut regions = BTreeMap::new();
        for region in listed {
            let is_enabled = region.opt_in_status() != Some(replies::NOT_OPTED_IN);
            if let Some(name) = region.region_name {
                regions.insert(name, is_enabled);
            }
        }
        Ok(regions)
    }

    async fn zones(&self) -> Result<Vec<Zone>, String> {
        let request = self.ec2().await?.describe_availability_zones().all_availability_zones(true);
        let send = |_| request.clone().send();
        let listed = self.list("ec2:DescribeAvailabilityZones", send, |page| (page.availability_zones, None)).await?;
        Ok(distinct(listed.into_iter().map(replies::zone), |zone| &zone.name))
    }

    /// The named types, or all if none is named. A filter, unlike a list of names, does not fail on an unknown one.
    async fn types(&self, names: Vec<String>) -> Result<BTreeMap<String, InstanceType>, String> {
        let ec2 = self.ec2().await?;
        let filters = if names.is_empty() { None } else { Some(vec![filter("instance-type", names)]) };
        let types = ec2.describe_instance_types().set_filters(filters.clone()).max_results(100);
        let offerings = ec2
            .describe_instance_type_offerings()
            .location_type(LocationType::AvailabilityZone)
            .set_filters(filters)
            .max_results(1000);
        let types = async { pages!(self, "ec2:DescribeInstanceTypes", types, instance_types) };
        let offerings = async { pages!(self, "ec2:DescribeInstanceTypeOfferings", offerings, instance_type_offerings) };
        // Both are awaited, so that the failure told does not depend on which reply came first.
        let (types, offerings) = futures::join!(types, offerings);
        Ok(replies::instance_types(types?, offerings?))
    }

    async fn images(&self, ids: Vec<String>) -> Result<BTreeMap<String, Image>, String> {
        // A deprecated image is left out by default, and launches all the same.
        let request = self.ec2().await?.describe_images().filters(filter("image-id", ids)).include_deprecated(true);
        let listed = pages!(self, "ec2:DescribeImages", request, images)?;
        Ok(listed.iter().filter_map(|image| Some((image.image_id.clone()?, replies::image(image)))).collect())
    }

    async fn vpcs(&self) -> Result<BTreeMap<String, Tags>, String> {
        let request = self.ec2().await?.describe_vpcs().max_results(1000);
        let listed = pages!(self, "ec2:DescribeVpcs", request, vpcs)?;
        Ok(listed.into_iter().filter_map(|vpc| Some((vpc.vpc_id?, replies::tags(vpc.tags)))).collect())
    }

    async fn subnets(&self, filters: Option<Vec<Filter>>) -> Result<Vec<Subnet>, String> {
        let request = self.ec2().await?.describe_subnets().set_filters(filters).max_results(1000);
        let listed = pages!(self, "ec2:DescribeSubnets", request, subnets)?;
        Ok(distinct(listed.into_iter().map(replies::subnet), |subnet| &subnet.id))
    }

    async fn subnet_ids(&self, filters_json: String) -> Result<Option<Vec<String>>, String> {
        let subnets = self.subnets(parse_filters(&filters_json)).await?;
        Ok(Some(subnets.into_iter().map(|subnet| subnet.id).collect()))
    }

    async fn route_tables(&self) -> Result<Vec<RouteTable>, String> {
        let request = self.ec2().await?.describe_route_tables().max_results(100);
        let listed = pages!(self, "ec2:DescribeRouteTables", request, route_tables)?;
        let mut tables: Vec<RouteTable> = listed.iter().map(replies::route_table).collect();
        tables.retain(|table| table.main || !table.subnets.is_empty());
        tables.sort_by(|a, b| (&a.vpc, &a.subnets).cmp(&(&b.vpc, &b.subnets)));
        Ok(tables)
    }

    async fn security_groups(&self, filters: Option<Vec<Filter>>) -> Result<Vec<SecurityGroup>, String> {
        let request = self.ec2().await?.describe_security_groups().set_filters(filters).max_results(1000);
        let listed = pages!(self, "ec2:DescribeSecurityGroups", request, security_groups)?;
        Ok(distinct(listed.into_iter().map(replies::security_group), |group| &group.id))
    }

    async fn security_group_ids(&self, filters_json: String) -> Result<Option<Vec<String>>, String> {
        let groups = self.security_groups(parse_filters(&filters_json)).await?;
        Ok(Some(groups.into_iter().map(|group| group.id).collect()))
    }

    async fn network_load_balancers(&self) -> Result<Vec<String>, String> {
        let elb = self.elb_v2().await?;
        let call = "elasticloadbalancing:DescribeLoadBalancers";
        let send = |marker| elb.describe_load_balancers().set_marker(marker).send();
        let listed = self.list(call, send, |page| (page.load_balancers, page.next_marker)).await?;
        Ok(replies::names(listed.into_iter().filter_map(|balancer| balancer.load_balancer_name).collect()))
    }

    async fn classic_load_balancers(&self) -> Result<Vec<String>, String> {
        let elb = self.elb().await?;
        let call = "elasticloadbalancing:DescribeLoadBalancers";
        let send = |marker| elb.describe_load_balancers().set_marker(marker).send();
        let listed = self.list(call, send, |page| (page.load_balancer_descriptions, page.next_marker)).await?;
        Ok(replies::names(listed.into_iter().filter_map(|balancer| balancer.load_balancer_name).collect()))
    }

    async fn key_pairs(&self) -> Result<Vec<String>, String> {
        let ec2 = self.ec2().await?;
        let send = |_| ec2.describe_key_pairs().send();
        let listed = self.list("ec2:DescribeKeyPairs", send, |page| (page.key_pairs, None)).await?;
        Ok(replies::names(listed.into_iter().filter_map(|key_pair| key_pair.key_name).collect()))
    }

    async fn placement_groups(&self) -> Result<Vec<String>, String> {
        let ec2 = self.ec2().await?;
        let send = |_| ec2.describe_placement_groups().send();
        let listed = self.list("ec2:DescribePlacementGroups", send, |page| (page.placement_groups, None)).await?;
        Ok(replies::names(listed.into_iter().filter_map(|group| group.group_name).collect()))
    }

    async fn capacity_reservations(&self) -> Result<Vec<String>, String> {
        let request = self.ec2().await?.describe_capacity_reservations();
        let mut listed = pages!(self, "ec2:DescribeCapacityReservations", request, capacity_reservations)?;
        listed.retain(|reservation| !replies::has_ended(reservation));
        Ok(replies::names(listed.into_iter().filter_map(|reservation| reservation.capacity_reservation_id).collect()))
    }

    async fn hosts(&self) -> Result<BTreeMap<String, String>, String> {
        let request = self.ec2().await?.describe_hosts();
        let mut listed = pages!(self, "ec2:DescribeHosts", request, hosts)?;
        listed.retain(|host| !replies::is_released(host));
        Ok(listed.into_iter().filter_map(|host| Some((host.host_id?, host.availability_zone?))).collect())
    }

    async fn key_state(&self, id: String) -> Result<Option<String>, String> {
        let kms = self.kms().await?;
        let call = "kms:DescribeKey";
        let send = || kms.describe_key().key_id(&id).send();
        let Some(reply) = self.find(call, Some("NotFoundException"), send).await? else { return Ok(None) };
        let state = reply.key_metadata.and_then(|key| key.key_state).ok_or_else(|| empty_reply(call))?;
        Ok(Some(state.to_string()))
    }

    async fn profile(&self, name: String) -> Result<Option<Vec<String>>, String> {
        let iam = self.iam().await?;
        let call = "iam:GetInstanceProfile";
        let send = || iam.get_instance_profile().instance_profile_name(&name).send();
        let Some(reply) = self.find(call, Some("NoSuchEntity"), send).await? else { return Ok(None) };
        let profile = reply.instance_profile.ok_or_else(|| empty_reply(call))?;
        Ok(Some(profile.roles.into_iter().map(|role| role.role_name).collect()))
    }

    async fn role(&self, name: String) -> Result<Option<String>, String> {
        let iam = self.iam().await?;
        let call = "iam:GetRole";
        let send = || iam.get_role().role_name(&name).send();
        let Some(reply) = self.find(call, Some("NoSuchEntity"), send).await? else { return Ok(None) };
        let role = reply.role.ok_or_else(|| empty_reply(call))?;
        Ok(Some(role.arn))
    }

    async fn quota(&self, code: String) -> Result<Option<i64>, String> {
        const ABSENT: Option<&str> = Some("NoSuchResourceException");
        let quotas = self.service_quotas().await?;
        let call = "servicequotas:GetServiceQuota";
        let send = || quotas.get_service_quota().service_code("ec2").quota_code(&code).send();
        if let Some(applied) = self.find(call, ABSENT, send).await? {
            let limit = applied.quota.and_then(|quota| quota.value).ok_or_else(|| empty_reply(call))?;
            return Ok(Some(limit as i64));
        }
        // A quota that was never changed may have only a default.
        let call = "servicequotas:GetAWSDefaultServiceQuota";
        let send = || quotas.get_aws_default_service_quota().service_code("ec2").quota_code(&code).send();
        let Some(default) = self.find(call, ABSENT, send).await? else { return Ok(None) };
        let limit = default.quota.and_then(|quota| quota.value).ok_or_else(|| empty_reply(call))?;
        Ok(Some(limit as i64))
    }

    async fn running(&self) -> Result<replies::Running, String> {
        let states = filter("instance-state-name", vec!["pending".into(), "running".into()]);
        let request = self.ec2().await?.describe_instances().filters(states).max_results(1000);
        let listed = pages!(self, "ec2:DescribeInstances", request, reservations)?;
        Ok(replies::running(&listed))
    }
}

/// `None` in a partition whose regions shiftvet does not know.
fn first_of_partition(region: &str) -> Option<&'static str> {
    if region.starts_with("us-gov-") {
        Some("us-gov-west-1")
    } else if region.starts_with("cn-") {
        Some("cn-north-1")
    } else if region.starts_with("us-iso") || region.starts_with("eusc-") {
        None
    } else {
        Some("us-east-1")
    }
}

/// A reply without its one member says nothing; it does not say "absent".
fn empty_reply(call: &str) -> String {
    format!("{call}: the reply is empty")
}

fn filter(name: &str, values: Vec<String>) -> Filter {
    Filter::builder().name(name).set_values(Some(values)).build()
}

/// Reads a key of `Facts::filtered_subnets` or `Facts::filtered_security_groups`.
fn parse_filters(json: &str) -> Option<Vec<Filter>> {
    let filters: Vec<(String, Vec<String>)> = serde_json::from_str(json).ok()?;
    Some(filters.into_iter().map(|(name, values)| filter(&name, values)).collect())
}
