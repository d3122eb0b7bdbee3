//! An install directory, between `create manifests` and `create cluster`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::clouds::on_cloud;
use crate::error::{Result, refuse};
use crate::files::{FileId, names_in};
use crate::generate::OS_STREAM_LABEL;
use crate::input::{discover, is_manifest_name};
use crate::openshift::machine_api::{GROUP, paths};
use crate::openshift::{Kind, Platform, Release};
use crate::provider::Cloud;
use crate::provider::installer_files::InstallerFiles;
use crate::yaml::edit::{self, Edit, value_of};
use crate::yaml::{Document, DocumentText, Embedding, FieldPath, NodeKind, SourceFile, member};

pub const CONFIG_FILE: &str = "install-config.yaml";
pub const MACHINE_API: &str = "openshift";
pub const CLUSTER_API: &str = "cluster-api/machines";
pub const INFRASTRUCTURE: &str = "manifests/cluster-infrastructure-02-config.yml";
const CONSUMED_CONFIG: &str = "manifests/cluster-config.yaml";
const STATE: &str = ".openshift_install_state.json";

pub struct Directory {
    pub path: PathBuf,
    pub infra_id: String,
    /// `None` for a cloud that shiftvet does not check.
    pub platform: Option<Platform>,
    /// The install-config that the installer consumed, laid out so that its lines are those of the file that holds it.
    pub config: SourceFile,
    /// The files that describe the machines of the install.
    pub entries: Vec<InstallFile>,
    /// Every other YAML or JSON file, at any depth. Each is judged as it would be alone.
    pub other_files: Vec<SourceFile>,
    /// Install directories further down.
    pub nested: Vec<PathBuf>,
}

pub struct InstallFile {
    pub folder: &'static str,
    pub name: String,
    pub file: SourceFile,
    /// Null if it cannot be read.
    pub value: Value,
}

impl Directory {
    pub fn is_one(path: &Path) -> bool {
        path.join(INFRASTRUCTURE).is_file() && path.join(CONSUMED_CONFIG).is_file()
    }

    /// Whether the installer has worked in `path` at all.
    pub fn is_used(path: &Path) -> bool {
        Self::has_installed(path) || [STATE, CLUSTER_API, INFRASTRUCTURE].iter().any(|name| path.join(name).exists())
    }

    /// Whether it has gone past `create manifests` there.
    pub fn has_installed(path: &Path) -> bool {
        ["metadata.json", "auth", "bootstrap.ign"].iter().any(|name| path.join(name).exists())
    }

    pub fn require(path: &Path) -> Result<()> {
        if !Self::is_one(path) {
            let shown = path.display();
            refuse!(
                "{shown} has no {INFRASTRUCTURE} and {CONSUMED_CONFIG}; run `openshift-install create manifests --dir {shown}` \
                 first, and shiftvet before `create ignition-configs` or `create cluster`, which consume them"
            );
        }
        Ok(())
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::require(path)?;
        let infrastructure = SourceFile::read(&path.join(INFRASTRUCTURE))?;
        let found = value_of(&infrastructure.text).unwrap_or_default();
        let Some(infra_id) = found["status"]["infrastructureName"]
            .as_str()
            .filter(|id| crate::openshift::machine_api::names::is_subdomain(id))
        else {
            refuse!("{} has no valid status.infrastructureName", infrastructure.name);
        };
        let mut entries = Vec::new();
        for folder in ["manifests", MACHINE_API, CLUSTER_API] {
            for name in names_in(&path.join(folder))?.into_iter().filter(|name| is_manifest_name(Path::new(name))) {
                let file = SourceFile::read(&path.join(folder).join(&name))?;
                let added = folder == MACHINE_API && !name.starts_with("99_") && !name.starts_with("openshift-install");
                if folder == CLUSTER_API
                    || added
                    || crate::generate::is_rendered_name(&name)
                    || file.text.contains(&format!("{GROUP}/v1"))
                {
                    entries.push(InstallFile::new(folder, name, file));
                }
            }
        }
        let config = consumed_config(&SourceFile::read(&path.join(CONSUMED_CONFIG))?)?;
        let platform = platform_named_in(&value_of(&config.text).unwrap_or_default());
        let mut nested = Vec::new();
        let mut others = discover(&[path.to_owned()], |folder| {
            let is_nested = folder != path && Self::is_one(folder);
            if is_nested {
                nested.push(folder.to_owned());
            }
            is_nested
        })?;
        let taken: HashSet<_> = entries.iter().map(|entry| FileId::at(Path::new(&*entry.file.name))).collect();
        others.retain(|other| !taken.contains(&FileId::at(other)) && *other != path.join(CONFIG_FILE));
        let other_files = others.iter().map(|other| SourceFile::read(other)).collect::<Result<_>>()?;
        Ok(Self {
            path: path.to_owned(),
            infra_id: infra_id.to_owned(),
            platform,
            config,
            entries,
            other_files,
            nested,
        })
    }

