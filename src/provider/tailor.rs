//! A cloud's part in deriving a MachineSet from another. Paths are within the providerSpec.

use super::ProviderSpec;
use super::stream::Stream;
use crate::error::{Error, Result};
use crate::openshift::Release;
use crate::openshift::install_config::Architecture;
use crate::yaml::edit::Edit;

/// A copy, with its new type, zone and disk put in.
pub struct Copy<'a, S: ProviderSpec> {
    pub model: &'a S,
    pub spec: &'a S,
    pub as_spot: bool,
    /// That of its type, if the model's is another.
    pub new_architecture: Option<Architecture>,
    pub stream: Option<&'a Stream>,
    pub release: Release,
    pub facts: &'a S::Facts,
}

pub trait Tailor: ProviderSpec {
    /// What else has to change with them.
    fn tailor(copy: &Copy<Self>) -> Result<Vec<Edit>>;

    fn is_spot(&self) -> bool {
        false
    }

    /// The model of the GPUs that it asks for besides its type's own.
    fn added_gpu(&self) -> Option<&str> {
        None
    }

    /// How a set's name ends.
    fn zone_in_name(&self) -> String {
        self.shape().zone.to_lowercase()
    }

    /// Takes from another machine of its zone what the cluster pairs with that zone. Returns whether that settles it.
    fn take_place_of(&mut self, _other: &Self) -> bool {
        false
    }
}

impl<S: ProviderSpec> Copy<'_, S> {
    pub fn has_new_type(&self) -> bool {
        self.spec.shape().size != self.model.shape().size
    }

    pub fn has_new_zone(&self) -> bool {
        self.spec.shape().zone != self.model.shape().zone
    }

    /// The refusal when there is no image for the new architecture.
    pub fn lacks_image(&self, architecture: Architecture) -> Error {
        let (size, architecture) = (self.spec.shape().size, architecture.name());
        Error::Refused(match self.stream {
            Some(_) => format!(
                "{size} is {architecture}, and the stream has no such image here; copy a set that has one with --from"
            ),
            None => format!(
                "{size} is {architecture}, and needs another image than the workers'; give the cluster's stream with \
                 --coreos-stream, from `oc extract -n openshift-machine-config-operator configmap/coreos-bootimages --keys stream`"
            ),
        })
    }
}
