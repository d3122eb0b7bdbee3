//! Turns what the user asks for into edits. What is already so gives no edit, since any new spelling replaces machines.

use serde_json::Value;

use super::hazards::LostBalancer;
use super::layout;
use super::set::{Machine, Set, TEMPLATE, is_active};
use crate::cloud::Cloud;
use crate::error::{Result, refuse};
use crate::finding::Report;
use crate::machine_api::StrategyKind;
use crate::source::Origin;
use crate::source::edit::Edit;

pub struct Change {
    pub size: Option<String>,
    pub zones: Vec<String>,
    pub volume_zones: Vec<String>,
    pub volume_types: Vec<String>,
    pub disk_size: Option<i64>,
    pub disk_type: Option<String>,
    pub strategy: Option<StrategyKind>,
    pub activate: bool,
}

/// What a change starts from.
pub struct Situation<'a, C: Cloud> {
    pub change: &'a Change,
    pub template: &'a C::Spec,
    /// The template in each of its failure domains. Never empty.
    pub places: &'a [C::Spec],
    /// Newest first.
    pub machines: Vec<&'a C::Spec>,
    pub facts: &'a C::Facts,
}

/// What a change has to say for itself.
pub struct Remarks<'a, 'd> {
    pub report: &'a mut Report<'d>,
    /// Where findings about zones point.
    pub at: Origin,
    pub notes: &'a mut Vec<String>,
    /// Part of the change could not be made; the report says why.
    pub incomplete: bool,
}

/// A cloud's part in changing a control plane. Paths are within its providerSpec.
pub trait Changeable: Cloud {
    /// The fields that a failure domain can set. A domain has them under the same paths.
    const DOMAIN_FIELDS: &'static [&'static str];
    /// Whether the cluster writes a lone failure domain as a list, rather than into the template.
    const LISTS_ONE_DOMAIN: bool;
    /// Whether root volumes have zones and types of their own in a failure domain.
    const PLACES_VOLUMES: bool = false;
    /// Where a finding about a lost load balancer points.
    const BALANCER_FIELD: &'static str = "loadBalancers";

    /// The API load balancers that `old` joins and `new` does not.
    fn lost_balancers(_old: &Self::Spec, _new: &Self::Spec, _facts: &Self::Facts) -> Vec<LostBalancer> {
        Vec::new()
    }

    /// New values for the size and the root disk, where they differ from the template's.
    fn resize(now: &Situation<Self>) -> Result<Vec<(String, Value)>>;

    fn zone(spec: &Self::Spec, _facts: &Self::Facts, _report: &Report) -> String {
        Self::shape(spec).zone.value
    }

    /// Empty when the disk lies in the machine's own zone.
    fn disk_zone(_spec: &Self::Spec) -> &str {
        ""
    }

    /// The template in a zone that neither a failure domain nor a Machine is in. `None` when that has been reported.
    fn enter(zone: &str, now: &Situation<Self>, remarks: &mut Remarks) -> Option<Self::Spec>;

    /// Gives a place the volume zone and type that the change has at `position`.
    fn place_volume(_place: &mut Self::Spec, _change: &Change, _position: usize) {}

    /// A failure domain for each place, in the manner of those already `written`.
    fn domains_for(places: &[Self::Spec], written: &[Self::Domain]) -> Vec<Self::Domain>;
}

/// A new value for the field at `path`, unless nothing else is wanted than what it is `now`.
pub fn differing<T: PartialEq + Into<Value>>(path: &str, now: &T, wanted: Option<T>) -> Option<(String, Value)> {
    wanted.filter(|wanted| wanted != now).map(|wanted| (path.to_owned(), wanted.into()))
}

impl Change {
    pub fn edits<C: Changeable>(
        &self,
        set: &Set<C>,
        machines: &[Machine<C>],
        facts: &C::Facts,
        remarks: &mut Remarks,
    ) -> Result<Vec<Edit>> {
        if !C::PLACES_VOLUMES && self.volume_zones.len() + self.volume_types.len() > 0 {
            refuse!("--volume-zones and --volume-types are for OpenStack; on {}, use --disk-type", C::PLATFORM.name());
        }
        let (places, machines) = (set.places(), machines.iter().map(|machine| &machine.spec).collect());
        let now = Situation { change: self, template: &set.template, places: &places, machines, facts };
        let resized = C::resize(&now)?.into_iter();
        let mut edits: Vec<Edit> = resized.map(|(path, new)| Edit::set(&format!("{TEMPLATE}.{path}"), new)).collect();
        edits.extend(layout::edits(set, &self.places(&now, remarks)?));
        if let Some(strategy) = self.strategy.filter(|wanted| *wanted != set.spec.strategy.kind.value) {
            edits.push(Edit::set("spec.strategy.type", format!("{strategy:?}")));
        }
        if self.activate && !is_active(&set.spec) {
            edits.push(Edit::set("spec.state", "Active"));
        }
        Ok(edits)
    }

    /// The places that the machines are to be spread over.
    fn places<C: Changeable>(&self, now: &Situation<C>, remarks: &mut Remarks) -> Result<Vec<C::Spec>> {
        let zones = if self.zones.is_empty() { now.places.len() } else { self.zones.len() };
        let lengths = [zones, self.volume_zones.len(), self.volume_types.len()];
        let count = lengths.into_iter().max().unwrap_or_default();
        if lengths.iter().any(|length| (2..count).contains(length)) {
            refuse!("--volume-zones and --volume-types each take one value, or one for each of the {zones} zones");
        }
        let mut places = Vec::new();
        for position in 0..count {
            let zone = at(&self.zones, position);
            let mut found = match zone {
                Some(zone) => in_zone(zone, now, remarks),
                None => at(now.places, position).into_iter().cloned().collect(),
            };
            let before: Vec<String> = found.iter().map(C::domain_key).collect();
            found.iter_mut().for_each(|place| C::place_volume(place, self, position));
            // A zone that is asked for several times stands for one of its domains each time, not for all.
            if (0..count).any(|other| other != position && at(&self.zones, other) == zone) {
                let same = |(place, key): &(&C::Spec, &String)| C::domain_key(place) == **key;
                let unchanged: Vec<_> = found.iter().zip(&before).filter(same).map(|(it, _)| it.clone()).collect();
                found = if unchanged.is_empty() { found.into_iter().take(1).collect() } else { unchanged };
            }
            places.append(&mut found);
        }
        Ok(places)
    }
}

/// The item for `position` of a list in which a single item stands for all.
pub fn at<T>(list: &[T], position: usize) -> Option<&T> {
    list.get(position).or(list.first())
}

/// A zone keeps the failure domains that it has, or else takes that of a Machine that is already there.
fn in_zone<C: Changeable>(zone: &str, now: &Situation<C>, remarks: &mut Remarks) -> Vec<C::Spec> {
    let is_there = |spec: &&C::Spec| C::zone(spec, now.facts, remarks.report) == zone;
    let mut found: Vec<C::Spec> = now.places.iter().filter(is_there).cloned().collect();
    if found.is_empty() {
        let occupied = now.machines.iter().copied().find(is_there).cloned();
        found.extend(occupied.or_else(|| C::enter(zone, now, remarks)));
        remarks.incomplete |= found.is_empty();
    }
    found
}
