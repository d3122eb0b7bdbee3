//! What ties a machine on OpenStack to its cluster.

use super::Spec;
use super::facts::{Facts, Network, Subnet};
use super::rules::network::select_subnet;
use super::rules::selection::{BY_ID, Selection};
use crate::openshift::machine_api::SecretReference;
use crate::provider::ties::{Aspect, Tie, Ties};
use crate::yaml::{Field, Origin};

impl Ties for Spec {
    const API_BALANCERS: &[&str] = &[];

    fn ties(&self, facts: &Facts) -> Vec<Tie> {
        let tie = |id: Option<&String>, field, at| {
            let Network { tagged, .. } = facts.networks.having(BY_ID, id?).first()?;
            Some(Tie { aspect: Aspect::Network, value: format!("{} ({})", tagged.name, tagged.id), field, at })
        };
        let mut ties = Vec::new();
        for entry in self.networks.iter() {
            let named = Selection::new(&entry.filter).with_id(&entry.uuid).only_at_hand::<Network>(facts);
            let subnet = || entry.subnets.iter().find_map(|subnet| select_subnet(subnet).only_at_hand::<Subnet>(facts));
            let id = named.map(|network| &network.tagged.id).or_else(|| Some(&subnet()?.network));
            ties.push(tie(id, "networks", entry.origin));
        }
        ties.extend(self.ports.iter().map(|port| tie(Some(&port.network_id.value), "ports", port.origin)));
        // One that is not known may be the cluster's.
        ties.into_iter().collect::<Option<_>>().unwrap_or_default()
    }

    fn tagged_clusters(&self) -> Vec<(&str, Origin)> {
        const KEY: &str = "openshiftClusterID";
        let tags = self
            .tags
            .iter()
            .filter_map(|tag| Some((tag.if_present()?.strip_prefix(KEY)?.strip_prefix('=')?, tag.origin)));
        let metadata = self.server_metadata.get(KEY).and_then(|id| id.if_non_empty());
        tags.chain(metadata.map(|id| (id.as_str(), id.origin))).collect()
    }

    fn secrets(&self) -> [&Field<SecretReference>; 2] {
        [&self.user_data_secret, &self.clouds_secret]
    }
}
