//! Finds the credentials file, where the installer looks for it. No metadata server is probed.

use std::env;
use std::path::Path;

use serde_json::Value;

use crate::facts::{Access, secret_key};
use crate::openshift::Platform;
use crate::yaml::SourceFile;
use crate::yaml::credentials::remember;

/// Each holds a path, or the JSON itself.
const VARIABLES: [&str; 4] =
    ["GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON"];
const FILES_IN_HOME: [&str; 2] = [".gcp/osServiceAccount.json", ".config/gcloud/application_default_credentials.json"];
const KEY_IN_SECRET: &str = "service_account.json";
const SECRET_MEMBERS: [&str; 3] = ["private_key", "refresh_token", "client_secret"];

/// It has no `Debug`, since it holds a key.
#[derive(Clone)]
pub struct Credentials {
    pub kind: Kind,
    pub file: Value,
}

/// The file's `type`.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    ServiceAccount,
    AuthorizedUser,
    ExternalAccount,
    ImpersonatedServiceAccount,
}

impl Credentials {
    /// The first that loads. As in the installer, one that does not is passed over.
    pub fn find(access: &Access) -> Result<Self, String> {
        if let Some(folder) = &access.secret {
            let text = secret_key(folder, KEY_IN_SECRET);
            let text = text.ok_or_else(|| format!("no credentials: {} has no {KEY_IN_SECRET}", folder.display()))?;
            return Self::parse(&text).map_err(|why| format!("no credentials: {KEY_IN_SECRET} {why}"));
        }
        if let Some(file) = access.logins.get(&Platform::Gcp) {
            return Self::read(Path::new(file)).map_err(|why| format!("no credentials: `gcpCredentials` {why}"));
        }
        let from_variables = VARIABLES.into_iter().filter_map(|name| {
            let setting = env::var(name).ok().filter(|setting| !setting.is_empty())?;
            let is_inline = setting.trim_start().starts_with('{');
            Some((name.to_owned(), if is_inline { Self::parse(&setting) } else { Self::read(Path::new(&setting)) }))
        });
        let from_home = FILES_IN_HOME.into_iter().filter_map(|name| {
            let path = env::home_dir()?.join(name);
            path.exists().then(|| (format!("~/{name}"), Self::read(&path)))
        });
        let mut faults = Vec::new();
        for (source, loaded) in from_variables.chain(from_home) {
            match loaded {
                Ok(credentials) => return Ok(credentials),
                Err(why) => faults.push(format!("{source} {why}; ")),
            }
        }
        Err(format!(
            "no credentials: {}set GOOGLE_APPLICATION_CREDENTIALS to a key file, run `gcloud auth application-default \
             login`, or use --facts",
            faults.concat()
        ))
    }

    /// The path is not told: a variable that should hold one may hold an encoded key.
    fn read(path: &Path) -> Result<Self, String> {
        let source = SourceFile::read(path).map_err(|_| "names no file that can be read")?;
        Self::parse(source.content())
    }

    fn parse(text: &str) -> Result<Self, String> {
        let file: Value = serde_json::from_str(text).map_err(|error| format!("is not JSON (line {})", error.line()))?;
        for holder in [&file, &file["source_credentials"]] {
            SECRET_MEMBERS.into_iter().filter_map(|member| holder[member].as_str()).for_each(remember);
        }
        let kind = file["type"].as_str().and_then(|kind| kind.parse().ok());
        Ok(Self { kind: kind.ok_or("has no `type` of credentials that Google's library knows")?, file })
    }

    /// Empty if the file has no such member.
    pub fn member(&self, name: &str) -> &str {
        self.file[name].as_str().unwrap_or_default()
    }
}
