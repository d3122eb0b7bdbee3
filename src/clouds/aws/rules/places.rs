//! The subnet and the capacity reservation in which a machine takes a place.

use super::selection::{BY_ID, selected_at_hand};
use crate::clouds::aws::Spec;
use crate::clouds::aws::facts::{Facts, Subnet};
use crate::finding::{Lookup, Reason};
use crate::provider::quota::{LimitKind, Quota, QuotaUse};

pub fn taken_by(spec: &Spec, facts: &Facts) -> Vec<QuotaUse> {
    let mut places = Vec::new();
    let zone = &spec.placement.availability_zone;
    let mut subnets: Vec<&Subnet> = selected_at_hand(&spec.subnet, facts);
    subnets.retain(|subnet| zone.is_empty() || subnet.zone == zone.value);
    if let [subnet] = subnets.as_slice() {
        places.push(QuotaUse::one_place_in(LimitKind::Subnet, &subnet.id));
    }
    let id = spec.capacity_reservation_id.as_str();
    if facts.reservation_terms.peek().is_some_and(|all| all.get(id).is_some_and(|terms| terms.state == "active")) {
        // Places come and go with other people's instances.
        places.push(QuotaUse::one_place_in(LimitKind::Reservation, id).doubtful_if(true));
    }
    places
}

pub fn room(kind: LimitKind, id: &str, facts: &Facts) -> Lookup<Quota> {
    let (label, figures) = if kind == LimitKind::Reservation {
        let terms = facts.reservation_terms.get()?.get(id);
        ("capacity reservation", terms.map(|terms| (terms.places.into(), terms.free_places)))
    } else {
        let subnet = facts.subnets.get().map(|_| facts.subnets.having(BY_ID, id).first())?;
        ("subnet", subnet.and_then(|subnet| subnet.usable_addresses().zip(subnet.free_addresses)))
    };
    let (all, free) = figures.ok_or(Reason::Limitation("the cloud does not say how much it has"))?;
    Ok(Quota::new(format!("{label} {id}"), all, (all - i64::from(free)).max(0)))
}
