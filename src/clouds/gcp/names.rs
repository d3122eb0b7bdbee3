//! How GCP spells and addresses things.

use super::provider_spec::{KmsKey, Tag};
use crate::facts::Scope;
use crate::finding::Reason;
use crate::yaml::Text;

pub fn scope(project: &str, region: &str) -> Scope {
    Scope { name: project.to_owned(), region: region.to_owned(), ..Scope::default() }
}

/// Such a project is served from other hosts than Google's own.
pub fn is_sovereign(project: &str) -> bool {
    project.starts_with("eu0:")
}

/// Insights archives write each character of a project or region as an `x`.
pub fn is_masked(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte == b'x')
}

/// Why no question about this project and region can be put, if that is so.
pub fn out_of_reach(project: &str, region: &str) -> Option<Reason> {
    if is_masked(project) || is_masked(region) {
        Some(Reason::Limitation("the project or region is masked, as in an Insights archive"))
    } else if is_sovereign(project) {
        Some(Reason::Limitation("shiftvet cannot ask Google's sovereign clouds"))
    } else {
        None
    }
}

/// What Compute Engine takes as the name of anything, and as a network tag.
pub fn is_resource_name(name: &str) -> bool {
    name.len() <= 63
        && name.starts_with(|first: char| first.is_ascii_lowercase())
        && !name.ends_with('-')
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// A subnet's name is its own within a region only.
pub fn regional_name(region: &str, name: &str) -> String {
    format!("{region}/{name}")
}

pub fn image_path(project: &str, name: &str) -> String {
    format!("projects/{project}/global/images/{name}")
}

/// `PROJECT/NAME` or `PROJECT/family/FAMILY`, if the machine controller can read `image`. A bare name has no project.
pub fn image_address(image: &str) -> Option<String> {
    if !image.contains('/') {
        return Some(format!("/{image}"));
    }
    let (_, from_project) = image.split_once("projects/")?;
    let (project, name) = from_project.split_once("/global/images/")?;
    let is_whole = !project.is_empty() && !project.contains('/') && !name.trim_start_matches("family/").contains('/');
    is_whole.then(|| format!("{project}/{name}"))
}

/// Its full name in Cloud KMS.
pub fn key_path(project: &str, location: &str, ring: &str, name: &str) -> String {
    format!("projects/{project}/locations/{location}/keyRings/{ring}/cryptoKeys/{name}")
}

impl KmsKey {
    /// Its project is empty where that is the machine's own.
    pub fn path(&self) -> String {
        key_path(&self.project, &self.location, &self.key_ring, &self.name)
    }
}

impl Tag {
    /// `PARENT/KEY/VALUE`, at the field of its value. `None` unless it has all three.
    pub fn namespaced_name(&self) -> Option<Text> {
        let [parent, key, value] = [&self.parent, &self.key, &self.value].map(Text::if_non_empty);
        Some(self.value.with(format!("{}/{}/{}", parent?.value, key?.value, value?.value)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_image_has_one_address() {
        let url = "https://www.googleapis.com/compute/v1/projects/own/global/images/rhcos";
        for image in ["projects/own/global/images/rhcos", url] {
            assert_eq!(image_address(image).as_deref(), Some("own/rhcos"), "{image}");
        }
        assert_eq!(image_address("projects/p/global/images/family/f").as_deref(), Some("p/family/f"));
        for image in ["global/images/rhcos", "projects//global/images/x", "projects/p/global/images/a/b", "p/rhcos"] {
            assert_eq!(image_address(image), None, "{image}");
        }
    }

    #[test]
    fn a_resource_name_cannot_leave_a_filter_or_a_path() {
        assert!(is_resource_name("n2-standard-4"));
        for name in ["", "..", "a/b", "a\" OR name = \"b", "a*", "N2", "2a", "a-", &"a".repeat(64)] {
            assert!(!is_resource_name(name), "{name}");
        }
    }
}
