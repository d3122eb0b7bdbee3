//! Infra IDs of other runs of the installer. Each run draws a new suffix, so a file that is carried over keeps the old one.

use std::collections::BTreeSet;

use super::directory::Directory;
use super::file::InstallFile;
use crate::openshift::machine_api::CLUSTER_LABEL;

/// Kubernetes draws the suffix from letters that spell no word.
const SUFFIX_ALPHABET: &str = "bcdfghjklmnpqrstvwxz2456789";
const SUFFIX_LENGTH: usize = 5;
/// What stands before an infra ID in the tags that mark a cluster's resources.
const TAG_PREFIXES: [&str; 3] = ["cluster/", "cluster.", "openshiftClusterID="];
/// What follows an infra ID in the names of the installer's resources.
const RESOURCE_WORDS: [&str; 17] = [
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
    "worker",
];

impl Directory {
    /// Infra IDs in the file that are not the directory's: given as its cluster's name, or shaped and used like one.
    pub fn stale_ids(&self, file: &InstallFile) -> BTreeSet<String> {
        let mut ids = BTreeSet::new();
        ids.extend(file.label(CLUSTER_LABEL));
        ids.extend(file.spec()["clusterName"].as_str());
        if !file.object_name().starts_with(&self.infra_id) {
            ids.extend(id_in_machine_name(file));
        }
        // A word of the user's own config is none.
        let lookalikes = words_used_as_ids(&file.source.text, &self.infra_id);
        ids.extend(lookalikes.into_iter().filter(|word| !self.config.text.contains(word)));
        ids.into_iter().filter(|id| *id != self.infra_id && !id.is_empty()).map(str::to_owned).collect()
    }

    /// The file's text with the directory's infra ID in place of any stale one.
    pub fn text_with_own_id(&self, file: &InstallFile) -> String {
        let own = self.infra_id.as_str();
        let mut text = file.source.text.clone();
        // Without a hyphen it may be any word.
        for stale in self.stale_ids(file).iter().filter(|stale| stale.contains('-')) {
            // Azure's galleries spell it with underscores.
            let renew = |part: &str| part.replace(stale, own).replace(&stale.replace('-', "_"), &own.replace('-', "_"));
            // A stale ID may be a part of the right one, which must stay whole.
            let parts: Vec<String> = text.split(own).map(renew).collect();
            text = parts.join(own);
        }
        text
    }
}

/// What stands before the role in the name of a control-plane machine, of the Machine API or of Cluster API.
fn id_in_machine_name(file: &InstallFile) -> Option<&str> {
    if !file.kind_name()?.ends_with("Machine") {
        return None;
    }
    let name = file.object_name();
    let (id, _) = name.rsplit_once("-master-").or(name.rsplit_once("-bootstrap"))?;
    Some(id)
}

/// Words that differ from `infra_id` in their suffix at most, and stand where the installer puts an infra ID.
fn words_used_as_ids<'t>(text: &'t str, infra_id: &str) -> BTreeSet<&'t str> {
    let mut words = BTreeSet::new();
    let cluster_prefix = infra_id.trim_end_matches(|c| c != '-');
    if cluster_prefix.is_empty() {
        return words;
    }
    for (start, _) in text.match_indices(cluster_prefix) {
        let suffix = first_word(&text[start + cluster_prefix.len()..]);
        let end = start + cluster_prefix.len() + suffix.len();
        let before = &text[..start];
        let is_shaped_as_id = !before.ends_with(char::is_alphanumeric)
            && suffix.len() == SUFFIX_LENGTH
            && suffix.chars().all(|c| SUFFIX_ALPHABET.contains(c));
        let is_in_tag = TAG_PREFIXES.iter().any(|prefix| before.ends_with(prefix));
        let is_in_name = text[end..].strip_prefix('-').is_some_and(|rest| RESOURCE_WORDS.contains(&first_word(rest)));
        if is_shaped_as_id && (is_in_tag || is_in_name) {
            words.insert(&text[start..end]);
        }
    }
    words
}

fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::super::file::Folder;
    use super::*;

    fn directory(text: &str) -> Directory {
        Directory::in_memory(&[(Folder::Openshift, "a.yaml", text)])
    }

    fn stale_ids(text: &str) -> Vec<String> {
        let directory = directory(text);
        directory.stale_ids(&directory.files[0]).into_iter().collect()
    }

    #[test]
    fn an_id_is_known_by_its_shape_and_its_use() {
        assert_eq!(stale_ids("a: demo-zzzzz-vnet\nb: kubernetes.io/cluster/demo-xxxxx"), ["demo-xxxxx", "demo-zzzzz"]);
        for other in ["demo-b2c4d-vnet", "demo-https", "demo-north-vnet", "demo-zzzz-vnet", "mydemo-zzzzz-vnet"] {
            assert_eq!(stale_ids(&format!("a: {other}")), [""; 0], "{other}");
        }
    }

    #[test]
    fn a_cluster_name_is_an_id_whatever_its_shape() {
        assert_eq!(stale_ids("spec: {clusterName: other}"), ["other"]);
        assert_eq!(stale_ids("kind: AWSMachine\nmetadata: {name: old-bootstrap}"), ["old"]);
        assert_eq!(stale_ids("kind: MachineSet\nmetadata: {name: old-master-0}"), [""; 0]);
    }

    #[test]
    fn a_name_from_the_users_config_is_no_id() {
        let mut directory = directory("vnet: demo-zzzzz-vnet");
        directory.config.text = "virtualNetwork: demo-zzzzz-vnet".into();
        assert!(directory.stale_ids(&directory.files[0]).is_empty());
    }

    #[test]
    fn renewing_covers_underscores_and_leaves_the_right_id_whole() {
        let renewed = |text: &str| {
            let directory = directory(text);
            directory.text_with_own_id(&directory.files[0])
        };
        assert_eq!(renewed("a: [demo-zzzzz-rg, gallery_demo_zzzzz]"), "a: [demo-b2c4d-rg, gallery_demo_b2c4d]");
        assert_eq!(
            renewed("spec: {clusterName: demo-b2, a: demo-b2c4d}"),
            "spec: {clusterName: demo-b2c4d, a: demo-b2c4d}"
        );
    }
}
