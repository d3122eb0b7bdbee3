//! What a definition says about machines, for the quota ledger and for comparing revisions.

use std::ops::{Deref, DerefMut, RangeInclusive};
use std::sync::Arc;

use serde_json::Value;

use super::{Context, Counting};
use crate::clouds::{Facts, Listed};
use crate::common::{Common, digest};
use crate::facts::Scope;
use crate::finding::{DefinitionId, Reason};
use crate::input::{Caveat, Definition};
use crate::openshift::install_config::MAX_REPLICAS;
use crate::openshift::machine_api::{CLUSTER_LABEL, label, paths};
use crate::openshift::{Kind, Platform};
use crate::provider::quota::QuotaUse;
use crate::provider::{MachineRules, ProviderSpec};
use crate::yaml::placeholder::placeholders_in;
use crate::yaml::{FieldPath, Int, Location, Node};

/// Each part is as it is spelt, placeholders and all.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DefinitionName {
    /// The infra ID. For an install-config or an object of Hive, the cluster's name.
    pub cluster: Common<String>,
    pub kind: Kind,
    /// Only for the kinds that may live in any.
    pub namespace: Common<String>,
    pub name: Common<String>,
}

pub struct Declaration {
    pub name: DefinitionName,
    /// The field that gives the count, or else the name.
    pub at: Location,
    /// Only where revisions are compared.
    pub written: Option<Box<Written>>,
    pub(super) terms: Common<Terms>,
}

/// The fields of a [`Declaration`] that its copies under other names have too.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Terms {
    pub makes: Makes,
    /// Its machines; those of one cluster, if it makes clusters. `None` if their number is not known.
    pub count: Option<i64>,
    /// Empty if its template is not known, or is for another platform.
    pub groups: Vec<MachineGroup>,
    pub caveat: Option<Caveat>,
    pub is_unenforced: bool,
    pub is_autoscaled: bool,
    pub is_carried: bool,
    pub bundle: Option<Arc<str>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Makes {
    /// A MachineSet.
    Set {
        /// It leaves the count to its autoscaler.
        lacks_replicas: bool,
    },
    Machine(Owner),
    ControlPlane {
        is_active: bool,
    },
    /// A MachinePool.
    Pool {
        /// Its cluster may be yet to come, and has been held alone against what is free.
        awaits_install: bool,
    },
    /// An install-config, a ClusterDeployment or a ClusterPool.
    Clusters(Box<Clusters>),
}

/// What a Machine's labels say that it belongs to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Owner {
    Set(Common<String>),
    ControlPlane,
    None,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Clusters {
    /// `None` if it is not known.
    pub count: Option<i64>,
    pub most: i64,
    /// The most installs at one time.
    pub at_once: i64,
    /// Each install has one for a while.
    pub bootstrap: Option<MachineGroup>,
    /// What each cluster takes besides its machines.
    pub other_uses: Vec<QuotaUse>,
}

/// Machines that are alike.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MachineGroup {
    /// `None` if the region or the account is not known.
    pub account: Option<(Platform, Scope)>,
    /// `None` for a placeholder, or where a patch does not say.
    pub size: Option<String>,
    pub zone: String,
    /// What one of them takes.
    pub uses: Vec<QuotaUse>,
    pub count: i64,
    /// With the autoscaler at its maximum.
    pub most: i64,
}

/// The definition itself, which is parsed again only if it has changed.
pub struct Written {
    json: String,
    /// The install-config that an object of Hive names.
    pub config: Option<String>,
    /// The fields that a finding about a change may point at, by their paths in the definition.
    pub places: Vec<(FieldPath, Location)>,
}

