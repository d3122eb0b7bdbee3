//! The few files of a must-gather that an audit reads. The whole runs to gigabytes, and not all of it is valid YAML.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::error::{Result, refuse};
use crate::files::read_input;

/// Below the folder of one image, or of `oc adm inspect`. `{}` is the namespace.
const PLACES: [&str; 9] = [
    "cluster-scoped-resources/config.openshift.io/infrastructures",
    "cluster-scoped-resources/config.openshift.io/infrastructures.yaml",
    "cluster-scoped-resources/config.openshift.io/clusterversions",
    "cluster-scoped-resources/config.openshift.io/clusterversions.yaml",
    "namespaces/{}/machine.openshift.io",
    "namespaces/{}/autoscaling.openshift.io",
    "namespaces/{}/core/events.yaml",
    "cluster-scoped-resources/autoscaling.openshift.io",
    "cluster-scoped-resources/certificates.k8s.io",
];

const DEEPEST_IMAGE: usize = 3;

pub struct MustGather {
    pub files: Vec<PathBuf>,
    /// `None` if it does not say.
    pub taken: Option<Timestamp>,
}

impl MustGather {
    /// `folder` is that of one image, or a little above it, as an archive unpacks. `None` if there is none.
    pub fn at(folder: &Path, namespace: &str) -> Result<Option<Self>> {
        let images = images_in(folder, DEEPEST_IMAGE);
        if images.iter().any(|image| image.parent() != images.first().and_then(|first| first.parent())) {
            refuse!("{} holds several must-gathers; name one", folder.display());
        }
        // The images of plug-ins repeat objects.
        let mut by_place = BTreeMap::new();
        for image in &images {
            for file in PLACES.iter().flat_map(|place| yaml_files(&image.join(place.replace("{}", namespace)), 2)) {
                by_place.entry(file.strip_prefix(image).unwrap_or(&file).to_owned()).or_insert(file);
            }
        }
        let taken = images.iter().flat_map(|image| image.ancestors().take(2)).filter_map(last_time_in).max();
        Ok((!images.is_empty()).then(|| Self { files: by_place.into_values().collect(), taken }))
    }
}

fn images_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let has = |name: &str| folder.join(name).exists();
    match depth.checked_sub(1) {
        _ if has("namespaces") && (has("timestamp") || has("cluster-scoped-resources")) => vec![folder.to_owned()],
        Some(below) => entries(folder).iter().flat_map(|entry| images_in(entry, below)).collect(),
        None => Vec::new(),
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn yaml_files(path: &Path, depth: usize) -> Vec<PathBuf> {
    match depth.checked_sub(1) {
        Some(below) if path.is_dir() => entries(path).iter().flat_map(|entry| yaml_files(entry, below)).collect(),
        _ if path.is_file() && path.extension().is_some_and(|ending| ending == "yaml") => vec![path.to_owned()],
        _ => Vec::new(),
    }
}

fn last_time_in(folder: &Path) -> Option<Timestamp> {
    String::from_utf8_lossy(&read_input(folder.join("timestamp")).ok()?).lines().filter_map(go_time).max()
}

/// As in `2026-03-02 09:15:04.333504123 +0000 UTC m=+0.18`.
fn go_time(line: &str) -> Option<Timestamp> {
    let mut words = line.split_whitespace();
    format!("{}T{}{}", words.next()?, words.next()?, words.next()?).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_read_with_its_offset() {
        let time = go_time("2026-03-02 10:15:04.333504123 +0100 CET m=+0.18").unwrap();
        assert_eq!(time.to_string(), "2026-03-02T09:15:04.333504123Z");
        assert_eq!(go_time("soon"), None);
    }
}
