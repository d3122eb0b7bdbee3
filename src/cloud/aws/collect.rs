//! Asks EC2, IAM, KMS, Elastic Load Balancing and Service Quotas. Every call only reads.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use aws_config::{Region, SdkConfig};
use aws_sdk_ec2::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_ec2::types::{Filter, LocationType, Tag};
use tokio::sync::OnceCell;

use super::facts::{Facts, Image, InstanceType, RouteTable, SecurityGroup, Subnet, Tags, Zone};
use super::sign_in::{WholeXml, interpret, sign_in};
use crate::facts::retry::{MAX_PAGES, retry};
use crate::facts::{Access, Account, Collect, Scope, fill_all};

pub struct Collector {
    timeout: Duration,
    secret: Option<std::path::PathBuf>,
    signed_in: OnceCell<Result<SdkConfig, String>>,
}

impl Collector {
    pub fn new(access: &Access) -> Self {
        Self { timeout: access.timeout, secret: access.secret.clone(), signed_in: OnceCell::new() }
    }
}

impl Collect<Facts> for Collector {
    async fn fill(&self, scope: &Scope, account: &mut Account<Facts>) -> bool {
        let aws = &Regional { collector: self, scope };
        let facts = &mut account.facts;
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
        let default_region =
            self.signed_in.get().and_then(|config| config.as_ref().ok()?.region().map(Region::to_string));
        account.stamp.region =
            default_region.filter(|_| scope.region.is_empty()).unwrap_or_else(|| scope.region.clone());
        account.stamp.project = facts.account.peek().cloned().unwrap_or_default();
        asked
    }
}

struct Regional<'a> {
    collector: &'a Collector,
    scope: &'a Scope,
}

/// A client of `$sdk` for the endpoint names `$names`. The SDKs have the same methods, but share no trait.
macro_rules! client {
    ($self:ident, $sdk:ident, $names:expr $(, $interceptor:expr)?) => {{
        let mut builder = $sdk::config::Builder::from(&$self.config().await?)$(.interceptor($interceptor))?;
        if let Some(url) = $self.endpoint($names) {
            builder.set_endpoint_url(Some(url.clone()));
        }
        $sdk::Client::from_conf(builder.build())
    }};
}

