//! What the machine controller says when Azure does not make an instance.

use super::Spec;
use crate::provider::failure::{Cause, Diagnosis};

impl Diagnosis for Spec {
    const SIGNS: &[(&str, Cause)] = &[
        ("toomanyrequests", Cause::Throttled),
        ("requestdisallowedbypolicy", Cause::Policy),
        ("authorizationfailed", Cause::Credentials),
        ("quotaexceeded", Cause::Quota),
        ("cores quota", Cause::Quota),
        ("exceeding approved", Cause::Quota),
        ("quota limit", Cause::Quota),
        ("capacity restrictions", Cause::OutOfStock),
        ("allocationfailed", Cause::OutOfStock),
        ("allocationrequest", Cause::OutOfStock),
        ("skunotavailable", Cause::NotOffered),
        ("accelerated networking not supported", Cause::Feature),
        ("notfound", Cause::Reference),
    ];
}