    /// Reasons why the installer would drop what is in the directory, each with what to do.
    pub fn defects(&self) -> Vec<(String, String)> {
        let shown = self.path.display();
        let again = "start again in an empty directory";
        let mut defects = Vec::new();
        if self.path.join(CONFIG_FILE).exists() {
            let why = format!(
                "{shown} still holds {CONFIG_FILE}, so the installer may discard every manifest and choose a new infra ID"
            );
            defects.push((why, "move that file out of the directory".to_owned()));
        }
        for role in ["master", "worker"] {
            let secret = format!("{MACHINE_API}/99_openshift-cluster-api_{role}-user-data-secret.yaml");
            if !self.path.join(&secret).is_file() {
                defects.push((
                    format!("{shown} lacks {secret}, so the installer would ignore the {role} manifests"),
                    format!("only the installer can make it; {again}"),
                ));
            }
        }
        let state =
            || SourceFile::read(&self.path.join(STATE)).is_ok_and(|state| state.text.contains("10_inframachine_"));
        if !self.has_cluster_api() && state() {
            let why = format!("{shown} lacks {CLUSTER_API}, from which this installer builds the masters");
            defects.push((why, format!("only the installer can make it; {again}")));
        }
        defects
    }

    pub fn has_cluster_api(&self) -> bool {
        self.path.join("cluster-api").is_dir()
    }

    /// Machine API objects of one kind, in the order of their files.
    pub fn objects(&self, kind: &str) -> impl Iterator<Item = &InstallFile> {
        self.entries.iter().filter(move |entry| entry.folder != CLUSTER_API && entry.value["kind"] == kind)
    }

    /// The release that wrote the directory: its own word, or else the newest that its files fit.
    pub fn release(&self) -> Release {
        let record = SourceFile::read(&self.path.join(MACHINE_API).join("openshift-install-manifests.yaml")).ok();
        let stated = record.and_then(|file| value_of(&file.text).ok()?["data"]["version"].as_str()?.parse().ok());
        let any = |mark: &str| self.entries.iter().any(|entry| entry.file.text.contains(mark));
        if let Some(stated) = stated {
            return stated;
        }
        if any(OS_STREAM_LABEL) {
            return Release(5, 0);
        }
        let old = self.platform.and_then(
            |platform| on_cloud!(platform, C => <C as Cloud>::Spec::old_release(self.has_cluster_api(), &any)),
        );
        old.unwrap_or(Release(4, 22))
    }
}

/// The cloud of an install-config.
pub fn platform_named_in(config: &Value) -> Option<Platform> {
    Platform::all().find(|platform| member(member(config, "platform"), platform.key()).is_object())
}

impl InstallFile {
    pub fn new(folder: &'static str, name: String, file: SourceFile) -> Self {
        Self { folder, name, value: value_of(&file.text).unwrap_or_default(), file }
    }

