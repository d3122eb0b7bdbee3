//! Cluster API machines, seen through the providerSpec values that they repeat.

use serde_json::Value;

use super::directory::{CLUSTER_API, Directory, Entry, at};
use crate::cloud::{Platform, aws, azure, openstack};
use crate::machine_api::compare::is_zero;
use crate::source::edit::Edit;

/// One value that a Cluster API machine shares with its providerSpec. Paths are dotted.
pub struct Link {
    /// Below `spec` of the infrastructure machine, or of its paired `Machine`.
    pub own: String,
    pub in_paired: bool,
    pub provider_spec: String,
}

impl Link {
    pub fn new(own: impl Into<String>, provider_spec: impl Into<String>) -> Self {
        Self { own: own.into(), in_paired: false, provider_spec: provider_spec.into() }
    }
}

/// The two files of one machine.
#[derive(Clone, Copy)]
pub struct Pair<'d> {
    pub infrastructure: &'d Entry,
    pub paired: &'d Entry,
}

impl Directory {
    /// `name` is `master-0`, say, or `bootstrap`.
    pub fn pair(&self, name: &str) -> Option<Pair<'_>> {
        let name = format!("{}-{name}", self.infra_id);
        let find = |paired: bool| {
            let candidates = || {
                self.entries.iter().filter(|it| {
                    it.folder == CLUSTER_API && it.value.is_object() && (it.value["kind"] == "Machine") == paired
                })
            };
            candidates()
                .find(|it| it.name.ends_with(&format!("_{name}.yaml")))
                .or_else(|| candidates().find(|it| it.object_name() == name))
        };
        Some(Pair { infrastructure: find(false)?, paired: find(true)? })
    }
}

impl<'d> Pair<'d> {
    pub fn links(self, platform: Platform, spec: &Value) -> Vec<Link> {
        let own = &self.infrastructure.value["spec"];
        match platform {
            Platform::Aws => aws::cluster_api::links(own, spec),
            Platform::Azure => azure::cluster_api::links(own, spec),
            Platform::OpenStack => openstack::cluster_api::links(own, spec),
        }
    }

    pub fn holder(self, link: &Link) -> &'d Entry {
        if link.in_paired { self.paired } else { self.infrastructure }
    }

    pub fn value(self, link: &Link) -> &'d Value {
        at(&self.holder(link).value["spec"], &link.own)
    }

    /// The links on which it disagrees with `spec`. Absent and empty are the same.
    pub fn differences(self, platform: Platform, spec: &Value) -> Vec<Link> {
        let differs = |link: &Link| {
            let (own, other) = (self.value(link), at(spec, &link.provider_spec));
            own != other && !(is_zero(own) && is_zero(other))
        };
        self.links(platform, spec).into_iter().filter(differs).collect()
    }

    /// Values that follow from the machine's name and are wrong: the file, the dotted path, and the right value.
    pub fn miswired(
        self,
        platform: Platform,
        infra_id: &str,
        name: &str,
        spec: &Value,
    ) -> Vec<(&'d Entry, &'static str, Value)> {
        let (own, kind) = (format!("{infra_id}-{name}"), format!("{}Machine", platform.name()));
        let secret = format!("{infra_id}-{}", if name == "bootstrap" { name } else { "master" });
        let mut wiring = vec![
            (self.infrastructure, "kind", kind.clone()),
            (self.infrastructure, "metadata.name", own.clone()),
            (self.paired, "metadata.name", own.clone()),
            (self.paired, "spec.clusterName", infra_id.to_owned()),
            (self.paired, "spec.bootstrap.dataSecretName", secret),
            (self.paired, "spec.infrastructureRef.kind", kind),
            (self.paired, "spec.infrastructureRef.name", own),
        ];
        wiring.extend(
            azure::cluster_api::gallery_image(self.infrastructure, spec)
                .map(|id| (self.infrastructure, "spec.image.id", id)),
        );
        wiring.retain(|(entry, path, right)| at(&entry.value, path).as_str().is_some_and(|has| has != right));
        wiring.into_iter().map(|(entry, path, right)| (entry, path, right.into())).collect()
    }

    /// The providerSpec that says what this machine says, and otherwise what `base` does.
    pub fn as_provider_spec(self, platform: Platform, base: &Value) -> Value {
        let mut spec = base.clone();
        for link in self.differences(platform, base) {
            copy(self.value(&link), &link.provider_spec).apply_to(&mut spec);
        }
        spec
    }
}

/// Makes `path` hold `value`, or nothing if that is empty.
pub fn copy(value: &Value, path: &str) -> Edit {
    if is_zero(value) { Edit::remove(path) } else { Edit::set(path, value.clone()) }
}

/// Indexes into either of two lists.
pub fn indexes(a: &Value, b: &Value) -> std::ops::Range<usize> {
    0..[a, b].map(|list| list.as_array().map_or(0, Vec::len)).into_iter().max().unwrap_or(0)
}
