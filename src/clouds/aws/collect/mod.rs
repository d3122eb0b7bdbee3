//! Puts the open questions to AWS's services. Every call only reads.

mod account;
mod compute;
mod dns;
mod network;

use std::collections::BTreeMap;
use std::sync::Arc;

use aws_sdk_ec2::types::Filter;
use futures::{FutureExt, TryFutureExt};
use tokio::sync::Mutex;

use super::client::{Regional, SignIn};
use super::facts::Facts;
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
            facts.account.fill_both(&mut facts.caller, aws.identity()),
            facts.refusals.fill(|key| aws.refusals(key)),
            facts.regions.fill(aws.regions()),
            facts.zones.fill(aws.zones()),
            facts.all_types.fill(aws.types(Vec::new())),
            facts.types.fill_together(|names| aws.types(names)),
            facts.images.fill_together(|ids| aws.images(ids)),
            facts.allowed_images.fill(aws.allowed_images()),
            facts.vpcs.fill_both(&mut facts.vpc_owners, aws.vpcs()),
            facts.vpc_attributes.fill(|key| aws.vpc_attribute(key)),
            facts.gateway_owners.fill(aws.gateway_owners()),
            facts.nat_gateways.fill(aws.nat_gateways()),
            facts.elastic_ips.fill(aws.elastic_ips()),
            facts.address_pools.fill(aws.address_pools()),
            facts.group_associations.fill(|id| aws.group_associations(id)),
            facts.subnets.fill(aws.subnets(None)),
            facts.route_tables.fill(aws.route_tables()),
            facts.security_groups.fill(aws.security_groups(None)),
            facts.filtered_subnets.fill(|filters| aws.subnet_ids(filters)),
            facts.filtered_security_groups.fill(|filters| aws.security_group_ids(filters)),
            facts.network_load_balancers.fill_both(&mut facts.network_balancer_zones, aws.network_load_balancers()),
            facts.classic_load_balancers.fill_both(&mut facts.classic_balancer_zones, aws.classic_load_balancers()),
            facts.key_pairs.fill(aws.key_pairs()),
            facts.placement_groups.fill_both(&mut facts.partitions, aws.placement_groups()),
            facts.capacity_reservations.fill_both(&mut facts.reservation_terms, aws.capacity_reservations()),
            facts.hosts.fill_both(&mut facts.host_types, aws.hosts()),
            facts.keys.fill_both(&mut facts.key_specs, |id| aws.key_state_and_spec(id)),
            facts.default_key.fill(aws.default_key()),
            facts.public_zones.fill(|domain| aws.public_zones(domain)),
            facts.hosted_zones.fill(|id| aws.hosted_zone(id)),
            facts.records.fill(|key| aws.records(key)),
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
use pages;

/// A reply without its one member says nothing; it does not say "absent".
fn empty_reply(call: &str) -> String {
    format!("{call}: the reply is empty")
}

fn filter(name: &str, values: Vec<String>) -> Filter {
    Filter::builder().name(name).set_values(Some(values)).build()
}

/// For a list that a facts file holds both as names and with what is known of each.
fn with_names<T>(by_name: BTreeMap<String, T>) -> (Vec<String>, BTreeMap<String, T>) {
    (by_name.keys().cloned().collect(), by_name)
}