impl Regional<'_> {
    async fn config(&self) -> Result<SdkConfig, String> {
        let (region, collector) = (&self.scope.region, self.collector);
        let base = collector
            .signed_in
            .get_or_init(|| sign_in(region, collector.secret.as_deref(), collector.timeout))
            .await
            .as_ref()?;
        let mut builder = base.to_builder();
        if !region.is_empty() {
            builder.set_region(Region::new(region.clone()));
        } else if base.region().is_none() {
            return Err("the input names no region; set placement.region or AWS_REGION".into());
        }
        Ok(builder.build())
    }

    fn endpoint(&self, service: &[&str]) -> Option<&String> {
        self.scope.endpoints.iter().find(|(name, _)| service.contains(&name.as_str())).map(|(_, url)| url)
    }

    async fn ec2(&self) -> Result<aws_sdk_ec2::Client, String> {
        Ok(client!(self, aws_sdk_ec2, &["ec2"], WholeXml))
    }

    async fn find<T, E, F>(&self, call: &str, absent: &str, send: impl Fn() -> F) -> Result<Option<T>, String>
    where
        F: Future<Output = Result<T, SdkError<E>>>,
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        retry(call, self.collector.timeout, || async { interpret(send().await, absent) }).await
    }

    /// Reads every page. `split` gives a page's items and the token of the next.
    async fn list<P, T, E, F>(
        &self,
        call: &str,
        send: impl Fn(Option<String>) -> F,
        split: impl Fn(P) -> (Option<Vec<T>>, Option<String>),
    ) -> Result<Vec<T>, String>
    where
        F: Future<Output = Result<P, SdkError<E>>>,
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        let (mut items, mut tokens, mut token) = (Vec::new(), HashSet::new(), None);
        loop {
            let (page, next) = self.find(call, "", || send(token.clone())).await?.map(&split).unwrap_or_default();
            items.extend(page.unwrap_or_default());
            match next.filter(|next| !next.is_empty()) {
                None => return Ok(items),
                Some(next) if tokens.insert(next.clone()) && tokens.len() < MAX_PAGES => token = Some(next),
                Some(_) => return Err(format!("{call}: the page tokens go round in a loop")),
            }
        }
    }

    async fn account(&self) -> Result<String, String> {
        let sts = client!(self, aws_sdk_sts, &["sts"], WholeXml);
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
        let ec2 = Regional { scope: &Scope { region: home.into(), ..self.scope.clone() }, ..*self }.ec2().await?;
        let regions = self
            .list(
                "ec2:DescribeRegions",
                |_| ec2.describe_regions().all_regions(true).send(),
                |page| (page.regions, None),
            )
            .await?;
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
        let (described, offered) = futures::try_join!(
            self.list(
                "ec2:DescribeInstanceTypes",
                |token| describe.clone().set_next_token(token).send(),
                |page| (page.instance_types, page.next_token)
            ),
            self.list(
                "ec2:DescribeInstanceTypeOfferings",
                |token| offerings.clone().set_next_token(token).send(),
                |page| (page.instance_type_offerings, page.next_token)
            ),
        )?;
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
        let listed = self
            .list(
                "ec2:DescribeImages",
                |token| request.clone().set_next_token(token).send(),
                |page| (page.images, page.next_token),
            )
            .await?;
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
        let listed = self
            .list(
                "ec2:DescribeVpcs",
                |token| request.clone().set_next_token(token).send(),
                |page| (page.vpcs, page.next_token),
            )
            .await?;
        Ok(listed.into_iter().filter_map(|it| Some((it.vpc_id?, tags(it.tags)))).collect())
    }

    async fn subnets(&self, filters: Option<Vec<Filter>>) -> Result<Vec<Subnet>, String> {
        let request = self.ec2().await?.describe_subnets().set_filters(filters).max_results(1000);
        let listed = self
            .list(
                "ec2:DescribeSubnets",
                |token| request.clone().set_next_token(token).send(),
                |page| (page.subnets, page.next_token),
            )
            .await?;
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
        let listed = self
            .list(
                "ec2:DescribeRouteTables",
                |token| request.clone().set_next_token(token).send(),
                |page| (page.route_tables, page.next_token),
            )
            .await?;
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
        let listed = self
            .list(
                "ec2:DescribeSecurityGroups",
                |token| request.clone().set_next_token(token).send(),
                |page| (page.security_groups, page.next_token),
            )
            .await?;
        let groups = listed.into_iter().map(|it| SecurityGroup {
            id: it.group_id.unwrap_or_default(),
            name: it.group_name.unwrap_or_default(),
            vpc: it.vpc_id.unwrap_or_default(),
            tags: tags(it.tags),
        });
        Ok(distinct(groups, |group| &group.id))
    }

    async fn network_load_balancers(&self) -> Result<Vec<String>, String> {
        let elb = client!(
            self,
            aws_sdk_elasticloadbalancingv2,
            &["elasticloadbalancing", "elasticloadbalancingv2"],
            WholeXml
        );
        let send = |marker| elb.describe_load_balancers().set_marker(marker).send();
        let listed = self
            .list("elasticloadbalancing:DescribeLoadBalancers", send, |page| (page.load_balancers, page.next_marker))
            .await?;
        Ok(distinct(listed.into_iter().filter_map(|it| it.load_balancer_name), |name| name))
    }

    async fn classic_load_balancers(&self) -> Result<Vec<String>, String> {
        let elb = client!(self, aws_sdk_elasticloadbalancing, &["elasticloadbalancing"], WholeXml);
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

    async fn capacity_reservations(&self) -> Result<Vec<String>, String> {
        let ec2 = self.ec2().await?;
        let send = |token| ec2.describe_capacity_reservations().set_next_token(token).send();
        let listed = self
            .list("ec2:DescribeCapacityReservations", send, |page| (page.capacity_reservations, page.next_token))
            .await?;
        Ok(distinct(listed.into_iter().filter_map(|it| it.capacity_reservation_id), |id| id))
    }

    async fn hosts(&self) -> Result<BTreeMap<String, String>, String> {
        let ec2 = self.ec2().await?;
        let listed = self
            .list(
                "ec2:DescribeHosts",
                |token| ec2.describe_hosts().set_next_token(token).send(),
                |page| (page.hosts, page.next_token),
            )
            .await?;
        Ok(listed.into_iter().filter_map(|it| it.host_id.zip(it.availability_zone)).collect())
    }

    async fn key_state(&self, id: String) -> Result<Option<String>, String> {
        let (kms, call) = (client!(self, aws_sdk_kms, &["kms"]), "kms:DescribeKey");
        let found = self.find(call, "NotFoundException", || kms.describe_key().key_id(&id).send()).await?;
        member(call, found, |reply| Some(reply.key_metadata?.key_state?.to_string()))
    }

    async fn profile(&self, name: String) -> Result<Option<Vec<String>>, String> {
        let (iam, call) = (client!(self, aws_sdk_iam, &["iam"], WholeXml), "iam:GetInstanceProfile");
        let found =
            self.find(call, "NoSuchEntity", || iam.get_instance_profile().instance_profile_name(&name).send()).await?;
        member(call, found, |reply| {
            Some(reply.instance_profile?.roles.into_iter().map(|role| role.role_name).collect())
        })
    }

    async fn role(&self, name: String) -> Result<Option<String>, String> {
        let (iam, call) = (client!(self, aws_sdk_iam, &["iam"], WholeXml), "iam:GetRole");
        let found = self.find(call, "NoSuchEntity", || iam.get_role().role_name(&name).send()).await?;
        member(call, found, |reply| Some(reply.role?.arn))
    }

    async fn quota(&self, code: String) -> Result<Option<i64>, String> {
        const ABSENT: &str = "NoSuchResourceException";
        let (quotas, call) =
            (client!(self, aws_sdk_servicequotas, &["servicequotas"]), "servicequotas:GetServiceQuota");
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
        let listed = self
            .list(
                "ec2:DescribeInstances",
                |token| request.clone().set_next_token(token).send(),
                |page| (page.reservations, page.next_token),
            )
            .await?;
        let mut counts = BTreeMap::new();
        // Spot instances have quotas of their own.
        for instance in listed.iter().flat_map(|it| it.instances()).filter(|it| it.instance_lifecycle.is_none()) {
            *counts.entry(instance.instance_type.as_ref().map(ToString::to_string).unwrap_or_default()).or_default() +=
                1;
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
