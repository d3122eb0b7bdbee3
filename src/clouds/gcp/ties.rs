//! What ties a machine on GCP to its cluster.

use super::Spec;
use super::facts::Facts;
use crate::openshift::machine_api::SecretReference;
use crate::provider::ties::{Aspect, Tie, Ties};
use crate::yaml::{Field, Origin};

impl Ties for Spec {
    const API_BALANCERS: &[&str] = &["-api"];

    fn ties(&self, _: &Facts) -> Vec<Tie> {
        let networks = self.network_interfaces.iter().map(|interface| {
            Some(
                Tie::of(Aspect::Network, "networkInterfaces", &interface.network)?
                    .held_by([&interface.project, &self.project]),
            )
        });
        let pools = self.target_pools.iter().map(|pool| Tie::of(Aspect::LoadBalancer, "targetPools", pool));
        networks.chain(pools).chain([Tie::of(Aspect::Region, "region", &self.region)]).flatten().collect()
    }

    fn tagged_clusters(&self) -> Vec<(&str, Origin)> {
        self.labels
            .iter()
            .filter_map(|(key, value)| Some((key.strip_prefix("kubernetes-io-cluster-")?, value.origin)))
            .collect()
    }

    fn secrets(&self) -> [&Field<SecretReference>; 2] {
        [&self.user_data_secret, &self.credentials_secret]
    }
}
