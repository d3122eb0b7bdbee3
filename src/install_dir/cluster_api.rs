//! Cluster API machines, seen through the providerSpec values that they repeat.

use std::fmt;

use serde_json::Value;

use super::directory::Directory;
use super::file::{Folder, InstallFile, at, means_the_same};
use crate::clouds::on_cloud;
use crate::openshift::{Platform, Role};
use crate::provider::Cloud;
use crate::provider::installer_files::{FieldMapping, InstallerFiles};
use crate::yaml::edit::Edit;
use crate::yaml::{FieldPath, is_zero};

/// What follows the infra ID in the name of a control-plane machine.
#[derive(Clone, PartialEq, Eq)]
pub enum MachineName {
    Bootstrap,
    /// With its index, which a hand edit may have made any text.
    Master(String),
}

impl MachineName {
    pub fn master(index: impl ToString) -> Self {
        Self::Master(index.to_string())
    }

    fn role(&self) -> Role {
        match self {
            Self::Bootstrap => Role::Bootstrap,
            Self::Master(_) => Role::Master,
        }
    }

    pub fn in_cluster(&self, infra_id: &str) -> String {
        format!("{infra_id}-{self}")
    }
}

impl fmt::Display for MachineName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bootstrap => f.write_str("bootstrap"),
            Self::Master(index) => write!(f, "master-{index}"),
        }
    }
}

/// The two files of one machine.
#[derive(Clone, Copy)]
pub struct ClusterApiMachine<'d> {
    /// The cloud's own kind, such as an AWSMachine.
    pub infrastructure: &'d InstallFile,
    /// The `Machine` that refers to it.
    pub paired: &'d InstallFile,
}

/// A value that follows from a machine's name or providerSpec, and is written otherwise.
pub struct WrongReference<'d> {
    pub file: &'d InstallFile,
    pub path: &'static str,
    pub right: Value,
}

impl InstallFile {
    pub fn is_paired_machine(&self) -> bool {
        self.folder == Folder::ClusterApi && self.kind_name() == Some("Machine")
    }

    fn is_infrastructure_machine(&self) -> bool {
        self.folder == Folder::ClusterApi && self.value.is_object() && !self.is_paired_machine()
    }
}

impl Directory {
    pub fn cluster_api_machine(&self, name: &MachineName) -> Option<ClusterApiMachine<'_>> {
        let object_name = name.in_cluster(&self.infra_id);
        let file_ending = format!("_{object_name}.yaml");
        // The file's name goes first, since the object's may be what is wrong.
        let find = |is_of_kind: fn(&InstallFile) -> bool| {
            let candidates = || self.files.iter().filter(|file| is_of_kind(file));
            let by_file_name = candidates().find(|file| file.name.ends_with(&file_ending));
            by_file_name.or_else(|| candidates().find(|file| file.object_name() == object_name))
        };
        Some(ClusterApiMachine {
            infrastructure: find(InstallFile::is_infrastructure_machine)?,
            paired: find(InstallFile::is_paired_machine)?,
        })
    }

    /// The `spec` of a machine's infrastructure file.
    pub fn infrastructure_spec(&self, name: &MachineName) -> Option<&Value> {
        Some(self.cluster_api_machine(name)?.infrastructure.spec())
    }
}

impl<'d> ClusterApiMachine<'d> {
    pub fn files(self) -> [&'d InstallFile; 2] {
        [self.infrastructure, self.paired]
    }

    pub fn mappings(self, platform: Platform, provider_spec: &Value) -> Vec<FieldMapping> {
        on_cloud!(platform, C => <C as Cloud>::Spec::field_mappings(self.infrastructure.spec(), provider_spec))
    }

    pub fn file_with(self, mapping: &FieldMapping) -> &'d InstallFile {
        if mapping.is_in_machine_file { self.paired } else { self.infrastructure }
    }

    pub fn value(self, mapping: &FieldMapping) -> &'d Value {
        at(&self.file_with(mapping).value, own_path(mapping))
    }

    /// The mappings on which it disagrees with the providerSpec.
    pub fn differences(self, platform: Platform, provider_spec: &Value) -> Vec<FieldMapping> {
        let mut mappings = self.mappings(platform, provider_spec);
        mappings.retain(|mapping| !means_the_same(self.value(mapping), mapped_value(mapping, provider_spec)));
        mappings
    }

    /// A reference that is left out is not among them.
    pub fn wrong_references(
        self,
        platform: Platform,
        infra_id: &str,
        name: &MachineName,
        provider_spec: &Value,
    ) -> Vec<WrongReference<'d>> {
        let Self { infrastructure, paired } = self;
        let object_name = name.in_cluster(infra_id);
        let kind = format!("{}Machine", platform.name());
        let mut references = vec![
            (infrastructure, "kind", kind.clone()),
            (infrastructure, "metadata.name", object_name.clone()),
            (paired, "metadata.name", object_name.clone()),
            (paired, "spec.clusterName", infra_id.to_owned()),
            (paired, "spec.bootstrap.dataSecretName", format!("{infra_id}-{}", name.role().name())),
            (paired, "spec.infrastructureRef.kind", kind),
            (paired, "spec.infrastructureRef.name", object_name),
        ];
        let InstallFile { value, source, .. } = infrastructure;
        let of_cloud = on_cloud!(platform, C => <C as Cloud>::Spec::references(value, &source.text, provider_spec));
        references.extend(of_cloud.into_iter().map(|(path, right)| (infrastructure, path, right)));

        let mut wrong = Vec::new();
        for (file, path, right) in references {
            if at(&file.value, path).as_str().is_some_and(|written| written != right) {
                wrong.push(WrongReference { file, path, right: right.into() });
            }
        }
        wrong
    }

    /// The providerSpec that says what this machine says, and otherwise what `base` does.
    pub fn as_provider_spec(self, platform: Platform, base: &Value) -> Value {
        let mut provider_spec = base.clone();
        for mapping in self.differences(platform, base) {
            let value = mapping.translation.as_ref().map_or(self.value(&mapping), |it| &it.for_provider_spec);
            set_or_remove(mapping.provider_spec.as_str(), value).apply_to(&mut provider_spec);
        }
        provider_spec
    }
}

/// Where a mapped value is in its Cluster API file.
pub fn own_path(mapping: &FieldMapping) -> FieldPath {
    FieldPath::from("spec").join(mapping.own.as_str())
}

/// The providerSpec's value, as a Cluster API machine would have it.
pub fn mapped_value<'v>(mapping: &'v FieldMapping, provider_spec: &'v Value) -> &'v Value {
    match &mapping.translation {
        Some(translation) => &translation.for_machine,
        None => at(provider_spec, mapping.provider_spec.as_str()),
    }
}

/// Makes `path` hold `value`, or nothing if that is empty.
pub fn set_or_remove(path: impl Into<FieldPath>, value: &Value) -> Edit {
    if is_zero(value) { Edit::remove(path) } else { Edit::set(path, value.clone()) }
}

/// How AWS names a subnet, alike in a Cluster API machine, a providerSpec and a failure domain.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SubnetReference<'v> {
    id: &'v Value,
    filters: &'v Value,
}

impl<'v> SubnetReference<'v> {
    pub fn of(spec: &'v Value) -> Self {
        Self { id: &spec["subnet"]["id"], filters: &spec["subnet"]["filters"] }
    }

    /// A subnet that the installer has yet to create is found by a filter on its name.
    pub fn id_or_name(self) -> Option<&'v str> {
        self.id.as_str().or(self.filters[0]["values"][0].as_str())
    }
}
