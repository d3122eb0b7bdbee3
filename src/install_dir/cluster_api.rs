//! Cluster API machines, seen through the providerSpec values that they repeat.

use serde_json::Value;

use super::directory::{CLUSTER_API, Directory, InstallFile, at};
use crate::clouds::on_cloud;
use crate::openshift::Platform;
use crate::provider::Cloud;
use crate::provider::installer_files::{FieldMapping, InstallerFiles};
use crate::yaml::edit::Edit;
use crate::yaml::is_zero;

/// The two files of one machine.
#[derive(Clone, Copy)]
pub struct ClusterApiMachine<'d> {
    pub infrastructure: &'d InstallFile,
    pub paired: &'d InstallFile,
}

impl Directory {
    /// `name` is `master-0`, say, or `bootstrap`.
    pub fn pair(&self, name: &str) -> Option<ClusterApiMachine<'_>> {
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
        Some(ClusterApiMachine { infrastructure: find(false)?, paired: find(true)? })
    }
}

impl<'d> ClusterApiMachine<'d> {
    pub fn links(self, platform: Platform, spec: &Value) -> Vec<FieldMapping> {
        let own = &self.infrastructure.value["spec"];
        on_cloud!(platform, C => <C as Cloud>::Spec::field_mappings(own, spec))
    }

    pub fn holder(self, link: &FieldMapping) -> &'d InstallFile {
        if link.in_paired { self.paired } else { self.infrastructure }
    }

    pub fn value(self, link: &FieldMapping) -> &'d Value {
        at(&self.holder(link).value["spec"], &link.own)
    }

    /// The links on which it disagrees with `spec`. Absent and empty are the same.
    pub fn differences(self, platform: Platform, spec: &Value) -> Vec<FieldMapping> {
        let differs = |link: &FieldMapping| {
            let (own, other) = (self.value(link), at(spec, &link.provider_spec));
            own != other && !(is_zero(own) && is_zero(other))
        };
        self.links(platform, spec).into_iter().filter(differs).collect()
    }

    /// Values that follow from the machine's name and are wrong: the file, the dotted path, and the right value.
    pub fn wrong_references(
        self,
        platform: Platform,
        infra_id: &str,
        name: &str,
        spec: &Value,
    ) -> Vec<(&'d InstallFile, &'static str, Value)> {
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
        let machine = self.infrastructure;
        let of_cloud =
            on_cloud!(platform, C => <C as Cloud>::Spec::references(&machine.value, &machine.file.text, spec));
        wiring.extend(of_cloud.into_iter().map(|(path, right)| (machine, path, right)));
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
