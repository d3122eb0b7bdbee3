//! What the name of a release image says about the release.

use crate::openshift::Release;
use crate::openshift::install_config::Architecture;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReleaseImage {
    /// It may be older than any that shiftvet knows.
    pub release: Release,
    /// `None` for a multi-architecture release, or if the name does not say.
    pub architecture: Option<Architecture>,
}

impl ReleaseImage {
    /// From the tag of `registry/ocp-release:4.18.20-x86_64`. A digest names none.
    pub fn of_image(image: &str) -> Option<Self> {
        let name = image.split('@').next()?.rsplit('/').next()?;
        Self::named_in(name.split_once(':')?.1)
    }

    /// From text such as `img4.18.20-multi-appsub` or `openshift-v4.6.0`.
    pub fn named_in(text: &str) -> Option<Self> {
        let release = text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(|number| {
            let mut parts = number.trim_start_matches('.').split('.').map(str::parse::<u16>);
            Some(Release(parts.next()?.ok().filter(|major| (4..=9).contains(major))?, parts.next()?.ok()?))
        })?;
        // An object's name cannot have an underscore.
        let architecture = text.replace("x86-64", "x86_64").split('-').find_map(Architecture::parse);
        Some(Self { release, architecture })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_or_a_name_gives_the_release() {
        let of_image = |image| ReleaseImage::of_image(image).map(|image| (image.release, image.architecture));
        assert_eq!(
            of_image("r.example.com:5000/ocp-release:4.19.7-aarch64"),
            Some((Release(4, 19), Some(Architecture::Arm64)))
        );
        assert_eq!(of_image("r.example.com/ocp-release:4.21.0-rc.1-multi"), Some((Release(4, 21), None)));
        assert_eq!(of_image("10.4.5.6:5000/ocp-release@sha256:45"), None);
        let named = ReleaseImage::named_in("ocp-release-4.18.20-x86-64-for-4.18.0-0-to-4.19.0-0").unwrap();
        assert_eq!((named.release, named.architecture), (Release(4, 18), Some(Architecture::Amd64)));
        assert_eq!(ReleaseImage::named_in("approved-2026.1"), None);
    }
}
