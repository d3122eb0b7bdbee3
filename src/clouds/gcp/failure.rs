//! What the machine controller says when Compute Engine does not make an instance.

use super::Spec;
use crate::provider::failure::{Cause, Diagnosis};

impl Diagnosis for Spec {
    const SIGNS: &[(&str, Cause)] = &[
        ("quota", Cause::Quota),
        ("not available in the zone", Cause::NotOffered),
        ("does not exist in zone", Cause::NotOffered),
        ("resource_pool_exhausted", Cause::OutOfStock),
        ("does not have enough resources", Cause::OutOfStock),
        ("was not found", Cause::Reference),
        ("error 403", Cause::Credentials),
    ];
}
