//! Why a cloud did not make, or did not keep, an instance, going by its controller's words.

use super::ProviderSpec;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    Quota,
    /// The zone does not have the type, or not for this account.
    NotOffered,
    OutOfStock,
    /// Something that the providerSpec names is not there.
    Reference,
    /// The size lacks a feature that the providerSpec asks for.
    Feature,
    EndedAtLaunch,
    InstanceGone,
    Credentials,
    /// The account or its organisation forbids such a machine.
    Policy,
    Throttled,
}

pub trait Diagnosis: ProviderSpec {
    /// Pieces of messages, in lower case. The first that is found decides, so a cause goes before the step that
    /// it may have stopped.
    const SIGNS: &'static [(&'static str, Cause)];

    /// The quota that such a machine is most likely to run out of, where that can be told without the cloud.
    fn likely_quota(&self) -> Option<&str> {
        None
    }
}

/// Those of the Machine API itself, on any platform.
const COMMON_SIGNS: [(&str, Cause); 3] = [
    ("can't find created instance", Cause::InstanceGone),
    ("instance not found on provider", Cause::InstanceGone),
    ("failed to check if machine exists", Cause::Credentials),
];

pub fn cause_of(message: &str, own_signs: &[(&str, Cause)]) -> Option<Cause> {
    let message = message.to_lowercase();
    COMMON_SIGNS.iter().chain(own_signs).find(|(sign, _)| message.contains(sign)).map(|(_, cause)| *cause)
}
