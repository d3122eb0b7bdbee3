//! What the machine controller says when Compute Engine does not make an instance.

use super::Spec;
use crate::provider::failure::{Cause, Diagnosis};

impl Diagnosis for Spec {
    const SIGNS: &[(&str, Cause)] = &[
        ("ratelimitexceeded", Cause::Throttled),
        ("queries per minute", Cause::Throttled),
        ("violates constraint", Cause::Policy),
        ("was not found", Cause::Reference),
        ("quota exceeded", Cause::Quota),
        ("quota_exceeded", Cause::Quota),
        ("quotaexceeded", Cause::Quota),
        ("quota '", Cause::Quota),
        ("not available in the zone", Cause::NotOffered),
        ("does not exist in zone", Cause::NotOffered),
        ("resource_pool_exhausted", Cause::OutOfStock),
        ("does not have enough resources", Cause::OutOfStock),
        ("error 401", Cause::Credentials),
        ("permission", Cause::Credentials),
    ];
}