impl DefinitionName {
    pub fn of(definition: &Definition) -> Self {
        let Definition { kind, node, .. } = *definition;
        let text = |path| node.find(path).map_or("", Node::text);
        let infra_id =
            |labels| label(node, labels, CLUSTER_LABEL).or_else(|| label(node, "metadata.labels", CLUSTER_LABEL));
        let cluster = match kind {
            Kind::Machine => infra_id("metadata.labels"),
            Kind::MachineSet => infra_id("spec.template.metadata.labels"),
            Kind::Cpms => infra_id(paths::CPMS_MACHINE_LABELS),
            Kind::MachinePool => Some(text("spec.clusterDeploymentRef.name")),
            Kind::InstallConfig | Kind::ClusterDeployment | Kind::ClusterPool => Some(text("metadata.name")),
            Kind::HealthCheck | Kind::MachineAutoscaler | Kind::ClusterAutoscaler | Kind::ClusterImageSet => None,
        };
        Self {
            cluster: cluster.unwrap_or_default().into(),
            kind,
            namespace: if kind.is_of_hive() { text("metadata.namespace") } else { "" }.into(),
            name: text("metadata.name").into(),
        }
    }

    pub fn id(&self) -> DefinitionId {
        DefinitionId(digest(self))
    }

    /// Whether a second definition of this name is surely of the same object, and not of another cluster's.
    pub fn is_unique(&self) -> bool {
        let is_known = |part: &str| !part.is_empty() && placeholders_in(part).is_empty();
        Kind::OBJECTS.contains(&self.kind) && is_known(&self.cluster) && is_known(&self.name)
    }
}

/// `None` for a count that is unknown, or has been reported as unreadable or absurd.
pub(super) fn known_count(field: &Int, default: i64) -> Option<i64> {
    let count = if field.is_absent() { default } else { field.if_present()?.value };
    (0..=i32::MAX.into()).contains(&count).then_some(count)
}

impl Declaration {
    /// `None` unless the run counts machines.
    pub(super) fn new(
        definition: &Definition,
        makes: Makes,
        count: Option<i64>,
        context: &Context,
    ) -> Option<Box<Self>> {
        if context.counting == Counting::Off {
            return None;
        }
        let node = definition.node;
        let count_fields = ["spec.replicas", "spec.autoscaling.minReplicas", "spec.size", "metadata.name"];
        let terms = Terms {
            makes,
            count,
            groups: Vec::new(),
            caveat: definition.caveat,
            is_unenforced: definition.is_unenforced,
            is_autoscaled: false,
            is_carried: definition.is_carried(),
            bundle: definition.bundle.clone(),
        };
        Some(Box::new(Self {
            name: DefinitionName::of(definition),
            at: Location::of(count_fields.iter().find_map(|path| node.find(path)).unwrap_or(node)),
            written: (context.counting == Counting::Changes).then(|| Box::new(Written::of(definition))),
            terms: terms.into(),
        }))
    }

    /// It changes an object that another file defines.
    pub fn is_patch(&self) -> bool {
        matches!(self.caveat, Some(Caveat::Patch | Caveat::LonePatch))
    }

    /// Fields may be missing from it that the object has.
    pub fn is_partial(&self) -> bool {
        self.caveat.is_some_and(|caveat| !matches!(caveat, Caveat::Chart | Caveat::Base))
    }

    /// Gives a set the bounds of its autoscaler.
    pub(super) fn scale_within(&mut self, bounds: &RangeInclusive<i64>) {
        self.is_autoscaled = true;
        if matches!(self.makes, Makes::Set { lacks_replicas: true }) {
            self.count = Some(*bounds.start());
        }
        let count = self.count.unwrap_or_default();
        for group in &mut self.groups {
            group.count = count;
            group.most = group.count.max(*bounds.end());
        }
    }

    /// Why what it takes from the quotas is not known in full, unless another entry of the report says so.
    pub(super) fn gap(&self) -> Option<Reason> {
        let has_unknown_count = match &self.makes {
            Makes::Clusters(clusters) => clusters.count.is_none() || self.count.is_none(),
            _ => self.count.is_none(),
        };
        let has_unknown_group = self.groups.iter().any(|group| group.size.is_none() || group.account.is_none());
        match self.caveat {
            Some(caveat) if caveat.needs_build() => None,
            Some(_) if has_unknown_count || has_unknown_group || self.groups.is_empty() => Some(Reason::Partial),
            _ if has_unknown_count || has_unknown_group => {
                Some(Reason::Limitation("the number of machines, their type or their region is not known"))
            }
            _ => None,
        }
    }

    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        let written = self.written.iter_mut().flat_map(|written| &mut written.places);
        written.map(|(_, place)| place).chain([&mut self.at])
    }

    /// The place of a field of the definition, or of the nearest above it that was kept.
    pub(super) fn place_of(&self, field: &FieldPath) -> Location {
        let places = self.written.iter().flat_map(|written| &written.places);
        let nearest = places.filter(|(path, _)| field.starts_with(path)).max_by_key(|(path, _)| path.keys().count());
        nearest.map_or(&self.at, |(_, place)| place).clone()
    }
}

