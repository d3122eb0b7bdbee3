//! OpenShift releases.

use std::fmt;
use std::str::FromStr;

/// The major and the minor version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u16, pub u16);

impl Release {
    pub const OLDEST: Self = Self(4, 14);
    pub const NEWEST: Self = Self(5, 0);
    const LAST_OF_4: Self = Self(4, 22);

    /// Oldest first.
    pub fn all_known() -> impl Iterator<Item = Self> {
        (Self::OLDEST.1..=Self::LAST_OF_4.1).map(|minor| Self(4, minor)).chain([Self::NEWEST])
    }

    pub fn is_known(self) -> bool {
        self <= Self::LAST_OF_4 || self == Self::NEWEST
    }

    /// The last row of `table` that this release has reached. The first row also covers what came before it.
    pub fn pick<T: Copy, const N: usize>(self, table: [(Self, T); N]) -> T {
        let (_, value) = table.iter().rfind(|(since, _)| *since <= self).unwrap_or(&table[0]);
        *value
    }
}

/// The releases in which something holds, both ends included.
#[derive(Clone, Copy)]
pub struct Releases {
    pub first: Release,
    pub last: Release,
}

impl Releases {
    const FUTURE: Release = Release(u16::MAX, u16::MAX);
    pub const ALL: Self = Self::since(Release::OLDEST);
    pub const NONE: Self = Self::between(Self::FUTURE, Release::OLDEST);

    pub const fn since(first: Release) -> Self {
        Self::between(first, Self::FUTURE)
    }

    pub const fn up_to(last: Release) -> Self {
        Self::between(Release::OLDEST, last)
    }

    pub const fn only(release: Release) -> Self {
        Self::between(release, release)
    }

    pub const fn between(first: Release, last: Release) -> Self {
        Self { first, last }
    }

    pub fn contains(self, release: Release) -> bool {
        (self.first..=self.last).contains(&release)
    }
}

impl FromStr for Release {
    type Err = String;

    /// Takes `4.20`, and also `v4.20.3` or `4.20.0-rc.1`.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.trim_start_matches('v').split(['.', '-']).map(str::parse::<u16>);
        let (Some(Ok(major)), Some(Ok(minor))) = (parts.next(), parts.next()) else {
            return Err("expected a release such as 4.20".into());
        };
        let release = Self(major, minor);
        if release < Self::OLDEST {
            return Err(format!("releases before {} are not supported", Self::OLDEST));
        }
        Ok(release)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_a_patch_level_and_a_candidate_are_passed_over() {
        for text in ["4.20", "v4.20.3", "4.20.0-rc.1", "4.20-ec"] {
            assert_eq!(text.parse(), Ok(Release(4, 20)));
        }
    }

    #[test]
    fn an_old_release_is_told_from_text_that_is_none() {
        assert_eq!("4.9".parse::<Release>().unwrap_err(), "releases before 4.14 are not supported");
        for text in ["", "4", "latest", "4.x", "4.99999"] {
            assert_eq!(text.parse::<Release>().unwrap_err(), "expected a release such as 4.20");
        }
    }

    #[test]
    fn a_table_gives_the_last_row_reached() {
        let table = [(Release(4, 15), 'a'), (Release(4, 18), 'b')];
        let releases = [Release(4, 14), Release(4, 17), Release(4, 18), Release(5, 0)];
        assert_eq!(releases.map(|release| release.pick(table)), ['a', 'a', 'b', 'b']);
    }

    #[test]
    fn the_gap_between_major_versions_is_not_known() {
        assert_eq!([Release(4, 22), Release(4, 23), Release(5, 0)].map(Release::is_known), [true, false, true]);
    }
}
