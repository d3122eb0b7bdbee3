//! The settings of one cloud. Each is the text that was typed, so that a password such as `0123` or `no` survives.
//! They have no `Debug`, since they hold that password.

use serde::de::MapAccess;

use super::mapping::{Mapping, ReadInto, skip_value};

/// How much of an entry is read.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Extent {
    #[default]
    Whole,
    /// A file that is kept where there are no credentials may have anything in their place, such as `[REDACTED]`.
    Region,
}

#[derive(Default)]
pub struct Settings {
    pub extent: Extent,
    pub auth: Auth,
    /// An entry of clouds-public.yaml, which gives defaults.
    pub profile: Option<String>,
    /// The older key for `profile`.
    pub cloud: Option<String>,
    pub auth_type: Option<String>,
    pub region_name: Option<String>,
    pub interface: Option<String>,
    /// The older key for `interface`.
    pub endpoint_type: Option<String>,
    pub verify: Option<String>,
    pub cacert: Option<String>,
    pub cert: Option<String>,
    pub key: Option<String>,
}

#[derive(Default)]
pub struct Auth {
    pub auth_url: Option<String>,
    pub token: Option<String>,
    pub user_id: Option<String>,
    pub username: Option<String>,
    pub password: Option<String>,
    pub application_credential_id: Option<String>,
    pub application_credential_name: Option<String>,
    pub application_credential_secret: Option<String>,
    pub project_id: Option<String>,
    pub project_name: Option<String>,
    /// The older key for `project_id`.
    pub tenant_id: Option<String>,
    /// The older key for `project_name`.
    pub tenant_name: Option<String>,
    pub user_domain_id: Option<String>,
    pub user_domain_name: Option<String>,
    pub project_domain_id: Option<String>,
    pub project_domain_name: Option<String>,
    /// For a user or project that has no domain of its own, like `domain_name`.
    pub domain_id: Option<String>,
    pub domain_name: Option<String>,
    /// The id of the domain when no other is given.
    pub default_domain: Option<String>,
}

/// A key of the file, and the field that takes its value.
type Setting<'a> = (&'static str, &'a mut Option<String>);

impl Settings {
    pub fn to_read(extent: Extent) -> Self {
        Self { extent, ..Self::default() }
    }

    /// A later layer wins, key by key. An empty value counts as none.
    pub fn merged(layers: impl IntoIterator<Item = Self>) -> Self {
        let mut merged = Self::default();
        for mut layer in layers {
            overlay(merged.by_key(), layer.by_key());
            overlay(merged.auth.by_key(), layer.auth.by_key());
        }
        merged
    }

    pub fn profile_name(&self) -> Option<&str> {
        self.profile.as_deref().or(self.cloud.as_deref())
    }

    fn by_key(&mut self) -> [Setting<'_>; 10] {
        [
            ("profile", &mut self.profile),
            ("cloud", &mut self.cloud),
            ("auth_type", &mut self.auth_type),
            ("region_name", &mut self.region_name),
            ("interface", &mut self.interface),
            ("endpoint_type", &mut self.endpoint_type),
            ("verify", &mut self.verify),
            ("cacert", &mut self.cacert),
            ("cert", &mut self.cert),
            ("key", &mut self.key),
        ]
    }
}

impl Auth {
    fn by_key(&mut self) -> [Setting<'_>; 19] {
        [
            ("auth_url", &mut self.auth_url),
            ("token", &mut self.token),
            ("user_id", &mut self.user_id),
            ("username", &mut self.username),
            ("password", &mut self.password),
            ("application_credential_id", &mut self.application_credential_id),
            ("application_credential_name", &mut self.application_credential_name),
            ("application_credential_secret", &mut self.application_credential_secret),
            ("project_id", &mut self.project_id),
            ("project_name", &mut self.project_name),
            ("tenant_id", &mut self.tenant_id),
            ("tenant_name", &mut self.tenant_name),
            ("user_domain_id", &mut self.user_domain_id),
            ("user_domain_name", &mut self.user_domain_name),
            ("project_domain_id", &mut self.project_domain_id),
            ("project_domain_name", &mut self.project_domain_name),
            ("domain_id", &mut self.domain_id),
            ("domain_name", &mut self.domain_name),
            ("default_domain", &mut self.default_domain),
        ]
    }
}

impl Mapping for Settings {
    fn read_value<'de, A: MapAccess<'de>>(&mut self, key: &str, entries: &mut A) -> Result<(), A::Error> {
        if self.extent == Extent::Region && !["region_name", "profile", "cloud"].contains(&key) {
            return skip_value(entries);
        }
        if key == "auth" {
            self.auth = entries.next_value_seed(ReadInto(Auth::default()))?.unwrap_or_default();
            return Ok(());
        }
        read_setting(self.by_key(), key, entries)
    }
}

impl Mapping for Auth {
    fn read_value<'de, A: MapAccess<'de>>(&mut self, key: &str, entries: &mut A) -> Result<(), A::Error> {
        read_setting(self.by_key(), key, entries)
    }
}

fn read_setting<'de, A: MapAccess<'de>, const N: usize>(
    settings: [Setting<'_>; N],
    key: &str,
    entries: &mut A,
) -> Result<(), A::Error> {
    let Some((_, field)) = settings.into_iter().find(|(known, _)| *known == key) else { return skip_value(entries) };
    *field = entries.next_value()?;
    Ok(())
}

fn overlay<const N: usize>(base: [Setting<'_>; N], layer: [Setting<'_>; N]) {
    for ((_, field), (_, value)) in base.into_iter().zip(layer) {
        if value.as_ref().is_some_and(|text| !text.is_empty()) {
            *field = value.take();
        }
    }
}
