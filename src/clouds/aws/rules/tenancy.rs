//! Whether a machine fits the capacity reservation, dedicated host or placement group that it names.

use crate::clouds::aws::Spec;
use crate::clouds::aws::facts::Facts;
use crate::clouds::aws::provider_spec::Tenancy;
use crate::finding::{Report, rules};
use crate::yaml::Text;

rules! {
    MISMATCH = Error "aws-placement-mismatch" {
        finds: "A capacity reservation, dedicated host or placement group that does not take this machine: another type, zone, tenancy or partition, or a reservation that is not active. A warning for one that will be.",
        breaks: "The launch is refused.",
        fix: "Make the machine match it. A reservation is for one zone, so a control plane over several cannot share one.",
    }
}

const STATES_BEFORE_ACTIVE: [&str; 5] = ["pending", "scheduled", "payment-pending", "assessing", "delayed"];

/// `zone` is the one that the machine names, if that is usable. What does not exist has been reported.
pub fn check(spec: &Spec, zone: Option<&Text>, facts: &Facts, report: &mut Report) {
    check_reservation(spec, zone, facts, report);
    check_host(spec, zone, facts, report);
    check_partition(spec, facts, report);
}

fn check_reservation(spec: &Spec, zone: Option<&Text>, facts: &Facts, report: &mut Report) {
    let id = &spec.capacity_reservation_id;
    if !facts.capacity_reservations.peek().is_some_and(|all| all.contains(id)) {
        return;
    }
    let all = report.optional_fact(facts.reservation_terms.get(), format_args!("what reservation {id} is for"));
    let Some(terms) = all.and_then(|all| all.get(id.as_str())) else { return };
    let (name, tenancy) = (&spec.instance_type, &spec.placement.tenancy);
    let mut faults = Vec::new();
    if name.is_non_empty() && terms.instance_type != name.value {
        faults.push(("type", format!("is for {}, not for {name}", terms.instance_type)));
    }
    if let Some(zone) = zone.filter(|zone| terms.zone != zone.value) {
        faults.push(("zone", format!("is in {}, not in {zone}", terms.zone)));
    }
    let own_tenancy = match tenancy.value {
        Tenancy::Default => "default",
        Tenancy::Dedicated => "dedicated",
        Tenancy::Host => "host",
    };
    if !tenancy.is_unread() && terms.tenancy != own_tenancy {
        faults.push(("tenancy", format!("has the tenancy {}, and the machine has {own_tenancy}", terms.tenancy)));
    }
    for (cause, fault) in faults {
        report.add(&MISMATCH, id, format!("capacity reservation {id} {fault}")).about(cause);
    }
    if terms.state != "active" {
        let text = format!("capacity reservation {id} is {}, and only an active one takes instances", terms.state);
        report.add(&MISMATCH, id, text).warning_if(STATES_BEFORE_ACTIVE.contains(&terms.state.as_str()));
    }
}

fn check_host(spec: &Spec, zone: Option<&Text>, facts: &Facts, report: &mut Report) {
    let id = &spec.placement.host.dedicated_host.id;
    let Some(host_zone) = facts.peek_host_zone(id) else { return };
    if let Some(zone) = zone.filter(|zone| zone.value != host_zone) {
        report.add(&MISMATCH, id, format!("dedicated host {id} is in {host_zone}, not in {zone}")).about("zone");
    }
    let all = report.optional_fact(facts.host_types.get(), format_args!("what dedicated host {id} serves"));
    let name = &spec.instance_type;
    let (family, _) = name.split_once('.').unwrap_or_default();
    if let Some(served) = all.and_then(|all| all.get(id.as_str()))
        && name.is_non_empty()
        && ![name.as_str(), family].contains(&served.as_str())
    {
        report.add(&MISMATCH, id, format!("dedicated host {id} serves {served} only, not {name}")).about("type");
    }
}

fn check_partition(spec: &Spec, facts: &Facts, report: &mut Report) {
    let (name, number) = (&spec.placement_group_name, &spec.placement_group_partition);
    let exists = facts.placement_groups.peek().is_some_and(|all| all.contains(name));
    if !exists || !number.is_non_empty() || report.has_errors_at(number) {
        return;
    }
    let all = report.optional_fact(facts.partitions.get(), format_args!("the partitions of placement group {name}"));
    let fault = match all.and_then(|all| all.get(name.as_str())) {
        Some(0) => "does not have the strategy `partition`".to_owned(),
        Some(&count) if i64::from(count) < number.value => format!("has no partition {number}; its last is {count}"),
        _ => return,
    };
    report.add(&MISMATCH, number, format!("placement group {name} {fault}"));
}
