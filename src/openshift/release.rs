//! OpenShift releases.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u16, pub u16);

impl Release {
    pub const OLDEST: Self = Self(4, 14);
    pub const NEWEST: Self = Self(5, 0);
    const LAST_OF_4: Self = Self(4, 22);

    pub fn is_known(self) -> bool {
        self <= Self::LAST_OF_4 || self == Self::NEWEST
    }

    /// The last row of `table` that this release has reached. The first row also covers what came before it.
    pub fn pick<T: Copy, const N: usize>(self, table: [(Self, T); N]) -> T {
        table.iter().rfind(|(since, _)| *since <= self).unwrap_or(&table[0]).1
    }
}

impl FromStr for Release {
    type Err = String;

    /// Takes `4.20`, and also `v4.20.3` or `4.20.0-rc.1`.
    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.trim_start_matches('v').split(['.', '-']).map(str::parse::<u16>);
        match (parts.next(), parts.next()) {
            (Some(Ok(major)), Some(Ok(minor))) if Self(major, minor) >= Self::OLDEST => Ok(Self(major, minor)),
            (Some(Ok(_)), Some(Ok(_))) => Err(format!("releases before {} are not supported", Self::OLDEST)),
            _ => Err("expected a release such as 4.20".into()),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}
