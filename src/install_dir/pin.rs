//! The copy of install-config that the installer gets to consume.

use serde_json::{Value, json};

use super::CONFIG_FILE;
use crate::check::Verified;
use crate::error::Result;
use crate::files;
use crate::openshift::{Platform, Role};
use crate::yaml::edit::{self, Edit, value_of};
use crate::yaml::{FieldPath, SourceFile, member};

const HEADER: &str =
    "# Written by `shiftvet prepare`, for the installer to consume. Edit your own file, not this copy.";

/// The config with the zones and types that it left open written in, and all else kept.
pub fn pinned_copy(config: &SourceFile, verified: Verified) -> Result<String> {
    let plan = verified.plan()?;
    let mut value = value_of(&config.text)?;
    for choice in &plan.choices {
        let block = pool_block(&mut value, choice.role, plan.platform);
        if let Some(size) = &choice.size {
            Edit::set(block.clone().key("type"), size.as_str()).apply_to(&mut value);
        }
        if let Some(zones) = &choice.zones {
            Edit::set(block.key("zones"), json!(zones)).apply_to(&mut value);
        }
    }
    // Pools that share an anchor cannot be told apart in place; written out, they mean the same without the comments.
    let text = edit::rewrite_or_reformat(config.content(), &value)?;
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Ok(files::stamped(CONFIG_FILE, &format!("{HEADER}{line_end}{text}")))
}

/// The path of the cloud's block in the pool of this role. A config that lacks the pool gets one.
pub fn pool_block(config: &mut Value, role: Role, platform: Platform) -> FieldPath {
    let (pool, exists) = match role {
        Role::Master | Role::Bootstrap => (FieldPath::from("controlPlane"), !member(config, "controlPlane").is_null()),
        Role::Worker | Role::Edge => {
            let pools = member(config, "compute").as_array().map_or(&[][..], Vec::as_slice);
            let position = pools.iter().position(|pool| member(pool, "name") == role.name());
            (FieldPath::from("compute").index(position.unwrap_or(pools.len())), position.is_some())
        }
    };
    if !exists {
        Edit::set(pool.clone().key("name"), role.name()).apply_to(config);
    }
    pool.key("platform").key(platform.key())
}
