//! The zones of a pool that leaves them to the installer.

use super::{MachineType, PoolChoices};
use crate::yaml::{List, Text};

pub struct DefaultZones<'z> {
    /// The zones to use. If none is open to the type, they are all here, and the type is reported later.
    pub usable: Vec<&'z str>,
    /// The zones that the installer could choose, and in which the type cannot be had.
    pub failing: Vec<&'z str>,
}

impl<'z> DefaultZones<'z> {
    /// `candidates` are the installer's, in its order. `chosen` is what it has made of them in an install directory.
    pub fn new(
        candidates: Vec<&'z str>,
        machine_type: Option<&impl MachineType>,
        chosen: Option<&PoolChoices>,
    ) -> Self {
        let is_open = |zone: &&str| machine_type.is_some_and(|machine_type| machine_type.is_open_in(zone));
        let (mut usable, mut failing): (Vec<&str>, Vec<&str>) = candidates.into_iter().partition(is_open);
        if usable.is_empty() {
            usable = std::mem::take(&mut failing);
        }
        if let Some(chosen) = chosen {
            let position = |zone: &str| chosen.zones.iter().position(|earlier| earlier == zone);
            usable.sort_by_key(|zone| position(zone).or(position("")).unwrap_or(usize::MAX));
            // It was lucky, and will not choose again.
            if failing.iter().all(|zone| position(zone).is_none()) {
                failing.clear();
            }
        }
        Self { usable, failing }
    }

    /// Findings about them point at `zones`, the field that the pool left out.
    pub fn as_fields(&self, zones: &List<String>) -> Vec<Text> {
        self.usable.iter().map(|zone| zones.with_default(*zone)).collect()
    }
}

/// A type and a zone do not go together. Returns the one to edit, then the other.
pub fn blame<'t>(machine_type: &'t Text, zone: &'t Text, other_zone_would_do: bool) -> (&'t Text, &'t Text) {
    if machine_type.is_written() && !other_zone_would_do { (machine_type, zone) } else { (zone, machine_type) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::openshift::Dimensions;
    use crate::openshift::install_config::Architecture;

    struct OpenIn(&'static str);

    impl MachineType for OpenIn {
        fn gpus(&self) -> Option<crate::provider::Gpus> {
            None
        }

        fn dimensions(&self) -> Option<Dimensions> {
            None
        }

        fn runs(&self, _: Architecture) -> Option<bool> {
            None
        }

        fn is_open_in(&self, zone: &str) -> bool {
            self.0.contains(zone)
        }
    }

    /// The usable and the failing zones of a, b and c.
    fn zones(open: &'static str, chosen: Option<&[&str]>) -> [String; 2] {
        let chosen = chosen.map(|zones| PoolChoices {
            zones: zones.iter().map(|zone| zone.to_string()).collect(),
            ..PoolChoices::default()
        });
        let zones = DefaultZones::new(vec!["a", "b", "c"], Some(&OpenIn(open)), chosen.as_ref());
        [zones.usable.concat(), zones.failing.concat()]
    }

    #[test]
    fn a_closed_zone_is_left_out_unless_all_are_closed() {
        assert_eq!(zones("ac", None), ["ac", "b"]);
        assert_eq!(zones("", None), ["abc", ""]);
    }

    #[test]
    fn the_installers_order_is_kept_and_a_gap_is_filled() {
        assert_eq!(zones("abc", Some(&["c", "", "a"])), ["cba", ""]);
    }

    #[test]
    fn a_closed_zone_fails_only_if_the_installer_has_chosen_it() {
        assert_eq!(zones("ac", Some(&["c", "a"])), ["ca", ""]);
        assert_eq!(zones("ac", Some(&["c", "b"])), ["ca", "b"]);
    }
}
