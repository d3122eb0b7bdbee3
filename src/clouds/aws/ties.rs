//! What ties a machine on AWS to its cluster.

use super::Spec;
use super::defaults::CLUSTER_TAG;
use super::facts::Facts;
use super::rules::network::subnet_at_hand;
use crate::openshift::machine_api::SecretReference;
use crate::provider::ties::{Aspect, Tie, Ties};
use crate::yaml::{Field, Origin};

impl Ties for Spec {
    const API_BALANCERS: &[&str] = &["-int", "-ext"];

    fn ties(&self, facts: &Facts) -> Vec<Tie> {
        let at = self.subnet.identifier().map_or(self.subnet.origin, |name| name.origin);
        let vpc = subnet_at_hand(self, facts).map(|subnet| Tie {
            aspect: Aspect::Network,
            value: subnet.vpc.clone(),
            field: "subnet",
            at,
        });
        let balancers =
            self.load_balancers.iter().map(|balancer| Tie::of(Aspect::LoadBalancer, "loadBalancers", &balancer.name));
        [Tie::of(Aspect::Region, "placement.region", &self.placement.region), vpc]
            .into_iter()
            .chain(balancers)
            .flatten()
            .collect()
    }

    fn tagged_clusters(&self) -> Vec<(&str, Origin)> {
        let names = self.tags.iter().filter_map(|tag| tag.name.if_present());
        names.filter_map(|name| Some((name.strip_prefix(CLUSTER_TAG)?, name.origin))).collect()
    }

    fn secrets(&self) -> [&Field<SecretReference>; 2] {
        [&self.user_data_secret, &self.credentials_secret]
    }
}
