//! What is particular to a cloud in the files that `openshift-install create manifests` writes. They are edited as plain
//! values, since they have keys that shiftvet does not know and must keep.

use serde_json::Value;

use super::ProviderSpec;
use crate::facts::Accounts;
use crate::openshift::Release;

pub trait InstallerFiles: ProviderSpec {
    /// Lists below `platform.<cloud>`, each with a deprecated field that the installer makes it from and then keeps.
    const CONVERTED_FIELDS: &'static [(&'static str, &'static str)] = &[];
    /// Whether `prepare` writes the type into a pool that has none. Not where that would change another default.
    const PINS_DEFAULT_TYPE: bool = true;
    /// Values in which the bootstrap differs from the masters by design: each path in its spec, and in a providerSpec.
    const BOOTSTRAPS_OWN: &'static [(&'static str, &'static str)] = &[];

    /// The values that a Cluster API machine with the spec `own` shares with the providerSpec.
    fn field_mappings(own: &Value, spec: &Value) -> Vec<FieldMapping>;

    /// Further values of the Cluster API machine that follow from the providerSpec: each path, and its right value.
    /// `text` is the machine's file.
    fn references(_machine: &Value, _text: &str, _spec: &Value) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// Where a Cluster API machine names no zone, puts into `spec` the one that it will be in. Returns whence that is.
    fn derive_zone(_spec: &mut Value, _accounts: &Accounts<Self::Facts>) -> Option<FieldMapping> {
        None
    }

    /// The boot image in the spec of a Cluster API machine, if it is spelt as in a providerSpec.
    fn boot_image(_own: &Value) -> Value {
        Value::Null
    }

    /// The zone that a MachineSet's name ends in. `suffix` is what follows `-worker-`.
    fn zone_in_set_name(suffix: &str, _spec: &Value) -> String {
        suffix.to_owned()
    }

    /// Whether the suffix is like those of the sets for default zones.
    fn is_like_a_default_zone(_suffix: &str, _spec: &Value) -> bool {
        false
    }

    /// Whether the installer could have ended the name of the MachineSet with this providerSpec so.
    fn is_generated_suffix(suffix: &str, spec: &Value) -> bool {
        Self::zone_in_set_name(suffix, spec).bytes().all(|byte| byte.is_ascii_digit())
    }

    /// The newest release that could have written a directory, where its files show that it is an old one.
    fn old_release(_has_cluster_api: bool, _any_file_has: &dyn Fn(&str) -> bool) -> Option<Release> {
        None
    }
}

/// One value that a Cluster API machine shares with its providerSpec. Paths are dotted.
pub struct FieldMapping {
    /// Below `spec` of the infrastructure machine, or of its paired `Machine`.
    pub own: String,
    pub is_in_machine_file: bool,
    pub provider_spec: String,
    /// Where the two spell the value differently.
    pub translation: Option<Translation>,
}

/// Each side's value, in the spelling of the other.
pub struct Translation {
    pub for_machine: Value,
    pub for_provider_spec: Value,
}

impl FieldMapping {
    pub fn new(own: impl Into<String>, provider_spec: impl Into<String>) -> Self {
        Self { own: own.into(), is_in_machine_file: false, provider_spec: provider_spec.into(), translation: None }
    }
}

/// Whether a suffix is the region and one more character.
pub fn is_region_and_one_more(suffix: &str, region: &Value) -> bool {
    region.as_str().and_then(|region| suffix.strip_prefix(region)).is_some_and(|rest| rest.len() == 1)
}

/// Indexes into either of two lists.
pub fn indexes(a: &Value, b: &Value) -> std::ops::Range<usize> {
    0..[a, b].map(|list| list.as_array().map_or(0, Vec::len)).into_iter().max().unwrap_or(0)
}
