//! A cloud's providerSpec, and what OpenShift does to one that is applied.

use serde::Serialize;

use super::compare::{ClusterDefault, Comparison};
use crate::decode::{Decode, Decoder, Strictness};
use crate::facts::Scope;
use crate::finding::Report;
use crate::openshift::Kind;
use crate::yaml::{FieldPath, List, Node, Origin, Text};

pub trait ProviderSpec: Decode + Clone + Serialize + 'static {
    /// The value of `kind`.
    const KIND: &'static str;
    /// The key of its size, by which one without a `kind` is known.
    const SIZE_KEY: &'static str;
    /// The fields that a failure domain can set, the zone first. A domain has them under the same paths.
    const DOMAIN_FIELDS: &'static [&'static str];
    const COMPARISON: Comparison;
    /// The key that gives a node its way out to the internet, where [`Traits::names_egress`] is known.
    const EGRESS_KEY: &'static str = "";

    type FailureDomain;
    type Facts;

    /// The account that it lives in. `account_name` is the one that the user named outside the input, or empty.
    fn scope(&self, account_name: &str) -> Scope;
    /// Whether a placeholder or a patch leaves open which account or region is meant.
    fn has_unknown_scope(&self) -> bool;
    fn shape(&self) -> Shape;
    fn user_data(&self) -> &Text;
    fn set_size(&mut self, size: Text);
    /// This template, with the values that `domain` sets.
    fn in_domain(&self, domain: &Self::FailureDomain) -> Self;
    /// The text by which the control-plane operator sorts and compares the failure domain that it lies in.
    fn domain_key(&self) -> String;

    fn traits(&self) -> Traits {
        Traits::default()
    }

    /// The field that says that it boots Windows, on a cloud that then names the computer after the Machine.
    fn windows_disk(&self) -> Option<&Text> {
        None
    }

    /// This template in each of the domains, or alone when there is none.
    fn in_each_domain<'a>(&self, domains: impl IntoIterator<Item = &'a Self::FailureDomain>) -> Vec<Self> {
        let specs: Vec<Self> = domains.into_iter().map(|domain| self.in_domain(domain)).collect();
        if specs.is_empty() { vec![self.clone()] } else { specs }
    }
}

/// What the API server and OpenShift's webhooks do to a manifest. `infra_id` is empty where no label gives it.
pub trait Admission: ProviderSpec {
    /// Reports what they refuse in an object of this `kind`, and what has no effect. It runs before the defaults.
    fn check_admission(&mut self, infra_id: &str, kind: Kind, report: &mut Report);

    fn apply_webhook_defaults(&mut self, _infra_id: &str) {}

    /// The fields whose defaults depend on the cluster.
    fn cluster_defaults(&self) -> Vec<ClusterDefault> {
        Vec::new()
    }

    /// `template` is the set's providerSpec, which may be missing or of another cloud.
    fn check_domains(domains: &List<Self::FailureDomain>, template: Option<Node>, report: &mut Report);
}

/// What tells machines apart at a glance.
#[derive(Clone, Default)]
pub struct Shape {
    pub size: Text,
    pub zone: Text,
    /// Such as "120 GiB gp3".
    pub disk: Text,
}

/// What rules across objects need to know of a providerSpec.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Traits {
    /// `None` if that is not known, or the machine needs none.
    pub names_egress: Option<bool>,
    /// It can take longer to start than a health check waits by default.
    pub starts_slowly: bool,
}

/// A manifest's providerSpec, as it is written.
pub struct DecodedSpec<S> {
    pub spec: S,
    /// The values that could not be read, and so are not known to differ from any other.
    pub unread: Vec<FieldPath>,
}

impl<S: ProviderSpec> DecodedSpec<S> {
    /// `object` is the decoder of the object that holds it.
    pub fn decode(at: Origin, object: &Decoder, report: &mut Report) -> Self {
        let decoder = Decoder { unknowns: object.unknowns, ..Decoder::of::<S>(at, Strictness::ProviderSpec) };
        let spec = decoder.decode(at, report).value;
        let mut decoded = Self { spec, unread: report.unreadable_below(at) };
        let touches_domain = |path: &FieldPath| {
            S::DOMAIN_FIELDS.iter().any(|field| path.starts_with(*field) || FieldPath::from(*field).starts_with(path))
        };
        if decoded.unread.iter().any(touches_domain) {
            decoded.doubt_failure_domain();
        }
        decoded
    }

    /// A machine whose failure domain is in doubt may be mapped to any, so all of a domain's fields count as unread.
    pub fn doubt_failure_domain(&mut self) {
        self.unread.extend(S::DOMAIN_FIELDS.iter().map(|field| FieldPath::from(*field)));
    }
}
