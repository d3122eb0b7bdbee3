//! `shiftvet init`

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::made::{Destination, give_up};
use super::shared::{Shared, file_to_write, parse_cloud, parse_name, policy};
use crate::check::{Status, check_files};
use crate::error::{Result, refuse};
use crate::files::{Allowed, Owner};
use crate::make::install_config::{self, Wishes};
use crate::openshift::Platform;
use crate::openshift::install_config::ssh_key::algorithm_of;
use crate::yaml::credentials::shown_path;
use crate::yaml::{FieldPath, SourceFile, edit};

const EXAMPLES: &str = "\
Examples:
  shiftvet init --cloud aws --region eu-west-1 --name demo --base-domain example.com
  shiftvet init --cloud gcp --region europe-west4 --name demo --base-domain example.com \\
    --set compute.0.replicas=2 --pull-secret pull-secret.txt --out install-config.yaml";

/// Write a checked install-config, with types and zones that the account has
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Init {
    /// aws, azure, gcp or openstack
    #[arg(long, value_parser = parse_cloud)]
    cloud: Platform,
    /// The region to install in
    #[arg(long, value_parser = parse_name)]
    region: String,
    /// The cluster's name
    #[arg(long, value_parser = parse_name)]
    name: String,
    /// The domain below which the cluster gets its own
    #[arg(long, value_name = "DOMAIN", value_parser = parse_name)]
    base_domain: String,
    /// A file with the pull secret. It takes --out, which only its owner may then read
    #[arg(long, value_name = "FILE")]
    pull_secret: Option<PathBuf>,
    /// A file with a public SSH key
    #[arg(long, value_name = "FILE")]
    ssh_key: Option<PathBuf>,
    /// A field, by its path from the top or from `platform.<cloud>`, and its value in YAML; may repeat
    #[arg(long = "set", value_name = "FIELD=VALUE")]
    fields: Vec<String>,
    /// Write the result here instead of to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the file of --out, if there is one
    #[arg(long)]
    force: bool,
}

impl Init {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        let settings = shared.settings()?;
        let context = shared.context(&settings);
        let wishes = self.wishes()?;
        let file = file_to_write(self.out.as_deref());
        let has_password = wishes.fields.iter().any(|(path, _)| path.starts_with("proxy"))
            && self.fields.iter().any(|field| field.contains('@'));
        let is_private = self.pull_secret.is_some() || has_password;
        if is_private && file.is_none() {
            refuse!("a pull secret or a proxy's password is never printed; name a file with --out");
        }
        let destination = Destination { file, allowed: Allowed::Owned(Owner::User), force: self.force, is_private };
        let mut source = shared.fact_source()?;
        let attempt = source.settle(|facts| {
            let draft = install_config::draft(&wishes, &destination.name(), &context, facts);
            Ok(draft.map(|draft| (check_files(std::slice::from_ref(&draft.file), &context, facts), draft)))
        })?;
        match attempt {
            Ok((results, draft)) => {
                let outcome = policy(&settings).for_some_objects().apply(results, &context, &source)?;
                destination.deliver(draft, &outcome, shared)
            }
            Err(obstacle) => give_up(obstacle),
        }
    }

    fn wishes(&self) -> Result<Wishes> {
        let pull_secret = read_secret("--pull-secret", self.pull_secret.as_deref())?;
        let pull_secret = match serde_json::from_str::<Value>(&pull_secret) {
            Ok(parsed) if parsed["auths"].is_object() => parsed.to_string(),
            _ if self.pull_secret.is_none() => pull_secret,
            _ => refuse!("the file of --pull-secret is not JSON with `auths`; download it again"),
        };
        let ssh_key = read_secret("--ssh-key", self.ssh_key.as_deref())?;
        let is_harmless = |line: &str| line.trim().is_empty() || line.starts_with('#') || algorithm_of(line).is_some();
        if !ssh_key.lines().all(is_harmless) {
            refuse!("the file of --ssh-key holds something else than public keys; their file's name ends in .pub");
        }
        Ok(Wishes {
            platform: self.cloud,
            region: self.region.clone(),
            name: self.name.clone(),
            base_domain: self.base_domain.clone(),
            pull_secret,
            ssh_key,
            fields: self.fields.iter().map(|field| parse_field(field)).collect::<Result<_>>()?,
        })
    }
}

/// People paste the secret itself where its file belongs, so an error shows the name only if it looks like one.
fn read_secret(flag: &str, path: Option<&Path>) -> Result<String> {
    let Some(path) = path else { return Ok(String::new()) };
    match SourceFile::read(path) {
        Ok(file) => Ok(file.content().trim().replace("\r\n", "\n")),
        Err(_) => refuse!("cannot read {}, the file of {flag}", shown_path(&path.to_string_lossy())),
    }
}

/// It is not quoted back, since a value may be a secret.
fn parse_field(text: &str) -> Result<(FieldPath, Value)> {
    let Some((field, value)) = text.split_once('=') else { refuse!("--set takes FIELD=VALUE, and one has no `=`") };
    let path = FieldPath::from(field.trim().replace('[', ".").replace(']', ""));
    if path.is_empty() || path.keys().any(|key| key.eq_ignore_ascii_case("pullSecret")) {
        refuse!("--set needs a field, and takes no pull secret; give that with --pull-secret");
    }
    // A word stays as it is typed unless it is plainly a number, a truth value, a list or a mapping.
    let is_yaml = value.starts_with(['[', '{', '"', '\''])
        || ["true", "false"].contains(&value)
        || value.parse::<i64>().is_ok_and(|number| number.to_string() == value);
    if !is_yaml {
        return Ok((path, value.into()));
    }
    match edit::value_of(value) {
        Ok(value) => Ok((path, value)),
        Err(_) => refuse!("the value that --set gives {path} is not valid YAML"),
    }
}
