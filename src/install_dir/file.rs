//! One file that describes machines in an install directory.

use std::fmt;
use std::path::Path;

use serde_json::Value;

use crate::generate::is_rendered_name;
use crate::openshift::machine_api::{GROUP, paths};
use crate::openshift::{Kind, Platform};
use crate::yaml::edit::value_of;
use crate::yaml::{Document, DocumentText, FieldPath, SourceFile, is_zero};

/// The folders from which the installer loads manifests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Folder {
    Manifests,
    /// It holds the Machine API's objects.
    Openshift,
    ClusterApi,
}

impl Folder {
    pub const ALL: [Self; 3] = [Self::Manifests, Self::Openshift, Self::ClusterApi];

    pub fn path(self) -> &'static str {
        match self {
            Self::Manifests => "manifests",
            Self::Openshift => "openshift",
            Self::ClusterApi => "cluster-api/machines",
        }
    }

    /// Whether a file of this folder describes machines, or may have been added in order to.
    pub fn describes_machines(self, name: &str, text: &str) -> bool {
        let is_named_by_installer = name.starts_with("99_") || name.starts_with("openshift-install");
        match self {
            Self::ClusterApi => true,
            Self::Openshift if !is_named_by_installer => true,
            Self::Openshift | Self::Manifests => is_rendered_name(name) || text.contains(&format!("{GROUP}/v1")),
        }
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.path())
    }
}

pub struct InstallFile {
    pub folder: Folder,
    /// Its name within the folder.
    pub name: String,
    pub source: SourceFile,
    /// What its first document says. Null if that cannot be read.
    pub value: Value,
    /// `None` unless it is an object of the Machine API. Cluster API's `Machine` is not one.
    pub kind: Option<Kind>,
}

impl InstallFile {
    pub fn new(folder: Folder, name: &str, source: SourceFile) -> Self {
        let value = value_of(&source.text).unwrap_or_default();
        let kind = match folder {
            Folder::Manifests | Folder::Openshift => value["kind"].as_str().and_then(Kind::object_named),
            Folder::ClusterApi => None,
        };
        Self { folder, name: name.to_owned(), source, value, kind }
    }

    /// The same file with other contents.
    pub fn with_text(&self, text: String) -> Self {
        Self::new(self.folder, &self.name, SourceFile::new(&self.source.name, text))
    }

    pub fn path(&self) -> &Path {
        Path::new(&*self.source.name)
    }

    pub fn is_at(&self, folder: Folder, name: &str) -> bool {
        self.folder == folder && self.name == name
    }

    pub fn is_readable(&self) -> bool {
        !self.value.is_null()
    }

    /// The first document that has any content.
    pub fn document(&self) -> Option<Document<'_>> {
        self.source.documents().filter_map(|text| text.parse().ok()).find(|document| !document.root().is_null())
    }

    pub fn is_one_document(&self) -> bool {
        let is_empty = |text: &DocumentText| text.parse().is_ok_and(|document| document.root().is_null());
        self.source.documents().filter(|text| !is_empty(text)).count() == 1
    }

    /// The `kind` as it is written, of whatever API.
    pub fn kind_name(&self) -> Option<&str> {
        self.value["kind"].as_str()
    }

    pub fn object_name(&self) -> &str {
        self.value["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.value["metadata"]["labels"][key].as_str()
    }

    pub fn spec(&self) -> &Value {
        &self.value["spec"]
    }

    pub fn replicas(&self) -> Option<i64> {
        self.spec()["replicas"].as_i64()
    }

    pub fn provider_spec_path(&self) -> &'static str {
        self.kind.and_then(Kind::provider_spec_path).unwrap_or(paths::MACHINE_PROVIDER_SPEC)
    }

    pub fn provider_spec(&self) -> &Value {
        at(&self.value, self.provider_spec_path())
    }

    /// Those of a ControlPlaneMachineSet.
    pub fn failure_domains(&self, platform: Platform) -> &[Value] {
        at(&self.value, paths::CPMS_FAILURE_DOMAINS)[platform.key()].as_array().map_or(&[], Vec::as_slice)
    }
}

/// The value at a path, or null.
pub fn at(value: &Value, path: impl Into<FieldPath>) -> &Value {
    path.into().value_in(value)
}

/// Go does not tell an absent value from an empty one.
pub fn means_the_same(a: &Value, b: &Value) -> bool {
    a == b || (is_zero(a) && is_zero(b))
}
