//! What ties a machine on Azure to its cluster.

use super::Spec;
use super::defaults::short_name;
use super::facts::Facts;
use crate::openshift::machine_api::SecretReference;
use crate::provider::ties::{Aspect, Tie, Ties};
use crate::yaml::{Field, Origin};

impl Ties for Spec {
    const API_BALANCERS: &[&str] = &["-internal"];

    fn ties(&self, _: &Facts) -> Vec<Tie> {
        // The public load balancer is every node's way out, so it is not among these.
        let balancer = Tie::of(Aspect::LoadBalancer, "internalLoadBalancer", &self.internal_load_balancer);
        let groups = [&self.network_resource_group, &self.resource_group];
        let network = Tie::of(Aspect::Network, "vnet", &self.vnet).map(|tie| tie.held_by(groups));
        let named = [balancer, network].map(|tie| Some(tie?.spelt(str::to_lowercase)));
        let region = Tie::of(Aspect::Region, "location", &self.location).map(|tie| tie.spelt(short_name));
        named.into_iter().chain([region]).flatten().collect()
    }

    fn tagged_clusters(&self) -> Vec<(&str, Origin)> {
        self.tags
            .iter()
            .filter_map(|(key, value)| Some((key.strip_prefix("kubernetes.io_cluster.")?, value.origin)))
            .collect()
    }

    fn secrets(&self) -> [&Field<SecretReference>; 2] {
        [&self.user_data_secret, &self.credentials_secret]
    }
}
