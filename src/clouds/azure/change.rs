//! Changing a control plane on Azure. Azure ignores letter case in names, but the operator does not.

use serde_json::Value;

use super::{FailureDomain, Spec};
use crate::error::Result;
use crate::provider::rollout::change::{ChangeContext, ChangeNotes, Changeable, LostBalancer, differing};
use crate::yaml::Text;

impl Changeable for Spec {
    const LISTS_ONE_DOMAIN: bool = false;
    const BALANCER_FIELD: &'static str = "publicLoadBalancer";

    /// The webhook already requires an internal one.
    fn lost_balancers(old: &Spec, new: &Spec, _: &Self::Facts) -> Vec<LostBalancer> {
        let balancer = &old.public_load_balancer;
        if balancer.is_non_empty() && !balancer.eq_ignore_ascii_case(&new.public_load_balancer) {
            vec![LostBalancer { name: balancer.value.clone(), vital: false }]
        } else {
            Vec::new()
        }
    }

    fn resize(context: &ChangeContext<Self>) -> Result<Vec<(String, Value)>> {
        let change = context.change;
        let template = context.template;
        let new_size = change.size.as_ref().map(|size| {
            let listed = context.facts.size(size).map_or(size, |found| &found.name);
            spelt_as_in_use(listed, context, |spec| &spec.vm_size)
        });
        let new_disk_type = change.disk_type.as_ref().map(|name| spelt_as_in_use(name, context, os_disk_type));
        let values = [
            differing("vmSize", &template.vm_size.value, new_size),
            differing("osDisk.diskSizeGB", &template.os_disk.size.value, change.disk_size),
            differing("osDisk.managedDisk.storageAccountType", &os_disk_type(template).value, new_disk_type),
        ];
        Ok(values.into_iter().flatten().collect())
    }

    /// A subnet spans its region, so any that is in use will do.
    fn spec_for_new_zone(zone: &str, context: &ChangeContext<Self>, notes: &mut ChangeNotes) -> Option<Spec> {
        let in_use = &context.specs_by_domain;
        let model = in_use.iter().find(|spec| spec.subnet == context.template.subnet).or(in_use.first())?;
        if in_use.iter().any(|spec| spec.subnet != model.subnet) {
            notes.notes.push(format!("The zones in use differ in subnet; zone {zone} gets {}.", model.subnet));
        }
        Some(Spec { zone: Text::derived(zone), ..model.clone() })
    }

    fn domains_for(specs_by_domain: &[Spec], written: &[FailureDomain]) -> Vec<FailureDomain> {
        let with_subnet = written.iter().any(|domain| domain.subnet.is_non_empty())
            || specs_by_domain.windows(2).any(|pair| pair[0].subnet != pair[1].subnet);
        let domain = |spec: &Spec| FailureDomain {
            zone: Text::derived(&spec.zone.value),
            subnet: if with_subnet { spec.subnet.or_absent() } else { Text::default() },
        };
        specs_by_domain.iter().map(domain).collect()
    }
}

fn os_disk_type(spec: &Spec) -> &Text {
    &spec.os_disk.managed_disk.storage_account_type
}

/// The template's spelling of `name`, or else a Machine's.
fn spelt_as_in_use(name: &str, context: &ChangeContext<Spec>, field: fn(&Spec) -> &Text) -> String {
    let mut in_use = std::iter::once(context.template).chain(context.machines.iter().copied()).map(field);
    in_use.find(|spelling| spelling.eq_ignore_ascii_case(name)).map_or(name, |spelling| spelling).to_owned()
}
