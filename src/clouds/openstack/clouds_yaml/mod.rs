//! Finds and merges clouds.yaml, secure.yaml and clouds-public.yaml as the installer does.
//! Like the installer, it ignores `OS_AUTH_URL`, `OS_PASSWORD` and their kin.

use std::env;
use std::path::PathBuf;

use serde_json::Value;

use crate::error::Error;
use crate::finding::suggest;
use crate::yaml::{Node, NodeKind, SourceFile};

/// One cloud's settings. It has no `Debug`, since it holds a password.
pub struct CloudEntry {
    #[cfg_attr(not(feature = "openstack"), expect(dead_code))]
    pub name: String,
    settings: Value,
}

impl CloudEntry {
    /// An empty `name` means the installer's default.
    pub fn load(name: &str) -> Result<Self, String> {
        let chosen = env::var_os("OS_CLIENT_CONFIG_FILE").map(PathBuf::from).filter(|path| path.is_file());
        let Some(path) = chosen.or_else(|| find("clouds")) else {
            let places = "$OS_CLIENT_CONFIG_FILE, the working directory, ~/.config/openstack and /etc/openstack";
            return Err(format!("no credentials: there is no clouds.yaml in {places}; add one, or use --facts"));
        };
        let (clouds, secure) = (read(Some(&path))?, read(find("secure").as_ref())?);
        let name = if name.is_empty() { "openstack" } else { name };
        if clouds["clouds"][name].is_null() && secure["clouds"][name].is_null() {
            let known = clouds["clouds"].as_object().into_iter().flat_map(|clouds| clouds.keys());
            let (path, known) = (path.display(), suggest::list(known));
            return Err(format!(
                "cloud {name:?} is not in {path}, which lists {known}; name one in `cloud`, --os-cloud or OS_CLOUD"
            ));
        }
        let own = &clouds["clouds"][name];
        let mut settings = match own["profile"].as_str().or(own["cloud"].as_str()) {
            Some(profile) => {
                let public = read(find("clouds-public").as_ref())?;
                public.get("public-clouds").unwrap_or(&public["clouds"])[profile].clone()
            }
            None => Value::Null,
        };
        overlay(&mut settings, own);
        overlay(&mut settings, &secure["clouds"][name]);
        Ok(Self { name: name.to_owned(), settings })
    }

    /// From openstack-cloud-credentials. Its `cacert` key replaces the path in clouds.yaml, which is a node's.
    #[cfg(feature = "openstack")]
    pub fn from_secret(folder: &std::path::Path, name: &str) -> Result<Self, String> {
        let (path, authority) = (folder.join("clouds.yaml"), folder.join("cacert"));
        let name = if name.is_empty() { "openstack" } else { name };
        let mut settings = read(Some(&path)).map_err(|why| format!("no credentials: {why}"))?["clouds"][name].clone();
        if !settings.is_object() {
            return Err(format!("no credentials: cloud {name:?} is not in {}", path.display()));
        }
        if crate::facts::secret_key(folder, "cacert").is_some() {
            settings["cacert"] = authority.to_string_lossy().into();
        }
        Ok(Self { name: name.to_owned(), settings })
    }

    /// A setting that is not empty, by a path such as `/auth/username`.
    pub fn get(&self, pointer: &str) -> Option<&str> {
        self.settings.pointer(pointer)?.as_str().filter(|text| !text.is_empty())
    }
}

/// The region that clouds.yaml gives this cloud, if there is such a file and it gives one.
pub fn configured_region(name: &str) -> Option<String> {
    CloudEntry::load(name).ok()?.get("/region_name").map(str::to_owned)
}

fn find(stem: &str) -> Option<PathBuf> {
    let folders = [
        Some(PathBuf::new()),
        env::home_dir().map(|home| home.join(".config/openstack")),
        Some("/etc/openstack".into()),
    ];
    let paths = folders
        .into_iter()
        .flatten()
        .flat_map(|folder| ["yaml", "yml"].map(|end| folder.join(stem).with_extension(end)));
    paths.into_iter().find(|path| path.is_file())
}

fn read(path: Option<&PathBuf>) -> Result<Value, String> {
    let Some(path) = path else { return Ok(Value::Null) };
    let file = SourceFile::read(path).map_err(|error| error.to_string())?;
    for chunk in file.documents() {
        let document = chunk.parse().map_err(|error| Error::from(error).to_string())?;
        if !document.root().is_null() {
            return Ok(as_written(document.root()));
        }
    }
    Ok(Value::Null)
}

/// Every scalar stays the text that was typed, so that a password such as `0123` or `no` survives.
fn as_written(node: Node) -> Value {
    match node.kind() {
        NodeKind::Mapping => node.entries().map(|(key, value)| (key.text(), as_written(value))).collect(),
        _ if node.is_null() => Value::Null,
        _ => node.text().into(),
    }
}

fn overlay(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.iter().for_each(|(key, value)| overlay(base.entry(key).or_insert(Value::Null), value));
        }
        (base, over) if !over.is_null() && over != "" => *base = over.clone(),
        _ => {}
    }
}
