//! The copy of install-config that the installer gets to consume.

use serde_json::json;

use super::CONFIG_FILE;
use crate::check::Verified;
use crate::error::Result;
use crate::files;
use crate::openshift::Role;
use crate::yaml::edit::{self, Edit, value_of};
use crate::yaml::{SourceFile, member};

const HEADER: &str =
    "# Written by `shiftvet prepare`, for the installer to consume. Edit your own file, not this copy.";

/// The config with the zones and types that it left open written in, and all else kept.
pub fn pinned_copy(config: &SourceFile, verified: Verified) -> Result<String> {
    let plan = verified.plan()?;
    let mut value = value_of(&config.text)?;
    for choice in &plan.choices {
        let pools = member(&value, "compute").as_array().map_or(&[][..], Vec::as_slice);
        let own = pools.iter().position(|pool| member(pool, "name") == choice.role.name()).unwrap_or(pools.len());
        let (pool, is_new) = match choice.role {
            Role::Master | Role::Bootstrap => ("controlPlane".to_owned(), member(&value, "controlPlane").is_null()),
            Role::Worker | Role::Edge => (format!("compute.{own}"), own == pools.len()),
        };
        let platform = format!("{pool}.platform.{}", plan.platform.key());
        let edits = [
            is_new.then(|| Edit::set(format!("{pool}.name"), choice.role.name())),
            choice.size.as_ref().map(|size| Edit::set(format!("{platform}.type"), size.as_str())),
            choice.zones.as_ref().map(|zones| Edit::set(format!("{platform}.zones"), json!(zones))),
        ];
        edits.iter().flatten().for_each(|edit| edit.apply_to(&mut value));
    }
    // Pools that share an anchor cannot be told apart in place; written out, they mean the same without the comments.
    let text = edit::rewrite_or_reformat(config.content(), &value)?;
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Ok(files::stamped(CONFIG_FILE, &format!("{HEADER}{line_end}{text}")))
}