impl Deref for Declaration {
    type Target = Terms;

    fn deref(&self) -> &Terms {
        &self.terms
    }
}

impl DerefMut for Declaration {
    fn deref_mut(&mut self) -> &mut Terms {
        &mut self.terms
    }
}

impl Clusters {
    pub(super) fn one() -> Box<Self> {
        Box::new(Self { count: Some(1), most: 1, at_once: 1, bootstrap: None, other_uses: Vec::new() })
    }
}

impl MachineGroup {
    pub(super) fn new<C: Listed>(spec: &C::Spec, count: i64, scope: Option<Scope>, facts: &Facts) -> Self {
        Self::taking::<C>(C::Spec::all_uses, spec, count, scope, facts)
    }

    pub(super) fn of_install<C: Listed>(spec: &C::Spec, count: i64, scope: Option<Scope>, facts: &Facts) -> Self {
        Self::taking::<C>(C::Spec::quota_uses, spec, count, scope, facts)
    }

    fn taking<C: Listed>(
        uses_of: fn(&C::Spec, &C::Facts) -> Vec<QuotaUse>,
        spec: &C::Spec,
        count: i64,
        scope: Option<Scope>,
        facts: &Facts,
    ) -> Self {
        let shape = spec.shape();
        let account = scope.clone().map(|scope| C::accounts(facts).get(scope));
        let count = count.clamp(0, i32::MAX.into());
        Self {
            account: scope.map(|scope| (C::PLATFORM, scope)),
            size: (!shape.size.is_unread()).then_some(shape.size.value),
            zone: shape.zone.if_present().map(|zone| zone.value.clone()).unwrap_or_default(),
            uses: account.map(|account| uses_of(spec, &account.facts)).unwrap_or_default(),
            count,
            most: count,
        }
    }

    /// For a manifest, which names its own region.
    pub(super) fn of_manifest<C: Listed>(spec: &C::Spec, count: i64, context: &Context, facts: &Facts) -> Self {
        let scope = Some(spec.scope(&context.account_name)).filter(|_| !spec.has_unknown_scope());
        Self::new::<C>(spec, count, scope, facts)
    }

    pub(super) fn up_to(self, most: i64) -> Self {
        Self { most: most.min(MAX_REPLICAS).max(self.count), ..self }
    }
}

impl Written {
    fn of(definition: &Definition) -> Self {
        let node = definition.node;
        let mut parents = vec!["spec"];
        if definition.kind == Kind::Cpms {
            parents.extend([paths::CPMS_MACHINES, paths::CPMS_PROVIDER_SPEC]);
        }
        let mut places = Vec::new();
        for parent in parents {
            let Some(mapping) = node.find(parent) else { continue };
            places.push((parent.into(), Location::of(mapping)));
            let fields = mapping.entries().take(MAX_PLACES);
            places.extend(fields.map(|(key, value)| (FieldPath::from(parent).key(key.text()), Location::of(value))));
        }
        Self { json: node.to_json().to_string(), config: None, places }
    }

    pub fn is_spelt_like(&self, other: &Self) -> bool {
        self.json == other.json && self.config == other.config
    }

    /// In the form that [`Self::config`] has.
    pub fn text(&self) -> &str {
        &self.json
    }

    pub fn digest(&self) -> u64 {
        digest((&self.json, &self.config))
    }

    pub(super) fn replace_object(&mut self, object: &Value) {
        self.json = object.to_string();
    }

    pub fn object(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }
}

/// No mapping of a definition has more fields than this that mean anything.
const MAX_PLACES: usize = 64;
