//! Finds and merges clouds.yaml, secure.yaml and clouds-public.yaml as the installer does.
//! Like the installer, it ignores `OS_AUTH_URL`, `OS_PASSWORD` and their kin.

mod file;
mod mapping;
mod respell;
pub mod settings;

use std::env;
use std::path::{Path, PathBuf};

use self::file::{CloudsFile, Wanted};
use self::settings::{Extent, Settings};
use crate::finding::suggest;

const DEFAULT_CLOUD: &str = "openstack";

/// One cloud of clouds.yaml. None of its settings is an empty string.
pub struct CloudEntry {
    #[cfg_attr(not(feature = "openstack"), expect(dead_code))]
    pub name: String,
    pub settings: Settings,
}

impl CloudEntry {
    /// An empty `name` means the installer's default.
    #[cfg(feature = "openstack")]
    pub fn load(name: &str) -> Result<Self, String> {
        Self::find_and_read(name, Extent::Whole)
    }

    fn find_and_read(name: &str, extent: Extent) -> Result<Self, String> {
        let named_file = env::var_os("OS_CLIENT_CONFIG_FILE").map(PathBuf::from).filter(|path| path.is_file());
        let Some(clouds_path) = named_file.or_else(|| find("clouds")) else {
            let places = "$OS_CLIENT_CONFIG_FILE, the working directory, ~/.config/openstack and /etc/openstack";
            return Err(format!("no credentials: there is no clouds.yaml in {places}; add one, or use --facts"));
        };
        let wanted = Wanted { name: or_default(name), extent };
        Self::from_files(wanted, &clouds_path, find("secure").as_deref(), find("clouds-public").as_deref())
    }

    fn from_files(
        wanted: Wanted,
        clouds_path: &Path,
        secure_path: Option<&Path>,
        public_path: Option<&Path>,
    ) -> Result<Self, String> {
        let name = wanted.name;
        let clouds = CloudsFile::read(clouds_path, wanted)?.clouds;
        let secure = match secure_path {
            Some(path) => CloudsFile::read(path, wanted)?.clouds.entry,
            None => None,
        };
        if clouds.entry.is_none() && secure.is_none() {
            let known = suggest::list(&clouds.names);
            return Err(format!(
                "cloud {name:?} is not in {}, which lists {known}; name one in `cloud`, --os-cloud or OS_CLOUD",
                clouds_path.display()
            ));
        }
        let profile = match (clouds.entry.as_ref().and_then(Settings::profile_name), public_path) {
            (Some(profile_name), Some(path)) => {
                CloudsFile::read(path, Wanted { name: profile_name, ..wanted })?.into_profile()
            }
            _ => None,
        };
        let settings = Settings::merged([profile, clouds.entry, secure].into_iter().flatten());
        Ok(Self { name: name.to_owned(), settings })
    }

    /// From openstack-cloud-credentials. Its `cacert` key replaces the path in clouds.yaml, which is a node's.
    #[cfg(feature = "openstack")]
    pub fn from_secret(folder: &Path, name: &str) -> Result<Self, String> {
        let name = or_default(name);
        let path = folder.join("clouds.yaml");
        let file = CloudsFile::read(&path, Wanted { name, extent: Extent::Whole })
            .map_err(|why| format!("no credentials: {why}"))?;
        let Some(written) = file.clouds.entry else {
            return Err(format!("no credentials: cloud {name:?} is not in {}", path.display()));
        };
        let mut settings = Settings::merged([written]);
        if crate::facts::secret_key(folder, "cacert").is_some() {
            settings.cacert = Some(folder.join("cacert").to_string_lossy().into_owned());
        }
        Ok(Self { name: name.to_owned(), settings })
    }
}

/// The region that clouds.yaml gives this cloud, if there is such a file and it gives one.
pub fn configured_region(name: &str) -> Option<String> {
    CloudEntry::find_and_read(name, Extent::Region).ok()?.settings.region_name
}

fn or_default(name: &str) -> &str {
    if name.is_empty() { DEFAULT_CLOUD } else { name }
}

