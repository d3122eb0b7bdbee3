//! The names of rendered files, which are those of the installer.

use crate::files;

pub const MASTER_PREFIX: &str = "99_openshift-cluster-api_master-machines-";
pub const SET_PREFIX: &str = "99_openshift-cluster-api_worker-machineset-";
pub const CONTROL_PLANE_FILE: &str = "99_openshift-machine-api_master-control-plane-machine-set.yaml";
pub const HEALTH_CHECK_PREFIX: &str = "99_shiftvet_machine-health-check-";

/// Whether a file of this name in `openshift/` is one that rendering makes.
pub fn is_rendered_name(name: &str) -> bool {
    let numbered = [MASTER_PREFIX, SET_PREFIX, HEALTH_CHECK_PREFIX].iter().any(|prefix| name.starts_with(prefix));
    name == CONTROL_PLANE_FILE || numbered && (name.ends_with(".yaml") || name.ends_with(".yml"))
}

/// Whether shiftvet once rendered this file under this name, edited since or not. A copy that the user made is not one.
pub fn was_rendered(name: &str, text: &str) -> bool {
    // Output from before stamps opens with the template's own comment.
    let has_own_name = is_numbered_name(name) || name == CONTROL_PLANE_FILE || name.starts_with(HEALTH_CHECK_PREFIX);
    files::is_stamped_as(name, text) || has_own_name && text.starts_with("# Rendered by shiftvet")
}

/// Whether it is the name of a master's or a MachineSet's file, as the installer numbers them.
pub fn is_numbered_name(name: &str) -> bool {
    let number = [MASTER_PREFIX, SET_PREFIX].iter().find_map(|prefix| name.strip_prefix(prefix)?.strip_suffix(".yaml"));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

/// The index is padded to the width of the total.
pub(super) fn numbered(prefix: &str, index: usize, total: usize) -> String {
    format!("{prefix}{index:0width$}.yaml", width = total.to_string().len())
}
