//! What a machine needs of its type on every cloud, and which types would do.

use super::{MachineRequest, MachineType, Offerings};
use crate::finding::{Draft, Report, suggest};
use crate::openshift::install_config::Architecture;
use crate::openshift::{Dimensions, Role};
use crate::yaml::Text;

const MOST_SUGGESTED: usize = 3;

/// Completes "flavor X …", if the type is known to be too small for the role.
pub fn below_minimum<T: MachineType>(role: Role, machine_type: &T) -> Option<String> {
    let has = machine_type.dimensions()?;
    let needs = T::minimum(role);
    if has.meets(needs) {
        return None;
    }
    let who = if role.is_control_plane() { "control-plane" } else { "worker" };
    Some(format!(
        "has {} vCPUs and {} GiB of memory; a {who} machine needs {} and {} GiB",
        has.vcpus,
        has.memory_gib(),
        needs.vcpus,
        needs.memory_gib()
    ))
}

/// Reports a type that is too small for the role. The cloud adds its help to the finding.
pub fn check_minimum<'r, F: Offerings>(
    role: Role,
    name: &Text,
    machine_type: &F::MachineType,
    report: &'r mut Report,
) -> Option<&'r mut Draft> {
    let reason = below_minimum(role, machine_type)?;
    Some(report.add(F::TYPE_TOO_SMALL, name, format!("{} {name} {reason}", F::TYPE_NOUN)))
}

/// Gives the finding about a type that does not exist its fix, if two letters have merely changed places.
pub fn mend_swap<F: Offerings>(name: &str, facts: &F, not_found: &mut Draft) {
    let known = facts.machine_types().unwrap_or_default();
    if let Some(meant) = suggest::unswapped(name, known.iter().map(|(name, _)| *name)) {
        not_found.fix(meant);
    }
}

/// What another type would need, to take the place of a machine's own.
pub struct Needs<'a> {
    pub role: Role,
    pub architecture: Option<Architecture>,
    /// The pool's zones that exist.
    pub zones: Vec<&'a str>,
    /// `None` if either will do.
    pub has_gpu: Option<bool>,
}

impl<'a> Needs<'a> {
    /// `counts` says which of the pool's zones a type has to be open in.
    pub fn of<S>(machine: &MachineRequest<'a, S>, counts: impl Fn(&Text) -> bool) -> Self {
        let zones = machine.pool_zones.iter().filter(|zone| counts(zone)).map(|zone| zone.as_str()).collect();
        Self { role: machine.role, architecture: None, zones, has_gpu: None }
    }

    /// Keeps what makes the machine's own type special: its GPU, or the lack of one, and its architecture.
    pub fn like<T: MachineType>(self, own: Option<&T>) -> Self {
        let architecture = self.architecture.or(own.and_then(T::architecture));
        Self { architecture, has_gpu: own.and_then(T::has_gpu), ..self }
    }

    pub fn are_met_by<T: MachineType>(&self, machine_type: &T) -> bool {
        machine_type.dimensions().is_some_and(|has| has.meets(T::minimum(self.role)))
            && self.architecture.is_none_or(|wanted| machine_type.runs(wanted) != Some(false))
            && self.has_gpu.zip(machine_type.has_gpu()).is_none_or(|(wanted, has)| wanted == has)
            && self.zones.iter().all(|zone| machine_type.is_open_in(zone))
    }

    /// The types that meet these needs and the cloud's `own_needs`. Empty if the types are not known.
    pub fn types_that_fit<'f, F: Offerings>(
        &self,
        facts: &'f F,
        own_needs: impl Fn(&F::MachineType) -> bool,
    ) -> Vec<(&'f str, &'f F::MachineType)> {
        let mut types = facts.machine_types().unwrap_or_default();
        types.retain(|(_, machine_type)| self.are_met_by(*machine_type) && own_needs(machine_type));
        types
    }
}

/// The few `types` that are nearest to the one `asked` for. Where that has `dimensions`, they decide among the types
/// of one `family`, and before the spelling does.
pub fn nearest<'f, T: MachineType>(
    mut types: Vec<(&'f str, &T)>,
    asked: &str,
    dimensions: Option<Dimensions>,
    family: fn(&str) -> &str,
) -> Vec<&'f str> {
    types.sort_by_cached_key(|&(name, machine_type)| {
        let by_size = dimensions.zip(machine_type.dimensions()).map(|(wanted, has)| {
            let is_of_other_family = family(name) != family(asked);
            (is_of_other_family, has.vcpus.abs_diff(wanted.vcpus), has.memory_mib.abs_diff(wanted.memory_mib))
        });
        (by_size, suggest::distance(asked, name), name)
    });
    types.into_iter().take(MOST_SUGGESTED).map(|(name, _)| name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Type {
        vcpus: i64,
        gib: i64,
        architecture: Option<Architecture>,
    }

    impl MachineType for Type {
        fn dimensions(&self) -> Option<Dimensions> {
            Some(Dimensions { vcpus: self.vcpus, memory_mib: self.gib * 1024 })
        }

        fn runs(&self, architecture: Architecture) -> Option<bool> {
            Some(self.architecture? == architecture)
        }

        fn is_open_in(&self, zone: &str) -> bool {
            zone != "closed"
        }

        fn gpus(&self) -> Option<crate::provider::Gpus> {
            None
        }
    }

    fn sized(vcpus: i64, gib: i64) -> Type {
        Type { vcpus, gib, architecture: None }
    }

    #[test]
    fn the_minimum_itself_is_enough_and_either_lack_is_not() {
        assert_eq!(below_minimum(Role::Master, &sized(4, 16)), None);
        assert_eq!(below_minimum(Role::Worker, &sized(2, 8)), None);
        assert!(below_minimum(Role::Bootstrap, &sized(8, 15)).is_some());
        assert_eq!(
            below_minimum(Role::Edge, &sized(1, 8)).unwrap(),
            "has 1 vCPUs and 8 GiB of memory; a worker machine needs 2 and 8 GiB"
        );
    }

    #[test]
    fn only_a_known_lack_rules_a_type_out() {
        let needs =
            Needs { role: Role::Worker, architecture: Some(Architecture::Arm64), zones: vec!["open"], has_gpu: None };
        assert!(needs.are_met_by(&sized(2, 8)));
        assert!(!needs.are_met_by(&Type { architecture: Some(Architecture::Amd64), ..sized(2, 8) }));
        assert!(!Needs { zones: vec!["open", "closed"], ..needs }.are_met_by(&sized(2, 8)));
    }

    #[test]
    fn the_family_comes_first_then_the_size_then_the_spelling() {
        let (small, large) = (sized(4, 16), sized(8, 32));
        let types = vec![("m5.2xlarge", &large), ("m6.xlarge", &small), ("m6.2xlarge", &large), ("c5.xlarge", &small)];
        let family: fn(&str) -> &str = |name| name.split('.').next().unwrap();
        assert_eq!(
            nearest(types.clone(), "m5.xlarge", small.dimensions(), family),
            ["m5.2xlarge", "c5.xlarge", "m6.xlarge"]
        );
        assert_eq!(nearest(types, "m6.2xlarg", None, family), ["m6.2xlarge", "m5.2xlarge", "m6.xlarge"]);
    }
}