    /// The first document that has any content.
    pub fn document(&self) -> Option<Document<'_>> {
        self.file.documents().filter_map(|text| text.parse().ok()).find(|document| !document.root().is_null())
    }

    pub fn object_name(&self) -> &str {
        self.value["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub fn is_one_document(&self) -> bool {
        let has_content = |chunk: &DocumentText| !chunk.parse().is_ok_and(|document| document.root().is_null());
        self.file.documents().filter(has_content).count() == 1
    }

    /// The text with the directory's infra ID in place of any stale one.
    pub fn text_with_own_id(&self, directory: &Directory) -> String {
        let own = &directory.infra_id;
        let mut text = self.file.text.clone();
        for stale in self.stale_ids(directory).iter().filter(|stale| stale.contains('-')) {
            // Azure's galleries spell it with underscores.
            let renew = |part: &str| part.replace(stale, own).replace(&stale.replace('-', "_"), &own.replace('-', "_"));
            text = text.split(own.as_str()).map(renew).collect::<Vec<_>>().join(own);
        }
        text
    }

    /// The dotted path of its providerSpec.
    pub fn spec_path(&self) -> &'static str {
        let kind = self.value["kind"].as_str().and_then(Kind::object_named);
        kind.and_then(Kind::provider_spec_path).unwrap_or(paths::MACHINE_PROVIDER_SPEC)
    }

    pub fn provider_spec(&self) -> &Value {
        at(&self.value, self.spec_path())
    }

    /// Infra IDs in the file that are not `own`: in its cluster's name, or shaped and used like one. A word of the user's own config is none.
    pub fn stale_ids(&self, directory: &Directory) -> Vec<String> {
        const BEFORE: [&str; 3] = ["cluster/", "cluster.", "openshiftClusterID="];
        const AFTER: [&str; 16] = [
            "ami",
            "bootstrap",
            "cloud",
            "controlplane",
            "ext",
            "gen2",
            "identity",
            "int",
            "internal",
            "lb",
            "master",
            "node",
            "rg",
            "rhcos",
            "subnet",
            "vnet",
        ];
        let own = directory.infra_id.as_str();
        // Kubernetes draws the suffix from letters that spell no word.
        const ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";
        let prefix = own.trim_end_matches(|c| c != '-');
        let labelled = [
            &self.value["metadata"]["labels"][crate::openshift::machine_api::CLUSTER_LABEL],
            &self.value["spec"]["clusterName"],
        ];
        let text = &self.file.text;
        let shaped = text
            .match_indices(prefix)
            .filter(|(at, _)| !prefix.is_empty() && !text[..*at].ends_with(char::is_alphanumeric))
            .filter_map(|(at, _)| {
                let suffix = text[at + prefix.len()..].split(|c: char| !c.is_ascii_alphanumeric()).next()?;
                let next = text[at + prefix.len() + suffix.len()..]
                    .strip_prefix('-')
                    .and_then(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric()).next());
                let used_as_id = BEFORE.iter().any(|mark| text[..at].ends_with(mark))
                    || next.is_some_and(|word| word == "worker" || AFTER.contains(&word));
                (used_as_id && suffix.len() == 5 && suffix.chars().all(|c| ALPHABET.contains(c)))
                    .then(|| format!("{prefix}{suffix}"))
            });
        let named =
            ["-master-", "-bootstrap"].iter().find_map(|role| self.object_name().rsplit_once(role)).map(|(id, _)| id);
        let named = named.filter(|_| {
            !self.object_name().starts_with(own)
                && self.value["kind"].as_str().is_some_and(|kind| kind.ends_with("Machine"))
        });
        let shaped = shaped.filter(|id| !directory.config.text.contains(id));
        let mut ids: Vec<String> =
            labelled.into_iter().filter_map(Value::as_str).chain(named).map(str::to_owned).chain(shaped).collect();
        ids.retain(|id| id != own && !id.is_empty());
        ids.sort();
        ids.dedup();
        ids
    }
}

/// The value at a dotted path, or null.
pub fn at<'v>(value: &'v Value, path: &str) -> &'v Value {
    FieldPath::from(path).value_in(value)
}

fn consumed_config(holder: &SourceFile) -> Result<SourceFile> {
    for chunk in holder.documents() {
        let document = chunk.parse()?;
        let Some((text, key)) = document
            .root()
            .find("data.install-config")
            .filter(|it| it.kind() == NodeKind::Quoted)
            .and_then(|it| Some((it.text(), it.key()?)))
        else {
            continue;
        };
        let text = edit::apply(text, &superseded_fields(&value_of(text)?))?;
        let (line, column) = key.position();
        let embedding = Embedding { lines_before: line, columns_before: 0, indent: column.min(80) + 1 };
        return Ok(SourceFile::embedded(&holder.name, text, embedding));
    }
    refuse!("{} has no data.install-config", holder.name)
}

/// The installer keeps deprecated fields beside the lists that it made of them. These edits remove them.
fn superseded_fields(config: &Value) -> Vec<Edit> {
    let Some(platform) = platform_named_in(config) else { return Vec::new() };
    let block = FieldPath::from("platform").key(platform.key());
    let converted = on_cloud!(platform, C => <C as Cloud>::Spec::CONVERTED_FIELDS);
    let doubled = converted.iter().filter(|(list, _)| at(block.value_in(config), list).get(0).is_some());
    doubled.map(|(_, deprecated)| Edit::remove(block.clone().join(*deprecated))).collect()
}