fn find(stem: &str) -> Option<PathBuf> {
    let working_directory = Some(PathBuf::new());
    let user_config = env::home_dir().map(|home| home.join(".config/openstack"));
    let system_config = Some(PathBuf::from("/etc/openstack"));
    for folder in [working_directory, user_config, system_config].into_iter().flatten() {
        for extension in ["yaml", "yml"] {
            let path = folder.join(stem).with_extension(extension);
            if path.is_file() {
                return Some(path);
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cloud `lab`, from the texts of the three files.
    fn load(clouds: impl AsRef<[u8]>, secure: &str, public: &str) -> Result<Settings, String> {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, bytes: &[u8]| {
            let path = folder.path().join(name);
            std::fs::write(&path, bytes).unwrap();
            path
        };
        let clouds = write("clouds.yaml", clouds.as_ref());
        let secure = write("secure.yaml", secure.as_bytes());
        let public = write("clouds-public.yaml", public.as_bytes());
        match CloudEntry::from_files(
            Wanted { name: "lab", extent: Extent::Whole },
            &clouds,
            Some(&secure),
            Some(&public),
        ) {
            Ok(entry) => Ok(entry.settings),
            Err(why) => Err(why.replace(&format!("{}/", folder.path().display()), "")),
        }
    }

    #[test]
    fn secure_yaml_lies_over_clouds_yaml_which_lies_over_the_profile() {
        let settings = load(
            "clouds: {lab: {profile: acme, region_name: own, auth: {username: me, password: old}}}",
            "clouds: {lab: {auth: {password: new}}}",
            "public-clouds: {acme: {region_name: shared, auth: {auth_url: 'https://acme.test'}}}",
        )
        .unwrap();
        assert_eq!(settings.region_name.as_deref(), Some("own"));
        assert_eq!(settings.auth.auth_url.as_deref(), Some("https://acme.test"));
        assert_eq!(settings.auth.username.as_deref(), Some("me"));
        assert_eq!(settings.auth.password.as_deref(), Some("new"));
    }

    #[test]
    fn an_empty_or_null_value_overrides_nothing_and_counts_as_unset() {
        let clouds = "clouds: {lab: {cacert: '', auth: {username: me, password: pw}}}";
        let settings = load(clouds, "clouds: {lab: {auth: {username: '', password: null}}}", "").unwrap();
        assert_eq!(settings.auth.username.as_deref(), Some("me"));
        assert_eq!(settings.auth.password.as_deref(), Some("pw"));
        assert_eq!(settings.cacert, None);
    }

    #[test]
    fn a_profile_may_go_by_its_older_keys() {
        let settings = load("clouds: {lab: {cloud: acme}}", "", "clouds: {acme: {interface: internal}}").unwrap();
        assert_eq!(settings.interface.as_deref(), Some("internal"));
    }

    #[test]
    fn clouds_public_yaml_is_read_only_for_a_profile() {
        assert!(load("clouds: {lab: {region_name: north}}", "", "[broken").is_ok());
        assert!(load("clouds: {lab: {profile: acme}}", "", "[broken").is_err());
    }

    #[test]
    fn a_cloud_may_be_in_secure_yaml_alone() {
        let settings = load("", "clouds: {lab: {region_name: north}}", "").unwrap();
        assert_eq!(settings.region_name.as_deref(), Some("north"));
    }

    #[test]
    fn an_unknown_cloud_is_told_with_those_that_are_listed() {
        let why = load("clouds: {prod: {}, dev: {}}", "", "").err().unwrap();
        assert!(why.starts_with("cloud \"lab\" is not in clouds.yaml, which lists dev and prod;"), "{why}");
    }

    #[test]
    fn utf_16_is_decoded() {
        let text = "\u{feff}clouds:\r\n  lab:\r\n    region_name: nörd\r\n";
        let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(load(bytes, "", "").unwrap().region_name.as_deref(), Some("nörd"));
    }

    #[test]
    fn a_password_in_another_encoding_is_refused_rather_than_sent_damaged() {
        let why = load(b"clouds:\n  lab: {auth: {password: p\xe4ss}}", "", "").err().unwrap();
        assert_eq!(why, "clouds.yaml:2:27: the file is not UTF-8 text; save it as UTF-8");
    }
}
