//! Changing a control plane on GCP.

use serde_json::Value;

use super::{FailureDomain, Spec};
use crate::error::{Result, refuse};
use crate::provider::rollout::change::{ChangeContext, ChangeNotes, Changeable, LostBalancer, differing};
use crate::yaml::Text;

impl Changeable for Spec {
    const LISTS_ONE_DOMAIN: bool = true;
    const BALANCER_FIELD: &'static str = "targetPools";

    /// A target pool is the public API's. The internal one goes by instance groups, which the controller keeps.
    fn lost_balancers(old: &Spec, new: &Spec, _: &Self::Facts) -> Vec<LostBalancer> {
        let lost = old.target_pools.iter().filter(|pool| !new.target_pools.contains(pool));
        lost.map(|pool| LostBalancer { name: pool.value.clone(), vital: false }).collect()
    }

    fn resize(context: &ChangeContext<Self>) -> Result<Vec<(String, Value)>> {
        let ChangeContext { change, template, .. } = context;
        let mut values = vec![differing("machineType", &template.machine_type.value, change.size.clone())];
        if change.disk_size.is_some() || change.disk_type.is_some() {
            let Some((index, disk)) = template.boot_disk().filter(|(_, disk)| disk.is_written()) else {
                refuse!("the template has no boot disk to change; add one to `disks`, and pass the file with --edited");
            };
            values.push(differing(&format!("disks.{index}.sizeGb"), &disk.size.value, change.disk_size));
            values.push(differing(&format!("disks.{index}.type"), &disk.disk_type.value, change.disk_type.clone()));
        }
        Ok(values.into_iter().flatten().collect())
    }

    /// A subnet spans its region, so only the zone changes.
    fn spec_for_new_zone(zone: &str, context: &ChangeContext<Self>, _: &mut ChangeNotes) -> Option<Spec> {
        Some(context.template.in_zone(Text::derived(zone)))
    }

    fn domains_for(specs_by_domain: &[Spec], _: &[FailureDomain]) -> Vec<FailureDomain> {
        specs_by_domain.iter().map(|spec| FailureDomain { zone: Text::derived(&spec.zone.value) }).collect()
    }
}
