//! Which of a cluster's MachineSets a new one takes after.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::error::{Result, refuse};
use crate::finding::suggest;
use crate::openshift::Role;
use crate::openshift::machine_api::{CLUSTER_LABEL, ROLE_LABEL};

pub struct Models<'c> {
    pub infra_id: &'c str,
    /// The one that `--from` names.
    pub named: Option<&'c Value>,
    /// The cluster's plain workers, by name. Never empty, unless one is `named`.
    pub workers: Vec<&'c Value>,
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub fn infra_id_of(set: &Value) -> &str {
    label(set, CLUSTER_LABEL)
}

fn label<'s>(set: &'s Value, key: &str) -> &'s str {
    set["spec"]["template"]["metadata"]["labels"][key].as_str().unwrap_or_default()
}

/// The lower, the more it is like what the installer made. `None` for a set of another role.
fn strangeness(set: &Value) -> Option<(bool, bool)> {
    let template = &set["spec"]["template"];
    let is_for_windows = template["metadata"]["labels"]["machine.openshift.io/os-id"] == "Windows";
    let is_tainted = template["spec"]["taints"].as_array().is_some_and(|taints| !taints.is_empty());
    let has_own_name = !name_of(set).starts_with(&format!("{}-worker-", infra_id_of(set)));
    let is_worker = [Role::Worker.name(), ""].contains(&label(set, ROLE_LABEL)) && !is_for_windows;
    is_worker.then_some((is_tainted, has_own_name))
}

impl<'c> Models<'c> {
    pub fn among(sets: &'c [Value], from: Option<&str>) -> Result<Self> {
        let names = || sets.iter().map(name_of);
        let named = sets.iter().find(|set| Some(name_of(set)) == from);
        if let (Some(from), None) = (from, named) {
            refuse!("there is no MachineSet {from:?}; {}", suggest::choices(from, "the input has", names()));
        }
        let infra_ids: BTreeSet<&str> =
            sets.iter().filter(|set| named.is_none_or(|named| named == *set)).map(infra_id_of).collect();
        let infra_id = match Vec::from_iter(infra_ids)[..] {
            [] => refuse!("the input holds no whole MachineSet to take after"),
            [""] => refuse!("the MachineSet's template has no label {CLUSTER_LABEL}, so its cluster is not known"),
            [only] => only,
            ref several => {
                refuse!("the input is of several clusters, {}; name a set with --from", suggest::list(several))
            }
        };
        let own = || sets.iter().filter(|set| infra_id_of(set) == infra_id);
        let least = own().filter_map(strangeness).min();
        let mut workers: Vec<&Value> = own().filter(|set| least.is_some() && strangeness(set) == least).collect();
        workers.sort_by_key(|set| (name_of(set).len(), name_of(set)));
        if workers.is_empty() && named.is_none() {
            refuse!("cluster {infra_id} has no set of workers; name one of {} with --from", suggest::list(names()));
        }
        Ok(Self { infra_id, named, workers })
    }
}
