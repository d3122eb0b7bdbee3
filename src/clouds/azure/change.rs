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
        let lost = old
            .public_load_balancer
            .if_non_empty()
            .filter(|it| !it.value.eq_ignore_ascii_case(&new.public_load_balancer.value));
        Vec::from_iter(lost.map(|name| LostBalancer { name: name.value.clone(), vital: false }))
    }

    fn resize(now: &ChangeContext<Self>) -> Result<Vec<(String, Value)>> {
        let (change, disk) = (now.change, &now.template.os_disk);
        let size = change.size.as_ref().map(|size| {
            let listed = now.facts.size(size).map_or(size, |found| &found.name);
            spelt_as_in_use(listed, now, |spec| &spec.vm_size)
        });
        let disk_type = change.disk_type.as_ref();
        let disk_type =
            disk_type.map(|it| spelt_as_in_use(it, now, |spec| &spec.os_disk.managed_disk.storage_account_type));
        let values = [
            differing("vmSize", &now.template.vm_size.value, size),
            differing("osDisk.diskSizeGB", &disk.size.value, change.disk_size),
            differing(
                "osDisk.managedDisk.storageAccountType",
                &disk.managed_disk.storage_account_type.value,
                disk_type,
            ),
        ];
        Ok(values.into_iter().flatten().collect())
    }

    /// A subnet spans its region, so any that is in use will do.
    fn spec_for_new_zone(zone: &str, now: &ChangeContext<Self>, remarks: &mut ChangeNotes) -> Option<Spec> {
        let model = now
            .specs_by_domain
            .iter()
            .find(|place| place.subnet == now.template.subnet)
            .or(now.specs_by_domain.first())?;
        if now.specs_by_domain.iter().any(|place| place.subnet != model.subnet) {
            remarks.notes.push(format!("The zones in use differ in subnet; zone {zone} gets {}.", model.subnet));
        }
        Some(Spec { zone: Text::derived(zone), ..model.clone() })
    }

    fn domains_for(specs_by_domain: &[Spec], written: &[FailureDomain]) -> Vec<FailureDomain> {
        let with_subnet = written.iter().any(|domain| domain.subnet.is_non_empty())
            || specs_by_domain.windows(2).any(|pair| pair[0].subnet != pair[1].subnet);
        let domain = |place: &Spec| FailureDomain {
            zone: Text::derived(&place.zone.value),
            subnet: if with_subnet { place.subnet.or_absent() } else { Text::default() },
        };
        specs_by_domain.iter().map(domain).collect()
    }
}

/// The template's spelling of `name`, or else a Machine's.
fn spelt_as_in_use(name: &str, now: &ChangeContext<Spec>, field: fn(&Spec) -> &Text) -> String {
    let mut in_use = std::iter::once(now.template).chain(now.machines.iter().copied()).map(field);
    in_use.find(|spelling| spelling.eq_ignore_ascii_case(name)).map_or(name, |spelling| spelling).to_owned()
}
