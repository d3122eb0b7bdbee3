//! A change to a control plane, and a cloud's part in making it.

use serde_json::Value;

use crate::error::Result;
use crate::finding::{Report, rules};
use crate::openshift::machine_api::StrategyKind;
use crate::provider::ProviderSpec;
use crate::yaml::Origin;

rules! {
    UNDECIDED = Error "cpms-zone-undecided" {
        class: Reference,
        finds: "A new zone whose subnet or volume zone does not follow from the existing failure domains.",
        breaks: "A guess could put a control-plane machine on the wrong network or storage.",
        fix: "Give --volume-zones, or write the failure domain by hand and pass the file with --edited.",
    }
}

/// What the user asks for. `None` or an empty list leaves that part as it is.
#[derive(Default)]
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
pub struct ChangeContext<'a, S: ProviderSpec> {
    pub change: &'a Change,
    pub template: &'a S,
    /// The template in each of its failure domains. Never empty.
    pub specs_by_domain: &'a [S],
    /// Newest first.
    pub machines: Vec<&'a S>,
    pub facts: &'a S::Facts,
}

/// A load balancer that the control plane would leave.
pub struct LostBalancer {
    pub name: String,
    /// The cluster itself cannot do without it.
    pub vital: bool,
}

/// Where the findings and notes go that arise in making a change.
pub struct ChangeNotes<'a, 'd> {
    pub report: &'a mut Report<'d>,
    /// Where findings about zones point.
    pub at: Origin,
    pub notes: &'a mut Vec<String>,
    /// Part of the change could not be made; the report says why.
    pub incomplete: bool,
}

/// A cloud's part in changing a control plane. Paths are within its providerSpec.
pub trait Changeable: ProviderSpec {
    /// Whether the cluster writes a lone failure domain as a list, rather than into the template.
    const LISTS_ONE_DOMAIN: bool;
    /// Whether root volumes have zones and types of their own in a failure domain.
    const PLACES_VOLUMES: bool = false;
    /// Where a finding about a lost load balancer points.
    const BALANCER_FIELD: &'static str = "loadBalancers";

    /// The API load balancers that `old` joins and `new` does not.
    fn lost_balancers(_old: &Self, _new: &Self, _facts: &Self::Facts) -> Vec<LostBalancer> {
        Vec::new()
    }

    /// New values for the size and the root disk, where they differ from the template's.
    fn resize(context: &ChangeContext<Self>) -> Result<Vec<(String, Value)>>;

    /// The zone that a machine with this spec runs in.
    fn zone(spec: &Self, _facts: &Self::Facts, _report: &Report) -> String {
        spec.shape().zone.value
    }

    /// Empty when the disk lies in the machine's own zone.
    fn disk_zone(_spec: &Self) -> &str {
        ""
    }

    /// The template in a zone that neither a failure domain nor a Machine is in. `None` when that has been reported.
    fn spec_for_new_zone(zone: &str, context: &ChangeContext<Self>, notes: &mut ChangeNotes) -> Option<Self>;

    /// Gives `spec` the volume zone and type that the change has at `position`.
    fn place_volume(_spec: &mut Self, _change: &Change, _position: usize) {}

    /// A failure domain for each spec, in the manner of those already `written`.
    fn domains_for(specs_by_domain: &[Self], written: &[Self::FailureDomain]) -> Vec<Self::FailureDomain>;
}

/// A new value for the field at `path`, if one is wanted and it is not the current one.
pub fn differing<T: PartialEq + Into<Value>>(path: &str, current: &T, wanted: Option<T>) -> Option<(String, Value)> {
    let wanted = wanted?;
    if wanted == *current { None } else { Some((path.to_owned(), wanted.into())) }
}

/// The item for `position` of a list in which a single item stands for all.
pub fn at<T>(list: &[T], position: usize) -> Option<&T> {
    list.get(position).or(list.first())
}
